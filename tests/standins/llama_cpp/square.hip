#include <hip/hip_runtime.h>

__global__ void square(float *values) { values[threadIdx.x] *= values[threadIdx.x]; }

extern "C" void standin_square(float *values, int count) { square<<<1, count>>>(values); }

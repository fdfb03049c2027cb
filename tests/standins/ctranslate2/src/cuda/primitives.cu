#include <ctranslate2/devices.h>
#include <hip/hip_runtime.h>
#include <hipblas/hipblas.h>

#include <stdexcept>
#include <string>

static void check(hipError_t status) {
  if (status != hipSuccess)
    throw std::runtime_error(std::string("CUDA failed with error ") + hipGetErrorString(status));
}

__global__ void fill(float* values) {
  values[threadIdx.x] = 1.f;
  __syncwarp(uint64_t{3});
}

int ctranslate2::gpu_count() {
  int count = 0;
  return hipGetDeviceCount(&count) == hipSuccess ? count : 0;
}

void ctranslate2::use_gpu() {
  int device = 0;
  check(hipGetDevice(&device));
  float* values = nullptr;
  check(hipMalloc(&values, 3 * sizeof(float)));
  fill<<<1, 2>>>(values);
  const float one = 1.f, zero = 0.f;
  hipblasHandle_t handle;
  hipblasCreate(&handle);
  hipblasGemmEx(handle, HIPBLAS_OP_N, HIPBLAS_OP_N, 1, 1, 1, &one, values, HIP_R_32F, 1, values + 1, HIP_R_32F, 1,
                &zero, values + 2, HIP_R_32F, 1, HIPBLAS_COMPUTE_32F, HIPBLAS_GEMM_DEFAULT);
  hipblasDestroy(handle);
  check(hipFree(values));
}

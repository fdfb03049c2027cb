#include <ctranslate2/devices.h>

#include <cstdint>

#ifdef CT2_WITH_DNNL
#include <dnnl.h>
#endif

bool ctranslate2::cpu_has_int8() {
#ifdef CT2_WITH_DNNL
  const uint8_t a = 6;
  const int8_t b = 7;
  const int32_t offset = 0;
  int32_t product = 0;
  dnnl_gemm_u8s8s32('N', 'N', 'F', 1, 1, 1, 1.f, &a, 1, 0, &b, 1, 0, 0.f, &product, 1, &offset);
  return product == 42;
#else
  return false;
#endif
}

int ctranslate2::cpu_threads() {
  int count = 0;
#pragma omp parallel reduction(+ : count)
  count += 1;
  return count;
}

---
__rocm_libraries:
  runtime: [libamdhip64-6, rocminfo]
  hip_dev: [hipcc, libamdhip64-dev]
  blas: [librocblas4, libhipblas2]
  primitives: [libhiprand1]
__rocm_headers:
  runtime: []
  hip_dev: []
  blas: [librocblas-dev, libhipblas-dev]
  primitives: [libhiprand-dev, librocrand-dev, librocprim-dev, librocthrust-dev, libhipcub-dev]
__rocm_wanted: "{{ ['runtime'] + rocm_components + rocm_required_components | default([]) }}"
__rocm_packages: >-
  {{ (__rocm_wanted | map('extract', __rocm_libraries) | list
      + (__rocm_wanted | map('extract', __rocm_headers) | list if 'hip_dev' in __rocm_wanted else [])) | flatten | unique }}

---
rocm_components: [runtime, hip_dev, blas]

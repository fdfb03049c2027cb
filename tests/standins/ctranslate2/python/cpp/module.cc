#include <ctranslate2/devices.h>
#include <pybind11/pybind11.h>

PYBIND11_MODULE(_ext, module) {
  module.def("get_cuda_device_count", &ctranslate2::gpu_count);
  module.def("use_gpu", &ctranslate2::use_gpu);
  module.def("cpu_has_int8", &ctranslate2::cpu_has_int8);
  module.def("cpu_threads", &ctranslate2::cpu_threads);
}

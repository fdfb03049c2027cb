---
ctranslate2_method: source
ctranslate2_repo: https://github.com/OpenNMT/CTranslate2.git
ctranslate2_ref: 0d8bcd362ac75ef860ef161d6f0efad0ae439ff0
ctranslate2_submodules: {}
ctranslate2_archive: {}
ctranslate2_wheel: {}
ctranslate2_python: auto
ctranslate2_cpu_backend: auto
ctranslate2_cmake_options: {}
ctranslate2_rocm_components: []
ctranslate2_jobs: 0

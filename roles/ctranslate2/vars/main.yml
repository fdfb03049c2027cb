---
# Ubuntu 22.04 and Debian 12 have oneDNN 2, which CTranslate2 4 cannot use, and Enterprise Linux has none.
__ctranslate2_lacks_onednn: >-
  {{ __gfxfleet_system.distribution_release in ['jammy', 'bookworm']
     or (__gfxfleet_system.pkg_mgr != 'apt' and __gfxfleet_system.distribution_major_version in ['8', '9', '10']) }}
__ctranslate2_cpu_backend: >-
  {{ ctranslate2_cpu_backend if ctranslate2_cpu_backend != 'auto' else 'ruy' if __ctranslate2_lacks_onednn | bool else 'onednn' }}

# Upstream's other submodules are for CUDA, its tests and its command-line client, and are hundreds of megabytes.
__ctranslate2_submodules:
  onednn: {third_party/spdlog: "", third_party/cpu_features: ""}
  ruy: {third_party/spdlog: "", third_party/cpu_features: "", third_party/ruy: "", third_party/ruy/third_party/cpuinfo: ""}

__ctranslate2_git:
  git: "{{ ctranslate2_repo }}"
  ref: "{{ ctranslate2_ref }}"
  submodules: "{{ __ctranslate2_submodules[__ctranslate2_cpu_backend] | combine(ctranslate2_submodules) }}"
  variable: ctranslate2_ref

__ctranslate2_on_rocm: "{{ ctranslate2_method != 'pypi' }}"
__ctranslate2_compiled: "{{ ctranslate2_method != 'pypi' and not ctranslate2_wheel }}"
__ctranslate2_components: "{{ ['blas', 'primitives'] + ctranslate2_rocm_components }}"

__ctranslate2_library_order:
  recipe: ctranslate2
  sources:
    source: "{{ ctranslate2_archive | combine({'variable': 'ctranslate2_archive'}) if ctranslate2_archive else __ctranslate2_git }}"
  options: "{{ ctranslate2_cmake_options }}"
  settings:
    cpu_backend: "{{ __ctranslate2_cpu_backend }}"
  targets: "{{ __gfxfleet_plan.build_targets }}"
  jobs: "{{ ctranslate2_jobs }}"

# whisper_server passes __ctranslate2_for when an engine needs a Python of its own.
__ctranslate2_python: >-
  {{ __ctranslate2_for | default({'recipe': 'ctranslate2_wheel', 'version': ctranslate2_python | string, 'uses': {}}) }}

__ctranslate2_wheel_order:
  recipe: "{{ __ctranslate2_python.recipe }}"
  role: ctranslate2
  sources:
    wheel: "{{ ctranslate2_wheel if __ctranslate2_on_rocm else {} }}"
    packages:
      locks: ctranslate2/files/locks/wheel_tools
      without: "{{ ['ctranslate2'] if __ctranslate2_on_rocm else [] }}"
      python: "{{ __ctranslate2_python.version }}"
      index: "{{ gfxfleet_python_index }}"
  settings:
    python: "{{ __ctranslate2_python.version }}"
  uses: "{{ __ctranslate2_python.uses | combine({'library': __ctranslate2_library.name | default(none)}) }}"
  targets: "{{ __gfxfleet_plan.build_targets if __ctranslate2_on_rocm else [] }}"
  jobs: "{{ ctranslate2_jobs }}"

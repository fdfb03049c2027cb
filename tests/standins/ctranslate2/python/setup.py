import os

import pybind11
from pybind11.setup_helpers import ParallelCompile
from setuptools import Extension, setup

root = os.environ["CTRANSLATE2_ROOT"]
extension = Extension(
    "ctranslate2._ext",
    ["cpp/module.cc"],
    include_dirs=[pybind11.get_include(), f"{root}/include"],
    library_dirs=[f"{root}/lib"],
    libraries=["ctranslate2"],
    extra_compile_args=["-std=c++17", "-O0", "-g0"],
    extra_link_args=["-Wl,-rpath,/usr/local/lib64:/usr/local/lib"],
)
ParallelCompile("CMAKE_BUILD_PARALLEL_LEVEL").install()
setup(
    name="ctranslate2",
    version="4.8.1",
    packages=["ctranslate2"],
    ext_modules=[extension],
    install_requires=["setuptools", "numpy", "pyyaml>=5.3,<7"],
)

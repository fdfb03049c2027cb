"""CTranslate2's library with its HIP back end. The wheel is a build of its own, since a host may need two."""

from __future__ import annotations

import re
from pathlib import Path

from ..._errors import FleetError
from ..._gpu.rocm import inspect
from ..._values import Json
from .. import cmake
from ..recipe import Recipe
from ..workshop import Workshop

#: The CPU back ends that have int8, without Intel's MKL: the CMake option, and the packages to compile and to run.
CPU_BACKENDS: dict[str, Json] = {
    "onednn": {
        "option": "WITH_DNNL",
        "build": {"apt": ["libdnnl-dev"], "dnf": ["onednn-devel"]},
        # Debian's library package changes its name with each ABI, and this small one depends on it.
        "run": {"apt": ["libdnnl-dev"], "dnf": ["onednn"]},
    },
    "ruy": {"option": "WITH_RUY", "build": {}, "run": {}},
}

# Upstream is written for ROCm 7 (OpenNMT/CTranslate2 pull request 1989).
ROCM_6_HEADER = """\
// hipBLAS 2 has hipBLAS 3's signatures only under this macro.
#define HIPBLAS_V2

// HIP 6 has no __syncwarp. A wavefront runs in step, so the mask does not matter and the order of memory does.
#if defined(__HIP__)
__attribute__((device, always_inline)) inline void __syncwarp(unsigned long long = ~0ull) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}
#endif
"""


def make(work: Workshop) -> None:
    source, order = work.source(), work.order
    _check_submodules(source, order)
    if order["settings"]["cpu_backend"] == "onednn":
        _check_onednn()
    environment, compiler = cmake.environment(work), str(work.rocm["compiler"])
    backend = CPU_BACKENDS[order["settings"]["cpu_backend"]]["option"]
    options = {
        "WITH_HIP": "ON",
        backend: "ON",
        **dict.fromkeys(("WITH_MKL", "BUILD_CLI"), "OFF"),
        "OPENMP_RUNTIME": "COMP" if _has_openmp(work, compiler, environment) else "NONE",
        # ROCm's CMake packages make the plain C++ files compile as HIP too, for the targets in this variable.
        "CMAKE_C_COMPILER": compiler.removesuffix("++"),
        "CMAKE_CXX_COMPILER": compiler,
        "GPU_TARGETS": ";".join(order["targets"]),
        # cpu_features asks for a CMake older than 3.5, which CMake 4 refuses.
        "CMAKE_POLICY_VERSION_MINIMUM": "3.5",
        "CMAKE_PROJECT_INCLUDE": str(_compile_options(work)),
        "CMAKE_INSTALL_LIBDIR": "lib",
    }
    tree = cmake.configure(work, source, options, required=["WITH_HIP", backend])
    cmake.compile(work, tree)
    work.run("cmake", "--install", tree, "--prefix", work.out)
    _bundle_openmp(work, tree)
    work.run("mv", source / "python", work.out / "python")


def _check_submodules(source: Path, order: Json) -> None:
    for name in ("spdlog", "cpu_features"):
        if (folder := source / "third_party" / name).is_dir() and not any(folder.iterdir()):
            raise FleetError(
                f"{order['sources']['source']['variable']} lacks the submodule third_party/{name}, as GitHub's "
                "archives do. Archive a clone that has its submodules, or use ctranslate2_repo."
            )


def _check_onednn() -> None:
    """Otherwise this shows as a missing overload, minutes into the compile."""
    for header in Path("/usr/include").glob("**/dnnl/dnnl_version.h"):
        if re.search(r"define DNNL_VERSION_MAJOR\s+[12]\b", header.read_text()):
            raise FleetError("This system's oneDNN is older than version 3. Set ctranslate2_cpu_backend to ruy.")


def _has_openmp(work: Workshop, compiler: str, environment: dict[str, str]) -> bool:
    """Not every packaging of ROCm's clang has its libomp. Without it CTranslate2 uses a thread pool of its own."""
    (work.folder / "openmp.cc").write_text("#include <omp.h>\nint main() { return omp_get_max_threads() < 1; }\n")
    try:
        work.run(compiler, "-fopenmp", "openmp.cc", "-o", "openmp", env=environment)
    except FleetError:
        return False
    return True


def _compile_options(work: Workshop) -> Path:
    """In a file, so that CMAKE_CXX_FLAGS and CMAKE_HIP_FLAGS stay the operator's."""
    options = ["-Wno-unknown-warning-option", "-Wno-deprecated-literal-operator"]
    if int(str(work.rocm["version"]).partition(".")[0]) < 7:
        (header := work.folder / "rocm6.h").write_text(ROCM_6_HEADER)
        options.append(f'"SHELL:-include {header}"')
    (path := work.folder / "options.cmake").write_text(f"add_compile_options({' '.join(options)})\n")
    for written in work.folder.glob("*.*"):
        work.hand_over(written)
    return path


def _bundle_openmp(work: Workshop, tree: Path) -> None:
    """libomp comes with the compiler, which a host that only receives the build does not have."""
    cache = (tree / "CMakeCache.txt").read_text(errors="replace")
    if found := re.search(r"^OpenMP_omp_LIBRARY:FILEPATH=(/.*)", cache, re.MULTILINE):
        work.run("cp", found[1], work.out / "lib" / work.run("patchelf", "--print-soname", found[1]).strip())


def build_packages(order: Json, manager: str) -> list[str]:
    llvm = re.match(r"/usr/lib/llvm-(\d+)/", inspect()["compiler"] or "")
    backend = CPU_BACKENDS[order["settings"]["cpu_backend"]]["build"].get(manager, [])
    return [*cmake.PACKAGES[manager], "patchelf", *backend, *([f"libomp-{llvm[1]}-dev"] if llvm else [])]


def run_packages(order: Json, manager: str) -> list[str]:
    return list(CPU_BACKENDS[order["settings"]["cpu_backend"]]["run"].get(manager, []))


RECIPE = Recipe(
    name="ctranslate2",
    revision=1,
    make=make,
    build_packages=build_packages,
    run_packages=run_packages,
    gpu_code=("lib/libctranslate2.so*",),
    linked=("lib/*.so*",),
)

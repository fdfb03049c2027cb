"""llama.cpp with its HIP back end."""

from __future__ import annotations

from ... import _values as values
from ..._errors import FleetError
from .. import cmake
from ..recipe import Recipe
from ..workshop import Workshop

PROGRAMS = ("llama-server", "llama-cli", "llama-bench")
ROCWMMA = "GGML_HIP_ROCWMMA_FATTN"
#: Where the web UI's built files go, newest revision first.
UI_FOLDERS = ("ui/apps/chat", "tools/ui")


def make(work: Workshop) -> None:
    source, order = work.source(), work.order
    if "ui" in order["sources"]:
        folder = next((source / name for name in UI_FOLDERS if (source / name).is_dir()), None)
        if not folder:
            raise FleetError(f"This revision has none of {', '.join(UI_FOLDERS)} to take llama_cpp_ui. Unset it.")
        work.source("ui", into=folder / "dist")

    portable = "OFF" if order["native"] else "ON"
    options = {
        "GGML_HIP": "ON",
        "GPU_TARGETS": ";".join(order["targets"]),
        "GGML_NATIVE": "ON" if order["native"] else "OFF",
        # One CPU back end for each x86-64 generation, chosen at start. Without them the build assumes AVX2.
        "GGML_BACKEND_DL": portable,
        "GGML_CPU_ALL_VARIANTS": portable,
        "LLAMA_BUILD_COMMIT": order["sources"]["source"]["digest"][:9],
        # Either UI option would download something unpinned.
        **dict.fromkeys(("LLAMA_BUILD_UI", "LLAMA_USE_PREBUILT_UI", "LLAMA_CURL"), "OFF"),
        **dict.fromkeys(("LLAMA_BUILD_TESTS", "LLAMA_BUILD_EXAMPLES", "LLAMA_BUILD_APP"), "OFF"),
    }
    required = ["GGML_HIP"]
    if values.flag(order["settings"].get("rocwmma", False), "llama_cpp_rocwmma"):
        options[ROCWMMA] = "ON"
        required.append(ROCWMMA)

    tree = cmake.configure(work, source, options, required)
    cmake.compile(work, tree, *PROGRAMS)
    # The build tree keeps programs, libraries and back ends in one folder, which is where they look for each other.
    work.run("mv", tree / "bin", work.out / "bin")
    work.run(work.out / "bin/llama-server", "--version")


RECIPE = Recipe(
    name="llama_cpp",
    revision=1,
    make=make,
    build_packages={"apt": (*cmake.PACKAGES["apt"], "libssl-dev"), "dnf": (*cmake.PACKAGES["dnf"], "openssl-devel")},
    run_packages={"apt": ("libgomp1", "openssl"), "dnf": ("libgomp", "openssl-libs")},
    gpu_code=("bin/libggml-hip.so*",),
    linked=("bin/llama-*", "bin/*.so"),
    programs=PROGRAMS,
    disk_bytes=2 << 30,
)

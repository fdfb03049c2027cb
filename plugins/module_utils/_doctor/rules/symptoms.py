"""Errors that have several causes. Where the host shows which one it is, they are folded under that."""

from __future__ import annotations

import os
from collections.abc import Iterator

from ..host import Host
from ..paste import Message
from ..rule import ROCM, Chapter, NotRun, Rule, Seen

chapter = Chapter("Errors with several causes")

SERVICE_DOWN = "service-down"
_HANGS = (
    r"hw exception by gpu node",
    r"reason gpu hang",
    r"mes (\d )?failed to respon(d|se)",
    r"mes might be in unrecoverable state",
    r"ring (gfx|comp|sdma)[\w.]{0,10} timeout",
    r"gpu reset begin",
)

chapter.add(
    Rule(
        id="hsa-init-failed",
        title="The ROCm runtime cannot start",
        cause="It gives this one error for any failure to open the GPU. Most often the account may not open /dev/kfd, "
        "or a container was not given it.",
        fix="Run `sudo usermod -aG {groups} {user!q}` and log in again, or start the container with `--device /dev/kfd "
        "--device /dev/dri {group_add}`. Check that `HSA_OVERRIDE_GFX_VERSION` is not empty. After a GPU hang, reboot.",
        source=f"{ROCM}#1080",
        example="Call returned HSA_STATUS_ERROR_OUT_OF_RESOURCES: The runtime failed to allocate the "
        "necessary resources.",
        messages=(
            Message(r"hsa_status_error_out_of_resources", unless="available free mem"),
            r"hsa_init (failed|fails|returned|error)",
            r"hsa api call failure at",
            r"unable to open /dev/kfd",
            Message(r"call returned (4104|0x1008)", near="hsa|rocminfo"),
        ),
        explains=("no-device-found",),
    )
)

chapter.add(
    Rule(
        id="no-device-found",
        title="The program finds no GPU",
        cause="Its account may not open /dev/kfd, a container, a sandbox or a variable hides the GPU, the driver is "
        "not loaded, or the service started before the driver did.",
        fix="Restart it. If that is not enough, run `rocminfo` as the same account in the same place. It "
        "needs the group "
        "`{groups}`, and a container `--device /dev/kfd --device /dev/dri {group_add}` (rootless Podman: "
        "`--group-add keep-groups`).",
        source="ollama/ollama#6685",
        example="ggml_cuda_init: failed to initialize ROCm: no ROCm-capable device is detected",
        messages=(
            r"no (rocm|hip)-capable device",
            r"hip_?error_?nodevice",
            r"no hip gpus are available",
            r"no compatible (gpus were discovered|amdgpu devices detected)",
            r"could not initialize tensile host no devices found",
            r"failed to initialize rocm",
            r"invalid device rocm\d",
            r"no amd gpus? (specified|found|detected)",
            r"failure during gpu discovery",
            r"filtering device which didn t fully initialize",
            r"no rocm devices (were )?(found|detected)",
            r"torch is not able to use gpu",
        ),
    )
)

chapter.add(
    Rule(
        id="no-kernel-image",
        title="The program has no code for the GPU",
        cause="It was built for other targets, `HSA_OVERRIDE_GFX_VERSION` disagrees with the build, or it "
        "is also using "
        "an integrated GPU.",
        fix='Rebuild it in a clean folder with `-DGPU_TARGETS="{targets}"` (for the roles, `gfxfleet_gfx_targets`), or '
        "install a wheel that has the target. Hide an integrated GPU with `ROCR_VISIBLE_DEVICES={gpus}`.",
        source="ggml-org/llama.cpp#3320",
        example="ROCm error: invalid device function",
        messages=(
            r"invalid device function",
            r"hip_?error_?(nobinaryforgpu|invaliddevicefunction|sharedobjectinitfailed|invalidimage|invalidkernelfile)",
            Message(r"no kernel image is available", unless=r"sm_\d\d|nvidia|geforce|torch_use_cuda_dsa"),
            r"unable to find code object for all current devices",
            r"shared object initialization failed",
            r"(hip|rocm) error (device kernel image is invalid|invalid kernel file)",
            r"no compatible code objects found for",
            r"cannot find co in the bundle",
            r"has no device code compatible with hip arch",
        ),
    )
)

chapter.add(
    Rule(
        id="out-of-memory",
        title="The GPU is out of memory",
        cause="The model, its context and its batch do not fit in what is free. Another process may hold the rest, and "
        "an APU may use only half the RAM by default.",
        fix="Lower `context_size` or `gpu_layers` (`-c`, `-ngl`), or take a smaller quantisation; for Whisper, "
        "`compute_type: int8_float16`. `rocm-smi --showpids` shows who else is there. On an APU, raise "
        "`ttm.pages_limit`.",
        source=f"{ROCM}#5444",
        example="ggml_backend_cuda_buffer_type_alloc_buffer: allocating 18432.00 MiB on device 0: cudaMalloc failed: "
        "out of memory",
        messages=(
            r"(hip|cuda|rocm) (error |failed with error |failure \d+ )?out of memory",
            r"(hip|cuda)malloc(managed|async|host)? (failed )?(with )?(error )?out of memory",
            r"hip_?error_?(outofmemory|memoryallocation)",
            r"(unable|failed) to allocate rocm(\d+|_host) buffer",
            r"torch.(cuda.)?outofmemoryerror",
            r"hipblas_status_alloc_failed|rocblas_status_memory_error",
            r"hsa_status_error_out_of_resources .{0,300}?available free mem",
            r"not enough memory for command submission",
            r"svm mapping failed exceeds resident system memory limit",
        ),
        explains=("blas-call-failed",),
    )
)

chapter.add(
    Rule(
        id="blas-call-failed",
        title="A call to rocBLAS or hipBLAS failed",
        cause="The library could not load its kernels for one of the GPUs, or had no memory left to start in.",
        fix="Run it again with `AMD_LOG_LEVEL=1`, and give the doctor that output. With GPUs of several kinds, try one "
        "at a time with `ROCR_VISIBLE_DEVICES`.",
        source="ggml-org/llama.cpp#12878",
        example="ROCm error: CUBLAS_STATUS_INTERNAL_ERROR",
        messages=(
            r"(rocm|hip) error cublas_status_",
            r"hipblas_status_(internal_error|not_initialized|not_supported|arch_mismatch|execution_failed)",
            r"rocblas_status_(internal_error|arch_mismatch)",
            r"tensile solution found but exception thrown",
            r"no tensile solution found",
            r"could not initialize tensile host(?! no devices)",
        ),
    )
)

chapter.add(
    Rule(
        id="gpu-memory-fault",
        title="The GPU touched memory that it may not",
        cause="The usual causes are a wrong `HSA_OVERRIDE_GFX_VERSION`, CTranslate2's default allocator, "
        "and on a Strix "
        "Halo MES firmware 0x83 or a kernel and a ROCm that do not match.",
        fix="Unset `HSA_OVERRIDE_GFX_VERSION`. For Whisper, set `CT2_CUDA_ALLOCATOR=cub_caching`. On a Strix Halo, use "
        "kernel 6.18.4 and ROCm 7.2 or later, and any linux-firmware but 20251125.",
        source=f"{ROCM}#5724",
        example="Memory access fault by GPU node-1 (Agent handle: 0x5581) on address (nil). Reason: Page not present",
        messages=(
            r"memory access fault by gpu",
            r"page not present or supervisor privilege",
            r"(gc|mm)?vm_l2_protection_fault_status",
            r"(gfx|mm)hub\d? (no-)?(retry )?page fault",
            r"hsa_status_error_memory_(aperture_violation|fault)",
            Message(r"an illegal memory access was encountered", unless="nvidia|geforce|torch_use_cuda_dsa"),
            r"hiperrorillegaladdress",
        ),
        explains=("gpu-hang",),
    )
)


@chapter.add(
    Rule(
        id="gpu-hang",
        title="The GPU hung",
        severity="warning",
        cause="A kernel or the GPU's scheduler stopped answering. Overrides, old firmware, and a desktop that shares "
        "an APU with a model are the usual causes.",
        fix="Unset `HSA_OVERRIDE_GFX_VERSION` if the GPU can do without it, update the kernel and the firmware, and "
        "reboot: a reset does not always bring compute back.",
        source=f"{ROCM}#6273",
        example="HW Exception by GPU node-1 (Agent handle: 0x55dc6e221990) reason :GPU Hang",
        messages=_HANGS,
    )
)
def _hang(host: Host) -> Iterator[Seen]:
    for pattern in _HANGS if host.usable else ():
        if quote := host.kernel_log.find(Message(pattern)):
            yield Seen(quote.text)


@chapter.add(
    Rule(
        id=SERVICE_DOWN,
        title="A GPU service is not running",
        cause="It has failed, or was stopped by hand. Its journal has been read for the other errors on this list.",
        fix="Read `journalctl -u {unit!q} -n 50`, then run `sudo systemctl restart {unit!q}`.",
        source="ollama/ollama#12708",
    )
)
def _down(host: Host) -> Iterator[Seen]:
    for service in host.services_down:
        last = service.journal.rpartition("\n")[2][:300]
        evidence = f"{service.unit} {service.state}.{f' Its last line: {last}' if last else ''}"
        yield Seen(evidence, None if service.failed else "warning", unit=service.unit)
    if os.geteuid() and any(service.failed and not service.journal for service in host.services_down):
        raise NotRun("Only root may read a failed service's journal.")

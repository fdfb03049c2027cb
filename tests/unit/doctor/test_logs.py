"""Pasted text: each rule's messages, their near misses, and the damage that pasting does."""

import html
import json
import textwrap
import time

import pytest
from ansible_collections.gfxfleet.rocm.plugins.module_utils._doctor import paste
from ansible_collections.gfxfleet.rocm.plugins.module_utils._doctor.diagnose import diagnose
from ansible_collections.gfxfleet.rocm.plugins.module_utils._doctor.explain import explain
from ansible_collections.gfxfleet.rocm.plugins.module_utils._doctor.host import Host
from ansible_collections.gfxfleet.rocm.plugins.module_utils._doctor.rules.catalogue import RULES
from ansible_collections.gfxfleet.rocm.plugins.module_utils._errors import FleetError
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.fixtures.machines import Machine

# For each rule: a near miss that gives no finding at all, then other wordings of the failure than its own example.
WORDINGS = {
    "secure-boot-rejects-driver": [
        "modprobe: ERROR: could not insert 'nvidia': Key was rejected by service",
        "Key was rejected by service",
        "modprobe: ERROR: could not insert 'amdgpu': Required key not available",
    ],
    "dkms-build-failed": [
        "Error! Bad return status for module build on kernel: 6.8.0-44-generic (x86_64)\n"
        "Consult /var/lib/dkms/virtualbox/7.0.16/build/make.log for more information.",
        "dpkg: error processing package amdgpu-dkms (--configure):",
        "dkms autoinstall on 6.8.0-44-generic/x86_64 failed for amdgpu(10)",
    ],
    "firmware-missing": [
        "iwlwifi 0000:00:14.3: Direct firmware load for iwlwifi-so-a0-gf-a0-86.ucode failed with error -2",
        "amdgpu 0000:01:00.0: firmware: failed to load amdgpu/polaris10_mc.bin (-2)",
        "Direct firmware load for amdgpu/... failed with error -2\namdgpu: Fatal error during GPU init",
    ],
    "driver-not-loaded": [
        "ROCk module version 6.12.12 is loaded",
        "ERROR:root:Driver not initialized (amdgpu not found in modules)",
        "modprobe: FATAL: Module amdgpu not found in directory /lib/modules/6.8.0-1012-aws",
    ],
    "gpu-has-other-driver": ["Kernel driver in use: vfio-pci\nKernel modules: nouveau"],
    "kfd-skipped-gpu": [
        "kfd kfd: amdgpu: added device 1002:744c",
        "[    3.548555] kfd kfd: amdgpu: PITCAIRN  not supported in kfd",
        "Unable to open /dev/kfd read-write: Cannot allocate memory\nhsa api call failure at: rocminfo.cc:1142",
    ],
    "bad-mes-firmware": ["gfx1151\nMES feature version: 1, firmware version: 0x00000080"],
    "selinux-blocks-container": [
        'avc:  denied  { read } for  pid=812 comm="nginx" name="index.html" dev="dm-0"',
        'AVC avc:  denied  { read write } for pid=91 comm="rocminfo" name="kfd" dev="devtmpfs"',
    ],
    "container-lacks-devices": [
        'error gathering device information while adding custom device "/dev/ttyUSB0": no such file or directory',
        'error gathering device information while adding custom device "/dev/kfd": no such file or directory.',
        "Error: stat /dev/kfd: no such file or directory",
        'docker: Error response from daemon: could not select device driver "" with capabilities: [[gpu]].',
    ],
    "rootless-podman-drops-groups": ["$ podman run alpine cat /etc/shadow\ncat: /etc/shadow: Permission denied"],
    "container-lacks-group": [
        "Unable to find group docker: no matching entries in group file",
        "Error: looking up supplemental groups for container 5c1d: Unable to find group render: no matching entries",
        "Unable to open /dev/kfd read-write: Permission denied\nFailed to get user name to check for video "
        "group membership",
    ],
    "unit-hides-gpu": ["chown: /dev/null: Operation not permitted"],
    "device-permission": [
        "crw-rw---- 1 root render 235, 0 Apr  8 16:46 /dev/kfd\nbash: /etc/hosts: Permission denied\nada is member "
        "of render group",
        "PermissionError: [Errno 13] Permission denied: '/dev/kfd'",
        'level=ERROR msg="amdgpu devices detected but permission problems block access" error="open /dev/kfd: '
        'permission denied"\nlevel=INFO msg="no compatible GPUs were discovered"',
        "failed to open /dev/dri/renderD128: Permission denied",
        'ada is not member of "render" group, the default DRM access group.',
    ],
    "repository-key": [
        "The following signatures couldn't be verified because the public key is not available: NO_PUBKEY "
        "51716619E084DAB9",
        "the public key is not available: NO_PUBKEY 9386B48A1A693C5C",
        "E: The repository 'https://repo.radeon.com/amdgpu/6.4.2/ubuntu noble InRelease' is not signed.",
    ],
    "repository-gone": [
        "Hit:7 https://repo.radeon.com/rocm/apt/6.4.2 noble InRelease\n"
        "E: The repository 'https://ppa.launchpadcontent.net/a/b/ubuntu noble Release' does not have a Release file.",
        "Err:9 https://repo.radeon.com/rocm/apt/6.9 noble Release\n  404  Not Found [IP: 192.0.2.7 443]",
        "does not have a Release file",
    ],
    "wrong-distribution": [
        "xmllint: error while loading shared libraries: libxml2.so.2: cannot open shared object file",
        "package fedora-release-42-27.noarch conflicts with epel-release provided by epel-release-9-10.el9.noarch",
        " openmp-extras : Depends: libstdc++-5-dev but it is not installable or",
    ],
    "package-clash": [
        " vim : Depends: vim-common (= 2:9.1.0016-1ubuntu7) but 2:9.0.1378-2 is to be installed",
        "Depends: rocm-cmake (= 0.14.0.70204-93~24.04) but 6.0.0-1 is to be installed",
        "Depends: rocminfo (= 1.0.0...) but 5.0.0-1 is to be installed",
    ],
    "mixed-installations": [
        "libssl.so.3: undefined symbol: EVP_idea_cbc",
        "ImportError: /opt/rocm/lib/libamdhip64.so.7: undefined symbol: hsa_amd_enable_logging, version ROCR_1",
        "libamdhip64.so.6: version `hip_6.4' not found (required by ./llama-server)",
        "ggml-cuda.cu:3249:28: error: no matching function for call to 'hipStreamWaitEvent'",
        "librocprofiler-register.so.0: cannot open shared object file",
    ],
    "rocm-too-old": ["CMake 3.21 or higher is required.", "At least ROCM/HIP V6.3 is required"],
    "rocm-not-installed": ["bash: nvcc: command not found", "Command 'rocminfo' not found, but can be installed with:"],
    "library-not-found": [
        "librocksdb.so.8: cannot open shared object file: No such file or directory",
        "OSError: libamdhip64.so.7: cannot open shared object file: No such file or directory",
        "\tlibhsa-runtime64.so.1 => not found",
        "ImportError: libMIOpen.so.1: cannot open shared object file",
    ],
    "override-malformed": [
        'env="map[HIP_VISIBLE_DEVICES: HSA_OVERRIDE_GFX_VERSION:10.3.0 HTTPS_PROXY:]"',
        "export HSA_OVERRIDE_GFX_VERSION=gfx1030",
        "HSA_OVERRIDE_GFX_VERSION  is invalid",
    ],
    "override-wrong": ["HSA_STATUS_SUCCESS: The function has been executed successfully."],
    "visibility-wrong": [
        "export HIP_VISIBLE_DEVICES=0",
        "HIP_VISIBLE_DEVICES contains more devices than ROCR_VISIBLE_DEVICES",
    ],
    "unsupported-apu": [
        'msg="amdgpu is supported" gpu=0 gpu_type=gfx90c',
        "rocBLAS error: Cannot read /opt/rocm/lib/rocblas/library/TensileLibrary.dat: Illegal seek for "
        "GPU arch : gfx90c",
    ],
    "upgrade-dropped-target": ["  Name:                    gfx906", "No such file or directory for GPU arch : gfx906"],
    "rocblas-lacks-target": [
        "-- Installing: /opt/rocm/lib/rocblas/library/TensileLibrary_lazy_gfx1100.dat",
        "rocBLAS error: Cannot read /home/chen/.local/lib/python3.8/site-packages/torch/lib/rocblas/library/"
        "TensileLibrary.dat: No such file or directory",
        'rocblaslt error: Could not load "TensileLibrary_lazy_gfx1101.dat"',
        'msg="amdgpu is not supported (supported types:[gfx1030 gfx1100])" gpu_type=gfx1031 gpu=0',
    ],
    "torch-not-rocm": [
        "torch.cuda.is_available() returns True",
        "RuntimeError: Found no NVIDIA driver on your system.",
    ],
    "integrated-gpu-visible": ["ggml_cuda_init: found 2 ROCm devices:\n  current device: 1"],
    "hipcc-needs-perl": [
        "./stapxx.pl: /usr/bin/perl: bad interpreter: No such file or directory",
        "/usr/bin/env: \u2018perl\u2019: No such file or directory",
        "Can't locate File/Which.pm in @INC (you may need to install it) at /opt/rocm/bin/hipcc.pl line 27.",
        "$ hipconfig -l\nsh: 1: perl: not found",
    ],
    "cxx-headers-missing": [
        "main.c:1:10: fatal error: 'png.h' file not found",
        "error: \"Could not find standard C++ header 'cmath'. Add -v to your compilation command\"",
        "/opt/rocm/bin/hipcc a.cpp\nld.lld: error: unable to find library -lstdc++",
    ],
    "device-library-not-found": [
        "-- Found ROCm device library: /opt/rocm/amdgcn/bitcode",
        "clang: error: cannot find ROCm device library for ABI version 6",
    ],
    "rocm-root-wrong": [
        'Could not find a package configuration file provided by "Qt6" with any of the following names:',
        "CMake Error at CMakeDetermineHIPCompiler.cmake:174 (message):\n  Failed to find ROCm root directory.",
        "fatal error: hip/hip_runtime.h: No such file or directory",
    ],
    "component-missing": [
        "-- Found hipblas: /opt/rocm/lib/cmake/hipblas",
        'Could not find a package configuration file provided by "rocprim" with any of',
        "fatal error: 'hipblas/hipblas.h' file not found",
    ],
    "build-target-wrong": ["-- GPU_TARGETS: gfx1032", "CMake Error: Failed to find a default HIP architecture."],
    "compiler-not-hip": [
        "c++: error: unrecognized command-line option '-Wfoo'",
        "c++: error: unrecognized command-line option \u2018--offload-arch=gfx1100\u2019",
    ],
    "cpu-only-build": [
        "Manually-specified variables were not used by the project:\n\n    BUILD_TESTING",
        "Manually-specified variables were not used by the project",
        "warning: no usable GPU found, --gpu-layers option will be ignored",
    ],
    "rocwmma-does-not-compile": [
        "[ 12%] Building HIP object ggml-cuda/fattn-wmma-f16.cu.o",
        "ggml/src/ggml-cuda/fattn-wmma-f16.cu:193:13: error: no matching function for call to 'load_matrix_sync'",
    ],
    "ctranslate2-intel-defaults": ["-- Using OpenMP: /opt/intel/lib/libiomp5.so", "MKL include directory not found"],
    "ctranslate2-needs-rocm7": [
        "error: no matching function for call to 'max'",
        "error: use of undeclared identifier '__syncwarp'",
    ],
    "cmake-4-refuses-submodule": ["Compatibility with CMake < 3.10 will be removed from a future version of CMake."],
    "compiler-killed": ["rustc: unable to execute command: Killed"],
    "ctranslate2-library-not-found": ["-- Installing: /usr/local/lib/libctranslate2.so.4"],
    "ctranslate2-not-rocm": [
        "Successfully installed ctranslate2-4.9.4",
        "ValueError: This CTranslate2 package was not compiled with CUDA support",
        "RuntimeError: Library libcublas.so.12 is not found or cannot be loaded",
    ],
    "conv1d-needs-cudnn": ["Conv1D on GPU: using the built-in kernel"],
    "ctranslate2-allocator": ["CT2_CUDA_ALLOCATOR=cub_caching"],
    "speaches-ignores-variable": ["WHISPER__DEVICE_INDEX=0", "    environment:\n      WHISPER__DEVICE: cuda"],
    "float16-on-cpu": [
        "The compute type inferred from the saved model is float16, but the target device or backend do not support "
        "efficient float16 computation. The model weights have been automatically converted to use float32 instead.",
        "float16 not supported on CPU backend",
        "Requested int8_float16 compute type, but the target device or backend do not support efficient",
    ],
    "pyav-too-new": ["TypeError: open() got an unexpected keyword argument 'encoding'"],
    "hsa-init-failed": ["hsa_init succeeded", "hsa_init failed with 1008"],
    "no-device-found": [
        "ggml_cuda_init: found 1 ROCm devices:",
        "RuntimeError: No HIP GPUs are available",
        'level=INFO msg="failure during GPU discovery" error="runner crashed"',
        "rocBLAS error: Could not initialize Tensile host: No devices found",
        'error while handling argument "--device": invalid device: ROCm0',
        "ggml_cuda_init: failed to initialize ROCm: no ROCm-capable device is detected\nwarning: no usable GPU found",
    ],
    "no-kernel-image": [
        "NVIDIA GeForce RTX 5090 with sm_120\nCUDA error: no kernel image is available for execution on the device",
        "RuntimeError: HIP error: no kernel image is available for execution on the device",
        '"hipErrorNoBinaryForGpu: Unable to find code object for all current devices!"',
        "ROCm error: invalid device function\n  current device: 0, in function ggml_cuda_compute_forward",
        "hipErrorInvalidDeviceFunction",
    ],
    "out-of-memory": [
        "Out of memory: Killed process 4711 (chrome). The chip out of memory test passed.",
        "torch.OutOfMemoryError: HIP out of memory. Tried to allocate 16.00 GiB.",
        "llama_model_load: error loading model: unable to allocate ROCm0 buffer",
        "RuntimeError: CUDA failed with error out of memory",
        "failed to allocate 890.06M (933298432 bytes) from device: HIP_ERROR_OutOfMemory",
        "aborting with error : HSA_STATUS_ERROR_OUT_OF_RESOURCES: The runtime failed to allocate the necessary "
        "resources. Code: 0x1008 Available Free mem : 12 MB",
    ],
    "blas-call-failed": [
        "CUDA error: CUBLAS_STATUS_NOT_INITIALIZED",
        "CUDA error: HIPBLAS_STATUS_INTERNAL_ERROR when calling `hipblasSgemm`",
    ],
    "hipblaslt-lacks-target": [
        "export TORCH_BLAS_PREFER_HIPBLASLT=1",
        "UserWarning: Attempting to use hipBLASLt on an unsupported architecture! Overriding blas backend",
    ],
    "hip-compiler-broken": ["-- Check for working HIP compiler: /opt/rocm/llvm/bin/clang - skipped"],
    "gpu-memory-fault": [
        "Segmentation fault (core dumped)",
        "amdgpu 0000:c5:00.0: amdgpu: GCVM_L2_PROTECTION_FAULT_STATUS:0x00800932",
        "HIP error: an illegal memory access was encountered",
    ],
    "gpu-hang": [
        "amdgpu 0000:c3:00.0: amdgpu: ring comp_1.0.1 uses VM inv eng 8 on hub 0",
        "amdgpu 0000:c5:00.0: amdgpu: ring gfx_0.0.0 timeout, signaled seq=2662395, emitted seq=2662397",
        "[Wed Jul 30 20:12:38 2025] amdgpu 0000:65:00.0: amdgpu: MES failed to respond to msg=REMOVE_QUEUE",
    ],
}
EXAMPLES = {rule.id: rule.example for rule in RULES if rule.messages}


def each_line(template):
    """A prefix on every line, even on those that a narrow terminal made."""
    return lambda text: "".join(template.format(line) + "\n" for line in cut(text, 23).splitlines())


def cut(text, width):
    return "\n".join(line[at : at + width] for line in text.splitlines() for at in range(0, len(line), width))


DAMAGE = {
    "upper case": str.upper,
    "lower case": str.lower,
    "CRLF": lambda text: cut(text, 40).replace("\n", "\r\n"),
    "wrapped at words": lambda text: textwrap.fill(text, 20, subsequent_indent="    "),
    "wrapped anywhere": lambda text: cut(text, 7),
    "on one line": lambda text: text.replace("\n", " "),
    "colours": lambda text: text.replace(" ", "\x1b[0m \x1b[1;31m"),
    "colours, the escape lost": lambda text: text.replace(" ", "[0m [1;31m"),
    "colours, as syslog shows them": lambda text: text.replace(" ", "#033[0m "),
    "typographic": lambda text: text.replace("'", "\u2019").replace('"', "\u201c").replace(" ", "\xa0"),
    "HTML": html.escape,
    "JSON": lambda text: json.dumps({"stderr": cut(text, 30)}),
    "UTF-16 read as bytes": lambda text: text.encode("utf-16-le").decode("latin-1"),
    "journal": each_line("Dec 25 10:31:18 gpu-01 llama-server[4711]: {}"),
    "journal, German": each_line("Mär 05 10:31:18 gpu-01 python3[4711]: {}"),
    "journal, ISO": each_line("2026-12-25T10:31:18+01:00 gpu-01.example.org ollama[9]: {}"),
    "kernel": each_line("Dec  5 10:31:18 gpu-01 kernel: [ 1234.567890] {}"),
    "dmesg -T": each_line("[Wed Jul 30 20:12:38 2025] {}"),
    "Compose": each_line("\x1b[36mspeaches-1  |\x1b[0m 2026-12-25T10:31:18.123456789Z {}"),
    "Docker's JSON": lambda text: "\n".join(
        json.dumps({"log": f"{line}\n", "stream": "stderr", "time": "2026-12-25T10:31:18Z"}, separators=",:")
        for line in cut(text, 23).splitlines()
    ),
    "Kubernetes": each_line("2026-12-25T10:31:18.1Z stderr F {}"),
    "BuildKit": each_line("#12 34.56 {}"),
    "quoted": each_line("> > {}"),
    "traceback": lambda text: (
        f'Traceback (most recent call last):\n  File "a.py", line 3\n    run()\n{text}\nAborted\n'
    ),
}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return Machine(tmp_path_factory.mktemp("healthy"), "gfx1100").rocm("classic", "7.2.4").root


def findings(root, log):
    return diagnose(Host(root, log))["findings"]


def ids(root, log):
    return [finding["id"] for finding in findings(root, log)]


def test_every_rule_with_messages_has_an_example_and_a_near_miss():
    assert all(EXAMPLES.values())
    assert WORDINGS.keys() == EXAMPLES.keys()


@pytest.mark.parametrize("rule", WORDINGS)
def test_each_wording_gives_its_rule_alone_and_is_quoted(root, rule):
    for text in (EXAMPLES[rule], *WORDINGS[rule][1:]):
        found = findings(root, text)
        assert [finding["id"] for finding in found] == [rule], text
        assert " ".join(found[0]["evidence"].splitlines()[0].split()) in " ".join(text.split())


@pytest.mark.parametrize("rule", WORDINGS)
def test_the_near_miss_gives_nothing(root, rule):
    assert ids(root, WORDINGS[rule][0]) == []


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_changes_nothing_but_the_evidence(root, damage):
    def essence(text):
        return [(one["id"], one["fix"], [s["id"] for s in one["symptoms"]]) for one in findings(root, text)]

    for text in EXAMPLES.values():
        assert essence(DAMAGE[damage](text)) == essence(text), DAMAGE[damage](text)


def test_the_fix_takes_its_target_from_the_log(root):
    (finding,) = findings(root, "Cannot read TensileLibrary.dat: Illegal seek for GPU arch : gfx1032\nList of files")
    assert "`HSA_OVERRIDE_GFX_VERSION=10.3.0`" in finding["fix"]
    (finding,) = findings(root, "Cannot read TensileLibrary.dat: Illegal seek for GPU arch : gfx1201")
    assert "HSA_OVERRIDE" not in finding["fix"]
    assert "AMD's ROCm 7.2" in finding["fix"]


def test_the_fix_takes_the_rest_from_the_host(root):
    assert '-DGPU_TARGETS="gfx1100"' in findings(root, "invalid device function")[0]["fix"]
    assert "LD_LIBRARY_PATH=/opt/rocm-7.2.4/lib" in findings(root, EXAMPLES["library-not-found"])[0]["fix"]


def test_a_long_line_is_quoted_around_the_message(root):
    (finding,) = findings(root, f"{'noise, ' * 5000}HIP out of memory{', more' * 5000}")
    assert "HIP out of memory" in finding["evidence"]
    assert len(finding["evidence"]) < 500


def test_past_the_limit_it_refuses(root):
    assert ids(root, "x" * paste.MAX_CHARACTERS) == []
    with pytest.raises(FleetError, match=r"1048577 characters, and the limit is 1048576.*tail"):
        Host(root, "x" * (paste.MAX_CHARACTERS + 1))


@pytest.mark.parametrize("unit", ["cannot read ", "avc denied ", "amdgpu ", " ", "[", "a\n", "repo.radeon.com/", "hip"])
def test_no_repetition_makes_the_search_quadratic(root, unit):
    def seconds(size):
        start = time.process_time()
        findings(root, unit * (size // len(unit)))
        return time.process_time() - start

    assert seconds(1 << 17) < 24 * seconds(1 << 14)


@settings(max_examples=60)
@given(st.text(st.characters(), max_size=200))
def test_any_text_around_a_message_leaves_it_found(root, noise):
    assert "out-of-memory" in ids(root, f"{noise}\n\nHIP out of memory\n{noise}")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_saved_log_is_read_in_any_usual_encoding(root, encoding):
    assert ids(root, paste.decode("Gerät: HIP out of memory".encode(encoding))) == ["out-of-memory"]


def test_a_service_on_the_cpu_is_not_told_to_find_a_gpu():
    journal = f"{EXAMPLES['no-device-found']}\nwarning: no usable GPU found\ninvalid magic characters"
    assert "no-device-found" in explain(journal)
    assert explain(journal, "cpu") == ""


def test_explain_gives_cause_and_fix_for_the_end_of_any_log():
    advice = explain("ok\n" * paste.MAX_CHARACTERS + EXAMPLES["device-library-not-found"])
    assert "bitcode" in advice
    assert "HIP_DEVICE_LIB_PATH=" in advice
    assert explain("ninja: build stopped: subcommand failed.") == explain("") == ""

"""The kernel, its driver and the firmware."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator

from ..._gpu import kfd, pci
from ..._gpu.model import describe
from ..._gpu.tree import natural, unsigned
from ..host import Host, release
from ..paste import Message
from ..rule import ROCM, Chapter, NotRun, Rule, Seen, Severity

chapter = Chapter("Kernel, driver and firmware")

_SKIPPED = (
    r"skipped device 1002",
    r"pci rejects atomics",
    r"not supported in kfd",
    r"kfd not supported on this asic",
    r"device 1002 [0-9a-f]{1,4} not added due to errors",
)


@chapter.add(
    Rule(
        id="no-amd-gpu",
        title="This host has no AMD GPU",
        severity="warning",
        cause="Neither the PCI bus nor the driver lists one.",
        fix="If it should have one, check `lspci -d 1002:`, the card's power cables and the firmware setup. A virtual "
        "machine needs the card passed through. To serve without a GPU, set `device: cpu` on each instance.",
        source="https://rocm.docs.amd.com/projects/install-on-linux/en/docs-6.3.2/reference/install-faq.html",
        explains=("no-device-found",),
    )
)
def _no_gpu(host: Host) -> Iterator[Seen]:
    if host.amdgpu["gpus"]:
        return
    if problem := host.amdgpu["problem"]:
        raise NotRun(problem)
    if not (host.tree.live or host.tree.exists(pci.DEVICES) or host.tree.exists(kfd.NODES)):
        raise NotRun(f"There is no {pci.DEVICES} to look in.")
    # A log is often brought to a laptop from the host that wrote it.
    yield Seen(f"No AMD display or accelerator device is in {pci.DEVICES}.", "info" if host.log else None)


@chapter.add(
    Rule(
        id="driver-blacklisted",
        title="amdgpu is kept from loading",
        cause="A modprobe file or a kernel argument blocks the driver. Some images, passthrough set-ups and MI300X "
        "guides do that on purpose.",
        fix="Unless it is deliberate, take the entry out, rebuild the initramfs and reboot. "
        "`sudo modprobe amdgpu` loads the driver until then.",
        source=f"{ROCM}#4098",
        explains=("driver-not-loaded",),
    )
)
def _blacklisted(host: Host) -> Iterator[Seen]:
    if not host.unbound:
        return
    blocks = r"blacklist\s+amdgpu\b|install\s+amdgpu\s+\S*/(true|false)|options\s+amdgpu\s.*modeset=0"
    for path, line in host.module_options:
        if re.match(blocks, line):
            script = shlex.quote(rf"/^\s*{line.split()[0]}\s+amdgpu\b/d")
            yield Seen(
                f"{path}: {line}",
                fix=f"Unless it is deliberate, run `sudo sed -i -E {script} {shlex.quote(path)}`, then "
                "`sudo modprobe amdgpu`. Rebuild the initramfs so that it holds at the next boot.",
            )
    for argument in host.kernel_arguments:
        if re.fullmatch(r"nomodeset|amdgpu\.modeset=0|\S*blacklist=(\S+,)?amdgpu(,\S+)?", argument):
            yield Seen(
                f"The kernel was booted with {argument}.",
                fix=f"Unless it is deliberate, take `{argument}` out of the boot loader's arguments, and reboot.",
            )


@chapter.add(
    Rule(
        id="secure-boot-rejects-driver",
        title="Secure Boot refuses the DKMS driver",
        cause="The module was built on this host, and the firmware does not trust the key that signed it.",
        fix="Remove `amdgpu-dkms` to use the kernel's own signed driver. Or run `sudo mokutil --import {key}`, reboot "
        "and confirm at the console.",
        source=f"{ROCM}#4328",
        example="modprobe: ERROR: could not insert 'amdgpu': Key was rejected by service",
        messages=(
            r"amd(gpu|kcl)(.ko)?(.zst|.xz)? (key was rejected by service|required key not available)",
            Message("key was rejected by service", unless="could not insert|insmod|modprobe"),
            Message("loading of (unsigned module|module with unavailable key) is rejected", near="amd(gpu|kcl)"),
        ),
        explains=("driver-not-loaded",),
    )
)
def _secure_boot(host: Host) -> Iterator[Seen]:
    tree, module = host.tree, _dkms_module(host, host.kernel)
    if not host.unbound or not module or tree.exists("/sys/module/amdgpu/initstate"):
        return
    for variable in tree.glob("/sys/firmware/efi/efivars", "SecureBoot-*"):
        if tree.local(variable).read_bytes()[4:5] == b"\1":
            key = "/var/lib/shim-signed/mok/MOK.der"
            key = key if tree.exists(key) else "/var/lib/dkms/mok.pub"
            yield Seen(f"Secure Boot is on, and {module} is not loaded.", key=key)


@chapter.add(
    Rule(
        id="dkms-build-failed",
        title="amdgpu-dkms is not built for the kernel",
        cause="AMD's driver is compiled for each kernel, and lags new ones. When that fails, the package is left "
        "unconfigured and the kernel boots without it.",
        fix="Boot the previous kernel, or use the kernel's own driver: `{remove} amdgpu-dkms`, then reboot. If only "
        "the kernel's headers are missing, install them and run `sudo dkms autoinstall`.",
        source=f"{ROCM}#3701",
        example="Error! Bad return status for module build on kernel: 6.8.0-44-generic (x86_64)",
        messages=(
            r"bad return status for module build(?!.{0,100}/var/lib/dkms/(?!amdgpu))",
            r"error processing package amdgpu-dkms",
            r"dkms autoinstall on ... failed for amdgpu",
            r"autoinstall on ... failed for module s amdgpu",
            r"amdgpu kernel module failed to build",
            r"amdgpu dkms failed for running kernel",
            Message("kernel headers for kernel ... cannot be found", near="amdgpu"),
        ),
        explains=("driver-not-loaded",),
    )
)
def _dkms(host: Host) -> Iterator[Seen]:
    if not host.tree.glob("/var/lib/dkms/amdgpu", "*/source"):
        return
    if not host.kernel:
        raise NotRun("The running kernel is not known.")
    installed = [path.removeprefix("/boot/vmlinuz-") for path in host.tree.glob("/boot", "vmlinuz-*")]
    newest = max((name for name in installed if "rescue" not in name), key=natural, default=host.kernel)
    for kernel, role in {newest: "the newest installed kernel", host.kernel: "the running kernel"}.items():
        if not _dkms_module(host, kernel):
            yield Seen(f"DKMS has no amdgpu module for {kernel}, {role}.", "error" if host.unbound else "warning")


def _dkms_module(host: Host, kernel: str | None) -> str | None:
    places = [f"{folder}/amdgpu.ko*" for folder in ("updates/dkms", "updates", "extra", "weak-updates")]
    return next((path for place in places for path in host.tree.glob(f"/lib/modules/{kernel}", place)), None)


@chapter.add(
    Rule(
        id="firmware-missing",
        title="The driver cannot find the GPU's firmware",
        cause="The firmware package is missing, older than the card, or absent from the initramfs. Removing AMD's "
        "DKMS packages can leave it so.",
        fix="Run `{firmware}`, and reboot.",
        source=f"{ROCM}#576",
        example="amdgpu 0000:03:00.0: Direct firmware load for amdgpu/psp_13_0_0_sos.bin failed with error -2",
        messages=(
            r"direct firmware load for amdgpu/... failed",
            r"failed to load (gpu_info )?(firmware )?amdgpu/",
            r"amdgpu requires firmware installed",
        ),
        explains=("driver-not-loaded",),
    )
)
def _firmware(host: Host) -> Iterator[Seen]:
    # A working driver also tries files that it can do without, so its log counts only when a card has no driver.
    if not host.unbound:
        return
    tree = host.tree
    if tree.exists(f"/lib/modules/{host.kernel}") and not any(
        tree.glob("/lib/firmware", pattern) for pattern in ("amdgpu/*", "updates/amdgpu/*")
    ):
        yield Seen("/lib/firmware/amdgpu is missing or empty.")
    elif quote := host.kernel_log.find(Message("(direct firmware load for|failed to load) amdgpu/")):
        yield Seen(quote.text)


@chapter.add(
    Rule(
        id="driver-not-loaded",
        title="No driver is bound to the GPU",
        cause="amdgpu is not loaded, is blacklisted, lacks its firmware, or is older than the card.",
        fix="Run `sudo modprobe amdgpu`, and read `sudo dmesg | grep amdgpu`. Look for `blacklist amdgpu` in "
        "/etc/modprobe.d. Ubuntu's cloud images need `linux-modules-extra-$(uname -r)`, and a new card a new kernel.",
        source=f"{ROCM}#4098",
        example="ROCk module is NOT loaded, possibly no GPU devices",
        messages=(
            r"rock module is not (loaded|live)",
            r"amdgpu not found in modules",
            r"module amdgpu not found",
            r"could not insert amdgpu",
            r"amdsmi_status_driver_not_loaded",
            r"unable to get devices driver not initialized",
            r"fatal error during gpu init",
            r"amdgpu probe of [0-9a-f.]{8,16} failed",
            r"probe with driver amdgpu failed",
        ),
        explains=("device-node-missing", "container-lacks-devices", "hsa-init-failed", "no-device-found"),
    )
)
def _not_loaded(host: Host) -> Iterator[Seen]:
    for gpu in host.unbound:
        spare = gpu["integrated"] and host.usable
        yield Seen(f"{describe(gpu)} has no driver.", "info" if spare else None)


@chapter.add(
    Rule(
        id="gpu-has-other-driver",
        title="Another driver holds the GPU",
        cause="ROCm needs amdgpu. vfio-pci reserves a card for a virtual machine, and radeon drives cards that are too "
        "old for ROCm.",
        fix="Unless it is deliberate, take the card's id out of `vfio-pci.ids` in /etc/modprobe.d and the kernel's "
        "arguments, rebuild the initramfs and reboot. For a card that radeon drives, use the CPU.",
        source=f"{ROCM}#4098",
        example="Kernel driver in use: vfio-pci\nKernel modules: amdgpu",
        messages=(r"kernel driver in use (vfio-pci|pci-stub) kernel modules (radeon )?amdgpu",),
        explains=("container-lacks-devices", "no-device-found"),
    )
)
def _other_driver(host: Host) -> Iterator[Seen]:
    for gpu in host.amdgpu["gpus"]:
        if not gpu["usable"] and gpu["driver"] not in (None, "amdgpu"):
            yield Seen(f"{describe(gpu)} is bound to {gpu['driver']}.", "info" if host.usable else None)


@chapter.add(
    Rule(
        id="kfd-skipped-gpu",
        title="The driver offers the GPU for graphics but not for compute",
        cause="KFD skipped the card: the slot or the hypervisor lacks PCIe atomics, its firmware is too old, or the "
        "kernel does not know the chip. In a container, the card may only be hidden.",
        fix="Read `sudo dmesg | grep kfd`. Update the firmware and the kernel, or move the card to a slot that is "
        "wired to the CPU. For a chip that is too old, use Vulkan.",
        source=f"{ROCM}#1214",
        example="kfd kfd: amdgpu: skipped device 1002:67df, PCI rejects atomics",
        messages=(*_SKIPPED, r"/dev/kfd read-write (cannot allocate memory|bad address|resource temporarily)"),
        explains=("hsa-init-failed", "no-device-found"),
    )
)
def _skipped(host: Host) -> Iterator[Seen]:
    skipped = [gpu for gpu in host.amdgpu["gpus"] if not gpu["usable"] and gpu["driver"] == "amdgpu"]
    # One that lacks only its render node is another rule's.
    skipped = [gpu for gpu in skipped if gpu["node"] is None or "is missing" not in (gpu["problem"] or "")]
    for gpu in skipped:
        severity: Severity = "error" if not host.usable else "info" if gpu["integrated"] else "warning"
        yield Seen(f"{describe(gpu)}: {gpu['problem']}", severity)
    for pattern in _SKIPPED if skipped else ():
        if quote := host.kernel_log.find(Message(pattern)):
            yield Seen(quote.text, "info")


@chapter.add(
    Rule(
        id="bad-mes-firmware",
        title="The Strix Halo runs a faulty firmware release",
        cause="MES firmware 0x83, from linux-firmware 20251125 or a leftover amdgpu-dkms-firmware, faults on gfx1151.",
        fix="Remove `amdgpu-dkms-firmware` if it is installed, upgrade the distribution's firmware package past "
        "20251125, rebuild the initramfs and reboot.",
        source=f"{ROCM}#5724",
        example="Radeon 8060S, gfx1151\nMES feature version: 1, firmware version: 0x00000083",
        messages=(Message(r"mes feature version \d+ (firmware|fw) version 0x0*83", near="gfx1151|strx|strix|8060s"),),
        explains=("gpu-memory-fault", "gpu-hang"),
    )
)
def _mes(host: Host) -> Iterator[Seen]:
    for gpu in (gpu for gpu in host.usable if gpu["gfx"] == "gfx1151"):
        version = host.tree.number(f"{pci.DEVICES}/{gpu['pci']}/fw_version/mes_fw_version", 16)
        for folder in (gpu["pci"], (gpu["render_node"] or "").rpartition("D")[2], "0", "1") if version is None else ():
            listing = host.tree.text(f"/sys/kernel/debug/dri/{folder}/amdgpu_firmware_info") or ""
            if row := re.search(r"^MES feature.*version: (0x\w+)", listing, re.MULTILINE):
                version = unsigned(row[1], 16)
                break
        if version is None:
            raise NotRun("This kernel shows the firmware's version only in debugfs, which only root may read.")
        if version & 0xFFF == 0x83:  # The bits above hold the feature version.
            yield Seen(f"{describe(gpu)} runs MES firmware 0x83.")


@chapter.add(
    Rule(
        id="strix-halo-kernel-mismatch",
        title="The kernel and ROCm disagree about the Strix Halo",
        severity="warning",
        cause="The register count of gfx1151 was corrected in both the kernel and the runtime. With only one half, "
        "programs crash at their first allocation while rocminfo looks well.",
        fix="Use kernel 6.18.4 or later (or Ubuntu's OEM 6.14.0-1018), without DKMS, and ROCm 7.2 or 7.11 and later: "
        "set `rocm_version`.",
        source="ROCm/TheRock#2991",
        explains=("gpu-memory-fault", "gpu-hang"),
    )
)
def _strix_halo(host: Host) -> Iterator[Seen]:
    halos = {gpu["node"] for gpu in host.preferred if gpu["gfx"] == "gfx1151"}
    if not halos:
        return
    oem = re.fullmatch(r"6\.14\.0-(\d+)-oem", host.kernel or "")
    # The corrected driver publishes this key, which survives a backport better than a version does.
    corrected = any("cwsr_size" in node.properties for node in kfd.gpu_nodes(host.tree) if node.number in halos)
    corrected = corrected or release(host.kernel) >= (6, 18, 4) or bool(oem and int(oem[1]) >= 1018)
    version = release(host.rocm["version"])[:2]
    if not corrected and not host.kernel:
        raise NotRun("The running kernel is not known.")
    if not corrected:
        yield Seen(f"Kernel {host.kernel} lacks the correction: its KFD node has no cwsr_size.")
    elif version and (version < (7, 2) or version in ((7, 9), (7, 10))):
        # A distribution may have patched its own build.
        severity: Severity = "info" if host.rocm["layout"] == "distro" else "error"
        yield Seen(f"The kernel has the correction, and ROCm {host.rocm['version']} is from before it.", severity)

"""Fill the blanks in a rule's fix with this host's groups, targets and paths."""

from __future__ import annotations

import shlex
import string
from collections.abc import Mapping
from contextlib import suppress

from .._errors import FleetError
from .._gpu import knowledge
from .._gpu.targets import distinct, version_of
from . import accounts
from .host import Host

#: What stands in a blank that neither the log nor the host can fill, and in the manual.
PLACEHOLDERS = {
    "user": "ACCOUNT",
    "groups": "$(stat -c %G /dev/kfd)",
    "group_add": "--group-add $(stat -c %g /dev/kfd)",
    "targets": "GFX_TARGET",
    "prefix": "ROCM_PREFIX",
    "library_dirs": "ROCM_PREFIX/lib",
    "compiler": "ROCM_PREFIX/llvm/bin/clang++",
    "device_libs": "FOLDER_OF_OCML_BC",
    "install": "sudo apt-get install",
    "remove": "sudo apt-get purge",
    "key": "/var/lib/dkms/mok.pub",
    "firmware": "sudo apt-get install --reinstall linux-firmware && sudo update-initramfs -u",
    "cxx_package": "libstdc++-VERSION-dev",
    "clashing": "hipcc rocm-cmake rocminfo",
    "key_url": "https://repo.radeon.com/rocm/rocm.gpg.key",
    "keyring": "/etc/apt/keyrings/rocm.gpg",
    "nodes": "/dev/kfd /dev/dri/renderD*",
    "version": "6.3.4",
    "series": "7.2",
    "module": "ttm",
    "component": "the library",
    "unit": "UNIT",
    "python": "python",
    "gpus": "GPU-UUID",
    "pages": "GIB_TIMES_262144",
    "remedy": "If the target has a near relative with kernels, run it as that one: `HSA_OVERRIDE_GFX_VERSION=10.3.0` "
    "for gfx1031 to gfx1036, `9.0.0` for gfx90c. Otherwise choose a ROCm that has it with `rocm_version`.",
}


class _Formatter(string.Formatter):
    def convert_field(self, value: object, conversion: str | None) -> str:
        return shlex.quote(str(value)) if conversion == "q" else str(value)


def fill(text: str, values: Mapping[str, str]) -> str:
    return _Formatter().vformat(text, (), {**PLACEHOLDERS, **values})


def of_host(host: Host) -> dict[str, str]:
    gids = host.amdgpu["device_gids"]
    people = host.users or filter(None, [host.login])
    values = {
        "user": next((account.name for account in people), None),
        "groups": ",".join(shlex.quote(accounts.group_name(host.tree, gid) or str(gid)) for gid in gids),
        "group_add": " ".join(f"--group-add {gid}" for gid in gids),
        "targets": ";".join(distinct(host.targets(host.login_environment))),
        "gpus": selection(host),
    }
    if host.uses_rpm:
        values["install"] = "sudo dnf install"
        values["remove"] = "sudo dnf remove"
        values["firmware"] = "sudo dnf reinstall amd-gpu-firmware && sudo dracut --force"
        values["cxx_package"] = "gcc-c++"
    elif host.system.get("ID") == "debian":
        values["firmware"] = "sudo apt-get install --reinstall firmware-amd-graphics && sudo update-initramfs -u"
    with suppress(FleetError):
        values["prefix"], values["compiler"] = host.rocm["prefix"], host.rocm["compiler"]
        values["device_libs"] = host.rocm["device_libs"]
        values["library_dirs"] = ":".join(host.rocm["library_dirs"])
    return {name: value for name, value in values.items() if value}


def selection(host: Host) -> str:
    """The preferred GPUs for ROCR_VISIBLE_DEVICES: by UUID, unless one lacks it or shares it."""
    uuids = [gpu["uuid"] for gpu in host.usable]
    return ",".join(
        gpu["uuid"] if gpu["uuid"] and uuids.count(gpu["uuid"]) == 1 else str(gpu["index"]) for gpu in host.preferred
    )


def remedy(target: str, available: list[str] | None = None) -> str:
    """What to do for a target that rocBLAS has no kernels for. `available` are those that it has, where known."""
    advice = []
    substitute = knowledge.SUBSTITUTES.get(target)
    if substitute and (available is None or substitute.target in available):
        version = ".".join(map(str, version_of(substitute.target)))
        doubt = "" if substitute.established else " That pairing is inferred, not proven."
        advice.append(
            f"Set `HSA_OVERRIDE_GFX_VERSION={version}` for the program, and build it for {substitute.target}.{doubt}"
        )
    wanted = next((one for one in (target, substitute and substitute.target) if one and builds_with(one)), None)
    if wanted:
        advice.append(
            f"{'Or install' if advice else 'Install'} a ROCm that has {wanted} ({', '.join(builds_with(wanted))}), "
            "with `rocm_source` and `rocm_version`."
        )
    return " ".join(advice) or f"No known ROCm has {target}, and no override is safe."


def builds_with(target: str) -> list[str]:
    return [build for build, targets in knowledge.BLAS_BUILDS.items() if target[3:] in targets.split()]

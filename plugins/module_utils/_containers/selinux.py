"""SELinux: the boolean that lets a container map a device, as ROCm does with /dev/kfd, and the labels of its files."""

from __future__ import annotations

import subprocess
from collections.abc import Sequence
from pathlib import Path

from .._paths import MODELS

BOOLEAN = "container_use_devices"
FILE_TYPE = "container_file_t"


def enforcing() -> bool:
    return _output("getenforce") == "Enforcing"


def boolean_is_set(root: Path = Path("/")) -> bool:
    """On now, and after a reboot too. An ostree host keeps its policy store in /etc, any other in /var/lib."""
    stores = [path for top in ("var/lib", "etc") for path in root.glob(f"{top}/selinux/*/active/booleans.local")]
    kept = any(f"{BOOLEAN}=1" in store.read_text().split() for store in stores)
    return kept and _output("getsebool", BOOLEAN).endswith("--> on")


def options_for(files: Sequence[Path], ours: Sequence[Path]) -> list[str]:
    """Let a container read `files`. Ours are relabelled. Anyone else's stays as it is, at the cost of the label."""
    if not enforcing():
        return []
    real = [file.resolve() for file in files]
    if own := [str(file) for file in real if {MODELS.resolve(), *ours} & set(file.parents)]:
        _output("chcon", f"--type={FILE_TYPE}", *own)
    readable = all(_output("stat", "--format=%C", str(file)).endswith(f":{FILE_TYPE}:s0") for file in real)
    return [] if readable else ["--security-opt=label=disable"]


def _output(*command: str) -> str:
    try:
        return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True).stdout.strip()
    except FileNotFoundError:
        return ""

"""The SELinux boolean that lets a container map a device, as ROCm does with /dev/kfd."""

from __future__ import annotations

import subprocess
from pathlib import Path

BOOLEAN = "container_use_devices"


def enforcing() -> bool:
    return _output("getenforce") == "Enforcing"


def boolean_is_set(root: Path = Path("/")) -> bool:
    """On now, and after a reboot too. An ostree host keeps its policy store in /etc, any other in /var/lib."""
    stores = [path for top in ("var/lib", "etc") for path in root.glob(f"{top}/selinux/*/active/booleans.local")]
    kept = any(f"{BOOLEAN}=1" in store.read_text().split() for store in stores)
    return kept and _output("getsebool", BOOLEAN).endswith("--> on")


def _output(*command: str) -> str:
    try:
        return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True).stdout.strip()
    except FileNotFoundError:
        return ""

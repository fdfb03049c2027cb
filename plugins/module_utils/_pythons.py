"""Which Python a host's virtual environments get."""

from __future__ import annotations

from pathlib import Path

from ._errors import FleetError
from ._system import package_manager

#: Those that tools/lock writes lock files for.
LOCKED = ("3.10", "3.11", "3.12", "3.13", "3.14")


def platform_python() -> str:
    return Path("/usr/bin/python3").resolve().name.removeprefix("python")


def choose(wanted: str) -> str:
    if wanted in LOCKED:
        return wanted
    if wanted != "auto":
        raise FleetError(f"ctranslate2_python is {wanted}. Set it to auto, or to one of {', '.join(LOCKED)} in quotes.")
    if (own := platform_python()) in LOCKED:
        return own
    # Enterprise Linux 9 has 3.9 and packages 3.12 too. A distribution that has moved on keeps the release before.
    return "3.12" if own == "3.9" else LOCKED[-1]


def is_packaged(python: str) -> bool:
    """Fedora and its relatives package several Pythons. Debian and Ubuntu can be relied on for one."""
    return python == platform_python() or package_manager() == "dnf"

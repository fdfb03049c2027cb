"""The runner: this collection's host code as one zip file, for systemd to start when no controller is connected."""

from __future__ import annotations

import os
import sys
from pathlib import Path

from .._files import write_atomic
from .._paths import PROGRAMS, RUNNER
from .._system import relabel

_SCRIPT = """\
#!{python} -I
# Written by gfxfleet.rocm. It starts the services and runs long jobs.
import sys
sys.path.insert(0, "{library}")
from gfxfleet._runner.cli import main
main(sys.argv[1:])
"""


def library_of(version: str) -> Path:
    """Each version has a file of its own, since a running job imports from it until it ends."""
    return PROGRAMS / "lib" / f"{version}.zip"


def is_installed(version: str) -> bool:
    return library_of(version).exists() and RUNNER.exists() and RUNNER.read_text() == _script(version)


def install(version: str, content: bytes) -> None:
    write_atomic(library_of(version), content)
    write_atomic(RUNNER, _script(version), 0o755)
    relabel(RUNNER.parent)
    for old in sorted(library_of(version).parent.glob("*.zip"), key=os.path.getmtime)[:-5]:
        old.unlink()


def _script(version: str) -> str:
    # The system's unversioned name outlives an OS upgrade, and a service's sandbox hides a Python in someone's home.
    system = "/usr/bin/python3"
    python = system if os.path.exists(system) else sys.executable
    return _SCRIPT.format(python=python, library=library_of(version))

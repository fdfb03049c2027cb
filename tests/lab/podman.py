"""Rootful Podman, which the lab needs to make device nodes."""

import os
import shutil

from .cache import run

AS_ROOT = [] if os.geteuid() == 0 else ["sudo"]

# crun refuses hybrid cgroups, and Podman's default limits can exceed the machine's own.
PODMAN = [*AS_ROOT, "podman", *(["--runtime", "runc"] if shutil.which("runc") else [])]
LIMITS = ["--ulimit", "nofile=20000:20000", "--ulimit", "nproc=4096:4096"]


def podman(*arguments):
    return run(*PODMAN, *arguments)

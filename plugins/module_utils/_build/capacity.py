"""How many compilers this host can run at once."""

from __future__ import annotations

import math
import os
import re
from pathlib import Path

#: An allowance for one compiler on a large HIP file.
BYTES_PER_JOB = 2 << 30


def jobs(root: Path = Path("/")) -> int:
    """The fewer of what the cores and the free memory allow, within a container's limits too."""
    cores, memory = len(os.sched_getaffinity(0)), math.inf
    if found := re.search(r"^MemAvailable:\s*(\d+) kB", _read(root / "proc/meminfo"), re.MULTILINE):
        memory = int(found[1]) << 10
    if (limit := _read(root / "sys/fs/cgroup/memory.max").strip()).isdigit():
        memory = min(memory, int(limit))
    if quota := re.match(r"(\d+) (\d+)", _read(root / "sys/fs/cgroup/cpu.max")):
        cores = min(cores, math.ceil(int(quota[1]) / int(quota[2])))
    return max(1, int(min(cores, memory / BYTES_PER_JOB)))


def _read(path: Path) -> str:
    return path.read_text() if path.exists() else ""

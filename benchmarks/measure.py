"""Timing runs, and printing what they show."""

from __future__ import annotations

import os
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from tests.lab.cache import PROJECT


class Cost(NamedTuple):
    seconds: float
    #: Of the controller: ansible-playbook, its workers and their SSH clients.
    cpu_seconds: float
    #: Of its largest process.
    mebibytes: float


def cost(command: Sequence[str], changes: bool = False, environment: Mapping[str, str] | None = None) -> Cost:
    """Run a playbook, which must pass, and unless `changes` is set must change nothing."""
    with tempfile.TemporaryFile("w+") as log:
        began = time.monotonic()
        process = subprocess.Popen(
            command,
            cwd=PROJECT,
            env={**os.environ, **(environment or {})},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = time.monotonic() - began
        log.seek(0)
        output = log.read()
    if process.returncode or (not changes and re.search(r"changed=[1-9]", output)):
        raise SystemExit(f"{' '.join(command)} failed or changed something:\n{output[-6000:]}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def timer(command: Sequence[str], environment: Mapping[str, str] | None = None) -> Callable[[], float]:
    return lambda: cost(command, environment=environment).seconds


def medians(rounds: int, *measurements: Callable[[], float]) -> list[float]:
    """Take the measurements in turn, so that a busy moment falls on all alike."""
    table = [[measure() for measure in measurements] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*table)]


def report(work: str, ours: float, other: float, unit: str, ratio: float, target: str) -> None:
    print(f"{work:<58}{ours:>9.2f}{other:>9.2f} {unit:<9}{ratio:>7.2f}  {target}", flush=True)

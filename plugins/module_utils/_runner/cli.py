"""`/opt/gfxfleet/bin/gfxfleet`: what systemd starts. It is private, and not meant to be run by hand."""

from __future__ import annotations

import sys
from collections.abc import Callable

from .._build.make import make
from .._containers import devices, layers
from .._containers.steps import prepare
from .._errors import FleetError
from .._service import steps, transaction
from .._service.launch import launch
from .._service.runtimes import container
from . import jobs

JOBS: dict[str, jobs.Work] = {
    "build": make,
    "image": prepare,
    "layer": layers.add_build,
    "model": steps.download,
    "switch": transaction.switch,
    "retire": transaction.retire,
}

COMMANDS: dict[str, Callable[..., None]] = {
    "job": lambda kind, name: jobs.execute(name, JOBS[kind]),
    "launch": launch,
    "recover": transaction.recover,
    "remove-container": container.remove,
    "containers-refresh": devices.refresh,
}


def main(arguments: list[str]) -> None:
    if not arguments or arguments[0] not in COMMANDS:
        sys.exit(f"gfxfleet is started by systemd, with one of: {', '.join(COMMANDS)}")
    try:
        COMMANDS[arguments[0]](*arguments[1:])
    except FleetError as error:
        sys.exit(str(error))

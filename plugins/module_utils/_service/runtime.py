"""How a deployment's program is confined and started."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from .._gpu.model import AmdGpuFacts, Gpu
from .._values import Json
from .engine import Command, Engine

#: Where a program finds its model's files.
MODEL_FOLDER = Path("/run/gfxfleet/model")


@dataclass(frozen=True)
class Runtime:
    #: Its lines of the unit, by section. They hold no text of the operator's.
    unit: Callable[[Json, Engine, AmdGpuFacts], dict[str, list[str]]]
    #: Becomes the program. It is given the deployment, the command and the chosen GPUs.
    execute: Callable[[Json, Command, Sequence[Gpu]], NoReturn]

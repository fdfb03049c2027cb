"""What a program contributes to the build machinery."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from .._values import Json
from .workshop import Workshop


@dataclass(frozen=True)
class Recipe:
    name: str
    #: Raise it when a change to the recipe changes what it makes. It is part of the key.
    revision: int
    #: Fills `work.out`, which becomes the build's folder.
    make: Callable[[Workshop], None]
    #: Package names by manager, `apt` or `dnf`: for the host that compiles, and for every host that has the build.
    build_packages: Mapping[str, Sequence[str]] = field(default_factory=dict)
    run_packages: Mapping[str, Sequence[str]] = field(default_factory=dict)
    #: Patterns of the files that must hold code for each target, and of those whose libraries must resolve.
    gpu_code: Sequence[str] = ()
    linked: Sequence[str] = ()
    #: Names in the build's bin/ that go on PATH.
    programs: Sequence[str] = ()
    #: More that changes the output and that only the host knows, such as a Python ABI. It is given the settings.
    host_inputs: Callable[[Json], Json] = lambda settings: {}
    #: Scratch space that the build needs.
    disk_bytes: int = 1 << 30

"""What a server program contributes to the service machinery."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from .._gpu.model import Gpu
from .._values import Json
from .client import Client


class Option(NamedTuple):
    default: Any
    #: Takes the value and its name for messages, and returns the normal form.
    parse: Callable[[Any, str], Any]


class Surroundings(NamedTuple):
    """What is known only when the service starts. Paths are as the program sees them."""

    model: Path
    #: None when the service has no key.
    keys: Path | None
    #: Empty for `device: cpu`. The program sees only these, numbered from 0.
    gpus: Sequence[Gpu]


class Command(NamedTuple):
    words: list[str]
    environment: dict[str, str]


@dataclass(frozen=True)
class Engine:
    name: str
    #: The role whose instances may choose it. A role's first engine is its default.
    role: str
    #: An instance's keys beyond the shared ones.
    options: Mapping[str, Option]
    #: From a deployment to the program's command line.
    command: Callable[[Json, Surroundings], Command]
    #: Asks the running service a question with a known answer, or raises. It returns `device` (the one that
    #: answered), `evidence` (how that is known), `answer`, `speed` and `speed_unit`.
    prove: Callable[[Json, Client], Json]
    #: How many requests are in flight.
    busy: Callable[[Client], int]
    #: A route that needs the key, as the arguments of `Client.send`.
    guarded: tuple[Any, ...]
    #: Checks an instance as a whole, and may complete it. It is given the instance's name for messages.
    settle: Callable[[Json, str], None] = lambda instance, name: None
    #: Runs on the controller, to put small files from there into the instance. The function finds {src} or {shipped}.
    attach: Callable[[Json, Callable[[Json], Path]], None] = lambda instance, find: None
    #: The files of a model that is a folder. Without any, the model is a GGUF file.
    model_patterns: Sequence[str] = ()
    #: Refuses a model that clearly is none, before the running service is touched.
    check_model: Callable[[Json], None] = lambda model: None
    #: The GPU memory that an instance certainly needs, from its model's size.
    gpu_bytes: Callable[[Json, int], int] = lambda instance, size: size
    #: Environment variables that the engine sets from other keys, each with the key to use.
    owned_variables: Mapping[str, str] | None = None
    #: Paths whose content would change a managed service behind its back.
    hidden: Sequence[str] = ()
    stop_seconds: int = 10

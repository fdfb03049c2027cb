"""Images by name and by id, and the ROCm inside them."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .._errors import FleetError
from .._gpu import rocm
from .engine import Engine, last_words

_REFERENCE = re.compile(r"[A-Za-z0-9][\w.:/@\[\]-]{0,400}", re.ASCII)


def reference(value: object, variable: str) -> str:
    if not isinstance(value, str) or not _REFERENCE.fullmatch(value.strip()):
        raise FleetError(
            f"{variable} is {value!r}, which is not an image's name. Write it in quotes, as REGISTRY/NAME:TAG, "
            "REGISTRY/NAME@sha256:DIGEST or the id of an image on the host."
        )
    return value.strip()


def describe(engine: Engine, name: str) -> dict[str, Any] | None:
    """What the engine knows of a local image, or None when it has none of that name."""
    done = engine.attempt("image", "inspect", name)
    if done.returncode:
        engine.run("version")  # An engine that is down must not pass for a missing image.
        return None
    found = dict(json.loads(done.stdout)[0])
    return {**found, "Id": "sha256:" + found["Id"].removeprefix("sha256:")}


def pull(engine: Engine, name: str, variable: str) -> dict[str, Any]:
    done = engine.attempt("pull", "--quiet", name, timeout=None)
    found = None if done.returncode else describe(engine, name)
    if found is None:
        raise FleetError(
            f"{engine} has no image {name} ({variable}) and could not pull it: {last_words(done)}\n"
            f"Check the name, which should include its registry, and gfxfleet_proxy. For a private registry, run "
            f"`{engine.name} login` as root. On a host without internet, name a mirror or use `{engine.name} load`."
        )
    return found


@contextmanager
def files_of(engine: Engine, image: str) -> Iterator[Path]:
    """The image's root folder. Docker cannot mount an image, so this looks through a sleeping container."""
    idle = ("--network=none", "--cap-drop=ALL", "--user=65534:65534", "--no-healthcheck", "--entrypoint=sleep")
    with engine.container("--rm", *idle, image, "600") as container:
        started = engine.attempt("start", container)
        if started.returncode:
            raise FleetError(f"The image {image} cannot run `sleep`, which reading it takes: {last_words(started)}")
        pid = engine.run("inspect", "--format={{.State.Pid}}", container)
        yield Path(f"/proc/{pid}/root")


def rocm_in(engine: Engine, image: str) -> dict[str, Any]:
    with files_of(engine, image) as root:
        return dict(rocm.inspect(root))

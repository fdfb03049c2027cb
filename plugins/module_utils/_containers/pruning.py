"""Removing the collection's own tags. An image goes with its last tag, so anyone else's stays."""

from __future__ import annotations

import json
from collections.abc import Collection, Sequence
from contextlib import suppress

from .._errors import FleetError
from .._values import Json
from . import images
from .engine import Engine, installed
from .layers import CONTAINER, VOLUME


def surplus(ours: Sequence[Json], in_use: Collection[str], keep: int) -> list[str]:
    """The tags of images that are neither in use, nor among a recipe's newest, nor a lower layer of one that is."""
    tagged = [
        (tag, image) for image in sorted(ours, key=lambda one: one["Created"], reverse=True) for tag in _tags(image)
    ]
    kept = [image for image in ours if image["Id"] in in_use]
    for name in {tag.rpartition(":")[0] for tag, _ in tagged} - {images.HELD}:
        kept += [image for tag, image in tagged if tag.startswith(f"{name}:")][:keep]

    def needed(tag: str, image: Json) -> bool:
        if tag.startswith(f"{images.HELD}:"):
            return image["Id"] in in_use
        layers = image["RootFS"]["Layers"]
        return any(other["RootFS"]["Layers"][: len(layers)] == layers for other in kept)

    return [tag for tag, image in tagged if not needed(tag, image)]


def prune(in_use: Collection[str], keep: int, check: bool) -> list[str]:
    removed = []
    for engine in _engines():
        with suppress(FleetError):  # An engine that is down keeps its images until the next time.
            tags = surplus(_ours(engine), in_use, keep)
            removed += [tag for tag in tags if check or not engine.attempt("rmi", tag).returncode]
    return removed


def remove_all(check: bool) -> list[str]:
    for engine in [] if check else _engines():
        engine.remove(CONTAINER)
        engine.attempt("volume", "rm", VOLUME)
    return prune((), 0, check)


def _engines() -> list[Engine]:
    """None on a host where no service ever had an image, so that its engines are not even woken."""
    return [Engine(name) for name in installed()] if images.RECORDS.exists() else []


def _ours(engine: Engine) -> list[Json]:
    names = engine.run("images", "--format={{.Repository}}:{{.Tag}}").split()
    if not (tags := [name for name in names if name.startswith(images.OURS)]):
        return []
    found = {image["Id"]: image for image in json.loads(engine.run("image", "inspect", *tags))}
    return [{**image, "Id": "sha256:" + image["Id"].removeprefix("sha256:")} for image in found.values()]


def _tags(image: Json) -> list[str]:
    return [tag for tag in image["RepoTags"] if tag.startswith(images.OURS)]

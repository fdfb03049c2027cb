"""A model as a deployment knows it: real files on this host."""

from __future__ import annotations

import os
import re
import shlex
import stat
from pathlib import Path

from .._errors import FleetError
from .._files import sha256_of
from .._paths import MODELS
from .._values import Json
from . import listing, store
from .spec import identity, label


def locate(spec: Json) -> Json | None:
    """None while it has yet to be fetched. Each file's `name` is safe to write in a unit."""
    found = _in_place(spec) if "path" in spec else store.files(spec, MODELS)
    if not found:
        return None
    files = [
        {"name": re.sub(r"[^A-Za-z0-9_.+-]", "_", name), "path": str(path), "stamp": store.stamp(path)}
        for name, path in found.items()
    ]
    return {
        "id": None if "path" in spec else identity(spec),
        "files": files,
        "bytes": sum(path.stat().st_size for path in found.values()),
        **({"sha256": spec["sha256"]} if "path" in spec else {}),
    }


def check_unchanged(model: Json) -> None:
    for file in model["files"]:
        if store.stamp(Path(file["path"])) != file["stamp"]:
            raise FleetError(f"The model file {file['path']} has changed or gone since it was proven.")


def check_sums(model: Json) -> None:
    """For a model that was already on the host. It costs a read of the whole file, so it runs once a deployment."""
    for file, expected in zip(model["files"], model.get("sha256") or ()):
        if (found := sha256_of(Path(file["path"]))) != expected:
            raise FleetError(f"The checksum of {file['path']} is {found}, and sha256 says {expected}.")


def _in_place(spec: Json) -> dict[str, Path]:
    path = re.sub(r"^~(?=/)", f"~{os.environ.get('SUDO_USER', '')}", spec["path"])
    found = listing.local(spec, Path(os.path.expanduser(path)))
    for real in found.values():
        if not real.stat().st_mode & stat.S_IROTH:
            raise FleetError(
                f"{spec['variable']}: only its owner may read {label(spec)}, and the service runs as an account of its "
                f"own. Run `chmod o+r {shlex.quote(str(real))}`. The folders above it can stay closed."
            )
    return found

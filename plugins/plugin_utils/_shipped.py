"""Inputs that come with the collection, named from roles/ so that no file of the operator's is taken for one."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

ROLES = Path(__file__).resolve().parents[2] / "roles"


def expand(source: Any) -> Any:
    """{shipped} is a file or folder. {locks} is the stem of the files that tools/lock wrote, one for each Python."""
    if not isinstance(source, Mapping):
        return source
    rest = {key: value for key, value in source.items() if key not in ("shipped", "locks")}
    if "shipped" in source:
        return {**rest, "src": str(ROLES / source["shipped"])}
    if "locks" in source:
        files = ROLES.glob(f"{source['locks']}-*.txt")
        return {**rest, "wheels": {path.stem.rpartition("-")[2]: path.read_text() for path in files}}
    return source

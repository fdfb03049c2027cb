"""The groups that guard the GPUs."""

from __future__ import annotations

import grp
from contextlib import suppress

from .tree import Tree, unsigned

GPU_GROUPS = ("video", "render")
LOCAL_GROUPS = "/etc/group"
#: On an ostree host the image's groups are here, and /etc/group holds only those that were changed.
IMAGE_GROUPS = "/usr/lib/group"


def read_groups(tree: Tree, path: str) -> dict[str, int]:
    rows = (line.strip().split(":") for line in (tree.text(path) or "").splitlines())
    return {row[0]: gid for row in reversed(list(rows)) if len(row) > 2 and (gid := unsigned(row[2])) is not None}


def gid_of(tree: Tree, name: str) -> int | None:
    if tree.live:
        with suppress(KeyError):
            return grp.getgrnam(name).gr_gid
    return {**read_groups(tree, IMAGE_GROUPS), **read_groups(tree, LOCAL_GROUPS)}.get(name)

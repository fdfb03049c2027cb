"""Private filter: what a survey means for one service, as a sentence."""

from __future__ import annotations

from collections.abc import Callable

from ..plugin_utils._summary import intention

DOCUMENTATION = """
name: _intention
short_description: Private to the collection's roles
description: Says what would be done to a surveyed service, and why.
"""


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {"_intention": intention}

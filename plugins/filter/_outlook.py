"""Private filter: one host's plan, as lines."""

from __future__ import annotations

from collections.abc import Callable

from ..plugin_utils._summary import outlook

DOCUMENTATION = """
name: _outlook
short_description: Private to the collection's playbooks
description: One host's plan, as lines.
"""


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {"_outlook": outlook}

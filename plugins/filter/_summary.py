"""Private filter: the summary of a run, by host, as lines."""

from __future__ import annotations

from collections.abc import Callable

from ..plugin_utils._summary import summary

DOCUMENTATION = """
name: _summary
short_description: Private to the collection's playbooks
description: The summary of a run, by host, as lines.
"""


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {"_summary": summary}

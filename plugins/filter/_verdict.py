"""Private filter: one host's proofs, as lines."""

from __future__ import annotations

from collections.abc import Callable

from ..plugin_utils._summary import verdict

DOCUMENTATION = """
name: _verdict
short_description: Private to the collection's playbooks
description: One host's proofs, as lines.
"""


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {"_verdict": verdict}

"""The one exception that the collection raises on purpose."""

from __future__ import annotations


class FleetError(Exception):
    """Says what was found, why it is wrong and what to set. Shown to the operator as it is, with no traceback."""

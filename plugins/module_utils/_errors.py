"""The one exception that the collection raises on purpose."""

from __future__ import annotations

import errno


class FleetError(Exception):
    """Says what was found, why it is wrong and what to set. Shown to the operator as it is, with no traceback."""


def message_of(error: Exception) -> str:
    """The operator's words for our own errors and for the system's."""
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return f"The disk is full{f' at {error.filename}' if error.filename else ''}. Free some space and run again."
    return str(error)

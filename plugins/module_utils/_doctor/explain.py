"""The cause and the fix for a failed build's log or a failed service's journal."""

from __future__ import annotations

import re

_TAIL = 1 << 18
_KNOWN = (
    (r"/dev/kfd.*permission denied", "The account may not open /dev/kfd. Add it to the group that owns the node."),
    (r"cannot find ROCm device library", "The compiler lacks ROCm's bitcode files. Set HIP_DEVICE_LIB_PATH to them."),
    (r"invalid device function", "The program has no code for this GPU. Add its target to gfxfleet_gfx_targets."),
)


def explain(text: str) -> str:
    """Sentences for the end of an error message, or "" when nothing in the text is known. Never raises."""
    return "\n".join(advice for pattern, advice in _KNOWN if re.search(pattern, text[-_TAIL:], re.IGNORECASE))

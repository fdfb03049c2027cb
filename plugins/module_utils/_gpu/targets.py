"""gfx targets: how the kernel encodes them, how the runtime spells them, and how people type them."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from difflib import SequenceMatcher

from .._errors import FleetError
from . import knowledge
from .typed import words

#: The major version in decimal, then the minor version and the stepping as one hexadecimal digit each.
TARGET = re.compile(r"gfx([1-9][0-9]?)([0-9a-f])([0-9a-f])")
_FEATURES = re.compile(r"(?::(?:xnack|sramecc)[+-])+$")


def from_version(major: int, minor: int, stepping: int) -> str | None:
    return f"gfx{major}{minor:x}{stepping:x}" if 0 < major < 100 and minor < 16 and stepping < 16 else None


def version_of(target: str) -> tuple[int, int, int]:
    match = TARGET.fullmatch(target)
    if not match:
        raise FleetError(f"{target!r:.80} is not a gfx target such as gfx1100.")
    return int(match[1]), int(match[2], 16), int(match[3], 16)


def decode(gfx_target_version: int) -> str | None:
    """KFD's number as a target, whether or not any table lists it: 90010 is gfx90a."""
    major, rest = divmod(gfx_target_version, 10000)
    return knowledge.MISREPORTED.get(gfx_target_version) or from_version(major, *divmod(rest, 100))


def distinct(targets: Iterable[str | None]) -> list[str]:
    """Each target once, oldest first, so that equal sets give equal build keys."""
    return sorted({target for target in targets if target}, key=lambda target: (len(target), target))


def is_integrated(target: str | None, device_id: int | None) -> bool | None:
    if device_id in knowledge.INTEGRATED_DEVICES:
        return True
    if target is None or (target == "gfx942" and device_id is None):
        return None
    return True if target.startswith(knowledge.INTEGRATED_FAMILIES) else knowledge.INTEGRATED.get(target)


def spelled(word: str) -> str:
    """A lower-case word with its `gfx`, and without features: code built without them runs in either mode."""
    name = _FEATURES.sub("", word)
    return f"gfx{name}" if name[:1].isdigit() else name


def parse_target(word: str, variable: str, also: Collection[str] = ()) -> str:
    """`also` holds targets that the host itself vouches for, which may be newer than the table."""
    name = spelled(word)
    known = {*knowledge.INTEGRATED, *also}
    if name in known:
        return name
    nearest = _nearest(name, known)
    hint = f"The nearest real names are {', '.join(nearest)}." if nearest else "A target looks like gfx1100 or gfx90a."
    raise FleetError(f"{variable} holds {word!r:.80}, which is not a known gfx target. {hint}")


def parse_targets(value: object, variable: str = "gfxfleet_gfx_targets", also: Collection[str] = ()) -> list[str]:
    """The distinct targets in whatever was typed. Nothing, or `auto`, gives none."""
    typed = target_words(value, variable, '"gfx1100"')
    return [] if typed == ["auto"] else distinct(parse_target(word, variable, also) for word in typed)


def target_words(value: object, variable: str, example: str) -> list[str]:
    """The typed words, with `gfx 1100` and `gfx-1100` as one."""
    return re.sub(r"\bgfx[ _-](?=[0-9])", "gfx", " ".join(words(value, variable, example))).split()


def _nearest(name: str, known: Collection[str]) -> list[str]:
    digits = re.sub(r"^[a-z]*", "", name[:20])

    def likeness(target: str) -> float:
        # Swapped digits and one wrong digit are the commonest slips, and a sequence match alone ranks them low.
        real = target[3:]
        swapped = sorted(digits) == sorted(real)
        one_off = len(digits) == len(real) and sum(a != b for a, b in zip(digits, real)) == 1
        return SequenceMatcher(None, digits, real).ratio() + swapped + one_off / 2

    ranked = sorted(distinct(known), key=likeness, reverse=True)
    return [target for target in ranked[:4] if likeness(target) >= 0.7]

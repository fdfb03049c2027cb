"""Lists as people type them, and as YAML hands them over."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Mapping

from .._errors import FleetError

MAX_CHARACTERS = 16384
# Brackets and quotes arrive as text from `-e name=[a,b]` and from INI inventories.
_WORD = re.compile(r"""[^\s,;\[\]"'\u2018\u2019\u201c\u201d\ufeff\u200b]+""")


def words(value: object, variable: str, example: str) -> list[str]:
    """The lower-case words of a string, a whole number or a list of them. Refuses what YAML has made unreadable."""
    text = " ".join(texts(value, variable, example))
    if len(text) > MAX_CHARACTERS:
        raise FleetError(f"{variable} has {len(text)} characters, and the limit is {MAX_CHARACTERS}.")
    return split(unicodedata.normalize("NFKC", text).lower())


def split(text: str) -> list[str]:
    return _WORD.findall(text)


def texts(value: object, variable: str, example: str) -> list[str]:
    if value is None:
        return []
    if isinstance(value, (bool, float)):
        kind = "boolean" if isinstance(value, bool) else "number"
        raise FleetError(
            f"{variable} holds the {kind} {str(value).lower()}. YAML makes that of some unquoted text, and what was "
            f"typed is lost. Write the value in full and quote it, as in {example}."
        )
    if isinstance(value, (str, int)):
        return [str(value)]
    if isinstance(value, Iterable) and not isinstance(value, (Mapping, bytes)):
        return [text for item in value for text in texts(item, variable, example)]
    raise FleetError(f"{variable} holds {value!r:.80}, which is neither text nor a list. Write it as in {example}.")

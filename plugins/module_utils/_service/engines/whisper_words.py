"""Compare a transcript with what was said."""

from __future__ import annotations

import re
import unicodedata

# Thai, Lao, Myanmar, Khmer, kana and Han are written without spaces, so each character counts as a word.
_UNSPACED = re.compile("([\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff])")
_APOSTROPHES = re.compile("['\u2019\u02bc]")


def words(text: str) -> list[str]:
    """Case and punctuation are the model's guess and are dropped. Accents are part of the word."""
    text = _APOSTROPHES.sub("", unicodedata.normalize("NFKC", text).casefold())
    kept = "".join(letter if unicodedata.category(letter)[0] in "LMN" else " " for letter in text)
    return _UNSPACED.sub(r" \1 ", kept).split()


def error_rate(said: str, heard: str) -> float:
    """Words changed, lost or added, for each word that was said. `said` must have some."""
    expected, found = words(said), words(heard)
    costs = list(range(len(found) + 1))
    for row, word in enumerate(expected, 1):
        above, costs = costs, [row]
        for column, other in enumerate(found):
            costs.append(min(above[column] + (word != other), above[column + 1] + 1, costs[column] + 1))
    return costs[-1] / len(expected)

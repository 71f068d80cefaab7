"""Clean a document's text and cut it into shards, by its content alone."""

import re
import unicodedata
from collections.abc import Iterator

SHARD_CHARACTERS = 16_000
UNBROKEN_CHARACTERS = 200_000
"""A run this long with no space in it is cut like any other text."""

_CONTROLS_AND_ODD_SPACES = re.compile(r"[^\S\n ]|[\x00-\x08\x0e-\x1f\x7f-\x9f]")
_BREAKS = (
    re.compile(r"\n *\n"),  # Stanza always ends a sentence here, so this cut changes nothing.
    re.compile(r"""(?<=[^\W\d_]{4})[.!?]["'”’)]*\s+(?=["'“‘(]?[^\Wa-z])|[。！？।]"""),
    re.compile(r"[.!?]\s"),
    re.compile(r"\n"),
    re.compile(r" "),
)
_SPACE = re.compile(r"\s")


def clean(text: str) -> str:
    """Composed Unicode, as CoNLL-U requires, whose only blanks are spaces and line feeds."""
    return unicodedata.normalize("NFC", _CONTROLS_AND_ODD_SPACES.sub(" ", text))


def pieces(text: str, size: int = SHARD_CHARACTERS) -> Iterator[str]:
    """At least one piece; together they are the text. Most hold about `size` characters."""
    start = 0
    while (left := len(text) - start) > size * 5 // 4:
        even_share = left // -(-left // size)
        end = _break_near(text, start + even_share, reach=even_share // 2)
        if end == len(text):
            break
        yield text[start:end]
        start = end
    yield text[start:]


def _break_near(text: str, target: int, reach: int) -> int:
    for pattern in _BREAKS:
        if ends := [
            found.end() for found in pattern.finditer(text, target - reach, target + reach)
        ]:
            return min(ends, key=lambda end: abs(end - target))
    limit = min(len(text), target + UNBROKEN_CHARACTERS)
    space = _SPACE.search(text, target, limit)
    return space.end() if space else limit

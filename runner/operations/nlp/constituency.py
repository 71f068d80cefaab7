"""CONSTITUENCY: a Penn tree a line."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from typing import TYPE_CHECKING

from runner.operations.nlp.notes import Note
from runner.operations.nlp.pos import tag

if TYPE_CHECKING:
    from stanza.models.common.doc import Sentence

PROCESSORS = ("pos", "constituency")
SUFFIX = ".txt"
READABLE_DEPTH = 490
"""NLTK refuses to read a tree nested 500 deep."""


def write(sentence: Sentence, notes: Counter[Note]) -> str:
    from stanza.models.constituency.parse_tree import Tree

    line = "" if sentence.constituency is None else f"{sentence.constituency:_O}"
    if not line or _too_deep(line):
        notes[Note.FLAT] += 1
        words = [Tree(tag(word), Tree(word.text)) for word in sentence.words]
        line = f"{Tree('ROOT', Tree('X', words)):_O}"
    # A word's last backslash would escape the bracket after it.
    return line.replace("\\)", "\\ )") + "\n"


def join(parts: Sequence[bytes]) -> bytes:
    return b"".join(parts)


def _too_deep(line: str) -> bool:
    steps = (1 if bracket == "(" else -1 for bracket in re.findall(r"[()]", line))
    return line.count("(") > READABLE_DEPTH and max(accumulate(steps)) > READABLE_DEPTH

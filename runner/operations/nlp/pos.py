"""POS: a sentence a line, as word/TAG."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from runner.operations.nlp.notes import Note

if TYPE_CHECKING:
    from stanza.models.common.doc import Sentence, Word

PROCESSORS = ("pos",)
SUFFIX = ".txt"


def tag(word: Word) -> str:
    """The treebank's own tag (Penn's, for English), or the universal one if it has none."""
    return str(word.xpos or word.upos)


def write(sentence: Sentence, notes: Counter[Note]) -> str:
    return " ".join(f"{word.text}/{tag(word)}".replace(" ", "_") for word in sentence.words) + "\n"


def join(parts: Sequence[bytes]) -> bytes:
    return b"".join(parts)

"""DEPENDENCY: CoNLL-U."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import count
from typing import TYPE_CHECKING

from runner.operations.nlp.notes import Note

if TYPE_CHECKING:
    from stanza.models.common.doc import Sentence, Word

PROCESSORS = ("pos", "lemma", "depparse")
SUFFIX = ".conllu"

_SENTENCE_ID = re.compile(rb"^# sent_id = \d+$", re.MULTILINE)


def write(sentence: Sentence, notes: Counter[Note]) -> str:
    text, rows = "", []
    for token in sentence.tokens:
        words = token.words
        misc = "_" if token.spaces_after else "SpaceAfter=No"
        if len(words) == 1:
            form = words[0].text
            rows.append(_row(words[0], misc))
        else:
            form = token.text.replace(" ", "")  # The format allows spaces only in single words.
            rows.append("\t".join((f"{words[0].id}-{words[-1].id}", form, *"_" * 7, misc)))
            rows += [_row(word, "_") for word in words]
        text += form + " " * bool(token.spaces_after)
    lines = [f"# sent_id = {sentence.index + 1}", f"# text = {text.rstrip()}", *rows]
    return unicodedata.normalize("NFC", "\n".join(lines)) + "\n\n"


def join(parts: Sequence[bytes]) -> bytes:
    numbers = count(1)
    return _SENTENCE_ID.sub(lambda _: b"# sent_id = %d" % next(numbers), b"".join(parts))


def _row(word: Word, misc: str) -> str:
    lemma = " ".join((word.lemma or "").split())
    features = "|".join(sorted((word.feats or "").split("|"), key=str.lower))
    columns = (word.text, lemma, word.upos, word.xpos, features, str(word.head), word.deprel)
    return "\t".join((str(word.id), *(column or "_" for column in columns), "_", misc))

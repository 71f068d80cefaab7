"""Keep tokens and sentences to sizes that Stanza can handle, without losing a character."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any

from stanza.models.common.doc import Document, Token

from runner import limits

SENTENCE_CHARACTERS = 3_000
TOKEN_CHARACTERS = 200
"""Longer tokens are shown to the models by their first characters."""

# Stanza's search for e-mail addresses takes quadratic time in a run of these characters.
_ADDRESS = r"[A-Za-z0-9!#$%&'*+/=?^_`{|}~.-]"
_ENDLESS_RUN = re.compile(rf"(?<!{_ADDRESS}){_ADDRESS}{{1000,}}")
_PAUSES = frozenset(",;:.!?—，；、")


class Abridged:
    """A text in which one letter stands for each endless run of characters."""

    def __init__(self, original: str) -> None:
        self._original = original
        self.text = _ENDLESS_RUN.sub("X", original)
        runs = list(_ENDLESS_RUN.finditer(original))
        self._removed = [0, *accumulate(len(run[0]) - 1 for run in runs)]
        self._letters = [run.start() - gone for run, gone in zip(runs, self._removed, strict=False)]

    def original(self, start: int, end: int) -> str:
        start, end = (at + self._removed[bisect_left(self._letters, at)] for at in (start, end))
        return " ".join(self._original[start:end].split())


def hide_long_tokens(document: Document, text: Abridged) -> dict[int, str]:
    """Shorten each overlong token, and return the whole ones by where they start."""
    hidden = {}
    for token in document.iter_tokens():
        whole = text.original(token.start_char, token.end_char)
        if len(whole) > TOKEN_CHARACTERS:
            hidden[token.start_char] = whole
            token.text = token.words[0].text = whole[:TOKEN_CHARACTERS].rstrip()
            token.misc = None  # Never a multi-word token.
    return hidden


def restore_long_tokens(document: Document, hidden: dict[int, str]) -> None:
    if not hidden:
        return
    for sentence in document.sentences:
        tree = sentence.constituency
        leaves = [tagged.children[0] for tagged in tree.yield_preterminals()] if tree else []
        for token in sentence.tokens:
            if whole := hidden.get(token.start_char):
                word = token.words[0]
                token.text = word.text = word.lemma = whole
                if leaves:
                    leaves[word.id - 1].label = whole


def split_long_sentences(document: Document) -> tuple[Document, int]:
    """The document with every sentence inside the limits, and how many were not."""
    parts = [list(_parts(sentence.tokens)) for sentence in document.sentences]
    split = sum(len(each) > 1 for each in parts)
    if split:
        document = Document([_entries(part) for each in parts for part in each], document.text)
    return document, split


def _parts(tokens: Sequence[Token]) -> Iterator[Sequence[Token]]:
    start = 0
    while start < len(tokens):
        end, words, characters = start, 0, 0
        for token in tokens[start : start + limits.SENTENCE_WORDS]:
            words += len(token.words)
            characters += len(token.text)
            if end > start and (words > limits.SENTENCE_WORDS or characters > SENTENCE_CHARACTERS):
                break
            end += 1
        if end < len(tokens):
            later_half = range(end, (start + end) // 2, -1)
            end = next((at for at in later_half if tokens[at - 1].text in _PAUSES), end)
        yield tokens[start:end]
        start = end


def _entries(tokens: Sequence[Token]) -> list[dict[str, Any]]:
    """The tokens as Stanza reads a sentence, numbered from 1."""
    before = tokens[0].id[0] - 1
    entries = []
    for token in tokens:
        span = {"start_char": token.start_char, "end_char": token.end_char}
        if len(token.words) > 1:
            entries.append({"id": tuple(n - before for n in token.id), "text": token.text, **span})
        entries += [{"id": word.id - before, "text": word.text, **span} for word in token.words]
    return entries

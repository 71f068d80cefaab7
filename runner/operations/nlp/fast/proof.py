"""Compare a fast model with Stanza's on built-in sentences."""

from collections.abc import Callable, Sequence
from importlib.resources import files
from math import comb

from stanza.models.common.doc import Document, Sentence

SOUND_SHARE = 0.05
"""The share of sentences that rounding alone may change somewhere."""
FALSE_ALARMS = 0.001

type Annotate = Callable[[Sequence[Document]], None]


def sample() -> Document:
    """Already split into words, so that every model set is tried on the same ones."""
    lines = files(__package__).joinpath("sample.txt").read_text(encoding="utf-8").splitlines()
    return Document([[{"text": word} for word in line.split()] for line in lines])


def tolerated(sentences: int) -> int:
    """The number of changed sentences that a sound model exceeds only by a false alarm.

    Sentences are counted, not words, because one changed decision moves its neighbours too.
    """
    beyond = 1.0
    for count in range(sentences):
        unchanged = sentences - count
        beyond -= comb(sentences, count) * SOUND_SHARE**count * (1 - SOUND_SHARE) ** unchanged
        if beyond < FALSE_ALARMS:
            return count
    return sentences


def disagreement(before: Sequence[Annotate], exact: Annotate, fast: Annotate) -> str | None:
    """Why the fast model cannot stand in for the exact one, after the same earlier stages."""
    expected, found = sample(), sample()
    for annotate in before:
        annotate([expected, found])
    exact([expected])
    fast([found])
    pairs = list(zip(expected.sentences, found.sentences, strict=True))
    changed = sum(_analysis(ours) != _analysis(theirs) for ours, theirs in pairs)
    if changed > tolerated(len(pairs)):
        return f"int8 changed {changed} of {len(pairs)} trial sentences"
    return None


def _analysis(sentence: Sentence) -> object:
    words = [(word.upos, word.xpos, word.feats, word.head, word.deprel) for word in sentence.words]
    return words, str(sentence.constituency)

"""What a row says about sentences that got special treatment."""

from collections import Counter
from collections.abc import Iterable
from enum import Enum


class Note(Enum):
    SPLIT = ("long sentence was split", "long sentences were split")
    FLAT = ("sentence got a flat tree", "sentences got a flat tree")


_BY_PHRASE = {phrase: note for note in Note for phrase in note.value}


def describe(counts: Counter[Note]) -> str:
    return "; ".join(f"{n} {note.value[n > 1]}" for note in Note if (n := counts[note]))


def total(descriptions: Iterable[str]) -> str:
    counts: Counter[Note] = Counter()
    for description in filter(None, descriptions):
        for item in description.split("; "):
            count, _, phrase = item.partition(" ")
            counts[_BY_PHRASE[phrase]] += int(count)
    return describe(counts)

"""Bracket F1, and how far two results for the same text agree."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

type Facts = Counter[tuple[object, ...]]


def brackets(tree: Any, start: int = 0) -> tuple[Facts, int]:
    """The labelled spans of a Stanza tree, without its root and tags, and where it ends.

    Positions count characters, so they hold however the text was split into words.
    """
    if tree.is_preterminal():
        return Counter(), start + _length(tree.children[0].label)
    spans: Facts = Counter()
    end = start
    for child in tree.children:
        inner, end = brackets(child, end)
        spans += inner
    if tree.label != "ROOT":
        spans[tree.label, start, end] += 1
    return spans, end


def bracket_f1(pairs: Iterable[tuple[Any, Any]]) -> float:
    """In place of the Java scorer that Stanza's trainer calls."""
    return _f1((brackets(gold)[0], brackets(predicted)[0]) for gold, predicted in pairs)


def agreement(operation: str, ours: Path, theirs: Path) -> float:
    """The F1 of two result files' tags, labelled arcs or labelled brackets.

    Each is placed by its characters in the text, so a different split costs only what it changes.
    """
    read = {"POS": _tags, "CONSTITUENCY": _spans, "DEPENDENCY": _arcs}[operation]
    found, wanted = (Counter(read(path.read_text(encoding="utf-8"))) for path in (ours, theirs))
    return _f1([(found, wanted)])


def _f1(pairs: Iterable[tuple[Facts, Facts]]) -> float:
    matched = total = 0
    for wanted, found in pairs:
        matched += (wanted & found).total()
        total += wanted.total() + found.total()
    return 2 * matched / total if total else 1.0


def _length(word: str) -> int:
    return len(word) - word.count("_") - word.count(" ")  # A space in a word is written as "_".


def _tags(text: str) -> Iterator[tuple[object, ...]]:
    end = 0
    for item in text.split():
        word, _, tag = item.rpartition("/")
        start, end = end, end + _length(word)
        yield start, end, tag


def _spans(text: str) -> Iterator[tuple[object, ...]]:
    from stanza.models.constituency.tree_reader import read_trees

    end = 0
    for tree in read_trees(text):
        spans, end = brackets(tree, end)
        yield from spans.elements()


def _arcs(text: str) -> Iterator[tuple[object, ...]]:
    end = 0
    for sentence in text.split("\n\n"):
        rows = (line.split("\t") for line in sentence.splitlines())
        words = [row for row in rows if row[0].isdigit()]
        ends = {row[0]: (end := end + _length(row[1])) for row in words}
        yield from ((ends[row[0]], ends.get(row[6]), row[7]) for row in words)

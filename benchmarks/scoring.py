"""Labelled bracket F1, in place of the Java scorer that Stanza's trainer calls."""

from collections import Counter
from collections.abc import Iterable
from typing import Any


def brackets(tree: Any, start: int = 0) -> tuple[Counter[tuple[str, int, int]], int]:
    """The labelled spans of a Stanza tree, without its root and tags, and where it ends."""
    if tree.is_preterminal():
        return Counter(), start + 1
    spans: Counter[tuple[str, int, int]] = Counter()
    end = start
    for child in tree.children:
        inner, end = brackets(child, end)
        spans += inner
    if tree.label != "ROOT":
        spans[tree.label, start, end] += 1
    return spans, end


def bracket_f1(pairs: Iterable[tuple[Any, Any]]) -> float:
    matched = total = 0
    for gold, predicted in pairs:
        wanted, found = brackets(gold)[0], brackets(predicted)[0]
        matched += (wanted & found).total()
        total += wanted.total() + found.total()
    return 2 * matched / total

"""The geometry of a sentence's tree and of its dependency arcs, in pixels."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple
from unicodedata import east_asian_width

_LETTER = 8  # The width of a monospaced letter at the style sheet's size for words.
_LABEL_LETTER = 6.5
_SPACE = 14
_TREE_LEVEL = 34
_ARC_LEVEL = 24
_READABLE_WORDS = range(5, 19)
_MOST_WORDS = 60
_LEAF = re.compile(r"\(([^\s()]+) ([^()]+)\)")
_TREE_TOKEN = re.compile(rf"{_LEAF.pattern}|\(([^\s()]*)|\)")
# The form, universal tag, head and relation of a CoNLL-U word.
_WORD_LINE = re.compile(
    r"^\d+\t([^\t]+)\t[^\t]*\t([^\t]*)\t[^\t]*\t[^\t]*\t(\d+)\t([^\t]*)", re.MULTILINE
)
_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}


class Label(NamedTuple):
    x: int
    y: int
    text: str
    kind: str
    """word, tag or relation: a class in the style sheet."""


class Diagram(NamedTuple):
    description: str
    width: int
    height: int
    lines: str
    """An SVG path."""
    labels: list[Label]


@dataclass
class _Phrase:
    label: str
    children: list[tuple[int, int]] = field(default_factory=list)
    """Each child's x, and its height above the tags."""


def tree(head: str) -> Diagram | None:
    """One sentence from the start of a file of Penn trees, one to a line."""
    trees = [line for line in head.split("\n") if line.count("(") == line.count(")") > 0]
    chosen = _choose([_LEAF.findall(line) for line in trees])
    return None if chosen is None else _draw_tree(trees[chosen])


def _draw_tree(brackets: str) -> Diagram:
    width = 0
    open_phrases = [_Phrase("")]
    words: list[tuple[int, str, str]] = []
    nodes: list[tuple[int, int, _Phrase]] = []
    for match in _TREE_TOKEN.finditer(brackets):
        tag, word, label = match.groups()
        if word:
            word = _BRACKETS.get(word, word)
            room = _room(word, max(tag, open_phrases[-1].label, key=len))
            words.append((width + room // 2, word, tag))
            open_phrases[-1].children.append((width + room // 2, 0))
            width += room
        elif label is not None:
            open_phrases.append(_Phrase(label))
        elif len(open_phrases) > 1 and (children := (phrase := open_phrases.pop()).children):
            x, level = (children[0][0] + children[-1][0]) // 2, 1 + max(up for _, up in children)
            nodes.append((x, level, phrase))
            open_phrases[-1].children.append((x, level))
    floor = 14 + _TREE_LEVEL * max((level for _, level, _ in nodes), default=0)
    labels, lines = [], []
    for x, word, tag in words:
        labels += [Label(x, floor, tag, "tag"), Label(x, floor + 18, word, "word")]
    for x, level, phrase in nodes:
        y = floor - _TREE_LEVEL * level
        labels.append(Label(x, y, phrase.label, "relation"))
        # Square branches cannot cross a neighbour, however uneven the depths.
        lines.append(f"M{x} {y + 5}v8M{phrase.children[0][0]} {y + 13}H{phrase.children[-1][0]}")
        lines += [f"M{at} {y + 13}V{floor - _TREE_LEVEL * up - 12}" for at, up in phrase.children]
    sentence = " ".join(word for _, word, _ in words)
    return Diagram(f"Tree of: {sentence}", width, floor + 26, "".join(lines), labels)


def arcs(head: str) -> Diagram | None:
    """One sentence from the start of a CoNLL-U file."""
    sentences = [_WORD_LINE.findall(block) for block in head.split("\n\n")[:-1]]
    chosen = _choose(sentences)
    return None if chosen is None else _draw_arcs(sentences[chosen])


def _draw_arcs(words: Sequence[tuple[str, str, str, str]]) -> Diagram:
    centres, width = [], 0
    for word, tag, _, relation in words:
        room = _room(word, max(tag, f"{relation}  ", key=len))
        centres.append(width + room // 2)
        width += room
    heads = {at: int(word[2]) - 1 for at, word in enumerate(words)}
    levels = _arc_levels({at: to for at, to in heads.items() if 0 <= to < len(words)}, len(words))
    floor = 18 + _ARC_LEVEL * (1 + max(levels.values(), default=0))
    labels, lines = [], []
    for at, (word, tag, _, relation) in enumerate(words):
        x = centres[at]
        labels += [Label(x, floor + 17, word, "word"), Label(x, floor + 33, tag, "tag")]
        if at in levels:
            side = 1 if heads[at] < at else -1
            start, y = centres[heads[at]] + 6 * side, floor - _ARC_LEVEL * levels[at]
            bend = 8 * side
            lines.append(f"M{start} {floor}V{y + 8}q0 -8 {bend} -8H{x - bend}q{bend} 0 {bend} 8")
            labels.append(Label((start + x) // 2, y - 4, relation, "relation"))
        else:
            lines.append(f"M{x} 18")
            labels.append(Label(x, 13, relation, "relation"))
        lines.append(f"V{floor}m-3 -5l3 5l3 -5")
    sentence = " ".join(word[0] for word in words)
    return Diagram(f"Dependencies of: {sentence}", width, floor + 40, "".join(lines), labels)


def _arc_levels(heads: dict[int, int], length: int) -> dict[int, int]:
    """Each dependant's arc rises just above the shorter arcs that it spans."""
    skyline = [0] * length
    levels = {}
    for at in sorted(heads, key=lambda at: abs(heads[at] - at)):
        left, right = sorted((at, heads[at]))
        levels[at] = 1 + max(skyline[left:right], default=0)
        skyline[left:right] = [levels[at]] * (right - left)
    return levels


def _choose(sentences: Sequence[Sequence[object]]) -> int | None:
    """The first sentence of a size that draws well: a book's first is often only its title."""
    drawable = [at for at, words in enumerate(sentences) if 0 < len(words) <= _MOST_WORDS]
    return min(drawable, key=lambda at: len(sentences[at]) not in _READABLE_WORDS, default=None)


def _room(word: str, label: str) -> int:
    letters = sum(2 if east_asian_width(letter) in "WF" else 1 for letter in word)
    return round(max(_LETTER * letters, _LABEL_LETTER * len(label))) + _SPACE

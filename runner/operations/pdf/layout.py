"""From printed lines to paragraphs in reading order."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise

from runner.operations.pdf.lines import COLUMN_CHARACTERS, RIGHT_TO_LEFT, Line, main_turn
from runner.operations.pdf.paragraph import LIST_MARKER, Paragraph, mend_hyphens, rejoin

_NUMBERED = re.compile(r"\(?(\d{1,3}|[a-z])[.)]\s")
_OPEN_BLOCKS = 4
_DEEPEST_NESTING = 8
_SECTION_BLOCKS = 300  # More is a grid of cells, on which merging would take quadratic time.
_NEAR = 20  # points


class _Block:
    """Lines of one type, each right below the last."""

    def __init__(self, line: Line, drawn: int) -> None:
        self.lines = [line]
        self.drawn = drawn
        self.left, self.right = line.left, line.right
        self.top = line.baseline - 0.7 * line.size

    @property
    def bottom(self) -> float:
        return self.lines[-1].baseline

    def takes(self, line: Line, widest_ems: float) -> bool:
        first, last = self.lines[0], self.lines[-1]
        step = (line.baseline - last.baseline) / first.size
        # Small capitals in the middle of a paragraph pass for a smaller type.
        smallest = 0.75 if len(self.lines) > 1 and step < 1.25 else 0.92
        return (
            (line.turn, line.bold) == (first.turn, first.bold)
            and smallest < line.size / first.size < 1.08
            and 0.5 < step < widest_ems
            and line.left < self.right
            and line.right > self.left
        )

    def add(self, line: Line) -> None:
        self.lines.append(line)
        self.left, self.right = min(self.left, line.left), max(self.right, line.right)


def paragraphs_of(lines: list[Line]) -> list[Paragraph]:
    page_text = " ".join(line.text for line in lines)
    right_to_left = sum(map(len, RIGHT_TO_LEFT.findall(page_text))) > len(page_text) / 3
    turn = main_turn(lines)
    upright = _blocks([line for line in lines if line.turn == turn])
    sideways = _blocks([line for line in lines if line.turn != turn])
    blocks = [*_reading_order(upright, right_to_left), *sideways]
    paragraphs = rejoin(part for block in blocks for part in _split(block, right_to_left))
    for paragraph in paragraphs:
        paragraph.text = mend_hyphens(paragraph.text, page_text)
    return paragraphs


def _blocks(lines: list[Line]) -> list[_Block]:
    widest_ems = max(1.5, 1.15 * _line_spacing(lines))
    blocks: list[_Block] = []
    for line in lines:
        # Columns may be drawn a row at a time, so several blocks grow at once.
        for block in reversed(blocks[-_OPEN_BLOCKS:]):
            if block.takes(line, widest_ems):
                block.add(line)
                break
        else:
            blocks.append(_Block(line, len(blocks)))
    return blocks


def _line_spacing(lines: list[Line]) -> float:
    """In ems, judged where a sentence runs on, so that double spacing makes no paragraphs."""
    steps = sorted(
        step
        for above, below in pairwise(lines)
        if 0.5 < (step := (below.baseline - above.baseline) / above.size) < 3
        and not above.text.endswith((".", "!", "?", ":"))
        and below.text[0].islower()
    )
    return steps[len(steps) // 2] if steps else 0


def _reading_order(blocks: list[_Block], right_to_left: bool, depth: int = 0) -> list[_Block]:
    """Downwards, and through one column of prose before the next; otherwise as drawn."""
    ordered = []
    for section in _sections(blocks):
        columns = _columns(section)
        if depth < _DEEPEST_NESTING and _are_prose(columns) and not _is_table(section):
            for column in reversed(columns) if right_to_left else columns:
                ordered += _reading_order(column, right_to_left, depth + 1)
        else:
            for band in _bands(section):
                ordered += sorted(band, key=lambda block: block.drawn)
    return ordered


def _sections(blocks: list[_Block]) -> list[list[_Block]]:
    """Bands of the page, merged for as long as a gutter runs down through them."""
    sections: list[list[_Block]] = []
    columns: list[list[_Block]] = []
    for band in _bands(blocks):
        own = _columns(band)
        # Headings sit right above their columns; a running head keeps its distance.
        near = sections and band[0].top - max(block.bottom for block in sections[-1]) < _NEAR
        growing = (near or _are_prose(columns)) and len(sections[-1]) < _SECTION_BLOCKS
        merged = _columns(sections[-1] + band) if growing else []
        if len(merged) == max(len(columns), len(own), 2):
            sections[-1] += band
            columns = merged
        else:
            sections.append(band)
            columns = own
    return sections


def _is_table(section: list[_Block]) -> bool:
    """Its cells line up in rows, and were drawn a row at a time."""
    rows = [[block.drawn for block in band] for band in _bands(section)]
    in_turn = all(max(above) < min(below) for above, below in pairwise(rows))
    return in_turn and len(rows) > 2 and min(map(len, rows)) > 1


def _bands(blocks: list[_Block]) -> list[list[_Block]]:
    return _apart(blocks, lambda block: (block.top, block.bottom))


def _columns(blocks: list[_Block]) -> list[list[_Block]]:
    return _apart(blocks, lambda block: (block.left, block.right))


def _apart(
    blocks: list[_Block], span: Callable[[_Block], tuple[float, float]]
) -> list[list[_Block]]:
    """Groups with clear space between them along one axis."""
    groups: list[list[_Block]] = []
    reached = 0.0
    for block in sorted(blocks, key=span):
        start, end = span(block)
        if not groups or start > reached:
            groups.append([])
            reached = end
        groups[-1].append(block)
        reached = max(reached, end)
    return groups


def _are_prose(columns: list[list[_Block]]) -> bool:
    def long_lines(column: list[_Block]) -> int:
        lines = (line for block in column for line in block.lines)
        return sum(len(line.text) >= COLUMN_CHARACTERS and not line.gapped for line in lines)

    return sum(long_lines(column) > 1 for column in columns) > 1


def _split(block: _Block, right_to_left: bool) -> Iterator[Paragraph]:
    """A block's paragraphs, which an indent, a list marker or a short last line sets apart."""

    def indent(line: Line) -> float:
        return (block.right - line.right if right_to_left else line.left - block.left) / line.size

    def had_room(line: Line, following: Line) -> bool:
        room = line.left - block.left if right_to_left else block.right - line.right
        letter = (following.right - following.left) / len(following.text)
        return room > letter * (len(following.text.split(None, 1)[0]) + 6)

    def paragraph(lines: list[Line]) -> Paragraph:
        ragged = sum(above.gapped or had_room(above, below) for above, below in pairwise(lines))
        flowing = 2 * ragged < len(lines) - 1 and block.right - block.left > 8 * lines[0].size
        text = "\n".join(line.text for line in lines)
        return Paragraph(text, block.lines[0].size, lines[0].bold, flowing)

    lines = block.lines[:1]
    for above, line in pairwise(block.lines):
        short = had_room(above, line)
        finished = above.text.rstrip("\"'”’)").endswith((".", "!", "?", ":", "。"))
        indented = 0.6 < indent(line) - indent(above) < 6
        marked = LIST_MARKER.match(line.text) or _NUMBERED.match(line.text)
        item = LIST_MARKER.match(lines[0].text) or _NUMBERED.match(lines[0].text)
        if (marked and (short or finished or item)) or (
            finished and not line.text[0].islower() and (short or (indented and not item))
        ):
            yield paragraph(lines)
            lines = []
        lines.append(line)
    yield paragraph(lines)

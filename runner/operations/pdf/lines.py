"""A page's printed lines, with their places and type.

Every question to PDFium is a foreign call, so we ask about the ends of a line, not each character.
"""

import math
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from ctypes import c_double, create_string_buffer
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

import pypdfium2
from msgspec import Struct, structs
from pypdfium2 import raw

from runner.operations.pdf.paragraph import BREAK_HYPHEN

COLUMN_CHARACTERS = 22
"""A column of prose has lines at least this long; most cells of a table are shorter."""
RIGHT_TO_LEFT = re.compile(r"[\u0591-\u05f2\u0620-\u065f\u066e-\u06d5\ufb1d-\ufdfc\ufe70-\ufefc]+")
"""A word of Hebrew or Arabic letters. Their digits run left to right."""

_LINE = re.compile(rf"[^\s{BREAK_HYPHEN}](?:[^\r\n{BREAK_HYPHEN}]*\S)?")
_ASTRAL = re.compile(r"[\U00010000-\U0010ffff]")
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\uffff]")
_BOLD_FONT = re.compile(rb"bold|black|heavy|demi|cmbx|sfbx|-medi\b", re.IGNORECASE)
_GUTTER_EMS = 1.1
_WIDEST_LETTER_EMS = 0.8
_QUARTER_TURNS = [(1, 0), (0, 1), (-1, 0), (0, -1)]


class Line(Struct, gc=False):
    """Places are in points, turned so that the line runs rightwards and the next lies below."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    bold: bool
    turn: int
    """Quarter turns from the page's own axes."""
    gapped: bool = False
    """It has gaps too wide for spaces, like a row of a table."""


def lines_of(page: pypdfium2.PdfTextPage) -> list[Line]:
    """In the order they were drawn. A line drawn across several columns is cut at the gutters."""
    text = _Text(page)
    lines: list[Line] = []
    for line in filter(attrgetter("text"), text.lines()):
        if lines and _adjoins(lines[-1], line):
            lines[-1] = _joined(lines[-1], line)
        else:
            lines.append(line)
    return lines


def _adjoins(before: Line, after: Line) -> bool:
    """PDFium starts a new line at some superscripts and subscripts."""
    em = max(before.size, after.size)
    return (
        before.turn == after.turn
        and abs(after.baseline - before.baseline) < 0.5 * em
        and -0.2 * em < after.left - before.right < 0.7 * em
    )


def _joined(before: Line, after: Line) -> Line:
    longer = max(before, after, key=lambda line: len(line.text))
    text = f"{before.text} {after.text}"
    return structs.replace(longer, text=text, left=before.left, right=after.right)


def main_turn(lines: list[Line]) -> int:
    lengths = Counter[int]()
    for line in lines:
        lengths[line.turn] += len(line.text)
    return max(lengths, key=lengths.__getitem__, default=0)


class _Row(NamedTuple):
    """A line as PDFium sees it, which may run across several columns."""

    line: Line
    gaps: list[tuple[float, float]]
    cuts: list[int]
    """Where its text starts, resumes after each gap, and ends."""

    @property
    def is_prose(self) -> bool:
        lengths = [end - start for start, end in pairwise(self.cuts)]
        return len(lengths) > 1 and min(lengths) >= COLUMN_CHARACTERS


class _Text:
    """Positions are offsets into `content`."""

    def __init__(self, page: pypdfium2.PdfTextPage) -> None:
        self.content: str = page.get_text_range(errors="replace")
        self._page = page.raw
        self._astral = [match.start() for match in _ASTRAL.finditer(self.content)]
        self._numbers = [c_double() for _ in range(4)]
        self._matrix = raw.FS_MATRIX()
        self._font_name = create_string_buffer(128)

    def lines(self) -> Iterator[Line]:
        rows = [self._row(*match.span()) for match in _LINE.finditer(self.content)]
        # Full rows show where the gutters are, for the rows where a paragraph ends short.
        gutters = {round(after) - 2 for row in rows if row.is_prose for _, after in row.gaps}
        for row in rows:
            crossing = (any(left < at < right for at in gutters) for left, right in row.gaps)
            if len(row.cuts) > 2 and all(crossing):
                for start, end in pairwise(row.cuts):
                    if piece := self.content[start:end].rstrip():
                        yield self._line(start, start + len(piece))
            else:
                yield row.line

    def _row(self, start: int, end: int) -> _Row:
        line = self._line(start, end)
        gaps = self._gaps(start, end, line)
        cuts = [start, end]
        if len(gaps) > max(1, (end - start) // COLUMN_CHARACTERS):
            line.gapped = True
        elif gaps:
            cuts[1:1] = [self._word_at(sum(gap) / 2, start, end, line.turn) for gap in gaps]
            # A gap near the start only sets off a bullet or a number.
            line.gapped = cuts[-2] - start > 5
        elif line.text.isascii():
            # A row drawn in one run shows no gaps, but is too wide for its letters.
            line.gapped = line.right - line.left > _WIDEST_LETTER_EMS * line.size * len(line.text)
        return _Row(line, gaps, cuts)

    def _line(self, start: int, end: int) -> Line:
        first, last = self._index(start), self._index(end - 1)
        # Drop caps, bullets and footnote marks sit at the ends, so the middle gives the type.
        position = (start + end) // 2
        while position > start and self.content[position].isspace():
            position -= 1
        middle = self._index(position)
        matrix = self._matrix
        raw.FPDFText_GetMatrix(self._page, middle, matrix)
        turn = round(math.atan2(matrix.b, matrix.a) / (math.pi / 2)) % 4
        size = abs(raw.FPDFText_GetFontSize(self._page, middle)) * math.hypot(matrix.c, matrix.d)
        _, baseline = self._origin(middle, turn)
        edges = (*self._extent(first, turn), *self._extent(last, turn))
        text = _UNPRINTABLE.sub("", self._spelled(start, end, turn)).strip()
        bold = all(map(self._is_bold, (middle, first, last)))
        return Line(text, min(edges), max(edges), baseline, max(1.0, round(size, 1)), bold, turn)

    def _spelled(self, start: int, end: int, turn: int) -> str:
        """PDFium spells some Arabic and Hebrew words backwards. The letters' places tell."""

        def spell(word: re.Match[str]) -> str:
            first, last = (self._index(start + at) for at in (word.start(), word.end() - 1))
            rightwards = self._origin(first, turn)[0] < self._origin(last, turn)[0]
            one_glyph = self._extent(first, turn) == self._extent(last, turn)
            backwards = (rightwards or one_glyph) and sum(map(str.isalpha, word[0])) > 1
            return word[0][::-1] if backwards else word[0]

        return RIGHT_TO_LEFT.sub(spell, self.content[start:end])

    def _gaps(self, start: int, end: int, line: Line) -> list[tuple[float, float]]:
        """The wide gaps between the runs that a line was drawn in."""
        first = self._index(start)
        count = raw.FPDFText_CountRects(self._page, first, self._index(end - 1) - first + 1)
        if count < 2:
            return []
        runs = []
        left, top, right, bottom = self._numbers
        for run in range(count):
            raw.FPDFText_GetRect(self._page, run, left, top, right, bottom)
            runs.append(_along(line.turn, left.value, right.value, bottom.value, top.value))
        return [
            (before, after)
            for (_, before), (after, _) in pairwise(runs)
            if after - before > _GUTTER_EMS * line.size
        ]

    def _word_at(self, place: float, start: int, end: int, turn: int) -> int:
        """The position of the first word past a place on the line."""
        words = [start + match.end() for match in re.finditer(" +", self.content[start:end])]
        found = bisect_left(words, place, key=lambda at: self._extent(self._index(at), turn)[0])
        return words[found] if found < len(words) else end

    def _origin(self, index: int, turn: int) -> tuple[float, float]:
        x, y = self._numbers[:2]
        raw.FPDFText_GetCharOrigin(self._page, index, x, y)
        cos, sin = _QUARTER_TURNS[turn]
        return x.value * cos + y.value * sin, x.value * sin - y.value * cos

    def _extent(self, index: int, turn: int) -> tuple[float, float]:
        left, right, bottom, top = self._numbers
        raw.FPDFText_GetCharBox(self._page, index, left, right, bottom, top)
        return _along(turn, left.value, right.value, bottom.value, top.value)

    def _is_bold(self, index: int) -> bool:
        name = self._font_name
        length = raw.FPDFText_GetFontInfo(self._page, index, name, len(name), None)
        return 0 < length <= len(name) and bool(_BOLD_FONT.search(name.value))

    def _index(self, position: int) -> int:
        """PDFium's number for a character. Its text is UTF-16 and leaves some characters out."""
        units = position + bisect_left(self._astral, position)
        index: int = raw.FPDFText_GetCharIndexFromTextIndex(self._page, units)
        return index


def _along(turn: int, left: float, right: float, bottom: float, top: float) -> tuple[float, float]:
    return ((left, right), (bottom, top), (-right, -left), (-top, -bottom))[turn]

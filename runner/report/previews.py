"""What a row opens to, made from the start of its result file."""

import re
from base64 import b64encode
from collections.abc import Callable, Mapping
from html import unescape
from pathlib import Path
from typing import NamedTuple

from runner.operations.formats import is_binary
from runner.report import diagrams
from runner.report.model import Row

PREVIEW_ROWS = 2_000
DRAWN_ROWS = 300
"""Past these, tags, trees and arcs are shown as plain text, which is a tenth of the markup."""
READ_BYTES = 8_192
_EXCERPT_CHARACTERS = 400
_TAGGED_WORDS = 60
_WORD_CLASSES = {"NN": "noun", "PR": "noun", "VB": "verb", "MD": "verb", "JJ": "mod", "RB": "mod"}


class Tagged(NamedTuple):
    word: str
    tag: str
    word_class: str


class Preview(NamedTuple):
    """The template shows whichever field is filled."""

    text: str = ""
    image: str = ""
    tagged: list[Tagged] | None = None
    diagram: diagrams.Diagram | None = None


def _tagged_words(head: str) -> Preview | None:
    tokens: list[str] = []
    for sentence in head.split("\n"):
        if len(tokens) > _TAGGED_WORDS // 4:
            break
        tokens += sentence.split()
    pairs = (token.rpartition("/") for token in tokens[:_TAGGED_WORDS])
    words = [Tagged(word, tag, _WORD_CLASSES.get(tag[:2], "")) for word, _, tag in pairs if word]
    return Preview(tagged=words) if words else None


def _drawn(draw: Callable[[str], diagrams.Diagram | None]) -> Callable[[str], Preview | None]:
    return lambda head: Preview(diagram=diagram) if (diagram := draw(head)) else None


_DRAWINGS = {
    "POS": _tagged_words,
    "CONSTITUENCY": _drawn(diagrams.tree),
    "DEPENDENCY": _drawn(diagrams.arcs),
}


class Previews:
    """Spends the report's budget on the first rows that have something to show."""

    def __init__(self, folder: Path, thumbnails: Mapping[str, bytes]) -> None:
        self._folder = folder
        self._thumbnails = thumbnails
        self._previews_left = PREVIEW_ROWS
        self._drawings_left = DRAWN_ROWS

    def of(self, row: Row) -> Preview | None:
        if not row.output or not self._previews_left:
            return None
        self._previews_left -= 1
        if thumbnail := self._thumbnails.get(row.output):
            return Preview(image=b64encode(thumbnail).decode())
        head = self._head(row.output)
        if self._drawings_left and (draw := _DRAWINGS.get(row.operation)):
            self._drawings_left -= 1
            if drawing := draw(head):
                return drawing
        return _excerpt(_visible_text(head) if row.output.endswith(".html") else head)

    def _head(self, output: str) -> str:
        try:
            with (self._folder / output).open("rb", buffering=0) as file:
                return file.read(READ_BYTES).decode(errors="ignore")
        except OSError:
            return ""


def _visible_text(markup: str) -> str:
    body = markup.rpartition("</style>")[2][: 4 * _EXCERPT_CHARACTERS]
    return unescape(re.sub(r"<[^>]*>?", "", re.sub(r"</(p|h\d|ul)>", "\n", body)))


def _excerpt(text: str) -> Preview | None:
    text = re.sub(r"\n\s*\n", "\n\n", text[: 2 * _EXCERPT_CHARACTERS].strip())
    start = text[:_EXCERPT_CHARACTERS]
    if not start or is_binary(start):
        return None
    return Preview(text=text if text == start else f"{start.rsplit(None, 1)[0]} …")

"""The words that a reader of a web page would read, a paragraph at a time."""

import re
from html.parser import HTMLParser
from typing import override

from bs4.dammit import EncodingDetector

_UNREAD = {"title", "script", "style", "template", "noscript", "svg", "nav", "select", "button"}
_BLOCKS = {
    "address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details",
    "div", "dl", "dt", "figcaption", "figure", "footer", "form", "h1", "h2", "h3", "h4", "h5", "h6",
    "header", "hr", "li", "main", "ol", "p", "pre", "section", "summary", "table", "td", "th", "tr",
    "ul",
}  # fmt: skip


def declared_charset(page: bytes) -> str | None:
    return EncodingDetector.find_declared_encoding(page, is_html=True)


def prose_of(page: str) -> str:
    reader = _Reader()
    reader.feed(page)
    reader.close()
    lines = (" ".join(line.split()) for line in "".join(reader.pieces).split("\n"))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()


class _Reader(HTMLParser):
    """It builds no tree, so memory follows the text however deeply the tags nest."""

    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self._unread_tag = ""
        self._unread_depth = 0
        self._preformatted = False

    @override
    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if self._unread_depth:
            self._unread_depth += tag == self._unread_tag
        elif tag in _UNREAD:
            self._unread_tag, self._unread_depth = tag, 1
        elif tag == "br":
            self.pieces.append("\n")
        elif tag in _BLOCKS:
            self.pieces.append("\n\n")
            self._preformatted = tag == "pre"

    @override
    def handle_endtag(self, tag: str) -> None:
        if self._unread_depth:
            self._unread_depth -= tag == self._unread_tag
        elif tag in _BLOCKS:
            self.pieces.append("\n\n")
            self._preformatted = False

    @override
    def handle_data(self, data: str) -> None:
        if not self._unread_depth:
            self.pieces.append(data if self._preformatted else data.replace("\n", " "))

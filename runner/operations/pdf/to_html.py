"""ToHTML: a page that reflows, with the PDF's headings, paragraphs and lists in reading order."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from html import escape
from itertools import groupby
from typing import TYPE_CHECKING

from msgspec import msgpack

from runner import limits
from runner.operations.contract import Options, Output
from runner.operations.pdf.conversion import Converted
from runner.operations.pdf.paragraph import LIST_MARKER, Paragraph, note_on_missing_text

if TYPE_CHECKING:
    from runner.operations.pdf.reader import Page

DEFAULT_PAGES = "all"
PAGE_LIMIT = limits.TEXT_PAGES

_HEAD = """\
<!doctype html>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>
:root {{ color-scheme: light dark; font: 1.1rem/1.55 Georgia, serif; overflow-wrap: break-word }}
body {{ max-width: 42rem; margin: 2rem auto; padding: 0 1rem }}
h1, h2, h3, h4, h5, h6 {{ line-height: 1.2 }}
section + section {{ border-top: 1px solid #8884; margin-top: 2rem }}
</style>
"""
_WEB_ADDRESS = re.compile(r"""(https?://[^\s<>"']*[\w/])""")
_HEADING_CHARACTERS = 160

type _Style = tuple[int, bool]


def settings(options: Options) -> str:
    return ""


def page_weight(options: Options) -> float:
    return 1 / 512


def convert(page: Page, options: Options) -> Converted:
    # What is a heading depends on the whole document's type, so markup waits for `assemble`.
    return Converted(page.number, msgpack.encode(page.paragraphs()))


def assemble(pages: Sequence[Converted], title: str) -> Output:
    contents = [msgpack.decode(page.data, type=list[Paragraph]) for page in pages]
    note = note_on_missing_text(contents)
    paragraphs = [paragraph for content in contents for paragraph in content]
    levels = _heading_levels(paragraphs)
    headings = (each for each in paragraphs if _tag(each, levels) == "h1")
    title = title or next(headings, paragraphs[0]).text.partition("\n")[0]
    markup = [_HEAD.format(title=escape(title[:_HEADING_CHARACTERS]))]
    for page, content in zip(pages, contents, strict=True):
        markup += [
            f'<section id="page-{page.number}">\n',
            *_markup(content, levels),
            "</section>\n",
        ]
    return Output("".join(markup).encode(), ".html", note)


def _style(paragraph: Paragraph) -> _Style:
    return round(paragraph.size), paragraph.bold


def _could_be_heading(paragraph: Paragraph) -> bool:
    text = paragraph.text
    return (
        len(text) <= _HEADING_CHARACTERS
        and text.count("\n") < 4
        and any(map(str.isalpha, text))
        and not text.endswith((",", ";"))
    )


def _heading_levels(paragraphs: Sequence[Paragraph]) -> dict[_Style, int]:
    """The styles that stand out from the body's, ranked by size."""
    lengths = Counter[_Style]()
    running = set()
    for paragraph in paragraphs:
        lengths[_style(paragraph)] += len(paragraph.text)
        if len(paragraph.text) > 2 * _HEADING_CHARACTERS:
            running.add(_style(paragraph))
    body_size, body_bold = max(lengths, key=lengths.__getitem__)
    styles = {
        (size, bold)
        for size, bold in map(_style, filter(_could_be_heading, paragraphs))
        if size > 1.15 * body_size or (bold and not body_bold and size >= body_size - 1)
    }
    ranked = sorted(styles - running, reverse=True)
    return {style: min(level, 6) for level, style in enumerate(ranked, 1)}


def _tag(paragraph: Paragraph, levels: dict[_Style, int]) -> str:
    if LIST_MARKER.match(paragraph.text):
        return "li"
    level = levels.get(_style(paragraph))
    return f"h{level}" if level and _could_be_heading(paragraph) else "p"


def _markup(paragraphs: Sequence[Paragraph], levels: dict[_Style, int]) -> Iterator[str]:
    for tag, group in groupby(paragraphs, lambda paragraph: _tag(paragraph, levels)):
        elements = "".join(_element(tag, paragraph) for paragraph in group)
        yield f"<ul>\n{elements}</ul>\n" if tag == "li" else elements


def _element(tag: str, paragraph: Paragraph) -> str:
    text = LIST_MARKER.sub("", paragraph.text, count=1) if tag == "li" else paragraph.text
    pieces = [escape(piece) for piece in _WEB_ADDRESS.split(text)]
    pieces[1::2] = [f'<a href="{address}">{address}</a>' for address in pieces[1::2]]
    line_end = "<br>\n" if tag == "p" and not paragraph.flowing else " "
    return f'<{tag} dir="auto">{"".join(pieces).replace("\n", line_end)}</{tag}>\n'

"""ToText: printed lines in reading order, a blank line after a paragraph, a form feed a page."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from runner import limits
from runner.operations.contract import Options, Output
from runner.operations.pdf.conversion import Converted
from runner.operations.pdf.paragraph import note_on_missing_text

if TYPE_CHECKING:
    from runner.operations.pdf.reader import Page

DEFAULT_PAGES = "all"
PAGE_LIMIT = limits.TEXT_PAGES


def settings(options: Options) -> str:
    return ""


def page_weight(options: Options) -> float:
    return 1 / 512


def convert(page: Page, options: Options) -> Converted:
    text = "\n".join(f"{paragraph.text}\n" for paragraph in page.paragraphs())
    return Converted(page.number, text.encode())


def assemble(pages: Sequence[Converted], title: str) -> Output:
    texts = [page.data for page in pages]
    return Output(b"\n\f".join(texts), ".txt", note_on_missing_text(texts))

"""A paragraph of a page, and the rules for text that a line, column or page end broke."""

import re
from collections.abc import Iterable, Sequence

from msgspec import Struct

from runner.errors import DocumentError

BREAK_HYPHEN = "\ufffe"
"""PDFium's mark for a hyphen that ends a line."""
LIST_MARKER = re.compile(r"[•◦▪■●○‣∙\uf0a7\uf0b7]\s*|[-–*]\s+(?![-–*\s])")

_BROKEN_WORD = re.compile(rf"{BREAK_HYPHEN}\n(\S+)[ \t]*\n?")
_FINISHED = re.compile(r"[.!?:…。][\"'”’)\]\d]*\Z")


class Paragraph(Struct, array_like=True):
    text: str
    """Its printed lines, joined by "\\n"."""
    size: float
    bold: bool
    flowing: bool
    """Lines end because the column does, unlike those of a poem, an address or a table."""


def mend_hyphens(text: str, page_text: str) -> str:
    """Move each broken word onto one line, keeping the hyphen if it belongs to the word."""

    def mend(match: re.Match[str]) -> str:
        before = text[max(0, match.start() - 40) : match.start()].rsplit(None, 1)
        head, tail = "".join(before[-1:]), match[1]
        compound = (
            "-" in head
            or "-" in tail
            or not (tail[0].islower() or (head.isupper() and tail.isupper()))
            or f"{head}-{tail.rstrip('.,;:)')}" in page_text
        )
        return f"{'-' if compound else ''}{tail}\n"

    return _BROKEN_WORD.sub(mend, text).replace(BREAK_HYPHEN, "-").rstrip("\n")


def rejoin(paragraphs: Iterable[Paragraph]) -> list[Paragraph]:
    """Merge the halves of each paragraph that a column or page ended in mid-sentence."""
    runs: list[list[Paragraph]] = []
    for paragraph in paragraphs:
        if runs and _continues(runs[-1][-1], paragraph):
            runs[-1].append(paragraph)
        else:
            runs.append([paragraph])
    return [
        Paragraph("\n".join(part.text for part in run), run[0].size, run[0].bold, run[0].flowing)
        for run in runs
    ]


def _continues(before: Paragraph, after: Paragraph) -> bool:
    return (
        before.flowing
        and (before.size, before.bold) == (after.size, after.bold)
        and after.text[0].islower()
        and not _FINISHED.search(before.text[-10:])
    )


def note_on_missing_text(pages: Sequence[object]) -> str:
    """How many of the pages' texts are empty. If all are, there is no result to give."""
    missing = sum(not page for page in pages)
    if missing == len(pages):
        raise DocumentError("no text layer: a scan, drawing or bad font needs OCR first")
    return f"no text on {missing:,} of them" if missing else ""

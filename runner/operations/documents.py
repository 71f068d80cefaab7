"""The text of a document, whether it came as plain text, a web page or a PDF."""

import codecs

from runner import limits
from runner.errors import DocumentError
from runner.operations import formats
from runner.operations.contract import Document

_PROMISES = {"pdf": "a PDF", "txt": "a text file"}
_USUAL = ("utf-8", "cp1252", "latin-1")
_DEFAULTS = ("iso-8859-1", "us-ascii")
"""Servers declare these for any file at all, so they say nothing."""


def text_of(document: Document) -> str:
    """Text with "\\n" line ends and blank lines between paragraphs. Raises DocumentError."""
    if formats.is_pdf(document.data):
        from runner.operations.pdf.prose import prose_of

        text = prose_of(document.data)
    elif formats.is_other_format(document.data):
        raise formats.unexpected(document.data, "text")
    else:
        # No encoding spends over four bytes on a character, so a huge file needs no decoding.
        _check_length(len(document.data) // 4)
        text = _written_text(document)
    _check_length(len(text))
    return text


def _check_length(characters: int) -> None:
    if characters > limits.TEXT_CHARACTERS:
        raise DocumentError(f"the text is over the limit of {limits.TEXT_CHARACTERS:,} characters")


def _written_text(document: Document) -> str:
    text = _decode(document.data, document.charset)
    if formats.is_binary(text):
        raise formats.unexpected(document.data, "text")
    if not formats.is_web_page(text):
        return text
    if document.promised:
        raise formats.unexpected(text.encode(), _PROMISES[document.promised])
    from runner.operations import webpage

    charset = document.charset or webpage.declared_charset(document.data)
    return webpage.prose_of(_decode(document.data, charset))


def _decode(data: bytes, charset: str | None) -> str:
    from bs4.dammit import UnicodeDammit

    if data == codecs.BOM_UTF16_LE:  # Notepad's empty file is too short for UnicodeDammit.
        return ""
    encodings = [charset if charset and charset not in _DEFAULTS else "utf-8", *_USUAL]
    text = UnicodeDammit(data, user_encodings=encodings).unicode_markup or ""
    return text.replace("\r\n", "\n").replace("\r", "\n")

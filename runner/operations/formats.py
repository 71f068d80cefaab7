"""What a file is, judged by its bytes: names and Content-Type headers are often wrong."""

import re

from runner.errors import DocumentError

# Readers accept a kilobyte of rubbish before a PDF's header.
_PDF_HEADER = re.compile(rb"\A(?:\xef\xbb\xbf)?\s*%PDF-|%PDF-\d\.\d *[\r\n]\s*(?:%|\d+ \d+ obj)")
_WEB_PAGE = re.compile(
    r"(?>\s+|<\?xml[^>]*>|<!--.*?-->)*+"
    r"<(?:!doctype\s+html|html|head|body|title|meta|link|script|style|iframe|div|h1|p)[\s>]",
    re.IGNORECASE | re.DOTALL,
)
_CAPTCHA = re.compile(r"captcha|cf[-_]chl|<title>\s*just a moment", re.IGNORECASE)
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_SAMPLE = 16_384
_BINARY_KINDS = {
    b"PK\x03\x04": "a zip archive (or Word or EPUB file)",
    b"\xd0\xcf\x11\xe0": "a Microsoft Office file",
    b"\x1f\x8b": "a gzip archive",
    b"\x89PNG": "a PNG image",
    b"\xff\xd8\xff": "a JPEG image",
    b"GIF87a": "a GIF image",
    b"GIF89a": "a GIF image",
    b"II*\x00": "a TIFF image",
    b"MM\x00*": "a TIFF image",
}


def is_pdf(data: bytes) -> bool:
    return not is_other_format(data) and bool(_PDF_HEADER.search(data, 0, 1_088))


def is_other_format(data: bytes) -> bool:
    """An archive or an image, even one that holds text or a PDF uncompressed."""
    return data.startswith(tuple(_BINARY_KINDS))


def is_web_page(text: str) -> bool:
    return bool(_WEB_PAGE.match(text, 0, _SAMPLE))


def is_binary(text: str) -> bool:
    """Compressed data is one tenth control characters; old texts have a stray one or two."""
    head = text[:_SAMPLE]
    return len(_CONTROL.findall(head)) > max(2, len(head) // 50)


def unexpected(data: bytes, expected: str) -> DocumentError:
    """The error that says what came instead of `expected`."""
    return DocumentError(f"{_describe(data)} where {expected} was expected")


def _describe(data: bytes) -> str:
    for signature, kind in _BINARY_KINDS.items():
        if data.startswith(signature):
            return kind
    head = data[:_SAMPLE].decode("utf-8-sig", "replace")
    if not head.strip():
        return "an empty file"
    if is_web_page(head):
        return "a captcha page" if _CAPTCHA.search(head) else "a web page"
    return "a binary file" if is_binary(head) else "plain text"

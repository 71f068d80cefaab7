"""Whether a page's text layer holds characters, or only the numbers of its fonts' glyphs."""

import pypdfium2
from pypdfium2 import raw

_SAMPLE = 100
_FIRST_PRINTABLE = 32


def is_garbled(page: pypdfium2.PdfTextPage) -> bool:
    """Where a font has no character map, PDFium passes its codes off as characters.

    That is right for old TeX's fonts, whose codes are ASCII but for a few ligatures. Glyph numbers
    give themselves away by starting from zero, among the control characters.
    """
    count = page.count_chars()
    sample = range(0, count, count // _SAMPLE + 1)
    codes = [
        raw.FPDFText_GetUnicode(page.raw, index)
        for index in sample
        if raw.FPDFText_HasUnicodeMapError(page.raw, index) == 1
    ]
    controls = sum(code < _FIRST_PRINTABLE for code in codes)
    return len(codes) > len(sample) / 2 and controls > len(codes) / 15

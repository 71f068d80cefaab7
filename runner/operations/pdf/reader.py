"""An open PDF and its pages, with PDFium's failures turned into causes that a row can show."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import TYPE_CHECKING, Self

import pypdfium2
from pypdfium2 import raw

from runner.errors import DocumentError
from runner.operations import formats
from runner.operations.pdf.forms import filled_in
from runner.operations.pdf.layout import paragraphs_of
from runner.operations.pdf.legibility import is_garbled
from runner.operations.pdf.lines import lines_of
from runner.operations.pdf.paragraph import Paragraph

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_CAUSES = {
    raw.FPDF_ERR_PASSWORD: "the PDF needs a password",
    raw.FPDF_ERR_SECURITY: "the PDF is locked with a certificate or DRM",
}


class Page:
    def __init__(self, number: int, page: pypdfium2.PdfPage) -> None:
        self.number = number
        self._page = page

    @property
    def inches(self) -> tuple[float, float]:
        width, height = self._page.get_size()
        return width / 72, height / 72

    def paragraphs(self) -> list[Paragraph]:
        with closing(self._page.get_textpage()) as text:
            printed = [] if is_garbled(text) else lines_of(text)
            return paragraphs_of([*printed, *filled_in(self._page)])

    def pixels(self, width: int, height: int) -> NDArray[np.uint8]:
        """The page as a viewer shows it, annotations and form values included: rows of RGB."""
        import numpy as np

        pixels = np.full((height, width, 3), 255, np.uint8)
        bitmap = raw.FPDFBitmap_CreateEx(
            width, height, raw.FPDFBitmap_BGR, pixels.ctypes.data, 3 * width
        )
        flags = raw.FPDF_ANNOT | raw.FPDF_REVERSE_BYTE_ORDER
        placement = (bitmap, self._page, 0, 0, width, height, 0, flags)
        raw.FPDF_RenderPageBitmap(*placement)
        if self._page.formenv:
            raw.FPDF_FFLDraw(self._page.formenv, *placement)
        raw.FPDFBitmap_Destroy(bitmap)
        return pixels


class Pdf:
    def __init__(self, data: bytes) -> None:
        if not formats.is_pdf(data):
            raise formats.unexpected(data, "a PDF")
        # PdfDocument(data) would blame a PDF without pages for the previous file's error.
        handle = raw.FPDF_LoadMemDocument64(data, len(data), None)
        if not handle:
            damage = "the PDF is damaged" if b"%%EOF" in data[-2_048:] else "the PDF is cut short"
            raise DocumentError(_CAUSES.get(raw.FPDF_GetLastError(), damage))
        self._data = data  # PDFium reads from it until the document is closed.
        self._document = pypdfium2.PdfDocument(handle)
        self._document.init_forms()
        self.page_count = len(self._document)
        if self.page_count < 1:
            self._document.close()
            raise DocumentError("the PDF has no pages")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._document.close()

    @property
    def title(self) -> str:
        try:
            return " ".join(self._document.get_metadata_value("Title").split())
        except UnicodeDecodeError:
            return ""

    def pages(self, numbers: Iterable[int]) -> Iterator[Page]:
        """Each page is open only until the next is asked for."""
        for number in numbers:
            try:
                page = self._document[number - 1]
            except pypdfium2.PdfiumError as error:
                raise DocumentError(f"page {number:,} of the PDF is damaged") from error
            with closing(page):
                yield Page(number, page)

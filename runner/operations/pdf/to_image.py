"""ToImage: a PNG of one page, or a zip archive of several."""

import io
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from runner import limits
from runner.operations.contract import Options, Output
from runner.operations.pdf.conversion import Converted

if TYPE_CHECKING:
    from runner.operations.pdf.reader import Page

DEFAULT_PAGES = "first"
PAGE_LIMIT = limits.IMAGE_PAGES

_LONGEST_SIDE = 65_000  # Browsers and most viewers open nothing longer.


def settings(options: Options) -> str:
    return f"dpi={options.dpi} pixels={limits.PAGE_PIXELS}"


def page_weight(options: Options) -> float:
    return max(0.25, (options.dpi / 150) ** 2) / 96


def convert(page: Page, options: Options) -> Converted:
    from runner.operations.pdf import raster

    width, height, dpi = fit(*page.inches, options.dpi)
    pixels = page.pixels(width, height)
    note = f"scaled to {dpi:.3g} dpi to fit the pixel limit" if dpi < options.dpi else ""
    return Converted(page.number, raster.png(pixels, dpi), note, raster.thumbnail(pixels))


def fit(width: float, height: float, dpi: float) -> tuple[int, int, float]:
    """A page's size in pixels, from its size in inches, and the resolution that gives it."""
    # Rounded first, since PDFium's single-precision 11 inches may be a hair over.
    across, down = (max(1, math.ceil(round(side * dpi, 2))) for side in (width, height))
    shrink = min(math.sqrt(limits.PAGE_PIXELS / (across * down)), _LONGEST_SIDE / max(across, down))
    if shrink >= 1:
        return across, down, dpi
    return max(1, int(across * shrink)), max(1, int(down * shrink)), dpi * shrink


def assemble(pages: Sequence[Converted], title: str) -> Output:
    first = pages[0]
    if len(pages) == 1:
        return Output(first.data, ".png", first.note, thumbnail=first.thumbnail)
    scaled = sum(bool(page.note) for page in pages)
    note = f"{scaled:,} scaled down to fit the pixel limit" if scaled else ""
    return Output(_archive(pages), ".zip", note, thumbnail=first.thumbnail)


def _archive(pages: Sequence[Converted]) -> bytes:
    from zipfile import ZipFile, ZipInfo

    digits = len(str(pages[-1].number))
    buffer = io.BytesIO()
    with ZipFile(buffer, "w") as archive:
        for page in pages:
            # A ZipInfo of our own has a fixed date, where a bare name would get today's.
            entry = ZipInfo(f"page-{page.number:0{digits}}.png")
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, page.data)
    return buffer.getvalue()

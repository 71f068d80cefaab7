"""Rendered pages to PNG, several times faster than a general encoder.

Those try five filters on every row. A page needs two: none for type on paper, whose letters repeat
exactly, and the difference from the row above for pictures. Most pages also have no colour.
"""

import io
import struct
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from zlib_ng import zlib_ng

type Pixels = NDArray[np.uint8]

_BAND_ROWS = 32  # A band stays in the processor's cache through all the steps.
_GREY, _RGB = 0, 2
_FILTER_UP = 2
_QUICK, _THOROUGH = 2, 6
_WORTHWHILE_SAVING = 0.12
_THUMBNAIL_SIDE = 176


def png(pixels: Pixels, dpi: float) -> bytes:
    height, width, _ = pixels.shape
    rows = pixels.reshape(height, 3 * width)
    grey = _is_grey(rows)
    compressor = zlib_ng.compressobj(_QUICK if grey else _level_for(rows))
    stream = [compressor.compress(band.data) for band in _filtered(rows, 3 if grey else 1)]
    per_metre = max(1, round(dpi / 0.0254))
    chunks = {
        b"IHDR": struct.pack(">2I5B", width, height, 8, _GREY if grey else _RGB, 0, 0, 0),
        b"pHYs": struct.pack(">2IB", per_metre, per_metre, 1),
        b"IDAT": b"".join([*stream, compressor.flush()]),
        b"IEND": b"",
    }
    pieces = [b"\x89PNG\r\n\x1a\n"]
    for kind, body in chunks.items():
        checksum = zlib_ng.crc32(body, zlib_ng.crc32(kind))
        pieces += [len(body).to_bytes(4), kind, body, checksum.to_bytes(4)]
    return b"".join(pieces)


def thumbnail(pixels: Pixels) -> bytes:
    """A JPEG of a few kilobytes, averaged from two of the rows under each of its own."""
    height, width, _ = pixels.shape
    step = -(-max(height, width) // (2 * _THUMBNAIL_SIDE))
    size = (width, max(1, height // step))
    sampled = Image.frombytes("RGB", size, pixels.data, "raw", "RGB", 3 * width * step)
    buffer = io.BytesIO()
    sampled.reduce((2 * step, 2)).save(buffer, "JPEG", quality=50)
    return buffer.getvalue()


def _level_for(rows: Pixels) -> int:
    """Thorough compression takes twice as long, which only drawings repay; so try it on a band."""
    top = int(rows[::_BAND_ROWS, ::24].sum(axis=1).argmin()) * _BAND_ROWS
    sample = next(_filtered(rows[top : top + _BAND_ROWS // 2], 1)).data
    quick, thorough = (len(zlib_ng.compress(sample, level)) for level in (_QUICK, _THOROUGH))
    return _THOROUGH if thorough < (1 - _WORTHWHILE_SAVING) * quick else _QUICK


def _is_grey(rows: Pixels) -> bool:
    # Comparing each byte with the next is far faster than comparing strided channels.
    same_pixel = np.arange(1, rows.shape[1]) % 3 != 0
    for top in range(0, len(rows), _BAND_ROWS):
        band = rows[top : top + _BAND_ROWS]
        if band.min() < 255 and ((band[:, 1:] != band[:, :-1]) & same_pixel).any():
            return False
    return True


def _filtered(rows: Pixels, step: int) -> Iterator[Pixels]:
    """Bands of scanlines from every `step`th byte, each led by the number of its filter."""
    for top in range(0, len(rows), _BAND_ROWS):
        band = rows[top : top + _BAND_ROWS]
        lines = np.empty((len(band), 1 + rows.shape[1] // step), np.uint8)
        lines[:, 0] = 0
        if band.min() == 255:
            lines[:, 1:] = 255
        else:
            lines[:, 1:] = band[:, ::step]
            if _is_picture(lines[::8]):
                lines[1:, 1:] = lines[1:, 1:] - lines[:-1, 1:]
                lines[1:, 0] = _FILTER_UP
        yield lines


def _is_picture(rows: Pixels) -> bool:
    return bool(np.count_nonzero(rows != 255) > 0.4 * rows.size)

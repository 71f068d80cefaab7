import io
import zipfile

import numpy as np
import pypdfium2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from runner import limits
from runner.operations.pdf import raster
from runner.operations.pdf.to_image import fit
from tests.pdf.converting import ALMANAC, convert, image_of, text_in
from tools.make_sample_pdf import build_pdf, text


def test_the_image_is_exactly_what_pdfium_draws():
    with pypdfium2.PdfDocument(ALMANAC) as pdf:
        expected = pdf[0].render(scale=2).to_pil()
    image = image_of(ALMANAC, dpi=144)
    assert image.tobytes() == expected.tobytes()
    assert image.info["dpi"] == pytest.approx((144, 144), abs=0.1)


def test_a_page_without_colour_is_stored_as_grey():
    image = image_of(ALMANAC, pages="2")
    assert (image.mode, image.size) == ("L", (1275, 1650))


def test_a_rotated_page_is_upright():
    assert image_of(build_pdf([""], page="/Rotate 90"), dpi=72).size == (792, 612)


def test_several_pages_make_an_undated_archive():
    output = convert(ALMANAC, "ToImage", pages="2-3", dpi=30)
    archive = zipfile.ZipFile(io.BytesIO(output.data))
    assert output.suffix == ".zip"
    assert archive.namelist() == ["page-2.png", "page-3.png"]
    assert {entry.date_time for entry in archive.infolist()} == {(1980, 1, 1, 0, 0, 0)}
    assert archive.read("page-3.png") == convert(ALMANAC, "ToImage", pages="3", dpi=30).data


def form(value, flags=0):
    field = f"<</Subtype/Widget/FT/Tx/T(name)/V({value})/Ff {flags}/F 4/Rect[120 690 300 715]>>"
    return build_pdf(
        [text(72, 700, "Name:")],
        objects=[field],
        catalog="/AcroForm<</Fields[3 0 R]/DA(/Helv 14 Tf 0 g)/NeedAppearances true>>",
        page="/Annots[3 0 R]",
    )


def test_a_form_shows_its_values():
    def darkest(value):
        return image_of(form(value), dpi=72).convert("L").crop((122, 79, 298, 100)).getextrema()[0]

    assert darkest("North quay") < 100 < darkest("")
    assert text_in(form("North quay")).split() == ["Name:", "North", "quay"]


def test_a_password_field_stays_out_of_the_text():
    assert text_in(form("sesame", flags=1 << 13)) == "Name:\n"


def test_a_200_inch_page_is_scaled_to_the_limit():
    output = convert(build_pdf([text(99, 99, "Wide", 900)], (14_400, 14_400)), "ToImage")
    width, height = Image.open(io.BytesIO(output.data)).size
    assert 0.99 * limits.PAGE_PIXELS < width * height <= limits.PAGE_PIXELS
    assert output.note == "page 1 of 1; scaled to 31.6 dpi to fit the pixel limit"


def test_the_thumbnail_is_a_small_likeness():
    thumbnail = convert(ALMANAC, "ToImage").thumbnail
    image = Image.open(io.BytesIO(thumbnail))
    assert len(thumbnail) < 5_000
    assert image.width / image.height == pytest.approx(8.5 / 11, abs=0.01)
    red, _, blue = image.getpixel((image.width // 2, round(image.height * 0.48)))
    assert blue > red + 50


@settings(derandomize=True, deadline=None)
@given(st.floats(1e-6, 1e7), st.floats(1e-6, 1e7), st.integers(1, 2_400))
def test_any_page_fits_the_limit(width, height, dpi):
    across, down, used = fit(width, height, dpi)
    assert 1 <= across * down <= limits.PAGE_PIXELS
    assert 0 < used <= dpi


@settings(derandomize=True, deadline=None)
@given(st.integers(1, 400), st.integers(1, 40), st.floats(0, 1), st.sampled_from([None, 0, 1, 2]))
def test_a_png_reads_back_exactly(height, width, ink, tinted_channel):
    random = np.random.default_rng(height * width)
    shades = np.where(random.random((height, width)) < ink, random.integers(0, 256, width), 255)
    pixels = np.repeat(shades.astype(np.uint8)[..., None], 3, axis=2)
    if tinted_channel is not None:
        pixels[-1, -1, tinted_channel] ^= 1
    image = Image.open(io.BytesIO(raster.png(pixels, 150)))
    assert image.mode == ("L" if tinted_channel is None else "RGB")
    assert image.convert("RGB").tobytes() == pixels.tobytes()
    assert Image.open(io.BytesIO(raster.thumbnail(pixels))).format == "JPEG"

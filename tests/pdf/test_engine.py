import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runner import limits
from runner.operations.contract import Document, Options, Output
from runner.operations.pdf import engine
from tests.pdf.converting import ALMANAC, OPERATIONS, convert, convert_all, text_in
from tools.make_sample_pdf import almanac, build_pdf, seascape, text


def numbered(pages):
    return build_pdf([text(5, 20, f"Leaf {n}.") for n in range(1, pages + 1)], (72, 36))


def test_the_sample_is_what_its_script_makes():
    assert almanac() == ALMANAC


def test_text_takes_every_page_and_an_image_the_first():
    assert [(each.suffix, each.note) for each in convert_all(ALMANAC).values()] == [
        (".txt", "pages 1–3 of 3"),
        (".html", "pages 1–3 of 3"),
        (".png", "page 1 of 3"),
    ]


@pytest.mark.parametrize(
    ("pages", "leaves", "note"),
    [
        ("first", [1], "page 1 of 5"),
        ("3", [3], "page 3 of 5"),
        ("2-4", [2, 3, 4], "pages 2–4 of 5"),
        ("4-99", [4, 5], "pages 4–5 of 5"),
    ],
)
def test_pages_are_chosen(pages, leaves, note):
    output = convert(numbered(5), "ToText", pages=pages)
    assert output.data.decode() == "\n\f".join(f"Leaf {n}.\n" for n in leaves)
    assert output.note == note


LOCKED = build_pdf(
    [text(72, 700, "Secret")],
    objects=[f"<</Filter/Standard/V 1/R 2/P -4/O<{'ab' * 32}>/U<{'cd' * 32}>>>"],
    trailer="/Encrypt 3 0 R/ID[<01><01>]",
)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (LOCKED, "the PDF needs a password"),
        (ALMANAC[:40], "the PDF is cut short"),
        (b"%PDF-1.7\nnothing here\n%%EOF\n", "the PDF is damaged"),
        (build_pdf([]), "the PDF has no pages"),
        (b"", "an empty file where a PDF was expected"),
        (b"\n<!DOCTYPE html><title>Gone</title>", "a web page where a PDF was expected"),
        (b'<html><div class="g-recaptcha">', "a captcha page where a PDF was expected"),
        (b"Not found", "plain text where a PDF was expected"),
        (b"\x89PNG\r\n\x1a\n", "a PNG image where a PDF was expected"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_file_gets_its_cause(data, cause):
    assert convert_all(data) == dict.fromkeys(OPERATIONS, cause)


def test_rubbish_before_the_header_is_skipped():
    assert text_in(b"Warning: headers already sent\n" + ALMANAC) == text_in(ALMANAC)


def test_a_range_outside_the_file():
    assert convert(ALMANAC, "ToImage", pages="7-9") == "no pages 7–9: the PDF ends at page 3"


def test_a_missing_page_is_named():
    data = numbered(2).replace(b"/Count 2", b"/Count 3").replace(b"5 0 R]", b"5 0 R 99 0 R]")
    results = convert_all(data)
    assert results["ToText"] == "page 3 of the PDF is damaged"
    assert results["ToImage"].suffix == ".png"


def test_a_scan_has_an_image_but_no_text():
    results = convert_all(build_pdf([seascape()] * 2))
    assert results["ToText"] == results["ToHTML"]
    assert results["ToText"].startswith("no text layer")
    assert results["ToImage"].suffix == ".png"


def test_pages_without_text_are_noted():
    data = build_pdf([seascape(), text(72, 700, "Words")])
    assert convert(data, "ToText").note == "pages 1–2 of 2; no text on 1 of them"


def test_too_many_pages_for_images_still_give_text():
    results = convert_all(numbered(limits.IMAGE_PAGES + 1), ["ToImage", "ToText"], pages="all")
    assert results["ToImage"] == "2,001 pages is over the limit of 2,000; set pdf.pages"
    assert results["ToText"].data.split()[1::2] == [b"%d." % n for n in range(1, 2002)]


def test_shards_cover_the_pages_in_order_and_share_the_bytes():
    document = Document(numbered(300))
    shards = engine.cut(document, OPERATIONS, Options(pages="all"))
    assert len(shards) > 1
    assert [page for shard in shards for page in shard.pages] == list(range(1, 301))
    assert all(shard.data is document.data and shard.weight <= 1 for shard in shards)


def test_a_result_does_not_depend_on_the_cuts_or_the_other_operations():
    data, options = numbered(300), {"pages": "all", "dpi": 72}
    alone = {operation: convert(data, operation, **options) for operation in OPERATIONS}
    assert convert_all(data, **options) == alone


def test_a_fingerprint_follows_only_the_options_that_matter():
    def changes(operation, **options):
        before = engine.fingerprint(operation, Options())
        return before != engine.fingerprint(operation, Options(**options))

    assert changes("ToImage", dpi=300)
    assert changes("ToText", pages="first")
    assert not changes("ToText", dpi=300, language="de", pages="all")
    assert len({engine.fingerprint(operation, Options()) for operation in OPERATIONS}) == 3


def test_a_client_loads_no_heavy_library():
    program = f"""
import sys
from runner.operations import documents
from runner.operations.contract import Options
from runner.operations.pdf import engine
import runner.report.model
for operation in {OPERATIONS}:
    engine.fingerprint(operation, Options())
engine.memory(Options()), engine.weight(1)
print(sorted({{"pypdfium2", "numpy", "PIL", "bs4", "jinja2"}} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"


@settings(derandomize=True, deadline=None, max_examples=80)
@given(st.lists(st.tuples(st.integers(0, len(ALMANAC)), st.binary(max_size=6)), max_size=30))
def test_damage_gives_a_result_or_a_cause(edits):
    data = bytearray(ALMANAC)
    for place, replacement in edits:
        data[place : place + len(replacement)] = replacement
    for result in convert_all(bytes(data), dpi=20).values():
        assert result.data if isinstance(result, Output) else len(result) < 60

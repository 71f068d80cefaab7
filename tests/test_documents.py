import codecs
import gzip
import io
import random
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runner import limits
from runner.errors import DocumentError
from runner.operations.contract import Document
from runner.operations.documents import text_of
from tests.pdf.converting import ALMANAC
from tools.make_sample_pdf import SEASONS, TIDES, build_pdf, paragraph, seascape

TEXT = "“Café,” said Zoë.\nShe left.\n\nIt cost £5.\n"


def paragraphs(document):
    return [" ".join(part.split()) for part in text_of(document).split("\n\n")]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_text_reads_the_same_however_it_was_saved(encoding, line_end):
    assert text_of(Document(TEXT.replace("\n", line_end).encode(encoding))) == TEXT


def test_latin_1_needs_no_header():
    assert text_of(Document("Þórður á Hóli".encode("latin-1"))) == "Þórður á Hóli"


def test_a_declared_charset_is_believed_unless_it_is_unknown_or_a_bom_disagrees():
    assert text_of(Document("Привет".encode("cp1251"), "windows-1251")) == "Привет"
    assert text_of(Document(TEXT.encode(), "no-such-charset")) == TEXT
    assert text_of(Document(TEXT.encode("utf-8-sig"), "iso-8859-1")) == TEXT


@pytest.mark.parametrize("data", [b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE])
def test_an_empty_text_is_no_error(data):
    assert text_of(Document(data)) == ""


@pytest.mark.parametrize(
    "text", ["<Alice> hello", "Files start with %PDF-1.7 and so on.", "An old DOS file.\n\x1a"]
)
def test_text_that_resembles_something_else_is_text(text):
    assert text_of(Document(text.encode(), promised="txt")) == text


def test_a_web_page_gives_what_a_reader_reads():
    page = """<!-- saved --><!DOCTYPE html><meta charset="koi8-r"><title>Tab</title>
        <style>p { color: red }</style><nav><nav>Home</nav>About</nav>
        <h1>Привет</h1><p>Fish &amp; <b>chip</b>s,
        twice.<br>Please.<script>let a = "<p>";</script><ul><li>One<li>Two</ul>
        <pre>first\n\nsecond</pre>"""
    assert text_of(Document(page.encode("koi8-r"))) == (
        "Привет\n\nFish & chips, twice.\nPlease.\n\nOne\n\nTwo\n\nfirst\n\nsecond"
    )


def test_deep_nesting_is_harmless():
    assert text_of(Document(b"<html>" + b"<div>" * 20_000 + b"Deep")) == "Deep"


def test_a_pdf_gives_its_paragraphs_whatever_its_name():
    assert paragraphs(Document(ALMANAC, promised="txt"))[:4] == [
        "The Island Almanac",
        "Tides",
        *TIDES,
    ]


def test_a_sentence_runs_on_over_a_page_break():
    first, middle, rest = SEASONS["Spring"].partition(" the whole")
    data = build_pdf([paragraph(72, 100, first, 50), paragraph(72, 700, (middle + rest)[1:], 50)])
    assert paragraphs(Document(data)) == [SEASONS["Spring"]]


def zipped(data):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("inside", data)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        (Document(zipped(ALMANAC)), "a zip archive"),
        (Document(zipped(TEXT * 500)), "a zip archive"),
        (Document(gzip.compress(TEXT.encode())), "a gzip archive where text was expected"),
        (Document(random.Random(0).randbytes(5_000)), "a binary file where text was expected"),
        (Document(b"<html>Sign in", promised="txt"), "a web page where a text file was expected"),
        (Document(b"<html>Solve the CAPTCHA", promised="pdf"), "a captcha page where a PDF was"),
        (Document(build_pdf([seascape()])), "no text layer"),
    ],
)
def test_a_document_without_text_gets_its_cause(document, cause):
    with pytest.raises(DocumentError, match=cause):
        text_of(document)


@pytest.mark.parametrize("data", [b"a" * 101, b"a" * 1_000, ALMANAC], ids=len)
def test_too_long_a_text_is_refused(monkeypatch, data):
    monkeypatch.setattr(limits, "TEXT_CHARACTERS", 100)
    with pytest.raises(DocumentError, match="over the limit of 100 characters"):
        text_of(Document(data))


@settings(derandomize=True, deadline=None)
@given(
    st.text(st.characters(categories=["L", "M", "N", "P", "So", "Zs"])),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_writing_survives(text, encoding):
    assert text_of(Document(f"A {text}".encode(encoding))) == f"A {text}"


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_servers_default_charset_is_not_believed(encoding):
    assert text_of(Document("“café”".encode(encoding), "iso-8859-1")) == "“café”"

"""Other people's PDFs, which are not part of the project. Without them these tests skip."""

import pytest

from tests.pdf.converting import ROOT, convert_all, text_in

FOLDER = ROOT.parent / "shared/data/pdfs"
WITHOUT_TEXT = {"acroform", "c02-22", "cmyk-image", "poster", "vector"}

pytestmark = pytest.mark.skipif(not FOLDER.is_dir(), reason="the public PDFs are not here")


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.pdf")), ids=lambda path: path.stem)
def test_each_file_gives_its_result_or_its_cause(path):
    results = convert_all(path.read_bytes())
    if "password" in path.stem:
        assert set(results.values()) == {"the PDF needs a password"}
        return
    assert results.pop("ToImage").data.startswith(b"\x89PNG")
    for result in results.values():
        if path.stem in WITHOUT_TEXT:
            assert result.startswith("no text layer")
        else:
            assert result.data.strip()
            assert "\ufffe" not in result.data.decode()


@pytest.mark.parametrize("name", ["minimal-document", "scotus-transcript-p1"])
def test_the_words_are_the_source_s_own(name):
    expected = (FOLDER / f"{name}.expected.txt").read_text("utf-8").split()
    assert set(expected) <= set(text_in((FOLDER / f"{name}.pdf").read_bytes()).split())


def test_arabic_is_spelled_forwards():
    word = (FOLDER / "habibi.expected.txt").read_text("utf-8").split()[0]
    assert word in text_in((FOLDER / "habibi.pdf").read_bytes()).split()

import textwrap

import pytest
from bs4 import BeautifulSoup
from hypothesis import given, settings
from hypothesis import strategies as st

from runner.operations.pdf.layout import paragraphs_of
from runner.operations.pdf.lines import Line
from tests.pdf.converting import ALMANAC, convert, text_in
from tools.make_sample_pdf import SEASONS, SIGNS, TIDES, build_pdf, paragraph, text

SPRING, SUMMER, AUTUMN, _ = SEASONS.values()


def html_of(data):
    return BeautifulSoup(convert(data, "ToHTML").data, "html.parser")


def elements(data):
    return [(tag.name, tag.text) for tag in html_of(data).select("h1, h2, h3, p, li")]


def lines(x, y, words, characters=40, leading=16):
    wrapped = textwrap.wrap(words, characters)
    return [text(x, y - leading * row, line) for row, line in enumerate(wrapped)]


def test_headings_paragraphs_columns_and_lists_are_kept():
    seasons = [part for name, advice in SEASONS.items() for part in [("h3", name), ("p", advice)]]
    assert elements(ALMANAC) == [
        ("h1", "The Island Almanac"),
        ("h2", "Tides"),
        *(("p", tide) for tide in TIDES),
        ("h2", "The year"),
        *seasons,
        ("h2", "Weather signs"),
        ("p", "The old people of the island trust three signs."),
        *(("li", sign) for sign in SIGNS),
    ]


LEFT, RIGHT = lines(72, 650, SPRING), lines(320, 650, SUMMER)


@pytest.mark.parametrize(
    "drawn",
    [LEFT + RIGHT, RIGHT + LEFT, [line for row in zip(LEFT, RIGHT, strict=True) for line in row]],
    ids=["left first", "right first", "row by row"],
)
@pytest.mark.parametrize(
    ("angle", "turn"), [(0, "1 0 0 1 0 0"), (90, "0 1 -1 0 792 0"), (180, "-1 0 0 -1 792 792")]
)
def test_columns_are_read_in_turn_however_they_were_drawn(drawn, angle, turn):
    page = "".join([paragraph(72, 400, AUTUMN), *drawn, text(230, 700, "A title across", 24)])
    assert elements(build_pdf([f"{turn} cm\n{page}"], (792, 792), page=f"/Rotate {angle}")) == [
        ("h1", "A title across"),
        *(("p", words) for words in (SPRING, SUMMER, AUTUMN)),
    ]


def test_a_paragraph_runs_on_into_the_next_column():
    first, _, rest = SPRING.partition(" and the whole ")
    page = lines(72, 650, first) + lines(320, 650, f"and the whole {rest}")
    assert elements(build_pdf(["".join(page)])) == [("p", SPRING)]


def test_double_spacing_makes_no_paragraphs():
    page = lines(72, 700, SPRING, 70, leading=28)
    assert elements(build_pdf(["".join(page)])) == [("p", SPRING)]


def test_a_table_keeps_its_rows():
    rows = [("Port", "High", "Low"), ("North quay", "06:10", "12:25"), ("Basin", "06:40", "12:55")]
    page = "".join(
        text(72 + 150 * column, 700 - 16 * row, cell)
        for row, cells in enumerate(rows)
        for column, cell in enumerate(cells)
    )
    assert text_in(build_pdf([page])).splitlines() == [" ".join(cells) for cells in rows]
    assert len(html_of(build_pdf([page])).select("p br")) == 2


def test_a_table_of_long_cells_is_not_taken_for_columns():
    cells = [*SEASONS.values(), *TIDES]
    page = "".join(
        paragraph(72 + 250 * (index % 2), 720 - 200 * (index // 2), cell, 40)
        for index, cell in enumerate(cells)
    )
    assert elements(build_pdf([page])) == [("p", cell) for cell in cells]


@pytest.mark.parametrize(
    ("above", "below", "expected"),
    [
        ("She saw the light-", "house at once", "She saw the lighthouse\nat once\n"),
        ("It was an Anglo-", "Saxon word", "It was an Anglo-Saxon\nword\n"),
        ("He met his mother-in-", "law", "He met his mother-in-law\n"),
        ("A sea-wall, a sea-", "wall again", "A sea-wall, a sea-wall\nagain\n"),
    ],
)
def test_a_word_broken_at_the_end_of_a_line_is_mended(above, below, expected):
    assert text_in(build_pdf([text(72, 700, above) + text(72, 686, below)])) == expected


def standing_for(letters, x):
    span = f"/Span<</ActualText<feff{letters.encode('utf-16-be').hex()}>>>BDC\n"
    return f"{span}{text(x, 700, 'x' * len(letters))}EMC\n"


def test_a_right_to_left_word_is_spelled_forwards():
    word = "مرحبا"
    letters = "".join(standing_for(letter, 72 + 6 * at) for at, letter in enumerate(word[::-1]))
    for page in (standing_for(word, 72), letters, f"/ReversedChars BMC\n{letters}EMC"):
        assert text_in(build_pdf([page])) == f"{word}\n"


def test_markup_stays_text_and_only_web_addresses_become_links():
    words = '<script>alert(1)</script> javascript:alert(1) https://example.org/?a=1&b="onclick=x'
    data = build_pdf(
        [text(20, 700, words)],
        objects=[
            "<</Title(</title><img src=x>)>>",
            "<</Subtype/Link/Rect[0 0 612 792]/A<</S/URI/URI(javascript:alert)>>>>",
        ],
        page="/Annots[4 0 R]",
        trailer="/Info 3 0 R",
    )
    page = html_of(data)
    assert page.p.text == words
    assert page.title.text == "</title><img src=x>"
    assert not page.select("script, img")
    assert [link.attrs for link in page.select("a")] == [{"href": "https://example.org/?a=1&b"}]


PLACES = st.tuples(
    st.integers(0, 4),
    st.integers(0, 30),
    st.sampled_from([8.0, 12.0, 20.0]),
    st.sampled_from(["", " ends here.", " goes on for long enough to be prose"]),
    st.sampled_from([0, 0, 0, 1]),
)


@settings(derandomize=True, deadline=None)
@given(st.lists(PLACES, max_size=40))
def test_no_layout_loses_or_doubles_a_word(places):
    page = [
        Line(f"w{n}{tail}", 120 * x, 120 * x + 20 + 3 * len(tail), 14 * y, size, False, turn)
        for n, (x, y, size, tail, turn) in enumerate(places)
    ]
    words = [word for each in paragraphs_of(page) for word in each.text.split()]
    assert sorted(words) == sorted(word for line in page for word in line.text.split())


def in_unmapped_font(code_of):
    """A page in a font that does not say which characters its codes stand for."""
    font = (
        "/Resources<</Font<</Bare<</Type/Font/Subtype/Type0/BaseFont/Bare/Encoding/Identity-H"
        "/DescendantFonts[<</Type/Font/Subtype/CIDFontType2/BaseFont/Bare/DW 500"
        "/CIDSystemInfo<</Registry(Adobe)/Ordering(Identity)/Supplement 0>>>>]>>>>>>"
    )
    rows = ["".join(f"{code_of(it):04x}" for it in line) for line in textwrap.wrap(SPRING, 60)]
    drawn = "".join(f"<{row}> Tj 0 -16 Td " for row in rows)
    return build_pdf([f"BT /Bare 12 Tf 72 700 Td {drawn}ET"], page=font)


@pytest.mark.parametrize(
    "code_of",
    [lambda letter: ord(letter) - 29, lambda letter: list(dict.fromkeys(SPRING)).index(letter) + 1],
    ids=["TrueType's order", "order of first use"],
)
@pytest.mark.parametrize("operation", ["ToText", "ToHTML"])
def test_glyph_numbers_are_not_passed_off_as_text(code_of, operation):
    assert "bad font needs OCR" in convert(in_unmapped_font(code_of), operation)


def test_an_unmapped_font_whose_codes_are_ascii_is_read():
    assert text_in(in_unmapped_font(ord)).split() == SPRING.split()

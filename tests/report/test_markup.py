from urllib.parse import unquote, urlsplit

import pytest
from bs4 import BeautifulSoup
from hypothesis import given, settings
from hypothesis import strategies as st

from runner import words
from runner.report import diagrams, previews
from runner.report.page import LIVE_ROWS, source_href
from tests.report.jobs import CONLLU, TREE, failed, succeeded, write, write_sample


def read(path):
    return BeautifulSoup(path.read_text("utf-8"), "html.parser")


def texts(page, selector):
    return [" ".join(each.get_text().split()) for each in page.select(selector)]


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    return write_sample(tmp_path_factory.mktemp("report"))


def test_a_row_reads_operation_input_and_output_or_error(sample):
    rows = texts(read(sample), "li summary, li > div")
    assert len(rows) == 9
    assert rows[0] == "POS: https://example.org/1.pdf POS.txt"
    assert rows[8] == "ToText: https://example.org/9.pdf HTTP 404"


def test_every_output_link_opens(sample):
    links = [urlsplit(link["href"]).path for link in read(sample).select("li a + a")]
    assert [(sample.parent / unquote(link)).is_file() for link in links] == [True] * 6


def test_the_head_sums_up_the_job(sample):
    page = read(sample)
    assert dict(zip(texts(page, "dt"), texts(page, "dd"), strict=True)) == {
        "Lines": "9",
        "Succeeded": "6",
        "Failed": "3",
        "From the cache": "3",
        "Words": "204,112",
        "Time": "5 min 12 s",
        "Estimated cost": "$0.04",
    }
    assert texts(page, "#causes a") == ["HTTP 404 2", "timed out 1"]
    assert texts(page, "#methods p") == ["Stanza, exact", "Models: small-models"]
    assert texts(page, "#workers h2") == ["Workers 6 at the peak"]


def test_each_kind_of_result_has_its_preview(sample):
    page = read(sample)
    assert texts(page, "#line-1 small") == ["NNS", "CC", "NNS"]
    assert texts(page, "#line-2 .word") == ["The", "keeper", "rang", "her", "bell", "."]
    assert texts(page, "#line-3 .relation") == ["nsubj", "aux", "advmod", "root"]
    for line in (4, 5):
        assert texts(page, f"#line-{line} pre")[0].startswith("The Island Almanac Tides The sea")
    assert page.select_one("#line-6 img")["src"].startswith("data:image/jpeg;base64,/9j/")
    assert texts(page, "#line-6 figcaption") == ["page 1 of 3"]


def test_an_unknown_operation_shows_text_and_an_unreadable_result_nothing(tmp_path):
    (tmp_path / "a.txt").write_text("three words here")
    (tmp_path / "b.bin").write_bytes(bytes(range(256)))
    names = ["a.txt", "b.bin", "missing.txt"]
    page = read(write(tmp_path, [succeeded(n, "COUNT", name) for n, name in enumerate(names)]))
    assert texts(page, "figure") == ["three words here"]


def test_a_long_job_keeps_every_row_and_rations_previews(tmp_path):
    (tmp_path / "a.txt").write_text(TREE)
    lines = range(1, LIVE_ROWS + 151)
    markup = write(tmp_path, [succeeded(n, "CONSTITUENCY", "a.txt") for n in lines]).read_text()
    assert [int(row.partition('"')[0]) for row in markup.split('<li id="line-')[1:]] == list(lines)
    assert markup.count("<figure>") == previews.PREVIEW_ROWS
    assert markup.count("Tree of:") == previews.DRAWN_ROWS


def test_a_stopped_job_says_why(tmp_path):
    stopped = {"state": "cancelled", "reason": "the deadline passed", "seconds": 0, "timeline": []}
    page = read(write(tmp_path, [], **stopped))
    assert texts(page, ".verdict, .reason") == ["Cancelled", "Stopped early: the deadline passed"]


def test_markup_from_users_stays_text(tmp_path):
    markup = "\"'></noscript><i>{{7*7}}&amp;"
    results = {"POS": f"{markup}/NN", "CONSTITUENCY": f"(X (NN {markup}))", "ToText": markup}
    rows = [failed(9, markup, markup, link=f"https://example.org/{markup}", note=markup)]
    for operation, text in results.items():
        (tmp_path / operation).write_text(text)
        rows.append(succeeded(len(rows), operation, operation))
    fields = dict.fromkeys(["job", "reason", "fleet", "models"], markup)
    page = read(write(tmp_path, rows, methods=[markup], **fields))
    assert not page.select("i")
    assert page.body.get_text().count(markup) == 12


@pytest.mark.parametrize(
    "link",
    ["javascript:alert(1)", " JavaScript://%0a", "java\tscript:x", "data:text/html,x", "//host/x"],
)
def test_an_unsafe_link_is_never_written(link):
    assert source_href(failed(1, "", link=link)) is None


@pytest.mark.parametrize(
    ("source", "link", "expected"),
    [
        ("HTTPS://example.org/a%20b.pdf", None, "HTTPS://example.org/a%20b.pdf"),
        ("a b.pdf", "../in/a%20b.pdf", "../in/a%20b.pdf"),
        ("s3://bucket/key", None, None),
    ],
)
def test_a_source_links_to_where_a_browser_finds_it(source, link, expected):
    assert source_href(failed(1, "", source, link=link)) == expected


def test_a_failed_write_leaves_the_old_report(tmp_path):
    before = write(tmp_path, [failed(1, "gone")]).read_bytes()
    with pytest.raises(AttributeError):
        write(tmp_path, [succeeded(1, "POS", None, link="a", status="ok"), None])
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


@pytest.mark.parametrize(
    ("seconds", "text"), [(0.26, "0.3 s"), (42, "42 s"), (59.7, "1 min 0 s"), (7_500, "2 h 5 min")]
)
def test_durations(seconds, text):
    assert words.duration(seconds) == text


def test_a_sentence_that_was_cut_off_is_not_drawn():
    for end in range(len(TREE) - 1):
        assert diagrams.tree(TREE[:end]) is None
    for end in range(len(CONLLU)):
        assert diagrams.arcs(CONLLU[:end]) is None


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 14), min_size=1, max_size=12))
def test_any_heads_are_drawn_inside_the_picture(heads):
    lines = [f"{n}\tw{n}\t_\tX\tX\t_\t{head}\tdep\t_\t_\n" for n, head in enumerate(heads, 1)]
    diagram = diagrams.arcs("".join(lines) + "\n")
    assert len(diagram.labels) == 3 * len(heads)
    assert all(0 < x < diagram.width and 0 < y < diagram.height for x, y, *_ in diagram.labels)

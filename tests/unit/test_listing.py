import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runner import limits
from runner.operations import OPERATIONS
from runner.spec import InvalidInput, default_spec, load_lines

TASKS = [
    ("ToImage", "http://a.org/Passover%20Guide.PDF"),
    ("POS", "https://b.org/o'brien,2.txt"),
    ("ToText", "my café.pdf"),
]


@pytest.fixture
def parse(tmp_path):
    (tmp_path / "my café.pdf").touch()

    def lines(text, encoding="utf-8"):
        (tmp_path / "list").write_bytes(text.encode(encoding))
        return load_lines(default_spec([f"input={tmp_path}/list", f"output={tmp_path}/r.html"]))

    return lines


def typed(separator="\t", end="\n", case=str, after=""):
    return "".join(f"{case(what)}{separator}{source}{after}{end}" for what, source in TASKS)


def saved(**dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows([("Operation", "URL"), *TASKS])
    return text.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        typed(" "),
        typed("   \t "),
        typed(", "),
        typed(";", after=";;"),
        typed("\xa0"),
        typed(after="\t\t"),
        typed(after="  # a note"),
        typed(end="\r\n"),
        typed(end="\r"),
        typed(end="\n\n,,\n# POS http://no.org/\n"),
        typed(case=str.lower),
        typed().rstrip(),
        "Spring corpus, 05/01/2027\n\noperation\tsource\n" + typed(),
        "POS and image jobs\n" + typed(),
        "sep=;\n" + saved(delimiter=";"),
        saved(),
        "Papers\nid;URL;Operation;notes\n" + "".join(f"7;{to};{what};a, b\n" for what, to in TASKS),
        saved(quoting=csv.QUOTE_ALL),
        "".join(f'"{line}"\n' for line in typed().splitlines()),
    ],
)
def test_a_list_as_people_save_it_gives_the_clean_result(parse, text):
    assert [(line.operation, line.written) for line in parse(text)] == TASKS


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_any_usual_encoding(parse, encoding):
    assert [(line.operation, line.written) for line in parse(typed(), encoding)] == TASKS


def test_a_files_accents_may_be_spelt_either_way(parse, tmp_path):
    assert parse("ToText my cafe\u0301.pdf")[0].location == str(tmp_path / "my café.pdf")


def test_lines_keep_their_numbers_in_the_file(parse):
    assert [line.number for line in parse("# title\r\n\r\n" + typed(end="\r\n\r\n"))] == [3, 5, 7]


@pytest.mark.parametrize("first", [True, False])
@pytest.mark.parametrize(
    ("damaged", "cause"),
    [
        ("origin ToImage http://a.org/a.pdf", "stray text 'origin' before the operation ToImage"),
        ("ToText\thttpwww.example.orgfile.pdf", "not a URL"),
        ("ToText\twww.example.org/file.pdf", "not a URL"),
        ("ToText\tftp://example.org/file.pdf", "not a URL"),
        ("ToTxt\thttp://a.org/a.pdf", "did you mean ToText"),
        ("http://a.org/a.pdf", "must start with an operation"),
        ("ToText", "needs a URL or a path"),
        ("ToText\tmissing.pdf", "no such file"),
        ("ToText\thttp:///a.pdf", "no valid host"),
        ("ToText\thttp://me:secret/1@a.org/", "bad host or port"),
        ("ToText\thttp://a.org/a.pdf http://a.org/b.pdf", "two URLs"),
        ("ToText\thttp://a.org/a.pdf\turgent", "needs a header row"),
        ("ToText,http://a.org/a.pdf,urgent", "Quote it"),
        ("ToText\ts3://bucket/folder/", "one object"),
    ],
)
def test_a_damaged_line_is_named_even_where_a_title_could_be(parse, damaged, cause, first):
    with pytest.raises(InvalidInput, match=cause) as raised:
        parse(f"{damaged}\n{typed()}" if first else f"{typed()}{damaged}\n")
    assert [problem.line for problem in raised.value.problems] == [1 if first else 4]
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no line such as"),
        ("PK\x03\x04\0\0", "not plain text"),
        ("POS http://a.org/" + "x" * limits.LINE_CHARACTERS, "a line is limited"),
        ("\n" * (limits.LIST_LINES + 1), "a list is limited"),
    ],
    ids=["empty", "workbook", "long line", "many lines"],
)
def test_what_is_no_list_is_refused(parse, text, cause):
    with pytest.raises(InvalidInput, match=cause):
        parse(text)


def test_no_line_with_a_url_is_ever_dropped(parse):
    noise = st.text('aP ,;"\t|.:/', max_size=4)
    line = st.tuples(
        noise, st.sampled_from([*OPERATIONS, ""]), noise, st.just("http://a.org/x"), noise
    )

    @given(st.lists(line.map("".join), min_size=1, max_size=4))
    def check(lines):
        try:
            assert len(parse("\n".join(lines))) == len(lines)
        except InvalidInput as invalid:
            assert all(1 <= problem.line <= len(lines) for problem in invalid.problems)

    check()

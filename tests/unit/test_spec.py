import json

import jsonschema
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from runner.spec import InvalidInput, default_spec, load_lines, load_spec, problems_of
from runner.spec.schema import all_keys, job_schema
from tests.support.user import ROOT

MINIMAL = "input: list.txt\noutput: out/r.html\n"


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "list.txt").write_text("POS\thttp://example.org/a.txt\n")

    def spec(text, encoding="utf-8"):
        (path := tmp_path / "job.yaml").write_text(text, encoding, newline="")
        return path.relative_to(tmp_path)

    return spec


def told(path, *overrides):
    return [str(problem) for problem in problems_of(path, overrides)]


def test_defaults_come_from_the_schema(write, tmp_path):
    spec = load_spec(write(MINIMAL))
    assert (spec.n, spec.terminate, spec.nlp.precision, spec.pdf.dpi) == (1, True, "fast", 150)
    assert (spec.fleet.provider, spec.fleet.idle_timeout, spec.model_folder) == ("local", 600, None)
    assert (spec.rows_file, spec.results_folder) == (
        tmp_path / "out/r.jsonl",
        tmp_path / "out/r_files",
    )


def test_every_key_is_described_and_the_jobspecs_suit_an_editor():
    assert all(schema["description"] for _, schema in all_keys(job_schema()))
    published = json.loads((ROOT / "schemas/jobspec.schema.json").read_text())
    for path in (ROOT / "jobspecs").glob("*.yaml"):
        assert path.read_text().startswith("# yaml-language-server: $schema=../schemas/")
        jsonschema.validate(yaml.safe_load(path.read_text()), published)


def test_values_are_read_as_people_mean_them(write):
    text = """
        n: "0.5"
        terminate: No
        nlp: {language: no, precision: EXACT}
        pdf: {pages: 3, dpi: 72.0}
        fetch:
        fleet: {name: 007, deadline: 1h 30m, aws: {instance_types: c7g.large}}
    """.replace("        ", "")
    spec = load_spec(write(MINIMAL + text))
    assert (spec.n, spec.terminate, spec.nlp.language, spec.nlp.precision) == (
        0.5,
        False,
        "no",
        "exact",
    )
    assert (spec.pdf.pages, spec.pdf.dpi, spec.fleet.name, spec.fleet.deadline) == (
        "3",
        72,
        "007",
        5400,
    )
    assert spec.fleet.aws.instance_types == ("c7g.large",)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_spec_saved_on_windows(write, encoding):
    spec = load_spec(write("input:\xa0list.txt\r\noutput: café.html\r\n", encoding))
    assert spec.output.name == "café.html"


def test_all_problems_are_told_at_once_with_their_places(write, tmp_path):
    (tmp_path / "list.txt").write_text("POS http://a.org/x\nPSO http://a.org/x\n")
    text = (
        "n: 0\nnlp:\n  precison: fast\nfleet:\n  provider: asw\n  deadline: 10\nspot: true\nn: 2\n"
    )
    assert told(write(MINIMAL + text)) == [
        "job.yaml:5:3: unknown key 'precison' in nlp; did you mean precision? "
        "Allowed: language, models, precision, timeout",
        "job.yaml:7:13: fleet.provider cannot be 'asw'; did you mean aws? Allowed: local, aws",
        "job.yaml:8:13: fleet.deadline cannot be '10'; write it like 90s or 10m or 6h",
        "job.yaml:9:1: unknown key 'spot' in the spec; did you mean fleet.aws.spot? "
        "Check the indentation",
        "job.yaml:10:1: duplicate key 'n'; it is already set on line 3",
        "list.txt:2:1: unknown operation 'PSO'; did you mean POS? "
        "Allowed: POS, CONSTITUENCY, DEPENDENCY, ToText, ToHTML, ToImage",
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "input is missing"),
        ("- a\n- b\n", "must be a section"),
        (MINIMAL + "nlp:\n\tlanguage: en\n", "4:1: not valid YAML.*use spaces"),
        (MINIMAL + "n: .inf\n", "n must be a number"),
        (MINIMAL + "n: 0,5\n", "n must be a number"),
        (MINIMAL + "n: \x01\n", "3:1: control character"),
        (MINIMAL + "pdf: {pages: 5-2}\n", "pdf.pages cannot be '5-2'"),
        (MINIMAL + "fleet: {name: ../x}\n", "fleet.name cannot be"),
        (MINIMAL + "fleet: {idle_timeout: 5 fortnights}\n", "write it like"),
        (MINIMAL + "n: " + "[" * 5000, "limited to 20 levels"),
        (MINIMAL + "a: &a [x]\nb: [" + "*a," * 20_000 + "]", "values or aliases"),
        (MINIMAL + "operations: &a [*a]\n", "must be text"),
        (MINIMAL + "#" * 1_000_001, "over the limit"),
        ("input: list.txt\noutput: list.txt\n", "would overwrite list.txt"),
        ("input: list.txt\noutput: job.yaml\n", "would overwrite job.yaml"),
        ("input: list.txt\noutput: list.txt/r.html\n", "not a folder that you can write to"),
        ("input: list.txt\noutput: .\n", "is a folder"),
        ("input: none.txt\noutput: r.html\n", "1:8: cannot read none.txt"),
        ("input: .\noutput: r.html\n", "needs `operations`"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_bad_spec_gets_its_cause(write, text, cause):
    with pytest.raises(InvalidInput, match=cause):
        load_lines(load_spec(write(text)))


def test_nested_aliases_are_never_expanded(write):
    bomb = "".join(f"k{at + 1}: &k{at + 1} [{f'*k{at},' * 9}]\n" for at in range(18))
    assert len(told(write(f"{MINIMAL}k0: &k0 x\n{bomb}"))) == 19


def test_set_overrides_and_its_paths_start_from_the_shell(write, tmp_path, monkeypatch):
    path = write(MINIMAL + "n: 3\nfleet: {deadline: 1h}\n").absolute()
    (elsewhere := tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(elsewhere)
    spec = load_spec(
        path,
        [
            "n=0.1",
            "output=a #1.html",
            "fleet.deadline=",
            "fetch.mirrors={'http://a.org/': 'http://b/'}",
            "fetch.mirrors.https://www.c.org/=http://d/?x=1",
            "fleet.aws.instance_types=c7g.large,m7g.large",
        ],
    )
    assert (spec.n, spec.fleet.deadline) == (0.1, None)
    assert (spec.input, spec.output) == (tmp_path / "list.txt", elsewhere / "a #1.html")
    assert spec.fetch.mirrors == {
        "http://a.org/": "http://b/",
        "https://www.c.org/": "http://d/?x=1",
    }
    assert spec.fleet.aws.instance_types == ("c7g.large", "m7g.large")
    assert told(path, "nlp.presicion=x")[0].startswith("--set nlp.presicion: unknown key")
    assert "key=value" in told(path, "n")[0]


def test_a_folder_or_glob_gives_a_line_for_each_file_and_operation(write, tmp_path):
    for name in ("b.pdf", "a.pdf", "deep/c.PDF", ".hidden", "r_files/old.txt", "r.jsonl"):
        (path := tmp_path / "docs" / name).parent.mkdir(exist_ok=True)
        path.write_text("x")
    spec = write("input: docs\noutput: docs/r.html\noperations: [totext, POS]\n")
    assert [
        (line.number, line.operation, line.written) for line in load_lines(load_spec(spec))
    ] == [
        (1, "ToText", "a.pdf"),
        (2, "POS", "a.pdf"),
        (3, "ToText", "b.pdf"),
        (4, "POS", "b.pdf"),
        (5, "ToText", "deep/c.PDF"),
        (6, "POS", "deep/c.PDF"),
    ]
    assert {line.written for line in load_lines(load_spec(spec, ["input=d*/**/c.*"]))} == {
        "docs/deep/c.PDF"
    }
    assert "no files in" in told(spec, "input=docs/*.txt")[0]
    assert "would overwrite" in told(spec, "output=docs/a.pdf")[0]


@given(
    st.sampled_from([key for key, _ in all_keys(job_schema())] + ["x", "n.x", ""]),
    st.text(max_size=12) | st.sampled_from(["{a: {b: c}}", "[1, []]", "-1", "1e999", "{", "[~]"]),
)
def test_any_setting_gives_a_spec_or_a_placed_problem(key, value):
    try:
        assert default_spec([f"{key}={value}"]).n > 0
    except InvalidInput as invalid:
        assert all(problem.file and problem.message for problem in invalid.problems)

import shutil

import pytest
import stanza
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from benchmarks import stock
from benchmarks.scoring import agreement
from runner.errors import RunnerError
from runner.operations import implementation
from runner.operations.contract import Failure, Options, Shard
from runner.operations.nlp import dependency, engine
from tests.nlp.analysing import (
    EXACT,
    FAST,
    MODELS,
    OPERATIONS,
    PARAGRAPHS,
    STORY,
    analyse,
    linked_models,
)

shards = st.builds(
    lambda text, operations: Shard(tuple(operations), text.encode(), 0.1),
    st.sampled_from([*PARAGRAPHS, "", "Yes.", "The lighthouse"]),
    st.lists(st.sampled_from(OPERATIONS), min_size=1, unique=True),
)


def test_exact_is_what_stock_stanza_gives():
    outputs = analyse(STORY, EXACT)
    document = stanza.Pipeline("en", dir=str(MODELS), download_method=None, verbose=False)(STORY)
    trees = [str(sentence.constituency) for sentence in document.sentences]
    assert outputs["CONSTITUENCY"].data.decode().splitlines() == trees
    assert outputs["POS"].data.decode().split() == [
        f"{word.text}/{word.xpos}" for word in document.iter_words()
    ]

    def columns(conllu):
        return [line.split("\t")[:8] for line in conllu.splitlines() if "\t" in line]

    assert columns(outputs["DEPENDENCY"].data.decode()) == columns(f"{document:C}")
    assert outputs["POS"].method == f"Stanza {stanza.__version__}, exact"


@pytest.mark.parametrize(("options", "examples"), [(FAST, 25), (EXACT, 4)], ids=["fast", "exact"])
def test_a_result_is_the_same_whatever_else_is_asked(options, examples):
    @settings(derandomize=True, database=None, deadline=None, max_examples=examples)
    @given(st.lists(shards, min_size=2, max_size=6))
    def compare(batch):
        for shard, results in zip(batch, engine.run(batch, options), strict=True):
            assert tuple(results) == shard.operations
            for name, result in results.items():
                assert engine.run([Shard((name,), shard.data, 0.1)], options) == [{name: result}]

    compare()


def test_a_bad_shard_spoils_no_other():
    good = Shard(OPERATIONS, PARAGRAPHS[0].encode(), 0.1)
    bad, after = engine.run([Shard(("POS",), b"\xff", 0.1), good], FAST)
    assert isinstance(bad["POS"], Failure)
    assert "UnicodeDecodeError" in bad["POS"].cause
    assert [after] == engine.run([good], FAST)


def test_a_failing_operation_spoils_no_other(monkeypatch):
    expected = analyse("It works.")["POS"]
    monkeypatch.setattr(dependency, "write", lambda *_: 1 / 0)
    [results] = engine.run([Shard(OPERATIONS, b"It works.", 0.1)], FAST)
    assert results["POS"] == expected
    assert isinstance(results["DEPENDENCY"], Failure)


def test_models_load_on_demand_and_again_when_a_file_changes(tmp_path):
    options = Options(models=str(linked_models(tmp_path)))
    (tmp_path / "en/depparse/small.pt").unlink()
    assert analyse("It works.", options, ["POS"])["POS"].words == 3
    shutil.copy(MODELS / "en/depparse/small.pt", tmp_path / "en/depparse")
    assert analyse("It works.", options)["DEPENDENCY"].words == 3
    (tmp_path / "en/depparse/small.pt").write_bytes(b"not a model")
    with pytest.raises(RunnerError, match="Stanza could not load the dependency model"):
        analyse("It works.", options)


def test_a_package_may_be_named_by_its_treebank():
    assert analyse(STORY, replace(FAST, package="small")) == analyse(STORY)


def test_the_stock_peer_shares_out_every_paragraph_and_writes_our_formats(tmp_path):
    story, empty = tmp_path / "story.txt", tmp_path / "empty.txt"
    story.write_text(STORY)
    empty.touch()
    calls = stock.share_out([story, empty], cores=2)
    assert len(calls) == 2
    assert "".join(call[story] for call in calls) == STORY
    results = [stock.analyse(str(MODELS), OPERATIONS, call) for call in calls]
    for name, output in analyse(STORY, EXACT).items():
        assert implementation(name).join([each[story, name] for each in results]) == output.data


@pytest.mark.parametrize(
    ("operation", "ours", "theirs", "expected"),
    [
        ("POS", "a/X b/Y\nc/Z d/Z\n", "a/X b/Y c/Z d/Y\n", 3 / 4),
        ("POS", "ab/X c/Z\n", "a/X b/Y c/Z\n", 2 / 5),
        (
            "CONSTITUENCY",
            "(ROOT (S (N a)))\n(ROOT (S (N b)))",
            "(ROOT (Q (S (N a)) (S (N b))))",
            0.8,
        ),
        (
            "DEPENDENCY",
            "1 a _ _ _ _ 0 root\n\n1 b _ _ _ _ 2 det\n2 c _ _ _ _ 0 root\n",
            "1 a _ _ _ _ 0 root\n2 b _ _ _ _ 3 det\n3 c _ _ _ _ 1 obj\n",
            2 / 3,
        ),
    ],
)
def test_agreement_charges_only_what_a_split_changes(tmp_path, operation, ours, theirs, expected):
    for name, text in {"ours": ours, "theirs": theirs}.items():
        (tmp_path / name).write_text(text.replace(" ", "\t") if operation == "DEPENDENCY" else text)
    assert agreement(operation, tmp_path / "ours", tmp_path / "theirs") == pytest.approx(expected)

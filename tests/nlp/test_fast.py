"""The fast path agrees with Stanza, or finds out that it does not and stands aside."""

import pytest
import torch

from benchmarks.scoring import agreement
from runner.operations.contract import Options
from runner.operations.nlp import pipeline
from runner.operations.nlp.fast import linear, proof, stages
from runner.operations.nlp.fast.tagger import Tagger
from tests.nlp.analysing import EXACT, FAST, OPERATIONS, STORY, analyse, linked_models

TRANSFORMS = {
    f"charmodel_{direction}_transform.weight": torch.eye(64) + torch.eye(64).roll(1, 0) / 2
    for direction in ("forward", "backward")
}


@pytest.fixture
def restart(monkeypatch):
    """Forget the loaded models, as a new compute process would."""
    monkeypatch.setattr(pipeline, "_loaded", [])
    return pipeline._loaded.clear


def altered(folder, processor, weights=(), **settings):
    """Both precisions of the small models, with one saved under other settings."""
    file = linked_models(folder) / "en" / processor / "small.pt"
    checkpoint = torch.load(file)
    saved = checkpoint.get("params", checkpoint)
    saved["config"].update(settings)
    saved["model"].update(weights)
    file.unlink()
    torch.save(checkpoint, file)
    return Options(models=str(folder)), Options(models=str(folder), precision="exact")


def agreements(folder, fast, exact, operations=OPERATIONS):
    results = {"fast": analyse(STORY, fast, operations), "exact": analyse(STORY, exact, operations)}
    for name in operations:
        assert "exact" not in results["fast"][name].method
        for precision, outputs in results.items():
            (folder / precision).write_bytes(outputs[name].data)
        yield agreement(name, folder / "fast", folder / "exact")


def test_fast_agrees_with_exact(tmp_path):
    tags, brackets, arcs = agreements(tmp_path, FAST, EXACT)
    assert tags > 0.99
    assert min(brackets, arcs) > 0.98


@pytest.mark.parametrize(
    ("processor", "operation", "settings"),
    [
        ("pos", "POS", {"charlm_transform_dim": 64, "weights": TRANSFORMS}),
        ("depparse", "DEPENDENCY", {"resolve_head_constraints": True}),
        ("depparse", "DEPENDENCY", {"linearization": False, "distance": False}),
        ("constituency", "CONSTITUENCY", {"reversed": True}),
    ],
)
def test_fast_follows_a_models_own_settings(tmp_path, processor, operation, settings):
    fast, exact = altered(tmp_path, processor, **settings)
    [share] = agreements(tmp_path, fast, exact, [operation])
    assert share > 0.95
    assert analyse(STORY, fast, [operation]) != analyse(STORY, FAST, [operation])


@pytest.mark.parametrize(
    ("processor", "operation", "settings", "verdict"),
    [
        (
            "constituency",
            "CONSTITUENCY",
            {"nonlinearity": "gelu"},
            "constituency exact (its layers",
        ),
        ("depparse", "DEPENDENCY", {"reversed": True}, "dependency exact (it is not the usual"),
    ],
)
def test_an_unknown_architecture_runs_exact_alone(
    tmp_path, processor, operation, settings, verdict
):
    fast, _ = altered(tmp_path, processor, **settings)
    output = analyse("The old dog slept.", fast, [operation])[operation]
    assert f"part-of-speech int8, {verdict}" in output.method
    assert output.words == 5


def test_layers_that_do_not_fit_run_exact(tmp_path, monkeypatch, restart):
    monkeypatch.setenv("RUNNER_HOME", str(tmp_path))
    monkeypatch.setitem(stages.MODELS, "pos", lambda processor: Tagger(processor.trainer.model))
    assert (
        "part-of-speech exact (its layers did not fit"
        in analyse("Go.", FAST, ["POS"])["POS"].method
    )


def test_a_cpu_without_int8_instructions_runs_exact(monkeypatch, restart):
    monkeypatch.setattr(linear, "instructions", lambda: None)
    output = analyse(STORY, FAST, ["POS"])["POS"]
    assert output.method.endswith("part-of-speech exact (this CPU has no int8 instructions)")
    assert output.data == analyse(STORY, EXACT, ["POS"])["POS"].data


def test_a_broken_part_runs_exact_and_the_verdict_is_remembered(tmp_path, monkeypatch, restart):
    def coarse_tagger(processor):
        tagger = Tagger(processor)
        tagger._projection._backward.scales *= 0.3
        return tagger

    monkeypatch.setenv("RUNNER_HOME", str(tmp_path))
    monkeypatch.setitem(stages.MODELS, "pos", coarse_tagger)
    outputs = analyse(STORY)
    assert "part-of-speech exact (int8 changed" in outputs["POS"].method
    assert outputs["DEPENDENCY"].method.endswith("dependency int8")
    restart()
    monkeypatch.delattr(proof, "disagreement")
    assert analyse(STORY) == outputs
    assert outputs["POS"].data == analyse(STORY, EXACT, ["POS"])["POS"].data


@pytest.mark.parametrize(("every", "passes"), [(1_000, True), (100, True), (20, False)])
def test_a_few_unlucky_words_pass_and_one_in_twenty_does_not(every, passes):
    def tagging(mistaken):
        def annotate(documents):
            for index, word in enumerate(documents[0].iter_words()):
                word.xpos = "VB" if mistaken and index % every == 0 else "NN"

        return annotate

    assert (proof.disagreement([], tagging(False), tagging(True)) is None) == passes

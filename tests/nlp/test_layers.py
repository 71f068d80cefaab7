"""The int8 layers against torch's."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from stanza.models.common.char_model import CharacterLanguageModel
from torch.nn.utils.rnn import pack_sequence

from runner.operations.nlp.fast import charlm, linear
from runner.operations.nlp.fast.linear import FloatLinear, Linear, floats, quantize
from runner.operations.nlp.fast.lstm import plain_encoder
from runner.operations.nlp.fast.tokenizer import CompiledLSTM
from tests.nlp.analysing import MODELS, PARAGRAPHS

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=25)
sizes = st.integers(1, 70)
lengths = st.lists(st.integers(1, 12), min_size=1, max_size=6)


@pytest.fixture(autouse=True)
def no_gradients():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


@seeded
@given(sizes, sizes, sizes)
def test_rows_of_any_magnitude_keep_their_precision_and_ignore_their_batch(count, width, outputs):
    layer = torch.nn.Linear(width, outputs)
    rows = torch.randn(count, width) * 10.0 ** torch.randint(0, 8, (count, 1))
    rows[0] = 0
    fast, small = Linear(layer.weight, layer.bias), FloatLinear.of(layer)
    for apply in (lambda some: fast(quantize(floats(some))), lambda some: small(floats(some))):
        together = apply(rows)
        error = np.abs(together - floats(layer(rows))).max(axis=1)
        assert (error <= 0.02 * floats(rows.abs().amax(dim=1))).all()
        assert (together == np.concatenate([apply(row[None]) for row in rows])).all()


@pytest.mark.parametrize("instructions", ["avx2", linear.instructions()])
def test_the_largest_products_do_not_saturate(monkeypatch, instructions):
    monkeypatch.setattr(linear, "instructions", lambda: instructions)
    signs = torch.tensor([[1.0], [-1.0]]).expand(2, 1024)
    sums = Linear(signs).sums(quantize(floats(signs)))
    assert (sums == 127 * 127 * 1024 * np.array([[1, -1], [-1, 1]])).all()


@seeded
@given(lengths)
def test_an_encoder_matches_torch(lengths):
    lstm = torch.nn.LSTM(10, 24, num_layers=2, bidirectional=True)
    sequences = [torch.randn(length, 10) for length in lengths]
    encoder, weight, bias = plain_encoder(lstm)
    found = encoder(floats(torch.cat(sequences) @ weight.T + bias), lengths)
    expected = torch.cat([lstm(sequence)[0] for sequence in sequences])
    np.testing.assert_allclose(found, floats(expected), atol=0.005)


@seeded
@given(lengths)
def test_the_tokenizer_lstm_keeps_float_precision(lengths):
    lstm = torch.nn.LSTM(10, 24, num_layers=2, bidirectional=True)
    packed = pack_sequence([3 * torch.randn(n, 10) for n in sorted(lengths, reverse=True)])
    np.testing.assert_allclose(CompiledLSTM(lstm)(packed)[0].data, lstm(packed)[0].data, atol=1e-4)


@pytest.mark.parametrize("direction", ["forward", "backward"])
@pytest.mark.parametrize("rooted", [False, True])
@pytest.mark.parametrize("noise", [0, charlm.ROUNDING_NOISE])
def test_shared_character_passes_match_stanza(monkeypatch, direction, rooted, noise):
    monkeypatch.setattr(charlm, "ROUNDING_NOISE", noise)
    model = CharacterLanguageModel.load(MODELS / f"en/{direction}_charlm/small.pt")
    sentences = [
        tuple(text.split()) for text in (*PARAGRAPHS, "The light", "The light", "The", "☃")
    ]
    found = charlm.CharacterModel(model).read(sentences, rooted=rooted).restore()
    expected = model.build_char_representation([["\n"] * rooted + [*each] for each in sentences])
    assert found.shape == torch.cat(expected).shape
    assert np.abs(found - floats(torch.cat(expected))).mean(axis=1).max() < 0.03

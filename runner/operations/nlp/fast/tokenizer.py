"""The tokenizer's LSTMs, still in floats: torch spends most of each tiny step on overhead."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import torch
from torch.nn.utils.rnn import PackedSequence

from runner.operations.nlp.fast import kernels
from runner.operations.nlp.fast.kernels import Floats
from runner.operations.nlp.fast.linear import floats
from runner.operations.nlp.fast.lstm import Weights


class CompiledLSTM(torch.nn.Module):
    """Stands in for a bidirectional torch LSTM over packed sequences."""

    def __init__(self, lstm: Any) -> None:
        super().__init__()
        pairs = (Weights.both(lstm, layer) for layer in range(lstm.num_layers))
        self._layers = [[_Direction(side) for side in pair] for pair in pairs]

    def forward(self, packed: PackedSequence) -> tuple[PackedSequence, None]:
        ends = accumulate(packed.batch_sizes.tolist(), initial=0)
        steps = [slice(start, end) for start, end in pairwise(ends)]
        rows = packed.data.numpy()
        for forward, backward in self._layers:
            rows = np.hstack([forward(rows, steps), backward(rows, steps[::-1])])
        return PackedSequence(torch.from_numpy(rows), packed.batch_sizes), None


class _Direction:
    def __init__(self, weights: Weights) -> None:
        self._input, self._hidden = floats(weights.input.T), floats(weights.hidden.T)
        self._bias = floats(weights.bias)

    def __call__(self, rows: Floats, steps: Sequence[slice]) -> Floats:
        projected = rows @ self._input
        projected += self._bias
        widest = max(step.stop - step.start for step in steps)
        hidden, cells = np.zeros((2, widest, len(self._hidden)), np.float32)
        out = np.empty((len(rows), len(self._hidden)), np.float32)
        for step in steps:
            running = hidden[: step.stop - step.start]
            kernels.float_lstm_cell(projected[step], running @ self._hidden, running, cells)
            out[step] = running
        return out


def speed_up(processor: Any) -> None:
    model = processor.trainer.model
    for name, layer in model.named_children():
        if type(layer) is torch.nn.LSTM:
            setattr(model, name, CompiledLSTM(layer))

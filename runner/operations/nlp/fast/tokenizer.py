"""The tokenizer's LSTMs, still in floats: torch spends most of each tiny step on overhead."""

from typing import Any

import numpy as np
import torch
from torch.nn.utils.rnn import PackedSequence

from runner.operations.nlp.fast import kernels
from runner.operations.nlp.fast.linear import floats
from runner.operations.nlp.fast.lstm import Weights


class CompiledLSTM(torch.nn.Module):
    """Stands in for a bidirectional torch LSTM over packed sequences."""

    def __init__(self, lstm: Any) -> None:
        super().__init__()
        pairs = (Weights.both(lstm, layer) for layer in range(lstm.num_layers))
        self._layers = [[tuple(map(floats, side)) for side in pair] for pair in pairs]

    def forward(self, packed: PackedSequence) -> tuple[PackedSequence, None]:
        rows, running = packed.data.numpy(), packed.batch_sizes.numpy()
        for layer in self._layers:
            sides = []
            for backward, (from_input, from_hidden, bias) in enumerate(layer):
                projected = rows @ from_input.T
                projected += bias
                sides.append(np.empty((len(rows), from_hidden.shape[1]), np.float32))
                kernels.float_lstm(projected, from_hidden, running, bool(backward), sides[-1])
            rows = np.hstack(sides)
        return PackedSequence(torch.from_numpy(rows), packed.batch_sizes), None


def speed_up(processor: Any) -> None:
    model = processor.trainer.model
    for name, layer in model.named_children():
        if type(layer) is torch.nn.LSTM:
            setattr(model, name, CompiledLSTM(layer))

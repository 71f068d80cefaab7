"""LSTMs over many sequences at once, which lie end to end in one array with no padding."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from runner.operations.nlp.fast import kernels
from runner.operations.nlp.fast.kernels import Floats, Indices
from runner.operations.nlp.fast.linear import Linear, Quantized, Unsupported, floats, quantize


class Weights(NamedTuple):
    """One layer and direction of a torch LSTM."""

    input: torch.Tensor
    hidden: torch.Tensor
    bias: torch.Tensor

    @classmethod
    def of(cls, lstm: Any, layer: int = 0, direction: str = "") -> Weights:
        if type(lstm) is not torch.nn.LSTM:
            raise Unsupported("it has an unknown kind of LSTM")
        names = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        from_input, hidden, *biases = (getattr(lstm, f"{n}_l{layer}{direction}") for n in names)
        return cls(from_input, hidden, biases[0] + biases[1])

    @classmethod
    def both(cls, lstm: Any, layer: int = 0) -> tuple[Weights, Weights]:
        return cls.of(lstm, layer), cls.of(lstm, layer, "_reverse")


class Recurrence:
    """The step from state to state. Inputs come already projected, bias included."""

    def __init__(self, weights: Weights, start: Sequence[torch.Tensor] = ()) -> None:
        self._linear = Linear(weights.hidden)
        self.width = weights.hidden.shape[1]
        self.first_hidden, self.first_cell = map(floats, start or torch.zeros(2, 1, self.width))

    def step(
        self,
        hidden: Quantized,
        cells: Floats,
        parents: Indices,
        inputs: Floats,
        input_rows: Indices,
        first_column: int = 0,
    ) -> tuple[Floats, Floats]:
        new_hidden, new_cells = np.empty((2, len(parents), self.width), np.float32)
        state = self._linear.sums(hidden), hidden.scales, self._linear.scales, cells, parents
        kernels.lstm_cell(*state, inputs, input_rows, first_column, new_hidden, new_cells)
        return new_hidden, new_cells


class Schedule:
    """The rows that each time step reads in each direction, longest sequence first."""

    def __init__(self, lengths: Sequence[int]) -> None:
        sizes = np.array(lengths)
        order = np.argsort(-sizes)
        ends, sizes = np.cumsum(sizes)[order], sizes[order]
        running = [np.count_nonzero(sizes > time) for time in range(sizes[0])]
        self.forward = [(ends - sizes)[:count] + time for time, count in enumerate(running)]
        self.backward = [ends[:count] - 1 - time for time, count in enumerate(running)]


class Bidirectional:
    """One layer. Its input holds the forward projection, then the backward one."""

    def __init__(self, forward: Recurrence, backward: Recurrence) -> None:
        self._directions = forward, backward

    def __call__(self, projected: Floats, schedule: Schedule) -> Floats:
        width = self._directions[0].width
        out = np.empty((len(projected), 2, width), np.float32)
        for side, steps in enumerate((schedule.forward, schedule.backward)):
            direction = self._directions[side]
            hidden, cells = direction.first_hidden, direction.first_cell
            parents = np.zeros(len(steps[0]), np.int64)
            in_order = np.arange(len(steps[0]))
            for rows in steps:
                count = len(rows)
                state = quantize(hidden[:count]), cells, parents[:count]
                hidden, cells = direction.step(*state, projected, rows, side * 4 * width)
                out[rows, side] = hidden
                parents = in_order
        return out.reshape(len(projected), -1)


class Encoder:
    """A stack of bidirectional layers, with or without Stanza's highway connections.

    The first layer's projection is the caller's, since its input comes in parts. Later layers
    overwrite it.
    """

    def __init__(
        self,
        layers: Sequence[Bidirectional],
        projections: Sequence[tuple[torch.Tensor, torch.Tensor]],
    ) -> None:
        self._layers = layers
        self._projections = [Linear(*projection) for projection in projections]

    def __call__(self, projected: Floats, lengths: Sequence[int]) -> Floats:
        schedule = Schedule(lengths)
        for depth, layer in enumerate(self._layers):
            out = layer(projected, schedule)
            if projected.shape[1] > 4 * out.shape[1]:
                kernels.add_highway(projected, out)
            if depth < len(self._projections):
                self._projections[depth](quantize(out), out=projected)
        return out


class StackLSTM:
    """One step up a parser's stack. A state is [layer, hidden or cell, unit]."""

    def __init__(self, stack: Any) -> None:
        layers = [Weights.of(stack.lstm, layer) for layer in range(stack.lstm.num_layers)]
        self._layers = [(Linear(each.input, each.bias), Recurrence(each)) for each in layers]
        bottom = stack.initial_state().value
        self.start = floats(torch.stack([bottom.lstm_hx, bottom.lstm_cx], dim=1))

    def __call__(self, below: Floats, inputs: Floats) -> Floats:
        above, rows = np.empty_like(below), np.arange(len(below))
        for depth, (projection, recurrence) in enumerate(self._layers):
            state = quantize(below[:, depth, 0]), below[:, depth, 1].copy(), rows
            inputs, cells = recurrence.step(*state, projection(quantize(inputs)), rows)
            above[:, depth, 0], above[:, depth, 1] = inputs, cells
        return above


def plain_encoder(lstm: Any) -> tuple[Encoder, torch.Tensor, torch.Tensor]:
    """The encoder, and the weight and bias of its first projection."""
    pairs = [Weights.both(lstm, layer) for layer in range(lstm.num_layers)]
    first, *rest = (_projection(pair) for pair in pairs)
    return Encoder([Bidirectional(*map(Recurrence, pair)) for pair in pairs], rest), *first


def highway_encoder(
    highway: Any, hidden: torch.Tensor, cells: torch.Tensor
) -> tuple[Encoder, torch.Tensor, torch.Tensor]:
    """The same for Stanza's HighwayLSTM, which starts from learned states."""
    starts = zip(hidden, cells, strict=True)
    layers, projections = [], []
    for packed, gate, value in zip(highway.lstm, highway.gate, highway.highway, strict=True):
        pair = Weights.both(packed.lstm)
        layers.append(Bidirectional(*(Recurrence(weights, next(starts)) for weights in pair)))
        projections.append(_projection(pair, gate, value))
    return Encoder(layers, projections[1:]), *projections[0]


def _projection(pair: Sequence[Weights], *more: Any) -> tuple[torch.Tensor, torch.Tensor]:
    weights = [*(side.input for side in pair), *(layer.weight for layer in more)]
    return torch.cat(weights), torch.cat([layer.bias for layer in (*pair, *more)])

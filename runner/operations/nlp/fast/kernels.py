"""The arithmetic around the int8 products, compiled so that each is one pass over memory.

Every kernel treats each row alone, so a row's result never depends on its batch.
"""

from collections.abc import Callable
from typing import cast

import numba
import numpy as np
from numpy.typing import NDArray

from runner.operations.nlp.models import prepared_folder

type Floats = NDArray[np.float32]
type Indices = NDArray[np.int64]

ZERO_POINT = 128

numba.config.CACHE_DIR = str(prepared_folder())  # type: ignore[attr-defined]
_TYPES = {"F": "f4[:,::1]", "f": "f4[::1]", "I": "i4[:,::1]", "i": "i8[::1]", "U": "u1[:,::1]"}


def _compiled[F](arguments: str, *liberties: str) -> Callable[[F], F]:
    signature = f"void({arguments.format_map(_TYPES)})"
    fastmath = {"contract", "nnan", "nsz", *liberties}
    decorator = numba.njit(signature, cache=True, fastmath=fastmath, error_model="numpy")
    return cast("Callable[[F], F]", decorator)


def _inlined[F](function: F) -> F:
    return cast("F", numba.njit(inline="always")(function))


# Activations are (numerator, denominator), so that a product of several takes one division.


@_inlined
def _tanh(x: np.float32) -> tuple[np.float32, np.float32]:
    """Lambert's continued fraction, within 1e-4. Unlike libm's tanh, it vectorises."""
    f = np.float32
    x = min(max(x, f(-4.97)), f(4.97))
    square = x * x
    above = x * (f(135135) + square * (f(17325) + square * (f(378) + square)))
    return above, f(135135) + square * (f(62370) + square * (f(3150) + square * f(28)))


@_inlined
def _sigmoid(x: np.float32) -> tuple[np.float32, np.float32]:
    above, below = _tanh(np.float32(0.5) * x)
    return above + below, below + below


@_inlined
def _gated(gate: np.float32, value: np.float32) -> tuple[np.float32, np.float32]:
    gate_above, gate_below = _sigmoid(gate)
    above, below = _tanh(value)
    return gate_above * above, gate_below * below


@_inlined
def _advance(gates: Floats, cell: Floats, new_cell: Floats, hidden: Floats) -> None:
    width = len(cell)
    admit, keep = gates[:width], gates[width : 2 * width]
    value, emit = gates[2 * width : 3 * width], gates[3 * width :]
    for j in range(width):
        kept, whole = _sigmoid(keep[j])
        above, below = _gated(admit[j], value[j])
        new_cell[j] = (kept * cell[j] * below + above * whole) / (whole * below)
    for j in range(width):
        above, below = _gated(emit[j], new_cell[j])
        hidden[j] = above / below


@_compiled("{F}, {U}, {f}")
def quantize(rows: Floats, levels: NDArray[np.uint8], scales: Floats) -> None:
    """Round each row to 255 levels around ZERO_POINT, on a scale of its own."""
    for i in range(len(rows)):
        row, out = rows[i], levels[i]
        # Magnitudes sort as their bits do, and a maximum of integers vectorises.
        bits, largest = row.view(np.int32), np.int32(0)
        for j in range(len(row)):
            largest = max(largest, np.int32(bits[j] & 0x7FFFFFFF))
        scales[i] = max(np.int32(largest).view(np.float32), np.float32(1e-20)) / np.float32(127)
        inverse = np.float32(1) / scales[i]
        for j in range(len(row)):
            out[j] = np.int32(row[j] * inverse + np.float32(ZERO_POINT + 0.5))


@_compiled("{I}, {f}, {f}, {F}")
def add_sums(sums: NDArray[np.int32], row_scales: Floats, scales: Floats, out: Floats) -> None:
    for i in range(len(sums)):
        row, result, scale = sums[i], out[i], row_scales[i]
        for j in range(len(row)):
            result[j] += np.float32(row[j]) * scale * scales[j]


@_compiled("{I}, {f}, {f}, {F}, {i}, {F}, {i}, i8, {F}, {F}")
def lstm_cell(
    sums: NDArray[np.int32],
    row_scales: Floats,
    scales: Floats,
    cells: Floats,
    parents: Indices,
    inputs: Floats,
    input_rows: Indices,
    first_column: int,
    new_hidden: Floats,
    new_cells: Floats,
) -> None:
    """Row i continues the state `parents[i]` with the projected input `input_rows[i]`."""
    width = cells.shape[1]
    gates = np.empty(4 * width, np.float32)
    for i in range(len(parents)):
        row, scale = sums[parents[i]], row_scales[parents[i]]
        projected = inputs[input_rows[i], first_column:]
        for j in range(4 * width):
            gates[j] = projected[j] + np.float32(row[j]) * scale * scales[j]
        _advance(gates, cells[parents[i]], new_cells[i], new_hidden[i])


@_compiled("{F}, {F}, {F}, {F}")
def float_lstm_cell(projected: Floats, recurrent: Floats, hidden: Floats, cells: Floats) -> None:
    """Update as many rows of `hidden` and `cells` as there are inputs."""
    for i in range(len(projected)):
        _advance(projected[i] + recurrent[i], cells[i].copy(), cells[i], hidden[i])


@_compiled("{F}, {F}")
def add_highway(projected: Floats, out: Floats) -> None:
    """The last columns of `projected` are a gate and a value, each as wide as `out`."""
    width = out.shape[1]
    for i in range(len(out)):
        gate, value, result = projected[i, -2 * width :], projected[i, -width:], out[i]
        for j in range(width):
            above, below = _gated(gate[j], value[j])
            result[j] += above / below


@_compiled("{F}, f4[:,:,::1], {i}, {F}", "reassoc")
def float_products(rows: Floats, weights: Floats, choices: Indices, out: Floats) -> None:
    """Add each row's product with the matrix that it chooses. BLAS would round by batch size."""
    for i in range(len(rows)):
        row = rows[i]
        for k in range(out.shape[1]):
            column, total = weights[choices[i], k], np.float32(0)
            for j in range(len(row)):
                total += row[j] * column[j]
            out[i, k] += total

"""Linear layers. Integer sums are exact and scales are per row, so batching changes no bit."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import onnxruntime
import torch
from numpy.typing import NDArray

from runner.operations.nlp.fast import kernels
from runner.operations.nlp.fast.kernels import ZERO_POINT, Floats, Indices

BLOCK_SUMS = 1 << 20
"""Products are made a block of rows at a time, so that their sums stay in the CPU's cache."""


class Unsupported(Exception):
    """Why a model must run exact."""


def instructions() -> str | None:
    """The CPU's best instructions for int8 products, if it has any that beat floats."""
    has = torch.cpu.get_capabilities()
    best_first = ("i8mm", "dot", "avx512_vnni", "avx_vnni", "avx2")
    return next((name for name in best_first if has.get(name)), None)


def floats(tensor: torch.Tensor) -> Floats:
    return np.array(tensor.detach().numpy(), np.float32, order="C")


class Quantized(NamedTuple):
    levels: NDArray[np.uint8]
    scales: Floats

    def take(self, rows: Indices | slice) -> Quantized:
        return Quantized(self.levels[rows], self.scales[rows])

    def restore(self) -> Floats:
        return (self.levels.astype(np.float32) - ZERO_POINT) * self.scales[:, None]


def quantize(rows: Floats) -> Quantized:
    result = Quantized(np.empty(rows.shape, np.uint8), np.empty(len(rows), np.float32))
    kernels.quantize(np.ascontiguousarray(rows), *result)
    return result


class Linear:
    """`rows @ weight.T + bias`, with int8 weights scaled per output."""

    def __init__(self, weight: torch.Tensor, bias: torch.Tensor | None = None) -> None:
        levels, self.scales = quantize(floats(weight))
        self._bias = floats(torch.zeros(len(weight)) if bias is None else bias)
        self._graph = _product_graph(levels.T)

    def __call__(self, rows: Quantized, out: Floats | None = None) -> Floats:
        if out is None:
            out = np.empty((len(rows.scales), len(self.scales)), np.float32)
        for block in blocks(*out.shape):
            out[block] = self._bias
            self.add(rows.take(block), out[block])
        return out

    def add(self, rows: Quantized, out: Floats) -> None:
        """Add the products, without the bias, to `out`."""
        kernels.add_sums(self.sums(rows), rows.scales, self.scales, out)

    def sums(self, rows: Quantized) -> NDArray[np.int32]:
        sums: NDArray[np.int32] = self._session.run(["sums"], {"rows": rows.levels})[0]
        return sums

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        # Weights packed later, among a shard's working arrays, would fragment the heap.
        _ = self._session

    @cached_property
    def _session(self) -> Any:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_cpu_mem_arena = False  # Or each layer would keep its largest output.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        session = onnxruntime.InferenceSession(self._graph, options, ["CPUExecutionProvider"])
        self._graph = session._model_bytes = b""  # The session has packed its own copy.
        return session


class FloatLinear:
    """Small final layers, left in full precision. Each row chooses one of several."""

    def __init__(self, weights: torch.Tensor, biases: torch.Tensor) -> None:
        self._weights, self._biases = floats(weights), floats(biases)

    @classmethod
    def of(cls, layer: torch.nn.Linear) -> FloatLinear:
        return cls(layer.weight[None], layer.bias[None])

    def __call__(self, rows: Floats, choices: Indices | None = None) -> Floats:
        if choices is None:
            choices = np.zeros(len(rows), np.int64)
        out = self._biases[choices]
        kernels.float_products(np.ascontiguousarray(rows), self._weights, choices, out)
        return out


def relu(rows: Floats) -> Floats:
    return np.maximum(rows, 0, out=rows)


def blocks(rows: int, width: int) -> list[slice]:
    step = max(64, BLOCK_SUMS // width // 8 * 8)
    return [slice(start, start + step) for start in range(0, rows, step)]


def _product_graph(levels: NDArray[np.uint8]) -> bytes:
    from onnx import TensorProto, helper, numpy_helper

    constants: dict[str, NDArray[Any]] = {
        "weights": levels,
        "rows_zero": np.array(ZERO_POINT, np.uint8),
        "weights_zero": np.array(ZERO_POINT, np.uint8),
    }
    # Without VNNI, x86 adds unsigned-by-signed products in 16 bits, which saturate. Unsigned
    # weights take a slower path that does not, and the sums are the same either way.
    if instructions() != "avx2":
        constants["weights"] = (levels ^ ZERO_POINT).view(np.int8)
        constants["weights_zero"] = np.array(0, np.int8)
    graph = helper.make_graph(
        [helper.make_node("MatMulInteger", ["rows", *constants], ["sums"])],
        "product",
        [helper.make_tensor_value_info("rows", TensorProto.UINT8, [None, levels.shape[0]])],
        [helper.make_tensor_value_info("sums", TensorProto.INT32, [None, levels.shape[1]])],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)
    return bytes(model.SerializeToString())

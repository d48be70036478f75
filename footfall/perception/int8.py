"""Layers in 8-bit integers, which an x86 CPU runs twice as fast as its fastest floats.

Each graph is built from the loaded weights in a fraction of a second, so no second copy of a model is stored.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper

from footfall.perception.onnx_runtime import on_one_thread, ort

CONTRIBUTED = "com.microsoft"  # the domain of onnxruntime's own operators
# Without VNNI two products of bytes are summed in 16 bits. A transformer's values are seldom near zero, so to be safe
# its weights have 7.
LINEAR_LEVELS = 63


class Bytes(NamedTuple):
    """A uint8 tensor of a graph. Unless it is signed, zero is its least value, so storing it is the ReLU."""

    name: str
    step: np.float32
    zero: np.uint8


class Graph:
    """From one float tensor to another, both with the channels last, as onnxruntime keeps them in between."""

    INPUT = "input"

    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def quantise(self, features: str, span: float) -> Bytes:
        return self._bytes("QuantizeLinear", [self.node("Transpose", [features], perm=[0, 3, 1, 2])], span)

    def convolve(self, features: Bytes, conv: Any, span: float, signed: bool = False) -> Bytes:
        kernel = _, step, _ = _in_steps(conv.weight, 127)
        offset = (conv.bias.numpy() / (step * features.step)).round().astype(np.int32)
        shape = {"kernel_shape": conv.weight.shape[2:], "strides": [conv.stride] * 2, "pads": [conv.padding] * 4}
        return self._bytes("QLinearConv", [*features, *kernel], span, signed, after=(offset,), **shape)

    def add(self, first: Bytes, second: Bytes, span: float) -> Bytes:
        return self._bytes("QLinearAdd", [*first, *second], span, domain=CONTRIBUTED)

    def dequantise(self, features: Bytes) -> str:
        return self.node("Transpose", [self.node("DequantizeLinear", list(features))], perm=[0, 2, 3, 1])

    def node(self, kind: str, inputs: list[Any], **attributes: Any) -> str:
        """An input is the name of a tensor, or a constant."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self._nodes.append(helper.make_node(kind, names, [f"tensor_{len(self._nodes)}"], **attributes))
        return self._nodes[-1].output[0]

    def compiled(self, output: str) -> Callable[[torch.Tensor], torch.Tensor]:
        ends = ([helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None)] for name in (self.INPUT, output))
        graph = helper.make_graph(self._nodes, "layers", next(ends), next(ends), self._constants)
        operators = [helper.make_opsetid("", 21), helper.make_opsetid(CONTRIBUTED, 1)]
        options = on_one_thread()
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False  # or each graph would hoard its own
        model = helper.make_model(graph, ir_version=10, opset_imports=operators).SerializeToString()
        session = ort.InferenceSession(model, options, ["CPUExecutionProvider"])
        return lambda tensor: torch.from_numpy(session.run(None, {Graph.INPUT: tensor.numpy()})[0])

    def _bytes(
        self, kind: str, inputs: list[Any], span: float, signed: bool = False, after: tuple = (), **attributes: Any
    ) -> Bytes:
        levels = np.float32(span / (127 if signed else 255)), np.uint8(128 if signed else 0)
        return Bytes(self.node(kind, [*inputs, *levels, *after], **attributes), *levels)

    def _constant(self, value: Any) -> str:
        self._constants.append(numpy_helper.from_array(np.asarray(value), f"constant_{len(self._constants)}"))
        return self._constants[-1].name


def linear(weight: torch.Tensor, bias: torch.Tensor) -> Callable[[torch.Tensor], torch.Tensor]:
    """It finds the span of its input anew each time."""
    graph, (kernel, step, zero) = Graph(), _in_steps(weight.flatten(1), LINEAR_LEVELS)
    inputs = [Graph.INPUT, kernel.T, step, zero, bias]
    return graph.compiled(graph.node("DynamicQuantizeMatMul", inputs, domain=CONTRIBUTED))


def _in_steps(weight: torch.Tensor, levels: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The integers, and each output channel's step and zero."""
    # The floor keeps a dead channel's bias within int32.
    step = weight.abs().amax(tuple(range(1, weight.ndim)), keepdim=True).clamp(1e-4) / levels
    return (weight / step).round_().to(torch.int8).numpy(), step.ravel().numpy(), np.zeros(len(step), np.int8)

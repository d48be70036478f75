"""DETR's ResNet in 8-bit integers, which an x86 CPU runs twice as fast as its fastest floats.

The graph is built from the loaded weights in a fraction of a second, so no second copy of the model is stored.
"""

from typing import Any, NamedTuple

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper

from footfall.perception.onnx_runtime import on_one_thread, ort


class Spans(NamedTuple):
    """The largest activations that a stage can hold. The rare ones beyond are clipped."""

    inside: float  # a block
    added: float  # to the shortcut, in either direction
    shortcut: float


# For DETR's pinned weights: round numbers near those that left the least error in its features, on four videos.
STEM_SPAN = 3.0
STAGE_SPANS = (Spans(2, 3, 3), Spans(2, 3, 3), Spans(2, 2, 3), Spans(2, 8, 16))


class Int8ResNet(torch.nn.Module):
    """Takes the place of timm's, once its batch norms are folded. The stem, which is cheap, stays in torch."""

    def __init__(self, resnet: Any) -> None:
        super().__init__()
        self._stem = torch.nn.Sequential(resnet.conv1, resnet.maxpool)
        graph = _Graph()
        features = graph.quantise(STEM_SPAN)
        stages = resnet.layer1, resnet.layer2, resnet.layer3, resnet.layer4
        for stage, spans in zip(stages, STAGE_SPANS, strict=True):
            for block in stage:
                inside = graph.convolve(graph.convolve(features, block.conv1, spans.inside), block.conv2, spans.inside)
                added = graph.convolve(inside, block.conv3, spans.added, signed=True)
                if block.downsample:
                    features = graph.convolve(features, block.downsample[0], spans.added, signed=True)
                features = graph.add(features, added, spans.shortcut)
        self._session = ort.InferenceSession(graph.model(features), on_one_thread(), ["CPUExecutionProvider"])

    def forward(self, pixels: torch.Tensor) -> list[torch.Tensor]:
        """The last feature map alone, which is all that DETR reads."""
        (features,) = self._session.run(None, {"stem": self._stem(pixels).permute(0, 2, 3, 1).float().numpy()})
        return [torch.from_numpy(features).permute(0, 3, 1, 2).to(pixels.dtype)]


class _Bytes(NamedTuple):
    """A uint8 tensor of the graph. Unless it is signed, zero is its least value, so storing it is the ReLU."""

    name: str
    step: np.float32
    zero: np.uint8


class _Graph:
    """Its input and output have the channels last, as onnxruntime keeps them in between."""

    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def quantise(self, span: float) -> _Bytes:
        return self._bytes("QuantizeLinear", [self._node("Transpose", ["stem"], perm=[0, 3, 1, 2])], span)

    def convolve(self, features: _Bytes, conv: Any, span: float, signed: bool = False) -> _Bytes:
        weight, bias = conv.weight.detach().numpy(), conv.bias.detach().numpy()
        step = np.abs(weight).max((1, 2, 3)).clip(1e-4) / 127  # the floor keeps a dead channel's bias within int32
        kernel = (weight / step[:, None, None, None]).round().astype(np.int8), step, np.zeros(len(step), np.int8)
        offset = (bias / (step * features.step)).round().astype(np.int32)
        shape = {"kernel_shape": conv.kernel_size, "strides": conv.stride, "pads": conv.padding * 2}
        return self._bytes("QLinearConv", [*features, *kernel], span, signed, after=(offset,), **shape)

    def add(self, first: _Bytes, second: _Bytes, span: float) -> _Bytes:
        return self._bytes("QLinearAdd", [*first, *second], span, domain="com.microsoft")

    def model(self, features: _Bytes) -> bytes:
        output = self._node("Transpose", [self._node("DequantizeLinear", list(features))], perm=[0, 2, 3, 1])
        ends = ([helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [None] * 4)] for name in ("stem", output))
        graph = helper.make_graph(self._nodes, "resnet", next(ends), next(ends), self._constants)
        operators = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, ir_version=10, opset_imports=operators).SerializeToString()

    def _bytes(
        self, kind: str, inputs: list[Any], span: float, signed: bool = False, after: tuple = (), **attributes: Any
    ) -> _Bytes:
        levels = np.float32(span / (127 if signed else 255)), np.uint8(128 if signed else 0)
        return _Bytes(self._node(kind, [*inputs, *levels, *after], **attributes), *levels)

    def _node(self, kind: str, inputs: list[Any], **attributes: Any) -> str:
        """An input is the name of a tensor, or a constant."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self._nodes.append(helper.make_node(kind, names, [f"tensor_{len(self._nodes)}"], **attributes))
        return self._nodes[-1].output[0]

    def _constant(self, value: Any) -> str:
        self._constants.append(numpy_helper.from_array(np.asarray(value), f"constant_{len(self._constants)}"))
        return self._constants[-1].name

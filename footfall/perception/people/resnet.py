"""DETR's ResNet-50, in floats or in integers. Either takes (N, 3, H, W) pixels to features with the channels last."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from torch import Tensor, channels_last
from torch.nn.functional import conv2d, max_pool2d


class Spans(NamedTuple):
    """The largest activations that a stage can hold. The rare ones beyond are clipped."""

    inside: float  # a block
    added: float  # to the shortcut, in either direction
    shortcut: float


# For DETR's pinned weights: round numbers near those that left the least error in its features, on four videos.
STEM_SPAN = 3.0
STAGE_SPANS = (Spans(2, 3, 3), Spans(2, 3, 3), Spans(2, 2, 3), Spans(2, 8, 16))


@dataclass(frozen=True)
class _Conv:
    weight: Tensor
    bias: Tensor
    stride: int

    @staticmethod
    def folding(conv: Any, norm: Any, stride: int = 1) -> _Conv:
        """With the frozen batch norm that follows it."""
        gain = norm.weight / (norm.running_var + 1e-5).sqrt()
        return _Conv(conv.weight * gain[:, None, None, None], norm.bias - gain * norm.running_mean, stride)

    @property
    def padding(self) -> int:
        return self.weight.shape[-1] // 2

    def __call__(self, features: Tensor) -> Tensor:
        weight = self.weight.to(features.dtype, memory_format=channels_last)
        return conv2d(features, weight, self.bias.to(features.dtype), self.stride, self.padding)


class _Block(NamedTuple):
    narrow: _Conv
    mix: _Conv
    widen: _Conv
    shortcut: _Conv | None
    spans: Spans


def resnet(layers: Any, integers: bool) -> Callable[[Tensor], Tensor]:
    stem, blocks = _Conv.folding(layers.conv1, layers.bn1, 2), []
    for stage, spans in enumerate(STAGE_SPANS, 1):
        for index, block in enumerate(getattr(layers, f"layer{stage}")):
            stride = 2 if stage > 1 and not index else 1
            convs = (block.conv1, block.bn1), (block.conv2, block.bn2, stride), (block.conv3, block.bn3)
            narrow, mix, widen = (_Conv.folding(*each) for each in convs)
            shortcut = None if index else _Conv.folding(*[*block.downsample, stride])
            blocks.append(_Block(narrow, mix, widen, shortcut, spans))
    trunk = _in_integers(blocks) if integers else partial(_in_floats, blocks)
    return lambda pixels: trunk(max_pool2d(stem(pixels), 3, 2, 1).permute(0, 2, 3, 1))


def _in_floats(blocks: list[_Block], features: Tensor) -> Tensor:
    features = features.permute(0, 3, 1, 2).relu()
    for narrow, mix, widen, shortcut, _ in blocks:
        added = widen(mix(narrow(features).relu_()).relu_())
        features = added.add_(shortcut(features) if shortcut else features).relu_()
    return features.permute(0, 2, 3, 1)


def _in_integers(blocks: list[_Block]) -> Callable[[Tensor], Tensor]:
    """Without VNNI, a sum of two products can overflow. Here that is too seldom to move a box."""
    from footfall.perception.int8 import Graph  # other devices need not load onnxruntime

    graph = Graph()
    features = graph.quantise(Graph.INPUT, STEM_SPAN)
    for narrow, mix, widen, shortcut, spans in blocks:
        inside = graph.convolve(graph.convolve(features, narrow, spans.inside), mix, spans.inside)
        added = graph.convolve(inside, widen, spans.added, signed=True)
        if shortcut:
            features = graph.convolve(features, shortcut, spans.added, signed=True)
        features = graph.add(features, added, spans.shortcut)
    return graph.compiled(graph.dequantise(features))

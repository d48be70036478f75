"""DETR's ResNet, with each convolution's batch norm, shortcut and ReLU done in the same pass over memory."""

from functools import lru_cache
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_weights

from .dither import NUDGES_PX
from .runtime import Runtime

SIZES_KEPT = len(NUDGES_PX)  # oneDNN lays out the weights anew for each size of picture


class FusedResNet(nn.Module):
    """Takes the place of timm's, whose weights it is given in float32."""

    def __init__(self, resnet: Any, runtime: Runtime) -> None:
        super().__init__()
        self._stem = _Convolution(resnet.conv1, resnet.bn1, runtime)
        self._blocks = [
            (
                _Convolution(*block.downsample, runtime, relu=False) if block.downsample else nn.Identity(),
                _Convolution(block.conv1, block.bn1, runtime),
                _Convolution(block.conv2, block.bn2, runtime),
                _Convolution(block.conv3, block.bn3, runtime),
            )
            for block in (*resnet.layer1, *resnet.layer2, *resnet.layer3, *resnet.layer4)
        ]

    def forward(self, pixels: Tensor) -> list[Tensor]:
        """The last feature map alone, which is all that DETR reads."""
        features = nn.functional.max_pool2d(self._stem(pixels), 3, 2, 1)
        for shortcut, narrow, mix, widen in self._blocks:
            features = widen.add_to(shortcut(features), mix(narrow(features)))
        return [features]


class _Convolution:
    """On an x86 CPU it calls the oneDNN operators that `torch.compile` would, without its minutes of compiling."""

    def __init__(self, conv: Any, norm: Any, runtime: Runtime, relu: bool = True) -> None:
        folded = fuse_conv_bn_weights(
            conv.weight, None, norm.running_mean, norm.running_var, 1e-5, norm.weight, norm.bias
        )
        weight, self._bias = (each.detach().to(runtime.dtype) for each in folded)
        self._weight, self._relu = weight.contiguous(memory_format=torch.channels_last), relu
        self._padding, self._stride = conv.padding, conv.stride
        self._fused = runtime.device.type == "cpu" and torch.backends.cpu.get_cpu_capability().startswith("AVX")
        self._operands = lru_cache(SIZES_KEPT)(self._lay_out)

    def __call__(self, features: Tensor) -> Tensor:
        if self._fused:
            after = "relu" if self._relu else "none"
            return torch.ops.mkldnn._convolution_pointwise(features, *self._operands(features.shape), after, [], "")
        return self._plain(features).relu_() if self._relu else self._plain(features)

    def add_to(self, shortcut: Tensor, features: Tensor) -> Tensor:
        """The shortcut is overwritten."""
        if self._fused:
            operands = shortcut, features, *self._operands(features.shape)
            return torch.ops.mkldnn._convolution_pointwise_.binary(*operands, "add", 1.0, "relu", [], None)
        return shortcut.add_(self._plain(features)).relu_()

    def _lay_out(self, shape: torch.Size) -> tuple[Any, ...]:
        geometry = self._padding, self._stride, (1, 1), 1
        return torch.ops.mkldnn._reorder_convolution_weight(self._weight, *geometry, shape), self._bias, *geometry

    def _plain(self, features: Tensor) -> Tensor:
        return nn.functional.conv2d(features, self._weight, self._bias, self._stride, self._padding)

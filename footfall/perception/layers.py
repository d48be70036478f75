"""A checkpoint's tensors as layers. A library of models takes longer to import than a clip takes to ingest."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from torch import Tensor
from torch.nn.functional import layer_norm, linear, scaled_dot_product_attention


class Layers:
    """The tensors under one name, with the dots of their names as attributes. Called, it is a linear layer."""

    weight: Tensor
    bias: Tensor

    def __init__(self, tensors: Mapping[str, Tensor]) -> None:
        branches = defaultdict[str, dict[str, Tensor]](dict)
        for key, tensor in tensors.items():
            name, dot, rest = key.partition(".")
            if dot:
                branches[name][rest] = tensor
            else:
                setattr(self, name, tensor)
        vars(self).update({name: Layers(branch) for name, branch in branches.items()})

    def __iter__(self) -> Iterator[Layers]:
        """Those that are numbered."""
        return (vars(self)[str(index)] for index in range(len(vars(self))))

    def __call__(self, tokens: Tensor) -> Tensor:
        return linear(tokens, self.weight.flatten(1), self.bias)

    def norm(self, tokens: Tensor, epsilon: float = 1e-5) -> Tensor:
        return layer_norm(tokens, self.weight.shape, self.weight, self.bias, epsilon)


def attend(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    """Each is (..., heads, tokens, channels)."""
    if query.is_cuda:
        return scaled_dot_product_attention(query, key, value).contiguous()
    # At these sizes a CPU does the two plain products in less than half the time of the fused kernel.
    return (query * query.shape[-1] ** -0.5 @ key.mT).softmax(-1) @ value


def attention(layers: Any, query: Tensor, key: Tensor, value: Tensor, heads: int = 8) -> Tensor:
    """Of (N, tokens, channels), through the four projections."""
    projected = layers.q_proj(query), layers.k_proj(key), layers.v_proj(value)
    mixed = attend(*(each.unflatten(2, (heads, -1)).transpose(1, 2) for each in projected))
    return layers.o_proj(mixed.transpose(1, 2).flatten(2))

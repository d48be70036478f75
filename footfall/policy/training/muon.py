"""Muon (Jordan and others): momentum whose step is made orthogonal, so that a matrix learns in every direction alike.

torch's own always works in bfloat16, which a processor without it takes many times longer over than the whole update.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from footfall.policy.networks.base import fast_dtype

MOMENTUM = 0.95
ITERATIONS, POLYNOMIAL = 5, (3.4445, -4.7750, 2.0315)  # of Newton and Schulz's method, as Muon's authors tuned it
ADAM_RMS = 0.2  # the usual size of Adam's step, so that the two can share a learning rate


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: Iterable[Tensor], rate: float) -> None:
        super().__init__(matrices, {"lr": rate})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        group = self.param_groups[0]
        for matrix in group["params"]:
            average = self.state[matrix].setdefault("momentum", torch.zeros_like(matrix))
            average.lerp_(matrix.grad, 1 - MOMENTUM)
            direction = _orthogonal(matrix.grad.lerp(average, MOMENTUM).to(fast_dtype(matrix)))
            matrix.sub_(direction, alpha=group["lr"] * ADAM_RMS * max(matrix.shape) ** 0.5)


def _orthogonal(matrix: Tensor) -> Tensor:
    """The same singular vectors, with every singular value brought near 1."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    linear, cubic, quintic = POLYNOMIAL
    matrix = matrix / matrix.norm().clamp(min=1e-7)
    for _ in range(ITERATIONS):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic), matrix, beta=linear)
    return matrix

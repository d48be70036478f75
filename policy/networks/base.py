"""What every network gives: two independent Betas over (v, omega), and a value."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.distributions import Beta

Features = dict[str, Tensor]
"""All that follows from an observation without any weight. It is computed once, however many epochs use it."""

MOST_LOG_CONCENTRATION = 6.0
EDGE = 1e-4  # a Beta's density at 0 and 1 has no logarithm


class Network(nn.Module):
    """Actions are points of the unit square, whose sides are the robot's limits."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.actor, self.critic = nn.Linear(width, 4), nn.Linear(width, 1)
        with torch.no_grad():
            self.actor.weight *= 0.01
            self.actor.bias.zero_()

    def features(self, observation: Any) -> Features:
        raise NotImplementedError

    def mirrored(self, observation: Any) -> Any:
        """The observation in a world whose left and right are swapped."""
        raise NotImplementedError

    def limits(self, observation: Any) -> Tensor:
        """The greatest (v, omega), for each row or for all."""
        raise NotImplementedError

    def encode(self, features: Features) -> Tensor:
        raise NotImplementedError

    def hidden_matrices(self) -> list[nn.Parameter]:
        """The weights that neither read the input nor give the output."""
        raise NotImplementedError

    def forward(self, features: Features) -> tuple[Tensor, Tensor]:
        """(N, 2, 2) concentrations, by axis and then as (alpha, beta); and (N,) values."""
        encoded = self.encode(features)
        concentrations = 1 + self.actor(encoded).clamp(max=MOST_LOG_CONCENTRATION).exp()
        return concentrations.unflatten(1, (2, 2)), self.critic(encoded)[:, 0]

    def act(self, observation: Any) -> Tensor:
        """The mean action, in m/s and rad/s."""
        concentrations = self(self.features(observation))[0]
        return (2 * concentrations[..., 0] / concentrations.sum(2) - 1) * self.limits(observation)


def betas(concentrations: Tensor) -> Beta:
    return Beta(concentrations[..., 0], concentrations[..., 1], validate_args=False)

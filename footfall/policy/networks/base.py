"""What every network gives: two independent Betas over (v, omega), and a value."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.distributions import Beta

from footfall.perception.precision import has_fast_bfloat16

type Features = dict[str, Tensor]
"""All that follows from an observation without any weight. It is computed once, however many epochs use it."""

MOST_CONCENTRATION, NEW_BLUNTNESS = 400.0, 4.5  # a new network has a concentration near 4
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
        encoded = self._encoded(features)
        # Where a Beta peaks and how sharply are separate outputs, so that learning one does not upset the other.
        peak, sharpness = self.actor(encoded).chunk(2, dim=1)
        total = MOST_CONCENTRATION * (sharpness - NEW_BLUNTNESS).sigmoid()
        return 1 + total[..., None] * torch.stack([peak, -peak], 2).sigmoid(), self.critic(encoded)[:, 0]

    def act(self, observation: Any) -> Tensor:
        """The likeliest action, in m/s and rad/s. The mean one would never be at full speed."""
        peak = self.actor(self._encoded(self.features(observation)))[:, :2]
        return (2 * peak.sigmoid() - 1) * self.limits(observation)

    def _encoded(self, features: Features) -> Tensor:
        weight = self.actor.weight
        with torch.autocast(weight.device.type, torch.bfloat16, enabled=fast_dtype(weight) == torch.bfloat16):
            return self.encode(features).to(weight.dtype)


def fast_dtype(weight: Tensor) -> torch.dtype:
    """bfloat16 in place of float32, where the device has it."""
    return torch.bfloat16 if weight.dtype == torch.float32 and has_fast_bfloat16(weight.device) else weight.dtype


def betas(concentrations: Tensor) -> Beta:
    return Beta(concentrations[..., 0], concentrations[..., 1], validate_args=False)


def each_part(function: Callable[..., Any], *observations: Any) -> Any:
    """Of observations that are all one array, or all dicts of arrays."""
    if isinstance(first := observations[0], dict):
        return {name: function(*(each[name] for each in observations)) for name in first}
    return function(*observations)

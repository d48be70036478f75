"""The realised step, from the latents before and after it."""

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, softplus

from footfall.worldmodel.networks.layers import GIST, gist, mlp
from footfall.worldmodel.networks.matching import Matcher
from footfall.worldmodel.settings import Shape

LEAST_DEVIATION = 0.05


class InverseDynamics(nn.Module):
    """A Gaussian over the step, from a latent and its change. It never sees the command.

    Unless it is plain, it also matches the patches of frames that were observed. Imagined frames have none.
    """

    def __init__(self, shape: Shape, grid: int) -> None:
        super().__init__()
        width = shape.inverse_width
        self.before, self.change = gist(shape, grid**2), gist(shape, grid**2)
        self.matcher = None if shape.plain_inverse else Matcher(grid, shape.latent_width, width)
        self.first, self.rest = nn.Linear(2 * GIST, width), mlp(width, width, 2, 6)

    def forward(self, latent: Tensor, successor: Tensor, matches: Tensor | float = 0.0) -> tuple[Tensor, Tensor]:
        """The (..., 3) mean and standard deviation."""
        hidden = self.first(torch.cat([self.before(latent), self.change(successor - latent)], -1))
        mean, spread = self.rest(gelu(hidden + matches)).float().chunk(2, -1)
        return mean, LEAST_DEVIATION + softplus(spread)

    def observed(self, patches: Tensor, latents: Tensor) -> tuple[Tensor, Tensor]:
        """Likewise for the T - 1 steps between (B, T, ...) frames."""
        return self(latents[:, :-1], latents[:, 1:], self.matcher(patches, latents) if self.matcher else 0.0)

    def imagined(self, latents: Tensor) -> Tensor:
        """The (B, T - 1, 3) likeliest steps between (B, T, ...) latents."""
        return self(latents[:, :-1], latents[:, 1:])[0]

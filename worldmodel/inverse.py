"""The realised step, from the latents before and after it."""

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, softplus

from .layers import GIST, gist, mlp
from .settings import PATCHES, Shape

NEAR = 0.02  # patches whose mean squared difference is less than this are alike
LEAST_DEVIATION = 0.1  # or the easy transitions would take all of the likelihood's gradient


class InverseDynamics(nn.Module):
    """A Gaussian over the step, from a latent and its change. It never sees the command.

    Unless it is plain, an observed transition also gives it the distance from each patch to each of the next frame.
    Motion shows in that table at once, and a network is slow to discover it. An imagined latent is a mean over
    futures, whose patches match nothing, so it gets no table.
    """

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        width = shape.inverse_width
        self.before, self.change = gist(shape), gist(shape)
        self.table = None if shape.plain_inverse else nn.Linear(PATCHES**2, width)
        self.first, self.rest = nn.Linear(2 * GIST, width), mlp(width, width, 2, 6)

    def forward(self, latent: Tensor, successor: Tensor, observed: bool) -> tuple[Tensor, Tensor]:
        """The (..., 3) mean and standard deviation."""
        hidden = self.first(torch.cat([self.before(latent), self.change(successor - latent)], -1))
        if observed and self.table:
            squares = latent.square().sum(-1)[..., None] + successor.square().sum(-1)[..., None, :]
            apart = (squares - 2 * latent @ successor.mT).flatten(-2) / latent.shape[-1]
            hidden = hidden + self.table((apart + NEAR).log())
        mean, spread = self.rest(gelu(hidden)).chunk(2, -1)
        return mean, LEAST_DEVIATION + softplus(spread)

    def along(self, latents: Tensor, observed: bool) -> Tensor:
        """The (B, T - 1, 3) likeliest steps between (B, T, 16, latent_width) latents."""
        return self(latents[:, :-1], latents[:, 1:], observed)[0]

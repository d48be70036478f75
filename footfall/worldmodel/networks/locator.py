"""Where another picture was taken, as seen from this one. It lets an image goal be driven to like a position."""

import torch
from torch import Tensor, nn
from torch.nn.functional import pad, softplus

from footfall.worldmodel.moves import LIMITS
from footfall.worldmodel.networks.layers import mlp, surprise
from footfall.worldmodel.networks.matching import Matcher

WIDTH = 128
LEAST_DEVIATION_M = 0.03


class Locator(nn.Module):
    """It learns from pairs of a window's frames, so it knows distances of up to about 3 m."""

    def __init__(self, grid: int) -> None:
        super().__init__()
        self.matcher, self.head = Matcher(grid, 0, WIDTH), nn.Sequential(nn.GELU(), mlp(WIDTH, WIDTH, 2, 3))

    def forward(self, patches: Tensor) -> tuple[Tensor, Tensor]:
        """For (B, T, patches, 384), the (B, T - 1, 2) place of each frame from the one before, and its deviation."""
        place, spread = self.head(self.matcher(patches, patches[..., :0])).float().tensor_split([2], -1)
        return place, LEAST_DEVIATION_M + softplus(spread)

    def loss(self, patches: Tensor, realised: Tensor) -> Tensor:
        """The likelihood of a window's frames in a random order, weighted by its deviation."""
        order = torch.randperm(patches.shape[1])
        steps = pad(realised * realised.new_tensor(LIMITS), (0, 0, 1, 0))
        heading = torch.polar(torch.ones_like(steps[..., 2]), steps[..., 2].cumsum(1))
        places = (torch.complex(steps[..., 0], steps[..., 1]) * heading.roll(1, 1)).cumsum(1)
        truth = torch.view_as_real(places[:, order].diff(dim=1) / heading[:, order[:-1]])
        place, deviation = self(patches[:, order])
        return surprise(truth, place, deviation, beta=1.0)

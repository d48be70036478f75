"""How the picture moved between two frames, from which of their patches match."""

import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm

from footfall.worldmodel.settings import PATCH_WIDTH

DESCRIPTOR, CHANNELS = 64, 64
ROWS_APART = 2  # the farthest that a patch is looked for, up or down. Sideways it is half of the picture
CONTRAST = 3.0  # how sharply the best matches stand out


class Matcher(nn.Module):
    """Each patch is compared with its neighbours in the next frame, and convolutions read the comparisons.

    Motion shows in those at once. A network that is given the two latents alone is slow to discover it.
    """

    neighbours: Tensor

    def __init__(self, grid: int, latent_width: int, outputs: int) -> None:
        super().__init__()
        self._grid, self.describe = grid, nn.Linear(PATCH_WIDTH, DESCRIPTOR)
        self.register_buffer("neighbours", _neighbours(grid), persistent=False)
        self.read = nn.Sequential(
            nn.Conv2d(len(self.neighbours) // grid**2 + 2 * latent_width, CHANNELS, 1),
            nn.BatchNorm2d(CHANNELS),
            nn.GELU(),
            nn.Conv2d(CHANNELS, CHANNELS, 3, 2, 1),
            nn.BatchNorm2d(CHANNELS),
            nn.GELU(),
            nn.Flatten(),
            nn.Linear(CHANNELS * grid**2 // 4, outputs),
        )

    def forward(self, patches: Tensor, latents: Tensor) -> Tensor:
        """(B, T - 1, outputs) from (B, T, patches, 384) standardised features and their latents."""
        descriptors = layer_norm(self.describe(patches), (DESCRIPTOR,))
        alike = (descriptors[:, :-1] @ descriptors[:, 1:].mT).flatten(0, 1).flatten(1)
        near = alike.gather(1, self.neighbours.clamp(min=0).expand(len(alike), -1)) * (self.neighbours >= 0)
        matches = CONTRAST * (near * (CONTRAST / DESCRIPTOR) - CONTRAST).exp()
        both = torch.cat([latents[:, :-1], latents[:, 1:]], -1).flatten(0, 1)
        by_patch = torch.cat([matches.unflatten(1, (self._grid**2, -1)), both.to(matches.dtype)], -1)
        planes = by_patch.unflatten(1, (self._grid, self._grid)).permute(0, 3, 1, 2)
        return self.read(planes).unflatten(0, (len(patches), -1))


def _neighbours(grid: int) -> Tensor:
    """For each patch and offset, the place of that pair among all pairs. Off the picture, it is -1."""
    offsets = (torch.arange(-reach, reach + 1) for reach in (ROWS_APART, grid // 2))
    row, column, down, right = torch.cartesian_prod(torch.arange(grid), torch.arange(grid), *offsets).T
    inside = (row + down >= 0) & (row + down < grid) & (column + right >= 0) & (column + right < grid)
    return torch.where(inside, ((row * grid + column) * grid + row + down) * grid + column + right, -1)

"""Two ways to cut the local map into tokens.

Each gives the (tokens, length) indices of its cells in the flattened map, padded with the index past its end; and the
(tokens, pairs) angles of the rotary encoding.
"""

import math

import torch
from torch import Tensor

from footfall.state.observation import MAP_CELLS, MAP_CENTRE

CONES, CONE_CELLS = 180, 183
PATCH_CELLS = 20


def cones(pairs: int) -> tuple[Tensor, Tensor]:
    """The cells within 10 m, near to far, in cones that go anticlockwise from straight ahead."""
    offsets = torch.arange(MAP_CELLS, dtype=torch.float64) - MAP_CENTRE
    ahead, left = (axis.flatten() for axis in torch.meshgrid(offsets, offsets, indexing="ij"))
    squared, cone = ahead**2 + left**2, (torch.atan2(left, ahead) / math.tau * CONES).floor() % CONES
    by_distance = squared.argsort(stable=True)[: int((squared <= (MAP_CELLS / 2) ** 2).sum())]
    cells = torch.full((CONES, CONE_CELLS), MAP_CELLS**2)
    for index, row in enumerate(cells):
        own = by_distance[cone[by_distance] == index]
        row[: len(own)] = own
    # Whole numbers of turns, so that the last cone is the first one's neighbour.
    harmonics = torch.logspace(-1, math.log2(CONES / 4), pairs, base=2).floor()
    return cells, (torch.arange(CONES)[:, None] + 0.5) * (math.tau / CONES) * harmonics


def patches(pairs: int) -> tuple[Tensor, Tensor]:
    """Squares of 2 m. Half of the pairs turn with the row, and half with the column."""
    side = MAP_CELLS // PATCH_CELLS
    cells = torch.arange(MAP_CELLS**2).view(side, PATCH_CELLS, side, PATCH_CELLS).transpose(1, 2)
    places = torch.cartesian_prod(*[torch.arange(side) - (side - 1) / 2] * 2)
    return cells.reshape(side**2, -1), (places[..., None] * torch.logspace(-1.5, 0.2, pairs // 2)).flatten(1)

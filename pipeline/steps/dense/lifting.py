"""Lifting walkability with dense depth: every pixel becomes a point, and a cell takes the mean score of its points."""

import numpy as np
import torch
from torch.nn.functional import pad

from footfall.pipeline.settings import Lifting
from footfall.pipeline.steps.dense.cameras import read_pixels
from footfall.pipeline.steps.dense.depth import Depth
from footfall.pipeline.steps.detection import Detections
from footfall.pipeline.steps.ground.stage import Ground
from footfall.pipeline.steps.map.lifting import FARTHEST_M, Evidence
from footfall.pipeline.steps.walkability import Walkability
from footfall.schemas import CELL_M
from footfall.schemas.ground_map import WALKABLE

STRIDE = 2  # depth pixels. At 8 m that is still two points across a cell
BATCH = 10  # frames
HEADROOM_M = 1.5  # awnings and boughs above this are in no robot's way
DEPTH_EDGE = 0.08  # a pixel that differs from the next by this share floats between a thing and what is behind it
RAISED_M, RAISED_WEIGHT = 0.2, 50  # ground that shows under a bench or a car must not outvote it
BAND_CELLS = 3


def lift_depth(
    people: Detections, ground: Ground, depth: Depth, walkability: Walkability, settings: Lifting
) -> Evidence:
    depth = depth.scaled_to(ground)
    grid = depth.grid(STRIDE)
    sane = np.flatnonzero(np.abs(ground.centre[walkability.frame]).max(1) < FARTHEST_M - settings.map_range_m)
    rows = [(np.empty(0, np.int32), np.empty((0, 2), np.int16), np.empty(0, np.uint8))]
    for start in range(0, len(sane), BATCH):
        frames = walkability.frame[sane[start : start + BATCH]]
        score = depth.tensor(read_pixels(walkability.score[sane[start : start + BATCH]], grid))
        # The boxes of the frame before count too, or whoever is missed once would leave a post in the map.
        nobody = [people.clear(frame, depth.size) & people.clear(max(frame - 1, 0), depth.size) for frame in frames]
        clear = depth.tensor(read_pixels(np.array(nobody), grid))
        views = _Views(ground, depth, frames, settings.map_range_m)
        cells = views.bin(score, clear)
        cells[views.behind_obstacles(cells, clear & (score < WALKABLE / 2))] = 0

        told = ~cells.isnan()
        index = told.nonzero().cpu().numpy()
        cell = views.first[index[:, 0]] + index[:, 1:]
        values = cells[told].round().byte().cpu().numpy()
        rows.append((frames[index[:, 0]].astype(np.int32), cell.astype(np.int16), values))
    return Evidence(*map(np.concatenate, zip(*rows, strict=True)))


class _Views:
    """B frames, each with a square of S by S cells round its camera. Points are counted from the square's corner."""

    def __init__(self, ground: Ground, depth: Depth, frames: np.ndarray, range_m: float) -> None:
        reach = int(range_m / CELL_M) + 1
        self.first = np.floor(ground.centre[frames, :2] / CELL_M).astype(int) - reach
        self._side, self._range_m = 2 * reach + 1, range_m
        self._lens, self._depth, self._frames = ground.lens, depth, depth.tensor(frames)
        self._rotation = depth.tensor(ground.rotation[frames])
        self._centre = depth.tensor(ground.centre[frames] - np.pad(self.first * CELL_M, ((0, 0), (0, 1))))
        self._rays = depth.tensor(ground.lens.rays(depth.grid(STRIDE)).reshape(-1, 3).T)

    def bin(self, score: torch.Tensor, clear: torch.Tensor) -> torch.Tensor:
        """(B, S, S) mean scores, from (B, h, w) pixels. NaN where no point fell."""
        depth_m = _without_edges(self._depth.thinned(1, self._frames))
        x, y, z = (self._rotation @ self._rays * depth_m.flatten(1)[:, None]).unbind(1)
        height_m = z + self._centre[:, 2:]
        kept = clear.flatten(1) & (x * x + y * y < self._range_m**2) & (height_m < HEADROOM_M)
        weight = torch.where(height_m > RAISED_M, RAISED_WEIGHT, 1)
        column, row = (((each + self._centre[:, axis, None]) / CELL_M).long() for axis, each in enumerate((x, y)))
        # One more bin takes the points that are dropped. Integers add up alike in any order, as a GPU needs.
        index = torch.where(kept, column * self._side + row, self._side**2)
        total, count = (
            index.new_zeros(len(index), self._side**2 + 1).scatter_add_(1, index, each)[:, :-1]
            for each in (weight * score.flatten(1), weight)
        )
        return (total / count).unflatten(1, (self._side, self._side))

    def behind_obstacles(self, cells: torch.Tensor, obstacle: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """The cells near a blocked one that a (B, h, w) pixel of an obstacle hides.

        Depth shows only a wall's face, which is one cell thick, and a robot drives through anything so thin.
        """
        near = _grown(cells < WALKABLE / 2, BAND_CELLS) & cells.isnan()
        view, *cell = near.nonzero().unbind(1)
        offset = pad((torch.stack(cell, 1) + 0.5) * CELL_M, (0, 1)) - self._centre[view]
        point = (offset[:, :, None] * self._rotation[view]).sum(1)
        pixel = self._lens.focal_px * point[:, :2] / point[:, 2:] + self._depth.tensor(self._lens.centre)
        share = (pixel + 0.5) / pixel.new_tensor(self._lens.size)
        shown = (point[:, 2] > 0) & ((share >= 0) & (share < 1)).all(1)

        column, row = (torch.where(shown[:, None], share, 0) * pixel.new_tensor(obstacle.shape[:0:-1])).long().T
        hidden = shown & obstacle[view, row, column] & (self._depth.sample(self._frames[view], pixel) < point[:, 2])
        return tuple(each[hidden] for each in (view, *cell))


def _without_edges(depth_m: torch.Tensor) -> torch.Tensor:
    """Every STRIDE-th depth, and NaN where it is on a jump."""
    kept = depth_m[:, ::STRIDE, ::STRIDE].clone()
    below, right = depth_m[:, 1::STRIDE, ::STRIDE], depth_m[:, ::STRIDE, 1::STRIDE]
    for neighbour in (below, right):
        own = kept[:, : neighbour.shape[1], : neighbour.shape[2]]
        own.masked_fill_((neighbour - own).abs_() > DEPTH_EDGE * own, torch.nan)
    return kept


def _grown(cells: torch.Tensor, by: int) -> torch.Tensor:
    """(B, S, S) cells and all those within so many steps, across or along."""
    for _ in range(by):
        around = pad(cells, (1, 1, 1, 1))
        cells = cells | around[:, 2:, 1:-1] | around[:, :-2, 1:-1] | around[:, 1:-1, 2:] | around[:, 1:-1, :-2]
    return cells

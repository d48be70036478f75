"""The map as a running average of what each frame saw."""

import math
from typing import Any

import numpy as np

from footfall.schemas.ground_map import WALKABLE
from footfall.state.compiled import compiled, rule


class MapFusion:
    """A patch of world cells. The first look at a cell sets it; each later one moves it by `rate`."""

    def __init__(self, origin_cell: np.ndarray, shape: np.ndarray, rate: float) -> None:
        self.origin_cell, self.rate = origin_cell, rate
        self.values = np.full(shape, np.nan, np.float32)  # indexed [x, y], from 0 to WALKABLE; NaN until seen

    def fold(self, cell: np.ndarray, score: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Take in one frame's scores for (N, 2) different cells. Returns those whose stored value changed, and it."""
        index = tuple((cell - self.origin_cell).T)
        old = self.values[index]
        new = self.values[index] = np.where(np.isnan(old), score, _moved(old, score, self.rate))
        changed = _stored(new) != _stored(old)
        return cell[changed], _stored(new[changed]).astype(np.uint8)

    def fold_all(self, scores: np.ndarray) -> None:
        """Take in one frame's score for every cell of the patch: NaN for those that it did not see."""
        compiled(_blend_into)(self.values.ravel(), scores.ravel(), self.rate)

    def move_to(self, origin_cell: np.ndarray) -> None:
        """Roll the patch over the world. What it leaves is forgotten."""
        self.values = cropped(self.values, origin_cell - self.origin_cell, self.values.shape)
        self.origin_cell = origin_cell


def cropped(values: np.ndarray, corner: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The part of a grid that starts at an index, with NaN wherever it reaches beyond the grid."""
    low, high = np.clip(corner, 0, values.shape), np.clip(corner + shape, 0, values.shape)
    part = np.full(shape, np.nan, np.float32)
    if (low < high).all():
        (x, y), (end_x, end_y) = low - corner, high - corner
        part[x:end_x, y:end_y] = values[low[0] : high[0], low[1] : high[1]]
    return part


@rule
def _moved(old: Any, score: Any, rate: float) -> Any:
    return old + rate * (score - old)


@rule
def _blend_into(values: np.ndarray, scores: np.ndarray, rate: float) -> None:
    for cell in range(len(values)):
        old, score = values[cell], scores[cell]
        values[cell] = score if math.isnan(old) else old if math.isnan(score) else _moved(old, score, rate)


def _stored(values: np.ndarray) -> np.ndarray:
    """Fifty-two levels, so that a value that creeps towards its end does not fill the log of changes."""
    step = WALKABLE / 51
    return np.round(values / step) * step

"""The map as a running average of what each frame saw."""

import numpy as np

from ..schemas.ground_map import WALKABLE


class MapFusion:
    """A fixed patch of world cells. The first look at a cell sets it; each later one moves it by `rate`."""

    def __init__(self, origin_cell: np.ndarray, shape: np.ndarray, rate: float) -> None:
        self.origin_cell, self.rate = origin_cell, rate
        self.values = np.full(shape, np.nan, np.float32)  # indexed [x, y], from 0 to WALKABLE; NaN until seen

    def fold(self, cell: np.ndarray, score: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Take in one frame's scores for (N, 2) different cells. Returns those whose stored value changed, and it."""
        index = tuple((cell - self.origin_cell).T)
        old = self.values[index]
        new = self.values[index] = np.where(np.isnan(old), score, old + self.rate * (score - old))
        changed = _stored(new) != _stored(old)
        return cell[changed], _stored(new[changed]).astype(np.uint8)


def _stored(values: np.ndarray) -> np.ndarray:
    """Fifty-two levels, so that a value that creeps towards its end does not fill the log of changes."""
    step = WALKABLE / 51
    return np.round(values / step) * step

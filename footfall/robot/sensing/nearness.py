"""Which points are near which. SciPy has all of this, and would be a third more to install on a robot."""

import lap
import numpy as np
from numpy.typing import ArrayLike

from footfall.state.compiled import kernel


def distances(these: np.ndarray, those: np.ndarray) -> np.ndarray:
    """(N, M) between (N, 2) and (M, 2) points."""
    return np.sqrt((these[:, :1] - those[:, 0]) ** 2 + (these[:, 1:] - those[:, 1]) ** 2)


def matches(these: list[np.ndarray], those: np.ndarray, reach_m: ArrayLike) -> list[tuple[int, int]]:
    """The Hungarian pairing of two sets of points by distance. Each of the first looks only as far as its reach."""
    to_spare_m = np.reshape(reach_m, (-1, 1)) - distances(np.reshape(these, (-1, 2)), those)
    if not to_spare_m.size:
        return []
    columns = lap.lapjv(-to_spare_m.clip(0), extend_cost=True)[1]
    return [(row, column) for row, column in enumerate(columns) if column >= 0 and to_spare_m[row, column] > 0]


def pairs_within(points: np.ndarray, reach_m: float) -> np.ndarray:
    """The (P, 2) indices of the (N, 2) points that are so near to each other."""
    order = np.argsort(points[:, 0], kind="stable")
    swept = np.ascontiguousarray(points[order], float)
    pairs = np.empty((_sweep(swept, reach_m, np.empty((0, 2), int)), 2), int)
    _sweep(swept, reach_m, pairs)
    return order[pairs]


@kernel(nogil=True)
def _sweep(points: np.ndarray, reach_m: float, pairs: np.ndarray) -> int:
    """Counts the pairs of points that are in order of x, and writes as many as there is room for."""
    count = 0
    for one in range(len(points)):
        for other in range(one + 1, len(points)):
            across, along = points[other, 0] - points[one, 0], points[other, 1] - points[one, 1]
            if across > reach_m:
                break
            if across**2 + along**2 <= reach_m**2:
                if count < len(pairs):
                    pairs[count, 0], pairs[count, 1] = one, other
                count += 1
    return count

import numpy as np
import pytest

from footfall.schemas import GroundMap
from footfall.state.compiled import compiled
from footfall.state.footprint import collides
from footfall.state.tiles import UNSEEN, TiledMap, cell_at


@pytest.mark.parametrize("seed", range(5))
def test_no_frame_of_the_tiles_differs_from_the_log(seed):
    random = np.random.default_rng(seed)
    rows, corner = 600 * seed, random.integers(-60, 60, 2)
    cells = corner + random.integers(0, 40, (rows, 2))
    log = GroundMap(np.sort(random.integers(1, 9, rows)), cells, random.integers(0, 256, rows))
    tiled, points = TiledMap.of(log), (corner + random.uniform(-20, 60, (300, 2))) / 10
    for frame in range(10):
        found = np.array([compiled(cell_at)(tiled.at(frame), *point) for point in points])
        np.testing.assert_allclose(np.where(found == UNSEEN, np.nan, found / 255), log.walkability(frame, points), 1e-6)


def test_a_wall_stops_nobody_before_it_is_seen_or_beside_it():
    wall = np.argwhere(np.ones((10, 40))) + np.array([0, -20])
    log = GroundMap(np.full(len(wall), 5), wall, np.zeros(len(wall)))
    xy, yaw = np.array([[0.5, 0], [0.5, 0], [-0.18, 0], [-0.22, 0]]), np.array([0, 0, 0, np.pi / 2])
    assert collides(log, np.array([4, 5, 5, 5]), xy, yaw).tolist() == [False, True, True, False]

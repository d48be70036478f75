import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from footfall.schemas import GroundMap
from footfall.schemas.packing import pack_map, unpack_map

cells = st.tuples(st.integers(-3, 3), st.integers(-3, 3))
logs = st.lists(st.tuples(st.integers(0, 4), cells, st.integers(0, 255)), max_size=60).map(
    lambda rows: sorted(rows, key=lambda row: row[0])
)
POINTS = np.random.default_rng(0).uniform(-0.5, 0.5, (400, 2))


@settings(derandomize=True, deadline=None, database=None)
@given(logs, st.integers(0, 5))
def test_a_frame_shows_every_earlier_change_and_no_later_one(log, frame):
    ground = GroundMap([row[0] for row in log], np.reshape([row[1] for row in log], (-1, 2)), [row[2] for row in log])
    known = {cell: value / 255 for when, cell, value in log if when <= frame}
    expected = [known.get((math.floor(x / 0.1), math.floor(y / 0.1)), math.nan) for x, y in POINTS]
    for candidate in (ground, unpack_map(*pack_map(ground))):
        np.testing.assert_allclose(candidate.walkability(frame, POINTS), expected, atol=1e-6)


def test_a_static_map_is_not_transposed_or_shifted():
    values = [[0.0, 1.0, np.nan], [0.2, 0.4, 0.6]]
    ground = GroundMap.from_grid(values, origin_xy=(-0.3, 0.7))
    np.testing.assert_allclose(ground.walkability(0, [[-0.25, 0.85], [-0.15, 0.75], [-0.25, 0.95]]), [1, 0.2, np.nan])
    np.testing.assert_allclose(ground.grid(9).values, values)
    assert ground.grid(9).extent == pytest.approx((-0.3, -0.1, 0.7, 1.0))


def test_wild_points_do_not_wrap_onto_the_map():
    ground = GroundMap.from_grid(np.ones((4, 4)), (0, 0))
    assert np.isnan(ground.walkability(0, [[np.nan, 0], [np.inf, 0], [1e300, 0], [-0.05, 0.05]])).all()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: GroundMap([1, 0], [[0, 0], [0, 1]], [0, 0]), "decrease"),
        (lambda: GroundMap([0], [[0.5, 0]], [0]), "not a valid int32"),
        (lambda: GroundMap([0], [[0, 0]], [256]), "not a valid uint8"),
        (lambda: GroundMap([0], [[0, 0]], [0.7]), "not a valid uint8"),
        (lambda: GroundMap([0, 0], [[0, 0], [900_000, 900_000]], [0, 0]), "extent"),
        (lambda: GroundMap.from_grid([[255]], (0, 0)), "from 0"),
        (lambda: GroundMap.empty().walkability(-1, [[0, 0]]), "negative"),
        (lambda: GroundMap.empty().walkability(0, [0, 0]), "shape"),
    ],
)
def test_a_mistake_does_not_become_a_wrong_map(make, message):
    with pytest.raises(ValueError, match=message):
        make()

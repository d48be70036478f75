from cmath import rect

import numpy as np

from footfall.sim.scenes.fields import NO_ROUTE, NODE_M, REACH_M, Box, depth_inside, downhill, route_costs

SHAPE = 90, 70
NODES = (np.arange(SHAPE[0])[:, None] + 1j * np.arange(SHAPE[1])) * NODE_M


def test_a_turned_box_is_as_far_away_as_the_nearest_point_of_its_outline():
    rng = np.random.default_rng(0)
    for _ in range(5):
        box = Box(9 + 7j, *rng.uniform(0.5, 6, 2), rect(1, rng.uniform(0, 6)))
        corners = np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j, 1 + 1j])
        square = np.interp(np.linspace(0, 4, 801), range(5), corners)
        outline = box.centre + box.along * (square.real * box.length_m + 1j * square.imag * box.width_m) / 2
        depth = depth_inside([box], 0j, SHAPE)
        np.testing.assert_allclose(abs(depth), abs(NODES[..., None] - outline).min(-1).clip(max=REACH_M), atol=0.02)
        assert abs((depth > 0).sum() * NODE_M**2 / (box.length_m * box.width_m) - 1) < 0.1


def test_routes_in_the_open_favour_no_heading():
    exit_at = 9 + 7j
    costs = route_costs(np.full(SHAPE, REACH_M), abs(NODES - exit_at) < 1, 0.5)
    np.testing.assert_allclose(costs[1:-1, 1:-1], (abs(NODES - exit_at) - 1).clip(0)[1:-1, 1:-1], atol=0.3)
    for angle in np.linspace(0, 6, 13):
        assert abs(np.angle(downhill(costs, exit_at + rect(5, angle)) / -rect(1, angle))) < 0.06


def test_a_route_goes_round_a_wall_and_never_through_it():
    def cost_behind(wall):
        return route_costs(-depth_inside([wall], 0j, SHAPE), abs(NODES - (5 + 2j)) < 0.1, 0.01)[65, 10]

    assert 2 * np.hypot(3.5, 6) + 1 - 0.5 < cost_behind(Box(9 + 0j, 1, 16)) < 2 * np.hypot(3.5, 6) + 1 + 1
    assert cost_behind(Box(9 + 0j, 1, 60)) == NO_ROUTE

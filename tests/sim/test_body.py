"""Round robots, and those that may back up only slowly."""

import numpy as np
import pytest
import shapely

from footfall.robot.control.shaping import scaled
from footfall.robot.settings import NavigatorSettings
from footfall.sim.core.world import Outcome
from footfall.sim.settings import EVALUATION
from footfall.sim.simulator import Simulator
from footfall.sim.source import Source
from footfall.state.footprint import gap_to, pose_of
from footfall.state.observation import compact_layout

from .made_up import episode


@pytest.mark.parametrize("seed", range(5))
def test_the_gap_is_that_to_a_rounded_rectangle(seed):
    random = np.random.default_rng(seed)
    (length_m, width_m), roundness, points = random.uniform(0.3, 1, 2), random.random(), random.uniform(-1, 1, (50, 2))
    corner_m = roundness * min(length_m, width_m) / 2
    outline = shapely.box(-length_m / 2, -width_m / 2, length_m / 2, width_m / 2).buffer(-corner_m).buffer(corner_m, 64)

    gaps_m = [gap_to(pose_of(0, 0, 0), length_m, width_m, x, y, roundness) for x, y in points]

    np.testing.assert_allclose(gaps_m, shapely.distance(outline, shapely.points(points)), atol=1e-3)


@pytest.mark.parametrize(("roundness", "outcome"), [(0, Outcome.PERSON_COLLISION), (1, Outcome.RUNNING)])
def test_a_disc_can_spin_where_a_box_cannot(roundness, outcome):
    settings = EVALUATION.changed(length_m=0.8, width_m=0.8, roundness=roundness, observation="compact")
    simulator = Simulator(Source(episode(people=[(2.4, 0.7, 0, 0)])), 1, settings)
    simulator.reset(0)
    assert max(simulator.step([[0, 2]]).outcome[0] for _ in range(8)) == outcome


def test_backing_up_has_its_own_limit_and_the_policy_is_told():
    settings = EVALUATION.changed(max_reverse_mps=0.2, roundness=0.5, tell_body=True, observation="compact")
    simulator = Simulator(Source(episode()), 2, settings)
    simulator.reset(0)

    step = simulator.step([[-1, 0], [1, 0]])

    assert simulator.world.robots["v"].tolist() == [-0.2, 1]
    np.testing.assert_allclose(step.observation[:, compact_layout(settings.sight)["body"]], [[0.2, 0.5]] * 2)
    assert scaled((-0.4, 1.0), NavigatorSettings(max_reverse_mps=0)) == (0, 1)

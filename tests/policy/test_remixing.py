import numpy as np
import pytest

from footfall.policy.training.remixing import PACES, remixed

from ..sim.made_up import episode


@pytest.mark.parametrize("seed", range(6))
def test_a_borrowed_crowd_walks_along_this_clips_bend_at_a_pace_that_fits_its_steps(seed):
    bend, lender = episode(turn=0.06), episode(people=[(at, 1, 1, 0, 8 * at - 30, 8 * at) for at in range(4, 14)])

    people = remixed(bend, lender, np.random.default_rng(seed)).people.to_pandas()

    assert people.track_id.nunique() >= 1
    assert (abs(np.hypot(people.x, people.y - 20) - 20) < 1.5).all()  # the bend's radius is 20 m
    assert PACES[0] <= np.hypot(people.vx, people.vy).mean() <= PACES[1]
    steps = people.groupby("track_id")[["x", "y"]].diff().dropna()
    np.testing.assert_allclose(10 * steps, people.loc[steps.index, ["vx", "vy"]], atol=1e-3)


def test_nobody_is_borrowed_into_a_wall():
    walls = episode(boxes=[(0, -100, 400, 5, 15, 0), (0, -100, 400, -15, -5, 0)])
    lender = episode(people=[(8, side, 1, 0, 50, 80) for side in (1, 0, -1)])
    sides = [remixed(walls, lender, np.random.default_rng(seed)).people.xy[:, 1] for seed in range(8)]
    assert len(np.concatenate(sides)) and abs(np.concatenate(sides)).max() < 0.1

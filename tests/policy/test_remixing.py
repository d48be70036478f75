import numpy as np
import pytest

import footfall
from footfall.policy.training.curriculum import Curriculum
from footfall.policy.training.remixing import PACES, remixed

from ..sim.made_up import episode, write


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


@pytest.mark.parametrize(("length", "tasks"), [(240, 50), (20, 1)], ids=["a street", "too little ground"])
def test_training_on_video_starts_anywhere_if_it_can_and_says_how_it_began(tmp_path, length, tasks):
    for split in ("train", "val"):
        walk = episode(split, people=[(9, 1, -1, 0, 30, 60)], boxes=[(0, 0, length, -20, 20, 255)])
        write(tmp_path / "walks", [walk], split, "video")
    small = {"mix": "as-given", "envs": 16, "horizon": 4, "steps": 1, "without_ray": True}

    run = footfall.train(tmp_path / "walks", out=tmp_path / "run", from_="pretrained", **small)

    curriculum = Curriculum([tmp_path / "walks"], run.recipe)
    assert (len(curriculum.training[0][0].clips), curriculum.validation_tasks("video")) == (25, tasks)
    assert f"It began as pretrained; validation success {run.progress.first_validation['video']:.1%} video" in str(run)

import math
from dataclasses import replace

import numpy as np
import pytest

from footfall.sim.source import Source
from footfall.sim.stepper import StepRules
from footfall.worldmodel.evaluation.rollouts import Trial
from footfall.worldmodel.planner import Planner
from footfall.worldmodel.planning.routes import shortest_way_m
from footfall.worldmodel.settings import Planning
from tests.sim.made_up import episode, patches

IMAGES = np.random.default_rng(0).integers(256, size=(6, 60, 80, 3), dtype=np.uint8)
GOALS = np.random.default_rng(0).uniform(-5, 5, (6, 2))
WALL = (0, 80, 88, -30, 30, 0)
POCKET = [WALL, (0, 60, 80, 24, 30, 0), (0, 60, 80, -30, -24, 0)]


def decide(planner, rows=range(6), kind="position"):
    goals = GOALS if kind == "position" else IMAGES[::-1]
    trips = [planner.begin(**{kind: goals[row]}, seed=row) for row in rows]
    return planner.decide(trips, IMAGES[rows], np.zeros((len(rows), 3)))


@pytest.mark.parametrize("proposer", ["cvae", "diffusion", "cem"])
@pytest.mark.parametrize(("kind", "locate"), [("position", True), ("image", True), ("image", False)])
def test_the_choice_is_the_best_safe_chunk_however_few_are_imagined(model, proposer, kind, locate):
    planner = Planner(model, math.inf, proposer, Planning(locate=locate, cem_samples=12, cem_rounds=2), thorough=True)
    planner = replace(planner, tau=np.median([each.safety_cost for each in decide(planner, kind=kind)]))
    for full, lazy in zip(decide(planner, kind=kind), decide(replace(planner, thorough=False), kind=kind), strict=True):
        kept = full.safety_cost < planner.tau
        assert lazy.chosen == full.chosen == (np.where(kept, full.task_cost, np.inf).argmin() if kept.any() else None)
        np.testing.assert_array_equal(lazy.step, full.chunks[full.chosen, 0] if kept.any() else 0)


def test_the_robot_stands_still_when_nothing_is_safe_and_ignores_its_batch(model):
    assert not any(each.step.any() for each in decide(Planner(model, 1e-6)))
    together, alone = (decide(Planner(model, math.inf), rows) for rows in (range(6), [4]))
    np.testing.assert_allclose(together[4].chunks, alone[0].chunks, atol=0.01)


def test_bad_input_is_named(model):
    planner = Planner(model, 1.0)
    trip = planner.begin(position=(1, 2))
    for call, cause in (
        (lambda: planner.act(trip, IMAGES[0] / 255, (0, 0, 0)), "RGB uint8"),
        (lambda: planner.act(trip, IMAGES[0], (0, np.nan, 0)), "a pose must be 3 finite"),
        (lambda: planner.begin(position=(1, 2, 3)), "a position must be 2"),
        (planner.begin, "either a position or an image"),
        (lambda: Planner(model, model.tau.item()), "not calibrated"),
    ):
        with pytest.raises(ValueError, match=cause):
            call()


def test_a_lasting_blockage_is_got_round_only_with_detours(model):
    source = Source([episode("open"), episode("pocket", boxes=POCKET)])
    for patience, steps, outcome in ((0, 50, "timeout"), (5, 250, "success")):
        planner = Planner(model, math.inf, planning=Planning(patience=patience))
        free, pocket = Trial(planner, "position", StepRules(max_steps=steps)).run(source).itertuples()
        assert (free.outcome, free.psc, pocket.outcome) == ("success", 1, outcome) and free.spl > 0.99


def test_subgoals_lead_along_the_walkers_bend(model):
    trial = Trial(Planner(model, math.inf), "position-subgoals", StepRules())
    (row,) = trial.run(Source(episode(turn=0.12))).itertuples()
    assert row.outcome == "success" and 0.75 < row.spl < 0.95


def test_the_shortest_way_goes_round_a_wall():
    corner_to_corner = math.hypot(6, 3.1) + 0.8 + math.hypot(6.2, 3.1)
    assert shortest_way_m(patches(WALL), 2, 15) == pytest.approx(corner_to_corner, rel=0.04)

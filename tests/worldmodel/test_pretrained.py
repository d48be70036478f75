"""The shipped model, in scenes that are nothing like those it learnt from."""

import math
from dataclasses import replace

import pytest

from footfall.sim.source import Source
from footfall.sim.stepper import StepRules
from footfall.worldmodel.evaluation.rollouts import Trial
from footfall.worldmodel.planner import Planner
from tests.sim.made_up import episode

RULES = StepRules("replay", max_steps=70)
WALLS = [(0, -20, 260, 30, 38, 0), (0, -20, 260, -38, -30, 0)]


@pytest.fixture(scope="module")
def planner():
    return Planner.load("pretrained")


def test_it_goes_round_somebody_whom_it_would_walk_into_without_the_filter(planner):
    scenes = Source([episode(f"at {x}", [(x, 0.1, 0, 0)], WALLS) for x in (6, 8, 10, 12)])
    on, off = (Trial(each, "position", RULES).run(scenes) for each in (planner, replace(planner, tau=math.inf)))
    assert set(on.outcome) == {"success"} and set(off.outcome) == {"person_collision"}


def test_it_follows_pictures_round_a_bend(planner):
    """Driving straight on would miss every goal by 1.5 m or more."""
    scenes = Source([episode(str(n), boxes=WALLS, turn=(-1) ** n * (0.016 + n / 2000)) for n in range(8)])
    assert (Trial(planner, "image-subgoals", RULES).run(scenes).outcome == "success").sum() >= 4

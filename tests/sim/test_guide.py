"""A guided robot that only ever heads for the goal that it is shown."""

import numpy as np
import pytest

import footfall
from footfall.sim.settings import EVALUATION
from footfall.sim.simulator import Simulator
from footfall.sim.source import Source

from .made_up import episode, write

OPEN = (0, -50, 250, -60, 60, 255)
YARD = [(0, 90, 95, -30, 30, 0), (0, 50, 95, 25, 30, 0), (0, 50, 95, -30, -25, 0)]


def heading_for_goal(observation):
    bearing = np.arctan2(observation["goal"][:, 1], observation["goal"][:, 0])
    return np.column_stack([1.3 * np.cos(bearing).clip(0) ** 8, 4 * bearing])


def drive(tmp_path, boxes, guided):
    walks = write(tmp_path, [episode(boxes=boxes, frames=400)])
    return footfall.evaluate(heading_for_goal, walks, guided=guided, max_steps=350).to_pandas().iloc[0]


@pytest.mark.parametrize("seen_at", [0, 60], ids=["known", "seen only from inside"])
def test_it_gets_round_a_dead_end(tmp_path, seen_at):
    boxes = [OPEN, *((seen_at, *box[1:]) for box in YARD)]
    assert [drive(tmp_path, boxes, guided).outcome for guided in (False, True)] == ["static_collision", "success"]


def test_it_keeps_to_seen_ground_where_that_is_not_far_round(tmp_path):
    bend = [(0, -10, 50, -15, 35, 255), (0, 50, 150, 15, 35, 255), (0, 150, 200, -15, 35, 255)]
    plain, guided = (drive(tmp_path, bend, each) for each in (False, True))
    assert guided.outcome == "success" and plain.unseen_path_m > 9 and guided.unseen_path_m < 1.5


@pytest.mark.parametrize("boxes", [[], [OPEN]], ids=["no map", "open ground"])
def test_with_nothing_in_the_way_the_goal_is_where_it_is(boxes):
    settings = EVALUATION.changed(starts="training", observation="compact", start_turn_rad=3)
    plain, guided = (
        Simulator(Source(episode(boxes=boxes)), 32, settings.changed(guided=each)) for each in (False, True)
    )
    np.testing.assert_array_equal(plain.reset(0).observation, guided.reset(0).observation)

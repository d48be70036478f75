"""Whole replays, against the drives that were recorded."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from footfall.api.replay import replay
from footfall.robot.ros.waypoints import thinned

from . import bags
from .yard import Yard, always, navigator_of


def through(*corners):
    return np.concatenate([np.linspace(one, other, 50) for one, other in pairwise(corners)])


def played(bag, out, **settings):
    replay("straight", [bag], out=out, video=False, **settings)
    return pd.read_csv(out / "commands.csv")


@pytest.mark.parametrize(
    ("way", "expected"),
    [
        (through((0, 0), (9.8, 0)), [(4, 0), (8, 0), (9.8, 0)]),
        (through((0, 0), (2, 0), (0, 0)), [(2, 0), (0, 0)]),
        (through((0, 0), (2, 0), (0, 0), (2, 0)), [(2, 0), (0, 0), (2, 0)]),
        (through((0, 0), (6, 0), (3, 0)), [(4, 0), (6, 0), (3, 0)]),
        (through((0, 0), (2, 0), (2, 2), (0, 2), (0, 0)), [(2, 0), (2, 2), (0, 2), (0, 0)]),
    ],
)
def test_a_waypoint_stands_wherever_the_way_turns_back(way, expected):
    np.testing.assert_allclose(thinned(way.tolist()), expected, atol=0.25)


@pytest.mark.parametrize("reach_m", [1.2, 2.5])
def test_a_drive_out_and_back_arrives_only_at_its_end(tmp_path, reach_m):
    times = np.arange(0, 4.05, 0.1)
    places = [bags.in_odom(reach_m * (1 - abs(time_s / 2 - 1)), 0) for time_s in times]
    links = [
        bags.transform(time_s, "odom", "base_footprint", (*place, 0), topic="/tf")
        for time_s, place in zip(times, places, strict=True)
    ]
    bag = bags.write_bag(tmp_path / "drive", [*links, *bags.drive(bags.laser, seconds=4)])
    table = played(bag, tmp_path / "out")
    assert table.time_s[table.stop == "arrived"].min() > 3.3


def test_a_waypoint_is_passed_while_the_lidar_is_silent():
    yard, navigator = Yard(), navigator_of(always(0))
    navigator.follow([(2, 0), (9, 0)])
    for _ in range(40):
        navigator.receive(yard.odometry())
        goal = navigator.step(yard.time_s).seen.goal
        yard.advance(1.0)
    assert goal == (9, 0)


def test_a_real_drive_among_furniture_is_followed_out_and_back_and_meets_nobody(test_data, tmp_path):
    table = played(test_data / "bags/turtlebot.bag", tmp_path / "out")
    assert table.goal_x[50] == pytest.approx(table.x.max(), abs=0.1)
    assert table.time_s[table.stop == "arrived"].min() > 20
    assert table.people.max() == 0


def test_three_real_walkers_are_tracked(test_data, tmp_path):
    people = played(test_data / "bags/walkers.bag", tmp_path / "out", odometry="none", base_frame="laser").people
    assert (people == 3).mean() > 0.8 and people.max() <= 4

"""Who is tracked by a robot whose odometry, clock and LiDAR are as imperfect as real ones."""

import numpy as np
import pytest

from footfall.robot.messages import Odometry, Scan

from .yard import ALL_ROUND, Yard, always, navigator_of

FLAWS = {
    "late stamps": {"late_s": 0.15},
    "early stamps": {"late_s": -0.08},
    "wheels that slip": {"slip": 0.2},
    "a LiDAR that takes time to go round": {"round_s": 0.1},
    "a narrow scan that loses beams": {"angles": np.linspace(-0.5, 0.5, 640), "lost": 0.1, "late_s": -0.03},
}


def weave(discs, seed, angles=ALL_ROUND, late_s=0.0, slip=0.0, round_s=0.0, lost=0.0):
    """The people in each of 40 steps of a robot that drives slowly and swings to and fro."""
    random, navigator, people = np.random.default_rng(seed), navigator_of(always(0)), []
    yard, believed = Yard(discs, wall_x=6, angles=angles), Yard()
    for step in range(40):
        omega = 1.2 * np.cos(step / 4)
        errors_s = round_s * np.linspace(0, 1, len(angles)) - late_s
        ranges = yard.ranges(angles + yard.pose[2] + omega * errors_s, yard.pose[:2])
        ranges *= random.normal(1, 0.005, len(angles))
        ranges[random.random(len(angles)) < lost] = np.nan
        navigator.receive(Odometry(yard.time_s, *believed.pose, 0.3, omega))
        navigator.receive(Scan(yard.time_s, angles, ranges))
        people.append(navigator.step(yard.time_s).seen.people)
        yard.advance(0.3, omega)
        believed.advance(0.3, omega * (1 + slip))
    return people


def furniture(seed):
    random = np.random.default_rng(seed)
    return [(*random.uniform([2.5, -4], [5.5, 4]), 0, 0, random.choice([0.02, 0.04, 0.15])) for _ in range(30)]


@pytest.mark.parametrize("flaw", FLAWS)
def test_furniture_is_nobody(flaw):
    assert not any(map(len, weave(furniture(0), 0, **FLAWS[flaw])))


@pytest.mark.parametrize("flaw", ["late stamps", "a narrow scan that loses beams"])
def test_somebody_who_walks_past_the_furniture_is_found(flaw):
    people = weave([*furniture(0), (2, -2, 0, 1, 0.2)], 0, **FLAWS[flaw])
    assert people[25][:, :2] == pytest.approx(np.array([[2, 0.5]]), abs=0.3)

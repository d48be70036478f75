"""Whether a thing moved between two sweeps, by more than a real robot's errors explain."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from footfall.robot.sensing.sweep import Sweep
from footfall.state.poses import turn_about_z

MOVED_M, LEAST_STEPS = 0.15, 2
LOOKS_BACK = (0, 0.5, 0.75)  # shares of the way through a thing's sightings
LEAST_SHARE = 0.4  # of an outline
LEG_M = 0.1  # a gap between beams that is this wide could hide somebody

# How far apart two sweeps may place one thing that stands.
NOISE_M, RANGE_ERROR, BEARING_ERROR_RAD = 0.05, 0.03, 0.01
DRIVE_ERROR, TURN_ERROR, VEER_RAD_PER_M = 0.05, 0.25, 0.03  # of the odometry. Wheels slip most in turns
STAMP_ERROR_S = 0.2  # between a scan's stamp and the odometry's
UNEVEN = 0.2  # the share of a turn's or a stamp's error that no one turn undoes, since a LiDAR takes time to go round
MOST_SLIP_RAD, SLIP_STEP_RAD, SLIP_BEAMS = 0.4, 0.01, 128


class Sighting(NamedTuple):
    sweep: Sweep
    centre: np.ndarray
    outline: np.ndarray
    covariance: np.ndarray


def has_moved(sightings: Sequence[Sighting]) -> bool:
    """The oldest sighting is the farthest off, but the robot's errors have had less time to grow since a later one."""
    centres = [each.centre.tolist() for each in sightings]
    steps_m = [math.dist(*pair) for pair in pairwise(centres)]
    for first in {int(share * len(steps_m)) for share in LOOKS_BACK}:
        # A cluster jumps when it gains or loses a part, or when the robot rocks. A person gets there step by step.
        least_m = max(MOVED_M, LEAST_STEPS * max(steps_m[first:], default=0))
        if math.dist(centres[first], centres[-1]) >= least_m and _left_its_place(list(sightings)[first:]):
            return True
    return False


def _left_its_place(sightings: list[Sighting]) -> bool:
    """Both as the odometry lays the first and the last sweep on each other, and as they fit best. Either may err."""
    then, now = sightings[0], sightings[-1]
    turns_rad = [math.remainder(other.sweep.yaw - one.sweep.yaw, math.tau) for one, other in pairwise(sightings)]
    rates_radps = turns_rad / np.diff([each.sweep.time_s for each in sightings]).clip(1e-3)
    # A late stamp turns both sweeps alike if the robot turns steadily.
    doubt_rad = TURN_ERROR * abs(sum(turns_rad)) + STAMP_ERROR_S * np.ptp(rates_radps)
    driven_m = math.dist(then.sweep.origin, now.sweep.origin)
    errors = NOISE_M + DRIVE_ERROR * driven_m, BEARING_ERROR_RAD + UNEVEN * doubt_rad
    most_rad = doubt_rad + VEER_RAD_PER_M * driven_m
    return _differ(then, now, 0.0, *errors) and _differ(then, now, _slip(then.sweep, now.sweep, most_rad), *errors)


def _differ(then: Sighting, now: Sighting, slip_rad: float, error_m: float, error_rad: float) -> bool:
    """It is where nothing was, nothing is where it was, and beams have passed through one of the two places.

    A lit patch of wall slides, but no beam passes it. A thin leg of a chair comes and goes, but its neighbours stay.
    """
    turn, pivot = turn_about_z(slip_rad)[:2, :2], now.sweep.origin
    absent, passed = zip(
        _missed(then.sweep, (now.outline - pivot) @ turn.T + pivot, error_m, error_rad),
        _missed(now.sweep, (then.outline - pivot) @ turn + pivot, error_m, error_rad),
        strict=True,
    )
    return min(absent) >= LEAST_SHARE and max(passed) >= LEAST_SHARE


def _slip(then: Sweep, now: Sweep, most_rad: float) -> float:
    """The turn about its origin that lays the later sweep best on the earlier. Of equally good ones, the least."""
    turns = np.arange(0, min(most_rad, MOST_SLIP_RAD) + SLIP_STEP_RAD / 2, SLIP_STEP_RAD)
    turns = np.outer(turns, [1, -1]).ravel()
    beams = np.flatnonzero(now.hit)
    beams = beams[:: len(beams) // SLIP_BEAMS + 1]
    ends = now.ranges[beams] * np.exp(1j * (now.bearings[beams] + turns[:, None])) + complex(*now.origin - then.origin)
    misses_m = np.abs(np.interp(np.angle(ends), then.bearings, then.ranges) - np.abs(ends))
    return turns[misses_m.clip(max=MOVED_M).sum(1).argmin()]


def _missed(sweep: Sweep, points: np.ndarray, error_m: float, error_rad: float) -> tuple[float, float]:
    """The share of (P, 2) points near which no beam ends, and the share that all beams near them pass."""
    x, y = (points - sweep.origin).T[..., None]
    range_m = np.hypot(x, y).clip(error_m)
    off_rad = np.abs((sweep.bearings - np.arctan2(y, x) + math.pi) % math.tau - math.pi)
    near = off_rad <= np.maximum(error_rad + error_m / range_m, 2 * sweep.spacing_rad)
    beyond_m, margin_m = sweep.ranges - range_m, error_m + RANGE_ERROR * range_m
    met = (near & sweep.hit & (np.abs(beyond_m) <= margin_m)).any(1)
    # Lost beams, and all that is outside the field of view, show nothing.
    gaps_rad = np.diff(sweep.bearings, prepend=sweep.bearings[-1] - math.tau, append=sweep.bearings[0] + math.tau)
    blind_rad = np.maximum(gaps_rad[:-1], gaps_rad[1:]) - sweep.spacing_rad
    past = (beyond_m > margin_m) & (blind_rad * range_m < LEG_M)
    return 1 - met.mean(), (near.any(1) & (past | ~near).all(1)).mean()

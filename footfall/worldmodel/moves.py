"""Steps and poses. A pose is (x, y, yaw), a step is (forward, left, turn), and a point is a complex number."""

import numpy as np

from footfall.sim.core.strides import STEP_LIMITS

LIMITS = np.array(STEP_LIMITS)
"""Networks see a step divided by these."""


def point_of(xy: np.ndarray) -> np.ndarray:
    """The place of (..., 2) positions or (..., 3) poses."""
    return xy[..., 0] + 1j * xy[..., 1]


def seen_from(pose: np.ndarray, point: np.ndarray | complex) -> np.ndarray:
    return (point - point_of(pose)) * np.exp(-1j * pose[..., 2])


def step_between(pose: np.ndarray, later: np.ndarray) -> np.ndarray:
    shift, turn = seen_from(pose, point_of(later)), np.angle(np.exp(1j * (later[..., 2] - pose[..., 2])))
    return np.stack([shift.real, shift.imag, turn], -1)


def path_of(steps: np.ndarray) -> np.ndarray:
    """Where each of (..., T, 3) steps ends, as seen from the start of the first."""
    yaw = steps[..., 2].cumsum(-1) - steps[..., 2]
    return (point_of(steps) * np.exp(1j * yaw)).cumsum(-1)


def pursue(target: np.ndarray) -> np.ndarray:
    """A step towards each point of the robot's frame. It turns to face the point, and never backs."""
    shift = target * np.minimum(LIMITS[0] / (abs(target) + 1e-9), 1)
    turn = np.angle(target) * (abs(target) > 1e-3)
    return np.stack([shift.real.clip(0), shift.imag, turn], -1).clip(-LIMITS, LIMITS)


def pursuit(target: np.ndarray, steps: int) -> np.ndarray:
    """(..., steps, 3): what `pursue` does in turn, if nothing is in the way."""
    chunk = []
    for _ in range(steps):
        chunk.append(pursue(target))
        target = seen_from(chunk[-1], target)
    return np.stack(chunk, -2)

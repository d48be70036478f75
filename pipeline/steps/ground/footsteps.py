"""The walker's own steps: a camera that is carried rises and falls with each, even on a gimbal."""

from dataclasses import dataclass

import numpy as np

from footfall.pipeline.steps.camera.cameras import Cameras

# People take faster steps and longer ones together: 0.39 m for each step in a second, give or take a tenth.
USUAL_STEP_M, STEP_SPREAD = 0.68, 0.1
USUAL_CADENCE_HZ = 1.75  # steps a second
WALKING_HZ = (1.3, 2.1)  # beyond these, a cadence says more about the speed of the video than about the step
RATES_HZ = np.geomspace(1.0, 3.0, 111)
WINDOW_S = 1.0  # a standard deviation
CLEAR = 0.5  # the share of the rising and falling that must keep time
LEAST_BOB = 0.004  # in steps. Wheels shake a camera less
LEAST_SHARE = 0.25  # of the clip


@dataclass(frozen=True)
class Steps:
    length: np.ndarray  # (T,) in the cameras' unit, as it would be at the usual cadence
    clear: np.ndarray  # (T,) elsewhere the camera keeps no time, and the walker may be taking shorter steps or none


def measure_steps(cameras: Cameras) -> Steps | None:
    """`cameras` are level. None if they roll on wheels."""
    time_s = cameras.time_s
    near = np.exp(-(((time_s[:, None] - time_s) / WINDOW_S) ** 2) / 2)
    near /= near.sum(1, keepdims=True)
    around = np.exp(-(((time_s[:, None] - time_s) / (WINDOW_S / 4)) ** 2) / 2)
    bob = cameras.centre[:, 2] - around @ cameras.centre[:, 2] / around.sum(1)
    power = 2 * abs((near * bob) @ np.exp(2j * np.pi * time_s[:, None] * RATES_HZ)) ** 2
    cadence_hz, variance = RATES_HZ[power.argmax(1)], near @ bob**2
    speed = around @ np.gradient(cameras.travelled) / (around @ np.gradient(time_s))
    clear = (power.max(1) > CLEAR * variance) & (np.sqrt(2 * variance) > LEAST_BOB * (near @ speed) / cadence_hz)
    if not clear.any():
        return None
    usual_hz = np.median(cadence_hz[clear])
    clear &= abs(np.log(cadence_hz / usual_hz)) < 0.2
    cadence_hz = np.where(clear, cadence_hz, usual_hz)
    length = np.maximum(speed, 1e-6) / cadence_hz * USUAL_CADENCE_HZ / cadence_hz.clip(*WALKING_HZ)
    return Steps(length, clear) if clear.mean() > LEAST_SHARE else None

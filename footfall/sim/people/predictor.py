"""A small network that predicts where a person walks next, from their past and from who is around them.

It works in strides of 0.4 s, in axes that point where the person is heading. Its weights are plain arrays.
"""

import math
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile

import numpy as np

from footfall.errors import SetupError
from footfall.sim.settings import STEP_S
from footfall.state.compiled import rule
from footfall.state.footprint import Pose, in_axes, in_frame

SHIPPED = Path(__file__).with_name("predictor.npz")

STRIDE_FRAMES = 4
STRIDE_S = STRIDE_FRAMES * STEP_S
PAST_STRIDES, FUTURE_STRIDES = 7, 3
SECTORS, NEIGHBOUR_RANGE_M = 8, 4.0
FEATURES = 2 * PAST_STRIDES + 3 * SECTORS
HIDDEN = 64


class Predictor(NamedTuple):
    """Three float32 layers of shape (inputs + 1, outputs), whose last row is the bias.

    The result is how the velocity in each future stride differs from that in the last one.
    """

    first: np.ndarray
    second: np.ndarray
    last: np.ndarray


SHAPES = ((FEATURES + 1, HIDDEN), (HIDDEN + 1, HIDDEN), (HIDDEN + 1, 2 * FUTURE_STRIDES))


def load_predictor(path: str | Path | None = None) -> Predictor:
    try:
        with np.load(path or SHIPPED, allow_pickle=False) as file:
            layers = [np.ascontiguousarray(file[name], np.float32) for name in Predictor._fields]
    except (OSError, ValueError, KeyError, TypeError, EOFError, BadZipFile) as error:
        raise SetupError(f"{path or SHIPPED} does not hold a predictor's weights: {error}") from error
    if tuple(layer.shape for layer in layers) != SHAPES or not all(np.isfinite(layer).all() for layer in layers):
        raise SetupError(f"{path or SHIPPED}: a predictor has finite layers of the shapes {SHAPES}")
    return Predictor(*layers)


@rule
def describe(people: np.ndarray, slot: int, history: np.ndarray, features: np.ndarray) -> Pose:
    """Writes the network's input for one of (P, 4) people, and returns their axes.

    history: (PAST_STRIDES, 2) their mean velocity in each stride, latest first.
    """
    speed = math.sqrt(history[0, 0] ** 2 + history[0, 1] ** 2)
    cos, sin = (history[0, 0] / speed, history[0, 1] / speed) if speed > 1e-3 else (1.0, 0.0)
    axes = Pose(np.float64(people[slot, 0]), np.float64(people[slot, 1]), np.float64(cos), np.float64(sin))
    for index in range(FEATURES):
        features[index] = 0
    features[0] = speed
    for stride in range(1, PAST_STRIDES):
        ahead, left = in_axes(axes, history[stride, 0], history[stride, 1])
        features[2 * stride], features[2 * stride + 1] = ahead - speed, left
    for other in range(len(people)):
        if other != slot:
            add_neighbour(axes, people[other, 0], people[other, 1], people[other, 2], people[other, 3], features)
    return axes


@rule
def add_neighbour(axes: Pose, x: float, y: float, vx: float, vy: float, features: np.ndarray) -> None:
    """Each sector sums its people's nearness, and their relative velocities weighted by it."""
    ahead, left = in_frame(axes, x, y)
    distance_m = math.sqrt(ahead**2 + left**2)
    if distance_m < NEIGHBOUR_RANGE_M:
        nearness = (1 - distance_m / NEIGHBOUR_RANGE_M) ** 2
        sector = int((math.atan2(left, ahead) / (2 * math.pi) + 1) * SECTORS + 0.5) % SECTORS
        v_ahead, v_left = in_axes(axes, vx, vy)
        start = 2 * PAST_STRIDES + 3 * sector
        features[start] += nearness
        features[start + 1] += nearness * (v_ahead - features[0])
        features[start + 2] += nearness * v_left


@rule
def predict(predictor: Predictor, work: np.ndarray) -> None:
    """work: (2, HIDDEN). The features come in its first row, and the result is left in its second."""
    _layer(predictor.first, work[0], work[1], -math.inf)
    _layer(predictor.second, work[1], work[0], 0.0)
    _layer(predictor.last, work[0], work[1], 0.0)


@rule
def _layer(weights: np.ndarray, given: np.ndarray, out: np.ndarray, floor: float) -> None:
    """A floor of 0 rectifies the input."""
    inputs, outputs = weights.shape[0] - 1, weights.shape[1]
    for column in range(outputs):
        out[column] = weights[inputs, column]
    for row in range(inputs):
        value = given[row]
        if value > floor:
            for column in range(outputs):
                out[column] += value * weights[row, column]


@rule
def recall(people: np.ndarray, slots: int, frame: int, slot: int, history: np.ndarray) -> None:
    """A person's history up to a frame of a (frames * slots, 4) recording. The earliest known stride fills the rest."""
    row, known = frame * slots + slot, 0
    while known < min(frame, PAST_STRIDES * STRIDE_FRAMES) and not math.isnan(people[row - (known + 1) * slots, 0]):
        known += 1
    for stride in range(PAST_STRIDES):
        end = row - min(stride, known // STRIDE_FRAMES - 1) * STRIDE_FRAMES * slots
        for axis in range(2):
            if known < STRIDE_FRAMES:
                history[stride, axis] = people[row, 2 + axis]
            else:
                history[stride, axis] = (people[end, axis] - people[end - STRIDE_FRAMES * slots, axis]) / STRIDE_S

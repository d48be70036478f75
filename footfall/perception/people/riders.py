"""Telling riders from walkers by their boxes."""

import numpy as np


def rides(people: np.ndarray, cycles: np.ndarray) -> np.ndarray:
    """Which of the (N, 4) people sit on one of the (M, 4) cycles: above its middle, with their feet beside it."""
    person, cycle = people[:, None], cycles[None]
    middle_x = (person[..., 0] + person[..., 2]) / 2
    tall = person[..., 3] - person[..., 1]
    astride = (cycle[..., 0] < middle_x) & (middle_x < cycle[..., 2])
    feet_off_ground = (cycle[..., 3] - person[..., 3]) / tall
    slot = (cycle[..., 1] - person[..., 1]) / tall
    return (astride & (feet_off_ground > 0) & (feet_off_ground < 0.5) & (slot > 0.2) & (slot < 0.8)).any(1)

"""Head for the goal, and avoid nothing."""

import numpy as np

from footfall.sim.core.senses import Observation
from footfall.sim.settings import Settings

TURN_GAIN_HZ = 4.0


class Straight:
    def __init__(self, settings: Settings) -> None:
        self._speed_mps = settings.bounds("max_speed_mps")[1]

    def __call__(self, observation: Observation) -> np.ndarray:
        goal = observation["goal"] if isinstance(observation, dict) else observation[:, :2]
        bearing = np.arctan2(goal[:, 1], goal[:, 0], dtype=np.float64)
        return np.column_stack([self._speed_mps * np.cos(bearing).clip(0) ** 2, TURN_GAIN_HZ * bearing])

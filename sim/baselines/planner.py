"""What ORCA and MPPI share: the robot that they plan for, and planning for each row of a batch."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from ..senses import Observation
from ..settings import Settings
from .terrain import Terrain, terrain_of


class Body(NamedTuple):
    """The paper's observation does not tell what was drawn, so planners assume the upper bound of each."""

    length_m: float
    width_m: float
    max_speed_mps: float
    max_turn_radps: float
    person_radius_m: float
    goal_radius_m: float


class Scene(NamedTuple):
    """In the robot's frame."""

    terrain: Terrain
    people: np.ndarray  # (P, 4)
    goal: np.ndarray
    last_action: np.ndarray


class Planner(ABC):
    def __init__(self, settings: Settings) -> None:
        self.body = Body(*(float(settings.bounds(name)[1]) for name in Body._fields))

    def __call__(self, observation: Observation) -> np.ndarray:
        actions = []
        for env, (local_map, goal) in enumerate(zip(observation["map"], observation["goal"], strict=True)):
            people = observation["people"][env][observation["people_mask"][env] > 0]
            terrain = terrain_of(local_map, people, goal, self.body.width_m)
            actions.append(self.plan(env, Scene(terrain, people, goal, observation["last_action"][env])))
        return np.array(actions)

    @abstractmethod
    def plan(self, env: int, scene: Scene) -> tuple[float, float]:
        """One (v, omega)."""

"""What ORCA and MPPI share: the robot that they plan for, and planning for each row of a batch."""

import os
from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from footfall.sim.baselines.terrain import Terrain, terrain_of
from footfall.sim.core.backend import allowed_threads, workers
from footfall.sim.core.senses import Observation
from footfall.sim.settings import Settings


class Body(NamedTuple):
    """The paper's observation does not tell what was drawn, so planners assume the upper bound of each."""

    length_m: float
    width_m: float
    roundness: float
    max_speed_mps: float
    max_reverse_mps: float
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
        def act(env: int) -> tuple[float, float]:
            people, goal = observation["people"][env][observation["people_mask"][env] > 0], observation["goal"][env]
            terrain = terrain_of(observation["map"][env].squeeze(), people, goal, self.body.width_m)
            return self.plan(env, Scene(terrain, people, goal, observation["last_action"][env]))

        envs = range(len(observation["goal"]))
        each = workers(os.getpid(), allowed_threads()).map if len(envs) > 1 else map
        return np.array(list(each(act, envs)))

    @abstractmethod
    def plan(self, env: int, scene: Scene) -> tuple[float, float]:
        """One (v, omega). Several threads call it at once, each for another row."""

"""The state of a batch of environments. Each rule of a step takes the index of one, and this."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from footfall.sim.core.pool import Pool, ground_at, people_at, row_type
from footfall.sim.settings import DRAWN
from footfall.state.compiled import rule
from footfall.state.footprint import Pose, pose_of
from footfall.state.tiles import Ground


class Outcome(IntEnum):
    RUNNING = 0
    SUCCESS = 1
    PERSON_COLLISION = 2
    STATIC_COLLISION = 3
    TIMEOUT = 4


TASK = row_type(
    ("episode", "clip", "number", "key", "first_frame", "steps"), ("x", "y", "yaw", "goal_x", "goal_y", *DRAWN)
)
"""All that is drawn for one rollout. `episode` is an index into the pool, and `clip` into the source's clips.

`number` counts the tasks that were drawn together for one clip."""

ROBOT = row_type(
    ("step", "surveyed_step", "surveyed_page"),
    (
        *("x", "y", "yaw", "v", "omega", "last_v", "last_omega", "swerve_radps", "moved_m", "goal_m", "nearest_m"),
        *("aim_x", "aim_y"),
    ),
)
"""`last_` is the latest command, and `v` and `omega` are what the robot does. Distances are from its centre.

It is shown the goal at `aim`, which only a guide moves."""


class World(NamedTuple):
    settings: np.ndarray  # (1,) from Settings.as_record
    pool: Pool
    tasks: np.ndarray  # (N,) TASK
    starting: np.ndarray  # (N,) bool: this step begins a new task
    actions: np.ndarray  # (N, 2) float64
    robots: np.ndarray  # (N,) ROBOT
    commands: np.ndarray  # (N, MOST_DELAY_STEPS + 1, 2): a ring of the latest ones
    crowds: np.ndarray  # (N, slots, 4) float32: x, y, vx, vy, or NaN for an empty slot


class Crowd(NamedTuple):
    """One environment's people, as (slots, 4) arrays."""

    now: np.ndarray
    recorded: np.ndarray
    direction: float  # -1 while the recording plays backwards


@rule
def robot_pose(env: int, world: World) -> Pose:
    robot = world.robots[env]
    return pose_of(robot.x, robot.y, robot.yaw)


@rule
def frame_of(env: int, world: World) -> int:
    return world.tasks[env].first_frame + world.robots[env].step


@rule
def ground_of(env: int, world: World) -> Ground:
    return ground_at(world.pool, world.tasks[env].episode, frame_of(env, world))


@rule
def crowd_of(env: int, world: World) -> Crowd:
    recorded, direction = people_at(world.pool, world.tasks[env].episode, frame_of(env, world))
    return Crowd(world.crowds[env, : len(recorded)], recorded, direction)

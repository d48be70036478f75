"""What would come of other commands, from where a robot stands. Nothing moves, and nothing is drawn."""

import math

import numpy as np

from footfall.sim.core.pool import people_at
from footfall.sim.core.strides import STEP_TICKS, at_wall, intrudes
from footfall.sim.core.world import World, crowd_of, frame_of
from footfall.state.compiled import rule
from footfall.state.footprint import in_world, pose_of


@rule
def branch(env: int, world: World, chunks: np.ndarray, keep_out_m: float, taken: np.ndarray) -> None:
    """Fills (N, K, T) `taken` with the share of each of the (N, K, T, 3) steps' shifts that the robot would make."""
    robot = world.robots[env]
    for chunk in range(chunks.shape[1]):
        x, y, yaw = robot.x, robot.y, robot.yaw
        for step in range(chunks.shape[2]):
            ahead, left, turn = chunks[env, chunk, step, 0], chunks[env, chunk, step, 1], chunks[env, chunk, step, 2]
            by_x, by_y = in_world(pose_of(0.0, 0.0, yaw), ahead / STEP_TICKS, left / STEP_TICKS)
            ticks = 0
            while ticks < STEP_TICKS and not (
                at_wall(env, world, x + by_x, y + by_y)
                or _meets_somebody(env, world, step * STEP_TICKS + ticks, x, y, by_x, by_y, keep_out_m)
            ):
                x, y, ticks = x + by_x, y + by_y, ticks + 1
            taken[env, chunk, step], yaw = ticks / STEP_TICKS, yaw + turn


@rule
def _meets_somebody(
    env: int, world: World, later: int, x: float, y: float, by_x: float, by_y: float, keep_out_m: float
) -> bool:
    """So many ticks from now. People who have left their recorded tracks stay as far from them as they are."""
    crowd = crowd_of(env, world)
    people, direction = people_at(world.pool, world.tasks[env].episode, frame_of(env, world) + later)
    for slot in range(len(people)):
        off_x, off_y = crowd.now[slot, 0] - crowd.recorded[slot, 0], crowd.now[slot, 1] - crowd.recorded[slot, 1]
        if math.isnan(off_x):
            off_x, off_y = 0.0, 0.0
        if intrudes(people[slot], direction, x - off_x, y - off_y, by_x, by_y, keep_out_m):
            return True
    return False

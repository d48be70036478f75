"""The rules of Social-WM: a round robot takes steps in any direction, and a wall stops it without ending anything.

A step is STEP_TICKS ticks of the core, so people move between its checks as they do for any other robot.
"""

import math

import numpy as np

from footfall.sim.core.judge import Verdicts
from footfall.sim.core.motion import clipped, place
from footfall.sim.core.pool import row_type
from footfall.sim.core.world import Outcome, World, crowd_of, ground_of, robot_pose
from footfall.sim.settings import STEP_S
from footfall.state.compiled import Record, rule
from footfall.state.footprint import in_world, nearest_person, pose_of, underfoot

STEP_TICKS = 4
STEP_LIMITS = (0.4, 0.15, 0.5)
"""The longest step: metres forward, metres to the left, and radians anticlockwise."""

STRIDE = row_type(("blocked", "touched"), ("x", "y", "yaw"))
"""The step under way: whether it was cut short, whether it has touched somebody, and each tick's move in the world."""


@rule
def stride(env: int, world: World, strides: np.ndarray, tick: int, keep_out_m: float) -> None:
    """One tick of a step. Once blocked, the robot only finishes its turn."""
    task, robot, step = world.tasks[env], world.robots[env], strides[env]
    if tick == 0:
        _begin(world.actions[env], robot, step)
    if world.starting[env]:
        place(robot, task)
        return
    x, y, moves = robot.x + step.x, robot.y + step.y, step.x != 0 or step.y != 0
    if moves and not step.blocked:
        step.blocked = at_wall(env, world, x, y)
        for person in crowd_of(env, world).now:
            if intrudes(person, 1.0, robot.x, robot.y, step.x, step.y, keep_out_m):
                step.blocked = True
    robot.v = 0.0
    if not step.blocked:
        robot.v = (step.x * math.cos(robot.yaw) + step.y * math.sin(robot.yaw)) / STEP_S
        robot.x, robot.y = x, y
        robot.moved_m += math.hypot(step.x, step.y)
    robot.yaw += step.yaw
    robot.step += 1


@rule
def judge_stride(env: int, world: World, strides: np.ndarray, out: Verdicts) -> None:
    """Contact counts at any tick of the step, and arrival only at its end."""
    settings, task, robot, step = world.settings[0], world.tasks[env], world.robots[env], strides[env]
    robot.nearest_m = nearest_person(crowd_of(env, world).now, robot_pose(env, world), 0.0, 0.0)[1]
    robot.goal_m = math.hypot(task.goal_x - robot.x, task.goal_y - robot.y)
    if robot.step > 0 and robot.nearest_m <= task.width_m / 2 + settings.person_radius_m:
        step.touched = True
    out.outcome[env] = Outcome.RUNNING.value
    if step.touched:
        out.outcome[env] = Outcome.PERSON_COLLISION.value
    elif robot.goal_m <= settings.goal_radius_m:
        out.outcome[env] = Outcome.SUCCESS.value
    elif robot.step >= task.steps:
        out.outcome[env] = Outcome.TIMEOUT.value


@rule
def time_stride(env: int, world: World, out: Verdicts) -> None:
    """Behind the keep-out, only time ends a rollout."""
    over = world.robots[env].step >= world.tasks[env].steps
    out.outcome[env] = Outcome.TIMEOUT.value if over else Outcome.RUNNING.value


@rule
def _begin(action: np.ndarray, robot: Record, step: Record) -> None:
    ahead, left = clipped(action[0], STEP_LIMITS[0]), clipped(action[1], STEP_LIMITS[1])
    step.x, step.y = in_world(pose_of(0.0, 0.0, robot.yaw), ahead / STEP_TICKS, left / STEP_TICKS)
    step.yaw = clipped(action[2], STEP_LIMITS[2]) / STEP_TICKS
    step.blocked = step.touched = False
    robot.moved_m = 0.0


@rule
def at_wall(env: int, world: World, x: float, y: float) -> bool:
    """The footprint does not turn with the robot, so that turning never meets a wall."""
    task = world.tasks[env]
    return underfoot(ground_of(env, world), pose_of(x, y, task.yaw), task.length_m, task.width_m)[0]


@rule
def intrudes(
    person: np.ndarray, direction: float, x: float, y: float, by_x: float, by_y: float, keep_out_m: float
) -> bool:
    """Whether a tick's move ends within somebody's space, and nearer to them than staying would.

    direction: -1 if they walk against their velocity.
    """
    from_x, from_y = x - person[0] - direction * person[2] * STEP_S, y - person[1] - direction * person[3] * STEP_S
    squared = (from_x + by_x) ** 2 + (from_y + by_y) ** 2
    return squared < keep_out_m**2 and squared < from_x**2 + from_y**2

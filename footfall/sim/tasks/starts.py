"""Drawing a rollout's first frame, start and goal, again and again until they are valid. This runs on the CPU alone."""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from footfall.schemas import CELL_M
from footfall.sim.core.chance import subkey, uniform
from footfall.sim.core.pool import Pool, ground_at, people_at, walker_at
from footfall.sim.settings import PAPER_SPEED_MPS, STEP_S
from footfall.sim.tasks.far_goals import Places, far_goal
from footfall.state.compiled import Record, rule
from footfall.state.footprint import in_world, is_blocked, nearest_person, pose_of, underfoot
from footfall.state.tiles import Ground, cell_at

ATTEMPTS = 64
TIME_TO_SPARE = 1.2  # a training start leaves this many times what the straight line takes at full speed


class Flaw(IntEnum):
    """Why an episode gives no task."""

    NONE = 0
    RECORDING_TOO_SHORT = 1
    NO_GOAL_FAR_ENOUGH = 2
    GOAL_BLOCKED = 3
    START_BLOCKED = 4
    START_TOUCHES_PERSON = 5


class Routes(NamedTuple):
    """The frames at which a rollout may begin."""

    first_frame: np.ndarray  # (R,) rising
    goal_frame: np.ndarray  # (R,) the walker's frame that gives the goal; -1 for a far goal
    distance_m: np.ndarray  # (R,) to that goal
    places: Places


@rule
def draw_all(
    tasks: np.ndarray, flaws: np.ndarray, pool: Pool, routes: Routes, settings: np.ndarray, training: bool
) -> None:
    for index in range(len(tasks)):
        task = tasks[index]
        for attempt in range(ATTEMPTS if training or routes.goal_frame[0] < 0 else 1):
            # Negative counters, since the steps of the rollout take the others.
            key = subkey(task.key, -2 - attempt)
            route = _draw_route(task, pool, routes, settings[0], key)
            flaws[index] = _draw_ends(task, pool, routes, route, settings[0], training, key)
            if flaws[index] == Flaw.NONE.value:
                break


@rule
def _steps_allowed(task: Record, pool: Pool, settings: Record, first_frame: int) -> int:
    slowness = PAPER_SPEED_MPS / task.max_speed_mps
    if settings.overtime:
        return max(int(settings.max_steps * slowness + 0.5), 1)
    return int(min(settings.max_steps, pool.episodes[0].frames - 1 - first_frame) * max(slowness, 1.0) + 0.5)


@rule
def _draw_route(task: Record, pool: Pool, routes: Routes, settings: Record, key: int) -> int:
    """Any route that leaves time to arrive within the recording, each as likely; the earliest if none does."""
    chosen, timely, pick = 0, 0, -1
    for _ in range(2):  # to count them, and then to find the one that was picked
        timely = 0
        for route in range(len(routes.first_frame)):
            first = routes.first_frame[route]
            steps = min(_steps_allowed(task, pool, settings, first), pool.episodes[0].frames - 1 - first)
            if steps * STEP_S * task.max_speed_mps >= TIME_TO_SPARE * routes.distance_m[route]:
                chosen, timely = route if timely == pick else chosen, timely + 1
        pick = int(uniform(key, 0) * timely)
    task.first_frame = routes.first_frame[chosen]
    task.steps = _steps_allowed(task, pool, settings, task.first_frame)
    return chosen


@rule
def _draw_ends(task: Record, pool: Pool, routes: Routes, route: int, settings: Record, jitter: bool, key: int) -> int:
    """Sets the start and the goal, and returns their Flaw."""
    walker = walker_at(pool, 0, task.first_frame)
    task.x, task.y = _near(walker, jitter * task.start_jitter_m, math.pi, subkey(key, 1))
    task.yaw, goal_yaw = walker.yaw + jitter * task.start_turn_rad * (2 * uniform(key, 4) - 1), walker.yaw
    last_map = ground_at(pool, 0, pool.episodes[0].frames)
    if settings.jitter_in_sight and _hidden(last_map, walker, task.x, task.y):
        return Flaw.START_BLOCKED.value
    if routes.goal_frame[route] >= 0:
        arrival = walker_at(pool, 0, routes.goal_frame[route])
        task.goal_x, task.goal_y = _near(arrival, jitter * task.goal_jitter_m, 2 * math.pi, subkey(key, 2))
        goal_yaw = arrival.yaw
        if settings.jitter_in_sight and _hidden(last_map, arrival, task.goal_x, task.goal_y):
            return Flaw.GOAL_BLOCKED.value
    start = pose_of(task.x, task.y, task.yaw)
    if underfoot(ground_at(pool, 0, task.first_frame), start, task.length_m, task.width_m, task.roundness)[0]:
        return Flaw.START_BLOCKED.value
    people = people_at(pool, 0, task.first_frame)[0]
    if nearest_person(people, start, task.length_m, task.width_m, task.roundness)[0] <= settings.person_radius_m:
        return Flaw.START_TOUCHES_PERSON.value
    if routes.goal_frame[route] < 0:
        wanted_m = min(settings.goal_distance_m, task.steps * STEP_S * task.max_speed_mps / TIME_TO_SPARE)
        place = far_goal(routes.places, task.x, task.y, settings.shortest_goal_m, wanted_m, subkey(key, 2))
        if place < 0:
            return Flaw.NO_GOAL_FAR_ENOUGH.value
        task.goal_x, task.goal_y = routes.places.xy[place, 0], routes.places.xy[place, 1]
    goal = pose_of(task.goal_x, task.goal_y, goal_yaw)
    return (
        Flaw.GOAL_BLOCKED.value
        if underfoot(last_map, goal, task.length_m, task.width_m, task.roundness)[0]
        else Flaw.NONE.value
    )


@rule
def _near(walker: Record, radius_m: float, sector: float, key: int) -> tuple[float, float]:
    """A point of the sector that is centred ahead of the walker, uniform by area."""
    away_m, angle = radius_m * math.sqrt(uniform(key, 0)), sector * (uniform(key, 1) - 0.5)
    return in_world(pose_of(walker.x, walker.y, walker.yaw), away_m * math.cos(angle), away_m * math.sin(angle))


@rule
def _hidden(ground: Ground, walker: Record, x: float, y: float) -> bool:
    samples = math.ceil(math.hypot(x - walker.x, y - walker.y) / CELL_M)
    for sample in range(1, samples + 1):
        share = sample / samples
        if is_blocked(cell_at(ground, walker.x + share * (x - walker.x), walker.y + share * (y - walker.y))):
            return True
    return False

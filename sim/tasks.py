"""Drawing a rollout's robot, first frame, start and goal. This always runs on the CPU."""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ..schemas import FRAME_RATE_HZ, Episode
from ..state.compiled import Record, compiled, rule
from ..state.footprint import in_world, nearest_person, pose_of, underfoot
from .chance import subkey, uniform
from .far_goals import NOWHERE, Places, far_goal, places_of
from .pool import Pool, ground_at, people_at, pool_of, walker_at
from .settings import DRAWN, PAPER_SPEED_MPS, STEP_S, Settings
from .world import TASK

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


class Stage:
    """One episode, ready to be played."""

    def __init__(self, episode: Episode, settings: Settings) -> None:
        self.pool, self._settings = pool_of(episode), settings
        self._training = settings.starts == "training"
        first = np.arange(episode.frames - 1)
        if not self._training:
            first = first[first == round(settings.evaluation_start_s * FRAME_RATE_HZ)]
        self._too_short = not len(first)
        self._routes = _routes(episode, first, settings)

    def tasks(self, key: int, count: int, settings_record: np.ndarray) -> tuple[np.ndarray, Flaw]:
        """Up to `count` tasks; and if there is none, why."""
        tasks, flaws = np.zeros(count, TASK), np.zeros(count, np.int64)
        if not len(self._routes.first_frame):
            return tasks[:0], Flaw.RECORDING_TOO_SHORT if self._too_short else Flaw.NO_GOAL_FAR_ENOUGH
        random = np.random.default_rng(key)
        tasks["key"] = random.integers(2**32, size=count)
        for name, chance in zip(DRAWN, random.random((len(DRAWN), count)), strict=True):
            low, high = self._settings.bounds(name)
            if name == "delay_steps":
                tasks[name] = np.floor(low + chance * (high + 1 - low))
            else:
                tasks[name] = low if low == high else low + chance * (high - low)
        compiled(_draw_all)(tasks, flaws, self.pool, self._routes, settings_record, self._training)
        return tasks[flaws == 0], Flaw(flaws.min())


def _routes(episode: Episode, first: np.ndarray, settings: Settings) -> Routes:
    goal, distance_m = np.zeros(len(first), np.int64), np.zeros(len(first))
    compiled(_find_goals)(episode.walker.xy, first, settings.goal_distance_m, goal, distance_m)
    kept = distance_m >= settings.goal_distance_m
    if not kept.any():
        if settings.goals == "far":
            places = places_of(episode, settings.bounds("width_m")[1])
            return Routes(first, np.full(len(first), -1), np.full(len(first), settings.goal_distance_m), places)
        kept = distance_m >= settings.shortest_goal_m
    return Routes(first[kept], goal[kept], distance_m[kept], NOWHERE)


@rule
def _find_goals(xy: np.ndarray, first: np.ndarray, wanted_m: float, goal: np.ndarray, distance_m: np.ndarray) -> None:
    """The first later position at the wanted distance or more, and failing that the farthest."""
    for route in range(len(first)):
        start = first[route]
        for frame in range(start + 1, len(xy)):
            away_m = math.sqrt((xy[frame, 0] - xy[start, 0]) ** 2 + (xy[frame, 1] - xy[start, 1]) ** 2)
            if away_m > distance_m[route]:
                goal[route], distance_m[route] = frame, away_m
            if away_m >= wanted_m:
                break


@rule
def _draw_all(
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
    if settings.overtime:
        return max(int(settings.max_steps * PAPER_SPEED_MPS / task.max_speed_mps + 0.5), 1)
    return min(settings.max_steps, pool.episodes[0].frames - 1 - first_frame)


@rule
def _draw_route(task: Record, pool: Pool, routes: Routes, settings: Record, key: int) -> int:
    """Any of the routes that leave time to reach the goal, each as likely; the earliest if none does."""
    chosen, timely, pick = 0, 0, -1
    for _ in range(2):  # to count them, and then to find the one that was picked
        timely = 0
        for route in range(len(routes.first_frame)):
            reach_m = _steps_allowed(task, pool, settings, routes.first_frame[route]) * STEP_S * task.max_speed_mps
            if reach_m >= TIME_TO_SPARE * routes.distance_m[route]:
                chosen, timely = route if timely == pick else chosen, timely + 1
        pick = int(uniform(key, 0) * timely)
    task.first_frame = routes.first_frame[chosen]
    task.steps = _steps_allowed(task, pool, settings, task.first_frame)
    return chosen


@rule
def _draw_ends(task: Record, pool: Pool, routes: Routes, route: int, settings: Record, jitter: bool, key: int) -> int:
    """Sets the start and the goal, and returns their Flaw."""
    walker = walker_at(pool, 0, task.first_frame)
    task.x, task.y = _near(walker, jitter * settings.start_jitter_m, math.pi, subkey(key, 1))
    task.yaw = goal_yaw = walker.yaw
    if routes.goal_frame[route] >= 0:
        arrival = walker_at(pool, 0, routes.goal_frame[route])
        task.goal_x, task.goal_y = _near(arrival, jitter * settings.goal_jitter_m, 2 * math.pi, subkey(key, 2))
        goal_yaw = arrival.yaw
    start = pose_of(task.x, task.y, task.yaw)
    if underfoot(ground_at(pool, 0, task.first_frame), start, task.length_m, task.width_m)[0]:
        return Flaw.START_BLOCKED.value
    people = people_at(pool, 0, task.first_frame)[0]
    if nearest_person(people, start, task.length_m, task.width_m)[0] <= settings.person_radius_m:
        return Flaw.START_TOUCHES_PERSON.value
    if routes.goal_frame[route] < 0:
        wanted_m = min(settings.goal_distance_m, task.steps * STEP_S * task.max_speed_mps / TIME_TO_SPARE)
        place = far_goal(routes.places, task.x, task.y, settings.shortest_goal_m, wanted_m, subkey(key, 2))
        if place < 0:
            return Flaw.NO_GOAL_FAR_ENOUGH.value
        task.goal_x, task.goal_y = routes.places.xy[place, 0], routes.places.xy[place, 1]
    last_map, goal = ground_at(pool, 0, pool.episodes[0].frames), pose_of(task.goal_x, task.goal_y, goal_yaw)
    return Flaw.GOAL_BLOCKED.value if underfoot(last_map, goal, task.length_m, task.width_m)[0] else Flaw.NONE.value


@rule
def _near(walker: Record, radius_m: float, sector: float, key: int) -> tuple[float, float]:
    """A point of the sector that is centred ahead of the walker, uniform by area."""
    away_m, angle = radius_m * math.sqrt(uniform(key, 0)), sector * (uniform(key, 1) - 0.5)
    return in_world(pose_of(walker.x, walker.y, walker.yaw), away_m * math.cos(angle), away_m * math.sin(angle))

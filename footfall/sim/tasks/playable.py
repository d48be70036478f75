"""From an episode to its tasks: where rollouts may begin and end, and the robot that each of them gets."""

import math
from typing import TYPE_CHECKING

import numpy as np

from footfall.schemas import FRAME_RATE_HZ, Episode
from footfall.sim.core.pool import pool_of
from footfall.sim.core.world import TASK
from footfall.sim.people.onward import walking_on
from footfall.sim.settings import DRAWN, Settings
from footfall.sim.tasks.far_goals import NOWHERE, places_of
from footfall.sim.tasks.starts import Flaw, Routes, draw_all
from footfall.state.compiled import compiled, rule
from footfall.state.observation import BODY

if TYPE_CHECKING:
    from footfall.sim.tasks.anywhere import Anywhere


class Playable:
    """One episode, ready to be played."""

    def __init__(self, episode: Episode, settings: Settings) -> None:
        self._settings, self._training = settings, settings.starts == "training"
        self._anywhere: Anywhere | None = None
        if settings.starts == "anywhere":
            from footfall.sim.tasks import anywhere  # scipy is slow to import

            self.pool = pool_of(anywhere.in_full(episode))
            self._anywhere = anywhere.Anywhere(episode, self.pool, settings)
            return
        self.pool = pool_of(walking_on(episode) if settings.walk_on else episode)
        first = np.arange(episode.frames - 1)
        if not self._training:
            first = first[first == round(settings.evaluation_start_s * FRAME_RATE_HZ)]
        self._too_short = not len(first)
        self._routes = _routes(episode, first, settings)

    def tasks(self, key: int, count: int, settings_record: np.ndarray) -> tuple[np.ndarray, Flaw]:
        """Up to `count` tasks; and if there is none, why."""
        tasks, flaws = self._robots(key, count), np.zeros(count, np.int64)
        if self._anywhere:
            return self._anywhere.place(tasks, key), Flaw.NO_GOAL_FAR_ENOUGH
        if not len(self._routes.first_frame):
            return tasks[:0], Flaw.RECORDING_TOO_SHORT if self._too_short else Flaw.NO_GOAL_FAR_ENOUGH
        compiled(draw_all)(tasks, flaws, self.pool, self._routes, settings_record, self._training)
        return tasks[flaws == 0], Flaw(int(flaws.min()))

    def _robots(self, key: int, count: int) -> np.ndarray:
        """Tasks that have no places yet."""
        tasks = np.zeros(count, TASK)
        random = np.random.default_rng(key)
        tasks["key"] = random.integers(2**32, size=count)
        easy = random.random(count) < self._settings.easy_share
        names = sorted(DRAWN, key=BODY.__contains__)  # so that a seed gives the tasks that it did in 0.2
        for name, chance in zip(names, random.random((len(DRAWN), count)), strict=True):
            low, high = self._settings.bounds(name)
            if name == "delay_steps":
                tasks[name] = np.floor(low + chance * (high + 1 - low))
            elif low == high:
                tasks[name] = low
            elif "acceleration" in name:  # evenly in the time to reach a speed, since all high limits are alike
                tasks[name] = 1 / (1 / low + chance * (1 / high - 1 / low))
            else:
                tasks[name] = low + chance * (high - low)
            if not name.endswith(("jitter_m", "length_m", "width_m", "roundness")):
                tasks[name][easy] = high if name.startswith("max_") else low
        return tasks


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

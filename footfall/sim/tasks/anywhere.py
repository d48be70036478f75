"""Starts and goals anywhere on the ground that an episode saw, along the walk and against it.

People and ground were seen only round the walker, so a rollout begins when the walker was nearest to its start. One
against the walk plays the people backwards, on the last map.
"""

import math
from dataclasses import replace
from itertools import chain, zip_longest

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from footfall.schemas import CELL_M, Episode, Walker
from footfall.schemas.ground_map import WALKABLE
from footfall.sim.core.pool import Pool
from footfall.sim.people.onward import walking_on
from footfall.sim.settings import PAPER_SPEED_MPS, STEP_S, Settings
from footfall.state.tiles import BLOCKED

SPARE_FRAMES = 100
SPECK = np.ones((3, 3), bool)  # unseen spots so small are no gap in the ground
TRODDEN_M = 1.0  # an episode with no map has ground this far round everybody's path
CALM_FRAMES, ROOM_M = 10, 0.1  # for which nobody comes so near to a robot that stays at its start
LEAST_SHARE = 0.65  # of `goal_distance_m` that lies between start and goal, or of the ground's length if that is less
BATCH, SPARE_BATCHES = 256, 8  # of pairs. With no luck in so many more than there are tasks, there are fewer tasks


def in_full(episode: Episode) -> Episode:
    """With time before and after it for people to walk in and on."""
    ground, walker, people = episode.map, episode.walker, episode.people
    frames = np.arange(-SPARE_FRAMES, episode.frames + SPARE_FRAMES).clip(0, episode.frames - 1)
    longer = Walker(walker.source_time_s[frames], walker.xy[frames], walker.yaw[frames])
    later = replace(people, frame=people.frame + SPARE_FRAMES)
    return walking_on(Episode(episode.clip_id, longer, later, replace(ground, frame=ground.frame + SPARE_FRAMES)))


class Anywhere:
    """The tasks of one episode, for the largest robot of the settings."""

    def __init__(self, episode: Episode, pool: Pool, settings: Settings) -> None:
        """pool: of the episode `in_full`."""
        self._settings, header = settings, pool.episodes[0]
        self._people = pool.people.reshape(header["frames"], header["slots"], 4)[..., :2]
        self._walk = KDTree(episode.walker.xy)
        length_m, width_m = (settings.bounds(name)[1] for name in ("length_m", "width_m"))
        self._turning_m = math.hypot(length_m, width_m) / 2
        seen, blocked, origin_cell = _ground_of(episode)
        to_wall_m = CELL_M * ndimage.distance_transform_edt(~blocked) if blocked.any() else np.inf
        to_edge_m = CELL_M * ndimage.distance_transform_edt(seen)
        regions = ndimage.label(seen & (to_wall_m > (width_m + CELL_M) / 2))[0]
        roomy = (to_wall_m > self._turning_m + CELL_M) & (to_edge_m > width_m / 2)
        self._xy, self._region = (np.argwhere(roomy) + origin_cell + 0.5) * CELL_M, regions[roomy]
        extent_m = math.dist(self._xy.min(0), self._xy.max(0)) if roomy.any() else 0.0
        self._shortest_m = max(settings.shortest_goal_m, LEAST_SHARE * min(settings.goal_distance_m, extent_m))

    def place(self, tasks: np.ndarray, key: int) -> np.ndarray:
        """Those of the tasks for which there is a start and a goal, with them. They go each way in turn."""
        random, along, against = np.random.default_rng([key, 1]), list[np.ndarray](), list[np.ndarray]()
        for _ in range(SPARE_BATCHES + len(tasks) if len(self._xy) else 0):
            pairs, forward = self._draw(random)
            along.extend(pairs[forward])
            against.extend(pairs[~forward])
            if 2 * min(len(along), len(against)) >= len(tasks):
                break
        drawn = [each for each in chain.from_iterable(zip_longest(along, against)) if each is not None][: len(tasks)]
        tasks = tasks[: len(drawn)]
        for name, column in zip(
            ("x", "y", "yaw", "goal_x", "goal_y", "first_frame"), np.reshape(drawn, (-1, 6)).T, strict=True
        ):
            tasks[name] = column
        tasks["steps"] = np.maximum(self._settings.max_steps * PAPER_SPEED_MPS / tasks["max_speed_mps"] + 0.5, 1)
        return tasks

    def _draw(self, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """The sound pairs of a batch, and which of them go along the walk."""
        settings, last = self._settings, len(self._people) - 1
        first, second = random.integers(len(self._xy), size=(2, BATCH))
        start, goal, yaw = self._xy[first], self._xy[second], random.uniform(-math.pi, math.pi, BATCH)
        distance_m = np.linalg.norm(goal - start, axis=1)
        near_start, near_goal = SPARE_FRAMES + self._walk.query([start, goal])[1]
        way = np.where(near_goal >= near_start, 1, -1)

        def touched(xy: np.ndarray, steps: np.ndarray) -> np.ndarray:
            people = self._people[(near_start[:, None] + way[:, None] * steps).clip(0, last)]
            gaps_m = np.linalg.norm(people - xy[:, None, None].astype(np.float32), axis=-1)
            return (gaps_m < self._turning_m + settings.person_radius_m + ROOM_M).any(-1)

        arrival = (distance_m / PAPER_SPEED_MPS / STEP_S).astype(int)[:, None]
        sound = (self._shortest_m <= distance_m) & (distance_m <= settings.goal_distance_m)
        sound &= self._region[first] == self._region[second]
        sound &= ~touched(start, np.arange(0, CALM_FRAMES + 1, 2)).any(1)
        sound &= ~touched(goal, arrival + np.array([0, 2 * CALM_FRAMES])).all(1)  # somebody stands there
        # Past its last frame, a recording plays backwards.
        first_frame = np.where(way > 0, near_start, 2 * last - near_start)
        pairs = np.column_stack([start, yaw, goal, first_frame])
        return pairs[sound], way[sound] > 0


def _ground_of(episode: Episode) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The cells that were seen, with a rim that was not; those that are ever blocked; and the first one's place."""
    if len(episode.map.frame):
        grid, rim = episode.map.grid(episode.frames - 1), len(SPECK)
        values = np.pad(grid.values, rim, constant_values=np.nan)
        origin_cell, blocked = np.subtract(grid.origin_cell, rim), np.zeros(values.shape, bool)
        blocked[tuple((episode.map.cell[episode.map.value < BLOCKED * WALKABLE] - origin_cell).T)] = True
        return ndimage.binary_closing(~np.isnan(values), SPECK), blocked, origin_cell
    cells = np.floor(np.vstack([episode.walker.xy, episode.people.xy]) / CELL_M).astype(int)
    rim = round(TRODDEN_M / CELL_M) + 1
    origin_cell, untrodden = cells.min(0) - rim, np.ones(np.ptp(cells, axis=0) + 2 * rim + 1, bool)
    untrodden[tuple((cells - origin_cell).T)] = False
    return ndimage.distance_transform_edt(untrodden) < rim - 1, np.zeros_like(untrodden), origin_cell

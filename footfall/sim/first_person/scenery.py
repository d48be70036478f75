"""A map as something to look at: it stands still, and its obstacles have heights.

The result is an ordinary map, so the robot meets exactly what it sees. A blocked cell's value, which has 26 levels
to spare, is its height.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from footfall.schemas import CELL_M, Episode, GroundMap
from footfall.schemas.ground_map import WALKABLE
from footfall.sim.source import Source
from footfall.state.footprint import BLOCKED

LEVEL_M = 0.1
WALL, FURNITURE = 25, (7, 9, 11, 14, 18, 22)  # in levels
FURNITURE_M2 = 3.0  # a larger obstacle is a wall
SPECK_CELLS = 5  # no more than these cannot stop a robot
INDOORS = WALKABLE - 1
"""The value of free ground in a scene where none of it borders on the unseen."""


def staged(source: Source) -> Source:
    """The same episodes, each with its scenery for a map."""
    return Source.of([entry._replace(read=partial(_read_staged, entry.read)) for entry in source.clips])


def _read_staged(read: Callable[[], Episode]) -> Episode:
    episode = read()
    return replace(episode, map=scenery_of(episode.map, episode.frames))


def scenery_of(log: GroundMap, frame: int) -> GroundMap:
    """All that is known by a frame, from the first frame on."""
    import cv2  # slow to import, and a command's --help reaches this module

    if not len(log.frame):
        return log
    grid = log.grid(frame)
    unseen, blocked = np.isnan(grid.values), grid.values < BLOCKED
    _, piece, measures, _ = cv2.connectedComponentsWithStats(blocked.view(np.uint8))
    cells = measures[:, cv2.CC_STAT_AREA]
    levels = np.where(cells * CELL_M**2 > FURNITURE_M2, WALL, np.array(FURNITURE)[cells % len(FURNITURE)])
    solid = blocked & (cells > SPECK_CELLS)[piece]
    borders = cv2.dilate(unseen.view(np.uint8), None, borderType=cv2.BORDER_CONSTANT, borderValue=1) > 0
    free = WALKABLE if (borders & ~unseen & ~solid).any() else INDOORS
    values = np.where(unseen, np.nan, np.where(solid, levels[piece], free) / WALKABLE)
    return GroundMap.from_grid(values, grid.origin_xy)

"""People who walk in before a video saw them, and walk on after it lost them.

A video holds somebody for a few seconds, while they are ahead. Without this they would vanish beside the robot, and
nobody would ever be behind it.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from footfall.schemas import CELL_M, Episode, People
from footfall.sim.settings import STEP_S
from footfall.state.compiled import compiled, rule
from footfall.state.tiles import BLOCKED

FARTHEST_M = 12.0  # beyond the bounds of the walk, where no robot sees them
STEADY_FRAMES = 5  # a track's first and last velocities are its worst, so they are the mean of so many
STANDING_MPS = 0.25
LOOK_AHEAD_M, TURN_RAD, TURNS = 1.5, 0.12, 13  # they turn from a wall by so much a frame, up to a right angle
SAME_PERSON_M, SAME_PERSON_MPS = 0.5, 0.5


class _Known(NamedTuple):
    blocked: np.ndarray  # (X, Y)
    first_x: int
    first_y: int
    states: np.ndarray  # (N, 4) of everybody who was seen, in order of frame
    starts: np.ndarray  # (frames + 1,) where each frame's rows begin
    low: np.ndarray  # (2,) the corners of the scene
    high: np.ndarray


def walking_on(episode: Episode) -> Episode:
    """Each keeps their pace, and steers clear of walls. They end at one that leaves no way round, as at a door, or
    where they run into a track that is so like theirs that it is the same person.
    """
    if not len(people := episode.people):
        return episode
    states, grid = np.hstack([people.xy, people.velocity]).astype(float), episode.map.grid(episode.frames - 1)
    by_frame, by_track = np.argsort(people.frame, kind="stable"), np.lexsort((people.frame, people.track_id))
    starts = people.frame[by_frame].searchsorted(np.arange(episode.frames + 1))
    scene = episode.walker.xy.min(0) - FARTHEST_M, episode.walker.xy.max(0) + FARTHEST_M
    known = _Known(grid.values < BLOCKED, *grid.origin_cell, states[by_frame], starts, *scene)
    parts = [(people.frame, people.track_id, states)]
    for rows in np.split(by_track, np.flatnonzero(np.diff(people.track_id[by_track])) + 1):
        for way, ends in ((-1, rows[:STEADY_FRAMES]), (1, rows[::-1][:STEADY_FRAMES])):
            velocity, frame = states[ends, 2:].mean(0), int(people.frame[ends[0]])
            path = np.tile(
                [*states[ends[0], :2], *velocity * (np.hypot(*velocity) > STANDING_MPS)], (episode.frames + 1, 1)
            )
            count = compiled(_walk)(known, frame, way, path)
            added = frame + way * np.arange(1, count + 1), np.full(count, people.track_id[ends[0]]), path[1 : count + 1]
            parts.append(added)
    frames, track_id, states = map(np.concatenate, zip(*parts, strict=True))
    observed = np.append(people.observed, np.zeros(len(frames) - len(people), bool))
    return replace(episode, people=People(frames, track_id, states[:, :2], states[:, 2:], observed))


@rule
def _walk(known: _Known, frame: int, way: int, path: np.ndarray) -> int:
    """Fills the path on from its first row, forwards or backwards in time, and returns how many rows it added."""
    x, y, speed = path[0, 0], path[0, 1], math.hypot(path[0, 2], path[0, 3])
    heading = math.atan2(way * path[0, 3], way * path[0, 2])
    for step in range(1, len(path)):
        frame += way
        if speed:
            heading += TURN_RAD * _side_with_room(known, x, y, heading)
        x, y = x + speed * STEP_S * math.cos(heading), y + speed * STEP_S * math.sin(heading)
        path[step, 0], path[step, 1] = x, y
        path[step, 2], path[step, 3] = way * speed * math.cos(heading), way * speed * math.sin(heading)
        inside = (
            0 <= frame < len(known.starts) - 1 and known.low[0] < x < known.high[0] and known.low[1] < y < known.high[1]
        )
        if not inside or _is_blocked(known, x, y) or _was_seen(known, frame, path[step]):
            return step - 1
    return len(path) - 1


@rule
def _side_with_room(known: _Known, x: float, y: float, heading: float) -> int:
    """+1 if the nearest clear heading is to the left, -1 to the right, and 0 if it is this one or there is none."""
    for turns in range(TURNS + 1):
        for side in (1, -1):
            angle, ahead_m = heading + side * turns * TURN_RAD, CELL_M
            while ahead_m < LOOK_AHEAD_M and not _is_blocked(
                known, x + ahead_m * math.cos(angle), y + ahead_m * math.sin(angle)
            ):
                ahead_m += CELL_M
            if ahead_m >= LOOK_AHEAD_M:
                return side if turns else 0
    return 0


@rule
def _is_blocked(known: _Known, x_m: float, y_m: float) -> bool:
    x, y = math.floor(x_m / CELL_M) - known.first_x, math.floor(y_m / CELL_M) - known.first_y
    return 0 <= x < known.blocked.shape[0] and 0 <= y < known.blocked.shape[1] and known.blocked[x, y]


@rule
def _was_seen(known: _Known, frame: int, state: np.ndarray) -> bool:
    for other in known.states[known.starts[frame] : known.starts[frame + 1]]:
        near = math.hypot(other[0] - state[0], other[1] - state[1]) < SAME_PERSON_M
        if near and math.hypot(other[2] - state[2], other[3] - state[3]) < SAME_PERSON_MPS:
            return True
    return False

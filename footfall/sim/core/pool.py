"""Episodes as a few flat arrays, which rules can read on any device."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from footfall.schemas import Episode, People
from footfall.state.compiled import Record, rule
from footfall.state.tiles import Ground, TiledMap

_PARTS = ("frames", "pages", "cells", "people")
_SIZES = ("frames", "slots", "first_x", "first_y", "tiles_x", "tiles_y")


def row_type(whole: tuple[str, ...], real: tuple[str, ...] = ()) -> np.dtype:
    return np.dtype([*((name, np.int64) for name in whole), *((name, np.float64) for name in real)], align=True)


EPISODE = row_type((*_SIZES, *(f"{part}_start" for part in _PARTS)))
FRAME = row_type(("page",), ("x", "y", "yaw"))


class Pool(NamedTuple):
    """Each episode's part of an array begins at the start that its row of `episodes` gives."""

    episodes: np.ndarray  # EPISODE
    frames: np.ndarray  # FRAME: the walker's pose, and the page of the map
    pages: np.ndarray  # see state.tiles
    cells: np.ndarray
    people: np.ndarray  # (frames * slots, 4) float32: x, y, vx, vy, or NaN for an empty slot


def pool_of(episode: Episode) -> Pool:
    tiled, walker, people = TiledMap.of(episode.map), episode.walker, seated(episode.people, episode.frames)
    header = (*people.shape[:2], *tiled.first_cell, *tiled.pages.shape[1:], *[0] * len(_PARTS))
    frames = np.empty(episode.frames, FRAME)
    frames["x"], frames["y"] = walker.xy.T
    frames["yaw"], frames["page"] = walker.yaw, tiled.page_of(np.arange(episode.frames))
    return Pool(np.array([header], EPISODE), frames, tiled.pages.ravel(), tiled.cells, people.reshape(-1, 4))


def joined(pools: Sequence[Pool]) -> Pool:
    """One pool from pools of one episode each."""
    whole = Pool(*map(np.concatenate, zip(*pools, strict=True)))
    for part in _PARTS:
        sizes = [len(getattr(pool, part)) for pool in pools]
        whole.episodes[f"{part}_start"] = np.cumsum(sizes) - sizes
    return whole


def seated(people: People, frames: int) -> np.ndarray:
    """(frames, slots, 4), with NaN for nobody.

    A track keeps its slot while it is in every frame. A slot stays empty for a frame between two people, so that a
    newcomer can be told from somebody who stayed.
    """
    order = np.lexsort((people.frame, people.track_id))
    frame, track_id = people.frame[order], people.track_id[order]
    arrives = np.ones(len(order), bool)
    arrives[1:] = (np.diff(track_id) != 0) | (np.diff(frame) != 1)
    first, last = frame[arrives].tolist(), frame[np.roll(arrives, -1)].tolist()
    seat_of_stay, free_from = np.empty(len(first), int), list[int]()
    for stay in np.argsort(first, kind="stable"):
        slot = next((slot for slot, free in enumerate(free_from) if free <= first[stay]), len(free_from))
        seat_of_stay[stay], free_from[slot : slot + 1] = slot, [last[stay] + 2]
    table = np.full((frames, len(free_from), 4), np.nan, np.float32)
    table[frame, seat_of_stay[arrives.cumsum() - 1]] = np.hstack([people.xy, people.velocity])[order]
    return table


@rule
def walker_at(pool: Pool, episode: int, frame: int) -> Record:
    """A frame past the end gives the last one."""
    header = pool.episodes[episode]
    return pool.frames[header.frames_start + min(frame, header.frames - 1)]


@rule
def ground_at(pool: Pool, episode: int, frame: int) -> Ground:
    header = pool.episodes[episode]
    page = header.pages_start + walker_at(pool, episode, frame).page * header.tiles_x * header.tiles_y
    cells = pool.cells[header.cells_start :]
    return Ground(cells, pool.pages[page:], header.first_x, header.first_y, header.tiles_x, header.tiles_y)


@rule
def people_at(pool: Pool, episode: int, frame: int) -> tuple[np.ndarray, float]:
    """The (slots, 4) recorded people, and the sign of their velocities. Past the end, they play back and forth."""
    header = pool.episodes[episode]
    last, sign = header.frames - 1, 1.0
    if frame > last:
        frame = (frame - 1) % (2 * last) + 1
        if frame > last:
            frame, sign = 2 * last - frame, -1.0
    start = header.people_start + frame * header.slots
    return pool.people[start : start + header.slots], sign

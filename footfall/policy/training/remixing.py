"""Making a few minutes of video go far: one clip's ground, with a denser, slower or borrowed crowd."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial import KDTree

from footfall.schemas import Episode, People
from footfall.sim.core.chance import key_of
from footfall.sim.source import Entry
from footfall.state.tiles import BLOCKED

MOST_ENTRIES = 1000  # plenty of video needs no remixing
OWN_CHANCE, BORROWED_SHARE = 0.7, (0.2, 0.8)
PACES = (0.5, 1.15)
SHIFT_FRAMES = 40
MOST_IN_WALLS = 0.05  # of a borrowed track

type Rows = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Of one track: its frames, and its places and velocities as complex numbers."""


def with_remixes(entries: Sequence[Entry], each: int) -> list[Entry]:
    """The clips, and up to so many remixes of each."""
    count = min(each, MOST_ENTRIES // len(entries))
    return [
        *entries,
        *(
            entry._replace(clip_id=f"{entry.clip_id}~{index}", read=partial(_remix, entry, entries, index))
            for entry in entries
            for index in range(count)
        ),
    ]


def _remix(entry: Entry, others: Sequence[Entry], index: int) -> Episode:
    random = np.random.default_rng(key_of(entry.clip_id, index))
    return remixed(entry.read(), others[int(random.integers(len(others)))].read(), random)


def remixed(episode: Episode, lender: Episode, random: np.random.Generator) -> Episode:
    grid, share = episode.map.grid(episode.frames - 1), random.uniform(*BORROWED_SHARE)
    own = _tracks(episode.people) if random.random() < OWN_CHANCE else []
    borrowed = [track for track in _moved_over(lender, episode, random) if random.random() < share or not own]
    clear = [
        (frame, place, velocity)
        for frame, place, velocity in borrowed
        if (grid.walkability(_as_xy(place)) < BLOCKED).mean() <= MOST_IN_WALLS
    ]
    pace = random.uniform(*PACES)
    if not (tracks := [_at_pace(track, pace, episode.frames) for track in own + clear]):
        return episode
    frame, place, velocity = map(np.concatenate, zip(*tracks, strict=True))
    track_id = np.repeat(np.arange(len(tracks)), [len(track[0]) for track in tracks])
    return replace(episode, people=People(frame, track_id, _as_xy(place), _as_xy(velocity)))


def _tracks(people: People) -> list[Rows]:
    order = np.lexsort((people.frame, people.track_id))
    parts = np.split(order, np.flatnonzero(np.diff(people.track_id[order])) + 1) if len(order) else []
    return [(people.frame[rows], people.xy[rows] @ [1, 1j], people.velocity[rows] @ [1, 1j]) for rows in parts]


def _moved_over(lender: Episode, episode: Episode, random: np.random.Generator) -> list[Rows]:
    """Each track lies to this walk as it did to its own, where it passed nearest, or else as its mirror image."""
    (theirs, their_way), (ours, our_way) = _course(lender), _course(episode)
    nearest, offset, mirror = KDTree(_as_xy(theirs)), random.integers(episode.frames), random.random() < 0.5
    moved = []
    for frame, place, velocity in _tracks(lender.people):
        there = nearest.query(_as_xy(place[len(place) // 2]))[1]
        here = (there + offset) % episode.frames
        beside, heading = (place - theirs[there]) / their_way[there], velocity / their_way[there]
        if mirror:
            beside, heading = beside.conj(), heading.conj()
        later = here - there + random.integers(-SHIFT_FRAMES, SHIFT_FRAMES + 1)
        moved.append((frame + later, ours[here] + beside * our_way[here], heading * our_way[here]))
    return moved


def _course(episode: Episode) -> tuple[np.ndarray, np.ndarray]:
    """The walker's places, and the unit vectors along which they face, without the sway of each step."""
    facing = gaussian_filter1d(np.exp(1j * episode.walker.yaw), 10, mode="nearest")
    return episode.walker.xy @ [1, 1j], np.exp(1j * np.angle(facing))


def _at_pace(track: Rows, pace: float, frames: int) -> Rows:
    """The same path, at a share of the speed. Its middle is passed at the same time."""
    frame, place, velocity = track
    middle, half = (frame[0] + frame[-1]) / 2, (frame[-1] - frame[0]) / 2
    new = np.arange(max(np.ceil(middle - half / pace), 0), min(np.floor(middle + half / pace) + 1, frames))
    old = middle + pace * (new - middle)
    return new, np.interp(old, frame, place), pace * np.interp(old, frame, velocity)


def _as_xy(places: np.ndarray) -> np.ndarray:
    return np.stack([places.real, places.imag], -1)

"""A recording's tracks, as the episode of one of its people."""

import numpy as np

from ...schemas import FRAME_RATE_HZ, Episode, GroundMap, People, Walker
from ...state.poses import turn_about_z
from .tracks import Track
from .walls import Walls

FRAMES = 20 * FRAME_RATE_HZ
START_FRAME = 2 * FRAME_RATE_HZ  # where evaluation begins
LEAST_REACH_M = 5.0
HEADING_FRAMES, HEADING_M = 4, 0.2  # a heading is the way made good from this many frames before to as many after


def reach_m(track: Track) -> float:
    """How far the person gets from their place at 2 s, within an episode's length."""
    later = track.xy[START_FRAME:FRAMES]
    return float(np.linalg.norm(later - later[:1], axis=1).max(initial=0))


def episode_of(clip_id: str, walker: Track, tracks: list[Track], walls: Walls | None) -> Episode:
    """The 20 s from the walker's first sighting. A walker who leaves sooner keeps their last pose."""
    frames = np.arange(FRAMES)
    xy = walker.xy[frames.clip(max=len(walker.xy) - 1)]
    yaw = _headings(xy)
    origin, axes = xy[0], turn_about_z(yaw[0])[:2, :2]

    columns = [(frames[:0], frames[:0], xy[:0], xy[:0], walker.observed[:0])]
    for track_id, track in enumerate(tracks):
        delay = track.first_tick - walker.first_tick
        if track is not walker and -len(track.xy) < delay < FRAMES:
            rows = np.arange(max(-delay, 0), min(FRAMES - delay, len(track.xy)))
            ids = np.full(len(rows), track_id)
            columns.append((rows + delay, ids, track.xy[rows], track.velocity[rows], track.observed[rows]))
    frame, ids, places, velocity, observed = map(np.concatenate, zip(*columns, strict=True))
    time_s = (walker.first_tick + frames) / FRAME_RATE_HZ
    return Episode(
        clip_id,
        Walker(time_s, (xy - origin) @ axes, np.angle(np.exp(1j * (yaw - yaw[0])))),
        People(frame, ids, (places - origin) @ axes, velocity @ axes, observed),
        walls.seen_from(origin, axes) if walls else GroundMap.empty(),
    )


def _headings(xy: np.ndarray) -> np.ndarray:
    """The direction of travel. While somebody stands it turns evenly to the next one, as jitter has no direction."""
    frames = np.arange(len(xy))
    way = xy[(frames + HEADING_FRAMES).clip(max=frames[-1])] - xy[(frames - HEADING_FRAMES).clip(min=0)]
    moving = np.linalg.norm(way, axis=1) >= HEADING_M
    return np.interp(frames, frames[moving], np.unwrap(np.arctan2(way[moving, 1], way[moving, 0])))

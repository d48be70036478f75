"""A recording's tracks, as the episode of one of its people."""

import numpy as np

from footfall.pipeline.importers.tracks import Track
from footfall.pipeline.importers.walls import Walls
from footfall.schemas import FRAME_RATE_HZ, Episode, GroundMap, People, Walker
from footfall.state.poses import turn_about_z

FRAMES = 20 * FRAME_RATE_HZ
START_FRAME = 2 * FRAME_RATE_HZ  # where evaluation begins
LEAST_REACH_M = 5.0
HEADING_FRAMES, HEADING_M = 4, 0.2  # a heading is the way made good from this many frames before to as many after


def reach_m(track: Track) -> float:
    """How far the person gets from their place at 2 s, within an episode's length."""
    later = track.xy[START_FRAME:FRAMES]
    return float(np.linalg.norm(later - later[:1], axis=1).max(initial=0))


class Recording:
    """walkers: the tracks that get far enough to have a goal."""

    def __init__(self, tracks: list[Track], walls: Walls | None) -> None:
        self.tracks, self.walls = tracks, walls
        self.walkers = [track for track in tracks if reach_m(track) >= LEAST_REACH_M]
        self._first_ticks = np.array([track.first_tick for track in tracks])
        self._end_ticks = self._first_ticks + [len(track.xy) for track in tracks]

    def episode(self, clip_id: str, walker: Track) -> Episode:
        """The 20 s from the walker's first sighting. A walker who leaves sooner keeps their last pose."""
        frames = np.arange(FRAMES)
        xy = walker.xy[frames.clip(max=len(walker.xy) - 1)]
        yaw = _headings(xy)
        origin, axes = xy[0], turn_about_z(yaw[0])[:2, :2]
        time_s = (walker.first_tick + frames) / FRAME_RATE_HZ
        return Episode(
            clip_id,
            Walker(time_s, (xy - origin) @ axes, np.angle(np.exp(1j * (yaw - yaw[0])))),
            self._others(walker, origin, axes),
            self.walls.seen_from(origin, axes) if self.walls else GroundMap.empty(),
        )

    def _others(self, walker: Track, origin: np.ndarray, axes: np.ndarray) -> People:
        start, columns = walker.first_tick, []
        for track_id in np.flatnonzero((self._first_ticks < start + FRAMES) & (self._end_ticks > start)):
            if (track := self.tracks[track_id]) is not walker:
                delay = track.first_tick - start
                rows = np.arange(max(-delay, 0), min(FRAMES - delay, len(track.xy)))
                xy, velocity = (track.xy[rows] - origin) @ axes, track.velocity[rows] @ axes
                columns.append((rows + delay, np.full(len(rows), track_id), xy, velocity, track.observed[rows]))
        return People(*map(np.concatenate, zip(*columns, strict=True))) if columns else People.empty()


def _headings(xy: np.ndarray) -> np.ndarray:
    """The direction of travel. While somebody stands it turns evenly to the next one, as jitter has no direction."""
    frames = np.arange(len(xy))
    way = xy[(frames + HEADING_FRAMES).clip(max=frames[-1])] - xy[(frames - HEADING_FRAMES).clip(min=0)]
    moving = np.linalg.norm(way, axis=1) >= HEADING_M
    return np.interp(frames, frames[moving], np.unwrap(np.arctan2(way[moving, 1], way[moving, 0])))

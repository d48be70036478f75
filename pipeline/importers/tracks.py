"""Sightings at a recording's frame rate, as tracks at the dataset's."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from footfall.errors import SourceError
from footfall.pipeline.importers.sightings import Sightings
from footfall.schemas import FRAME_RATE_HZ

LONGEST_GAP_S = 3.0
JUMP_M_S, JUMP_M = 10.0, 1.0  # a step beyond both is an id given to somebody else
MAX_DURATION_S = 24 * 3600
MAX_TRACKED_S = 500_000  # summed over people

TRAVEL_M = 2.0  # those who cover less say nothing about the frame rate
USUAL_M_S, RUNNING_M_S, CRAWLING_M_S = 1.3, 1.9, 0.6


@dataclass(frozen=True, eq=False)
class Track:
    """One person's unbroken stay, at each of T ticks of FRAME_RATE_HZ from the recording's first frame.

    xy: (T, 2), straight between sightings.
    observed: (T,) whether this is the tick nearest to a sighting.
    """

    person: int
    first_tick: int
    xy: np.ndarray
    observed: np.ndarray

    @cached_property
    def velocity(self) -> np.ndarray:
        return np.gradient(self.xy, axis=0) * FRAME_RATE_HZ if len(self.xy) > 1 else np.zeros_like(self.xy)


def check_pace(sightings: Sightings, fps: float) -> None:
    """Refuse a frame rate at which three people in four run, or three in four crawl."""
    paces = []
    for rows in _runs(np.diff(sightings.person) != 0):
        xy = sightings.xy[rows]
        if np.linalg.norm(xy - xy[0], axis=1).max() >= TRAVEL_M:
            step_m, frames = np.linalg.norm(np.diff(xy, axis=0), axis=1), np.diff(sightings.frame[rows])
            # Weights by distance keep a long wait from making a slow walker; their cap does the same for a jump.
            paces.append(np.quantile(step_m / frames * fps, 0.5, weights=step_m.clip(max=0.5), method="inverted_cdf"))
    if not paces:
        return
    slow, usual, fast = np.percentile(paces, (25, 50, 75))
    if slow > RUNNING_M_S or fast < CRAWLING_M_S:
        raise SourceError(
            sightings.location,
            f"at {fps:g} frames a second its people {'run' if slow > RUNNING_M_S else 'crawl'}: their median speed is "
            f"{usual:.2f} m/s, where about {USUAL_M_S} is usual. Give the rate of its frame numbers with --fps (15 for "
            "ETH's biwi_eth). If that is right, and so are the columns and --unit, pass --any-pace",
        )


def resample(sightings: Sightings, fps: float) -> list[Track]:
    """The tracks by their first tick. A long gap or a jump starts a new one, so that nobody glides or flies."""
    time_s = (sightings.frame - sightings.frame.min()) / fps
    elapsed_s, step_m = np.diff(time_s), np.linalg.norm(np.diff(sightings.xy, axis=0), axis=1)
    jumps = step_m > np.maximum(JUMP_M_S * elapsed_s, JUMP_M)
    breaks = (np.diff(sightings.person) != 0) | (elapsed_s > LONGEST_GAP_S) | jumps
    for what, seconds, limit in (
        ("it lasts", time_s.max(), MAX_DURATION_S),
        ("its tracks add up to", elapsed_s[~breaks].sum(), MAX_TRACKED_S),
    ):
        if seconds > limit:
            cause = f"at {fps:g} frames a second {what} {seconds:,.0f} s; the limit is {limit:,} s"
            raise SourceError(sightings.location, cause)

    tracks = []
    for rows in _runs(breaks):
        at = (time_s[rows] * FRAME_RATE_HZ).round(6)
        if len(ticks := np.arange(np.ceil(at[0]), np.floor(at[-1]) + 1)):
            xy = np.column_stack([np.interp(ticks, at, axis) for axis in sightings.xy[rows].T])
            observed = np.isin(ticks, np.rint(at).clip(ticks[0], ticks[-1]))
            tracks.append(Track(int(sightings.person[rows[0]]), int(ticks[0]), xy, observed))
    return sorted(tracks, key=lambda track: track.first_tick)


def _runs(breaks: np.ndarray) -> list[np.ndarray]:
    """The rows of each stretch, given whether each row and the next belong to different ones."""
    return np.split(np.arange(len(breaks) + 1), np.flatnonzero(breaks) + 1)

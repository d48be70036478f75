"""The text of the ETH and UCY benchmarks: frame, person, x and y in metres, with tabs between."""

from pathlib import Path

import numpy as np

from footfall.schemas import Episode

STRIDE = 4  # frames of an episode between two rows, which are 0.4 s apart
FRAME_STEP = 10  # what the benchmarks' frame numbers advance by in that time
WALKER_ID = 0


def write_eth_ucy(episode: Episode, stem: Path) -> None:
    rows = sightings(episode)  # np.savetxt takes three times as long, a row at a time
    stem.with_suffix(".txt").write_text("%d\t%d\t%.4f\t%.4f\n" * len(rows) % tuple(rows.ravel().tolist()))


def sightings(episode: Episode) -> np.ndarray:
    """(N, 4) rows by frame and person. Loaders assume unbroken tracks, so one that has a gap becomes two people."""
    people = episode.people
    rows = np.flatnonzero(people.frame % STRIDE == 0)
    rows = rows[np.lexsort((people.frame[rows], people.track_id[rows]))]
    step, track = people.frame[rows] // STRIDE, people.track_id[rows]
    begins = np.ones(len(rows), bool)
    begins[1:] = (np.diff(track) != 0) | (np.diff(step) != 1)
    others = np.column_stack([step * FRAME_STEP, WALKER_ID + begins.cumsum(), people.xy[rows]])

    path = episode.walker.xy[::STRIDE]
    walker = np.column_stack([np.arange(len(path)) * FRAME_STEP, np.full(len(path), WALKER_ID), path])
    both = np.vstack([walker, others])
    return both[np.lexsort((both[:, 1], both[:, 0]))]

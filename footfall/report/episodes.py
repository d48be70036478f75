"""Episodes for the player, and the figures that only a look inside them gives."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from footfall.report.packing import pack_boxes, pack_bytes, pack_people, pack_poses, pack_table
from footfall.report.site import Site, filling, write_script
from footfall.schemas import FRAME_RATE_HZ, Clip, Episode
from footfall.storage.dataset import Dataset
from footfall.workers.processes import in_processes

CROWD_BINS = 128  # one for each number of people in a frame; the last holds all larger ones
SPEED_BINS, SPEED_STEP_M_S = 26, 0.1
MOVING_M_S = 0.1

FIGURES = np.dtype(
    [
        *((name, np.float64) for name in ("walked_m", "pace_m_s", "mean_people", "most_people")),
        ("crowds", np.int32, CROWD_BINS),
        ("speeds", np.int32, SPEED_BINS),
    ]
)


def choose_episodes(clips: Sequence[Clip], most: int, named: Collection[str]) -> list[list[Clip]]:
    """Shard by shard: the clips that are named, and others up to `most`. Shards come in the order of their hashes."""
    chosen, room = defaultdict(list), most
    for clip in sorted((clip for clip in clips if clip.shard), key=lambda clip: (clip.shard, clip.clip_id)):
        if room > 0 or clip.clip_id in named:
            chosen[clip.shard].append(clip)
            room -= 1
    return list(chosen.values())


def write_episodes(
    site: Site, dataset: Dataset, shards: Sequence[Sequence[Clip]], progress: Callable[[Iterable, int], Iterable]
) -> dict[str, tuple[str, np.void]]:
    """The script and the FIGURES of each episode, by its clip's id."""
    parts = {site.part([(clip.clip_id, clip.digest) for clip in clips]): clips for clips in shards}
    missing = [(part, clips) for part, clips in parts.items() if not part.exists()]
    with closing(in_processes(partial(_fill, dataset), missing)) as filled:
        list(progress(filled, len(missing)))
    return {
        clip.clip_id: (f"{part.name}/{index}.js", figures)
        for part, clips in parts.items()
        for index, (clip, figures) in enumerate(zip(clips, np.load(part / "figures.npy"), strict=True))
    }


def add_up(figures: Sequence[np.void]) -> dict[str, Any]:
    """The histograms of many episodes together."""
    table = np.array(figures, FIGURES)
    return {
        "crowds": table["crowds"].sum(0).tolist(),
        "speeds": table["speeds"].sum(0).tolist(),
        "speedStep": SPEED_STEP_M_S,
        "mostPeople": table["most_people"].max(initial=0),
    }


def _fill(dataset: Dataset, task: tuple[Path, Sequence[Clip]]) -> None:
    part, clips = task
    shard, figures = dataset.shard(str(clips[0].shard)), np.zeros(len(clips), FIGURES)
    shard.preload()
    with filling(part) as folder:
        for index, clip in enumerate(clips):
            stored = shard.packed(clip.clip_id)
            # The page takes the map as it is stored, in runs, so no time goes on expanding it to cells.
            episode = shard.unpack(replace(stored, runs=stored.runs[:, :0], values=stored.values[:0]))
            write_script(folder / f"{index}.js", _packed(episode, stored.runs, stored.values))
            figures[index] = _figures(episode)
        np.save(folder / "figures.npy", figures)


def _packed(episode: Episode, runs: np.ndarray, values: np.ndarray) -> dict[str, Any]:
    frame, x, y = runs[:3].cumsum(axis=1)
    return {
        "walker": pack_poses(episode.walker.xy, episode.walker.yaw),
        "people": pack_people(episode.people),
        "boxes": pack_boxes(episode.people),
        "runs": pack_table({"frame": (frame, 1), "x": (x, 1), "y": (y, 1), "length": (runs[3], 1)}),
        # Ten shades pack well, and the first holds just the values that the simulator takes for blocked.
        "shades": pack_bytes((values // 26).tobytes()),
    }


def _figures(episode: Episode) -> tuple[Any, ...]:
    xy = episode.walker.xy
    # A second at a time, which leaves out the sway of each step.
    paces = np.linalg.norm(np.diff(xy[::FRAME_RATE_HZ], axis=0, append=xy[-1:]), axis=1)
    moving = paces[:-1][paces[:-1] > MOVING_M_S]
    crowd = np.bincount(episode.people.frame, minlength=episode.frames)
    speeds = np.hypot(*episode.people.velocity.T)
    speed_bins = (speeds[np.isfinite(speeds)] / SPEED_STEP_M_S).clip(max=SPEED_BINS - 1).astype(int)
    return (
        paces.sum(),
        np.median(moving) if len(moving) else np.nan,
        crowd.mean() if len(crowd) else np.nan,
        crowd.max(initial=0),
        np.bincount(crowd.clip(max=CROWD_BINS - 1), minlength=CROWD_BINS),
        np.bincount(speed_bins, minlength=SPEED_BINS),
    )

"""Scores for real walks that have no labels: how much is kept, and whether two tellings of one walk agree."""

from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from footfall.bench.ingest.command import Figures, run_ingest
from footfall.pipeline.ledger import recorded_videos
from footfall.schemas import FRAME_RATE_HZ, Episode
from footfall.storage.dataset import Dataset, open_dataset
from footfall.storage.films import filming

LATER_S = 2.0
LEAST_SHARED_S = 5.0


def score_yield(dataset: Dataset, walks: Path) -> dict[str, float]:
    videos = [video for video in recorded_videos(dataset.manifest).values() if Path(video.location).parent == walks]
    kept_s = np.array([sum(map(_seconds, _episodes(dataset, Path(video.name).name))) for video in videos])
    return {"walks": float(np.mean(kept_s > 0)), "seconds": kept_s.sum() / sum(video.duration_s for video in videos)}


def measure_twins(dataset: Dataset, walks: Path, work: Path) -> Figures:
    """Each kept clip's distance walked in its twins, as a share more or less, and the share of it that they keep."""
    (folder := work / "twins").mkdir(exist_ok=True)
    kinds, figures = {"mirrored": 0.0, "later": LATER_S}, Figures()
    videos = [video for video in sorted(walks.iterdir()) if _episodes(dataset, video.name)]
    for video in videos:
        for kind, late_s in kinds.items():
            write_twin(video, folder / f"{kind}_{video.name}", late_s, mirrored=not late_s)
    run_ingest([folder], work / "twin_clips")
    twins = open_dataset(work / "twin_clips")
    for video in videos:
        for episode in _episodes(dataset, video.name):
            scores = figures[f"twins of {video.name} from {dataset.clips[episode.clip_id].start_s:g} s"] = {}
            for kind, late_s in kinds.items():
                scores[kind], scores[f"{kind}_kept"] = compare(
                    episode, _episodes(twins, f"{kind}_{video.name}"), late_s
                )
    return figures


def write_twin(video: Path, twin: Path, late_s: float, mirrored: bool) -> None:
    with av.open(video) as source:
        given = source.streams.video[0]
        assert given.average_rate
        rate_hz = Fraction(given.average_rate.numerator, given.average_rate.denominator)
        with filming(twin, rate_hz, (given.width, given.height), crf=16) as add:
            for frame in source.decode(given):
                if (frame.time or 0) >= late_s - 1e-3:
                    add(np.ascontiguousarray(frame.to_ndarray(format="rgb24")[:, :: -1 if mirrored else 1]))


def compare(episode: Episode, twins: list[Episode], late_s: float) -> tuple[float, float]:
    """How much farther the twins walk in the time that they share with the episode, and the share that they do."""
    own_s, walked_m, shared_s = episode.walker.source_time_s, np.zeros(2), 0.0
    for twin in twins:
        twin_s = twin.walker.source_time_s + late_s
        start_s, end_s = max(own_s[0], twin_s[0]), min(own_s[-1], twin_s[-1])
        if end_s > start_s:
            marks_s = np.linspace(start_s, end_s, round(end_s - start_s) + 2)
            walked_m += _walked_m(episode, marks_s), _walked_m(twin, marks_s - late_s)
            shared_s += end_s - start_s
    farther = walked_m[1] / walked_m[0] - 1 if shared_s >= LEAST_SHARED_S else np.nan
    return float(farther), float(shared_s / (own_s[-1] - max(own_s[0], late_s)))


def _walked_m(episode: Episode, marks_s: np.ndarray) -> float:
    places = [np.interp(marks_s, episode.walker.source_time_s, axis) for axis in episode.walker.xy.T]
    return float(np.hypot(*np.diff(places)).sum())


def _seconds(episode: Episode) -> float:
    return episode.frames / FRAME_RATE_HZ


def _episodes(dataset: Dataset, name: str) -> list[Episode]:
    return [
        dataset[clip.clip_id] for clip in dataset.clips.values() if clip.accepted and Path(clip.source).name == name
    ]

"""The source videos that `picture` and `view` show. A dataset may be anybody's, and so may the places that it names."""

from collections.abc import Callable, Iterable
from dataclasses import asdict
from pathlib import Path

import numpy as np

from footfall.config.display import notify
from footfall.errors import SourceError
from footfall.pipeline.ledger import recorded_settings, recorded_videos
from footfall.pipeline.sources.videos import Video, check_unchanged
from footfall.report.films import Footage
from footfall.report.index import Link
from footfall.schemas import Clip
from footfall.storage.dataset import Dataset


def link_videos(videos: Iterable[Video]) -> dict[str, Link]:
    """Those that are on this machine, as they were ingested. A player would not keep step with one that is retimed."""
    links, lost = {}, []
    for video in (video for video in videos if _is_here(video.location) and video.time_scale == 1):
        try:
            check_unchanged(video)
            links[video.source_id] = Link(Path(video.location).as_uri(), video.first_s, video.upright_size)
        except SourceError as error:
            lost.append(error)
    if lost:
        notify(f"showing no video for {lost[0]}" + f" (and for {len(lost) - 1:,} more sources)" * (len(lost) > 1))
    return links


def footage_reader(dataset: Dataset, fetch: bool) -> Callable[[Clip], Footage]:
    """Threads may share it. No network runs, so there are masks only while the cache has them.

    fetch: whether to read from other machines: videos, and the weights by which the cache knows its masks.
    """
    from footfall.pipeline.processor import Processor
    from footfall.pipeline.steps.walkability import Walkability
    from footfall.pipeline.video.stretch import restretch

    videos, settings = recorded_videos(dataset.manifest), recorded_settings(dataset.manifest)
    remote = [name for name, location in asdict(settings.weights).items() if "://" in (location or "")]
    processor = Processor(dataset.path, settings if fetch else settings.changed(**dict.fromkeys(remote)))

    def read(clip: Clip) -> Footage:
        if (video := videos.get(clip.source_id)) is None:
            raise SourceError(clip.source, "the dataset does not say where this video is")
        if not (fetch or _is_here(video.location)):
            raise SourceError(video.location, "it is not on this machine, and only --fetch-videos reads it")
        check_unchanged(video)
        run = processor.open(video, clip)
        frames = run.frames if video.given.calibration else run.decoded
        masks = run.cached(Walkability) or Walkability(np.empty(0, int), frames.rgb[:0, ..., 0])
        scores = masks.score
        if len(scores) and (stretch := clip.measurements.get("stretch")):
            scores = np.array([restretch(score, float(stretch), score.shape[1]) for score in scores])
        return Footage(frames.rgb, frames.window.source_boxes(np.array([0, 0, *frames.size])), masks.frame, scores)

    return read


def _is_here(location: str) -> bool:
    return Path(location).is_absolute()

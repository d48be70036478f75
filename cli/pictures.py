"""`picture`, and the source videos that it and `view` show."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path, PurePath

import numpy as np
from tyro.conf import Positional

from ..pipeline.clips import ticks_of
from ..pipeline.gates import explain
from ..pipeline.ledger import recorded_gates, recorded_settings, recorded_videos
from ..pipeline.sources import SourceError, Video, identify
from ..report.films import Footage
from ..report.index import Link
from ..schemas import Clip, Dataset, Episode, open_dataset
from .terminal import UsageError, complain, parse, printable
from .verdicts import named_clips

MOST_DRAWN = 24  # unless clips are named


@dataclass(frozen=True)
class Arguments:
    """Draw clips: a frame with its boxes and walkable mask, beside the map, the walker and the tracks."""

    dataset: Positional[str]
    clips: Positional[tuple[str, ...]] = ()
    """Clip ids, or names of sources. By default the first 24 clips."""
    out: Path = Path("pictures")
    """The folder for the PNG files. They show faces."""
    frame: int | None = None
    """The frame to show. By default, the one with the most people near."""


def picture(arguments: list[str]) -> int:
    given = parse(Arguments, "picture", arguments)
    dataset = open_dataset(given.dataset)
    chosen = named_clips(dataset.catalogue, given.clips, given.dataset) or list(dataset.clips)[:MOST_DRAWN]
    given.out.mkdir(parents=True, exist_ok=True)
    for clip_id in chosen:
        print(printable(str(_draw(dataset, dataset.clips[clip_id], given))))
    return 0


def link_videos(videos: Iterable[Video]) -> dict[str, Link]:
    """Those that are on this machine, as they were ingested."""
    links, lost = {}, []
    for video in (video for video in videos if Path(video.location).is_absolute()):
        try:
            _check_unchanged(video)
            links[video.source_id] = Link(Path(video.location).as_uri(), video.first_s, video.upright_size)
        except SourceError as error:
            lost.append(error)
    if lost:
        complain(f"showing no video for {lost[0]}" + f" (and for {len(lost) - 1:,} more sources)" * (len(lost) > 1))
    return links


def footage_reader(dataset: Dataset) -> Callable[[Clip], Footage]:
    """Threads may share it. No network runs, so there are masks only while the cache has them."""
    from ..pipeline.processor import Processor
    from ..pipeline.results import Walkability

    videos, processor = recorded_videos(dataset.manifest), Processor(dataset.path, recorded_settings(dataset.manifest))

    def read(clip: Clip) -> Footage:
        if (video := videos.get(clip.source_id)) is None:
            raise SourceError(clip.source, "the dataset does not say where this video is")
        _check_unchanged(video)
        run = processor.open(video, clip)
        frames = run.frames
        masks = run.cached(Walkability) or Walkability(np.empty(0, int), frames.rgb[:0, ..., 0])
        return Footage(frames.rgb, frames.window.source_boxes(np.array([0, 0, *frames.size])), masks.frame, masks.score)

    return read


def _check_unchanged(video: Video) -> None:
    if identify(video.location) != video.source_id:
        raise SourceError(video.location, "it is no longer the video that was ingested")


def _draw(dataset: Dataset, clip: Clip, given: Arguments) -> Path:
    from ..report.picture import draw_picture

    episode, frames = dataset[clip.clip_id] if clip.shard else None, clip.frames or len(ticks_of(clip))
    frame, footage = _busiest(episode, frames) if given.frame is None else given.frame, None
    if not 0 <= frame < frames:
        raise UsageError(f"clip {clip.clip_id} has frames 0 to {frames - 1}, not {frame}")
    if clip.origin == "video":
        try:
            footage = footage_reader(dataset)(clip)
            frame = min(footage.masked.tolist(), key=lambda masked: abs(masked - frame), default=frame)
        except SourceError as error:
            complain(f"drawing no frame: {error}")

    source = PurePath(clip.source)
    verdict = "kept" if clip.accepted else explain(clip, recorded_gates(dataset.manifest))
    title = printable(f"{source.name}, {clip.start_s:g} to {clip.end_s:g} s, frame {frame}: {verdict}")
    path = given.out / (re.sub(r"[^\w-]+", "_", f"{source.stem[:20]}-{clip.clip_id}")[-80:].lstrip("-") + ".png")
    draw_picture(path, title, episode, frame, footage)
    return path


def _busiest(episode: Episode | None, frames: int) -> int:
    if episode is None or not episode.frames or not episode.people.observed.any():
        return frames // 2
    people = episode.people
    nearness = 1 / (1 + np.linalg.norm(people.xy - episode.walker.xy[people.frame], axis=1).clip(4))
    return int(np.bincount(people.frame, np.nan_to_num(nearness) * people.observed).argmax())

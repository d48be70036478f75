"""`picture`."""

import re
from dataclasses import dataclass
from pathlib import Path, PurePath

import numpy as np
from tyro.conf import Positional

from ..pipeline.clips import ticks_of
from ..pipeline.gates import explain
from ..pipeline.ledger import recorded_gates
from ..pipeline.sources import SourceError
from ..schemas import Clip, Dataset, Episode, open_dataset
from .footage import footage_reader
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
    fetch_videos: bool = False
    """Also read source videos that are on other machines."""


def picture(arguments: list[str]) -> int:
    given = parse(Arguments, "picture", arguments)
    dataset = open_dataset(given.dataset)
    chosen = named_clips(dataset.catalogue, given.clips, given.dataset) or list(dataset.clips)[:MOST_DRAWN]
    given.out.mkdir(parents=True, exist_ok=True)
    for clip_id in chosen:
        print(printable(str(_draw(dataset, dataset.clips[clip_id], given))))
    return 0


def _draw(dataset: Dataset, clip: Clip, given: Arguments) -> Path:
    from ..report.picture import draw_picture

    episode, frames = dataset[clip.clip_id] if clip.shard else None, clip.frames or len(ticks_of(clip))
    frame, footage = _busiest(episode, frames) if given.frame is None else given.frame, None
    if not 0 <= frame < frames:
        raise UsageError(f"clip {clip.clip_id} has frames 0 to {frames - 1}, not {frame}")
    if clip.origin == "video":
        try:
            footage = footage_reader(dataset, given.fetch_videos)(clip)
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

"""Frames of the user's own videos with the walker's future path, for those who train from pixels."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from footfall.config.values import Location
from footfall.errors import SourceError
from footfall.pipeline.clips import ticks_of
from footfall.pipeline.ledger import recorded_videos
from footfall.pipeline.sources.videos import VIDEO_SUFFIXES, Video, identify
from footfall.pipeline.video.heads import blur, head_boxes
from footfall.pipeline.video.sampling import Sampler
from footfall.schemas import FRAME_RATE_HZ, People, Walker
from footfall.storage.dataset import Dataset, open_dataset


class _Walk(NamedTuple):
    clip_id: str
    video: Video
    first_tick: int
    walker: Walker
    people: People


class FrameDataset(torch.utils.data.Dataset):
    """An item for each frame of the accepted episodes from video that has all of its waypoints ahead.

    videos: files and folders in which to find the videos, by their content. A release has no paths, and needs this.
    size: (width, height). The whole upright picture is scaled to it.
    waypoints, step_s: how many of the walker's later positions an item has, and the time between them.
    blur_heads: blur the head of everybody who is tracked. People whom ingest missed stay sharp.

    An item has `image` (3, height, width) uint8 RGB; `waypoints` (waypoints, 2) float32, in metres, with x ahead of the
    walker and y to the left; `clip_id`; and `frame`.
    """

    def __init__(
        self,
        dataset: Location | Dataset,
        videos: Location | Iterable[Location] = (),
        *,
        split: str = "all",
        size: tuple[int, int] = (640, 360),
        waypoints: int = 8,
        step_s: float = 0.5,
        blur_heads: bool = False,
    ) -> None:
        stride = round(step_s * FRAME_RATE_HZ)
        if waypoints < 1 or stride < 1 or not np.isclose(stride, step_s * FRAME_RATE_HZ):
            raise ValueError(f"waypoints must be 1 or more and step_s a multiple of 0.1, not {waypoints} and {step_s}")
        if not 1 <= min(size) <= max(size) <= 8192:
            raise ValueError(f"size must be a width and a height from 1 to 8,192, not {size}")
        self._size, self._blur_heads = size, blur_heads
        self._ahead = stride * np.arange(1, waypoints + 1)

        source = dataset if isinstance(dataset, Dataset) else open_dataset(dataset)
        clips = [
            clip
            for clip in source.clips.values()
            if clip.accepted
            and clip.origin == "video"
            and split in ("all", clip.split)
            and clip.frames > self._ahead[-1]
        ]
        if not clips:
            span_s = waypoints * step_s
            raise ValueError(f"{source.path}: the split {split!r} has no episode from video of over {span_s:g} s")
        found = _find_videos(source, {clip.source_id for clip in clips}, videos)
        walks = {}
        for clip in sorted(clips, key=lambda clip: clip.shard or ""):  # so that each shard is read once
            episode, video = source[clip.clip_id], found[clip.source_id]
            people = episode.people if blur_heads else People.empty()
            walks[clip.clip_id] = _Walk(clip.clip_id, video, ticks_of(clip).start, episode.walker, people)
        self._walks = [walks[clip.clip_id] for clip in clips]
        self._starts = np.cumsum([0, *(clip.frames - self._ahead[-1] for clip in clips)])

    def __len__(self) -> int:
        return int(self._starts[-1])

    def __getitem__(self, index: int) -> dict[str, Any]:
        index = range(len(self))[index]
        number = int(self._starts.searchsorted(index, side="right")) - 1
        frame = index - int(self._starts[number])
        [item] = self.items_of(number, slice(frame, frame + 1))
        return item

    @property
    def episodes(self) -> int:
        return len(self._walks)

    def items_of(self, episode: int, chosen: slice = slice(None)) -> Iterator[dict[str, Any]]:
        """One episode's items in order, from one pass of the decoder."""
        walk, frames = self._walks[episode], range(self._starts[episode + 1] - self._starts[episode])[chosen]
        ticks = range(walk.first_tick + frames.start, walk.first_tick + frames.stop, frames.step)
        scale = np.tile(np.divide(self._size, walk.video.upright_size), 2)
        for frame, (_, picture) in zip(frames, Sampler(walk.video).pictures(ticks, self._size, "rgb24"), strict=True):
            image = picture.copy()
            if self._blur_heads:
                blur(image, head_boxes(walk.people, frame) * scale)
            xy, cos, sin = walk.walker.xy, np.cos(walk.walker.yaw[frame]), np.sin(walk.walker.yaw[frame])
            ahead = (xy[frame + self._ahead] - xy[frame]) @ [[cos, -sin], [sin, cos]]
            yield {
                "image": torch.from_numpy(image).permute(2, 0, 1),
                "waypoints": torch.from_numpy(ahead).float(),
                "clip_id": walk.clip_id,
                "frame": frame,
            }


class FrameStream(torch.utils.data.IterableDataset):
    """The same items, many times faster: reaching one frame alone means decoding from the keyframe before it.

    Each of a DataLoader's workers takes a share of the episodes, in a new order each time, and draws at random from
    `mixed` of them at once.
    """

    def __init__(self, frames: FrameDataset, mixed: int = 16) -> None:
        if mixed < 1:
            raise ValueError(f"mixed must be 1 or more, not {mixed}")
        self._frames, self._mixed = frames, mixed

    def __len__(self) -> int:
        return len(self._frames)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        worker = torch.utils.data.get_worker_info()
        share = torch.arange(self._frames.episodes)[
            slice(worker.id, None, worker.num_workers) if worker else slice(None)
        ]
        waiting = map(self._frames.items_of, share[torch.randperm(len(share))].tolist())
        playing = list(islice(waiting, self._mixed))
        while playing:
            place = int(torch.randint(len(playing), ()))
            if (item := next(playing[place], None)) is None:
                playing[place : place + 1] = islice(waiting, 1)
            else:
                yield item


def _find_videos(dataset: Dataset, source_ids: set[str], places: Location | Iterable[Location]) -> dict[str, Video]:
    offered = {}
    for place in map(Path, [places] if isinstance(places, str | os.PathLike) else places):
        inside = (path for path in place.rglob("*") if path.suffix.lower() in VIDEO_SUFFIXES and path.is_file())
        for path in inside if place.is_dir() else [place]:
            with suppress(SourceError):
                offered[identify(str(path.absolute()))] = str(path.absolute())

    recorded, found = recorded_videos(dataset.manifest), {}
    for source_id in sorted(source_ids):
        video = recorded[source_id]
        # A release's locations are somebody else's, and are never opened.
        if source_id not in offered and (dataset.manifest.release or identify(video.location) != source_id):
            raise SourceError(video.name, "the video that was ingested was not found; give its folder as `videos`")
        found[source_id] = replace(video, location=offered.get(source_id, video.location))
    return found

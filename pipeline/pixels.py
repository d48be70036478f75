"""Frames of the user's own videos, with the camera, the people and the walker's way, for training from pixels."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
import torch

from footfall.config.settings import Config
from footfall.config.values import Count, Location, Positive, Whole, Within, each_of
from footfall.errors import SetupError, SourceError
from footfall.pipeline.clips import ticks_of
from footfall.pipeline.ledger import recorded_videos
from footfall.pipeline.sources.videos import VIDEO_SUFFIXES, Video, identify
from footfall.pipeline.video.heads import blur, head_boxes
from footfall.pipeline.video.sampling import Sampler
from footfall.pipeline.video.stretch import straighten
from footfall.schemas import FRAME_RATE_HZ, Clip, People, Walker
from footfall.schemas.clip import splits_called
from footfall.state.poses import turn_about_z
from footfall.storage.dataset import Dataset, open_dataset

type Side = Annotated[int, Within(1, 8192)]


@dataclass(frozen=True)
class Framing(Config):
    size: tuple[Side, Side] = (640, 360)
    """The width and the height of every image."""
    fit: Literal["pad", "crop"] = "pad"
    """A picture of another shape is centred, and gets black bars or loses its edges. It is never stretched."""
    waypoints: Count = 8
    """How many of the walker's later positions an item has."""
    history: Whole = 0
    """How many earlier images it has."""
    step_s: Positive = 0.5
    """The time between two waypoints, and between two images of the history."""
    people: Whole = 20
    """How many of the nearest it has room for."""
    goal_distance_m: Positive = 15.0
    """As in the simulator, the goal is the walker's first position so far away, or else their farthest."""
    blur_heads: bool = False
    """Blur the head of everybody who is tracked. People whom ingest missed stay sharp."""

    def check(self) -> None:
        if not np.isclose(self.stride, self.step_s * FRAME_RATE_HZ):
            raise SetupError(f"step_s must be a multiple of {1 / FRAME_RATE_HZ}, not {self.step_s}")

    @property
    def stride(self) -> int:
        return max(round(self.step_s * FRAME_RATE_HZ), 1)

    def scaled(self, shape: np.ndarray) -> np.ndarray:
        """The size of a whole picture of this shape, before it is padded or cropped."""
        scale = (min if self.fit == "pad" else max)(self.size / shape)
        return np.rint(scale * shape).clip(1).astype(int)


class _Walk(NamedTuple):
    clip: Clip
    video: Video
    walker: Walker
    people: People


class FrameDataset(torch.utils.data.Dataset):
    """An item for each frame of the accepted episodes from video that has all of its waypoints ahead.

    videos: files and folders in which to find the videos, by their content. A release has no paths, and needs this.
    settings: those of `Framing`.

    An item has `clip_id`, `frame` and these tensors. They are float32 unless a type is given, and NaN where ingest
    measured no camera. Waypoints, goal, people and history are in the walker's frame: x ahead, y to the left, metres.

    image: (3, height, width) uint8 RGB.
    intrinsics: (3, 3) of that image. Pixel centres are at whole numbers.
    distortion: (). With m = intrinsics^-1 (u, v, 1), a pixel's ray is (m[:2] / (1 + distortion * |m[:2]|^2), 1).
    pose: (3,) the walker's x, y and yaw in the clip's world.
    world_from_camera: (4, 4). The camera's x is right, y down and z forward.
    waypoints: (waypoints, 2).
    goal: (2,).
    people, people_mask: (people, 4) x, y, vx and vy over the ground, nearest first, then zeros; and (people,) bool.
    history: (history, 3, height, width) uint8, oldest first. It and the next two are there only if asked for.
    history_poses: (history, 3) x, y and yaw.
    history_mask: (history,) bool. It is false before the clip begins, where the first frame stands in.
    """

    def __init__(
        self, dataset: Location, videos: Location | Iterable[Location] = (), *, split: str = "all", **settings: Any
    ) -> None:
        self._framing = framing = Framing().changed(**settings)
        source, ahead = open_dataset(dataset), framing.waypoints * framing.stride
        splits = splits_called(split, source.catalogue["split"].unique().to_pylist())
        clips = [
            clip
            for clip in source.clips.values()
            if clip.accepted and clip.origin == "video" and clip.split in splits and clip.frames > ahead
        ]
        if not clips:
            span_s = ahead / FRAME_RATE_HZ
            raise SetupError(f"{source.path}: the split {split!r} has no episode from video of over {span_s:g} s")
        found = _find_videos(source, {clip.source_id for clip in clips}, videos)
        walks = {}
        for clip in sorted(clips, key=lambda clip: clip.shard or ""):  # so that each shard is read once
            episode = source[clip.clip_id]
            walks[clip.clip_id] = _Walk(clip, found[clip.source_id], episode.walker, episode.people)
        self._walks = [walks[clip.clip_id] for clip in clips]
        self._starts = np.cumsum([0, *(clip.frames - ahead for clip in clips)])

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
        walk, framing = self._walks[episode], self._framing
        frames = range(self._starts[episode + 1] - self._starts[episode])[chosen]
        back = framing.stride * np.arange(framing.history, 0, -1)
        reach = framing.history * framing.stride
        decoded = range(max(frames.start - reach, 0), frames.stop, 1 if reach else frames.step)
        recent = deque[torch.Tensor](maxlen=1 + reach)
        for frame, (image, lens) in zip(decoded, _images(walk, decoded, framing), strict=True):
            recent.append(image)
            if frame not in frames:
                continue
            earlier = (frame - back).clip(0)
            arrays = lens | _surroundings(walk, frame, framing)
            item: dict[str, Any] = {"image": image.clone(), "clip_id": walk.clip.clip_id, "frame": frame}
            if framing.history:
                item["history"] = torch.stack([recent[each - frame - 1] for each in earlier])
                arrays |= {"history_poses": _poses_from(walk.walker, frame, earlier), "history_mask": back <= frame}
            yield item | {name: _tensor(array) for name, array in arrays.items()}


class FrameStream(torch.utils.data.IterableDataset):
    """The same items, many times faster: reaching one frame alone means decoding from the keyframe before it.

    Each of a DataLoader's workers takes a share of the episodes, in a new order each time, and draws at random from
    `mixed` of them at once.
    """

    def __init__(self, frames: FrameDataset, mixed: int = 16) -> None:
        if mixed < 1:
            raise SetupError(f"mixed must be 1 or more, not {mixed}")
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


def _images(walk: _Walk, frames: range, framing: Framing) -> Iterator[tuple[torch.Tensor, dict[str, np.ndarray]]]:
    """Each with its intrinsics and its distortion. What the camera itself pulled wider is undone, as in ingest."""
    stretch = float(walk.clip.measurements.get("stretch") or 0)
    narrowing = np.array([1 - stretch, 1])

    def decoded_size(video: Video) -> tuple[int, int]:
        width, height = framing.scaled(narrowing * video.shown_size) / narrowing
        return round(width), round(height)

    ticks = ticks_of(walk.clip)[frames.start : frames.stop : frames.step]
    pictures = Sampler(walk.video).shaped_pictures(ticks, decoded_size, "rgb24")
    for frame, (_, video, picture) in zip(frames, pictures, strict=True):
        picture, scaled = picture.copy(), framing.scaled(shape := narrowing * video.shown_size)
        if framing.blur_heads:
            scale = np.divide(picture.shape[1::-1], video.upright_size)
            blur(picture, head_boxes(walk.people, frame) * np.tile(scale, 2))
        if stretch:
            picture = straighten(picture, stretch, scaled[0])
        spare = framing.size - scaled  # below zero, padding cuts into the picture
        (left, top), (right, bottom) = (spare // 2).tolist(), (spare - spare // 2).tolist()
        image = torch.nn.functional.pad(torch.from_numpy(picture).permute(2, 0, 1), (left, right, top, bottom))
        per_row = shape[1] / video.upright_size[1] * scaled / shape
        axis = np.array([walk.clip.measurements.get(name) or 0.0 for name in ("axis_x_px", "axis_y_px")])
        yield image, _lens(walk.clip, per_row, spare // 2 + (scaled - 1) / 2 + axis * scaled / video.upright_size)


def _lens(clip: Clip, per_row: np.ndarray, centre: np.ndarray) -> dict[str, np.ndarray]:
    """The catalogue has the focal length in the source's rows, and the distortion at the corner of its picture.

    per_row: how many of the image's pixels, across and down, are as long as one of those rows is high.
    """
    names = ("focal_px", "distortion", "field_of_view_deg")
    focal_px, distortion, view_deg = np.array([clip.measurements.get(name) for name in names], float)
    (fx, fy), (cx, cy) = focal_px * per_row, centre
    corner_radius = (1 + distortion) * np.tan(np.radians(view_deg / 2))  # in focal lengths
    return {"intrinsics": np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]]), "distortion": distortion / corner_radius**2}


def _surroundings(walk: _Walk, frame: int, framing: Framing) -> dict[str, np.ndarray]:
    walker, now = walk.walker, walk.people.at(frame)
    way = _poses_from(walker, frame, np.arange(frame + 1, len(walker)))[:, :2]
    turn = turn_about_z(walker.yaw[frame])[:2, :2]
    people = np.hstack([(now.xy - walker.xy[frame]) @ turn, now.velocity @ turn])
    people = people[np.linalg.norm(people[:, :2], axis=1).argsort()[: framing.people]]
    cameras = walker.world_from_camera
    return {
        "pose": np.append(walker.xy[frame], walker.yaw[frame]),
        "world_from_camera": np.full((4, 4), np.nan) if cameras is None else cameras[frame],
        "waypoints": way[framing.stride - 1 :: framing.stride][: framing.waypoints],
        "goal": way[np.linalg.norm(way, axis=1).clip(max=framing.goal_distance_m).argmax()],
        "people": np.pad(people, [(0, framing.people - len(people)), (0, 0)]),
        "people_mask": np.arange(framing.people) < len(people),
    }


def _poses_from(walker: Walker, frame: int, others: np.ndarray) -> np.ndarray:
    """The walker's poses at other frames, as they lie from this one."""
    xy = (walker.xy[others] - walker.xy[frame]) @ turn_about_z(walker.yaw[frame])[:2, :2]
    return np.c_[xy, np.angle(np.exp(1j * (walker.yaw[others] - walker.yaw[frame])))]


def _tensor(array: np.ndarray) -> torch.Tensor:
    return torch.tensor(array, dtype=torch.bool if array.dtype == bool else torch.float32)


def _find_videos(dataset: Dataset, source_ids: set[str], places: Location | Iterable[Location]) -> dict[str, Video]:
    offered = {}
    for place in map(Path, each_of(places)):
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

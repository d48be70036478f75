"""The rendered walk as a video with its truth, and taking it through a profile's steps without Ray."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from time import perf_counter

import cv2
import numpy as np
from scipy.ndimage import find_objects

from footfall.pipeline.cache import Cache
from footfall.pipeline.rendered.measures import SAME_BOX_IOU
from footfall.pipeline.rendered.scoring import score_street
from footfall.pipeline.rendered.street import Street, View, write_video
from footfall.pipeline.settings import Settings
from footfall.pipeline.sources.videos import identify
from footfall.pipeline.steps.detection import Detections
from footfall.pipeline.steps.episodes import build_episode
from footfall.pipeline.steps.ground.stage import Ground
from footfall.pipeline.steps.map.fusion import Map
from footfall.pipeline.steps.people.track import Tracks
from footfall.pipeline.steps.results import Measurements
from footfall.pipeline.steps.wiring import ClipRun
from footfall.pipeline.video.probing import probe
from footfall.pipeline.video.sampling import Sampler
from footfall.schemas import FRAME_RATE_HZ, Episode, People
from footfall.state.boxes import iou

TRUTH_SIZE = (640, 360)
NEAR_M = 10.0
FOUND_M = 0.5  # from a person to some track, once the error of scale is taken out


class Sample(Street):
    """A street that has been filmed. `views` keeps the truth of each frame that a clip is made of."""

    def __init__(self, folder: Path, seconds: float, seed: int = 0, height_px: int = 360, fps: int = 10) -> None:
        super().__init__(seed, (height_px * 16 // 9, height_px))
        self.ticks, self.views = range(round(seconds * FRAME_RATE_HZ)), dict[int, View]()
        path = str(folder / "sample.mp4")
        write_video(self, path, seconds, fps)
        self.video = probe(path, identify(path))

    def view(self, time_s: float) -> View:
        view, tick = super().view(time_s), round(time_s * FRAME_RATE_HZ)
        if np.isclose(tick, time_s * FRAME_RATE_HZ):
            parts = view.rgb, view.depth_m, view.person.astype(np.int16), view.ground.astype(np.uint8)
            self.views[tick] = View(*(resample(each, TRUTH_SIZE) for each in parts))
        return view

    def open(self, settings: Settings, networks: Callable[[type], object], folder: Path, threads: int = 1) -> ClipRun:
        return ClipRun(Sampler(self.video, threads), self.ticks, settings, Cache(str(folder)), networks)


def resample(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """By the nearest pixel, since a blend of two depths or two people is neither."""
    return cv2.resize(image, size, interpolation=cv2.INTER_NEAREST_EXACT)


@dataclass
class Stopwatch:
    seconds: dict[str, float] = field(default_factory=dict)

    @contextmanager
    def __call__(self, part: str) -> Iterator[None]:
        start = perf_counter()
        yield
        self.seconds[part] = self.seconds.get(part, 0.0) + perf_counter() - start


def finish(run: ClipRun, timed: Stopwatch | None = None) -> tuple[Episode, Measurements]:
    """Every step, whatever the gates would say."""
    timed = timed or Stopwatch()
    measurements: Measurements = {}
    for step in run.steps:
        with timed(step.stage):
            measurements |= run.result(step.gives).measurements
    with timed("shards"):
        parts = run.result(Detections), run.result(Ground), run.result(Map), run.result(Tracks)
        return build_episode("sample", *parts), measurements


def score_sample(episode: Episode, sample: Sample) -> dict[str, float]:
    """The street's scores, and errors in metres as they stand: for those nothing is aligned or rescaled."""
    times, people = episode.walker.source_time_s, episode.people
    walker = np.array([sample.world_from_camera(time)[:2, 3] for time in times])
    everyone = np.array([sample.people(time) for time in times])
    seen = people.observed & (np.linalg.norm(people.xy - episode.walker.xy[people.frame], axis=1) < NEAR_M)
    misses = np.linalg.norm(everyone[people.frame[seen]] - people.xy[seen, None], axis=2).min(1)

    near = np.linalg.norm(everyone - walker[:, None], axis=2) < NEAR_M
    shown = np.array([np.isin(np.arange(near.shape[1]), sample.views[tick].person) for tick in sample.ticks])
    scores = score_street(episode, sample)
    rescaled = people.xy / (1 + scores["scale_error"])
    found = [
        (np.linalg.norm(rescaled[people.frame == frame] - everyone[frame, person], axis=1) < FOUND_M).any()
        for frame, person in np.argwhere(near & shown)
    ]
    return scores | {
        "walker_worst_m": float(np.linalg.norm(episode.walker.xy - walker, axis=1).max()),
        "people_median_m": float(np.median(misses)),
        "people_p95_m": float(np.percentile(misses, 95)) if len(misses) else np.nan,
        "people_found": float(np.mean(found)),
        "boxes_right": _boxes_right(people, sample),
    }


def _boxes_right(people: People, sample: Sample) -> float:
    """The share of the detections that overlap the box of what shows of somebody."""
    right = []
    for frame in np.unique(people.frame[people.observed]):
        extents = [each for each in find_objects(sample.views[frame].person + 1) if each]
        true = np.reshape([(x.start, y.start, x.stop, y.stop) for y, x in extents], (-1, 4))
        found = people.box[people.observed & (people.frame == frame)] * TRUTH_SIZE[0] / sample.size[0]
        right += list(iou(found, true).max(1, initial=0) >= SAME_BOX_IOU)
    return float(np.mean(right))

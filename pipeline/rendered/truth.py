"""The rendered walk's truth in the place of the paper's networks, exact or with their kinds of error."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from scipy.spatial.transform import Rotation

from footfall.perception import MASK_SHAPE, Found, Views
from footfall.pipeline.rendered.sample import TRUTH_SIZE, Sample, resample
from footfall.pipeline.settings import Settings, WeightsFiles
from footfall.pipeline.video.sampling import Sampler
from footfall.state.lens import Lens

DEPTH_SIZE = (504, 280)
LEAST_PIXELS = 40  # of a person, to be detected
SHOULDERS, HIPS = 0.82, 0.53  # their heights, as shares of stature


@dataclass(frozen=True)
class Noise:
    """Standard deviations, unless said otherwise. A share is of the true value."""

    scale: float = 0.0  # a share, for each pass
    warp: float = 0.0  # a share of the depth, smooth across a frame and new in each
    blur_px: float = 0.0  # of the edges of depth and of masks
    turn_deg: float = 0.0  # of each pose
    shift_m: float = 0.0
    drift_deg_s: float = 0.0  # the steady rate at which the world bends, in pitch and in yaw
    box: float = 0.0  # of each edge, as a share of the box's height
    missed: float = 0.0  # the chance that a person is missed in a frame, and that a torso is
    logit: float = 0.0  # of walkability, in patches. A sure pixel has 4


EXACT = Noise()
# Assumed, and not measured on the real networks.
REALISTIC = Noise(0.03, 0.03, 0.8, 0.15, 0.02, 0.05, 0.02, 0.1, 1.5)


class Truth:
    """A detector, a ground scorer and a depth estimator in one, and its own `Networks`. Answers are made beforehand."""

    def __init__(self, sample: Sample, noise: Noise = EXACT) -> None:
        self._sample, self._noise, self._rng = sample, noise, np.random.default_rng(sample.seed)
        self._lens = Lens(*TRUTH_SIZE, sample.focal_px * TRUTH_SIZE[0] / sample.size[0])
        frames = Sampler(sample.video).frames(sample.ticks, int(np.prod(TRUTH_SIZE)))
        self._ticks = {_mark(image): tick for tick, image in enumerate(frames.rgb)}
        self.poses = np.array([sample.world_from_camera(time) for time in frames.time_s])
        self.found = [self._people(tick) for tick in sample.ticks]
        self.scores = [self._walkability(tick) for tick in sample.ticks]
        self.depth_m = torch.from_numpy(np.stack([self._depth(tick) for tick in sample.ticks]))
        self._believed = self._wander(frames.time_s)

    def __call__(self, interface: type) -> Truth:
        return self

    def settings(self, folder: Path, **changes: object) -> Settings:
        """The paper's, with a file that names this truth in the place of all weights."""
        file = folder / "truth.txt"
        file.write_text(f"The truth of street {self._sample.seed}, with {self._noise}")
        return Settings.of("paper", **dict.fromkeys(vars(WeightsFiles()), str(file)) | changes)

    def detect(self, images: Sequence[np.ndarray]) -> list[Found]:
        return [self.found[self._ticks[_mark(image)]] for image in images]

    def score(self, images: Sequence[np.ndarray]) -> list[np.ndarray]:
        return [self.scores[self._ticks[_mark(image)]] for image in images]

    def frames_that_fit(self, size: tuple[int, int], long_side_px: int) -> int:
        return len(self.poses)

    def reconstruct(self, images: Sequence[np.ndarray], long_side_px: int) -> Views:
        """In the axes of the middle frame, as the network answers."""
        first = self._ticks[_mark(images[0])]
        span = slice(first, first + len(images))
        poses = np.linalg.inv(self._believed[first + len(images) // 2]) @ self._believed[span]
        scale = 1 + self._noise.scale * np.random.default_rng([self._sample.seed, first]).normal()
        return Views(scale * self.depth_m[span], self._lens.focal_px, poses[:, :3, :3], scale * poses[:, :3, 3])

    def _wander(self, time_s: np.ndarray) -> np.ndarray:
        """The poses as the network believes them."""
        noise, poses = self._noise, self.poses.copy()
        bend = Rotation.from_rotvec(np.outer(time_s, [0, noise.drift_deg_s, noise.drift_deg_s]), degrees=True)
        jitter = Rotation.from_rotvec(self._rng.normal(0, noise.turn_deg, (len(poses), 3)), degrees=True)
        steps = bend.apply(np.diff(poses[:, :3, 3], axis=0, prepend=poses[:1, :3, 3]))
        poses[:, :3, 3] = poses[0, :3, 3] + steps.cumsum(0) + self._rng.normal(0, noise.shift_m, steps.shape)
        poses[:, :3, :3] = (jitter * bend).as_matrix() @ poses[:, :3, :3]
        return poses

    def _people(self, tick: int) -> Found:
        view, pose, noise = self._sample.views[tick], self.poses[tick], self._noise
        boxes, masks, torsos = [], [], []
        for person in np.flatnonzero(np.bincount(view.person[view.person >= 0]) >= LEAST_PIXELS):
            if self._rng.random() < noise.missed:
                continue
            own = view.person == person
            pixels = np.argwhere(own)[:, ::-1]
            box = np.append(pixels.min(0), pixels.max(0) + 1)
            box = (box + self._rng.normal(0, noise.box * (box[3] - box[1]), 4)).clip(0, np.tile(TRUTH_SIZE, 2))
            x1, y1, x2, y2 = box.round().astype(int)
            if x2 > x1 and y2 > y1:
                height_m = pose[2, 3] + self._lens.rays(pixels) @ pose[2, :3] * view.depth_m[own]
                level = height_m[:, None] / self._sample.statures_m[person] - [SHOULDERS, HIPS]
                torsos.append((np.abs(level) < 0.03).any(0).all() and self._rng.random() >= noise.missed)
                masks.append(resample(self._blurred(own)[y1:y2, x1:x2], MASK_SHAPE[::-1]) > 0.3)
                boxes.append(box)
        count = len(boxes)
        mask = np.array(masks, bool).reshape(count, *MASK_SHAPE)
        score, rider = np.full(count, 0.97, np.float32), np.zeros(count, bool)
        return Found(np.array(boxes, np.float32).reshape(count, 4), score, rider, mask, np.array(torsos, bool))

    def _walkability(self, tick: int) -> np.ndarray:
        logit = 8 * self._blurred(self._sample.views[tick].ground) - 4 + self._field(self._noise.logit, 12, TRUTH_SIZE)
        return (255 / (1 + np.exp(-logit))).round().astype(np.uint8)

    def _depth(self, tick: int) -> np.ndarray:
        depth_m = resample(self._sample.views[tick].depth_m, DEPTH_SIZE)
        solid = np.isfinite(depth_m)
        blurred = self._blurred(np.where(solid, depth_m, 100))
        return np.where(solid, blurred * (1 + self._field(self._noise.warp, 4, DEPTH_SIZE)), np.nan)

    def _blurred(self, image: np.ndarray) -> np.ndarray:
        image = image.astype(np.float32)
        return cv2.GaussianBlur(image, (0, 0), self._noise.blur_px) if self._noise.blur_px else image

    def _field(self, spread: float, knots: int, size: tuple[int, int]) -> np.ndarray:
        values = self._rng.normal(0, spread, (knots, knots)).astype(np.float32)
        return cv2.resize(values, size, interpolation=cv2.INTER_CUBIC)


def _mark(image: np.ndarray) -> bytes:
    """Enough of a frame to tell which it is."""
    return image[::24, ::24].tobytes()

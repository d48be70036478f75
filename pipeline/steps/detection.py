"""Detecting people: first a glimpse, which is all that an empty street costs, then the whole clip."""

from dataclasses import dataclass, field
from typing import Any

import cv2
import numpy as np

from footfall.perception import Found, PersonDetector
from footfall.pipeline.settings import Detection
from footfall.pipeline.steps.carrying import STEP, SURE, carry_boxes
from footfall.pipeline.steps.results import Result
from footfall.pipeline.video.frames import Frames, Window
from footfall.schemas import FRAME_RATE_HZ

GLIMPSE_RATE_HZ = FRAME_RATE_HZ / 18  # every third of the usual looks
BOX_RATE_HZ = FRAME_RATE_HZ / STEP
SMALLEST_GLIMPSED = 0.04  # of the picture's diagonal: somebody within about 25 m

type Parts = tuple[tuple[float, float, float, float], ...]
"""Each is x1, y1, x2, y2, in shares of a box."""

BODY: Parts = ((0.3, 0, 0.7, 0.25), (0.12, 0.2, 0.88, 0.6), (0.25, 0.6, 0.75, 1))  # where its person mostly is
TRUNK: Parts = ((0.3, 0.25, 0.7, 0.55),)  # and nearly always
BULK: Parts = ((0.05, 0, 0.95, 0.75),)  # of a car: seen at an angle, the foot of its box holds road

# How far each value of L, a and b is in each bin. Soft, so that a colour on the border of two does not flicker.
_SOFT_BINS = [
    np.exp(-1.5 * ((np.arange(256)[:, None] - np.linspace(low, high, bins)) * (bins - 1) / (high - low)) ** 2)
    for low, high, bins in [(10, 235, 6), (108, 158, 3), (103, 153, 3)]
]


@dataclass(frozen=True)
class Boxes(Result):
    """N detections of people, in order of frame."""

    looked: np.ndarray  # the frames that have boxes: those that the detector saw, and those that they were carried to
    frame: np.ndarray  # (N,)
    box: np.ndarray  # (N, 4) x1, y1, x2, y2
    score: np.ndarray  # (N,)
    rider: np.ndarray  # (N,)
    # As in `Found`: None from a detector that gives only boxes.
    mask: np.ndarray | None = field(default=None, kw_only=True)
    torso: np.ndarray | None = field(default=None, kw_only=True)
    things: np.ndarray | None = field(default=None, kw_only=True)  # (M, 5) a frame, and then a box


@dataclass(frozen=True)
class Glimpse(Boxes):
    """The people in a few frames: enough to tell that there are none."""

    def found_in(self, frame: int) -> Found:
        things = None if self.things is None else self.things[self.things[:, 0] == frame, 1:]
        columns = Found(self.box, self.score, self.rider, self.mask, self.torso).columns
        return Found(**{name: each[self.frame == frame] for name, each in columns.items()}, things=things)


@dataclass(frozen=True)
class Detections(Boxes):
    """The people all through the clip."""

    colour: np.ndarray  # (N, C) unit vectors that describe their clothes
    window: Window

    def clear(self, frame: int, size: tuple[int, int], margin_px: int = 3) -> np.ndarray:
        """(H, W) pixels that show nobody."""
        return _outside(self._boxes_about(frame) + np.repeat([-margin_px, margin_px], 2), size)

    def beside(self, parts: Parts, frame: int, size: tuple[int, int]) -> np.ndarray:
        """(H, W) pixels that are in none of these parts of anybody's box."""
        return _outside(_parts_of(self._boxes_about(frame), parts), size)

    def beside_things(self, frame: int, size: tuple[int, int]) -> np.ndarray:
        """(H, W) pixels that are not on a vehicle or the like."""
        things = np.empty((0, 5)) if self.things is None else self.things
        boxes = things[things[:, 0] == self.looked[abs(self.looked - frame).argmin()], 1:]
        whole = boxes[:, 3] < size[1] - 3
        return _outside(np.vstack([_parts_of(boxes[whole], BULK), boxes[~whole]]), size)

    def _boxes_about(self, frame: int) -> np.ndarray:
        """Between two looks, people may be where either one found them."""
        before = self.looked[np.searchsorted(self.looked, frame, "right") - 1]
        after = self.looked[np.searchsorted(self.looked, frame).clip(max=len(self.looked) - 1)]
        return self.box[((self.frame == before) | (self.frame == after)) & (self.score > 0.6)]


def _parts_of(boxes: np.ndarray, parts: Parts) -> np.ndarray:
    start, extent = np.tile(boxes[:, :2], 2), np.tile(boxes[:, 2:] - boxes[:, :2], 2)
    return (start + np.array(parts)[:, None] * extent).reshape(-1, 4)


def _outside(boxes: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    mask = np.ones(size[::-1], bool)
    for x1, y1, x2, y2 in boxes.round().clip(0).astype(int):
        mask[y1:y2, x1:x2] = False
    return mask


def glimpse_people(frames: Frames, detector: PersonDetector) -> Glimpse:
    looked = frames.every(GLIMPSE_RATE_HZ)
    rows = _rows(dict(zip(looked, detector.detect(list(frames.rgb[looked])), strict=True)))
    tall = rows["box"][:, 3] - rows["box"][:, 1] > SMALLEST_GLIMPSED * np.hypot(*frames.size)
    return Glimpse(looked, **rows, measurements={"people_glimpsed": (tall & (rows["score"] > SURE)).sum()})


def detect_people(frames: Frames, glimpse: Glimpse, detector: PersonDetector, settings: Detection) -> Detections:
    def look_at(chosen: list[int]) -> list[Found]:
        return detector.detect([frames.rgb[frame] for frame in chosen])

    wanted = np.union1d(frames.every(settings.detection_rate_hz), frames.every(BOX_RATE_HZ)[-1:])
    unseen = np.setdiff1d(wanted, glimpse.looked).tolist()
    looks = dict(zip(unseen, look_at(unseen), strict=True))
    looks |= {frame: glimpse.found_in(frame) for frame in np.intersect1d(wanted, glimpse.looked).tolist()}
    found = carry_boxes(frames.grey, looks, look_at)
    rows = _rows(found)
    colour = [colour_of(frames.rgb[frame], box) for frame, box in zip(rows["frame"], rows["box"], strict=True)]
    return Detections(np.array(sorted(found)), **rows, colour=np.array(colour, np.float16), window=frames.window)


def _rows(found: dict[int, Found]) -> dict[str, Any]:
    parts = [{"frame": np.full(len(each.box), frame)} | each.columns for frame, each in sorted(found.items())]
    things = [np.insert(each.things, 0, frame, 1) for frame, each in sorted(found.items()) if each.things is not None]
    rows = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    return rows | {"things": np.concatenate(things) if things else None}


def colour_of(image: np.ndarray, box: np.ndarray) -> np.ndarray:
    """Root histograms of the colours down the middle of the box, for the upper body and for the legs."""
    x1, y1, x2, y2 = box
    strip = image[int(y1) : int(y2) + 1, int(0.75 * x1 + 0.25 * x2) : int(0.25 * x1 + 0.75 * x2) + 1]
    lab = cv2.cvtColor(cv2.resize(strip, (8, 32), interpolation=cv2.INTER_LINEAR), cv2.COLOR_RGB2LAB).reshape(-1, 3)
    light, red, yellow = (bins[values] for bins, values in zip(_SOFT_BINS, lab.T, strict=True))
    hue = (red[:, :, None] * yellow[:, None]).reshape(len(lab), -1)
    parts = [light[rows].T @ hue[rows] for rows in (np.s_[4 * 8 : 16 * 8], np.s_[17 * 8 : 30 * 8])]
    return np.sqrt(np.concatenate([part.ravel() / (part.sum() + 1e-9) for part in parts]) / 2)

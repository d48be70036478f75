"""What an RGB-D frame shows: walkable ground, obstacles and people, placed in the world."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from footfall.robot.messages import RgbdFrame, mounting
from footfall.robot.sensing.clusters import PERSON_RADIUS_M
from footfall.robot.sensing.sweep import BAND_M
from footfall.robot.sensing.trail import Place
from footfall.robot.settings import NavigatorSettings
from footfall.schemas.ground_map import CELL_M, WALKABLE

if TYPE_CHECKING:
    from footfall.perception import GroundScorer, PersonDetector

COLUMNS = 200  # of pixels that are lifted, about
SURE_SCORE = 0.8
TILT = 0.02  # radians by which a mounting, or the ground, may be off
RAISED_WEIGHT = 50  # ground that shows under a bench must not outvote it


class View(NamedTuple):
    time_s: float
    origin: np.ndarray  # (2,) the camera
    points: np.ndarray  # (N, 2) on the ground, leaving out people's boxes
    score: np.ndarray  # (N,) from 0 to WALKABLE
    raised: np.ndarray  # (N,) bool
    people: np.ndarray  # (P, 2)

    def scores(self, kept: np.ndarray, origin_cell: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        """A patch of the map, from the points that are `kept`: their mean in each cell, and a band behind obstacles."""
        weight = np.where(self.raised, RAISED_WEIGHT, 1.0) * kept
        faces = self.points[self.raised & kept]
        away = (faces - self.origin) / np.linalg.norm(faces - self.origin, axis=1, keepdims=True).clip(CELL_M)
        behind = (faces + np.arange(CELL_M, BAND_M + CELL_M / 2, CELL_M)[:, None, None] * away).reshape(-1, 2)

        def summed(points: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
            cell = np.floor(points / CELL_M).astype(int) - origin_cell + 1  # the rim takes whatever is outside
            padded = np.add(shape, 2)
            index = np.ravel_multi_index(cell.T, padded, mode="clip")
            return np.bincount(index, weights, padded.prod()).reshape(padded)[1:-1, 1:-1]

        total, unmeasured = summed(self.points, weight), np.where(summed(behind) > 0, 0, np.nan)
        mean = np.divide(summed(self.points, weight * self.score), total, out=unmeasured, where=total > 0)
        return mean.astype(np.float32)


@dataclass(frozen=True)
class Camera:
    """Without a scorer, all level ground is walkable."""

    settings: NavigatorSettings
    detector: PersonDetector | None = None
    scorer: GroundScorer | None = None

    def view(self, frame: RgbdFrame, pose: Place) -> View:
        stride = math.ceil(frame.depth_m.shape[1] / COLUMNS)
        rows, columns = (np.arange(0, size, stride) for size in frame.depth_m.shape)
        world_from_camera = mounting(pose[0], pose[1], 0.0, pose[2]) @ frame.robot_from_sensor
        pixels = np.stack(np.broadcast_arrays(columns, rows[:, None], 1), 2)
        depth_m = frame.depth_m[::stride, ::stride]
        depth_m = np.where((depth_m > 0) & (depth_m < math.inf), depth_m, np.nan)
        offset = pixels @ (world_from_camera[:3, :3] @ np.linalg.inv(frame.intrinsics)).T * depth_m[..., None]
        origin, range_m = world_from_camera[:2, 3], np.hypot(offset[..., 0], offset[..., 1])
        points, height_m = origin + offset[..., :2], world_from_camera[2, 3] + offset[..., 2]

        ahead, left, _ = np.abs(np.moveaxis(_in_robot_frame(points, pose), 2, 0))
        outside = (ahead > self.settings.length_m / 2) | (left > self.settings.width_m / 2)
        kept, people = outside & (range_m < self.settings.range_m) & (height_m < self.settings.height_m), []
        for x1, y1, x2, y2 in self._boxes(frame):
            across, down = np.abs(columns - (x1 + x2) / 2) / (x2 - x1), np.abs(rows - (y1 + y2) / 2) / (y2 - y1)
            kept[np.ix_(down <= 0.5, across <= 0.5)] = False
            torso = offset[np.ix_(down <= 0.25, across <= 0.25)].reshape(-1, 3)[:, :2]
            if len(torso := torso[np.isfinite(torso[:, 0])]):
                near_side = np.median(torso, axis=0)
                people.append(origin + near_side * (1 + PERSON_RADIUS_M / 2 / max(np.hypot(*near_side), CELL_M)))

        level_m = self.settings.step_height_m + TILT * range_m
        score = self.scorer.score([_rgb(frame)])[0][::stride, ::stride] if self.scorer else WALKABLE
        score = np.where(np.abs(height_m) <= level_m, score, 0)
        return View(
            frame.time_s, origin, points[kept], score[kept], (height_m > level_m)[kept], np.reshape(people, (-1, 2))
        )

    def _boxes(self, frame: RgbdFrame) -> np.ndarray:
        if not self.detector:
            return np.empty((0, 4))
        found = self.detector.detect([_rgb(frame)])[0]
        return found.box[found.score >= SURE_SCORE]


def _in_robot_frame(points: np.ndarray, pose: Place) -> np.ndarray:
    return (points - pose[:2]) @ mounting(yaw=pose[2])[:2, :3]


def _rgb(frame: RgbdFrame) -> np.ndarray:
    if frame.rgb is None:
        raise ValueError("the camera models need RgbdFrame.rgb")
    return frame.rgb

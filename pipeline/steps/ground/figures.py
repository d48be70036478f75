"""What the boxes say about people who stand on level ground, as seen from a camera that knows which way is up."""

from dataclasses import dataclass

import numpy as np

from footfall.pipeline.steps.camera.cameras import Cameras
from footfall.pipeline.steps.detection import Detections

BORDER_PX = 3  # a box this near the border may go on beyond it
CROWN_PX = 1.2  # a detector's box stops this far short of the top of a head
TOE_M = 0.12  # a box ends at the nearer foot, which is on average this far in front of the body
WIDEST_UPRIGHT = 0.6  # width over height; a wider box is of somebody who sits, or of part of somebody
EDGE_SPREAD = 0.02  # of a box's top or bottom, as a share of its height


@dataclass(frozen=True)
class Figures:
    """N boxes. A dip is the tangent of the angle below the horizon."""

    bearing: np.ndarray  # of the middle of the box, in the world
    breadth: np.ndarray  # the angle between its sides
    foot_dip: np.ndarray
    head_dip: np.ndarray
    cut_side: np.ndarray  # +1 where the picture's left border cuts it, -1 the right, else 0
    feet_cut: np.ndarray  # by the picture's lower border
    feet_show: np.ndarray
    head_shows: np.ndarray

    @property
    def span(self) -> np.ndarray:
        return self.foot_dip - self.head_dip

    @property
    def whole(self) -> np.ndarray:
        return self.feet_show & self.head_shows & (self.cut_side == 0)

    def stature(self, camera_height_m: np.ndarray | float) -> np.ndarray:
        """How tall each would be. Only the whole figures' are of use."""
        return camera_height_m - (camera_height_m / np.maximum(self.foot_dip, 1e-3) + TOE_M) * self.head_dip


def measure_figures(people: Detections, cameras: Cameras) -> Figures:
    x1, y1, x2, y2 = (people.box - 0.5 - [0, CROWN_PX, 0, 0]).T
    x, y = (x1 + x2) / 2, (y1 + y2) / 2
    foot, head, left, right = (
        cameras.rays(people.frame, np.stack(pixel, -1)) for pixel in ((x, y2), (x, y1), (x1, y), (x2, y))
    )
    foot_dip, head_dip = (-ray[:, 2] / np.linalg.norm(ray[:, :2], axis=1) for ray in (foot, head))
    left_side, right_side = (ray[:, 0] + 1j * ray[:, 1] for ray in (left, right))
    breadth = np.angle(left_side / right_side)
    upright = breadth < WIDEST_UPRIGHT * (np.arctan(foot_dip) - np.arctan(head_dip))
    feet_cut = y2 > cameras.lens.height - 1 - BORDER_PX
    return Figures(
        bearing=np.angle(right_side) + breadth / 2,
        breadth=breadth,
        foot_dip=foot_dip,
        head_dip=head_dip,
        cut_side=(x1 < BORDER_PX).astype(int) - (x2 > cameras.lens.width - 1 - BORDER_PX),
        feet_cut=feet_cut,
        feet_show=~feet_cut & upright & ~_feet_hidden(people),
        head_shows=y1 > BORDER_PX,
    )


def _feet_hidden(people: Detections) -> np.ndarray:
    """Whether somebody nearer covers most of the lower edge of each box."""
    hidden = np.zeros(len(people.frame), bool)
    for frame in people.looked:
        rows = np.flatnonzero(people.frame == frame)
        own, other = people.box[rows, None], people.box[None, rows[people.score[rows] > 0.8]]
        overlap = np.minimum(own[..., 2], other[..., 2]) - np.maximum(own[..., 0], other[..., 0])
        nearer = other[..., 3] > own[..., 3] + 0.05 * (own[..., 3] - own[..., 1])
        hidden[rows] = (overlap.clip(0) * nearer).sum(1) > 0.6 * (own[:, 0, 2] - own[:, 0, 0])
    return hidden

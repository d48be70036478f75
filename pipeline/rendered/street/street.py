"""The street as its users see it: pictures, and the truth behind them."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from footfall.pipeline.rendered.street.figures import Figure
from footfall.pipeline.rendered.street.layout import Layout
from footfall.pipeline.rendered.street.light import cast_shade, clear_shade
from footfall.pipeline.rendered.street.render import render
from footfall.pipeline.rendered.street.solids import GROUND
from footfall.pipeline.rendered.street.walks import Walker, crowd, throng

MOST_DRAWN = 130  # of the people, who are many only where the nearer ones hide the rest


class View(NamedTuple):
    """A frame. The truth is that of each pixel's centre, while the colours are blended at outlines."""

    rgb: np.ndarray  # (H, W, 3) uint8
    depth_m: np.ndarray  # (H, W), along the optical axis; inf for the sky.
    person: np.ndarray  # (H, W), a row of `Street.people`, or -1.
    ground: np.ndarray  # (H, W) bool


class Street:
    """A street, its people and a walk of up to 30 s down it. The seed fixes them all, whatever the picture's size.

    The world is the dataset's: metres, z up, the ground at z = 0, the walker starting above the origin and facing +x.
    The camera is a pinhole with OpenCV's axes, and its principal point is the picture's centre.

    gap_m: fills the pavement with files of people, who leave this much room on average to the one ahead.
    """

    def __init__(self, seed: int = 0, size: tuple[int, int] = (1280, 720), gap_m: float | None = None) -> None:
        rng = np.random.default_rng(seed)
        self.seed, self.size = seed, size
        self.focal_px = size[0] / 2 / math.tan(math.radians(rng.uniform(66, 74)) / 2)
        self._walker, self._layout = Walker(rng), Layout(rng)
        self._walks = crowd(rng, self._layout, self._walker) if gap_m is None else throng(rng, self._walker, gap_m)
        self._figures = [Figure.random(rng, person) for person in range(len(self._walks))]
        self.camera_height_m = self._walker.height_m
        self.obstacles = tuple(self._layout.obstacles)
        self.statures_m = np.array([figure.stature_m for figure in self._figures])

    def world_from_camera(self, time_s: float) -> np.ndarray:
        """The camera's pose, (4, 4)."""
        return self._walker.world_from_camera(time_s)

    def people(self, time_s: float) -> np.ndarray:
        """Everyone's place on the ground, (P, 2), whether in view or not."""
        return np.array([walk.xy(time_s) for walk in self._walks])

    def blocked(self, xy: np.ndarray) -> np.ndarray:
        """Whether each of (N, 2) points lies on an obstacle's footprint."""
        return np.logical_or.reduce([obstacle.distance_m(xy) == 0 for obstacle in self.obstacles])

    def view(self, time_s: float) -> View:
        """Render one frame. Several threads may do so at once."""
        drawn = (
            np.argsort(np.argsort(np.abs(self.people(time_s)[:, 0] - self.world_from_camera(time_s)[0, 3] - 6)))
            < MOST_DRAWN
        )
        people = np.concatenate(
            [
                figure.solids(
                    person,
                    walk.xy(time_s),
                    walk.heading_rad(time_s),
                    walk.speed_m_s * time_s - walk.along_m[0],
                    walk.speed_m_s > 0,
                )
                for person, (figure, walk) in enumerate(zip(self._figures, self._walks, strict=True))
                if drawn[person]
            ]
        )
        shade = self._still_shade.copy()
        cast_shade(shade, people)
        solids = np.concatenate([self._layout.solids, people])
        rgb, depth_m, owner = render(solids, shade, self.world_from_camera(time_s), self.focal_px, self.size)
        return View(rgb, depth_m, np.maximum(owner, -1), owner == GROUND)

    @cached_property
    def _still_shade(self) -> np.ndarray:
        shade = clear_shade()
        cast_shade(shade, self._layout.solids)
        return shade

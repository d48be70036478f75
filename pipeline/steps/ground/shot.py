"""What the other clips of a shot lend to one whose metres are unsure: they share a lens and a camera's height."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

from footfall.pipeline.steps.camera.cameras import Geometry

HOLD_SPREAD = 0.04  # of the height at which somebody holds a camera, from one clip to another
LENS_SPREAD = 0.02  # a stabiliser crops more or less
MOST_DEVIATIONS = 3  # a lens that is farther off was zoomed in between


@dataclass(frozen=True)
class Shot:
    """Its fields are columns of the catalogue, and all None if nothing is lent. Spreads are shares."""

    shot_height_m: float | None = None
    shot_height_spread: float | None = None
    shot_focal_px: float | None = None
    shot_focal_spread: float | None = None

    @classmethod
    def lent_by(cls, lenders: Sequence[Mapping[str, Any]]) -> Self:
        """From the measurements of clips that needed no help themselves."""
        lenders = [each for each in lenders if each.get("focal_spread") is not None and not cls.of(each).shot_height_m]
        if not lenders:
            return cls()
        height = _pooled([(each["camera_height_m"], each["scale_spread"]) for each in lenders], HOLD_SPREAD)
        return cls(*height, *_pooled([(each["focal_px"], each["focal_spread"]) for each in lenders], LENS_SPREAD))

    @classmethod
    def of(cls, measurements: Mapping[str, Any]) -> Self:
        """What a clip was lent."""
        return cls(**{each.name: measurements.get(each.name) for each in fields(cls)})

    def through_lens(self, level: Geometry, source_px: float) -> Geometry:
        """source_px: how many pixels of the source make one of a frame."""
        if not self.shot_focal_px or not self.shot_focal_spread:
            return level
        gap = np.log(self.shot_focal_px / source_px / level.lens.focal_px)
        doubt = np.hypot(level.focal_spread, self.shot_focal_spread)
        if abs(gap) > MOST_DEVIATIONS * doubt:
            return level
        refocused = level.refocused(float(np.exp(gap * (level.focal_spread / doubt) ** 2)))
        return replace(refocused, focal_spread=float(level.focal_spread * self.shot_focal_spread / doubt))


def _pooled(values: list[tuple[float, float]], own_spread: float) -> tuple[float, float]:
    """No surer than the surest of them, since they see the same town and often the same people."""
    value, spread = np.transpose(sorted(values))
    weight = 1 / (spread**2 + own_spread**2)
    mean = np.average(np.log(value), weights=weight)
    scatter = np.average((np.log(value) - mean) ** 2, weights=weight)
    return float(np.exp(mean)), float(np.sqrt(scatter + 1 / weight.max()))

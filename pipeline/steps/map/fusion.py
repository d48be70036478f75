"""The causal map: each frame's evidence, folded in turn."""

from dataclasses import dataclass

import numpy as np

from footfall.pipeline.settings import Fusion
from footfall.pipeline.steps.ground.stage import Ground
from footfall.pipeline.steps.map.lifting import Evidence
from footfall.schemas import CELL_M, GroundMap
from footfall.schemas.ground_map import WALKABLE
from footfall.state.footprint import BLOCKED
from footfall.state.fusion import MapFusion


@dataclass(frozen=True)
class Map(Evidence):
    """The cells that each frame changed, after fusion."""


def fuse_map(evidence: Evidence, ground: Ground, settings: Fusion) -> Map:
    low, high = evidence.cell.min(0, initial=0), evidence.cell.max(0, initial=0)
    fusion = MapFusion(low, high - low + 1, settings.fusion_rate)
    changes = [(evidence.frame[:0], evidence.cell[:0], evidence.score[:0])]
    frames, starts = np.unique(evidence.frame, return_index=True)
    for frame, cell, score in zip(
        frames, np.split(evidence.cell, starts)[1:], np.split(evidence.score, starts)[1:], strict=True
    ):
        cell, value = fusion.fold(cell, score)
        changes.append((np.full(len(cell), frame), cell, value))
    frame, cell, value = map(np.concatenate, zip(*changes, strict=True))

    underfoot = GroundMap(frame, cell, value).walkability(len(ground.time_s) - 1, ground.centre[:, :2])
    measurements = {
        "mapped_m2": np.isfinite(fusion.values).sum() * CELL_M**2,
        "blocked_m2": (fusion.values < BLOCKED * WALKABLE).sum() * CELL_M**2,
        "walker_blocked": (underfoot < BLOCKED).mean(),
        "walker_mapped": np.isfinite(underfoot).mean(),
    }
    return Map(frame, cell, value, measurements=measurements)

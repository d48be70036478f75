"""The causal map: each frame's evidence, folded in turn."""

import numpy as np

from ..schemas import CELL_M, GroundMap
from ..schemas.ground_map import WALKABLE
from ..state.footprint import BLOCKED
from ..state.fusion import MapFusion
from .results import Evidence, Ground, Map
from .settings import Fusion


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

"""Pretrained networks behind small interfaces.

Importing this package is cheap: torch loads only with a back end's own module.
"""

from footfall.errors import WeightsError
from footfall.perception.interfaces import (
    MASK_SHAPE,
    DepthEstimator,
    Found,
    GroundScorer,
    GroundSegmenter,
    PersonDetector,
    Views,
)
from footfall.perception.weights import DETR, SAM2, Weights, WeightsFile

__all__ = [
    "DETR",
    "MASK_SHAPE",
    "SAM2",
    "DepthEstimator",
    "Found",
    "GroundScorer",
    "GroundSegmenter",
    "PersonDetector",
    "Views",
    "Weights",
    "WeightsError",
    "WeightsFile",
]

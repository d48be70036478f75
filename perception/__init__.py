"""Pretrained networks behind small interfaces.

Importing this package is cheap: torch loads only with a back end's own module.
"""

from .interfaces import Found, GroundSegmenter, PersonDetector
from .weights import DETR, SAM2, Weights, WeightsError

__all__ = ["DETR", "SAM2", "Found", "GroundSegmenter", "PersonDetector", "Weights", "WeightsError"]

"""Everything besides the video that decides what a clip becomes."""

from dataclasses import asdict, replace
from typing import Any

from ..perception import DETR, SAM2, GroundSegmenter, PersonDetector, Weights
from .cache import key_of
from .settings import Settings
from .thresholds import Gates

VERSION = 1  # raise it when a stage's code changes its results, so that no cache or dataset mixes old with new
WEIGHTS: dict[type, Weights] = {PersonDetector: DETR, GroundSegmenter: SAM2}


def fetch_weights(settings: Settings) -> None:
    """Find every model's weights before any worker starts. Raises WeightsError."""
    for weights in WEIGHTS.values():
        weights.fetch()


def describe_models(settings: Settings) -> dict[str, Any]:
    return {"people": asdict(WEIGHTS[PersonDetector]), "walkability": asdict(WEIGHTS[GroundSegmenter])}


def recipe_of(settings: Settings) -> str:
    """Thresholds are no part of it: they only judge what was measured."""
    return key_of(VERSION, replace(settings, gates=Gates()).changed({}), describe_models(settings))[:16]

"""The networks of one worker."""

from typing import Any

from ..perception import GroundSegmenter, PersonDetector
from .settings import Settings


class Networks:
    """Each is loaded once, when a clip first needs it."""

    def __init__(self, settings: Settings, threads: int) -> None:
        self._threads = threads
        self._loaded: dict[type, object] = {}

    def __call__(self, interface: type) -> object:
        if interface not in self._loaded:
            from ..perception.detr import Detr
            from ..perception.runtime import Runtime
            from ..perception.sam2 import Sam2

            back_ends: dict[type, Any] = {PersonDetector: Detr, GroundSegmenter: Sam2}
            self._loaded[interface] = back_ends[interface](Runtime(self._threads))
        return self._loaded[interface]

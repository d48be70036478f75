"""The networks of one worker."""

from functools import cached_property
from typing import TYPE_CHECKING

from ..perception import added_detectors
from .recipe import Model, models_of
from .settings import Settings

if TYPE_CHECKING:
    from ..perception.runtime import Runtime


class Networks:
    """Each is imported and loaded once, when a clip first needs it."""

    def __init__(self, settings: Settings, threads: int) -> None:
        self._models = {model.interface: model for model in models_of(settings).values()}
        self._threads = threads
        self._loaded: dict[type, object] = {}

    def __call__(self, interface: type) -> object:
        if interface not in self._loaded:
            self._loaded[interface] = self._load(self._models[interface])
        return self._loaded[interface]

    @cached_property
    def _runtime(self) -> Runtime:
        from ..perception.runtime import Runtime

        return Runtime(self._threads)

    def _load(self, model: Model) -> object:
        files = [each.fetch() for each in model.weights]
        match model.name:
            case "detr":
                from ..perception.detr import Detr
                from ..perception.dither import Dithered

                return Dithered(Detr(self._runtime))
            case "sam2":
                from ..perception.sam2 import Sam2

                return Sam2(self._runtime)
            case "yolo11":
                from ..perception.yolo import Yolo

                return Yolo.load(self._runtime, *files)
            case "sam-tp":
                from ..perception.sam_tp import SamTp

                return SamTp.load(self._runtime, *files)
            case "da3-nested":
                from ..perception.depth_anything import DepthAnything

                return DepthAnything.load_nested(self._runtime, *files)
            case "da3-apache":
                from ..perception.depth_anything import DepthAnything

                return DepthAnything.load_apache(self._runtime, *files)
        return added_detectors.module_of(model.name).load(self._runtime, *files)

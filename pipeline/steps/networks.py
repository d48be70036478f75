"""The networks of one worker."""

from contextlib import suppress
from threading import Lock
from typing import TYPE_CHECKING

from footfall.pipeline.recipe import Model, models_of
from footfall.pipeline.settings import Settings

if TYPE_CHECKING:
    from footfall.perception.runtime import Runtime


class Networks:
    """Each is imported and loaded once, at the latest when a clip needs it."""

    def __init__(self, settings: Settings, threads: int) -> None:
        self._models = {model.interface: model for model in models_of(settings).values()}
        self._threads = threads
        self._loaded: dict[type, object] = {}
        self._loading = Lock()

    def __call__(self, interface: type) -> object:
        with self._loading:
            if interface not in self._loaded:
                self._loaded[interface] = self._load(self._models[interface])
        return self._loaded[interface]

    def load_all(self) -> None:
        """A failure is left for the clip that needs the network to report."""
        for interface in self._models:
            with suppress(Exception):
                self(interface)

    def _runtime(self, integers: bool = False) -> Runtime:
        import torch

        from footfall.perception.runtime import Runtime

        torch.set_num_threads(1)  # or sums would depend on their number
        return Runtime(self._threads, integers)

    def _load(self, model: Model) -> object:
        files = [each.fetch() for each in model.weights]
        match model.name:
            case "detr":
                from footfall.perception.people.detr import Detr
                from footfall.perception.people.dither import Dithered

                return Dithered(Detr(self._runtime(integers=True)))
            case "sam2":
                from footfall.perception.ground.sam2 import Sam2

                return Sam2(self._runtime(integers=True))
            case "yolo11":
                from footfall.perception.people.yolo import Yolo

                return Yolo.load(self._runtime(), *files)
            case "sam-tp":
                from footfall.perception.ground.sam_tp import SamTp

                return SamTp.load(self._runtime(), *files)
            case "da3-nested":
                from footfall.perception.depth_anything import DepthAnything

                return DepthAnything.load_nested(self._runtime(), *files)
            case "da3-apache":
                from footfall.perception.depth_anything import DepthAnything

                return DepthAnything.load_apache(self._runtime(), *files)
        assert model.code
        detector = model.code.load()
        return detector if hasattr(detector, "detect") and not isinstance(detector, type) else detector()

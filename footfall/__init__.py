"""Walking videos to metric navigation episodes, and robots that learn from them.

Every command is one call here. Each name is imported when it is first used, so that `import footfall` costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"

if TYPE_CHECKING:
    from footfall.api.datasets import judge, ls, merge, publish_release, remove, stats, verify
    from footfall.api.doctor import doctor, sample
    from footfall.api.evaluation import evaluate
    from footfall.api.exports import (
        export_eth_ucy,
        export_lerobot,
        export_minari,
        export_onnx,
        export_rerun,
        export_ros_map,
    )
    from footfall.api.making import generate, import_crowds, ingest
    from footfall.api.replay import replay
    from footfall.api.scores import Report, Scores
    from footfall.api.training import Run, train
    from footfall.api.viewing import picture, view
    from footfall.api.worldmodel import collect_transitions, evaluate_world_model, train_world_model
    from footfall.errors import DatasetError, FootfallError, IncompleteError, RefusedError, SetupError, SourceError
    from footfall.perception.interfaces import Found
    from footfall.pipeline.gates.thresholds import gate
    from footfall.pipeline.pixels import FrameDataset, FrameStream
    from footfall.pipeline.steps.detection import Detections
    from footfall.pipeline.steps.ground.stage import Ground
    from footfall.pipeline.steps.map.fusion import Map
    from footfall.pipeline.steps.people.track import Tracks
    from footfall.pipeline.video.frames import Frames
    from footfall.schemas import Clip, Episode, GroundMap, People, Walker
    from footfall.storage.dataset import Dataset, open_dataset
    from footfall.storage.writing.writer import DatasetWriter


def _homes() -> dict[str, str]:
    """The module of each name above, so that editors and the interpreter go by one list."""
    import ast
    import inspect

    statements = ast.walk(ast.parse(inspect.getsource(import_module(__name__))))
    imports = (
        each for each in statements if isinstance(each, ast.ImportFrom) and str(each.module).startswith(__name__)
    )
    return {alias.name: str(each.module) for each in imports for alias in each.names}


def __getattr__(name: str) -> Any:
    if name.startswith("_") or not (home := _homes().get(name)):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from footfall.config.environment import borrowed_process

    with borrowed_process():  # OpenCV and gymnasium set variables as they are imported
        globals()[name] = found = getattr(import_module(home), name)
    return found


def __dir__() -> list[str]:
    return ["__version__", *_homes()]

"""Everything besides the video that decides what a clip becomes."""

from dataclasses import asdict, dataclass
from importlib.util import find_spec
from typing import Any

from footfall.config.extensions import Extension
from footfall.errors import WeightsError
from footfall.perception import DepthEstimator, GroundScorer, GroundSegmenter, PersonDetector, weights
from footfall.perception.weights import Weights, WeightsFile
from footfall.pipeline.cache import key_of
from footfall.pipeline.settings import Settings

# Raise it when a stage's code changes its results by more than one kind of processor differs from another, so that no
# cache or dataset mixes old with new.
VERSION = 4
DA3_LIBRARIES = ("depth_anything_3", "addict", "einops", "omegaconf")


@dataclass(frozen=True)
class Model:
    """The network behind one stage."""

    name: str  # as the settings call it
    interface: type
    weights: tuple[Weights | WeightsFile, ...]
    libraries: tuple[str, ...] = ()  # those that only the paper profile installs
    code: Extension | None = None  # if it is the user's own

    @property
    def key(self) -> str:
        """For the cache."""
        return key_of(*(each.identity for each in self.weights), *([str(self.code)] if self.code else []))


def models_of(settings: Settings) -> dict[str, Model]:
    """By stage. Following corners takes no network."""
    files, chosen = settings.weights, settings.back_ends
    yolo = weights.YOLO_MASKS.at(files.mask_weights), weights.YOLO_POSE.at(files.pose_weights)
    nested, base = (
        each.or_file("--depth-weights", files.depth_weights) for each in (weights.DA3_NESTED, weights.DA3_BASE)
    )
    metric = weights.DA3_METRIC.or_file("--metric-weights", files.metric_weights)
    models = [
        Model("detr", PersonDetector, (weights.DETR,)),
        Model("yolo11", PersonDetector, yolo, ("ultralytics",)),
        Model("da3-nested", DepthEstimator, (nested,), DA3_LIBRARIES),
        Model("da3-apache", DepthEstimator, (base, metric), DA3_LIBRARIES),
        Model("sam2", GroundSegmenter, (weights.SAM2,)),
        Model("sam-tp", GroundScorer, (weights.SAM_TP.at(files.sam_tp_weights),)),
    ]
    if isinstance(own := chosen.people_model, Extension):
        models.append(Model(str(own), PersonDetector, (), code=own))
    names = {"people": str(own), "geometry": chosen.geometry_model, "walkability": chosen.walkability_model}
    return {stage: model for stage, name in names.items() for model in models if model.name == name}


def fetch_weights(settings: Settings) -> None:
    """Find every model's libraries and weights before any worker starts. Raises WeightsError for weights."""
    models = models_of(settings).values()
    if absent := [library for model in models for library in model.libraries if find_spec(library) is None]:
        raise ModuleNotFoundError(f"No module named {absent[0]!r}", name=absent[0])
    _find_files(settings)
    for model in models:
        for each in model.weights:
            each.fetch()


def _find_files(settings: Settings) -> None:
    """Name all that the user must supply at once, and before gigabytes are downloaded."""
    problems = []
    for each in (each for model in models_of(settings).values() for each in model.weights):
        try:
            if isinstance(each, WeightsFile):
                each.fetch()
        except WeightsError as error:
            problems.append(str(error))
    if problems:
        raise WeightsError(" ".join(problems))


def describe_models(settings: Settings) -> dict[str, Any]:
    """The identity and licence of each stage's weights. Raises WeightsError if a file of them is missing."""
    _find_files(settings)
    described = {
        stage: [asdict(each.identity) for each in model.weights] for stage, model in models_of(settings).items()
    }
    return {"geometry": []} | described


def recipe_of(settings: Settings) -> str:
    """Thresholds are no part of it: they only judge what was measured. Nor is where the weights lie."""
    judging = settings.gates.own() | settings.weights.own()
    essentials = {name: value for name, value in settings.record().items() if name not in judging}
    return key_of(VERSION, essentials, describe_models(settings))[:16]

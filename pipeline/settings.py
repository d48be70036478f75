"""Every setting of ingest. A stage reads one section, so a change recomputes only the stages that it affects."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, Self, get_args

from footfall.config.extensions import Extension, find
from footfall.config.settings import Config
from footfall.config.values import ReadBy, Within
from footfall.errors import SetupError
from footfall.pipeline.gates.thresholds import Gates
from footfall.schemas import FRAME_RATE_HZ

type Rate = Annotated[float, Within(0.5, FRAME_RATE_HZ)]
type Height = Annotated[float, Within(0.1, 5)]
type Profile = Literal["light", "paper"]

PROFILES: dict[str, dict[str, Any]] = {
    "light": {},
    "paper": {
        "people_model": "yolo11",
        "geometry_model": "da3-nested",
        "walkability_model": "sam-tp",
        "detection_rate_hz": 10.0,
        "walkability_rate_hz": 10.0,
        "fusion_rate": 0.3,
        "track_rule": "paper",
    },
}

Stage = Literal[
    "probe", "clips", "motion", "people", "geometry", "ground", "walkability", "map", "tracks", "gates", "shards"
]


def comes_after(stage: str, other: str) -> bool:
    return get_args(Stage).index(stage) > get_args(Stage).index(other)


def _detector(given: Any) -> str | Extension:
    if given in ("detr", "yolo11"):
        return given
    if isinstance(given, str) and "@" not in given:
        find("detectors", given, "detr, yolo11, ")
    return Extension.of("detectors", given)


@dataclass(frozen=True)
class BackEnds(Config):
    people_model: Annotated[str | Extension, ReadBy(_detector, "MODEL")] = "detr"
    """What finds people: detr, yolo11, or your own detector as module:name."""
    geometry_model: Literal["corners", "da3-nested", "da3-apache"] = "corners"
    """What finds the camera: followed corners, or Depth Anything 3."""
    walkability_model: Literal["sam2", "sam-tp"] = "sam2"
    """What finds walkable ground."""
    lifting_method: Literal["rays", "depth"] | None = None
    """How walkable pixels become cells of the map. By default with depth, if the geometry model gives it."""

    def check(self) -> None:
        if (self.geometry_model, self.lifting_method) == ("corners", "depth"):
            raise SetupError("lifting_method depth needs dense depth, which geometry_model corners does not give")


@dataclass(frozen=True)
class WeightsFiles(Config):
    mask_weights: str | None = None
    """For yolo11: the path or URI of a segmentation checkpoint, such as yolo11m-seg.pt."""
    pose_weights: str | None = None
    """For yolo11: a pose checkpoint, such as yolo11m-pose.pt."""
    sam_tp_weights: str | None = None
    """For sam-tp: its checkpoint_2.pt."""
    depth_weights: str | None = None
    """For da3-nested or da3-apache: the model.safetensors of NESTED or of BASE, in place of a download."""
    metric_weights: str | None = None
    """For da3-apache: the model.safetensors of METRIC-LARGE, in place of a download."""


@dataclass(frozen=True)
class Cutting(Config):
    clip_seconds: Annotated[float, Within(3, 60)] = 20.0
    """The length of a clip."""
    shortest_share: Annotated[float, Within(0.5, 1)] = 0.6
    """The rest of a shot makes one more clip if it is at least this share of a whole one, or else joins the last."""
    shortest_seconds: Annotated[float, Within(3, 60)] = 8.0
    """A shot so long makes a clip, even if it is less than that share."""


@dataclass(frozen=True)
class Decoding(Config):
    frame_pixels: Annotated[int, Within(320 * 180, 1280 * 720)] = 640 * 360
    """Frames are scaled to this many pixels before any stage sees them."""


@dataclass(frozen=True)
class Detection(Config):
    detection_rate_hz: Rate = 1.7
    """How often the detector looks for people. Optical flow carries their boxes between, five times a second."""


@dataclass(frozen=True)
class Optics(Config):
    focal_px: Annotated[float, Within(0, 1_000_000, above=True)] | None = None
    """The focal length in the source's pixels, if you know it."""


@dataclass(frozen=True)
class Reconstruction(Config):
    depth_px: Annotated[int, Within(56, 1008)] = 504
    """The longer side of a frame as Depth Anything 3 sees it."""
    depth_window_frames: Annotated[int, Within(8, 600)] | None = None
    """The most frames in one of its passes. By default, as many as the GPU holds."""


@dataclass(frozen=True)
class Scale(Config):
    camera_height_m: Height | None = None
    """The camera's height above the ground, if you know it. It then gives the metres."""
    stature_m: Annotated[float, Within(1.4, 2)] = 1.70
    """The median height of the people in the videos."""
    usual_camera_height_m: Height = 1.5
    """The camera's height when nothing in the video tells it."""


@dataclass(frozen=True)
class Segmentation(Config):
    walkability_rate_hz: Rate = 1.7
    """How often the walkable ground is segmented."""


@dataclass(frozen=True)
class Lifting(Config):
    map_range_m: Annotated[float, Within(2, 30)] = 8.0
    """Ground farther from the camera than this is not mapped, unless it sees none nearer."""


@dataclass(frozen=True)
class Fusion(Config):
    fusion_rate: Annotated[float, Within(0, 1, above=True)] = 0.65
    """How far one segmented frame moves a cell of the map towards what it saw there."""


@dataclass(frozen=True)
class Tracking(Config):
    track_range_m: Annotated[float, Within(2, 100)] = 30.0
    """People farther from the camera than this are not tracked."""
    track_rule: Profile = "light"
    """Whose rule says when a track is born and dies."""


@dataclass(frozen=True)
class Settings(Config):
    profile: Profile = "light"
    """Which models see the video, and how often."""
    back_ends: BackEnds = field(default_factory=BackEnds)
    weights: WeightsFiles = field(default_factory=WeightsFiles)
    cutting: Cutting = field(default_factory=Cutting)
    decoding: Decoding = field(default_factory=Decoding)
    detection: Detection = field(default_factory=Detection)
    optics: Optics = field(default_factory=Optics)
    reconstruction: Reconstruction = field(default_factory=Reconstruction)
    scale: Scale = field(default_factory=Scale)
    segmentation: Segmentation = field(default_factory=Segmentation)
    lifting: Lifting = field(default_factory=Lifting)
    fusion: Fusion = field(default_factory=Fusion)
    tracking: Tracking = field(default_factory=Tracking)
    gates: Gates = field(default_factory=Gates)

    @classmethod
    def of(cls, profile: str = "light", **values: Any) -> Self:
        return cls().changed(profile=profile, **PROFILES.get(profile, {}) | values)

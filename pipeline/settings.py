"""Every setting of ingest. A stage reads one section, so a change recomputes only the stages that it affects."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar, get_args

import msgspec
from msgspec import Meta

from ..perception import added_detectors
from ..schemas import FRAME_RATE_HZ
from .thresholds import Gates

Positive = Annotated[float, Meta(gt=0, le=1e6)]
Share = Annotated[float, Meta(gt=0, le=1)]
Rate = Annotated[float, Meta(ge=0.5, le=FRAME_RATE_HZ)]

T = TypeVar("T")
# A setting that is None takes its profile's value. Steps are handed resolved settings, so they never meet a None.
if TYPE_CHECKING:
    ByProfile = Annotated[T, "resolved"]
    PeopleModel = str
else:
    ByProfile = T | None
    PeopleModel = Literal[("detr", "yolo11", *added_detectors.names())]
BY_PROFILE: Any = None

PROFILES: dict[str, dict[str, Any]] = {
    "light": {
        "people_model": "detr",
        "geometry_model": "corners",
        "walkability_model": "sam2",
        "detection_rate_hz": 5.0,
        "walkability_rate_hz": 2.5,
        "fusion_rate": 0.5,
        "track_rule": "light",
    },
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


@dataclass(frozen=True)
class BackEnds:
    people_model: ByProfile[PeopleModel] = BY_PROFILE
    """What finds people. By default the profile's."""
    geometry_model: ByProfile[Literal["corners", "da3-nested", "da3-apache"]] = BY_PROFILE
    """What finds the camera: followed corners, or Depth Anything 3. By default the profile's."""
    walkability_model: ByProfile[Literal["sam2", "sam-tp"]] = BY_PROFILE
    """What finds walkable ground. By default the profile's."""
    lifting_method: ByProfile[Literal["rays", "depth"]] = BY_PROFILE
    """How walkable pixels become cells of the map. By default with depth, if the geometry model gives it."""


@dataclass(frozen=True)
class WeightsFiles:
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
class Cutting:
    clip_seconds: Annotated[float, Meta(ge=3, le=60)] = 20.0
    """The length of a clip."""
    shortest_share: Annotated[float, Meta(ge=0.5, le=1)] = 0.6
    """What is left of a shot makes one more clip if it is at least this share of a whole one."""


@dataclass(frozen=True)
class Decoding:
    frame_pixels: Annotated[int, Meta(ge=320 * 180, le=1280 * 720)] = 640 * 360
    """Frames are scaled to this many pixels before any stage sees them."""


@dataclass(frozen=True)
class Detection:
    detection_rate_hz: ByProfile[Rate] = BY_PROFILE
    """How often people are looked for. Tracks fill in the frames between. By default the profile's."""


@dataclass(frozen=True)
class Optics:
    focal_px: Positive | None = None
    """The focal length in the source's pixels, if you know it."""


@dataclass(frozen=True)
class Reconstruction:
    depth_px: Annotated[int, Meta(ge=56, le=1008)] = 504
    """The longer side of a frame as Depth Anything 3 sees it."""
    depth_window_frames: Annotated[int, Meta(ge=8, le=600)] | None = None
    """The most frames in one of its passes. By default, as many as the GPU holds."""


@dataclass(frozen=True)
class Scale:
    camera_height_m: Annotated[float, Meta(ge=0.1, le=5)] | None = None
    """The camera's height above the ground, if you know it. It then gives the metres."""
    stature_m: Annotated[float, Meta(ge=1.4, le=2)] = 1.70
    """The median height of the people in the videos."""
    usual_camera_height_m: Annotated[float, Meta(ge=0.1, le=5)] = 1.5
    """The camera's height when nobody is seen whole."""


@dataclass(frozen=True)
class Segmentation:
    walkability_rate_hz: ByProfile[Rate] = BY_PROFILE
    """How often the walkable ground is segmented. By default the profile's."""


@dataclass(frozen=True)
class Lifting:
    map_range_m: Annotated[float, Meta(ge=2, le=30)] = 8.0
    """Ground farther from the camera than this is not mapped."""


@dataclass(frozen=True)
class Fusion:
    fusion_rate: ByProfile[Share] = BY_PROFILE
    """How far one segmented frame moves a cell of the map towards what it saw there. By default the profile's."""


@dataclass(frozen=True)
class Tracking:
    track_range_m: Annotated[float, Meta(ge=2, le=100)] = 30.0
    """People farther from the camera than this are not tracked."""
    track_rule: ByProfile[Literal["light", "paper"]] = BY_PROFILE
    """Whose rule says when a track is born and dies. By default the profile's."""


@dataclass(frozen=True)
class Settings:
    profile: Literal["light", "paper"] = "light"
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

    def flat(self) -> dict[str, Any]:
        """By the names of their flags, and with the profile's values filled in, as a dataset records them."""
        sections = msgspec.to_builtins(self)
        values = {"profile": sections.pop("profile")} | {
            name: value for each in sections.values() for name, value in each.items()
        }
        values |= {name: value for name, value in PROFILES[self.profile].items() if values[name] is None}
        lifting = "rays" if values["geometry_model"] == "corners" else "depth"
        return values | {"lifting_method": values["lifting_method"] or lifting}

    def resolved(self) -> Settings:
        """With nothing left to the profile."""
        return self.changed(self.flat())

    def changed(self, values: dict[str, Any]) -> Settings:
        """With some of the flat settings replaced. Raises ValueError for an unknown name or an impossible value."""
        if unknown := sorted(values.keys() - self.flat().keys()):
            raise ValueError(f"there is no setting called {unknown[0]}")
        nested = {
            section: {name: values.get(name, value) for name, value in old.items()}
            if isinstance(old, dict)
            else values.get(section, old)
            for section, old in msgspec.to_builtins(self).items()
        }
        try:
            settings = msgspec.convert(nested, Settings, strict=False)
        except msgspec.ValidationError as error:
            cause, _, place = str(error).partition(" - at `")
            raise ValueError(f"{place.rstrip('`').rpartition('.')[2]}: {cause}") from error
        if (settings.back_ends.geometry_model, settings.back_ends.lifting_method) == ("corners", "depth"):
            raise ValueError("lifting_method depth needs dense depth, which geometry_model corners does not give")
        return settings

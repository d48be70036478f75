"""Every setting of ingest. A stage reads one section, so a change recomputes only the stages that it affects."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, get_args

import msgspec
from msgspec import Meta

from ..schemas import FRAME_RATE_HZ
from .thresholds import Gates

Positive = Annotated[float, Meta(gt=0, le=1e6)]
Share = Annotated[float, Meta(gt=0, le=1)]
Rate = Annotated[float, Meta(ge=0.5, le=FRAME_RATE_HZ)]

Stage = Literal[
    "probe", "clips", "motion", "people", "geometry", "ground", "walkability", "map", "tracks", "gates", "shards"
]


def comes_after(stage: str, other: str) -> bool:
    return get_args(Stage).index(stage) > get_args(Stage).index(other)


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
    detection_rate_hz: Rate = 5.0
    """How often people are looked for. Tracks fill in the frames between."""


@dataclass(frozen=True)
class Optics:
    focal_px: Positive | None = None
    """The focal length in the source's pixels, if you know it."""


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
    walkability_rate_hz: Rate = 2.5
    """How often the walkable ground is segmented."""


@dataclass(frozen=True)
class Lifting:
    map_range_m: Annotated[float, Meta(ge=2, le=30)] = 8.0
    """Ground farther from the camera than this is not mapped."""


@dataclass(frozen=True)
class Fusion:
    fusion_rate: Share = 0.5
    """How far one segmented frame moves a cell of the map towards what it saw there."""


@dataclass(frozen=True)
class Tracking:
    track_range_m: Annotated[float, Meta(ge=2, le=100)] = 30.0
    """People farther from the camera than this are not tracked."""


@dataclass(frozen=True)
class Settings:
    profile: Literal["light"] = "light"
    """Which models see the video."""
    cutting: Cutting = field(default_factory=Cutting)
    decoding: Decoding = field(default_factory=Decoding)
    detection: Detection = field(default_factory=Detection)
    optics: Optics = field(default_factory=Optics)
    scale: Scale = field(default_factory=Scale)
    segmentation: Segmentation = field(default_factory=Segmentation)
    lifting: Lifting = field(default_factory=Lifting)
    fusion: Fusion = field(default_factory=Fusion)
    tracking: Tracking = field(default_factory=Tracking)
    gates: Gates = field(default_factory=Gates)

    def flat(self) -> dict[str, Any]:
        """By the names of their flags, as a dataset records them."""
        sections = msgspec.to_builtins(self)
        return {"profile": sections.pop("profile")} | {
            name: value for each in sections.values() for name, value in each.items()
        }

    def changed(self, values: dict[str, Any]) -> "Settings":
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
            return msgspec.convert(nested, Settings, strict=False)
        except msgspec.ValidationError as error:
            cause, _, place = str(error).partition(" - at `")
            raise ValueError(f"{place.rstrip('`').rpartition('.')[2]}: {cause}") from error

"""What the gates allow."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from inspect import getdoc
from typing import Annotated, Any, NamedTuple, Self, get_type_hints

from footfall.config.extensions import Extension
from footfall.config.settings import Config, check_known
from footfall.config.values import ReadBy, Within, read
from footfall.errors import SetupError
from footfall.schemas.clip import COLUMNS

type Threshold = Annotated[float, Within(0, 1_000_000_000)]
type AnyNumber = Annotated[float, Within(-1e9, 1e9)]


def gate[F: Callable[..., Any]](threshold: str, default: float) -> Callable[[F], F]:
    """Make a gate of a function that measures a clip. Its name is the reason that it gives.

    Its parameters' types say what it reads: `Frames`, or the result of any step, such as `Tracks` or `Ground`.

    threshold: `min_` or `max_`, and then the name of the measurement's column. It becomes a setting.
    """
    if not re.fullmatch(r"(min|max)_[a-z]\w*", threshold) or threshold[4:] in (
        *COLUMNS,
        *(name[4:] for name in Gates().own()),
    ):
        raise SetupError(f"{threshold!r} must be min_ or max_, and then a name that the catalogue does not have")

    def mark(measure: F) -> F:
        measure.__annotations__ = get_type_hints(measure)  # now, while the names in them can be found
        measure.threshold = threshold, default  # type: ignore[attr-defined]
        return measure

    return mark


class AddedGate(NamedTuple):
    """One of the user's. A dataset records all this, so that it can be judged again without the code."""

    reason: str
    threshold: str
    limit: float
    meaning: str
    code: Extension

    @classmethod
    def of(cls, given: Any) -> Self:
        """From a function with `@gate`, its name, or a record."""
        if isinstance(given, list | tuple):
            reason, threshold, limit, meaning, code = given
            return cls(
                str(reason),
                str(threshold),
                read(threshold, AnyNumber, limit),
                str(meaning),
                Extension.of("gates", code),
            )
        code = Extension.of("gates", given)
        if not hasattr(measure := code.load(), "threshold"):
            raise SetupError(f"{code.name} is no gate: decorate it with @footfall.gate")
        return cls.of((measure.__name__, *measure.threshold, getdoc(measure) or "", code))


type AddedGates = tuple[Annotated[AddedGate, ReadBy(AddedGate.of, "MODULE:NAME")], ...]


@dataclass(frozen=True)
class Gates(Config):
    min_texture: Threshold = 10
    """Corners that can be followed for half a second, in a usual frame."""
    min_picture_motion_deg_s: Threshold = 0.1
    """Below this the camera is fixed."""
    min_passing_rate_hz: Threshold = 0.08
    """The camera's speed over its distance from the nearest scenery. A walk has 0.2 or more."""
    min_people_glimpsed: Threshold = 1
    """People found in a first look at one frame every two seconds."""
    max_zoom: Threshold = 1.15
    """The factor by which the focal length changes within the clip."""
    max_lens_mismatch: Threshold = 0.15
    """The share by which the picture is wider or narrower than a lens would draw it."""
    min_corners: Threshold = 15
    """Corners that hold the camera through its worst half second."""
    max_reprojection_px: Threshold = 0.8
    """The median error of the corners."""
    max_depth_reprojection_px: Threshold = 12.0
    """With dense depth, in place of those two: how far corners stray in half a second from where it puts them."""
    min_ground_seen: Threshold = 0.25
    """With dense depth: the share of the seconds in which a plane could be fitted to the ground."""
    max_scale_disagreement: Threshold = 3.0
    """With dense depth: how far its metre is from that of people's statures, in standard deviations."""
    max_height_spread: Threshold = 0.15
    """The doubt about the distance to the ground where it is greatest, as a share."""
    max_slope_deg: Threshold = 6.0
    """The steepest part of the path."""
    max_unevenness_m: Threshold = 0.5
    """How far the camera rises and falls about a smooth path, as on stairs."""
    max_scale_spread: Threshold = 0.1
    """The doubt about the length of a metre, as a share."""
    min_camera_height_m: Threshold = 0.3
    """A robot's camera may be this low."""
    max_camera_height_m: Threshold = 2.5
    """A camera on a stick may be this high."""
    min_playback_speed: Threshold = 0.6
    """Seconds lived in a second of video, by people's pace and cadence. Below it the video is slow motion."""
    max_playback_speed: Threshold = 1.25
    """Above it the video is sped up."""
    max_top_speed_m_s: Threshold = 2.4
    """The walker's speed over the fastest two seconds. Above it the clip is a ride, or wrong."""
    min_travel_m: Threshold = 5.0
    """How far the walker gets from the start."""
    min_people_near: Threshold = 1
    """People who come within 10 m."""
    max_walker_blocked: Threshold = 0.1
    """The share of the walker's path that the map calls blocked."""
    max_false_ground: Threshold = 0.5
    """The share of what was taken for ground that did not move as ground does."""
    min_ground_width_m: Threshold = 0.5
    """The ground that showed, in square metres for each metre walked. People's trails alone make no map."""
    min_walker_mapped: Threshold = 0.25
    """The share of the walker's path that the map has seen."""
    added_gates: AddedGates = field(default=(), metadata={"hidden": True})

    @property
    def limits(self) -> dict[str, float]:
        """Every threshold, those of added gates too."""
        built_in = {name: limit for name, limit in self.own().items() if name != "added_gates"}
        return built_in | {each.threshold: each.limit for each in self.added_gates}

    def limit(self, threshold: str) -> float:
        return vars(self)[threshold] if threshold in vars(self) else self.limits[threshold]

    def with_limits(self, limits: Mapping[str, float]) -> Self:
        check_known(limits, self.limits)
        added = tuple(each._replace(limit=limits.get(each.threshold, each.limit)) for each in self.added_gates)
        return replace(self, added_gates=added, **{name: limits[name] for name in self.own().keys() & limits})

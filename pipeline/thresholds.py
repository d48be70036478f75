"""What the gates allow."""

import ast
import inspect
from dataclasses import dataclass, make_dataclass
from typing import Annotated, Any

from msgspec import Meta
from typing_extensions import Doc

from . import added_gates

Threshold = Annotated[float, Meta(ge=0, le=1e9)]
ADDED = {gate.THRESHOLD: gate for gate in added_gates.by_reason().values()}
_Added: Any = make_dataclass(
    "_Added",
    [(name, Annotated[Threshold, Doc(gate.__doc__ or "")], gate.DEFAULT) for name, gate in ADDED.items()],
    frozen=True,
)


@dataclass(frozen=True)
class Gates(_Added):
    min_texture: Threshold = 10
    """Corners that can be followed for half a second, in a usual frame."""
    min_picture_motion_deg_s: Threshold = 0.1
    """Below this the camera is fixed."""
    min_passing_rate_hz: Threshold = 0.08
    """The camera's speed over its distance from the nearest scenery. A walk has 0.2 or more."""
    min_people_glimpsed: Threshold = 1
    """People found in a first look at one frame every two seconds."""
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
    min_camera_height_m: Threshold = 0.3
    """A robot's camera may be this low."""
    max_camera_height_m: Threshold = 2.5
    """A camera on a stick may be this high."""
    max_top_speed_m_s: Threshold = 2.4
    """The walker's speed over the fastest two seconds. Above it the clip is a ride, sped up, or wrong."""
    min_travel_m: Threshold = 5.0
    """How far the walker gets from the start."""
    min_people_near: Threshold = 1
    """People who come within 10 m."""
    max_walker_blocked: Threshold = 0.1
    """The share of the walker's path that the map calls blocked."""
    min_walker_mapped: Threshold = 0.25
    """The share of the walker's path that the map has seen."""


def meanings() -> dict[str, str]:
    """The docstring under each threshold, which Python keeps only in the source."""
    statements = ast.walk(ast.parse(inspect.getsource(Gates)))
    texts = [ast.literal_eval(each.value) for each in statements if isinstance(each, ast.Expr)]
    own = dict(zip(inspect.get_annotations(Gates), texts, strict=True))
    return own | {name: gate.__doc__ or "" for name, gate in ADDED.items()}

"""What is given with a video: as the user names it, and as the dataset records it."""

from dataclasses import dataclass
from typing import Any, Literal

CACHE_FOLDER = "given"
BOXES_SCALE = (0.01, 100)


@dataclass(frozen=True, kw_only=True)
class Attachments:
    """Each is a keyword of `ingest` and a column of a list."""

    poses: str | None = None
    metric_poses: bool | None = None
    intrinsics: str | None = None
    boxes: str | None = None
    boxes_scale: float | None = None

    @property
    def stated(self) -> dict[str, Any]:
        return {name: value for name in vars(Attachments()) if (value := getattr(self, name)) is not None}

    @property
    def problem(self) -> str | None:
        needs = {"metric_poses": "poses", "intrinsics": "poses", "boxes_scale": "boxes"}
        lone = (name for name in needs if getattr(self, name) and not getattr(self, needs[name]))
        return next((f"{name} is given without {needs[name]}" for name in lone), None)


@dataclass(frozen=True)
class Calibration:
    """A lens. Lengths are shares of the upright picture's width and height, from its top left corner.

    terms: OpenCV's for `pinhole` (k1, k2, p1, p2, ...) and for `fisheye` (k1 to k4). For `unified`, Mei's xi.
    """

    focal: tuple[float, float]
    principal: tuple[float, float]
    model: Literal["pinhole", "fisheye", "unified"] = "pinhole"
    terms: tuple[float, ...] = ()


@dataclass(frozen=True)
class Stored:
    """A file that has been read. Workers find its arrays in the dataset's cache, under its digest."""

    location: str
    digest: str


@dataclass(frozen=True)
class Given:
    poses: Stored | None = None
    calibration: Calibration | None = None
    boxes: Stored | None = None

    @property
    def content(self) -> tuple[object, ...]:
        """What is the same wherever the files lie."""
        return self.poses and self.poses.digest, self.calibration, self.boxes and self.boxes.digest

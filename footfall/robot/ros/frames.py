"""TF: where each frame lies in each other, by the latest transforms."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from footfall.errors import SetupError
from footfall.schemas.quaternions import rotations_of


class UnusableError(ValueError):
    """One message cannot be turned into the Navigator's. The next may be fine."""


class Link(NamedTuple):
    parent: str
    parent_from_child: np.ndarray
    time_s: float


@dataclass
class Frames:
    """links: by the child's name. given: the user's own, which no message replaces."""

    links: dict[str, Link]
    given: dict[str, Link]

    def __contains__(self, frame: str) -> bool:
        return any(frame in (child, link.parent) for child, link in (self.links | self.given).items())

    def ancestors(self, frame: str) -> dict[str, np.ndarray]:
        """Each frame from this one up to its root, with the (4, 4) transform into it."""
        found = {frame: np.eye(4)}
        while (link := self.given.get(frame) or self.links.get(frame)) and link.parent not in found:
            found[link.parent], frame = link.parent_from_child @ found[frame], link.parent
        return found

    def between(self, target: str, source: str) -> np.ndarray:
        """`target_from_source`."""
        above_target = self.ancestors(target)
        for frame, frame_from_source in self.ancestors(source).items():
            if frame in above_target:
                return _inverse(above_target[frame]) @ frame_from_source
        how = f'--transforms "{target} {source} X Y Z YAW PITCH ROLL"'
        raise UnusableError(f"no transform leads from the frame {source!r} to {target!r}: give {how}")


def links_in(message: Any) -> dict[str, Link]:
    return {
        named(each.child_frame_id): Link(
            frame_of(each), matrix_of(each.transform.translation, each.transform.rotation), stamp_of(each)
        )
        for each in message.transforms
    }


def link_from_text(text: str) -> tuple[str, Link]:
    """The child's name and its link."""
    try:
        parent, child, *numbers = text.split()
        x, y, z, yaw, pitch, roll = np.asarray_chkfinite(numbers, float)
    except ValueError as error:
        raise SetupError(f'a transform must be "PARENT CHILD X Y Z YAW PITCH ROLL", not "{text}"') from error
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = Rotation.from_euler("ZYX", [yaw, pitch, roll]).as_matrix(), (x, y, z)
    return named(child), Link(named(parent), matrix, 0.0)


def matrix_of(position: Any, orientation: Any) -> np.ndarray:
    """A quaternion of zeros gives NaN, for which the Navigator stops."""
    matrix, quaternion = np.eye(4), np.array([*xyz(orientation), orientation.w])
    with np.errstate(all="ignore"):
        matrix[:3, :3], matrix[:3, 3] = rotations_of(quaternion[None] / np.linalg.norm(quaternion))[0], xyz(position)
    return matrix


def xyz(vector: Any) -> tuple[float, float, float]:
    return vector.x, vector.y, vector.z


def stamp_of(message: Any) -> float:
    return message.header.stamp.sec + message.header.stamp.nanosec / 1e9


def frame_of(message: Any) -> str:
    return named(message.header.frame_id)


def named(frame: str) -> str:
    """ROS 1 may put a slash first."""
    return frame.lstrip("/")


def _inverse(rigid: np.ndarray) -> np.ndarray:
    inverse = np.eye(4)
    inverse[:3, :3], inverse[:3, 3] = rigid[:3, :3].T, -rigid[:3, 3] @ rigid[:3, :3]
    return inverse

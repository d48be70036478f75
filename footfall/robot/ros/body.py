"""The robot among a bag's frames: where it is, how it moves, and where its sensors and goals lie."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from footfall.errors import SetupError
from footfall.robot.messages import FARTHEST_M, Odometry, mounting
from footfall.robot.ros.bag import TRANSFORMS, Bag
from footfall.robot.ros.frames import (
    Frames,
    Link,
    UnusableError,
    frame_of,
    link_from_text,
    links_in,
    matrix_of,
    named,
    stamp_of,
    xyz,
)
from footfall.robot.ros.reading import OPENING_S, TF, Reading
from footfall.robot.ros.waypoints import thinned


@dataclass
class Body:
    """base: the frame at the middle of the footprint, `base_height_m` above the ground. world: that of the odometry."""

    frames: Frames
    base: str
    world: str
    base_height_m: float
    _last: Odometry | None = None

    def mounting_of(self, message: Any) -> np.ndarray:
        return mounting(z=self.base_height_m) @ self.frames.between(self.base, frame_of(message))

    def odometry_of(self, message: Any) -> Odometry:
        """The message may be about any frame of the robot, such as a tracking camera's."""
        child_from_base = self.frames.between(named(message.child_frame_id) or self.base, self.base)
        pose, twist = message.pose.pose, message.twist.twist
        linear, angular, turn = np.array(xyz(twist.linear)), np.array(xyz(twist.angular)), child_from_base[:3, :3]
        moving = (linear + np.cross(angular, child_from_base[:3, 3])) @ turn[:, 0], angular @ turn[:, 2]
        return self._moved(stamp_of(message), matrix_of(pose.position, pose.orientation) @ child_from_base, *moving)

    def odometry_by(self, links: dict[str, Link]) -> Odometry | None:
        """If one of these new links hangs the robot in the world."""
        for frame in self.frames.ancestors(self.base).keys() & links:
            if links[frame].parent == self.world:
                return self._moved(links[frame].time_s, self.frames.between(self.world, self.base), 0.0, 0.0)
        return None

    def waypoints_of(self, message: Any) -> np.ndarray:
        """(N, 2) points of the world, from a PoseStamped or a Path."""
        if not (poses := getattr(message, "poses", [message])):
            return np.empty((0, 2))
        world_from_frame = self.frames.between(self.world, frame_of(message) or frame_of(poses[0]) or self.world)
        points = (np.array([(*xyz(each.pose.position), 1) for each in poses]) @ world_from_frame.T)[:, :2]
        if not (np.abs(points) <= FARTHEST_M).all():
            raise UnusableError("a goal is NaN, infinite or absurdly far")
        return thinned(points.tolist())

    def _moved(self, time_s: float, world_from_base: np.ndarray, v: float, omega: float) -> Odometry:
        """Transforms and many LiDAR odometries give no velocity, so it then follows from the last pose."""
        (x, y), yaw = world_from_base[:2, 3].tolist(), math.atan2(world_from_base[1, 0], world_from_base[0, 0])
        last, self._last = self._last, Odometry(time_s, x, y, yaw, float(v), float(omega))
        if v or omega or not last or last.flaw() or self._last.flaw() or time_s <= last.time_s:
            return self._last
        turn, elapsed_s = math.remainder(yaw - last.yaw, math.tau), time_s - last.time_s
        ahead_m = (x - last.x) * math.cos(yaw - turn / 2) + (y - last.y) * math.sin(yaw - turn / 2)
        return Odometry(time_s, x, y, yaw, ahead_m / elapsed_s, turn / elapsed_s)


def body_of(bag: Bag, reading: Reading, odometry: str | None) -> Body:
    frames = Frames(_opening_links(bag), dict(map(link_from_text, reading.transforms)))
    world, child = named(reading.odom_frame), ""
    if odometry not in (TF, None):
        message = bag.first(str(odometry)).message
        world, child = frame_of(message), named(message.child_frame_id)
    usual = (name for name in ("base_footprint", "base_link") if name in frames)
    base = named(reading.base_frame or next(usual, child or "base_link"))
    if odometry == TF and world not in list(frames.ancestors(base))[1:]:
        raise SetupError(
            f"{bag.name}: has no odometry, and no transform from {world!r} to {base!r}. "
            "Give --odom-frame and --base-frame, or --odometry none if the robot stood still"
        )
    return Body(frames, base, world if odometry else base, reading.base_height_m)


def _opening_links(bag: Bag) -> dict[str, Link]:
    """The first of each link. A recorder often hears a sensor before it hears where that is mounted."""
    links: dict[str, Link] = {}
    for topic in bag.of_kind(*TRANSFORMS):
        end_s = bag.first(topic).received_s + (math.inf if "static" in topic else OPENING_S)
        for entry in bag.read([topic]):
            if entry.received_s > end_s:
                break
            links = links_in(entry.message) | links
    return links

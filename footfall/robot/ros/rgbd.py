"""Depth, colour and their CameraInfo, which come apart, as RGB-D frames."""

import math
from typing import Any

import numpy as np

from footfall.robot.messages import RgbdFrame
from footfall.robot.ros.body import Body
from footfall.robot.ros.frames import UnusableError, frame_of, stamp_of
from footfall.robot.ros.images import Pinhole, colour_of, depth_of, registered
from footfall.robot.ros.reading import Topics
from footfall.schemas.episode import FRAME_RATE_HZ

LEAST_GAP_S = 0.9 / FRAME_RATE_HZ  # a faster camera's other frames are skipped
TOGETHER_S = 0.05
UPWARD = 0.8


class Rgbd:
    """latest: the last message of each topic. With a `colour_info`, depth waits for colour of the same moment."""

    def __init__(self, topics: Topics, body: Body, latest: dict[str | None, Any]) -> None:
        self._topics, self._body, self._latest, self._sent_s = topics, body, latest, -math.inf
        self.topics = {topics.depth, topics.depth_info, topics.colour, topics.colour_info}

    def take(self, topic: str, message: Any) -> RgbdFrame | None:
        topics, self._latest[topic] = self._topics, message
        depth, colour = self._latest.get(topics.depth), self._latest.get(topics.colour)
        if depth is None or 0 <= stamp_of(depth) - self._sent_s < LEAST_GAP_S:
            return None
        if topics.colour_info and (colour is None or abs(stamp_of(colour) - stamp_of(depth)) > TOGETHER_S):
            return None
        del self._latest[topics.depth]
        if (robot_from_camera := self._body.mounting_of(depth))[2, 2] > UPWARD:
            raise UnusableError(f"the frame {frame_of(depth)!r} is not an optical one: its z points up, and not ahead")
        view, rgb = self._pinhole(depth_of(depth), topics.depth, topics.depth_info), None
        if topics.colour_info:
            colour_from_depth = self._body.frames.between(frame_of(colour), frame_of(depth))
            rgb = registered(
                self._pinhole(colour_of(colour), topics.colour, topics.colour_info), view, colour_from_depth
            )
        self._sent_s = stamp_of(depth)
        return RgbdFrame(self._sent_s, *view, robot_from_camera, rgb)

    def colour(self) -> np.ndarray | None:
        """The latest, as it was recorded."""
        return colour_of(self._latest[self._topics.colour]) if self._topics.colour in self._latest else None

    def _pinhole(self, pixels: np.ndarray, topic: str | None, info_topic: str | None) -> Pinhole:
        return Pinhole.of(pixels, self._latest[info_topic], rectified="rect" in str(topic))

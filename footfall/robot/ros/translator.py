"""One ROS message after another, as the Navigator's messages and waypoints."""

from collections import Counter

import numpy as np

from footfall.robot.messages import Message
from footfall.robot.ros.bag import TRANSFORMS, Bag, Entry
from footfall.robot.ros.body import body_of
from footfall.robot.ros.frames import UnusableError, links_in
from footfall.robot.ros.reading import TF, Reading, Topics
from footfall.robot.ros.rgbd import Rgbd
from footfall.robot.ros.scans import scan_of_cloud, scan_of_laser
from footfall.robot.ros.topics import LASER
from footfall.robot.settings import NavigatorSettings

Told = Message | np.ndarray | None
"""An array is (N, 2) waypoints. With None, only time has passed."""


class Translator:
    """dropped: how many messages were of no use, by topic and cause. sound: the topics that have been of some use."""

    def __init__(self, bag: Bag, reading: Reading, topics: Topics, settings: NavigatorSettings) -> None:
        self._kinds, self._reading, self._topics, self._settings = bag.topics, reading, topics, settings
        self._body = body_of(bag, reading, topics.odometry)
        infos = filter(None, (topics.depth_info, topics.colour_info))
        self._rgbd = Rgbd(topics, self._body, {topic: bag.first(topic).message for topic in infos})
        self.dropped, self.sound = Counter[tuple[str, str]](), set[str]()

    def __call__(self, entry: Entry) -> Told:
        # Any of the camera's topics may complete a frame.
        topic = (entry.topic in self._rgbd.topics and self._topics.depth) or entry.topic
        try:
            told = self._told(entry)
        except UnusableError as error:
            self.dropped[topic, str(error)] += 1
            return None
        if told is not None:
            self.sound.add(topic)
        return told

    def colour(self) -> np.ndarray | None:
        """The latest picture, if there is a sound one."""
        try:
            return self._rgbd.colour()
        except UnusableError as error:
            self.dropped[str(self._topics.colour), str(error)] += 1
            return None

    def _told(self, entry: Entry) -> Told:
        (_, topic, message), body = entry, self._body
        if self._kinds[topic] in TRANSFORMS:
            body.frames.links |= (links := links_in(message))
            return body.odometry_by(links) if self._topics.odometry == TF else None
        if topic == self._topics.odometry:
            return body.odometry_of(message)
        if topic == self._topics.goals:
            return body.waypoints_of(message)
        if topic in self._rgbd.topics:
            return self._rgbd.take(topic, message)
        if self._kinds[topic] == LASER:
            return scan_of_laser(message, body.mounting_of(message), self._reading.blank_is_clear)
        return scan_of_cloud(message, body.mounting_of(message), self._settings)

"""A bag as what the Navigator is told, in the order and at the times at which it came."""

import math
from collections.abc import Iterator
from dataclasses import astuple, replace

import numpy as np

from footfall.errors import SetupError
from footfall.robot.messages import Odometry
from footfall.robot.ros.bag import TRANSFORMS, Bag
from footfall.robot.ros.frames import stamp_of
from footfall.robot.ros.reading import OPENING_S, TF, Reading
from footfall.robot.ros.topics import find_topics
from footfall.robot.ros.translator import Told, Translator
from footfall.robot.ros.waypoints import thinned
from footfall.robot.settings import NavigatorSettings, Sensor

OTHER_CLOCK_S = 1.0  # between a stamp and the recorder's time


class Recording:
    """It is played once. settings: with the sensors that the bag has."""

    def __init__(self, bag: Bag, reading: Reading, settings: NavigatorSettings, detecting: bool = False) -> None:
        self._bag, self._reading, self.topics = bag, reading, find_topics(bag, reading.topics, detecting)
        present: dict[Sensor, str | None] = {"scan": self.topics.scan, "rgbd": self.topics.depth}
        if not any(present.values()):
            raise SetupError(f"{bag.name}: has no LiDAR and no depth camera, so the robot would know of no obstacle")
        if detecting and not (all(present.values()) and self.topics.colour):
            raise SetupError(f"{bag.name}: the detector needs a LiDAR, depth and colour")
        self.settings = replace(settings, sensors=tuple(name for name in present if present[name]), background=False)
        self.translator = Translator(bag, reading, self.topics, self.settings)
        self._sensors = [topic for topic in (self.topics.odometry, *present.values()) if topic and topic != TF]

    def __iter__(self) -> Iterator[tuple[float, Told]]:
        """Times are on the clock of the stamps. Raises SetupError if a sensor gives nothing of use from its start."""
        first = self._bag.first(self._sensors[0])
        offset_s = stamp_of(first.message) - first.received_s
        offset_s *= (other_clock := abs(offset_s) > OTHER_CLOCK_S)
        began_s: dict[str, float] = {}
        for entry in self._bag.read({*astuple(self.topics), *self._bag.of_kind(*TRANSFORMS)}):
            if other_clock and entry.topic == first.topic:  # a simulator's, which may run at any pace
                offset_s = stamp_of(entry.message) - entry.received_s
            yield entry.received_s + offset_s, self.translator(entry)
            if entry.received_s - began_s.setdefault(entry.topic, entry.received_s) > OPENING_S:
                self._check_is_of_use(entry.topic)
                began_s[entry.topic] = math.inf
        for topic in self._sensors:
            self._check_is_of_use(topic)

    def way_taken(self) -> np.ndarray:
        """Waypoints along the way that the robot really went. It narrows `settings` for a drive too small for them."""
        topics = self._bag.of_kind(*TRANSFORMS) if self.topics.odometry == TF else [str(self.topics.odometry)]
        told = map(Translator(self._bag, self._reading, self.topics, self.settings), self._bag.read(topics))
        way = thinned((each.x, each.y) for each in told if isinstance(each, Odometry) and not each.flaw())
        # Or all of a short drive out and back would be passed where it starts.
        if 0 < (radius_m := np.hypot(*(way - way[-1:]).T).max(initial=0) / 2) < self.settings.waypoint_radius_m:
            self.settings = replace(self.settings, waypoint_radius_m=max(radius_m, self.settings.goal_radius_m))
        return way

    def _check_is_of_use(self, topic: str) -> None:
        causes = [cause for dropped, cause in self.translator.dropped if dropped == topic]
        if causes and topic in self._sensors and topic not in self.translator.sound:
            raise SetupError(f"{self._bag.name}: {topic} cannot be used: {causes[0]}")

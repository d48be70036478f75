"""Whether each sensor's messages are there, sound, in order and recent."""

import math
from dataclasses import dataclass

from footfall.robot.command import Reason, Stop
from footfall.robot.messages import Message

MOST_AHEAD_S = 0.2  # by which a sensor's clock may lead the controller's


@dataclass
class Feed:
    """A fault holds until a step has reported it and a sound message has followed."""

    sensor: str
    timeout_s: float
    _latest_s: float = -math.inf
    _fault: Reason | None = None
    _unreported: Reason | None = None

    def admits(self, message: Message, flaw: str | None) -> bool:
        self._fault = None
        if not math.isfinite(message.time_s):
            self._fault = Reason(Stop.INVALID, f"{self.sensor} is stamped {message.time_s}")
        elif (early_s := self._latest_s - message.time_s) > 0:
            self._fault = Reason(Stop.OUT_OF_ORDER, f"{self.sensor} is stamped {early_s:.3g} s before the one before")
        elif flaw:
            self._fault = Reason(Stop.INVALID, f"{self.sensor} {flaw}")
        else:
            self._latest_s = message.time_s
        self._unreported = self._unreported or self._fault
        return self._fault is None

    def fault(self, now_s: float, used_s: float | None) -> Reason | None:
        """used_s: the stamp of the newest message that perception is done with."""
        fault, self._unreported = self._unreported or self._fault, None
        if (ahead_s := self._latest_s - now_s) > MOST_AHEAD_S:
            self._latest_s = -math.inf  # or one wild stamp would put every later message out of order
            self._fault = Reason(Stop.OUT_OF_ORDER, f"{self.sensor} is stamped {ahead_s:.3g} s ahead of the clock")
            return self._fault
        if fault:
            return fault
        if used_s is None or used_s - now_s > MOST_AHEAD_S:
            state = "come" if self._latest_s == -math.inf else "been placed and perceived"
            return Reason(Stop.MISSING, f"no {self.sensor} has {state} yet")
        if now_s - used_s > self.timeout_s:
            which = " that has been placed and perceived" if now_s - self._latest_s <= self.timeout_s else ""
            age = f"{now_s - used_s:.2f} s old, and the limit is {self.timeout_s:g} s"
            return Reason(Stop.STALE, f"the last {self.sensor}{which} is {age}")
        return None

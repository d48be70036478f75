"""A recording through the Navigator: what it would have commanded, ten times a second. The robot moves as recorded."""

import math
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from footfall.robot.command import Command
from footfall.robot.messages import Odometry
from footfall.robot.navigator import PERIOD_S, Navigator
from footfall.robot.ros.recording import Recording
from footfall.robot.ros.translator import Told

LONGEST_GAP_S = 5.0  # of a longer silence, or a leap of the clock, the rest is skipped


class Step(NamedTuple):
    time_s: float  # into the replay and its video
    stamp_s: float  # on the bag's clock
    command: Command
    odometry: Odometry | None  # the latest

    def row(self) -> dict[str, object]:
        """For a table. What is not known is None."""
        command, seen, odometry = self.command, self.command.seen, self.odometry
        gaps_m = np.hypot(*(seen.people[:, :2] - seen.pose[:2]).T) if seen else []
        groups: dict[tuple[str, ...], Any] = {
            ("time_s", "stamp_s", "v", "omega"): (self.time_s, self.stamp_s, command.v, command.omega),
            ("stop", "held_back"): (command.stop, command.held_back),
            ("wanted_v", "wanted_omega"): command.wanted,
            ("recorded_v", "recorded_omega"): odometry and (odometry.v, odometry.omega),
            ("x", "y", "yaw"): seen and seen.pose,
            ("goal_x", "goal_y"): seen and seen.goal,
            ("people", "nearest_person_m"): seen and (len(gaps_m), min(gaps_m, default=None)),
            ("why",): (command.why,),
        }
        return {
            name: round(value, 4) if isinstance(value, float) else value
            for names, values in groups.items()
            for name, value in zip(names, values or [None] * len(names), strict=True)
        }


def replay(recording: Recording, navigator: Navigator) -> Iterator[Step]:
    """The navigator must have been made with `recording.settings`."""
    odometry, steps = None, 0
    for due_s, told in _with_steps(recording):
        for stamp_s in due_s:
            if not recording.topics.odometry:
                navigator.receive(Odometry(stamp_s, 0.0, 0.0, 0.0, 0.0, 0.0))
            yield Step(steps * PERIOD_S, stamp_s, navigator.step(stamp_s), odometry)
            steps += 1
        if isinstance(told, np.ndarray):
            navigator.follow(told)
        elif told:
            navigator.receive(told)
            odometry = told if isinstance(told, Odometry) else odometry


def _with_steps(stream: Iterable[tuple[float, Told]]) -> Iterator[tuple[list[float], Told]]:
    """Each message, with the times of the steps that are due before it."""
    start_s, steps = math.inf, 0
    for time_s, told in stream:
        due_s: list[float] = []
        while (next_s := start_s + steps * PERIOD_S) < time_s and len(due_s) < LONGEST_GAP_S / PERIOD_S:
            due_s.append(next_s)
            steps += 1
        if not 0 <= next_s - time_s < LONGEST_GAP_S:
            start_s, steps = time_s, 0
        yield due_s, told

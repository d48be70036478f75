"""A policy on a robot: messages in, a velocity out."""

import math
from threading import Lock
from typing import TYPE_CHECKING, Self

from numpy.typing import ArrayLike

from footfall.errors import SetupError
from footfall.robot.command import Command, Reason, Seen, Stop
from footfall.robot.control.guards import guarded
from footfall.robot.control.pilot import Pilot, Policy
from footfall.robot.control.route import Route
from footfall.robot.control.shaping import scaled, smoothed
from footfall.robot.control.warm_up import warm_up
from footfall.robot.messages import Message, Odometry, Scan
from footfall.robot.sensing.camera import Camera
from footfall.robot.sensing.feeds import Feed
from footfall.robot.sensing.surroundings import Snapshot, Surroundings
from footfall.robot.sensing.sweep import blindness
from footfall.robot.sensing.trail import Trail
from footfall.robot.settings import NavigatorSettings
from footfall.schemas.episode import FRAME_RATE_HZ
from footfall.state.tiles import Ground

if TYPE_CHECKING:
    from footfall.perception import GroundScorer, PersonDetector

PERIOD_S = 1 / FRAME_RATE_HZ
LONGEST_PAUSE_S = 0.25  # between steps, after which the last command no longer tells how the robot moves


class Navigator:
    """Hand it each message with `receive`, and call `step` ten times a second. Any thread may call any method.

    detector: finds people in the camera's images, so that the LiDAR tracks them even if they have never moved.
    scorer: says which of the level ground in those images is walkable.
    """

    def __init__(
        self,
        policy: Policy,
        settings: NavigatorSettings | None = None,
        *,
        detector: PersonDetector | None = None,
        scorer: GroundScorer | None = None,
    ) -> None:
        self.settings = settings = (settings or NavigatorSettings()).for_policy(policy)
        if (detector or scorer) and "rgbd" not in settings.sensors:
            raise SetupError("camera models need rgbd among the sensors")
        if detector and ("scan" not in settings.sensors or "tracks" in settings.sensors):
            raise SetupError("a detector starts the LiDAR's tracks, so the sensors must have scan and not tracks")
        self._pilot, self._camera = Pilot(policy, settings), Camera(settings, detector, scorer)
        warm_up(self._pilot, settings)
        self._feeds = {
            name: Feed(name, getattr(settings, f"{name}_timeout_s")) for name in ("odometry", *settings.sensors)
        }
        self._trail, self._route = Trail(settings), Route([], settings)
        self._surroundings = Surroundings(settings, self._camera)
        self._sent, self._sent_s = (0.0, 0.0), -math.inf
        self._inputs, self._stepping = Lock(), Lock()

    def go_to(self, x: float, y: float) -> None:
        self.follow([(x, y)])

    def follow(self, waypoints: ArrayLike) -> None:
        """(N, 2) points of the world, the last of which is the goal. They replace any others, and none is a halt."""
        self._route = Route(waypoints, self.settings)

    def receive(self, message: Message) -> None:
        """Unsound data raises nothing: it is dropped, and the next step stops the robot and says why."""
        if (feed := self._feeds.get(getattr(message, "sensor", ""))) is None:
            raise ValueError(f"a {type(message).__name__} is not from any of the sensors: {', '.join(self._feeds)}")
        flaw = message.flaw() or (blindness(message, self.settings) if isinstance(message, Scan) else None)
        with self._inputs:
            if isinstance(message, Odometry) and not flaw and self._trail.jumps_to(message):
                flaw = "jumped, so the map and the goal have been dropped"
                self._start_afresh()
            if not feed.admits(message, flaw):
                return
            if isinstance(message, Odometry):
                self._trail.add(message)
            pose, surroundings = self._trail.at(message.time_s), self._surroundings
        surroundings.take(message, pose)

    def step(self, time_s: float) -> Command:
        """The command for now, on the clock of the messages. It never waits for perception."""
        if not math.isfinite(time_s):
            raise ValueError(f"time_s must be a finite number, not {time_s}")
        with self._stepping:
            command = self._decide(time_s)
            if command.wanted is None:
                self._pilot.restart()
            self._sent, self._sent_s = (command.v, command.omega), time_s
            return command

    def catch_up(self) -> None:
        """Wait until perception is done with every message so far. It is for simulations, not for a robot's loop."""
        self._surroundings.catch_up()

    def close(self) -> None:
        self._surroundings.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _decide(self, time_s: float) -> Command:
        with self._inputs:
            snapshot, route, latest = self._surroundings.snapshot, self._route, self._trail.latest
            pose, fault = self._trail.at(time_s), self._fault(time_s, snapshot)
        if latest is None:
            return _stopped(fault or route.end, None)
        if pose:  # even with another sensor at fault, or the robot would turn back for a waypoint that it rolled past
            route.pass_by(*pose[:2])
        pose = pose or (latest.x, latest.y, latest.yaw)
        fault = fault or snapshot.chart.fault(*pose[:2])
        people = snapshot.people_at(time_s)
        seen = Seen(pose, snapshot.chart.grid, people, snapshot.track_ids, snapshot.returns, route.heading_for)
        if fault or seen.goal is None:
            return _stopped(fault or route.end, seen)
        return self._drive(time_s, seen, seen.goal, snapshot.chart.ground, latest)

    def _drive(self, time_s: float, seen: Seen, goal: tuple[float, float], ground: Ground, latest: Odometry) -> Command:
        try:
            wanted = self._pilot.act(ground, seen.people, seen.pose, goal, (latest.v, latest.omega))
        except Exception as error:  # a robot that is moving needs a command more than its program needs a traceback
            return _stopped(Reason(Stop.POLICY_FAILED, f"the policy failed with {type(error).__name__}: {error}"), seen)
        before, elapsed_s = self._sent, time_s - self._sent_s
        if not 0 <= elapsed_s <= LONGEST_PAUSE_S:
            before, elapsed_s = scaled((latest.v, latest.omega), self.settings), PERIOD_S
        action = smoothed(scaled(wanted, self.settings), before, elapsed_s, self.settings)
        (v, omega), reason = guarded(action, seen, self.settings)
        held_back, why = reason or (None, "")
        return Command(v, omega, None if v or omega else held_back, held_back, why, wanted, seen)

    def _fault(self, time_s: float, snapshot: Snapshot) -> Reason | None:
        stamps = snapshot.stamps | ({"odometry": latest.time_s} if (latest := self._trail.latest) else {})
        faults = [fault for name, feed in self._feeds.items() if (fault := feed.fault(time_s, stamps.get(name)))]
        faults = [fault for fault in (self._surroundings.failure(), *faults) if fault]
        return Reason(faults[0].stop, "; ".join(fault.why for fault in faults)) if faults else None

    def _start_afresh(self) -> None:
        self._surroundings.close(wait=False)
        self._surroundings, self._route = Surroundings(self.settings, self._camera), Route([], self.settings)
        self._trail.clear()


def _stopped(reason: Reason, seen: Seen | None) -> Command:
    return Command(0.0, 0.0, reason.stop, why=reason.why, seen=seen)

"""The map and the people, kept up to date beside the control loop, which reads only finished snapshots."""

from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from footfall.robot.command import Reason, Stop
from footfall.robot.messages import Message, OwnMap, OwnTracks, RgbdFrame, Scan
from footfall.robot.sensing.camera import Camera, View
from footfall.robot.sensing.nearness import distances
from footfall.robot.sensing.sweep import Sweep
from footfall.robot.sensing.tracker import Tracker
from footfall.robot.sensing.trail import Place
from footfall.robot.sensing.window import SHAPE, Chart, Window
from footfall.robot.sensing.worker import Worker
from footfall.robot.settings import NavigatorSettings

PERSON_CLEARING_M = 0.5  # round a track, in which no sensor maps an obstacle


@dataclass(frozen=True, eq=False)
class Snapshot:
    chart: Chart
    stamps: dict[str, float] = field(default_factory=dict)  # of the newest message of each sensor that is in it
    people_s: float = 0.0
    track_ids: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    people: np.ndarray = field(default_factory=lambda: np.empty((0, 4)))
    returns: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))

    def people_at(self, time_s: float) -> np.ndarray:
        people = self.people.copy()
        people[:, :2] += (time_s - self.people_s) * people[:, 2:]
        return people


class Surroundings:
    """One worker owns all state. The camera's slow models have another, so that they never delay a scan."""

    def __init__(self, settings: NavigatorSettings, camera: Camera) -> None:
        self._settings, self._camera = settings, camera
        self._window, self._tracker = Window(settings), Tracker(settings.moving_is_person)
        self.snapshot = Snapshot(self._window.chart())
        self._keeper = Worker("footfall-perception", settings.background)
        self._looker = Worker("footfall-camera", settings.background and "rgbd" in settings.sensors)

    def take(self, message: Message, pose: Place | None) -> None:
        """pose: the robot's at the time of the message. A scan or a frame is of no use without it."""
        match message:
            case Scan() if pose:
                self._keeper.submit("scan", partial(self._take_scan, message, pose))
            case RgbdFrame() if pose:
                self._looker.submit("rgbd", partial(self._look, message, pose))
            case OwnMap():
                self._keeper.submit("map", partial(self._take_map, message))
            case OwnTracks():
                self._keeper.submit("tracks", partial(self._take_tracks, message))
            case _ if pose and not self._window.holds(*pose[:2]):
                self._keeper.submit("odometry", partial(self._follow, pose))

    def failure(self) -> Reason | None:
        for sensor, error in (self._keeper.failures | self._looker.failures).items():
            return Reason(Stop.PERCEPTION_FAILED, f"perceiving {sensor} raised {type(error).__name__}: {error}")
        return None

    def catch_up(self) -> None:
        self._looker.catch_up()
        self._keeper.catch_up()

    def close(self, wait: bool = True) -> None:
        self._looker.close(wait)
        self._keeper.close(wait)

    def _take_scan(self, scan: Scan, pose: Place) -> None:
        sweep, snapshot = Sweep.of(scan, pose, self._settings), self.snapshot
        if "tracks" in self._settings.sensors:
            on_person = self._near_people(sweep.ends, scan.time_s)
        else:
            on_person = self._tracker.update(sweep, snapshot.chart.grid)
            track_ids, people = self._tracker.people()
            snapshot = replace(snapshot, people_s=scan.time_s, track_ids=track_ids, people=people)
        self._window.follow(*pose[:2])
        self._window.layers["scan"].fold_all(sweep.scores(sweep.hit & ~on_person, self._window.origin_cell, SHAPE))
        self._publish(replace(snapshot, returns=sweep.ends[sweep.hit]), "scan", scan.time_s)

    def _look(self, frame: RgbdFrame, pose: Place) -> None:
        self._keeper.submit("rgbd", partial(self._take_view, self._camera.view(frame, pose)))

    def _take_view(self, view: View) -> None:
        self._tracker.confirm(view.time_s, view.people)
        kept = ~(view.raised & self._near_people(view.points, view.time_s))
        self._window.layers["rgbd"].fold_all(view.scores(kept, self._window.origin_cell, SHAPE))
        self._publish(self.snapshot, "rgbd", view.time_s)

    def _take_map(self, own: OwnMap) -> None:
        self._window.own_map = own.grid
        self._publish(self.snapshot, "map", own.time_s)

    def _take_tracks(self, own: OwnTracks) -> None:
        stamps, ids = self.snapshot.stamps | {"tracks": own.time_s}, np.arange(len(own.people))
        self.snapshot = replace(self.snapshot, stamps=stamps, people_s=own.time_s, track_ids=ids, people=own.people)

    def _follow(self, pose: Place) -> None:
        self._window.follow(*pose[:2])
        self.snapshot = replace(self.snapshot, chart=self._window.chart())

    def _near_people(self, points: np.ndarray, time_s: float) -> np.ndarray:
        return (distances(points, self.snapshot.people_at(time_s)[:, :2]) < PERSON_CLEARING_M).any(1)

    def _publish(self, snapshot: Snapshot, sensor: str, time_s: float) -> None:
        self.snapshot = replace(snapshot, chart=self._window.chart(), stamps=snapshot.stamps | {sensor: time_s})

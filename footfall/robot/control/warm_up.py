"""One made-up step, so that everything is compiled and loaded before the robot moves."""

from dataclasses import replace

import numpy as np

from footfall.robot.command import Seen
from footfall.robot.control.guards import guarded
from footfall.robot.control.pilot import Pilot
from footfall.robot.messages import Scan
from footfall.robot.sensing.camera import Camera
from footfall.robot.sensing.surroundings import Surroundings
from footfall.robot.settings import NavigatorSettings


def warm_up(pilot: Pilot, settings: NavigatorSettings) -> None:
    """Raises ValueError if the policy cannot take its observation."""
    settings, pose = replace(settings, sensors=("scan",), background=False), (0.0, 0.0, 0.0)
    surroundings = Surroundings(settings, Camera(settings))
    surroundings.take(Scan(0.0, np.linspace(-1, 1, 64), np.full(64, 4.0)), pose)
    snapshot = surroundings.snapshot
    guarded(
        (-0.1, 0.0),
        Seen(pose, snapshot.chart.grid, snapshot.people, snapshot.track_ids, snapshot.returns, None),
        settings,
    )
    try:
        pilot.act(snapshot.chart.ground, snapshot.people, pose, (1.0, 0.0), (0.0, 0.0))
    except Exception as error:
        raise ValueError(f"the policy cannot be used: {type(error).__name__}: {error}") from error
    pilot.restart()

"""One scenario in ir-sim, which moves the robot and the people, and tells when they touch."""

import contextlib
import io
import json
import math
import tempfile
from collections import deque
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import shapely

from footfall.bench.transfer import lidar
from footfall.bench.transfer.scenarios import PACES_MPS, Heed, Person, Scenario
from footfall.robot.messages import Message, Odometry, OwnTracks, Scan
from footfall.robot.settings import NavigatorSettings
from footfall.sim.settings import STEP_S

PERSON_RADIUS_M = 0.25
RANGE_NOISE_M = 0.02
ARRIVED_M, LIMIT_S = 1.0, 180.0
SOCIAL_FORCE = {"name": "sfm", "force_factor_social": 4.5, "safety_radius": 0.35, "sigma_obstacle": 0.2}
"""With ir-sim's own values people are points, who keep metres from a wall."""
CAREFUL = {"lambda_importance": 1.0, "n_angular": 1.0, "n_velocity": 2.0}
"""With ir-sim's own values people heed little but what is straight ahead, and brush against a robot that stands."""
FORCES: dict[Heed, dict[str, float]] = {"early": CAREFUL, "late": {}, "never": {"force_factor_social": 0.0}}


class Options(NamedTuple):
    careless_people: bool = False
    hard: bool = False
    ir_sim_lidar: bool = False  # the ranges are the same, and far slower to come


USUAL = Options()


class World:
    """robot: its size, limits and delay, and whether it is given people's true tracks."""

    def __init__(self, scenario: Scenario, robot: NavigatorSettings, options: Options = USUAL) -> None:
        # On import, ir-sim prints each window system that it cannot find.
        with contextlib.redirect_stdout(io.StringIO()), tempfile.TemporaryDirectory() as folder:
            import irsim

            path = Path(folder, "world.yaml")
            path.write_text(json.dumps(_description(scenario, robot, options)))
            self._env = irsim.make(str(path), headless=True, log_level="CRITICAL")
        self._robot, self._others = self._env.robot, self._env.obstacle_list
        self._people = self._others[: len(scenario.people)]
        self._goal, self._given_tracks, self._options = scenario.goal, "tracks" in robot.sensors, options
        self._noise = np.random.default_rng(scenario.noise_seed)
        self._on_the_way = deque([(0.0, 0.0)] * round(robot.delay_s / STEP_S))
        self._scans = deque[Scan](maxlen=1 + round(scenario.scan_delay_s / STEP_S))
        self.steps = 0

    @property
    def time_s(self) -> float:
        return self.steps * STEP_S

    @property
    def pose(self) -> tuple[float, float, float]:
        return tuple(self._robot.state[:3, 0].tolist())

    @property
    def velocity(self) -> tuple[float, float]:
        return tuple(self._robot.velocity[:, 0].tolist())

    @property
    def people(self) -> np.ndarray:
        """(P, 4) x, y, vx, vy."""
        return np.reshape([[each.state[:2, 0], each.velocity_xy[:, 0]] for each in self._people], (-1, 4))

    def ranges(self) -> np.ndarray:
        """Without noise."""
        if self._options.ir_sim_lidar:
            return self._robot.get_lidar_scan()["ranges"].copy()
        return lidar.ranges_to([each.geometry for each in self._others], *self.pose)

    def scan(self) -> Scan:
        ranges = self.ranges()
        ranges += self._noise.normal(0, RANGE_NOISE_M, len(ranges)) * (ranges < lidar.RANGE_M)
        return Scan(self.time_s, lidar.ANGLES, ranges, lidar.RANGE_M)

    def messages(self) -> list[Message]:
        tracks = [OwnTracks(self.time_s, self.people)] if self._given_tracks else []
        self._scans.append(self.scan())
        due = [self._scans[0]] * (len(self._scans) == self._scans.maxlen)
        return [Odometry(self.time_s, *self.pose, *self.velocity), *tracks, *due]

    def step(self, v: float, omega: float) -> str | None:
        """The outcome, if this step ends the scenario. Any contact counts, whoever caused it."""
        self._on_the_way.append((v, omega))
        self._env.step(np.reshape(self._on_the_way.popleft(), (2, 1)))
        self.steps += 1
        if touched := self._robot.collision_obj:
            return "person_collision" if any(each in self._people for each in touched) else "static_collision"
        if math.dist(self.pose[:2], self._goal) <= ARRIVED_M:
            return "success"
        return "timeout" if self.steps >= round(LIMIT_S / STEP_S) else None

    def close(self) -> None:
        self._env.end()


def _description(scenario: Scenario, robot: NavigatorSettings, options: Options) -> dict[str, Any]:
    """Outlines are lines, since ir-sim's people take a polygon for a disc."""
    street, most = scenario.street, [robot.max_speed_mps, robot.max_turn_radps]
    least = [-min(robot.max_speed_mps, robot.max_reverse_mps), -robot.max_turn_radps]
    lines = [{"name": "linestring", "vertices": list(each.exterior.coords)} for each in (street.ground, *street.blocks)]
    fixed = [{"shape": line, "state": [0, 0, 0]} for line in lines]
    fixed += [{"shape": {"name": "circle", "radius": radius}, "state": [x, y, 0]} for x, y, radius in street.posts]
    beams = {"name": "lidar2d", "number": lidar.BEAMS, "angle_range": np.ptp(lidar.ANGLES), "range_max": lidar.RANGE_M}
    own = {
        "kinematics": {"name": "diff"},
        "shape": _shape(robot),
        **{"state": scenario.start, "goal": [*scenario.goal, 0], "vel_max": most, "vel_min": least},
        "acce": [robot.max_acceleration_mps2, robot.max_turn_acceleration_radps2],
        "sensors": [beams] * options.ir_sim_lidar,
    }
    people = [
        each._replace(heed="late") if options.careless_people and each.heed == "early" else each
        for each in scenario.people
    ]
    return {
        "world": {"step_time": STEP_S, "collision_mode": "unobstructed"},
        "robot": [own],
        "obstacle": [*map(_walker, people), *(each | {"group": 1} for each in fixed)],
    }


def _shape(robot: NavigatorSettings) -> dict[str, Any]:
    if not robot.roundness:
        return {"name": "rectangle", "length": robot.length_m, "width": robot.width_m}
    corner_m = robot.roundness * min(robot.length_m, robot.width_m) / 2
    inner = np.array([robot.length_m, robot.width_m]) / 2 - corner_m
    outline = shapely.MultiPoint(inner * [[1, 1], [-1, 1], [-1, -1], [1, -1]]).convex_hull.buffer(corner_m, 4)
    return {"name": "polygon", "vertices": list(outline.exterior.coords)[:-1]}


def _walker(person: Person) -> dict[str, Any]:
    """Those of one pace and heed are one group, whose forces ir-sim works out together."""
    way = np.subtract(person.waypoints[0], person.start)
    return {
        "kinematics": {"name": "omni"},
        "shape": {"name": "circle", "radius": PERSON_RADIUS_M},
        "state": [*person.start, 0],
        "velocity": (person.pace_mps * way / np.hypot(*way)).tolist(),
        "goal": [[[x, y, 0] for x, y in person.waypoints]],
        **{"goal_threshold": 1.0, "behavior": {"loop": True}, "vel_min": [-2, -2], "vel_max": [2, 2]},
        "group": 2 + PACES_MPS.index(person.pace_mps) + len(PACES_MPS) * list(FORCES).index(person.heed),
        "group_behavior": SOCIAL_FORCE | FORCES[person.heed] | {"vmax": person.pace_mps},
    }

"""The last word on a command: the collision monitor, and the rule against backing into unseen ground."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from footfall.robot.command import Reason, Seen, Stop
from footfall.robot.control.pilot import Velocity
from footfall.robot.sensing.clusters import PERSON_RADIUS_M
from footfall.robot.settings import NavigatorSettings
from footfall.schemas.episode import FRAME_RATE_HZ
from footfall.schemas.ground_map import CELL_M
from footfall.state.arcs import along_arc
from footfall.state.compiled import compiled, rule
from footfall.state.footprint import Pose, gap_to, pose_of
from footfall.state.fusion import cropped
from footfall.state.tiles import BLOCKED

SHARES = (1.0, 0.8, 0.6, 0.4, 0.2)  # of a command, that are tried in turn
MOMENTS = 8  # at which the way to a standstill is checked
NEARER_M = 1e-6
CREEP_MPS, SHUFFLE_RADPS = 0.1, 0.3
STANDING_S = 0.25  # a robot that can stop in this time may shuffle

OBSTACLE = Reason(Stop.OBSTACLE, "the robot would touch something before it could brake")
UNSEEN_BEHIND = Reason(Stop.UNSEEN_BEHIND, "the robot would back into ground that it has not seen")


class Course(NamedTuple):
    """A command, for as long as covers the same way as obeying it and then braking."""

    x: float
    y: float
    yaw: float
    v: float
    omega: float
    time_s: float
    length_m: float
    width_m: float
    roundness: float


def guarded(action: Velocity, seen: Seen, settings: NavigatorSettings) -> tuple[Velocity, Reason | None]:
    """The most of a command that is safe, and why it is not all."""
    (v, omega), reason = action, None
    if not settings.monitor and v >= 0:
        return action, None
    cells, values = _cells_near(seen, _course(seen, v, omega, settings), settings.monitor_margin_m)
    unseen = _standing(cells[np.isnan(values)])
    obstacles = _obstacles(seen, cells[values < BLOCKED]) if settings.monitor else np.empty((0, 5))
    for tried in _instead_of(v, omega, settings):
        course = _course(seen, *tried, settings)
        if tried[0] < 0 and compiled(_enters)(course, unseen, CELL_M):
            reason = reason or UNSEEN_BEHIND
        elif compiled(_enters)(course, obstacles, float(settings.monitor_margin_m)):
            reason = reason or OBSTACLE
        else:
            return tried, reason
    return (0.0, 0.0), reason


def _instead_of(v: float, omega: float, settings: NavigatorSettings) -> Iterator[Velocity]:
    """Ever more slowly, on the same arc or straight on; then the turn alone; then a shuffle that makes room for it.

    Without the shuffle, a policy that has no memory would ask for the same turn for ever.
    """
    creep_mps = min(CREEP_MPS, settings.max_speed_mps)
    for share in SHARES:
        yield share * v, share * omega
        if abs(share * v) > creep_mps:  # it may be only the tail that would swing into something
            yield share * v, 0.0
    yield from ((0.0, share * omega) for share in SHARES)
    if abs(omega) >= SHUFFLE_RADPS and abs(v) <= settings.max_acceleration_mps2 * STANDING_S:
        creeps = [each for each in (-min(creep_mps, settings.max_reverse_mps), creep_mps) if each]
        yield from ((each, share * omega) for share in (SHARES[-1], 0.0) for each in creeps)


def _course(seen: Seen, v: float, omega: float, settings: NavigatorSettings) -> Course:
    braking_s = max(abs(v) / settings.max_acceleration_mps2, abs(omega) / settings.max_turn_acceleration_radps2)
    time_s = settings.delay_s + 1 / FRAME_RATE_HZ + braking_s / 2
    return Course(*map(float, (*seen.pose, v, omega, time_s, settings.length_m, settings.width_m, settings.roundness)))


def _cells_near(seen: Seen, course: Course, margin_m: float) -> tuple[np.ndarray, np.ndarray]:
    """The (N, 2) centres and (N,) values of the cells within reach that are blocked or unseen."""
    reach_m = math.hypot(course.length_m, course.width_m) / 2 + abs(course.v) * course.time_s + margin_m + 3 * CELL_M
    corner, side = np.floor((np.array(seen.pose[:2]) - reach_m) / CELL_M).astype(int), int(2 * reach_m / CELL_M) + 2
    values = cropped(seen.grid.values, corner - seen.grid.origin_cell, (side, side))
    index = np.argwhere(~(values >= BLOCKED))
    return (corner + index + 0.5) * CELL_M, values[tuple(index.T)]


def _obstacles(seen: Seen, blocked: np.ndarray) -> np.ndarray:
    people = np.column_stack([seen.people, np.full(len(seen.people), PERSON_RADIUS_M)])
    return np.concatenate([people, _standing(blocked, CELL_M / 2), _standing(seen.returns)])


def _standing(points: np.ndarray, radius_m: float = 0.0) -> np.ndarray:
    return np.column_stack([points, np.broadcast_to([0.0, 0.0, radius_m], (len(points), 3))])


@rule
def _enters(course: Course, discs: np.ndarray, margin_m: float) -> bool:
    """Whether the footprint comes within a margin of any of (N, 5) discs: x, y, vx, vy, radius.

    It may keep its distance or draw away, however near it is. So it can always leave, and can flee a person.
    """
    start = pose_of(course.x, course.y, course.yaw)
    for moment in range(1, MOMENTS + 1):
        time_s = course.time_s * moment / MOMENTS
        x, y, yaw = along_arc(course.x, course.y, course.yaw, course.v, course.omega, time_s)
        pose = pose_of(x, y, yaw)
        for disc in range(len(discs)):
            gap_m = _gap(course, pose, discs[disc], time_s)
            if gap_m < margin_m and gap_m < _gap(course, start, discs[disc], time_s) - NEARER_M:
                return True
    return False


@rule
def _gap(course: Course, pose: Pose, disc: np.ndarray, time_s: float) -> float:
    x, y = disc[0] + time_s * disc[2], disc[1] + time_s * disc[3]
    return gap_to(pose, course.length_m, course.width_m, x, y, course.roundness) - disc[4]

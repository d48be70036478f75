"""Optimal reciprocal collision avoidance (van den Berg, Guy, Lin and Manocha), for a robot that cannot move sideways.

Each person and each nearby obstacle allows a half-plane of velocities. Of the robot's own commands, it takes the one
whose velocity is nearest to the preferred one within them all; failing that, the one that oversteps them least. The
preferred velocity follows the shortest way over the local map.
"""

import math
from typing import NamedTuple

import numpy as np

from footfall.schemas import CELL_M
from footfall.sim.baselines.planner import Body, Planner, Scene
from footfall.sim.baselines.terrain import COARSE_M, value_at
from footfall.sim.settings import Settings
from footfall.state.arcs import along_arc
from footfall.state.compiled import compiled, rule
from footfall.state.footprint import in_axes, pose_of

RAYS, SPEEDS, TURNS = 24, 13, 21
STRIDE_M = 0.3


class OrcaTuning(NamedTuple):
    horizon_s: float = 1.2
    obstacle_horizon_s: float = 0.6
    margin_m: float = 0.25  # around people, beyond half the robot's width
    obstacle_margin_m: float = 0.0
    responsibility: float = 1.0  # the robot's share of each avoidance: recorded people take none
    tracking_s: float = 0.5  # a command's velocity is its mean over this time
    lookahead_m: float = 1.2
    haste: float = 1.8  # how much more it minds slowing down than swerving
    overstep_cost: float = 20.0


class Orca(Planner):
    def __init__(self, settings: Settings, tuning: OrcaTuning | None = None) -> None:
        super().__init__(settings)
        self.tuning = tuning or OrcaTuning()

    def plan(self, env: int, scene: Scene) -> tuple[float, float]:
        return compiled(_plan)(scene, self.body, self.tuning, np.empty((len(scene.people) + RAYS, 3)))


@rule
def _plan(scene: Scene, body: Body, tuning: OrcaTuning, planes: np.ndarray) -> tuple[float, float]:
    """planes: room for rows (nx, ny, least), each of which allows the velocities with n . velocity >= least."""
    now_x, now_y = _velocity(scene.last_action[0], scene.last_action[1], tuning)
    radius_m = body.width_m / 2 + body.person_radius_m + tuning.margin_m
    for index in range(len(scene.people)):
        plane = half_plane(scene.people[index], now_x, now_y, radius_m, tuning.horizon_s, tuning.responsibility)
        planes[index, 0], planes[index, 1], planes[index, 2] = plane
    for ray in range(RAYS):
        index = len(scene.people) + ray
        planes[index, 0], planes[index, 1], planes[index, 2] = _obstacle_plane(scene, body, tuning, ray)

    bearing = _way_to_go(scene, tuning.lookahead_m)
    near_goal = math.hypot(scene.goal[0], scene.goal[1]) < tuning.lookahead_m
    speed = body.max_speed_mps * (max(math.cos(bearing), 0.0) ** 2 if near_goal else 1.0)
    way = pose_of(0.0, 0.0, bearing)
    best, least = (0.0, 0.0), math.inf
    for speed_index in range(SPEEDS):
        v = max(body.max_speed_mps * (2 * speed_index / (SPEEDS - 1) - 1), -body.max_reverse_mps)
        for turn_index in range(TURNS):
            omega = body.max_turn_radps * (2 * turn_index / (TURNS - 1) - 1)
            x, y = _velocity(v, omega, tuning)
            overstep = 0.0
            for index in range(len(planes)):
                overstep = max(overstep, planes[index, 2] - planes[index, 0] * x - planes[index, 1] * y)
            # At rest every turn has the same velocity, so the heading must count too.
            askew = 0.2 * body.max_speed_mps * abs(bearing - omega * tuning.tracking_s / 2)
            along, across = in_axes(way, x, y)
            cost = (
                math.sqrt((tuning.haste * (speed - along)) ** 2 + across**2) + askew + tuning.overstep_cost * overstep
            )
            if cost < least:
                best, least = (v, omega), cost
    return best


@rule
def half_plane(
    person: np.ndarray, vx: float, vy: float, radius_m: float, horizon_s: float, responsibility: float
) -> tuple[float, float, float]:
    """The tangent to a person's velocity obstacle that is nearest to the robot's velocity (vx, vy)."""
    x, y, closing_x, closing_y = float(person[0]), float(person[1]), vx - person[2], vy - person[3]
    squared = x * x + y * y
    inside = squared <= radius_m**2
    time_s = 0.3 if inside else horizon_s
    from_x, from_y = closing_x - x / time_s, closing_y - y / time_s  # from the centre of the cone's rounded tip
    length, along = max(math.hypot(from_x, from_y), 1e-9), from_x * x + from_y * y
    if inside or along < -radius_m * length:
        nx, ny, depth = from_x / length, from_y / length, radius_m / time_s - length
    else:
        leg, side = math.sqrt(squared - radius_m**2), 1.0 if x * from_y > y * from_x else -1.0
        nx, ny = (-x * radius_m - side * y * leg) / squared, (side * x * leg - y * radius_m) / squared
        depth = -(nx * closing_x + ny * closing_y)
    return nx, ny, nx * vx + ny * vy + responsibility * depth


@rule
def _obstacle_plane(scene: Scene, body: Body, tuning: OrcaTuning, ray: int) -> tuple[float, float, float]:
    cos, sin = math.cos(2 * math.pi * ray / RAYS), math.sin(2 * math.pi * ray / RAYS)
    radius_m, range_m = body.width_m / 2 + tuning.obstacle_margin_m, 0.0
    while range_m < radius_m + body.max_speed_mps * tuning.obstacle_horizon_s:
        if value_at(scene.terrain.clearance_m, CELL_M, range_m * cos, range_m * sin) < CELL_M / 2:
            return -cos, -sin, (radius_m - range_m) / tuning.obstacle_horizon_s
        range_m += CELL_M / 2
    return -cos, -sin, -math.inf


@rule
def _way_to_go(scene: Scene, lookahead_m: float) -> float:
    """The bearing of a point further down the slope of the cost to go."""
    if math.hypot(scene.goal[0], scene.goal[1]) < lookahead_m:
        return math.atan2(scene.goal[1], scene.goal[0])
    x, y = 0.0, 0.0
    # By trial, since the slope itself leads along a ridge between two equally good ways.
    for _ in range(int(lookahead_m / STRIDE_M + 0.5)):
        best, least = (x, y), math.inf
        for ray in range(2 * RAYS):
            angle = math.pi * ray / RAYS
            next_x, next_y = x + STRIDE_M * math.cos(angle), y + STRIDE_M * math.sin(angle)
            to_go_m = value_at(scene.terrain.to_go_m, COARSE_M, next_x, next_y)
            if to_go_m < least:
                best, least = (next_x, next_y), to_go_m
        x, y = best
    return math.atan2(y, x)


@rule
def _velocity(v: float, omega: float, tuning: OrcaTuning) -> tuple[float, float]:
    x, y, _ = along_arc(0.0, 0.0, 0.0, v, omega, tuning.tracking_s)
    return x / tuning.tracking_s, y / tuning.tracking_s

"""Model predictive path integral control (Williams and others), with people who are expected to keep their velocity.

At each step it tries many changes to its last plan, and takes their mean, weighted by how well each would go.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from footfall.schemas import CELL_M
from footfall.sim.baselines.planner import Body, Planner, Scene
from footfall.sim.baselines.terrain import COARSE_M, value_at
from footfall.sim.settings import STEP_S, Settings
from footfall.state.arcs import clipped
from footfall.state.compiled import compiled, rule
from footfall.state.footprint import Pose, gap_to, in_world

KNOT_S = 0.2  # for which a plan holds each of its commands
BANKS = 16  # of perturbations, used in turn from the start of each rollout, so that a batch's rows stay independent


class MppiTuning(NamedTuple):
    samples: int = 256
    knots: int = 12
    spread: float = 0.5  # of the perturbations, as a share of the robot's limits
    smoothing_knots: float = 2.0
    temperature: float = 0.1
    contact_cost: float = 30.0
    person_cost: float = 1.5  # at contact; it falls by a factor of e over `person_reach_m`
    person_reach_m: float = 0.2
    wall_cost: float = 0.5
    wall_reach_m: float = 0.15
    discount: float = 0.85  # of those costs, from knot to knot: a later danger is less certain
    reverse_cost: float = 0.1


class Mppi(Planner):
    def __init__(self, settings: Settings, tuning: MppiTuning | None = None) -> None:
        super().__init__(settings)
        self.tuning = tuning = tuning or MppiTuning()
        self._limits = np.array([self.body.max_speed_mps, self.body.max_turn_radps])
        noise = np.random.default_rng(0).normal(size=(BANKS, tuning.samples, tuning.knots, 2))
        noise = gaussian_filter1d(noise, tuning.smoothing_knots, axis=2)
        # From none at all to twice the spread: small changes refine a plan, and large ones escape it.
        sizes = np.linspace(0, 2 * tuning.spread, tuning.samples)[:, None, None]
        self._perturbations = noise / noise.std() * sizes * self._limits
        self._plans: dict[int, tuple[int, np.ndarray]] = {}

    def reset(self, starting: np.ndarray) -> None:
        for env in np.flatnonzero(starting).tolist():
            self._plans.pop(env, None)

    def plan(self, env: int, scene: Scene) -> tuple[float, float]:
        step, plan = self._plans.get(env) or (0, np.tile([self.body.max_speed_mps / 2, 0], (self.tuning.knots, 1)))
        tried, costs = plan + self._perturbations[step % BANKS], np.empty(self.tuning.samples)
        compiled(_try_plans)(scene, self.body, self.tuning, tried, costs)
        weights = np.exp((costs.min() - costs) / self.tuning.temperature)
        plan = np.einsum("s,skc->kc", weights / weights.sum(), tried)
        self._plans[env] = step + 1, plan + STEP_S / KNOT_S * np.diff(plan, axis=0, append=plan[-1:])
        return plan[0, 0], plan[0, 1]


@rule
def _try_plans(scene: Scene, body: Body, tuning: MppiTuning, plans: np.ndarray, costs: np.ndarray) -> None:
    """Clips the plans to the robot's limits, and writes their costs."""
    for sample in range(len(plans)):
        plan = plans[sample]
        for knot in range(len(plan)):
            plan[knot, 0] = max(clipped(plan[knot, 0], body.max_speed_mps), -body.max_reverse_mps)
            plan[knot, 1] = clipped(plan[knot, 1], body.max_turn_radps)
        costs[sample] = _cost(scene, body, tuning, plan)


@rule
def _cost(scene: Scene, body: Body, tuning: MppiTuning, plan: np.ndarray) -> float:
    """The mean cost to go, in seconds at full speed, and the discounted dangers up to the goal."""
    pose, cost, weight = Pose(0.0, 0.0, 1.0, 0.0), 0.0, 1.0
    for knot in range(len(plan)):
        pose = _advanced(pose, plan[knot, 0], plan[knot, 1])
        cost += weight * _danger(scene, body, tuning, pose, (knot + 1) * KNOT_S)
        if (pose.x - scene.goal[0]) ** 2 + (pose.y - scene.goal[1]) ** 2 < (0.8 * body.goal_radius_m) ** 2:
            break
        to_go_s = (value_at(scene.terrain.to_go_m, COARSE_M, pose.x, pose.y) + 1) / body.max_speed_mps
        cost += to_go_s * 2 / len(plan) + tuning.reverse_cost * max(-plan[knot, 0], 0.0)
        weight *= tuning.discount
    return cost


@rule
def _advanced(pose: Pose, v: float, omega: float) -> Pose:
    """An arc by two half turns, each a rotation in its rational form, which needs no sine."""
    tangent = omega * KNOT_S / 4
    cos, sin = (1 - tangent**2) / (1 + tangent**2), 2 * tangent / (1 + tangent**2)
    mid_cos, mid_sin = pose.cos * cos - pose.sin * sin, pose.sin * cos + pose.cos * sin
    x, y = pose.x + v * KNOT_S * mid_cos, pose.y + v * KNOT_S * mid_sin
    return Pose(x, y, mid_cos * cos - mid_sin * sin, mid_sin * cos + mid_cos * sin)


@rule
def _danger(scene: Scene, body: Body, tuning: MppiTuning, pose: Pose, time_s: float) -> float:
    danger, people = 0.0, scene.people
    heeded_m = body.length_m / 2 + body.person_radius_m + 5 * tuning.person_reach_m
    for person in range(len(people)):
        x, y = people[person, 0] + time_s * people[person, 2], people[person, 1] + time_s * people[person, 3]
        if (x - pose.x) ** 2 + (y - pose.y) ** 2 < heeded_m**2:
            gap_m = gap_to(pose, body.length_m, body.width_m, x, y, body.roundness) - body.person_radius_m
            danger += tuning.person_cost * math.exp(-gap_m / tuning.person_reach_m) + tuning.contact_cost * (gap_m < 0)
    # Against the map the robot is two discs, one at each end. The rule lets its rim overlap an obstacle.
    for end in (-1, 1):
        x, y = in_world(pose, end * (body.length_m - body.width_m) / 2, 0.0)
        gap_m = value_at(scene.terrain.clearance_m, CELL_M, x, y) - body.width_m / 2
        if gap_m < 5 * tuning.wall_reach_m:
            danger += tuning.wall_cost * math.exp(-gap_m / tuning.wall_reach_m) / 2 + tuning.contact_cost * (gap_m < 0)
    return danger

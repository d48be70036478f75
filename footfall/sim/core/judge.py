"""What a step came to: contact, the end of the rollout, and the reward."""

import math
from typing import NamedTuple

import numpy as np

from footfall.sim.core.world import Outcome, World, crowd_of, ground_of, robot_pose
from footfall.sim.settings import INTIMATE_M, PERSONAL_M, STEP_S
from footfall.state.compiled import Record, rule
from footfall.state.footprint import nearest_person, underfoot

REWARD_TERMS = ("goal", "collision", "progress", "step", "reverse", "swerve", "proxemics", "unseen")


class Verdicts(NamedTuple):
    outcome: np.ndarray  # (N,) int8: an Outcome
    reward: np.ndarray  # (N,) float32
    reward_terms: np.ndarray  # (N, terms) float32: REWARD_TERMS, then any of the user's


class Contact(NamedTuple):
    person: bool
    static: bool
    nearest_m: float  # to anybody, centre to centre
    unseen_share: float  # of the footprint


@rule
def judge(env: int, world: World, out: Verdicts) -> None:
    """The paper's response to contact: it ends the rollout."""
    settings, task, robot = world.settings[0], world.tasks[env], world.robots[env]
    contact, goal_m = contact_of(env, world), math.hypot(task.goal_x - robot.x, task.goal_y - robot.y)
    progress_m = robot.goal_m - goal_m
    if settings.guided:  # the way out of a dead end leads away from the goal
        progress_m = robot.v * STEP_S * math.cos(math.atan2(robot.aim_y - robot.y, robot.aim_x - robot.x) - robot.yaw)
    robot.goal_m, robot.nearest_m = goal_m, contact.nearest_m

    outcome, terms = Outcome.RUNNING.value, (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
    if robot.step > 0:
        outcome = outcome_of(contact, goal_m <= settings.goal_radius_m, robot.step >= task.steps)
        terms = reward_terms(settings, robot, outcome, contact, progress_m)
    reward = 0.0
    for index in range(len(terms)):
        out.reward_terms[env, index] = terms[index]
        reward += terms[index]
    out.outcome[env], out.reward[env] = outcome, reward


@rule
def contact_of(env: int, world: World) -> Contact:
    task, pose = world.tasks[env], robot_pose(env, world)
    static, unseen_share = underfoot(ground_of(env, world), pose, task.length_m, task.width_m, task.roundness)
    gap_m, nearest_m = nearest_person(crowd_of(env, world).now, pose, task.length_m, task.width_m, task.roundness)
    return Contact(gap_m <= world.settings[0].person_radius_m, static, nearest_m, unseen_share)


@rule
def outcome_of(contact: Contact, arrived: bool, out_of_time: bool) -> int:
    """Arriving in contact is no success."""
    if contact.person:
        return Outcome.PERSON_COLLISION.value
    if contact.static:
        return Outcome.STATIC_COLLISION.value
    if arrived:
        return Outcome.SUCCESS.value
    return Outcome.TIMEOUT.value if out_of_time else Outcome.RUNNING.value


@rule
def reward_terms(
    settings: Record, robot: Record, outcome: int, contact: Contact, progress_m: float
) -> tuple[float, float, float, float, float, float, float, float]:
    """The paper's, in the order of REWARD_TERMS."""
    if outcome == Outcome.SUCCESS.value:
        return settings.goal_reward, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0
    if contact.person or contact.static:
        return 0.0, -settings.collision_penalty, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0
    return (
        0.0,
        0.0,
        settings.progress_reward * progress_m,
        -settings.step_penalty,
        -settings.reverse_penalty * max(-robot.last_v, 0.0),
        -settings.swerve_penalty * max(robot.swerve_radps - settings.free_swerve_radps, 0.0),
        -settings.proxemics_penalty * min(max((PERSONAL_M - contact.nearest_m) / (PERSONAL_M - INTIMATE_M), 0.0), 1.0),
        -settings.unseen_penalty * contact.unseen_share,
    )

"""The last rules of a step: each robot's observation, with its errors in what it sees of people."""

import math
from typing import Any, NamedTuple

import numpy as np

from footfall.sim.core.backend import Backend, Launch
from footfall.sim.core.chance import bell, subkey, uniform
from footfall.sim.core.world import World, crowd_of, ground_of, robot_pose
from footfall.sim.settings import Settings
from footfall.state.compiled import rule
from footfall.state.footprint import in_frame
from footfall.state.observation import (
    MAP_CELLS,
    PAPER_PEOPLE,
    Sight,
    compact_layout,
    write_compact,
    write_map,
    write_people,
)

Observation = Any
"""An array with one row for each environment, or for the paper's form a dict of them."""


class PaperParts(NamedTuple):
    people: np.ndarray
    people_mask: np.ndarray
    goal: np.ndarray
    last_action: np.ndarray


def observing(settings: Settings, backend: Backend, envs: int, slots: int) -> tuple[Observation, list[Launch]]:
    """Arrays for a batch of observations, and the launches that fill them."""

    def output(name: str, *shape: int, dtype: type = np.float32) -> np.ndarray:
        return backend.output(name, (envs, *shape), dtype)

    sight, perceived = settings.sight, output("perceived", slots, 4)
    if settings.observation == "compact":
        vector = output("compact", compact_layout(sight)["people_mask"].stop)
        return vector, [Launch(sense_compact, (sight, perceived, vector))]

    parts = PaperParts(*map(output, PaperParts._fields, (4 * PAPER_PEOPLE, PAPER_PEOPLE, 2, 2), strict=True))
    names = ("map", "unseen") if sight.mark_unseen else ("map",)
    images = {name: output(name, MAP_CELLS, MAP_CELLS, dtype=np.uint8) for name in names}
    observation = images | parts._asdict() | {"people": parts.people.reshape(envs, PAPER_PEOPLE, 4)}
    return observation, [
        Launch(sense_paper, (perceived, parts)),
        Launch(sense_map, (sight, images["map"], images[names[-1]]), in_lanes=True),
    ]


@rule
def sense_compact(env: int, world: World, sight: Sight, perceived: np.ndarray, out: np.ndarray) -> None:
    task, robot = world.tasks[env], world.robots[env]
    moving = (robot.aim_x, robot.aim_y, robot.last_v, robot.last_omega, robot.v, robot.omega)
    limits = (task.max_speed_mps, task.max_turn_radps, task.length_m, task.width_m, task.delay_steps)
    body = (min(task.max_reverse_mps, task.max_speed_mps), task.roundness)
    people = perceived[env, : perceive(env, world, perceived[env])]
    write_compact(sight, ground_of(env, world), people, robot_pose(env, world), moving + limits + body, out[env])


@rule
def sense_paper(env: int, world: World, perceived: np.ndarray, out: PaperParts) -> None:
    robot, pose = world.robots[env], robot_pose(env, world)
    people = perceived[env, : perceive(env, world, perceived[env])]
    write_people(people, pose, out.people[env], out.people_mask[env])
    out.goal[env, 0], out.goal[env, 1] = in_frame(pose, robot.aim_x, robot.aim_y)
    out.last_action[env, 0], out.last_action[env, 1] = robot.last_v, robot.last_omega


@rule
def sense_map(env: int, lane: int, lanes: int, world: World, sight: Sight, out: np.ndarray, unseen: np.ndarray) -> None:
    write_map(sight, ground_of(env, world), robot_pose(env, world), out[env], unseen[env], lane, lanes)


@rule
def perceive(env: int, world: World, seen: np.ndarray) -> int:
    """Lists people as the robot's tracker reports them, and returns how many."""
    task, people, count = world.tasks[env], crowd_of(env, world).now, 0
    step_key = subkey(task.key, world.robots[env].step)
    for slot in range(len(people)):
        key = subkey(step_key, slot)
        if math.isnan(people[slot, 0]) or (task.dropout > 0 and uniform(key, 4) < task.dropout):
            continue
        for column, noise in ((0, task.position_noise_m), (2, task.velocity_noise_mps)):
            error_x, error_y = (bell(key, column), bell(key, column + 1)) if noise > 0 else (0.0, 0.0)
            seen[count, column] = people[slot, column] + noise * error_x
            seen[count, column + 1] = people[slot, column + 1] + noise * error_y
        count += 1
    return count

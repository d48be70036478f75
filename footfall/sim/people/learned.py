"""People who enter as recorded, and then walk where the predictor says. The robot is one of their neighbours."""

import math
from typing import NamedTuple

import numpy as np

from footfall.sim.core.world import World, crowd_of, frame_of, robot_pose
from footfall.sim.people.predictor import (
    HIDDEN,
    PAST_STRIDES,
    STRIDE_FRAMES,
    Predictor,
    add_neighbour,
    describe,
    predict,
    recall,
)
from footfall.sim.people.replay import walk_or_enter
from footfall.state.compiled import rule

FASTEST_MPS = 2.5  # unless somebody entered faster: a predictor that is fed its own output must not run away


class Memory(NamedTuple):
    first: np.ndarray  # the layers of a Predictor
    second: np.ndarray
    last: np.ndarray
    histories: np.ndarray  # (N, slots, PAST_STRIDES, 2)
    work: np.ndarray  # (N, 2, HIDDEN)


def memory_for(predictor: Predictor, envs: int, slots: int) -> Memory:
    histories = np.zeros((envs, slots, PAST_STRIDES, 2), np.float32)
    return Memory(*predictor, histories, np.zeros((envs, 2, HIDDEN), np.float32))


@rule
def learned(env: int, world: World, memory: Memory) -> None:
    crowd, histories = crowd_of(env, world), memory.histories[env]
    people = crowd.now
    for slot in range(len(people)):
        if walk_or_enter(crowd, slot, world.starting[env]):
            _remember(env, world, slot, histories[slot])
    if world.robots[env].step % STRIDE_FRAMES:
        return
    for slot in range(len(people)):
        if not math.isnan(people[slot, 0]):
            _choose_stride(env, world, memory, slot)
    # Only now, so that everybody chose from the same scene.
    for slot in range(len(people)):
        if not math.isnan(people[slot, 0]):
            people[slot, 2], people[slot, 3] = histories[slot, 0, 0], histories[slot, 0, 1]


@rule
def _remember(env: int, world: World, slot: int, history: np.ndarray) -> None:
    """Whoever is there at the start has a recorded past. A later newcomer has only a velocity."""
    header = world.pool.episodes[world.tasks[env].episode]
    if world.starting[env]:
        recall(world.pool.people[header.people_start :], header.slots, frame_of(env, world), slot, history)
    else:
        recall(crowd_of(env, world).now, header.slots, 0, slot, history)


@rule
def _choose_stride(env: int, world: World, memory: Memory, slot: int) -> None:
    """Puts the velocity for the next stride at the head of the person's history."""
    history, work, pose, v = memory.histories[env, slot], memory.work[env], robot_pose(env, world), world.robots[env].v
    axes = describe(crowd_of(env, world).now, slot, history, work[0])
    add_neighbour(axes, pose.x, pose.y, v * pose.cos, v * pose.sin, work[0])
    speed = work[0, 0]
    predict(Predictor(memory.first, memory.second, memory.last), work)
    ahead, left, limit = speed + work[1, 0], work[1, 1], max(speed, FASTEST_MPS)
    scale = limit / max(math.sqrt(ahead**2 + left**2), limit)
    for stride in range(PAST_STRIDES - 1, 0, -1):
        history[stride, 0], history[stride, 1] = history[stride - 1, 0], history[stride - 1, 1]
    history[0, 0] = scale * (axes.cos * ahead - axes.sin * left)
    history[0, 1] = scale * (axes.sin * ahead + axes.cos * left)

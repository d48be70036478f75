"""People who are drawn towards their recorded tracks, and pushed away by the robot and by each other.

The push has the form of Helbing and Molnar's: it falls off exponentially, and counts less from behind.
"""

import math

import numpy as np

from footfall.sim.core.world import World, crowd_of, robot_pose
from footfall.sim.people.replay import stays, walk_or_enter
from footfall.sim.settings import STEP_S
from footfall.state.compiled import rule
from footfall.state.footprint import gap_to

RELAXATION_S = 0.5  # to take up the wanted velocity
CATCH_UP_S = 2.0  # to close the gap to the recorded position
SPARE_SPEED_MPS = 0.5  # above the recorded speed
PERSON_PUSH_MPS2, PERSON_REACH_M = 3.0, 0.3  # at contact, and the gap over which it falls by a factor of e
ROBOT_PUSH_MPS2, ROBOT_REACH_M = 6.0, 0.6
BEHIND = 0.4  # the weight of a push from straight behind
FARTHEST_M = 5.0


@rule
def social_force(env: int, world: World) -> None:
    crowd, task, pose = crowd_of(env, world), world.tasks[env], robot_pose(env, world)
    people, radius_m = crowd.now, world.settings[0].person_radius_m
    # A push depends on the others' positions alone, so velocities can change in place.
    for slot in range(len(people)):
        if world.starting[env] or not stays(crowd, slot):
            continue
        x, y = people[slot, 0], people[slot, 1]
        gap_m = gap_to(pose, task.length_m, task.width_m, x, y, task.roundness) - radius_m
        push_x, push_y = _push(people[slot], pose.x, pose.y, ROBOT_PUSH_MPS2 * math.exp(-gap_m / ROBOT_REACH_M))
        for other in range(len(people)):
            distance_m = math.sqrt((people[other, 0] - x) ** 2 + (people[other, 1] - y) ** 2)
            if other != slot and distance_m < FARTHEST_M:
                strength = PERSON_PUSH_MPS2 * math.exp((2 * radius_m - distance_m) / PERSON_REACH_M)
                more_x, more_y = _push(people[slot], people[other, 0], people[other, 1], strength)
                push_x, push_y = push_x + more_x, push_y + more_y
        _accelerate(people[slot], crowd.recorded[slot], crowd.direction, push_x, push_y)
    for slot in range(len(people)):
        walk_or_enter(crowd, slot, world.starting[env])


@rule
def _push(person: np.ndarray, from_x: float, from_y: float, strength: float) -> tuple[float, float]:
    away_x, away_y = person[0] - from_x, person[1] - from_y
    distance_m = max(math.sqrt(away_x**2 + away_y**2), 1e-6)
    speed = max(math.sqrt(person[2] ** 2 + person[3] ** 2), 1e-6)
    facing = -(away_x * person[2] + away_y * person[3]) / (distance_m * speed)
    scale = strength * (BEHIND + (1 - BEHIND) * (1 + facing) / 2) / distance_m
    return scale * away_x, scale * away_y


@rule
def _accelerate(person: np.ndarray, recorded: np.ndarray, direction: float, push_x: float, push_y: float) -> None:
    for axis, push in ((0, push_x), (1, push_y)):
        recorded_velocity = direction * recorded[2 + axis]
        lag_m = recorded[axis] - recorded_velocity * STEP_S - person[axis]
        wanted = recorded_velocity + lag_m / CATCH_UP_S
        person[2 + axis] += ((wanted - person[2 + axis]) / RELAXATION_S + push) * STEP_S
    limit = math.hypot(recorded[2], recorded[3]) + SPARE_SPEED_MPS
    scale = limit / max(math.hypot(person[2], person[3]), limit)
    person[2], person[3] = person[2] * scale, person[3] * scale

"""The cast walks through the site.

The walker steers like anybody else, but moves as the robot does, on arcs within its limits, and nobody may take a step
that would bring the robot's footprint into contact. So the walk is itself a way to the goal.
"""

from cmath import phase, rect
from typing import NamedTuple

import numpy as np

from footfall.schemas import FRAME_RATE_HZ
from footfall.sim.scenes.cast import WALKER, Cast
from footfall.sim.scenes.fields import length, sample, unit
from footfall.sim.scenes.site import Site
from footfall.sim.scenes.steering import Crowd, route_of, steer, wish_of
from footfall.state.compiled import compiled, rule

STEP_S = 1 / FRAME_RATE_HZ
MOST_TURN_RAD = 1.9 * STEP_S
# The robot's corner is 0.43 m from its centre, and a person's radius is 0.25 m.
WALKER_TO_WALL_M, WALKER_TO_PERSON_M = 0.48, 0.7
PERSON_TO_WALL_M, PERSON_TO_PERSON_M = 0.2, 0.35
ARRIVAL_M = 0.5
PATIENCE_STEPS = 6 * FRAME_RATE_HZ


class Walk(NamedTuple):
    """The crowd's (T, N) places, velocities and turnover in the site, and the walker's (T,) yaw."""

    place: np.ndarray
    velocity: np.ndarray
    turnover: np.ndarray
    yaw: np.ndarray


def walk_through(cast: Cast, site: Site, frames: int) -> Walk:
    shape = frames, len(cast.place)
    walk = Walk(np.zeros(shape, complex), np.zeros(shape, complex), np.zeros(shape, int), np.zeros(frames))
    crowd = Crowd(cast.place.copy(), *np.zeros((3, shape[1]), complex), *np.zeros((3, shape[1]), int))
    compiled(_play)(walk, cast, crowd, site.clearance_m, site.routes)
    return walk


@rule
def _play(walk: Walk, cast: Cast, crowd: Crowd, clearance_m: np.ndarray, routes: np.ndarray) -> None:
    place, velocity = crowd.place, crowd.velocity
    for who in range(len(place)):
        velocity[who] = _snap(wish_of(who, cast, crowd, routes, 0.0))
    yaw = _snap(complex(phase(velocity[WALKER]))).real
    for frame in range(len(walk.yaw)):
        steer(cast, crowd, clearance_m, routes, frame * STEP_S)
        walk.yaw[frame] = yaw
        for who in range(len(place)):
            walk.place[frame, who], walk.velocity[frame, who] = place[who], velocity[who]
            walk.turnover[frame, who] = crowd.turnover[who]
            top_speed_m_s = cast.speed_m_s[who] if who == WALKER else 1.2 * max(cast.speed_m_s[who], 0.6)
            step = _stride(who, velocity[who] + crowd.push[who] * STEP_S, top_speed_m_s, clearance_m, place)
            if who == WALKER:
                step, yaw = _drive(step, yaw, clearance_m, place)
            place[who], velocity[who] = place[who] + step, step * FRAME_RATE_HZ
        for who in range(len(place) - 1, -1, -1):  # a leader goes last, as the party reads their state
            _end_leg(who, cast, crowd, routes)


@rule
def _end_leg(who: int, cast: Cast, crowd: Crowd, routes: np.ndarray) -> None:
    """A party takes its next leg when its leader arrives, or gives up in a jam, which would otherwise never clear."""
    leader, wish = cast.leader[who], crowd.wish[who]
    is_slow = (crowd.velocity[who] * wish.conjugate()).real < 0.3 * length(wish) ** 2
    arrived = sample(routes[route_of(who, cast, crowd)], crowd.place[leader])[0] < ARRIVAL_M
    if cast.speed_m_s[who] > 0 and (arrived or crowd.held_up[leader] > PATIENCE_STEPS):
        crowd.leg[who], crowd.held_up[who] = crowd.leg[who] + 1, 0
        if arrived and who != WALKER:
            crowd.turnover[who], crowd.velocity[who] = crowd.turnover[who] + 1, -crowd.velocity[who]
    elif who != WALKER:
        crowd.held_up[who] = max(crowd.held_up[who] + (1 if is_slow else -1), 0)


@rule
def _stride(who: int, wanted: complex, top_speed_m_s: float, clearance_m: np.ndarray, place: np.ndarray) -> complex:
    """A step: the wanted one, else one that slips past what is in the way, else none."""
    step = unit(wanted) * (min(length(wanted), top_speed_m_s) * STEP_S)
    for swerve in (1 + 0j, 0.5 - 0.5j, 0.5 + 0.5j, -0.4j, 0.4j):
        if _is_clear(who, place[who] + _snap(step * swerve), clearance_m, place):
            return _snap(step * swerve)
    return 0j


@rule
def _drive(stride: complex, yaw: float, clearance_m: np.ndarray, place: np.ndarray) -> tuple[complex, float]:
    """The walker's step and new yaw: an arc towards a stride, or a turn on the spot if that is barred."""
    seen = stride * rect(1.0, -yaw)
    turn = _snap(complex(min(max(phase(seen), -MOST_TURN_RAD), MOST_TURN_RAD))).real if stride else 0.0
    chord = max(seen.real, 0.0) * np.sinc(turn / (2 * np.pi))
    step = _snap(rect(chord, yaw + turn / 2))
    return (step if _is_clear(WALKER, place[WALKER] + step, clearance_m, place) else 0j), yaw + turn


@rule
def _is_clear(who: int, target: complex, clearance_m: np.ndarray, place: np.ndarray) -> bool:
    if sample(clearance_m, target)[0] < (WALKER_TO_WALL_M if who == WALKER else PERSON_TO_WALL_M):
        return False
    for other in range(len(place)):
        least_m = WALKER_TO_PERSON_M if min(who, other) == WALKER else PERSON_TO_PERSON_M
        apart = target - place[other]
        if apart.real**2 + apart.imag**2 < least_m**2 and other != who:
            return False
    return True


@rule
def _snap(value: complex) -> complex:
    """Rounded to about a millionth. A crowd is chaotic: a last bit that differs between processors would grow."""
    return complex(np.rint(value.real * 2**20), np.rint(value.imag * 2**20)) * 2.0**-20

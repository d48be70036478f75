"""The cast walks through the site.

The walker steers like anybody else, but moves as the robot does, on arcs within its limits, and nobody may take a step
that would bring the robot's footprint into contact. So the walk is itself a way to the goal.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from ...schemas import FRAME_RATE_HZ
from .cast import LEGS, WALKER, Cast
from .fields import length, sample, unit
from .steering import accelerations, wishes

STEP_S = 1 / FRAME_RATE_HZ
TURN_RAD_S = 1.9
# The robot's corner is 0.43 m from its centre, and a person's radius is 0.25 m.
WALKER_TO_WALL_M, WALKER_TO_PERSON_M = 0.48, 0.7
PERSON_TO_WALL_M, PERSON_TO_PERSON_M = 0.2, 0.35
PATIENCE_STEPS = 6 * FRAME_RATE_HZ


class Walk(NamedTuple):
    """T frames of N people, in the site's coordinates.

    place, velocity: (T, N) complex.
    turnover: (T, N) how often somebody has left by an exit and a newcomer has entered there, so the crowd never thins.
    yaw: (T,) the walker's.
    """

    place: np.ndarray
    velocity: np.ndarray
    turnover: np.ndarray
    yaw: np.ndarray


@njit(cache=True)
def walk_through(cast: Cast, clearance_m: np.ndarray, routes: np.ndarray, frames: int) -> Walk:
    count = len(cast.place)
    shape = frames, count
    walk = Walk(
        np.zeros(shape, np.complex128), np.zeros(shape, np.complex128), np.zeros(shape, np.int64), np.zeros(frames)
    )
    place = cast.place.copy()
    leg, turnover, held_up = np.zeros(count, np.int64), np.zeros(count, np.int64), np.zeros(count, np.int64)
    velocity = wishes(cast, routes, place, leg, 0.0)
    yaw = _snap(np.angle(velocity[WALKER])).real
    for frame in range(frames):
        wish = wishes(cast, routes, place, leg, frame * STEP_S)
        push = accelerations(cast.leader, clearance_m, place, velocity, wish)
        walk.yaw[frame] = yaw
        for who in range(count):
            walk.place[frame, who], walk.velocity[frame, who] = place[who], velocity[who]
            walk.turnover[frame, who] = turnover[who]
            top_speed_m_s = cast.speed_m_s[who] if who == WALKER else 1.2 * max(cast.speed_m_s[who], 0.6)
            step = _stride(who, velocity[who] + push[who] * STEP_S, top_speed_m_s, clearance_m, place)
            if who == WALKER:
                step, yaw = _drive(step, yaw, clearance_m, place)
            place[who], velocity[who] = place[who] + step, step * FRAME_RATE_HZ
            is_slow = (velocity[who] * wish[who].conjugate()).real < 0.3 * length(wish[who]) ** 2
            held_up[who] = max(held_up[who] + (1 if is_slow and who != WALKER else -1), 0)
        _end_legs(cast, routes, place, velocity, leg, turnover, held_up)
    return walk


@njit(cache=True)
def _end_legs(
    cast: Cast,
    routes: np.ndarray,
    place: np.ndarray,
    velocity: np.ndarray,
    leg: np.ndarray,
    turnover: np.ndarray,
    held_up: np.ndarray,
) -> None:
    """A party takes its next leg when its leader arrives, or gives up in a jam, which would otherwise never clear."""
    for who in range(len(place) - 1, -1, -1):  # leaders last
        leader = cast.leader[who]
        arrived = sample(routes[cast.itinerary[who, leg[who] % LEGS]], place[leader])[0] < 0.5
        if cast.speed_m_s[who] > 0 and (arrived or held_up[leader] > PATIENCE_STEPS):
            leg[who], held_up[who] = leg[who] + 1, 0
            if arrived and who != WALKER:
                turnover[who], velocity[who] = turnover[who] + 1, -velocity[who]


@njit(cache=True)
def _stride(who: int, wanted: complex, top_speed_m_s: float, clearance_m: np.ndarray, place: np.ndarray) -> complex:
    """A step: the wanted one, else one that slips past what is in the way, else none."""
    step = unit(wanted) * (min(length(wanted), top_speed_m_s) * STEP_S)
    for swerve in (1 + 0j, 0.5 - 0.5j, 0.5 + 0.5j, -0.4j, 0.4j):
        if _is_clear(who, place[who] + _snap(step * swerve), clearance_m, place):
            return _snap(step * swerve)
    return 0j


@njit(cache=True)
def _drive(stride: complex, yaw: float, clearance_m: np.ndarray, place: np.ndarray) -> tuple[complex, float]:
    """The walker's step and new yaw: an arc towards a stride, or a turn on the spot if that is barred."""
    seen = stride * np.exp(-1j * yaw)
    turn = _snap(min(max(np.angle(seen), -TURN_RAD_S * STEP_S), TURN_RAD_S * STEP_S)).real
    chord = max(seen.real, 0.0) * np.sinc(turn / (2 * np.pi))
    step = _snap(chord * np.exp(1j * (yaw + turn / 2)))
    return (step if _is_clear(WALKER, place[WALKER] + step, clearance_m, place) else 0j), yaw + turn


@njit(cache=True)
def _is_clear(who: int, target: complex, clearance_m: np.ndarray, place: np.ndarray) -> bool:
    if sample(clearance_m, target)[0] < (WALKER_TO_WALL_M if who == WALKER else PERSON_TO_WALL_M):
        return False
    for other in range(len(place)):
        least_m = WALKER_TO_PERSON_M if min(who, other) == WALKER else PERSON_TO_PERSON_M
        apart = target - place[other]
        if apart.real**2 + apart.imag**2 < least_m**2 and other != who:
            return False
    return True


@njit(cache=True)
def _snap(value: complex) -> complex:
    """Rounded to about a millionth. A crowd is chaotic: a last bit that differs between processors would grow."""
    return complex(np.rint(value.real * 2**20), np.rint(value.imag * 2**20)) * 2.0**-20

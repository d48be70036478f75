"""The cast walks through the site.

People follow their routes and sidestep whoever they are about to meet. The walker wants the same, but moves as the
robot does, on arcs within its limits, and no step may bring it into contact. So its walk is a way to its goal.
"""

import numpy as np
from numba import njit

from ...schemas import FRAME_RATE_HZ
from .cast import LEGS, WALKER, Cast
from .fields import length, sample, unit

STEP_S = 1 / FRAME_RATE_HZ
RELAXATION_S = 0.5
FORESIGHT_S = 3.0
NOTICE_M = 4.0
PASSING_M, COMPANION_M, PASSING_WALKER_M = 0.7, 0.55, 0.95  # liked, centre to centre
TURN_RAD_S = 1.9
# The robot's corner is 0.43 m from its centre, and a person's radius is 0.25 m.
WALKER_TO_WALL_M, WALKER_TO_PERSON_M = 0.48, 0.7
PERSON_TO_WALL_M, PERSON_TO_PERSON_M = 0.2, 0.4


@njit(cache=True)
def walk(
    cast: Cast, clearance_m: np.ndarray, routes: np.ndarray, frames: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Everybody's (T, N) places, velocities and legs of their itineraries, and the walker's (T,) yaw.

    Whoever reaches an exit has left, and a newcomer enters there in their place: the crowd never thins.
    """
    count = len(cast.place)
    places, velocities = np.empty((frames, count), np.complex128), np.empty((frames, count), np.complex128)
    legs, yaws = np.empty((frames, count), np.int64), np.empty(frames)
    place, leg = cast.place.copy(), np.zeros(count, np.int64)
    velocity = _wishes(cast, routes, place, leg, 0.0)
    yaw = _snap(np.angle(velocity[WALKER])).real
    for frame in range(frames):
        places[frame], velocities[frame], legs[frame], yaws[frame] = place, velocity, leg, yaw
        wish = _wishes(cast, routes, place, leg, frame * STEP_S)
        push = _sidesteps(cast.leader, place, velocity)
        for who in range(count):
            room, away = sample(clearance_m, place[who])
            push[who] += away * (10 * max((0.7 if who == WALKER else 0.45) - room, 0.0))
            wanted = velocity[who] + ((wish[who] - velocity[who]) * (1 / RELAXATION_S) + push[who]) * STEP_S
            if who == WALKER:
                step, yaw = _drive(wanted, yaw, cast.speed_m_s[who], clearance_m, place)
            else:
                step = _stride(who, wanted, 1.2 * max(cast.speed_m_s[who], 0.6), clearance_m, place)
            place[who], velocity[who] = place[who] + step, step * FRAME_RATE_HZ
        for who in range(count - 1, -1, -1):
            leader = cast.leader[who]
            to_go = sample(routes[cast.itinerary[who, leg[who] % LEGS]], place[leader])[0]
            if cast.speed_m_s[who] > 0 and to_go < 0.5:
                leg[who] += 1
                velocity[who] *= 1 if who == WALKER else -1
    return places, velocities, legs, yaws


@njit(cache=True)
def _wishes(cast: Cast, routes: np.ndarray, place: np.ndarray, leg: np.ndarray, time_s: float) -> np.ndarray:
    """The velocity that each would have with nobody in the way."""
    wish = np.zeros_like(place)
    for who, leader in enumerate(cast.leader):
        phase = (time_s / cast.rhythm[who, 0] + cast.rhythm[who, 1]) % 1
        if cast.speed_m_s[who] == 0:
            wish[who] = (cast.place[who] - place[who]) * 0.5
        elif phase >= cast.pausing[who]:
            ahead = -unit(sample(routes[cast.itinerary[who, leg[who] % LEGS]], place[who])[1])
            astray = cast.meander[who] * (4 * abs(phase - 0.5) - 1)
            lag = place[leader] + 1j * ahead * cast.beside_m[who] - place[who]
            wish[who] = unit(ahead * complex(1, astray)) * cast.speed_m_s[who] + unit(lag) * min(length(lag), 0.4)
    return wish


@njit(cache=True)
def _sidesteps(leader: np.ndarray, place: np.ndarray, velocity: np.ndarray) -> np.ndarray:
    """Accelerations that widen each coming near miss, the more the sooner it comes."""
    push = np.zeros_like(place)
    for one in range(len(place)):
        for other in range(one + 1, len(place)):
            apart = place[one] - place[other]
            if apart.real**2 + apart.imag**2 > NOTICE_M**2:
                continue
            liked = PASSING_WALKER_M if one == WALKER else COMPANION_M if leader[one] == leader[other] else PASSING_M
            closing = velocity[one] - velocity[other]
            when_s = -(apart * closing.conjugate()).real / (closing.real**2 + closing.imag**2 + 0.01)
            when_s = min(max(when_s, 0.0), FORESIGHT_S)
            miss = apart + closing * when_s
            if length(miss) < liked:
                # A slight habit of keeping right settles who goes which way when two meet head on.
                force = unit(miss - 0.05j * closing) * (4 * (liked - length(miss)) / (when_s + 0.5))
                push[one] += force
                push[other] -= force
    return push


@njit(cache=True)
def _stride(who: int, wanted: complex, top_speed_m_s: float, clearance_m: np.ndarray, place: np.ndarray) -> complex:
    """A person's step: the wanted one, else one that slips past what is in the way, else none."""
    step = unit(wanted) * (min(length(wanted), top_speed_m_s) * STEP_S)
    for swerve in (1 + 0j, 0.5 - 0.5j, 0.5 + 0.5j, -0.4j, 0.4j):
        if _is_clear(who, place[who] + _snap(step * swerve), clearance_m, place):
            return _snap(step * swerve)
    return 0j


@njit(cache=True)
def _drive(
    wanted: complex, yaw: float, top_speed_m_s: float, clearance_m: np.ndarray, place: np.ndarray
) -> tuple[complex, float]:
    """The walker's step and new yaw: an arc towards the wanted velocity, or a turn on the spot if that is barred."""
    seen = wanted * np.exp(-1j * yaw)
    turn = _snap(min(max(np.angle(seen), -TURN_RAD_S * STEP_S), TURN_RAD_S * STEP_S)).real
    chord = min(max(seen.real, 0.0), top_speed_m_s) * STEP_S * np.sinc(turn / (2 * np.pi))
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

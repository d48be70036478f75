"""What each person in a crowd would like to do: follow their route, keep with their party, and miss the others."""

import numpy as np
from numba import njit

from .cast import LEGS, WALKER, Cast
from .fields import downhill, length, sample, unit

RELAXATION_S = 0.5
FORESIGHT_S = 3.0
NOTICE_M = 4.0
PASSING_M, COMPANION_M, PASSING_WALKER_M = 0.7, 0.55, 0.95  # liked, centre to centre
WALKER_SHARE = 0.6  # of an even part in a sidestep: people make way for somebody who is filming


@njit(cache=True)
def wishes(cast: Cast, routes: np.ndarray, place: np.ndarray, leg: np.ndarray, time_s: float) -> np.ndarray:
    """The velocity that each would have with nobody in the way."""
    wish = np.zeros_like(place)
    for who in range(len(place)):
        phase = (time_s / cast.rhythm[who, 0] + cast.rhythm[who, 1]) % 1
        if cast.speed_m_s[who] == 0:
            wish[who] = (cast.place[who] - place[who]) * 0.5
        elif phase >= cast.pausing[who]:
            ahead = downhill(routes[cast.itinerary[who, leg[who] % LEGS]], place[who])
            astray = cast.meander[who] * (4 * abs(phase - 0.5) - 1)
            lag = place[cast.leader[who]] + 1j * ahead * cast.beside_m[who] - place[who]
            wish[who] = unit(ahead * complex(1, astray)) * cast.speed_m_s[who] + unit(lag) * min(length(lag), 0.4)
    return wish


@njit(cache=True)
def accelerations(
    leader: np.ndarray, clearance_m: np.ndarray, place: np.ndarray, velocity: np.ndarray, wish: np.ndarray
) -> np.ndarray:
    """Towards the wish, off the walls, and so as to widen each coming near miss, the more the sooner it comes."""
    push = np.zeros_like(place)
    for one in range(len(place)):
        room_m, away = sample(clearance_m, place[one])
        push[one] += (wish[one] - velocity[one]) * (1 / RELAXATION_S)
        push[one] += away * (10 * max((0.65 if one == WALKER else 0.4) - room_m, 0.0))
        for other in range(one + 1, len(place)):
            apart = place[one] - place[other]
            if apart.real**2 + apart.imag**2 < NOTICE_M**2:
                liked_m = COMPANION_M if leader[one] == leader[other] else PASSING_M
                # Wishes count, so that two who have stopped face to face still find a way round.
                closing = (velocity[one] + wish[one] - velocity[other] - wish[other]) * 0.5
                force = _sidestep(apart, closing, PASSING_WALKER_M if one == WALKER else liked_m)
                share = WALKER_SHARE if one == WALKER else 1.0
                push[one] += force * share
                push[other] -= force * (2 - share)
    return push


@njit(cache=True)
def _sidestep(apart: complex, closing: complex, liked_m: float) -> complex:
    when_s = -(apart * closing.conjugate()).real / (closing.real**2 + closing.imag**2 + 0.01)
    when_s = min(max(when_s, 0.0), FORESIGHT_S)
    miss = apart + closing * when_s
    if length(miss) >= liked_m:
        return 0j
    # A slight habit of keeping right settles who goes which way when two meet head on.
    return unit(miss - 0.05j * closing) * (4 * (liked_m - length(miss)) / (when_s + 0.5))

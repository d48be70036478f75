"""What each person in a crowd would like to do: follow their route, keep with their party, and miss the others."""

from typing import NamedTuple

import numpy as np

from footfall.sim.scenes.cast import LEGS, WALKER, Cast
from footfall.sim.scenes.fields import downhill, length, sample, unit
from footfall.state.compiled import rule

RELAXATION_S = 0.5
FORESIGHT_S = 3.0
NOTICE_M = 4.0
PASSING_M, COMPANION_M, PASSING_WALKER_M = 0.7, 0.55, 0.95  # liked, centre to centre
MARGIN_M, WALKER_MARGIN_M, WALL_STIFFNESS = 0.4, 0.65, 10.0  # liked from a wall; m/s^2 for each metre short
WALKER_SHARE = 0.6  # of an even part in a sidestep: people make way for somebody who is filming


class Crowd(NamedTuple):
    """The cast at one moment. Every array is (N,).

    place, velocity: complex.
    wish: the velocity that each would have with nobody in the way.
    push: the acceleration that each wants.
    leg: of the itinerary.
    turnover: how often somebody has left by an exit and a newcomer has entered there, so that the crowd never thins.
    held_up: for about how many steps each has made little way.
    """

    place: np.ndarray
    velocity: np.ndarray
    wish: np.ndarray
    push: np.ndarray
    leg: np.ndarray
    turnover: np.ndarray
    held_up: np.ndarray


@rule
def route_of(who: int, cast: Cast, crowd: Crowd) -> int:
    return cast.itinerary[who, crowd.leg[who] % LEGS]


@rule
def wish_of(who: int, cast: Cast, crowd: Crowd, routes: np.ndarray, time_s: float) -> complex:
    place, phase = crowd.place[who], (time_s / cast.rhythm[who, 0] + cast.rhythm[who, 1]) % 1
    if cast.speed_m_s[who] == 0:
        return (cast.place[who] - place) * 0.5
    if phase < cast.pausing[who]:
        return 0j
    ahead = downhill(routes[route_of(who, cast, crowd)], place)
    astray = cast.meander[who] * (4 * abs(phase - 0.5) - 1)
    lag = crowd.place[cast.leader[who]] + 1j * ahead * cast.beside_m[who] - place
    return unit(ahead * complex(1, astray)) * cast.speed_m_s[who] + unit(lag) * min(length(lag), 0.4)


@rule
def steer(cast: Cast, crowd: Crowd, clearance_m: np.ndarray, routes: np.ndarray, time_s: float) -> None:
    """Sets the wishes, and the pushes: towards the wish, off the walls, and aside from the others."""
    place, velocity, wish, push = crowd.place, crowd.velocity, crowd.wish, crowd.push
    for who in range(len(place)):
        room_m, away = sample(clearance_m, place[who])
        lacking_m = max((WALKER_MARGIN_M if who == WALKER else MARGIN_M) - room_m, 0.0)
        wish[who] = wish_of(who, cast, crowd, routes, time_s)
        push[who] = (wish[who] - velocity[who]) * (1 / RELAXATION_S) + away * (WALL_STIFFNESS * lacking_m)
    for one in range(len(place)):
        for other in range(one + 1, len(place)):
            apart = place[one] - place[other]
            if apart.real**2 + apart.imag**2 < NOTICE_M**2:
                liked_m = COMPANION_M if cast.leader[one] == cast.leader[other] else PASSING_M
                # Wishes count, so that two who have stopped face to face still find a way round.
                closing = (velocity[one] + wish[one] - velocity[other] - wish[other]) * 0.5
                force = _sidestep(apart, closing, PASSING_WALKER_M if one == WALKER else liked_m)
                share = WALKER_SHARE if one == WALKER else 1.0
                push[one] += force * share
                push[other] -= force * (2 - share)


@rule
def _sidestep(apart: complex, closing: complex, liked_m: float) -> complex:
    """An acceleration that widens a coming near miss, the more the sooner it comes."""
    when_s = -(apart * closing.conjugate()).real / (closing.real**2 + closing.imag**2 + 0.01)
    when_s = min(max(when_s, 0.0), FORESIGHT_S)
    miss = apart + closing * when_s
    if length(miss) >= liked_m:
        return 0j
    # A slight habit of keeping right settles who goes which way when two meet head on.
    return unit(miss - 0.05j * closing) * (4 * (liked_m - length(miss)) / (when_s + 0.5))

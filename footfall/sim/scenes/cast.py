"""Who is in a scene: where they begin, whom they are with, and where they mean to go."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from footfall.sim.scenes.mix import Density
from footfall.sim.scenes.site import Site

PEOPLE_PER_M2: dict[Density, tuple[float, float]] = {
    "none": (0, 0),
    "sparse": (0.01, 0.05),
    "moderate": (0.05, 0.13),
    "dense": (0.13, 0.3),
}
MOST_PEOPLE = 110
LEGS = 8  # of an itinerary, which then repeats
WALKER = 0


class Cast(NamedTuple):
    """N people, of whom the first is the walker. A party shares all but `place` and `beside_m`.

    place: (N,) complex.
    leader: (N,) the first member of each one's party.
    beside_m: (N,) how far to the leader's left each likes to walk.
    speed_m_s: (N,) preferred; 0 for those who stand.
    itinerary: (N, LEGS) routes of the site, each different from the one before.
    rhythm: (N, 2) the period in seconds and the phase, from 0 to 1, with which each meanders and pauses.
    pausing: (N,) the share of that period spent standing.
    meander: (N,) how far each strays from the best heading, as a tangent.
    """

    place: np.ndarray
    leader: np.ndarray
    beside_m: np.ndarray
    speed_m_s: np.ndarray
    itinerary: np.ndarray
    rhythm: np.ndarray
    pausing: np.ndarray
    meander: np.ndarray


def draw_cast(rng: Generator, site: Site, density: Density) -> Cast:
    roomy = site.places(room_m=0.75)
    start = roomy[np.abs(roomy - site.start).round(6).argmin()]  # no last bit may settle a tie
    spots = site.places(room_m=0.45, every=4)
    spots = spots[np.abs(spots - start) > 1.5]
    spots = spots + rng.uniform(-0.1, 0.1, (len(spots), 2)) @ [1, 1j]
    count = min(int(np.ceil(rng.uniform(*PEOPLE_PER_M2[density]) * site.floor_m2)), MOST_PEOPLE, len(spots))

    sociable = rng.uniform(0.05, 0.5)
    sizes = 1 + (rng.random((count, 3)) < sociable).cumprod(axis=1).sum(axis=1)
    party = np.append(WALKER, 1 + np.repeat(np.arange(count), sizes)[:count])
    leader, parties = np.searchsorted(party, party), party[-1] + 1
    rank = np.arange(count + 1) - leader

    speed = rng.uniform(0.75, 1.45) + rng.uniform(-0.2, 0.2, (parties, 2)).sum(axis=1)
    speed[rng.random(parties) < 0.03] *= 1.8  # joggers
    speed[rng.random(parties) < rng.uniform(0, 0.35)] = 0
    pausing = rng.uniform(0.1, 0.4, parties) * (rng.random(parties) < 0.15)
    speed[WALKER], pausing[WALKER] = rng.uniform(1.1, 1.3), 0
    return Cast(
        place=np.append(start, _gather(rng, spots, np.bincount(party)[1:])),
        leader=leader,
        beside_m=np.array([0, 0.7, -0.7, 1.4])[rank],
        speed_m_s=speed[party],
        itinerary=_itineraries(rng, parties, site.exits)[party],
        rhythm=rng.uniform((8, 0), (25, 1), (parties, 2))[party],
        pausing=pausing[party],
        meander=rng.uniform(0, 0.35, parties)[party],
    )


def _gather(rng: Generator, spots: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Neighbouring spots for each party in turn. No spot is given twice."""
    taken = np.empty(0, int)
    for size in sizes:
        distance = np.abs(spots - spots[rng.integers(len(spots))])
        distance[taken] = np.inf
        taken = np.append(taken, distance.argsort()[:size])
    return spots[taken]


def _itineraries(rng: Generator, parties: int, exits: int) -> np.ndarray:
    """Even legs end at one end of the scene, which sets the main flow; odd legs end at any other exit."""
    oncoming = rng.uniform(0.2, 0.9)
    end = (rng.random((parties, 1)) > oncoming).astype(int)
    legs = np.where(np.arange(LEGS) % 2, (end + rng.integers(1, exits, (parties, LEGS))) % exits, end)
    legs = np.where(rng.random((parties, 1)) < (exits - 2) / exits, np.roll(legs, 1, axis=1), legs)
    legs[WALKER] = exits + (np.arange(LEGS) + 1) % 2
    return legs

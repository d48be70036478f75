"""The 160 scenarios of a seed: the paper's mix of encounters, crowd sizes and goal distances, in four streets."""

import math
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
import shapely

from footfall.bench.transfer.streets import EAST, STREETS, WEST, Street, with_dead_end

FLOWS = ("head-on", "same-direction", "crossing")
ENCOUNTERS = ("mixed", "head-on", "mixed", "crossing", "mixed", "head-on", "mixed", "same-direction")
"""Five rounds of these make a street's 40: 10 head-on, 5 same-direction, 5 crossing and 20 mixed."""
CROWDS = {"0-4": (0, 4), "5-9": (5, 9), "10-14": (10, 14)}
SCENARIOS = 40 * len(STREETS)
GOAL_M = (18.0, 22.0)
PACES_MPS = (0.9, 1.2, 1.5)
ROBOT_ROOM_M, PERSON_ROOM_M = 0.8, 0.4  # from walls and furniture: of the start and the goal, and of a person's way
FROM_ROBOT_M, FROM_OTHERS_M = 2.5, 0.8  # at the start
MORE_PEOPLE, HEEDLESS_SHARE, GROUP_CHANCE, ABREAST_M, SCAN_DELAY_S = 4, 0.6, 0.6, 0.7, 0.2  # in the hard tier

MOST_TRIES = 1000
DRAWS, BENDS = 256, 8  # ways that are tried at once, and the points of one along the street

type Point = tuple[float, float]
type Heed = Literal["early", "late", "never"]


class Person(NamedTuple):
    """Walks to the end of a way and back, again and again, so that the crowd stays as large as it began."""

    start: Point
    waypoints: list[list[float]]
    pace_mps: float
    heed: Heed = "early"  # when they make way


@dataclass(frozen=True)
class Scenario:
    index: int
    street_name: str
    encounter: str
    crowd: str
    street: Street
    start: tuple[float, float, float]
    goal: Point
    people: list[Person]
    noise_seed: int
    scan_delay_s: float = 0.0


def draw_scenario(seed: int, index: int, hard: bool = False) -> Scenario:
    """Streets, encounters and crowds take turns, so the first few scenarios are a fair sample of all."""
    random = np.random.default_rng([seed, index])
    turn, place = divmod(index, len(STREETS))
    name, encounter = list(STREETS)[place], ENCOUNTERS[turn % len(ENCOUNTERS)]
    crowd, street = list(CROWDS)[(turn + place) % len(CROWDS)], STREETS[name](random)

    start, goal = _ends(random, street.free(ROBOT_ROOM_M))
    yaw = math.atan2(goal[1] - start[1], goal[0] - start[0]) + random.uniform(-0.3, 0.3)

    if hard and turn % 2:
        street = with_dead_end(street, random, (start[1] + goal[1]) / 2)
    walkable, people = street.free(PERSON_ROOM_M), list[Person]()
    for _ in range(random.integers(*CROWDS[crowd], endpoint=True) + MORE_PEOPLE * hard):
        flow = FLOWS[random.integers(len(FLOWS))] if encounter == "mixed" else encounter
        people.append(_person(random, flow, walkable, start, people))
    scenario = Scenario(index, name, encounter, crowd, street, (*start, yaw), goal, people, int(random.integers(2**32)))
    return _hardened(scenario, random, walkable) if hard else scenario


def _hardened(scenario: Scenario, random: np.random.Generator, walkable: shapely.Geometry) -> Scenario:
    """Some people get a companion at their side, if there is room. Each group makes way late, or never."""
    people = []
    for person in scenario.people:
        people.append(person := person._replace(heed="never" if random.random() < HEEDLESS_SHARE else "late"))
        ahead = np.subtract(person.waypoints[0], person.start)
        aside = ABREAST_M * random.choice([-1, 1]) * ahead[::-1] * [-1, 1] / np.hypot(*ahead)
        start, *way = (np.array([person.start, *person.waypoints]) + aside).tolist()
        if random.random() < GROUP_CHANCE and walkable.contains(shapely.LineString([start, *way])):
            people.append(person._replace(start=tuple(start), waypoints=way))
    return replace(scenario, people=people, scan_delay_s=SCAN_DELAY_S)


def _ends(random: np.random.Generator, roomy: shapely.Geometry) -> tuple[Point, Point]:
    for _ in range(MOST_TRIES):
        first_y, last_y, distance_m = random.uniform(-3, 3), random.uniform(-3, 3), random.uniform(*GOAL_M)
        ends = (0.0, first_y), (math.sqrt(distance_m**2 - (last_y - first_y) ** 2), last_y)
        if shapely.contains_xy(roomy, ends).all():
            return ends
    raise RuntimeError("the street has no room for a start and a goal")


def _person(
    random: np.random.Generator, flow: str, walkable: shapely.Geometry, robot: Point, others: list[Person]
) -> Person:
    for _ in range(MOST_TRIES):
        ways = _ways_across(random) if flow == "crossing" else _ways_along(random)[:, :: -1 if flow == "head-on" else 1]
        for way in ways[shapely.contains(walkable, shapely.linestrings(ways))]:
            leg, along = divmod(random.uniform(0, 0.9 if flow == "crossing" else 0.6) * (len(way) - 1), 1)
            x, y = (way[int(leg)] + along * np.diff(way, axis=0)[int(leg)]).tolist()
            apart = all(math.dist((x, y), other.start) > FROM_OTHERS_M for other in others)
            if apart and math.dist((x, y), robot) > FROM_ROBOT_M:
                there_and_back = np.roll(np.concatenate([way, way[-2:0:-1]]), -int(leg) - 1, axis=0)
                return Person((x, y), there_and_back.tolist(), PACES_MPS[random.integers(len(PACES_MPS))])
    raise RuntimeError(f"the street has no room for another {flow} person")


def _ways_along(random: np.random.Generator) -> np.ndarray:
    """(DRAWS, BENDS, 2), from one end of the street to the other."""
    x = np.linspace(WEST + 2, EAST - 2, BENDS) + random.uniform(-1, 1, (DRAWS, BENDS))
    return np.stack([x, random.uniform(-4, 4, (DRAWS, 1)) + random.normal(0, 0.5, (DRAWS, BENDS)).cumsum(1)], 2)


def _ways_across(random: np.random.Generator) -> np.ndarray:
    """(DRAWS, 2, 2). In a narrow street, only those that lead from one side street to the other fit."""
    x = random.uniform(3, 18, (DRAWS, 1)) + random.uniform(-1, 1, (DRAWS, 2))
    return np.stack([x, random.choice([-1, 1], (DRAWS, 1)) * random.uniform(4, 6.5, (DRAWS, 2)) * [-1, 1]], 2)

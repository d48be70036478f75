"""Floor plans, drawn at random. Each runs roughly along +x, from the walker's start to its destination."""

from cmath import rect
from collections.abc import Callable
from dataclasses import dataclass, field
from math import pi

from numpy.random import Generator

from footfall.sim.scenes.fields import Box
from footfall.sim.scenes.mix import Layout

LENGTH_M = 36.0  # a walker covers at most 26 m in 20 s
START_M = 4.0  # from the near end, so that people also come from behind
EXIT_M = 1.2


@dataclass
class Plan:
    """floor: its union is walkable, but for the obstacles.

    exits: where people come and go. The walker sets out for the second, and then turns back for the first.
    start: where the walker would like to begin.
    """

    floor: list[Box]
    exits: list[Box]
    start: complex
    obstacles: list[Box] = field(default_factory=list)


def street(rng: Generator) -> Plan:
    """A pavement with a row of trees and benches, shop doors, displays, and often a street that crosses it."""
    width, kerb = rng.uniform(3.2, 9), rng.choice((-1, 1))
    plan = hall(rng, width)
    row_y, spacing = kerb * (width / 2 - rng.uniform(0.3, 0.3 * width)), rng.uniform(3.5, 9)
    for place in range(int(LENGTH_M / spacing) - 1):
        plan.obstacles.append(furniture(rng, complex((place + rng.uniform(1, 1.3)) * spacing, row_y), 1))
    for x in rng.uniform(6, LENGTH_M - 4, rng.integers(5)):
        plan.obstacles.append(Box(complex(x, -kerb * width / 2), rng.uniform(1, 5), rng.uniform(0.2, 0.7) * width))
    for x in rng.uniform(6, LENGTH_M - 4, rng.integers(3)):
        _branch(plan, complex(x), -kerb * 1j, width / 2 + 2, rng.uniform(1.6, 2.5))
    if rng.random() < 0.5:
        crossing, across, side_width = complex(rng.uniform(10, 20)), rect(1, rng.uniform(1.2, 1.9)), rng.uniform(3, 6)
        for side in (-1, 1):
            _branch(plan, crossing, side * across, width / 2 + 5, side_width)
    return plan


def corridor(rng: Generator) -> Plan:
    """Three stretches between walls, with bends up to a right angle, side passages and things along the walls."""
    width = rng.uniform(2.2, 5)
    plan = Plan([], [Box(EXIT_M / 2, EXIT_M, width)], complex(START_M, rng.uniform(-0.2, 0.2) * width))
    corner, heading = 0j, 0.0
    for stretch_m in (rng.uniform(9, 15), rng.uniform(6, 11), rng.uniform(12, 14)):
        along = rect(1, heading)
        plan.floor.append(Box(corner + along * stretch_m / 2, stretch_m, 0, along, width / 2))
        for share, side in zip(rng.uniform(0.3, 0.9, rng.integers(3)), rng.choice((-1, 1), 2), strict=False):
            beside = corner + along * complex(share * stretch_m, side * width / 2)
            plan.obstacles.append(Box(beside, rng.uniform(0.5, 2.5), rng.uniform(0.2, 0.55) * width, along))
        if rng.random() < 0.3:
            junction, side = corner + along * stretch_m * rng.uniform(0.5, 0.8), rng.choice((-1j, 1j))
            _branch(plan, junction, along * side, width / 2 + 3, rng.uniform(1.8, 3))
        corner += along * stretch_m
        bend = rng.choice((0, rng.uniform(0.2, 0.9), pi / 2)) * rng.choice((-1, 1))
        heading += bend if abs(heading + bend) <= 0.6 * pi else -bend
    plan.exits.insert(1, Box(corner, EXIT_M, width, along))
    return plan


def plaza(rng: Generator) -> Plan:
    """An open square that people cross in all directions, with a few large things in it."""
    width = rng.uniform(13, 20)
    plan = hall(rng, width)
    plan.exits[1] = Box(complex(LENGTH_M - EXIT_M / 2, rng.uniform(-0.35, 0.35) * width), EXIT_M, 0.4 * width)
    for side in (-1, 1):
        plan.exits.append(Box(complex(rng.uniform(10, 24), side * (width - EXIT_M) / 2), rng.uniform(6, 18), EXIT_M))
    for _ in range(rng.integers(4)):
        centre, size = _anywhere(rng, 0.7 * width), rng.uniform(1.5, 5)
        fountain, kiosk = Box(centre, radius_m=size / 2), Box(centre, size, rng.uniform(1, 3), _any_way(rng))
        plan.obstacles.append(fountain if rng.random() < 0.5 else kiosk)
    plan.obstacles += [furniture(rng, _anywhere(rng, width), _any_way(rng)) for _ in range(rng.integers(9))]
    return plan


def doorway(rng: Generator) -> Plan:
    """Rooms in a row, whose partitions have one or two doors."""
    width = rng.uniform(5, 10)
    plan = hall(rng, width)
    x = rng.uniform(9, 15)
    for _ in range(rng.integers(1, 4)):
        doors, thickness, edge = int(rng.integers(1, 3)), rng.uniform(0.4, 1), -width / 2 - 1
        for door in range(doors):
            opening = rng.uniform(1.5, 2.4)
            low = -width / 2 + door * width / doors + rng.uniform(0, width / doors - opening)
            plan.obstacles.append(Box(complex(x, (edge + low) / 2), thickness, low - edge))
            edge = low + opening
        plan.obstacles.append(Box(complex(x, edge + width / 2), thickness, width))
        x += rng.uniform(5, 9)
    plan.obstacles += [furniture(rng, _anywhere(rng, width), 1j) for _ in range(rng.integers(4))]
    return plan


def clutter(rng: Generator) -> Plan:
    """A hall strewn with tables, crates and pillars."""
    width = rng.uniform(6, 12)
    plan = hall(rng, width)
    count = int(rng.uniform(0.04, 0.1) * width * LENGTH_M)
    plan.obstacles += [furniture(rng, _anywhere(rng, width), _any_way(rng)) for _ in range(count)]
    return plan


LAYOUTS: dict[Layout, Callable[[Generator], Plan]] = {
    "street": street,
    "corridor": corridor,
    "plaza": plaza,
    "doorway": doorway,
    "clutter": clutter,
}


def hall(rng: Generator, width_m: float) -> Plan:
    """An empty rectangle with an exit across each end."""
    ends = [Box(x, EXIT_M, width_m) for x in (EXIT_M / 2, LENGTH_M - EXIT_M / 2)]
    return Plan([Box(LENGTH_M / 2, LENGTH_M, width_m)], ends, complex(START_M, rng.uniform(-0.35, 0.35) * width_m))


def _branch(plan: Plan, root: complex, along: complex, length_m: float, width_m: float) -> None:
    """Add a side passage that ends in an exit."""
    plan.floor.append(Box(root + along * (length_m - width_m / 2) / 2, length_m + width_m / 2, width_m, along))
    plan.exits.append(Box(root + along * (length_m - EXIT_M / 2), EXIT_M, width_m, along))


def furniture(rng: Generator, centre: complex, along: complex) -> Box:
    """A post, a tree, a bench or a crate. None is so thin that a robot could drive through it."""
    if rng.random() < 0.5:
        return Box(centre, radius_m=rng.uniform(0.25, 0.6))
    return Box(centre, rng.uniform(0.6, 2.2), rng.uniform(0.5, 1), along)


def _anywhere(rng: Generator, width_m: float) -> complex:
    return complex(rng.uniform(START_M + 3, LENGTH_M - 3), rng.uniform(-0.5, 0.5) * width_m)


def _any_way(rng: Generator) -> complex:
    return rect(1, rng.uniform(0, pi))

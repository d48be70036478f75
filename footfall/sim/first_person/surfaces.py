"""What floors, walls and ceilings look like. A key gives a scene its colours and patterns."""

import math
from typing import NamedTuple

from footfall.sim.core.chance import subkey, uniform
from footfall.sim.first_person.canvas import Colour, colour_of, grain
from footfall.sim.first_person.scenery import WALL
from footfall.state.compiled import rule
from footfall.state.footprint import Pose, in_axes, pose_of


class Decor(NamedTuple):
    key: int
    floor: Colour
    wall: Colour
    trim: Colour
    overhead: Colour
    lay: Pose  # the direction in which tiles are laid
    tiles_along: float  # to a metre
    tiles_across: float
    mottle: float  # how much tiles and panels differ from each other
    panels: float  # to a metre of wall
    courses: float  # to a metre of its height
    dado_m: float  # a wall has the trim's colour up to here


@rule
def decor_of(key: int, indoors: bool) -> Decor:
    sky = (0.55 + 0.3 * uniform(key, 0), 0.72 + 0.15 * uniform(key, 0), 0.92)
    across = 1.2 + 2.5 * uniform(key, 1)
    return Decor(
        key,
        colour_of(subkey(key, 2), 0.35, 0.8, 0.3),
        colour_of(subkey(key, 3), 0.6, 1.0, 0.3),
        colour_of(subkey(key, 4), 0.2, 0.7, 0.5),
        colour_of(subkey(key, 5), 0.65, 0.9, 0.08) if indoors else sky,
        pose_of(0.0, 0.0, 3.2 * uniform(key, 6)),
        across if uniform(key, 7) < 0.6 else across / 3,
        across,
        0.12 + 0.25 * uniform(key, 8),
        0.7 + 1.3 * uniform(key, 9),
        0.8 + 4 * uniform(key, 10) ** 2,
        0.12 if uniform(key, 11) < 0.6 else 0.9,
    )


@rule
def floor_light(decor: Decor, x: float, y: float, depth_m: float) -> float:
    """Tiles or planks. Detail fades before it is finer than a pixel, where it would flicker."""
    along, across = in_axes(decor.lay, x, y)
    along, across = along * decor.tiles_along, across * decor.tiles_across
    joint = min(_fraction(along) / decor.tiles_along, _fraction(across) / decor.tiles_across) < 0.03
    fine = 0.14 * (grain(x * 14, y * 14) - 0.5) - 0.3 * joint
    return 1 + (decor.mottle * (grain(along, across) - 0.5) + fine / (1 + depth_m**2 / 4)) / (1 + depth_m**2 / 50)


@rule
def ceiling_light(x: float, y: float, depth_m: float) -> float:
    lamp = _fraction(x / 3) < 0.25 and _fraction(y / 3) < 0.25
    return 0.9 + (0.6 * lamp + 0.1 * grain(x, y)) / (1 + depth_m**2 / 100)


@rule
def face_colour(decor: Decor, level: int, x: float, y: float) -> Colour:
    """A piece of furniture has a colour of its own, and a wall has a door or a hanging here and there."""
    if level < WALL:
        return colour_of(subkey(decor.key, 100 + level), 0.3, 0.9, 0.7)
    chance = grain(x * 0.8 + 17, y * 0.8 + 29)
    return colour_of(subkey(decor.key, int(chance * 1000)), 0.3, 0.9, 0.6) if chance < 0.15 else decor.wall


@rule
def face_light(decor: Decor, x: float, y: float, height_m: float, depth_m: float) -> float:
    course = height_m * decor.courses
    panel = grain(x * decor.panels + 7 * int(course), y * decor.panels) - 0.5
    fine = 0.08 * (grain((x + y) * 12, height_m * 12) - 0.5) - 0.2 * (_fraction(course) < 0.03 * decor.courses)
    return (0.8 + 0.08 * height_m + decor.mottle * panel + fine / (1 + depth_m**2 / 9)) / (1 + depth_m / 40)


@rule
def _fraction(value: float) -> float:
    return value - math.floor(value)

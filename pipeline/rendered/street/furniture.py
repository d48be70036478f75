"""What stands on the pavement and in the road, each thing built round the origin with its length along x."""

import numpy as np

from footfall.pipeline.rendered.street.materials import GLASS, LACQUER, ROUGH, STONE
from footfall.pipeline.rendered.street.solids import BALL, CONE, Part, Vector, ball, box, rod

IRON, WOOD, BARK, RUBBER = (48, 58, 58), (156, 108, 66), (104, 86, 68), (30, 30, 32)
CAR_PAINTS = [(176, 36, 34), (222, 224, 226), (40, 72, 132), (140, 146, 152), (42, 46, 52), (96, 140, 140)]


def pole(rng: np.random.Generator) -> list[Part]:
    return [
        rod((0, 0, 0), (0, 0, 0.9), 0.11, IRON, taper=0.75),
        rod((0, 0, 0.9), (0, 0, 3.9), 0.06, IRON, taper=0.65),
        box((-0.17, 0.17), (-0.17, 0.17), (4.3, 3.9), (240, 234, 208), LACQUER, taper=0.55),
        box((-0.22, 0.22), (-0.22, 0.22), (4.3, 4.5), IRON, taper=0.1),
    ]


def bollard(rng: np.random.Generator) -> list[Part]:
    return [
        rod((0, 0, 0), (0, 0, 0.85), 0.09, IRON, taper=0.75),
        rod((0, 0, 0.68), (0, 0, 0.74), 0.076, (220, 214, 196)),
        ball((0, 0, 0.89), (0.08,) * 3, IRON, LACQUER),
    ]


def bench(rng: np.random.Generator) -> list[Part]:
    parts = [box((-0.85, 0.85), (y, y + 0.1), (0.42, 0.46), WOOD, ROUGH) for y in (-0.1, 0.02, 0.14)]
    parts += [box((-0.85, 0.85), (-0.19, -0.15), (z, z + 0.1), WOOD, ROUGH) for z in (0.52, 0.65, 0.78)]
    for x in ((-0.78, -0.72), (0.72, 0.78)):
        parts += [box(x, (-0.24, -0.19), (0, 0.88), IRON), box(x, (0.17, 0.22), (0, 0.42), IRON)]
        parts.append(box(x, (-0.2, 0.22), (0.37, 0.42), IRON))
    return parts


def planter(rng: np.random.Generator) -> list[Part]:
    tub = box((-0.65, 0.65), (-0.26, 0.26), (0, 0.48), (176, 164, 146), STONE)
    petals = rng.choice(np.array([(226, 70, 90), (240, 200, 70), (236, 230, 236)]))
    flowers = [
        ball((x, y, 0.84 - 0.4 * x * x - 3 * y * y), (0.024,) * 3, petals)
        for x, y in rng.uniform(-1, 1, (45, 2)) * (0.5, 0.17)
    ]
    return [tub, *_leaves(rng, (0, 0, 0.6), (0.56, 0.19, 0.2), 0.065, 200), *flowers]


def tree(rng: np.random.Generator) -> list[Part]:
    parts = [rod((0, 0, 0), (0, 0, 3.4), 0.14, BARK, ROUGH, 0.6)]
    for bough in rng.uniform((-1.1, -1.1, 3.7), (1.1, 1.1, 5.6), (7, 3)):
        parts.append(rod((0, 0, rng.uniform(2.4, 3.2)), bough, 0.06, BARK, ROUGH, 0.4))
        parts += [
            ball(bough, (0.5, 0.5, 0.4), (56, 88, 40), ROUGH),
            *_leaves(rng, bough, (0.85, 0.85, 0.65), 0.17, 110),
        ]
    return parts


def _leaves(rng: np.random.Generator, centre: Vector, radii_m: Vector, leaf_m: float, count: int) -> list[Part]:
    outward, along = (v / np.linalg.norm(v, axis=1, keepdims=True) for v in rng.normal(size=(2, count, 3)))
    places = centre + outward * radii_m * rng.uniform(0.6, 1, (count, 1))
    greens = (70, 112, 42) + rng.random((count, 1)) * (66, 54, 24)
    return [
        Part(BALL, at - leaf_m * axis, at + leaf_m * axis, (0.3 * leaf_m, 0.7 * leaf_m), green, ROUGH)
        for at, axis, green in zip(places, along, greens, strict=True)
    ]


def car(rng: np.random.Generator) -> list[Part]:
    """Facing -x, with the traffic on its side of the road."""
    paint, tail = rng.choice(np.array(CAR_PAINTS)), rng.uniform(1.3, 1.8)
    cabin = box((-1.05, tail), (-0.82, 0.82), (0.88, 1.4), (24, 30, 36), GLASS, taper=0.68)
    middle, roof = cabin.start[0], 0.68 * cabin.radii_m[0]
    parts = [
        cabin,
        box((-1.7, 1.75), (-0.87, 0.87), (0.22, 0.68), paint, LACQUER),
        Part(CONE, (0, -0.86, 0.68), (0, 0.86, 0.68), (2.02, 0.26), paint, LACQUER),
        box((middle - roof, middle + roof), (-0.57, 0.57), (1.4, 1.45), paint, LACQUER, taper=0.9),
    ]
    for end, lamp in ((-1, (240, 240, 226)), (1, (190, 24, 24))):
        parts.append(Part(CONE, (end * 1.72, -0.865, 0.52), (end * 1.72, 0.865, 0.52), (0.36, 0.3), paint, LACQUER))
        parts.append(box((end * 1.9, end * 2.085), (-0.7, 0.7), (0.3, 0.42), RUBBER))
        parts.append(box((end * 1.9, end * 2.09), (-0.24, 0.24), (0.47, 0.58), (230, 228, 214)))
        for side in (-1, 1):
            axle = end * 1.28
            parts += [
                ball((end * 1.97, side * 0.63, 0.69), (0.09, 0.2, 0.07), lamp, LACQUER),
                rod((axle, side * 0.65, 0.33), (axle, side * 0.89, 0.33), 0.33, RUBBER),
                rod((axle, side * 0.8, 0.33), (axle, side * 0.9, 0.33), 0.19, (186, 188, 192)),
            ]
    for side in (-1, 1):
        for at in (-roof, 0.1, roof):
            parts.append(
                rod((middle + at / 0.68, side * 0.81, 0.86), (middle + at, side * 0.55, 1.41), 0.04, paint, LACQUER)
            )
    return parts

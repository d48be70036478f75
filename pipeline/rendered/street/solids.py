"""The three shapes that the street and its people are made of, and their packed form for the ray caster."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from footfall.pipeline.rendered.street.materials import MATERIAL, PAINT, Material

Vector = Sequence[float] | np.ndarray
BOX, CONE, BALL = range(3)
FIXTURE, GROUND = -1, -2  # Owners of solids, beside people's ids.

# In its own frame each shape fills [-1, 1]^3, and a box or a cone is 1 - slope * (z + 1) wide at height z.
SOLID = np.dtype(
    [
        ("shape", "i8"),
        ("owner", "i8"),
        ("slope", "f8"),
        ("centre", "f8", 3),
        ("world_from_local", "f8", (3, 3)),
        ("local_from_world", "f8", (3, 3)),
        ("colour", "f8", 3),
        *MATERIAL,
    ]
)


class Part(NamedTuple):
    """A shape stretched between two points. Its second radius lies as nearly along y as it can."""

    shape: int
    start: Vector
    end: Vector
    radii_m: tuple[float, float]
    colour: Vector  # 0 to 255, as a screen shows it.
    material: Material = PAINT
    taper: float = 1.0  # The end's width over the start's; at most 1.


def box(x: Vector, y: Vector, z: Vector, colour: Vector, material: Material = PAINT, taper: float = 1.0) -> Part:
    """An upright box from its range along each axis."""
    middle = (x[0] + x[1]) / 2, (y[0] + y[1]) / 2
    radii_m = abs(x[1] - x[0]) / 2, abs(y[1] - y[0]) / 2
    return Part(BOX, (*middle, z[0]), (*middle, z[1]), radii_m, colour, material, taper)


def rod(
    start: Vector, end: Vector, radius_m: float, colour: Vector, material: Material = PAINT, taper: float = 1.0
) -> Part:
    return Part(CONE, start, end, (radius_m, radius_m), colour, material, taper)


def ball(centre: Vector, radii_m: Vector, colour: Vector, material: Material = PAINT) -> Part:
    x, y, z = centre
    return Part(BALL, (x, y, z - radii_m[2]), (x, y, z + radii_m[2]), (radii_m[0], radii_m[1]), colour, material)


def pack(parts: Sequence[Part], owner: int = FIXTURE, world_from_parts: np.ndarray | None = None) -> np.ndarray:
    """An array of SOLID, moved by a (4, 4) transform if one is given."""
    shape, start, end, radii_m, colour, material, taper = (np.array(column) for column in zip(*parts, strict=True))
    along = (end - start) / 2
    first = np.cross([0.0, 1.0, 0.0], along)
    first[np.linalg.norm(first, axis=1) < 1e-9] = 1.0, 0.0, 0.0
    across = np.stack([first, np.cross(along, first)], axis=2)
    across *= (radii_m / np.linalg.norm(across, axis=1))[:, None]
    move = np.eye(4) if world_from_parts is None else world_from_parts

    solids = np.zeros(len(parts), SOLID)
    solids["shape"], solids["owner"], solids["slope"] = shape, owner, (1 - taper) / 2
    solids["centre"] = (start + along) @ move[:3, :3].T + move[:3, 3]
    solids["world_from_local"] = move[:3, :3] @ np.dstack([across, along])
    solids["local_from_world"] = np.linalg.inv(solids["world_from_local"])
    solids["colour"] = (colour / 255) ** 2
    for name, values in zip(Material._fields, material.T, strict=True):
        solids[name] = values
    return solids


def bounds(solids: np.ndarray, frame_from_world: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The low and high corners, (N, 3) each, of boxes round the solids after a (3, 3) linear map."""
    centre = solids["centre"] @ frame_from_world.T
    reach = np.einsum("nij->ni", np.abs(frame_from_world @ solids["world_from_local"]))
    return centre - reach, centre + reach

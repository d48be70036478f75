"""Surface textures. Each is averaged over the pixel's footprint, so that it holds still as the camera moves."""

import math
from typing import NamedTuple

import numpy as np

from footfall.state import compiled

# Without the GIL, frames render side by side on plain threads. Infinities mark misses, so fast-math must keep them.
kernel = compiled.kernel(
    nogil=True, forceinline=True, error_model="numpy", fastmath={"contract", "arcp", "reassoc", "nsz"}
)

RANDOM = np.random.default_rng(0).uniform(-1, 1, (256, 256)).astype(np.float32)
JOINT_M = 0.014


class Material(NamedTuple):
    grain: float = 0.0  # Contrast of the mottling.
    gloss: float = 0.0  # Share of the sky that is mirrored head-on.
    block_length_m: float = 0.0  # Zero where the surface is not laid in blocks.
    block_width_m: float = 0.0
    joint_shade: float = 1.0


MATERIAL = [(name, "f8") for name in Material._fields]
PAINT = Material(grain=0.05)
SKIN = Material()
CLOTH = Material(grain=0.14)
ROUGH = Material(grain=0.3)
PLASTER = Material(grain=0.08)
ASPHALT = Material(grain=0.15)
GLASS = Material(gloss=0.1)
LACQUER = Material(gloss=0.04)
BRICK = Material(grain=0.13, block_length_m=0.26, block_width_m=0.09, joint_shade=1.7)
STONE = Material(grain=0.11, block_length_m=0.8, block_width_m=0.36, joint_shade=0.55)
PAVING = Material(grain=0.12, block_length_m=0.6, block_width_m=0.4, joint_shade=0.35)
SETTS = Material(grain=0.16, block_length_m=0.22, block_width_m=0.15, joint_shade=0.4)


@kernel
def mottle(u: float, v: float, footprint: float) -> float:
    """Value noise in five sizes, from about 1 down to 0.015, less those that are finer than the footprint."""
    total, size = 0.0, 1.1
    for _ in range(5):
        weight = min(1.0, 1.5 - 1.5 * footprint / size)
        if weight <= 0:
            break
        u, v = 0.8 * u - 0.6 * v + 7.3, 0.6 * u + 0.8 * v  # Turned, so that no two sizes share a period.
        i, j = math.floor(u / size), math.floor(v / size)
        a, b = u / size - i, v / size - j
        near = (1 - b) * RANDOM[i & 255, j & 255] + b * RANDOM[i & 255, (j + 1) & 255]
        far = (1 - b) * RANDOM[(i + 1) & 255, j & 255] + b * RANDOM[(i + 1) & 255, (j + 1) & 255]
        total += weight * ((1 - a) * near + a * far)
        size *= 0.34
    return total


@kernel
def _joint_share(at: float, footprint: float, joint: float) -> float:
    """The share of a footprint that lies on joints, which are centred on the whole numbers."""
    low, high = at + (joint - footprint) / 2, at + (joint + footprint) / 2
    whole = math.floor(high) - math.floor(low)
    return (whole * joint + min(high - math.floor(high), joint) - min(low - math.floor(low), joint)) / footprint


@kernel
def texture(solid: np.void, u_m: float, v_m: float, du_m: float, dv_m: float) -> float:
    """The factor on a solid's colour, over a footprint of du_m by dv_m."""
    shade = 1 + solid["grain"] * mottle(u_m, v_m, max(du_m, dv_m))
    length_m, width_m = solid["block_length_m"], solid["block_width_m"]
    if length_m == 0:
        return shade
    v, dv = v_m / width_m, dv_m / width_m + 1e-6
    row = math.floor(v)
    u, du = u_m / length_m + RANDOM[row & 255, 0], du_m / length_m + 1e-6
    column = math.floor(u)
    # A block's own tone fades out towards its edges, where it would otherwise change in a jagged step.
    inside = min(1.0, min(u - column, column + 1 - u) * 2 / du) * min(1.0, min(v - row, row + 1 - v) * 2 / dv)
    shade *= 1 + 0.2 * RANDOM[row & 255, column & 255] * inside / max(1.0, du, dv)
    face = (1 - _joint_share(u, du, JOINT_M / length_m)) * (1 - _joint_share(v, dv, JOINT_M / width_m))
    return shade * (face + (1 - face) * solid["joint_shade"])

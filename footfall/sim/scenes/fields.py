"""A floor plan as smooth fields on one grid: how much room there is, and how far it is to each exit.

Positions and directions in a scene are complex numbers, x + iy in metres, so that a turn is a product.
"""

from typing import NamedTuple

import numpy as np

from footfall.state.compiled import compiled, rule

NODE_M = 0.2
REACH_M = 1.6  # clearance is exact up to this far from an edge, on either side
NO_ROUTE = 1e9

_COMPASS = np.exp(2j * np.pi * np.arange(12) / 12).round(6)


class Box(NamedTuple):
    """A rectangle, grown by `radius_m` all round. One with no length or width is a disc."""

    centre: complex
    length_m: float = 0.0
    width_m: float = 0.0
    along: complex = 1 + 0j
    radius_m: float = 0.0


@rule
def length(vector: complex) -> float:
    """Several times faster than `abs`, which guards against overflow."""
    return np.sqrt(vector.real**2 + vector.imag**2)


@rule
def unit(vector: complex) -> complex:
    return vector * (1 / (length(vector) + 1e-9))


@rule
def sample(field: np.ndarray, place: complex) -> tuple[float, complex]:
    """The bilinear value and its slope. Node [0, 0] is at the origin, and the edge's values hold beyond it."""
    x = min(max(place.real * (1 / NODE_M), 0.0), field.shape[0] - 1.001)
    y = min(max(place.imag * (1 / NODE_M), 0.0), field.shape[1] - 1.001)
    i, j = int(x), int(y)
    rise_low, rise_high = field[i + 1, j] - field[i, j], field[i + 1, j + 1] - field[i, j + 1]
    low, high = field[i, j] + (x - i) * rise_low, field[i, j + 1] + (x - i) * rise_high
    slope = complex(rise_low + (y - j) * (rise_high - rise_low), high - low)
    return low + (y - j) * (high - low), slope * (1 / NODE_M)


@rule
def downhill(field: np.ndarray, place: complex) -> complex:
    """The direction in which a field falls, judged a stride away: in a door its slope only points across the gap."""
    here, way = sample(field, place)[0], 0j
    for direction in _COMPASS:
        way += direction * max(here - sample(field, place + direction * 0.5)[0], 0.0) ** 2
    return unit(way)


def depth_inside(boxes: list[Box], origin: complex, shape: tuple[int, int]) -> np.ndarray:
    """How far each node of a grid is inside the union of the boxes; negative outside."""
    depth, rows = np.full(shape, -REACH_M), np.array(boxes, complex).reshape(-1, 5)
    rows[:, 0] -= origin
    # Rounding keeps the last bits of a sine, which differ between processors, out of the fields.
    compiled(_deepen)(depth, rows.round(6))
    return depth


@rule
def _deepen(depth: np.ndarray, boxes: np.ndarray) -> None:
    for box in boxes:
        centre, along = box[0], box[3]
        half_length, half_width, radius = box[1].real / 2, box[2].real / 2, box[4].real
        span_x = abs(along.real) * half_length + abs(along.imag) * half_width + radius + REACH_M
        span_y = abs(along.imag) * half_length + abs(along.real) * half_width + radius + REACH_M
        for i in around(centre.real / NODE_M, span_x / NODE_M, depth.shape[0]):
            for j in around(centre.imag / NODE_M, span_y / NODE_M, depth.shape[1]):
                local = (complex(i, j) * NODE_M - centre) * along.conjugate()
                past_x, past_y = abs(local.real) - half_length, abs(local.imag) - half_width
                outside = length(complex(past_x, past_y)) if min(past_x, past_y) > 0 else max(past_x, past_y)
                depth[i, j] = max(depth[i, j], min(radius - outside, REACH_M))


@rule
def around(middle: float, span: float, count: int) -> range:
    """The indices, of `count`, that cover a span on either side of a fractional index."""
    return range(max(int(middle - span), 0), min(int(middle + span) + 2, count))


def route_costs(clearance_m: np.ndarray, arrived: np.ndarray, comfort_m: float) -> np.ndarray:
    """The cost of the best way from each node to the `arrived` ones: its length, and more where walls are close."""
    cost = np.where(arrived & (clearance_m > 0), 0.0, NO_ROUTE)
    compiled(_sweep)(cost, cost > 0, clearance_m, comfort_m)
    return cost


@rule
def _sweep(cost: np.ndarray, stale: np.ndarray, clearance_m: np.ndarray, comfort_m: float) -> None:
    """Solves the eikonal equation by fast sweeping. Unlike a search over neighbours, it favours no heading."""
    size_x, size_y = cost.shape
    sweep, changed = 0, True
    while changed:
        changed = False
        for i in range(1, size_x - 1) if sweep % 2 else range(size_x - 2, 0, -1):
            for j in range(1, size_y - 1) if sweep % 4 < 2 else range(size_y - 2, 0, -1):
                if not stale[i, j] or clearance_m[i, j] < -NODE_M:
                    continue
                stale[i, j] = False
                by_x, by_y = min(cost[i - 1, j], cost[i + 1, j]), min(cost[i, j - 1], cost[i, j + 1])
                step = NODE_M * (1 + 2000 * max(comfort_m - clearance_m[i, j], 0.0) ** 4)
                best = min(by_x, by_y) + step
                if abs(by_x - by_y) < step:
                    best = (by_x + by_y + np.sqrt(2 * step**2 - (by_x - by_y) ** 2)) / 2
                if best < cost[i, j] - 0.01:
                    cost[i, j], changed = best, True
                    stale[i - 1, j] = stale[i + 1, j] = stale[i, j - 1] = stale[i, j + 1] = True
        sweep += 1

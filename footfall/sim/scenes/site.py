"""A floor plan, surveyed for walking in."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from footfall.sim.scenes.fields import NO_ROUTE, NODE_M, REACH_M, Box, depth_inside, route_costs
from footfall.sim.scenes.layouts import Plan

PERSON_COMFORT_M, WALKER_COMFORT_M = 0.55, 0.85
BARRED_COST = 60.0  # no open way through a site costs this much: something stands in front of the exit


@dataclass(frozen=True, eq=False)
class Site:
    """The plan, moved so that its grid starts at the origin.

    clearance_m: (X, Y), the distance to the nearest wall or obstacle; negative inside one.
    routes: (exits + 2, X, Y), the cost of the way to each exit; then to the first two for the walker, who is wider.
    """

    clearance_m: np.ndarray
    routes: np.ndarray
    start: complex

    @classmethod
    def of(cls, plan: Plan) -> Self:
        corners = np.array([corner for box in plan.floor for corner in _corners(box, REACH_M)])
        origin = complex(corners.real.min(), corners.imag.min())
        shape = int(np.ptp(corners.real) / NODE_M) + 2, int(np.ptp(corners.imag) / NODE_M) + 2

        clearance_m = np.minimum(depth_inside(plan.floor, origin, shape), -depth_inside(plan.obstacles, origin, shape))
        exits = [depth_inside([way_out], origin, shape) > 0 for way_out in plan.exits]
        routes = [route_costs(clearance_m, arrived, PERSON_COMFORT_M) for arrived in exits]
        routes[2:] = [route for route in routes[2:] if route[exits[0]].min() < BARRED_COST]
        routes += [route_costs(clearance_m, arrived, WALKER_COMFORT_M) for arrived in exits[:2]]
        return cls(clearance_m, np.array(routes), complex(np.round(plan.start - origin, 6)))

    @property
    def exits(self) -> int:
        return len(self.routes) - 2

    @property
    def floor_m2(self) -> float:
        return float((self.clearance_m > 0).sum() * NODE_M**2)

    def places(self, room_m: float, every: int = 1) -> np.ndarray:
        """The nodes, or every so many of them, that have this much room and a way to the walker's destination."""
        fit = (self.clearance_m[::every, ::every] >= room_m) & (self.routes[1, ::every, ::every] < NO_ROUTE)
        x, y = np.nonzero(fit)
        return (x + 1j * y) * (every * NODE_M)


def _corners(box: Box, margin_m: float) -> list[complex]:
    half_length, half_width = (side / 2 + box.radius_m + margin_m for side in (box.length_m, box.width_m))
    return [box.centre + box.along * complex(x * half_length, y * half_width) for x in (-1, 1) for y in (-1, 1)]

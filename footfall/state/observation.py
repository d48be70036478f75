"""What a policy is shown, in the robot's frame: x ahead, y to the left. The simulator and a robot share these rules."""

import math
from typing import NamedTuple

import numpy as np

from footfall.schemas.ground_map import CELL_M, WALKABLE
from footfall.state.compiled import rule
from footfall.state.footprint import Pose, in_axes, in_frame, in_world
from footfall.state.tiles import UNSEEN, Ground, Line, cell_along, first_blocked, line_through

MAP_CELLS = 200
MAP_CENTRE = (MAP_CELLS - 1) / 2
PAPER_PEOPLE = 20
PEOPLE_RANGE_M = 10.0

OWN = (
    *("goal_x", "goal_y", "last_v", "last_omega", "v", "omega"),
    *("max_speed_mps", "max_turn_radps", "length_m", "width_m", "delay_steps"),
)
"""The first entries of the compact observation. `last_` is the command, and `v` and `omega` are what the robot does."""
BODY = ("max_reverse_mps", "roundness")
"""With `tell_body`, the entries that follow."""


class Sight(NamedTuple):
    """The settings that shape an observation."""

    rays: int = 48
    ray_range_m: float = 6.0
    nearest_people: int = 8
    view_deg: float = 360.0
    mark_unseen: bool = False
    guided: bool = False
    tell_body: bool = False


def compact_layout(sight: Sight) -> dict[str, slice]:
    """Where each part lies in the compact observation."""
    ends = (0, *_compact_ends(sight))
    names = ("own", "body", "ranges", "seen_ranges", "people", "people_mask")
    return {name: slice(start, end) for name, start, end in zip(names, ends, ends[1:], strict=False)}


@rule
def _compact_ends(sight: Sight) -> tuple[int, int, int, int, int, int]:
    body = len(OWN) + len(BODY) * sight.tell_body
    ranges = body + sight.rays
    seen_ranges = ranges + sight.rays * sight.mark_unseen
    people = seen_ranges + 4 * sight.nearest_people
    return len(OWN), body, ranges, seen_ranges, people, people + sight.nearest_people


@rule
def write_compact(
    sight: Sight, ground: Ground, people: np.ndarray, pose: Pose, own: tuple[float, ...], out: np.ndarray
) -> None:
    """own: a float for each name of OWN and BODY, with the goal in the world."""
    _, own_end, ranges_end, seen_end, people_end, _ = _compact_ends(sight)
    for index in range(own_end):
        out[index] = own[index]
    out[0], out[1] = in_frame(pose, own[0], own[1])
    write_ranges(sight, ground, pose, out[own_end:ranges_end], out[ranges_end:seen_end])
    write_people(people, pose, out[seen_end:people_end], out[people_end:])


@rule
def write_people(people: np.ndarray, pose: Pose, out: np.ndarray, mask: np.ndarray) -> None:
    """The K nearest of (P, 4) people in range, nearest first, as 4K numbers and a mask of K. Rows of NaN are nobody."""
    count, most = 0, len(mask)
    for person in range(len(people)):
        x, y = in_frame(pose, people[person, 0], people[person, 1])
        squared = x * x + y * y
        if not squared <= PEOPLE_RANGE_M**2:
            continue
        # Until the end, the mask holds the squared distances of an insertion sort.
        place, count = count, min(count + 1, most)
        while place > 0 and mask[place - 1] > squared:
            place -= 1
            if place + 1 < most:
                mask[place + 1] = mask[place]
                for index in range(4 * place, 4 * place + 4):
                    out[index + 4] = out[index]
        if place < most:
            mask[place], out[4 * place], out[4 * place + 1] = squared, x, y
            out[4 * place + 2], out[4 * place + 3] = in_axes(pose, people[person, 2], people[person, 3])
    for place in range(most):
        mask[place] = place < count
    for index in range(4 * count, 4 * most):
        out[index] = 0


@rule
def write_ranges(sight: Sight, ground: Ground, pose: Pose, ranges: np.ndarray, seen_ranges: np.ndarray) -> None:
    """Metres to the first blocked cell along each ray, anticlockwise from ahead; the full range if there is none.

    seen_ranges, if `mark_unseen`: to the first cell that is blocked or unseen.
    """
    samples, spacing = int(sight.ray_range_m / CELL_M + 0.5), 2 * math.pi / sight.rays
    cos, sin, turn_cos, turn_sin = pose.cos, pose.sin, math.cos(spacing), math.sin(spacing)
    for ray in range(sight.rays):
        in_view = min(ray, sight.rays - ray) * 720 <= sight.view_deg * sight.rays
        line = line_through(ground, pose.x, pose.y, cos, sin, samples if in_view else 0)
        hit = first_blocked(ground, line, samples)
        ranges[ray] = hit * CELL_M
        if sight.mark_unseen:
            seen = 0
            while line.first <= seen < min(hit, line.end) and cell_along(ground, line, seen) != UNSEEN:
                seen += 1
            seen_ranges[ray] = seen * CELL_M
        cos, sin = cos * turn_cos - sin * turn_sin, sin * turn_cos + cos * turn_sin


@rule
def write_map(
    sight: Sight, ground: Ground, pose: Pose, out: np.ndarray, unseen: np.ndarray, lane: int = 0, lanes: int = 1
) -> None:
    """The (200, 200) uint8 map, indexed [x, y], and if `mark_unseen` 255 in `unseen` wherever nothing was seen.

    Threads can share the work: each writes every `lanes`-th column, from its `lane` on.
    """
    for row in range(MAP_CELLS):
        line = map_row(ground, pose, row)
        for turn in range((MAP_CELLS - lane + lanes - 1) // lanes):
            out[row, np.uint64(lane + turn * lanes)] = WALKABLE
        for turn in range((line.first - lane + lanes - 1) // lanes, (line.end - lane + lanes - 1) // lanes):
            column = lane + turn * lanes
            out[row, np.uint64(column)] = cell_along(ground, line, column) & WALKABLE
        if sight.mark_unseen or sight.view_deg < 360:
            edge = math.cos(math.radians(sight.view_deg / 2))
            for column in range(lane, MAP_CELLS, lanes):
                ahead, left = row - MAP_CENTRE, column - MAP_CENTRE
                in_view = ahead >= edge * math.sqrt(ahead * ahead + left * left) - 1e-9
                if not in_view:
                    out[row, column] = WALKABLE
                if sight.mark_unseen:
                    seen = in_view and line.first <= column < line.end and cell_along(ground, line, column) != UNSEEN
                    unseen[row, column] = 0 if seen else 255


@rule
def map_row(ground: Ground, pose: Pose, row: int) -> Line:
    """The centres of one row of the local map, from right to left."""
    x, y = in_world(pose, (row - MAP_CENTRE) * CELL_M, -MAP_CENTRE * CELL_M)
    return line_through(ground, x, y, -pose.sin, pose.cos, MAP_CELLS)

"""The scenery in one column of a picture: a ray crosses the map cell by cell, and paints from the bottom up."""

import math

from footfall.schemas import CELL_M
from footfall.sim.first_person.canvas import Canvas, paint, row_of
from footfall.sim.first_person.scenery import LEVEL_M, WALL
from footfall.sim.first_person.surfaces import Decor, ceiling_light, face_colour, face_light, floor_light
from footfall.state.compiled import rule
from footfall.state.footprint import Pose, in_world, is_blocked
from footfall.state.tiles import Ground, cell_at

FAR_M = 30.0
NEAR_M = 0.02


@rule
def draw_column(canvas: Canvas, ground: Ground, decor: Decor, indoors: bool, column: int) -> None:
    pose, side = canvas.pose, len(canvas.rgb)
    ray = in_world(Pose(0.0, 0.0, pose.cos, pose.sin), 1.0, (side / 2 - column - 0.5) / canvas.focal_px)
    next_x, pace_x = _crossings(pose.x, ray[0])
    next_y, pace_y = _crossings(pose.y, ray[1])
    painted, level, depth_m = side, 0, 0.0  # the rows from `painted` down are done
    while depth_m < FAR_M and level < WALL:
        depth_m = min(next_x, next_y)
        if next_x < next_y:
            next_x += pace_x
        else:
            next_y += pace_y
        inside_m = (depth_m + min(next_x, next_y)) / 2
        cell = int(cell_at(ground, pose.x + ray[0] * inside_m, pose.y + ray[1] * inside_m))
        entered = cell if is_blocked(cell) else 0
        if entered != level:
            painted = _top(canvas, decor, column, ray, painted, level, max(depth_m, NEAR_M))
            painted = _face(canvas, decor, column, ray, painted, entered, max(depth_m, NEAR_M))
            level = entered
    painted = _top(canvas, decor, column, ray, painted, 0, math.inf)
    for row in range(painted):
        rise = max(canvas.horizon_px - row - 0.5, 0.5) / canvas.focal_px
        depth_m = (WALL * LEVEL_M - canvas.height_m) / rise
        light = ceiling_light(pose.x + ray[0] * depth_m, pose.y + ray[1] * depth_m, depth_m)
        paint(canvas, row, column, decor.overhead, light if indoors else 1.1 - 0.2 * rise, math.inf)


@rule
def _crossings(start_m: float, slope: float) -> tuple[float, float]:
    """The depth at which a ray first crosses a cell's edge along one axis, and that from each crossing to the next."""
    pace_m, within = CELL_M / max(abs(slope), 1e-9), start_m / CELL_M - math.floor(start_m / CELL_M)
    return pace_m * (1 - within if slope > 0 else within), pace_m


@rule
def _first_row(canvas: Canvas, painted: int, depth_m: float, level: int) -> int:
    return min(max(math.ceil(row_of(canvas, depth_m, level * LEVEL_M) - 0.5), 0), painted)


@rule
def _top(
    canvas: Canvas, decor: Decor, column: int, ray: tuple[float, float], painted: int, level: int, until_m: float
) -> int:
    """The floor, or the top of something lower than the camera."""
    drop_m = canvas.height_m - level * LEVEL_M
    if drop_m <= 0:
        return painted
    first = _first_row(canvas, painted, until_m, level)
    for row in range(first, painted):
        depth_m = drop_m * canvas.focal_px / max(row + 0.5 - canvas.horizon_px, 0.01)
        x, y = canvas.pose.x + ray[0] * depth_m, canvas.pose.y + ray[1] * depth_m
        paint(canvas, row, column, decor.trim if level else decor.floor, floor_light(decor, x, y, depth_m), depth_m)
    return first


@rule
def _face(
    canvas: Canvas, decor: Decor, column: int, ray: tuple[float, float], painted: int, level: int, depth_m: float
) -> int:
    """The side of an obstacle, as far as it rises above what is nearer."""
    x, y = canvas.pose.x + ray[0] * depth_m, canvas.pose.y + ray[1] * depth_m
    first, colour = _first_row(canvas, painted, depth_m, level), face_colour(decor, level, x, y)
    for row in range(first, painted):
        height_m = canvas.height_m - (row + 0.5 - canvas.horizon_px) * depth_m / canvas.focal_px
        trimmed = level == WALL and height_m < decor.dado_m
        light = face_light(decor, x, y, height_m, depth_m)
        paint(canvas, row, column, decor.trim if trimmed else colour, light, depth_m)
    return first

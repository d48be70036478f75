"""One environment from above, centred on its robot, with the world's x to the right."""

import cv2
import numpy as np

from footfall.schemas import CELL_M
from footfall.schemas.ground_map import WALKABLE
from footfall.sim.core.pool import Pool, ground_at
from footfall.sim.simulator import Simulator
from footfall.state.compiled import compiled
from footfall.state.footprint import Pose, in_world, pose_of
from footfall.state.observation import MAP_CELLS, Sight, write_map
from footfall.state.tiles import Ground

PIXELS_PER_CELL = 3
SIDE = MAP_CELLS * PIXELS_PER_CELL
PIXELS_PER_M = PIXELS_PER_CELL / CELL_M
UNSEEN, BLOCKED, FREE = (201, 209, 217), (43, 47, 58), (255, 255, 255)
ROBOT, PERSON, GOAL = (228, 87, 46), (31, 119, 180), (44, 160, 44)


def draw(simulator: Simulator, env: int, trail_xy: np.ndarray | None = None) -> np.ndarray:
    """A (600, 600, 3) uint8 picture of a simulator on the CPU: the map so far, the people, the goal and the robot."""
    world, settings = simulator.world, simulator.settings
    task, robot = world.tasks[env], world.robots[env]
    centre = np.array([robot["x"], robot["y"]])
    pool = Pool(world.pool.episodes.view(np.recarray), world.pool.frames.view(np.recarray), *world.pool[2:])
    image = _ground(ground_at(pool, task["episode"], task["first_frame"] + robot["step"]), centre)

    def pixels(xy: object) -> np.ndarray:
        return np.rint(SIDE / 2 + (np.asarray(xy) - centre) * [PIXELS_PER_M, -PIXELS_PER_M]).astype(np.int32)

    def disc(xy: np.ndarray, radius_m: float, colour: tuple[int, int, int]) -> None:
        cv2.circle(image, pixels(xy).tolist(), round(radius_m * PIXELS_PER_M), colour, -1, cv2.LINE_AA)

    def line(xy: object, colour: tuple[int, int, int], width: int) -> None:
        cv2.polylines(image, [pixels(xy)], False, colour, width, cv2.LINE_AA)

    goal = np.array([task["goal_x"], task["goal_y"]])
    line([centre, goal], GOAL, 1)
    disc(goal, settings.goal_radius_m, GOAL)
    if trail_xy is not None:
        line(trail_xy, ROBOT, 2)
    people = world.crowds[env, : pool.episodes[task["episode"]].slots]
    for person in people[~np.isnan(people[:, 0])]:
        disc(person[:2], settings.person_radius_m, PERSON)
        line([person[:2], person[:2] + person[2:]], PERSON, 1)
    pose, ahead, left = pose_of(robot["x"], robot["y"], robot["yaw"]), task["length_m"] / 2, task["width_m"] / 2
    corners = [in_world(pose, ahead * x, left * y) for x, y in ((1, 1), (-1, 1), (-1, -1), (1, -1))]
    cv2.fillConvexPoly(image, pixels(corners), ROBOT, cv2.LINE_AA)
    line([centre, in_world(pose, ahead, 0)], FREE, 2)
    return image


def _ground(ground: Ground, centre: np.ndarray) -> np.ndarray:
    values, unseen = np.empty((2, MAP_CELLS, MAP_CELLS), np.uint8)
    compiled(write_map)(Sight(mark_unseen=True), ground, Pose(centre[0], centre[1], 1.0, 0.0), values, unseen, 0, 1)
    colours = np.linspace(BLOCKED, FREE, WALKABLE + 1).astype(np.uint8)[values]
    colours[unseen > 0] = UNSEEN
    return np.rot90(colours).repeat(PIXELS_PER_CELL, 0).repeat(PIXELS_PER_CELL, 1)

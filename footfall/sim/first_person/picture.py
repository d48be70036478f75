"""A whole picture: the scenery, then the people."""

import numpy as np

from footfall.sim.core.chance import subkey
from footfall.sim.core.world import World, crowd_of, frame_of, ground_of, robot_pose
from footfall.sim.first_person.canvas import Canvas, Optics, canvas_of
from footfall.sim.first_person.columns import draw_column
from footfall.sim.first_person.figures import draw_person
from footfall.sim.first_person.scenery import INDOORS
from footfall.sim.first_person.surfaces import decor_of
from footfall.sim.settings import STEP_S
from footfall.state.compiled import compiled, rule
from footfall.state.footprint import pose_of
from footfall.state.tiles import cell_at


@rule
def draw_view(env: int, world: World, optics: Optics, rgb: np.ndarray, depth_m: np.ndarray) -> None:
    """What the robot sees. Each task has colours and patterns of its own."""
    canvas = canvas_of(optics, robot_pose(env, world), rgb[env], depth_m[env])
    _draw_scenery(env, world, canvas)
    people, time_s = crowd_of(env, world).now, frame_of(env, world) * STEP_S
    for slot in range(len(people)):
        draw_person(canvas, people[slot], subkey(world.tasks[env].key, 1000 + slot), time_s)


def still(env: int, world: World, optics: Optics, pose: np.ndarray) -> np.ndarray:
    """The scenery alone, from any (x, y, yaw)."""
    rgb = np.empty((optics.pixels, optics.pixels, 3), np.uint8)
    canvas = canvas_of(optics, pose_of(*map(float, pose)), rgb, np.empty(rgb.shape[:2], np.float32))
    compiled(_draw_scenery)(env, world, canvas)
    return rgb


@rule
def _draw_scenery(env: int, world: World, canvas: Canvas) -> None:
    task, ground = world.tasks[env], ground_of(env, world)
    indoors = cell_at(ground, task.x, task.y) == INDOORS
    decor = decor_of(task.key, indoors)
    for column in range(len(canvas.rgb)):
        draw_column(canvas, ground, decor, indoors, column)

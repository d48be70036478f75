"""What evaluation adds up along a rollout. Training does not pay for it."""

import numpy as np

from footfall.sim.core.pool import ground_at, row_type
from footfall.sim.core.world import World, ground_of, robot_pose
from footfall.sim.settings import INTIMATE_M, PERSONAL_M, STEP_S
from footfall.state.compiled import rule
from footfall.state.footprint import Pose, underfoot
from footfall.state.observation import MAP_CELLS, map_row
from footfall.state.tiles import UNSEEN, Ground, cell_along

SPACING = 5  # cells between the samples of the local map: reading them all costs five times the rest of a step

TALLY = row_type(("steps",), ("path_m", "personal_s", "intimate_s", "unseen_path_m", "measured_share"))
"""unseen_path_m: driven with most of the footprint on cells that no frame saw. measured_share: a mean over steps."""


@rule
def tally(env: int, world: World, tallies: np.ndarray) -> None:
    task, robot, total, pose = world.tasks[env], world.robots[env], tallies[env], robot_pose(env, world)
    total.steps = robot.step
    if world.starting[env]:
        total.path_m = total.personal_s = total.intimate_s = total.unseen_path_m = total.measured_share = 0.0
        return
    last_map = ground_at(world.pool, task.episode, world.pool.episodes[task.episode].frames)
    total.path_m += robot.moved_m
    total.unseen_path_m += robot.moved_m * (
        underfoot(last_map, pose, task.length_m, task.width_m, task.roundness)[1] > 0.5
    )
    total.personal_s += STEP_S * (robot.nearest_m <= PERSONAL_M)
    total.intimate_s += STEP_S * (robot.nearest_m <= INTIMATE_M)
    total.measured_share += (_measured_share(ground_of(env, world), pose) - total.measured_share) / robot.step


@rule
def _measured_share(ground: Ground, pose: Pose) -> float:
    seen = 0
    for row in range(SPACING // 2, MAP_CELLS, SPACING):
        line = map_row(ground, pose, row)
        for column in range(SPACING // 2, line.end, SPACING):
            seen += column >= line.first and cell_along(ground, line, column) != UNSEEN
    return seen * SPACING**2 / MAP_CELLS**2

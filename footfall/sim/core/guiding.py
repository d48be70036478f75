"""The rule that points each guided robot along its way. It runs just before the observation."""

from footfall.sim.core.pool import walker_at
from footfall.sim.core.world import World, frame_of, ground_of
from footfall.state.compiled import rule
from footfall.state.guide import STALE_STEPS, Guide, aim, is_off_centre, survey


@rule
def guide_robot(env: int, world: World, guide: Guide) -> None:
    task, robot = world.tasks[env], world.robots[env]
    goal, page = (task.goal_x, task.goal_y), walker_at(world.pool, task.episode, frame_of(env, world)).page
    if page == 0:  # nothing has been seen
        robot.aim_x, robot.aim_y, robot.surveyed_page = task.goal_x, task.goal_y, 0
        return
    stale = page != robot.surveyed_page and (
        robot.surveyed_page == 0 or robot.step >= robot.surveyed_step + STALE_STEPS
    )
    if world.starting[env] or stale or is_off_centre(guide, env, robot.x, robot.y):
        survey(guide, env, ground_of(env, world), robot.x, robot.y, goal, task.width_m)
        robot.surveyed_page, robot.surveyed_step = page, robot.step
    robot.aim_x, robot.aim_y = aim(guide, env, robot.x, robot.y, goal)

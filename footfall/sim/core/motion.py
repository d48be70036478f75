"""How the robot moves: the first rule of a step. Nothing here looks at what is in the way."""

import math

from footfall.sim.core.pool import walker_at
from footfall.sim.core.world import World, frame_of
from footfall.sim.settings import STEP_S
from footfall.state.arcs import along_arc, clipped
from footfall.state.compiled import Record, rule


@rule
def drive(env: int, world: World) -> None:
    """A unicycle, whose commands are clipped to its limits, delayed, and approached at its acceleration."""
    task, robot, commands = world.tasks[env], world.robots[env], world.commands[env]
    if world.starting[env]:
        place(robot, task)
        return
    v = max(clipped(world.actions[env, 0], task.max_speed_mps), -task.max_reverse_mps)
    command(robot, v, clipped(world.actions[env, 1], task.max_turn_radps))
    latest, due = robot.step % len(commands), robot.step - int(task.delay_steps)
    commands[latest, 0], commands[latest, 1] = robot.last_v, robot.last_omega
    if due >= 0:
        due %= len(commands)
        robot.v += clipped(commands[due, 0] - robot.v, task.max_acceleration_mps2 * STEP_S)
        robot.omega += clipped(commands[due, 1] - robot.omega, task.max_turn_acceleration_radps2 * STEP_S)
    robot.x, robot.y, robot.yaw = along_arc(robot.x, robot.y, robot.yaw, robot.v, robot.omega, STEP_S)
    robot.moved_m = abs(robot.v) * STEP_S
    robot.step += 1


@rule
def follow_walker(env: int, world: World) -> None:
    """Take the recorded poses, even where the robot's limits could not."""
    task, robot = world.tasks[env], world.robots[env]
    if world.starting[env]:
        place(robot, task)
        return
    robot.step += 1
    walker = walker_at(world.pool, task.episode, frame_of(env, world))
    turn = (walker.yaw - robot.yaw + math.pi) % (2 * math.pi) - math.pi
    robot.moved_m = math.hypot(walker.x - robot.x, walker.y - robot.y)
    robot.x, robot.y, robot.yaw = walker.x, walker.y, walker.yaw
    robot.v, robot.omega = robot.moved_m / STEP_S, turn / STEP_S
    command(robot, robot.v, robot.omega)


@rule
def place(robot: Record, task: Record) -> None:
    robot.step, robot.x, robot.y, robot.yaw = 0, task.x, task.y, task.yaw
    robot.aim_x, robot.aim_y = task.goal_x, task.goal_y
    robot.v = robot.omega = robot.last_v = robot.last_omega = robot.swerve_radps = robot.moved_m = 0.0


@rule
def command(robot: Record, v: float, omega: float) -> None:
    robot.swerve_radps = abs(omega - robot.last_omega)
    robot.last_v, robot.last_omega = v, omega

"""One Navigator on a long drive, street after street: how long its steps take, and whether its memory grows."""

import gc
import math
import time
from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from itertools import count

import numpy as np
import psutil

from footfall.bench.transfer.scenarios import draw_scenario
from footfall.bench.transfer.world import World
from footfall.config.values import PolicyLike
from footfall.policy.loading import policy_for_robot
from footfall.robot.messages import Odometry
from footfall.robot.navigator import Navigator
from footfall.robot.settings import NavigatorSettings
from footfall.sim.settings import STEP_S
from footfall.state.footprint import in_frame, in_world, pose_of

TIMES = ("step", "step_cpu", "receive", "perception")
READINGS = 6  # of the memory, evenly through the drive


def measure_drive(name: PolicyLike, minutes: float, seed: int) -> dict[str, float]:
    """Perception runs in its thread, and each step comes straight after a scan, when the two compete the most."""
    settings, steps = NavigatorSettings(), max(round(minutes * 60 / STEP_S), READINGS)
    times_ms, memory_mb, driven_m = np.full((steps, len(TIMES)), np.nan), [], 0.0
    with Navigator(*policy_for_robot(name, settings)) as navigator, closing(_drive(navigator, seed)) as drive:
        for part in np.array_split(np.arange(steps), READINGS):
            for step, (took_s, v) in zip(part, drive, strict=False):
                times_ms[step], driven_m = 1000 * took_s, driven_m + abs(v) * STEP_S
            gc.collect()  # ir-sim's finished worlds are cycles
            memory_mb.append(psutil.Process().memory_info().rss / 2**20)
    figures = {"minutes": steps * STEP_S / 60, "driven_m": driven_m}
    for label, percent in (("median", 50), ("p99", 99), ("worst", 100)):
        figures |= dict(zip((f"{each}_{label}_ms" for each in TIMES), np.percentile(times_ms, percent, 0), strict=True))
    return figures | {f"memory_{part}_of_{READINGS}_mb": size for part, size in enumerate(memory_mb, 1)}


def _drive(navigator: Navigator, seed: int) -> Generator[tuple[np.ndarray, float]]:
    """Yields the TIMES in seconds, and the speed. Each street begins where the last one ended, so the map rolls on."""
    ticks, odometry = count(), Odometry(0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
    for index in count():
        scenario, joint, outcome = draw_scenario(seed, index), odometry, None
        with closing(World(scenario, navigator.settings)) as world:
            navigator.go_to(*_joined(*scenario.goal, 0.0, scenario.start, joint)[:2])
            while outcome is None:
                now_s = next(ticks) * STEP_S
                odometry = Odometry(now_s, *_joined(*world.pose, scenario.start, joint), *world.velocity)
                messages, began = (odometry, replace(world.scan(), time_s=now_s)), time.perf_counter()
                for message in messages:
                    navigator.receive(message)
                received, cpu_s = time.perf_counter(), time.thread_time()
                command = navigator.step(now_s)
                stepped, cpu_s = time.perf_counter(), time.thread_time() - cpu_s
                navigator.catch_up()
                yield np.array([stepped - received, cpu_s, received - began, time.perf_counter() - began]), odometry.v
                outcome = world.step(command.v, command.omega)


def _joined(
    x: float, y: float, yaw: float, start: tuple[float, float, float], joint: Odometry
) -> tuple[float, float, float]:
    """A scenario's pose, in the odometry of a robot that was at `joint` when the scenario started."""
    x, y = in_world(pose_of(joint.x, joint.y, joint.yaw), *in_frame(pose_of(*start), x, y))
    return x, y, math.remainder(joint.yaw + yaw - start[2], math.tau)

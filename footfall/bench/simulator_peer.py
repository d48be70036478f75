"""The speed of ir-sim, a Python robot simulator, on a like task."""

import contextlib
import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from footfall.sim.settings import STEP_S
from footfall.sim.source import Source
from footfall.state.robot import LENGTH_M, WIDTH_M

SIDE_M, ROLLOUT_STEPS = 30.0, 100


def mean_people(source: Source) -> float:
    """In a frame, near or far, over the first hundred episodes."""
    episodes = (source.clips[clip].read() for clip in source.order()[:100])
    return float(np.mean([len(episode.people) / episode.frames for episode in episodes]))


def measure_ir_sim(people: int, seconds: float) -> float:
    """Steps a second at its cheapest: people walk straight, there is no map or sensor, and resets are not timed."""
    with contextlib.redirect_stdout(sys.stderr), tempfile.TemporaryDirectory() as folder:
        import irsim

        path = Path(folder, "world.yaml")
        path.write_text(json.dumps(_world(people)))
        env = irsim.make(str(path), display=False, disable_all_plot=True, log_level="CRITICAL")
    action, spent_s, steps = np.array([[1.0], [0.05]]), 0.0, 0
    while spent_s < seconds:
        env.reset()
        began = time.perf_counter()
        for _ in range(ROLLOUT_STEPS):
            env.step(action)
        spent_s, steps = spent_s + time.perf_counter() - began, steps + ROLLOUT_STEPS
    return steps / spent_s


def _world(people: int) -> dict[str, object]:
    robot = {
        "kinematics": {"name": "diff"},
        "shape": {"name": "rectangle", "length": LENGTH_M, "width": WIDTH_M},
        "state": [1, 1, 0],
        "goal": [SIDE_M, 1, 0],
    }
    walkers = [
        {
            "kinematics": {"name": "omni"},
            "shape": {"name": "circle", "radius": 0.25},
            "state": [SIDE_M - 1, 5 + lane, 0],
            "goal": [1, 5 + lane, 0],
            "behavior": {"name": "dash"},
        }
        for lane in range(people)
    ]
    return {
        "world": {"width": SIDE_M, "height": SIDE_M + people, "step_time": STEP_S},
        "robot": [robot],
        "obstacle": walkers,
    }

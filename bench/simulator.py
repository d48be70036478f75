"""How fast the simulator steps, and what a large dataset costs it. This imports without Ray, zarr or gymnasium."""

import resource
import sys
import time
from collections.abc import Sequence

import numpy as np

from ..sim.baselines.straight import Straight
from ..sim.settings import Settings
from ..sim.simulator import Device, Simulator, Step
from ..sim.source import Episodes, Source

Figures = dict[str, float]

WANDER_RADPS = 1.0  # so that robots turn, meet walls and see the map at every angle


class Driver:
    """Heads for the goal unsteadily. It reads the goal alone, so that maps can stay on their device."""

    def __init__(self, simulator: Simulator) -> None:
        self._get, self._straight = simulator.backend.get, Straight(simulator.settings)
        self._wander = np.random.default_rng(0).normal(0, [0, WANDER_RADPS], (61, simulator.envs, 2))
        self._steps = 0

    def __call__(self, step: Step) -> np.ndarray:
        seen, self._steps = step.observation, self._steps + 1
        goal = self._get(seen["goal"] if isinstance(seen, dict) else seen)
        return self._straight(goal) + self._wander[self._steps % len(self._wander)]


def measure_speed(simulator: Simulator, seconds: float) -> Figures:
    """All time in `step` counts, with its resets and its loading. A step that only starts a rollout is not counted."""
    step, driver = simulator.reset(0), Driver(simulator)
    for _ in range(20):
        step = simulator.step(driver(step))
    spent_s, steps, starts = 0.0, 0, 0
    while spent_s < seconds:
        actions, began = driver(step), time.perf_counter()
        step = simulator.step(actions)
        spent_s += time.perf_counter() - began
        steps, starts = steps + simulator.envs, starts + int(simulator.starting.sum())
    return {"steps_per_s": (steps - starts) / spent_s, "resets_per_s": starts / spent_s}


def measure_agreement(source: Source, settings: Settings, device: Device, envs: int, steps: int) -> Figures:
    """How a device's results differ from the CPU's under the same actions."""
    reference, tested = Simulator(source, envs, settings), Simulator(source, envs, settings, device=device)
    expected, found, driver = reference.reset(0), tested.reset(0), Driver(reference)
    differing, values, outcomes, reward_error = 0, 0, 0, 0.0
    for _ in range(steps):
        actions = driver(expected)
        expected, found = reference.step(actions), tested.step(actions)
        outcomes += int((expected.outcome != found.outcome).sum())
        reward_error = max(reward_error, float(np.abs(expected.reward - tested.backend.get(found.reward)).max()))
        for wanted, given in zip(_parts(expected), _parts(found), strict=True):
            differing += int((~np.isclose(wanted, tested.backend.get(given), atol=1e-4)).sum())
            values += wanted.size
    return {"outcomes_differing": outcomes, "reward_error": reward_error, "values_differing": differing / values}


def _parts(step: Step) -> list[np.ndarray]:
    return list(step.observation.values()) if isinstance(step.observation, dict) else [step.observation]


def measure_streaming(episodes: Sequence[Episodes], settings: Settings, envs: int) -> Figures:
    """From opening the episodes until each has been played or left out. The memory is the whole process's."""
    began = time.perf_counter()
    simulator = Simulator(Source(episodes), envs, settings)
    driver, played = Driver(simulator), np.zeros(len(simulator.source.clips), bool)
    step = simulator.step(driver(simulator.reset(0)))
    first_step_s = time.perf_counter() - began
    while played.sum() + len(simulator.dealer.left_out) < len(played):
        played[simulator.tasks["clip"]] = True
        step = simulator.step(driver(step))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return {
        "episodes": len(played),
        "played": int(played.sum()),
        "left_out": len(simulator.dealer.left_out),
        "first_step_s": first_step_s,
        "peak_memory_gb": peak / 1e9,
        "every_turn_s": time.perf_counter() - began,
    }

"""How fast the simulator steps, and what a large dataset costs it. This imports without Ray, zarr or gymnasium."""

import resource
import sys
import time
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from footfall.bench.simulator_peer import mean_people, measure_ir_sim
from footfall.config.values import Location
from footfall.errors import SetupError
from footfall.sim.baselines.straight import Straight
from footfall.sim.people.predictor import load_predictor
from footfall.sim.settings import Settings
from footfall.sim.simulator import Device, Simulator, Step
from footfall.sim.source import Episodes, Source
from footfall.storage.outputs import mark_of, replacing

Figures = dict[str, float]

FORMS = {form: Settings().changed(observation=form) for form in ("paper", "compact")}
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
    while played.sum() + len(simulator.sequence.left_out) < len(played):
        played[simulator.tasks["clip"]] = True
        step = simulator.step(driver(step))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return {
        "episodes": len(played),
        "played": int(played.sum()),
        "left_out": len(simulator.sequence.left_out),
        "first_step_s": first_step_s,
        "peak_memory_gb": peak / 1e9,
        "every_turn_s": time.perf_counter() - began,
    }


def measure_forms(
    episodes: Sequence[Episodes], device: Device, envs: int | None, threads: int | None, seconds: float
) -> Figures:
    """Each observation's speed. On a CPU that is beside ir-sim's, and on a GPU with its agreement with the CPU."""
    source, figures = Source(episodes), Figures()
    for form, usual in (("paper", 256), ("compact", 2048)):
        count = envs or (usual if device == "cpu" else 16384)
        found = measure_agreement(source, FORMS[form], device, min(count, 64), steps=200) if device == "cuda" else {}
        found |= measure_speed(Simulator(source, count, FORMS[form], device=device, threads=threads), seconds)
        figures |= {f"{form}_{name}": value for name, value in found.items()}
    figures |= {"episodes": len(source.clips), "people": mean_people(source)}
    if device == "cpu" and find_spec("irsim"):
        rate = measure_ir_sim(round(figures["people"]), seconds)
        figures |= {"ir_sim_steps_per_s": rate, "compact_over_ir_sim": figures["compact_steps_per_s"] / rate}
    return figures


def measure_predictor(datasets: Sequence[Episodes], train_to: Location | None) -> Figures:
    from footfall.sim.people.training import examples_of, score_predictor, train_predictor

    if not datasets:
        raise SetupError("name a dataset, so that the predictor is scored on a split that it was not trained on")
    held_out, kind = Source(datasets, "test"), "a predictor"
    if train_to:
        with replacing(train_to, kind) as path, path.open("wb") as file:
            arrays: dict[str, Any] = train_predictor(Source(datasets, "train"))._asdict()
            arrays[mark_of(kind)] = np.empty(0)
            np.savez(file, **arrays)
    return score_predictor(load_predictor(Path(train_to) if train_to else None), examples_of(held_out, 30_000, seed=0))

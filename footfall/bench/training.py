"""How fast training goes: the simulator alone, sampling, and whole updates in the plain loop and through RLlib."""

import time
from collections import Counter

import torch

from footfall.bench.simulator import measure_speed
from footfall.policy.recipe import Recipe
from footfall.policy.training.curriculum import Curriculum
from footfall.policy.training.engine import Engine
from footfall.policy.training.sampling import Round
from footfall.sim.simulator import Device, Simulator


def simulator_rate(curriculum: Curriculum, recipe: Recipe, device: Device, seconds: float) -> float:
    """With training's own mix of episodes and sizes of batch."""
    step_s = 0.0
    for source, share in curriculum.training:
        simulator = Simulator(source, max(round(share * recipe.envs), 1), recipe.simulator, device=device)
        step_s += share / measure_speed(simulator, share * seconds)["steps_per_s"]
    return 1 / step_s


def engine_rates(engine: Engine, seconds: float) -> dict[str, float]:
    """From new weights, whose rollouts are short, so that loading episodes weighs more than it does later."""
    current, total = Round(0, imitate=False), Counter[str]()
    engine.update(current)
    began = time.perf_counter()
    while time.perf_counter() - began < seconds:
        total.update(engine.update(current)[0])
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    steps = total["steps"]
    return {"sampling": steps / total["sampling_s"], "end_to_end": steps / (time.perf_counter() - began)}

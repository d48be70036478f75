"""`bench training`. With --without-ray and no dataset, it needs neither Ray, zarr nor gymnasium."""

import json
import math
from dataclasses import dataclass
from typing import Literal

from tyro.conf import Positional

from ..policy.recipe import Preset, recipe_of
from ..workers.environment import keep_quiet
from .terminal import UsageError, parse, print_table


@dataclass(frozen=True)
class Arguments:
    """Measure training's steps a second."""

    datasets: Positional[tuple[str, ...]] = ()
    """With none, generated scenes."""
    preset: Preset = "compact"
    device: Literal["cpu", "cuda"] = "cpu"
    scale: int = 1
    """Multiplies the environments, the minibatch and the replays of each episode. A GPU wants 16 or more."""
    runners: int | None = None
    """By default as many as `train` would start."""
    without_ray: bool = False
    """Leave RLlib out."""
    seconds: float = 20.0
    """Of each timing."""
    json: bool = False
    """Print JSON, for programs."""


def main(arguments: list[str]) -> int:
    given = parse(Arguments, "bench training", arguments)
    if not 0 < given.seconds < math.inf or (given.runners or 0) < 0:
        raise UsageError("--seconds must be above 0, and --runners must not be negative")
    keep_quiet()
    figures = _measure(given)
    if given.json:
        print(json.dumps(figures))
    else:
        print_table(("figure", "value"), [(name, f"{rate:,.{2 * (rate < 10)}f}") for name, rate in figures.items()])
    return 0


def _measure(given: Arguments) -> dict[str, float]:
    from ..bench.training import engine_rates, simulator_rate
    from ..policy.curriculum import Curriculum
    from ..policy.engine import PlainEngine

    recipe, scale = recipe_of(given.preset, mix="balanced"), given.scale
    sizes = {"envs": recipe.envs, "minibatch": recipe.minibatch, "replays": recipe.simulator.replays}
    recipe = recipe.changed(**{name: scale * size for name, size in sizes.items()})
    curriculum = Curriculum(given.datasets, recipe)
    figures = {"simulator": simulator_rate(curriculum, recipe, given.device, given.seconds / 4)}
    plain = engine_rates(PlainEngine(curriculum, recipe, given.device), given.seconds)
    figures |= {f"plain_{name}": rate for name, rate in plain.items()}
    if not given.without_ray:
        from ..policy.rllib import Job
        from .runners import rllib_engine

        with rllib_engine(Job(given.datasets, recipe, given.device), given.runners) as engine:
            rllib = engine_rates(engine, given.seconds)
        figures |= {f"rllib_{name}": rate for name, rate in rllib.items()}
        figures["rllib_over_plain"] = rllib["end_to_end"] / plain["end_to_end"]
    return figures

"""`bench simulator`. The `gpu` benchmark needs neither Ray, zarr nor gymnasium."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

import numpy as np
from tyro.conf import Positional

from ..sim.settings import Settings
from .terminal import UsageError, parse, print_table

Figures = dict[str, Any]
FORMS = {form: Settings().changed(observation=form) for form in ("paper", "compact")}


@dataclass(frozen=True)
class Arguments:
    """Measure the simulator."""

    what: Positional[Literal["speed", "gpu", "streaming", "predictor"]]
    """speed: steps a second on the CPU, beside ir-sim if it is installed. gpu: the same on a GPU, and its agreement
    with the CPU. streaming: start-up and memory until every episode has had its turn. predictor: the error of learned
    people on the test split, beside constant velocity."""
    datasets: Positional[tuple[str, ...]] = ()
    """With none, 64 generated episodes."""
    seconds: float = 5.0
    """Of each timing."""
    envs: int | None = None
    """By default 256 with the paper's observation and 2,048 with the compact one, and 16,384 on a GPU."""
    threads: int | None = None
    train_to: Path | None = None
    """For predictor: train a new one on the train split, write it to this .npz file, and score that."""
    json: bool = False
    """Print JSON, for programs."""


def main(arguments: list[str]) -> int:
    given = parse(Arguments, "bench simulator", arguments)
    if not 0 < given.seconds < np.inf or (given.envs is not None and given.envs < 1):
        raise UsageError("--seconds and --envs must be above 0")
    figures = _BENCHMARKS[given.what](given, list(given.datasets) or _generated())
    if given.json:
        print(json.dumps(figures))
    else:
        rows = [(name, f"{value:,.0f}" if value >= 1000 else f"{value:.4g}") for name, value in figures.items()]
        print_table(("figure", "value"), rows)
    return 0


def _generated() -> list[Any]:
    from ..sim.scenes.batch import Batch

    batch = Batch(64, seed=0)
    return [batch.draw(index)[1] for index in range(batch.episodes)]


def _speed(given: Arguments, episodes: list[Any]) -> Figures:
    from ..bench.simulator import measure_speed
    from ..bench.simulator_peer import mean_people, measure_ir_sim
    from ..sim.simulator import Simulator
    from ..sim.source import Source

    source = Source(episodes)
    figures = {"episodes": len(source.clips), "people": mean_people(source)}
    for form, envs in (("paper", 256), ("compact", 2048)):
        simulator = Simulator(source, given.envs or envs, FORMS[form], threads=given.threads)
        figures |= _named(form, measure_speed(simulator, given.seconds))
    if find_spec("irsim"):
        rate = measure_ir_sim(round(figures["people"]), given.seconds)
        figures |= {"ir_sim_steps_per_s": rate, "compact_over_ir_sim": figures["compact_steps_per_s"] / rate}
    return figures


def _gpu(given: Arguments, episodes: list[Any]) -> Figures:
    from ..bench.simulator import measure_agreement, measure_speed
    from ..sim.simulator import Simulator
    from ..sim.source import Source

    source, envs, figures = Source(episodes), given.envs or 16384, Figures()
    for form, settings in FORMS.items():
        figures |= _named(form, measure_agreement(source, settings, "cuda", min(envs, 64), steps=200))
        figures |= _named(form, measure_speed(Simulator(source, envs, settings, device="cuda"), given.seconds))
    return figures


def _streaming(given: Arguments, episodes: list[Any]) -> Figures:
    from ..bench.simulator import measure_streaming

    # Short rollouts bring every episode's turn sooner, and change nothing in what is loaded.
    return measure_streaming(episodes, FORMS["compact"].changed(max_steps=3), given.envs or 2048)


def _predictor(given: Arguments, episodes: list[Any]) -> Figures:
    from ..sim.people.predictor import load_predictor
    from ..sim.people.training import examples_of, score_predictor, train_predictor
    from ..sim.source import Source

    if not given.datasets:
        raise UsageError("name a dataset, so that the predictor is scored on a split that it was not trained on")
    held_out = Source(episodes, "test")
    if given.train_to:
        predictor = train_predictor(Source(episodes, "train"))
        with given.train_to.open("wb") as file:
            np.savez(file, **predictor._asdict())
    return score_predictor(load_predictor(given.train_to), examples_of(held_out, 30_000, seed=0))


def _named(prefix: str, figures: Figures) -> Figures:
    return {f"{prefix}_{name}": value for name, value in figures.items()}


_BENCHMARKS: dict[str, Callable[[Arguments, list[Any]], Figures]] = {
    "speed": _speed,
    "gpu": _gpu,
    "streaming": _streaming,
    "predictor": _predictor,
}

"""`train`."""

import json
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from datetime import timedelta
from typing import TYPE_CHECKING, Annotated, Literal

from tyro.conf import Positional, arg

from ..policy.recipe import PRESETS, Preset, Recipe
from ..workers.environment import keep_quiet
from .config import ConfigFile, parse_preset
from .terminal import UsageError, complain, printable

if TYPE_CHECKING:
    from ..policy.curriculum import Curriculum
    from ..policy.engine import Engine
    from ..policy.run import Progress

DEFAULT_BUDGETS = {
    "compact": (math.inf, 600),
    "robot": (math.inf, 600),
    "paper": (100e6, math.inf),
}  # steps and seconds


@dataclass(frozen=True)
class Train:
    """Train a robot policy with PPO. The same command resumes, and with a larger budget goes further.

    The defaults that are shown are the paper's. The other presets change them: see docs/training.md.
    """

    datasets: Positional[tuple[str, ...]]
    """Paths, or any URIs that fsspec opens. Their train split is trained on, and val chooses the checkpoint."""
    out: str
    """The run: a folder, or any URI that fsspec opens."""
    preset: Preset = "compact"
    """A small network that learns in minutes on a CPU; the same for sluggish robots; or the paper's transformer."""
    start: Annotated[str | None, arg(name="from", metavar="POLICY")] = None
    """Begin with the weights of `pretrained`, a run or a policy's file, and not with random ones."""
    minutes: float | None = None
    """The whole run's time. With no --steps either, compact has 10 minutes and paper has 100 million steps."""
    steps: int | None = None
    """The whole run's steps of the policy. With the same --runners, it gives the same weights every time."""
    device: Literal["cpu", "cuda"] = "cpu"
    runners: int | None = None
    """Actors that sample while this process learns. Each takes a core, and with --device cuda a GPU. By default
    compact has from 2 to 8 on a CPU, and otherwise this process does both."""
    address: str | None = None
    """Of the Ray cluster for the runners, such as auto. By default a private Ray is started."""
    node_wait_s: float = 15.0
    """How long to wait for room for the runners, while no node is being started."""
    without_ray: bool = False
    """Run the same updates in a plain loop."""
    json: bool = False
    """Print JSON, for programs."""
    config: ConfigFile = None
    recipe: Recipe = field(default_factory=Recipe)


def train(arguments: list[str]) -> int:
    began = time.monotonic()
    given: Train = parse_preset(Train, "train", arguments, PRESETS)
    _check(given)
    keep_quiet(local=not given.address)
    progress = _train(given, began)
    if given.json:
        print(json.dumps(asdict(progress)))
    else:
        print(
            f"{printable(given.out)} holds the policy of step {progress.best_steps:,}{_shown(progress.best_validation)}"
        )
    return 0


def _check(given: Train) -> None:
    if not given.datasets:
        raise UsageError("name at least one dataset")
    for name, value in (("minutes", given.minutes), ("steps", given.steps)):
        if value is not None and not 0 < value < math.inf:
            raise UsageError(f"--{name} must be more than 0")
    if not 0 <= (given.runners or 0) <= given.recipe.envs:
        raise UsageError("--runners must be from 0 to --envs")
    if given.without_ray and (given.runners or given.address):
        raise UsageError("--runners and --address need Ray")


def _train(given: Train, began: float) -> Progress:
    import rich.progress
    import torch
    from rich.console import Console

    from ..policy import training
    from ..policy.curriculum import Curriculum
    from ..policy.run import Run

    if given.device == "cuda" and not torch.cuda.is_available():
        raise UsageError("--device cuda needs a GPU, and torch finds none")
    asked = given.steps or math.inf, 60 * (given.minutes or math.inf)
    budget = training.Budget(*(asked if given.steps or given.minutes else DEFAULT_BUDGETS[given.preset]), began)
    curriculum = Curriculum(given.datasets, given.recipe)
    run = Run(given.out, given.recipe, given.datasets, given.start)
    for notice in curriculum.notices:
        complain(notice)
    with run.claimed() as progress:
        if progress.steps >= budget.steps or progress.seconds >= budget.seconds:
            return progress
        console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
        with _engine(given, curriculum) as engine, rich.progress.Progress(console=console, transient=True) as bar:
            task, rounds = bar.add_task("Training", total=1), max(progress.rounds, 1)
            for share in training.train(engine, curriculum, run, progress, budget):
                bar.update(task, completed=share)
                if progress.rounds > rounds:
                    rounds, rate = progress.rounds, progress.steps / progress.training_s
                    elapsed = timedelta(seconds=round(progress.seconds))
                    console.print(
                        f"{elapsed}  {progress.steps:,} steps, {rate:,.0f} a second{_shown(progress.validation)}"
                    )
    return progress


@contextmanager
def _engine(given: Train, curriculum: Curriculum) -> Iterator[Engine]:
    if given.without_ray:
        from ..policy.engine import PlainEngine

        yield PlainEngine(curriculum, given.recipe, given.device)
        return

    from ..policy.rllib import Job
    from .runners import rllib_engine

    job = Job(given.datasets, given.recipe, given.device)
    with rllib_engine(job, given.runners, given.address, given.node_wait_s) as engine:
        yield engine


def _shown(validation: dict[str, float]) -> str:
    rates = ", ".join(f"{success:.1%} {origin}" for origin, success in validation.items())
    return f"; validation success {rates}" if rates else ""

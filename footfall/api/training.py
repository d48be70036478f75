"""Training a policy."""

import math
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from dataclasses import asdict, dataclass
from datetime import timedelta
from typing import TYPE_CHECKING, Any, Literal

from footfall.api.results import Shown
from footfall.config.calls import call
from footfall.config.display import console, meter, notify, printable
from footfall.config.environment import torch_threads
from footfall.config.values import Amount, Count, Location, Positive, Whole, each_of
from footfall.errors import SetupError
from footfall.policy.recipe import PRESETS, Preset, Recipe, recipe_of
from footfall.sim.settings import Settings
from footfall.state.robot import ROBOT, described, nearest_robot
from footfall.storage.dataset import open_dataset

if TYPE_CHECKING:
    import pandas as pd

    from footfall.policy.training.rllib import RllibEngine
    from footfall.policy.training.run import Progress

USUAL_MINUTES, PAPER_STEPS = 10, 100_000_000


@dataclass(frozen=True, repr=False)
class Run(Shown):
    """A training run. It serves wherever a policy or a path does."""

    path: str
    recipe: Recipe
    progress: Progress
    start: str | None = None

    def __fspath__(self) -> str:
        return self.path

    def to_json(self) -> dict[str, Any]:
        return asdict(self.progress)

    def to_pandas(self) -> pd.DataFrame:
        import pandas as pd

        return pd.json_normalize(self.to_json())

    def __str__(self) -> str:
        usual = Settings().flat()
        robot = described(usual | nearest_robot(self.recipe.simulator.limits, usual))
        best = f"step {self.progress.best_steps:,}{_shown(self.progress.best_validation)}"
        began = f"\nIt began as {printable(self.start)}{_shown(self.progress.first_validation)}" if self.start else ""
        return f"{printable(self.path)} holds the policy of {best}{began}\nIts robot is {robot}"


@call(Recipe(), presets=PRESETS, extra="train", resumes=True, as_json=True)
def train(
    datasets: Sequence[Location],
    *,
    out: Location,
    preset: Preset = "compact",
    from_: Location | None = None,
    minutes: Positive | None = None,
    steps: Count | None = None,
    device: Literal["cpu", "cuda"] = "cpu",
    runners: Whole | None = None,
    address: str | None = None,
    node_wait_s: Amount = 15.0,
    without_ray: bool = False,
    **settings: Any,
) -> Run:
    """Train a robot policy with PPO. The same call resumes, and with a larger budget goes further.

    datasets: Their train split is trained on, and val chooses the checkpoint.
    out: The run's folder.
    preset: A small network that learns in minutes on a CPU; the same for sluggish robots; or the paper's transformer.
    from_: Begin with the weights and the robot of `pretrained`, a run or a policy's file.
    minutes: The whole run's time. With no steps either, it is 10, or for `paper` 100 million steps.
    steps: The whole run's steps of the policy. With the same runners, it gives the same weights every time.
    runners: Actors that sample while this process learns. Each takes a core, and with cuda a GPU. By default compact
        has from 2 to 8 on a CPU, and otherwise this process does both.
    address: Of the Ray cluster for the runners, such as auto. By default your own session, or else a private one.
    node_wait_s: How long to wait for room for the runners, while no node is being started.
    without_ray: Run the same updates in a plain loop.
    """
    began = time.monotonic()
    if without_ray and (runners or address):
        raise SetupError("--runners and --address need Ray")
    import torch

    from footfall.policy.training import loop
    from footfall.policy.training.curriculum import Curriculum
    from footfall.policy.training.engine import PlainEngine
    from footfall.policy.training.run import RunFolder, added_since

    recipe = recipe_of(preset, **added_since(out) | (_own_robot(from_, out) if from_ else {}) | settings)
    if (runners or 0) > recipe.envs:
        raise SetupError("--runners must be from 0 to --envs")
    if device == "cuda" and not torch.cuda.is_available():
        raise SetupError("--device cuda needs a GPU, and torch finds none")
    if not (steps or minutes):
        steps, minutes = (PAPER_STEPS, None) if preset == "paper" else (None, USUAL_MINUTES)
    if not (opened := [open_dataset(each) for each in each_of(datasets)]):
        raise SetupError("name at least one dataset")
    budget, paths = loop.Budget(steps or math.inf, 60 * (minutes or math.inf), began), [each.path for each in opened]
    curriculum, run = Curriculum(opened, recipe), RunFolder(out, recipe, paths, os.fspath(from_) if from_ else None)
    for notice in curriculum.notices:
        notify(notice)
    with run.claimed() as progress, torch_threads():
        if progress.steps < budget.steps and progress.seconds < budget.seconds:
            on_ray = rllib_engine(paths, recipe, device, runners, address, node_wait_s)
            with nullcontext(PlainEngine(curriculum, recipe, device)) if without_ray else on_ray as engine:
                _follow(loop.train(engine, curriculum, run, progress, budget), progress)
    return Run(run.folder.path, recipe, progress, os.fspath(from_) if from_ else None)


@contextmanager
def rllib_engine(
    datasets: Sequence[str],
    recipe: Recipe,
    device: Literal["cpu", "cuda"],
    runners: int | None,
    address: str | None = None,
    wait_s: float = 0,
) -> Iterator[RllibEngine]:
    """With so many runners, or else the default for the cores that Ray has. wait_s: for room on a cluster."""
    from footfall.policy.training.rllib import Job, RllibEngine, default_runners
    from footfall.workers.launch import running_ray
    from footfall.workers.layout import await_room

    with running_ray(address) as cluster:
        if count := default_runners(recipe, device) if runners is None else runners:
            await_room(
                count, "runners", {"CPU": 1.0} | ({"GPU": 1.0} if device == "cuda" else {}), wait_s if cluster else 0
            )
        with closing(RllibEngine(Job(datasets, recipe, device, count, restart=bool(address)))) as engine:
            yield engine


def _own_robot(start: Location, out: Location) -> dict[str, Any]:
    """What the policy's trainer said of its robot. What came from a preset gives way to this run's preset."""
    from footfall.policy.trained import TrainedPolicy
    from footfall.policy.training.run import recorded_recipe

    # A run that has begun no longer needs the policy that it began with.
    theirs = (recorded_recipe(out) or TrainedPolicy.load(start).recipe).simulator
    usual = [recipe_of(preset).simulator for preset in PRESETS]
    return {
        name: getattr(theirs, name) for name in ROBOT if all(each.bounds(name) != theirs.bounds(name) for each in usual)
    }


def _follow(shares: Iterator[float], progress: Progress) -> None:
    rounds, shown = max(progress.rounds, 1), 0.0
    with meter("Training", 1) as advance:
        for share in shares:
            advance(share - shown)
            shown = share
            if progress.rounds > rounds:
                rounds, rate, elapsed = (
                    progress.rounds,
                    progress.steps / progress.training_s,
                    timedelta(seconds=round(progress.seconds)),
                )
                console().print(
                    f"{elapsed}  {progress.steps:,} steps, {rate:,.0f} a second{_shown(progress.validation)}"
                )


def _shown(validation: dict[str, float]) -> str:
    rates = ", ".join(f"{success:.1%} {origin}" for origin, success in validation.items())
    return f"; validation success {rates}" if rates else ""

"""A run's folder: its settings, its latest checkpoint, its best policy and its curves."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from typing import Any

import msgspec
from torch import Tensor

from footfall.config.settings import differences
from footfall.config.values import Location
from footfall.errors import DatasetError, SetupError
from footfall.policy.recipe import Recipe
from footfall.policy.trained import POLICY, TrainedPolicy, observed_by, weights_among
from footfall.policy.training.engine import Engine
from footfall.runs.checkpoints import CHECKPOINT, Curves, moments_of, read_checkpoint, restore_moments, write_curves
from footfall.runs.records import claimed, read_json, write_json
from footfall.runs.tensors import FORMAT_VERSION, write_tensors
from footfall.storage.folder import Folder

RECORD = "run.json"


@dataclass
class Progress:
    """seconds: all the time that the run has been given. Of that, `training_s` went on sampling and learning."""

    rounds: int = 0
    steps: int = 0
    seconds: float = 0.0
    training_s: float = 0.0
    validation: dict[str, float] = field(default_factory=dict)
    best_steps: int = 0
    best_validation: dict[str, float] = field(default_factory=dict)
    first_validation: dict[str, float] = field(default_factory=dict)


class Record(msgspec.Struct):
    format_version: int
    recipe: dict[str, Any]
    datasets: list[str] = []
    start: str | None = msgspec.field(default=None, name="from")
    progress: Progress = msgspec.field(default_factory=Progress)

    def settings(self) -> dict[str, Any]:
        if self.format_version > FORMAT_VERSION:
            raise ValueError("has a newer format: upgrade Footfall")
        return Recipe().changed(**self.recipe).record() | {"from": self.start}


def recorded_recipe(location: Location) -> Recipe | None:
    """None for anything but a run. Claiming the folder says what is wrong with it."""
    with suppress(DatasetError, SetupError):
        return Recipe().changed(**read_json(Folder(location), RECORD, Record).recipe)
    return None


def added_since(location: Location) -> dict[str, Any]:
    """The settings that are newer than a run, with the values that leave it as it was."""
    with suppress(DatasetError):
        recorded = read_json(Folder(location), RECORD, Record).recipe
        return {name: value for name, value in Recipe().flat().items() if name not in recorded}
    return {}


class RunFolder:
    """start: the policy whose weights it begins with, if not random ones."""

    def __init__(self, location: Location, recipe: Recipe, datasets: Sequence[str], start: str | None = None) -> None:
        self._location, self.recipe = location, recipe
        self._record = Record(FORMAT_VERSION, recipe.record(), list(datasets), start)

    @contextmanager
    def claimed(self) -> Iterator[Progress]:
        """Hold the folder, if it is empty or holds a run with the same recipe, and give how far that has come."""
        record = self._record
        # Before the folder is taken, which would otherwise be tied to a policy that it cannot begin with.
        is_new = Folder(self._location).read(RECORD) is None
        self._tensors = self._weights_of(record.start) if record.start and is_new else {}
        with claimed(self._location, RECORD, record, Record.settings) as (self.folder, earlier):
            remedy = f"go on from its best weights in a new folder, with --from {self.folder.location}"
            if found := read_checkpoint(self.folder, earlier.progress.steps > 0, remedy):
                with self.folder.blaming(CHECKPOINT, KeyError, TypeError):
                    self._tensors, record.progress = found[0], Progress(**found[1]["progress"])
            elif record.start and not is_new:
                self._tensors = self._weights_of(record.start)
            record.datasets = list(dict.fromkeys([*earlier.datasets, *record.datasets]))
            write_json(self.folder, RECORD, record)
            yield record.progress

    def restore(self, engine: Engine) -> None:
        if self._tensors:
            engine.network.load_state_dict(weights_among(self._tensors))
            for name, optimiser in engine.optimisers.items():
                restore_moments(optimiser, name + "/{}/{}", self._tensors)

    def save(self, engine: Engine, progress: Progress, curves: Curves) -> None:
        """The checkpoint comes last but for its summary, so a round that is cut short is simply done again."""
        weights, header = engine.network.state_dict(), {"recipe": self.recipe.record(), "progress": asdict(progress)}
        write_curves(self.folder, progress.rounds, curves)
        if progress.best_steps == progress.steps:
            write_tensors(self.folder, POLICY, weights, header)
        tensors = _as_checkpoint(weights)
        for name, optimiser in engine.optimisers.items():
            tensors |= moments_of(optimiser, name + "/{}/{}")
        write_tensors(self.folder, CHECKPOINT, tensors, header)
        write_json(self.folder, RECORD, self._record)

    def _weights_of(self, name: str) -> dict[str, Tensor]:
        policy = TrainedPolicy.load(name)
        theirs, ours = (observed_by(recipe) | {"tokens": recipe.tokens} for recipe in (policy.recipe, self.recipe))
        if changed := differences(theirs | {"guided": ours["guided"]}, ours):  # a guide changes no input's shape
            raise SetupError(f"{name} was trained with {changed}. Give the same settings to go on from it")
        return _as_checkpoint(policy.network.state_dict())


def _as_checkpoint(weights: dict[str, Tensor]) -> dict[str, Tensor]:
    return {f"network/{name}": weight for name, weight in weights.items()}

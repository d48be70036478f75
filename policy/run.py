"""A run's folder: its settings, its latest checkpoint, its best policy and its curves."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from torch import Tensor

from ..schemas import RefusedError
from ..schemas.claim import contents, differences, lock
from ..schemas.folder import PARTIAL_SUFFIX, Folder, Location
from ..sim.errors import SetupError
from .engine import Engine
from .files import FORMAT_VERSION, read_tensors, write_tensors
from .recipe import Recipe
from .trained import POLICY, TrainedPolicy, observed_by, weights_among

RECORD, CHECKPOINT = "run.json", "checkpoint.safetensors"

Curves = list[tuple[int, dict[str, float]]]
"""Figures by name, each set with the number of steps at which it held."""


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


class Run:
    """start: the policy whose weights it begins with, if not random ones."""

    def __init__(self, location: Location, recipe: Recipe, datasets: Sequence[str], start: str | None = None) -> None:
        self.folder, self.recipe = Folder(location), recipe
        self._datasets, self._start = list(datasets), start
        self._first_weights: dict[str, Tensor] | None = None

    @contextmanager
    def claimed(self) -> Iterator[Progress]:
        """Hold the folder, if it is empty or holds a run with the same recipe, and give how far that has come."""
        self._check_is_ours()
        with lock(self.folder, "another training has this run open"):
            found = read_tensors(self.folder, CHECKPOINT)
            progress = Progress(**found[1]["progress"]) if found else Progress()
            self._first_weights = self._weights_of(self._start) if self._start and not found else None
            self._write_record(progress)
            yield progress

    def restore(self, engine: Engine) -> None:
        if found := read_tensors(self.folder, CHECKPOINT):
            parts: dict[str, dict[str, Tensor]] = defaultdict(dict)
            for key, tensor in found[0].items():
                owner, _, name = key.rpartition("/")
                parts[owner][name] = tensor
            engine.network.load_state_dict(weights_among(found[0]))
            for name, optimiser in engine.optimisers.items():
                own = {int(owner.split("/")[1]): part for owner, part in parts.items() if owner.startswith(f"{name}/")}
                optimiser.load_state_dict(optimiser.state_dict() | {"state": own})
        elif self._first_weights:
            engine.network.load_state_dict(self._first_weights)

    def save(self, engine: Engine, progress: Progress, curves: Curves) -> None:
        """The checkpoint comes last but for its summary, so a round that is cut short is simply done again."""
        weights, header = engine.network.state_dict(), {"recipe": self.recipe.flat(), "progress": asdict(progress)}
        self._write_curves(progress.rounds, curves)
        if progress.best_steps == progress.steps:
            write_tensors(self.folder, POLICY, weights, header)
        tensors = {f"network/{name}": weight for name, weight in weights.items()}
        for name, optimiser in engine.optimisers.items():
            for index, state in optimiser.state_dict()["state"].items():
                tensors |= {f"{name}/{index}/{key}": value for key, value in state.items()}
        write_tensors(self.folder, CHECKPOINT, tensors, header)
        self._write_record(progress)

    def _weights_of(self, name: str) -> dict[str, Tensor]:
        policy = TrainedPolicy.load(name)
        theirs, ours = (observed_by(recipe) | {"tokens": recipe.tokens} for recipe in (policy.recipe, self.recipe))
        if changed := differences(theirs, ours):
            raise SetupError(f"{name} was trained with {changed}. Give the same settings to go on from it")
        return policy.network.state_dict()

    def _check_is_ours(self) -> None:
        names = [name for name in contents(self.folder) if not name.startswith(".") and name != RECORD + PARTIAL_SUFFIX]
        if not names:
            return
        try:
            record: dict[str, Any] = json.loads(self.folder.read(RECORD) or b"")
            earlier, newer = Recipe().changed(**record["recipe"]).flat(), record["format_version"] > FORMAT_VERSION
        except ValueError, KeyError, TypeError:
            cause = f"is not empty (it holds {names[0]}) and is not a run of this Footfall; choose another folder"
            raise self.folder.error("", cause, RefusedError) from None
        if newer:
            raise self.folder.error(RECORD, "has a newer format: upgrade Footfall", RefusedError)
        if changed := differences(earlier | {"from": record.get("from")}, self.recipe.flat() | {"from": self._start}):
            cause = f"was trained with {changed}. Give the same settings to go on, or another folder"
            raise self.folder.error("", cause, RefusedError)
        self._datasets = list(dict.fromkeys([*record.get("datasets", []), *self._datasets]))

    def _write_record(self, progress: Progress) -> None:
        record = {"format_version": FORMAT_VERSION, "datasets": self._datasets, "from": self._start}
        record |= {"recipe": self.recipe.flat(), "progress": asdict(progress)}
        self.folder.write(RECORD, json.dumps(record, indent=1).encode())

    def _write_curves(self, number: int, curves: Curves) -> None:
        """A file for each round, since an object store cannot append."""
        from tensorboardX import SummaryWriter

        with TemporaryDirectory() as scratch:
            with SummaryWriter(scratch) as writer:
                for steps, figures in curves:
                    for name, value in figures.items():
                        writer.add_scalar(name, value, steps)
            self.folder.write(
                f"tensorboard/events.out.tfevents.{number:06d}", next(Path(scratch).iterdir()).read_bytes()
            )

"""A training run: RLlib's learners, fed by Ray Data, with checkpoints. Ray must be running.

worldmodel.json           the Recipe
model.safetensors         the weights and the calibrated tau, at the latest checkpoint
checkpoint.safetensors    the weights, the optimiser and the log: all that resuming takes
log.json                  the losses at each checkpoint
tensorboard/              the same, as curves
"""

import json
import threading
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import ray
import torch
from ray.rllib.core import DEFAULT_MODULE_ID
from torch import Tensor

from footfall.errors import SetupError
from footfall.runs.checkpoints import CHECKPOINT, read_checkpoint, write_curves
from footfall.runs.tensors import write_tensors
from footfall.storage.folder import Folder
from footfall.worldmodel.data.collection import SIMULATED, Collection
from footfall.worldmodel.evaluation.foresight import calibrated_tau
from footfall.worldmodel.networks.model import WEIGHTS, Recipe, WorldModel
from footfall.worldmodel.settings import Budget, Placement
from footfall.worldmodel.training.feed import Feed, mixed_windows, stream
from footfall.worldmodel.training.learner import WorldLearner, learner_group, on_learners, weights_in
from footfall.worldmodel.training.losses import loss_terms

LOG = "log.json"
UPDATES_AT_ONCE = 10
CALIBRATION_SHARDS = 4
THREAD_WAIT_S = 3.0

type Entry = dict[str, Any]
"""One checkpoint in the log: step, seconds, tau, and the loss terms on train and val."""


def train(collection: Collection, run: Folder, recipe: Recipe, budget: Budget, placement: Placement) -> Iterator[Entry]:
    """Trains until the budget, which counts what the run has already had, is spent. Yields at each checkpoint."""
    shards, judge = collection.shards("train"), _Judge(collection, recipe)
    tensors, log = _read_checkpoint(run) or (_first_tensors(collection, shards, recipe), [])
    step, seconds = (log[-1]["step"], log[-1]["seconds"]) if log else (0, 0.0)
    if budget.progress(step, seconds) >= 1:
        return
    _check_resources(placement)
    learning = recipe.learning
    sizes = recipe.shape.window, learning.branches, learning.batch
    feed = Feed(collection.folder.path, shards, *sizes, (learning.seed, step), DEFAULT_MODULE_ID)
    # The reader needs a core, and torch's threads all wait for one that has to share.
    torch.set_num_threads(max(torch.get_num_threads() - 1, 1))
    learners = learner_group(recipe, placement.learners, placement.gpus_per_learner)
    threads = set(threading.enumerate())
    try:
        on_learners(learners, lambda learner: learner.restore(tensors))
        windows = stream(feed, max(placement.learners, 1))
        feeds = windows.streaming_split(placement.learners) if placement.learners > 1 else [windows.iterator()]
        saved_s, terms = seconds, []
        while (progress := budget.progress(step, seconds)) < 1:
            began = time.monotonic()
            results = learners.update(
                data_iterators=feeds,
                minibatch_size=learning.batch,
                num_iters=UPDATES_AT_ONCE,
                timesteps={"progress": progress},
            )
            terms.append(results[0][DEFAULT_MODULE_ID]["terms"])
            step, seconds = step + UPDATES_AT_ONCE, seconds + time.monotonic() - began
            if seconds - saved_s >= budget.checkpoint_s or budget.progress(step, seconds) >= 1:
                (latest,) = on_learners(learners, WorldLearner.tensors, only=[0])
                log.append({"step": step, "seconds": seconds, "train": _means(terms), **judge(latest)})
                judge.model.save(run)
                _write_checkpoint(run, latest, log)
                saved_s, terms = seconds, []
                yield log[-1]
    finally:
        on_learners(learners, WorldLearner.close_feed)
        learners.shutdown()
        # A closed stream's threads finish their last call to Ray, which ends the process if Ray has stopped by then.
        for thread in set(threading.enumerate()) - threads:
            if not isinstance(thread, threading._DummyThread):
                thread.join(THREAD_WAIT_S)


class _Judge:
    """Validates and calibrates a copy of the model. A collection with no val split lends its train split."""

    def __init__(self, collection: Collection, recipe: Recipe) -> None:
        self._shards = collection.shards("val", SIMULATED) or collection.shards("train", SIMULATED)
        self.model, self._collection = WorldModel(recipe).eval(), collection
        windows = mixed_windows(
            collection, self._shards, recipe.shape.window, recipe.learning.branches, np.random.default_rng(0)
        )
        self._batches = [torch.from_numpy(part).split(recipe.learning.batch) for part in windows]

    def __call__(self, tensors: dict[str, Tensor]) -> Entry:
        self.model.load_state_dict(weights_in(tensors))
        tau = calibrated_tau(self.model, map(self._collection.read, self._shards[:CALIBRATION_SHARDS]))
        self.model.tau.fill_(tau)
        with torch.inference_mode():
            terms = [loss_terms(self.model, *batch) for batch in zip(*self._batches, strict=True)]
        return {"tau": tau, "val": _means(terms)}


def _means(terms: list[dict[str, Any]]) -> dict[str, float]:
    return {name: float(np.mean([float(each[name]) for each in terms])) for name in terms[0]}


def _first_tensors(collection: Collection, shards: list[str], recipe: Recipe) -> dict[str, Tensor]:
    torch.manual_seed(recipe.learning.seed)
    model, examples = (
        WorldModel(recipe),
        mixed_windows(collection, shards, 2, 0, np.random.default_rng(recipe.learning.seed)),
    )
    model.projector.standardise_like(torch.from_numpy(examples.features[:, 0]))
    return model.state_dict()


def _check_resources(placement: Placement) -> None:
    """Ray would wait for ever. Reading takes a core, and so does each learner without a GPU."""
    gpus = max(placement.learners, 1) * placement.gpus_per_learner
    for name, wanted in (("GPU", gpus), ("CPU", 1 + placement.learners * (not gpus))):
        if wanted > (there := ray.cluster_resources().get(name, 0)):
            raise SetupError(f"these learners and their reader need {wanted} {name}s, and Ray has {there:g}")


def _read_checkpoint(run: Folder) -> tuple[dict[str, Tensor], list[Entry]] | None:
    remedy = f"train in a new folder. {WEIGHTS} can still be used"
    if (found := read_checkpoint(run, LOG in run.names(), remedy)) is None:
        return None
    with run.blaming(CHECKPOINT, KeyError, ValueError):
        return found[0], json.loads(found[0].pop(LOG).numpy().tobytes())


def _write_checkpoint(run: Folder, tensors: dict[str, Tensor], log: list[Entry]) -> None:
    """The log is in the same file as the weights, so that the two cannot part."""
    text, latest = json.dumps(log, indent=1).encode(), log[-1]
    figures = {f"{split}/{name}": value for split in ("train", "val") for name, value in latest[split].items()}
    write_curves(run, len(log), [(latest["step"], figures | {"tau": latest["tau"]})])
    write_tensors(run, CHECKPOINT, tensors | {LOG: torch.frombuffer(bytearray(text), dtype=torch.uint8)})
    run.write(LOG, text)

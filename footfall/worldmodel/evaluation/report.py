"""The whole report on a model: its safety signal, and its planner with the safety filter on and off."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from footfall.errors import SetupError
from footfall.sim.core.chance import key_of
from footfall.sim.source import Source
from footfall.worldmodel.data.collecting import drive
from footfall.worldmodel.data.collection import FOOTAGE, SIMULATED, Collection
from footfall.worldmodel.data.transitions import Transitions
from footfall.worldmodel.evaluation.foresight import aurocs, inverse_accuracy, residuals
from footfall.worldmodel.evaluation.rollouts import Trial, summary
from footfall.worldmodel.networks.model import WorldModel
from footfall.worldmodel.planner import Planner
from footfall.worldmodel.settings import Collecting, Driving, Scoring

TIMED_EPISODES = 2


def score_signal(model: WorldModel, source: Source, scoring: Scoring) -> dict[str, Any]:
    """On the test split of the collection, if one is named, and else on transitions that are collected now."""
    if not scoring.collection:
        return aurocs(pd.concat([residuals(model, *shard) for shard in _fresh_shards(model, source, scoring)]))
    collection = Collection(scoring.collection)
    if collection.settings.encoding != model.recipe.encoding:
        raise SetupError(
            f"{scoring.collection} has {collection.settings.encoding}, and the model {model.recipe.encoding}"
        )
    simulated, footage = collection.shards("test", SIMULATED), collection.shards("test", FOOTAGE)
    if not simulated:
        raise SetupError(f"{scoring.collection} has no simulated transitions in the split test")
    report = aurocs(
        pd.concat([residuals(model, collection.read(name), collection.blocked(name)) for name in simulated])
    )
    return report | {"footage": inverse_accuracy(model, map(collection.read, footage)) if footage else None}


def trials(model: WorldModel, scoring: Scoring) -> Iterator[Trial]:
    """Each goal with each proposer: at each tau, and then with the filter off."""
    taus = (*(scoring.taus or [model.tau.item()]), math.inf)
    for goal, proposer, tau in product(scoring.goals, scoring.proposers, taus):
        try:
            planner = Planner(model, tau, proposer, scoring.planning)
        except ValueError as error:
            raise SetupError(f"{error} with --taus") from error
        yield Trial(planner, goal, scoring.rules, scoring.seed, scoring.envs)


def score_trial(trial: Trial, source: Source) -> tuple[dict[str, Any], pd.DataFrame]:
    """A row of the report, and the episodes behind it."""
    episodes, planner = trial.run(source), trial.planner
    played = set(episodes.clip_id)
    timed = Source.of([entry for entry in source.clips if entry.clip_id in played][:TIMED_EPISODES])
    setting = {
        "goal": trial.goal,
        "proposer": planner.proposer,
        "tau": None if planner.tau == math.inf else planner.tau,
    }
    counts = {"left_out": len(source.clips) - len(episodes), "step_ms": trial.latency_ms(timed)}
    return setting | summary(episodes) | counts, episodes


def headline(signal: dict[str, Any], rows: list[dict[str, Any]]) -> dict[str, Any]:
    """The first row and the signal as one flat object, with the first row that has no filter as `_ungated`."""
    first, ungated = rows[0], next(row for row in rows if row["tau"] is None)
    names = ("success", "person_collision")
    values = {f"{name}_ungated": ungated[name] for name in names}
    intervals = (
        first["intervals"] | signal["intervals"] | {f"{name}_ungated": ungated["intervals"][name] for name in names}
    )
    return first | signal | values | {"intervals": intervals, "rows": rows}


def _fresh_shards(model: WorldModel, source: Source, scoring: Scoring) -> Iterator[tuple[Transitions, np.ndarray]]:
    driving = Driving(people=scoring.rules.people)
    rollouts = math.ceil(scoring.transitions / driving.rollout_steps)
    for first in range(0, rollouts, driving.shard_rollouts):
        some = replace(driving, shard_rollouts=min(driving.shard_rollouts, rollouts - first))
        yield drive(source, Collecting(model.recipe.encoding, some, scoring.seed), key_of(scoring.seed, first))

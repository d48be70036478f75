"""A policy, inside a Navigator, through the scenarios."""

import math
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from footfall.bench.transfer.scenarios import CROWDS, Scenario, draw_scenario
from footfall.bench.transfer.world import USUAL, Options, World
from footfall.config.values import PolicyLike
from footfall.errors import ActionError
from footfall.policy.loading import policy_for_robot
from footfall.robot.command import Stop
from footfall.robot.control.pilot import Policy
from footfall.robot.navigator import Navigator
from footfall.robot.settings import NavigatorSettings
from footfall.sim.evaluation.estimates import flattened, mean_of, rate_of
from footfall.sim.evaluation.results import OUTCOMES
from footfall.sim.settings import PERSONAL_M, STEP_S
from footfall.workers.processes import in_processes

BATCH = 16  # scenarios that a process takes at a time

type Row = dict[str, Any]


def run_trials(name: PolicyLike, settings: NavigatorSettings, seed: int, count: int, options: Options) -> Iterator[Row]:
    """A row for each of the first scenarios of a seed, in order, played on every core."""
    Navigator(*policy_for_robot(name, settings)).close()  # so that what is wrong is said once, and at once
    batches = [range(count)[start : start + BATCH] for start in range(0, count, BATCH)]
    for rows in in_processes(partial(_play_batch, name, settings, seed, options), batches):
        yield from rows


def play(policy: Policy, settings: NavigatorSettings, scenario: Scenario, options: Options = USUAL) -> Row:
    outcome, path_m, near_steps, held_steps = None, 0.0, 0, 0
    with Navigator(policy, settings) as navigator, closing(World(scenario, navigator.settings, options)) as world:
        navigator.go_to(*scenario.goal)
        while outcome is None:
            for message in world.messages():
                navigator.receive(message)
            command, before = navigator.step(world.time_s), world.pose[:2]
            if command.stop == Stop.POLICY_FAILED:
                raise ActionError(command.why)
            outcome = world.step(command.v, command.omega)
            path_m += math.dist(before, world.pose[:2])
            near_steps += bool((np.hypot(*(world.people[:, :2] - world.pose[:2]).T) < PERSONAL_M).any())
            held_steps += command.held_back is not None
    return {
        **{"scenario": scenario.index, "street": scenario.street_name, "encounter": scenario.encounter},
        **{"crowd": scenario.crowd, "people": len(scenario.people), "outcome": outcome, "time_s": world.time_s},
        **{"path_m": path_m, "personal_s": near_steps * STEP_S, "held_back_s": held_steps * STEP_S},
    }


def summarise(rows: Sequence[Row]) -> dict[str, Any]:
    """Rates are fractions, with Wilson's intervals, as those of `eval` are."""
    table = pd.DataFrame(rows).astype({"crowd": pd.CategoricalDtype(list(CROWDS))})
    groups = {name: table.groupby(name, observed=True) for name in ("crowd", "street", "encounter")}
    parts = {f"by_{name}": {label: _metrics(part) for label, part in each} for name, each in groups.items()}
    return _metrics(table) | parts


def _metrics(table: pd.DataFrame) -> dict[str, Any]:
    estimates = {outcome: rate_of(table.outcome == outcome) for outcome in OUTCOMES} | {
        "time_to_goal_s": mean_of(table.time_s[table.outcome == "success"], 0),
        "speed_mps": mean_of(table.path_m / table.time_s, 0),
        **{name: mean_of(table[name], 0) for name in ("personal_s", "held_back_s")},
    }
    return {"episodes": len(table), **flattened(estimates)}


def _play_batch(
    name: PolicyLike, settings: NavigatorSettings, seed: int, options: Options, indices: range
) -> list[Row]:
    policy, settings = policy_for_robot(name, settings)
    with threadpool_limits(1):  # each core has a process of its own
        return [play(policy, settings, draw_scenario(seed, index, options.hard), options) for index in indices]

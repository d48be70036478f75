"""The numbers: a row for each dataset and policy."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

from footfall.sim.evaluation.metrics import METRICS, PLACES, compare, metrics_of

POOLED = "all datasets"


class Heading(NamedTuple):
    """Values are shown times `scale`, with so many decimals."""

    title: str
    scale: float = 1
    decimals: int = 2


HEADINGS = {
    "success": Heading("Success (%)", 100, 1),
    "person_collision": Heading("Person contact (%)", 100, 1),
    "towards_person": Heading("Moving towards (%)", 100, 1),
    "newcomer": Heading("Newcomer contact (%)", 100, 1),
    "static_collision": Heading("Static contact (%)", 100, 1),
    "timeout": Heading("Timeout (%)", 100, 1),
    "spl": Heading("SPL"),
    "path_efficiency": Heading("Path efficiency"),
    "time_to_goal_s": Heading("Time to goal (s)", 1, 1),
    "speed_mps": Heading("Speed (m/s)"),
    "personal_s": Heading("Within 1.2 m (s)"),
    "intimate_s": Heading("Within 0.45 m (s)"),
    "measured_share": Heading("Map seen (%)", 100, 1),
    "unseen_path_m": Heading("On unseen ground (m)"),
    "unseen_path_share": Heading("On unseen ground (%)", 100, 1),
    "lead": Heading("Lead (points)", 100, 1),
}


def results_table(rollouts: pd.DataFrame, groups: Mapping[str, Sequence[str]]) -> pd.DataFrame:
    """rollouts: as `played` gives them. groups: the runs that each policy stands for. The first meets all others."""
    datasets = dict(list(rollouts.groupby("dataset", sort=False)))
    rows = []
    for dataset, its in (datasets | {POOLED: rollouts} if len(datasets) > 1 else datasets).items():
        first, *_ = each = [its[its.policy.isin(runs)] for runs in groups.values()]
        for (policy, runs), own in zip(groups.items(), each, strict=True):
            if len(own):
                metrics = metrics_of(own)
                row = {"dataset": dataset, "policy": policy, "runs": len(runs), "episodes": metrics["episodes"]}
                for name in METRICS:
                    row |= _with_ends(name, metrics[name], metrics["intervals"][name])
                rows.append(row | _paired(first, own))
    table = pd.DataFrame(rows)
    return table.astype(dict.fromkeys(table.columns[4:], float) | dict.fromkeys(("won", "lost"), "Int64"))


def _paired(first: pd.DataFrame, own: pd.DataFrame) -> dict[str, Any]:
    """`lead` is the first policy's success less this one's, and `won` and `lost` are its episodes."""
    if own is first or first[PLACES].merge(own[PLACES].drop_duplicates()).empty:
        return _with_ends("lead", None, None) | dict.fromkeys(("won", "lost", "p_value"))
    paired = compare(first, own)
    counts = {"won": paired["only_first_succeeds"], "lost": paired["only_second_succeeds"]}
    lead = _with_ends("lead", paired["success"], paired["intervals"]["success"])
    return lead | counts | {"p_value": paired["p_value"]}


def _with_ends(name: str, value: float | None, interval: Sequence[float] | None) -> dict[str, float | None]:
    low, high = interval or (None, None)
    return {name: value, f"{name}_low": low, f"{name}_high": high}

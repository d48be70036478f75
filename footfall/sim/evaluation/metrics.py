"""The paper's metrics with 95% intervals, from per-episode results; and the paired comparison of two policies."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import stats

from footfall.errors import SetupError
from footfall.sim.evaluation.results import OUTCOMES

DENSITIES = {"0-2": 2, "2-5": 5, "5-10": 10, "10-20": 20, "20+": np.inf}  # by the most people near that each holds

type Estimate = tuple[float | None, list[float] | None]
"""A value and its interval. Too few episodes leave them None."""


def summarise(results: pa.Table) -> dict[str, Any]:
    """Rates are fractions of the episodes that were played."""
    played = _played(results)
    density = pd.cut(played.people_near, [-1, *DENSITIES.values()], labels=list(DENSITIES))
    groups = {"origin": played.origin, "density": density, "goal": played.short.map({False: "full", True: "short"})}
    causes = Counter(results["left_out"].drop_null().to_pylist())
    return {
        **_metrics(played),
        "left_out": causes.total(),
        "left_out_causes": dict(causes.most_common()),
        **{
            f"by_{name}": {label: _metrics(rows) for label, rows in played.groupby(keys, observed=True)}
            for name, keys in groups.items()
        },
    }


def compare(results: pa.Table, others: pa.Table) -> dict[str, Any]:
    """How the first policy differs from the second, on the episodes where both had the same start and goal."""
    task = ["clip_id", "start_x", "start_y", "goal_x", "goal_y"]
    pairs = _played(results).merge(_played(others), on=task, suffixes=("", "_other"))
    if pairs.empty:
        raise SetupError("the two evaluations share no episode with the same start and goal")
    won, other_won = pairs.success.to_numpy(), pairs.success_other.to_numpy()
    only, only_other = int((won > other_won).sum()), int((won < other_won).sum())
    differences = {name: _rate_difference(pairs[name], pairs[f"{name}_other"]) for name in OUTCOMES}
    differences |= {name: mean_of(pairs[name] - pairs[f"{name}_other"]) for name in ("spl", "personal_s")}
    return {
        "episodes": len(pairs),
        "only_first_succeeds": only,
        "only_second_succeeds": only_other,
        "p_value": float(stats.binomtest(only, only + only_other).pvalue) if only + only_other else 1.0,  # McNemar's
        **flattened(differences),
    }


def _played(results: pa.Table) -> pd.DataFrame:
    rows = results.filter(results["left_out"].is_null()).to_pandas()
    # The goal's radius lets a path be shorter than the straight line.
    efficiency = rows.straight_m / np.maximum(rows.path_m, rows.straight_m)
    rows = rows.assign(**{name: (rows.outcome == name).astype(int) for name in OUTCOMES}, efficiency=efficiency)
    return rows.assign(spl=rows.success * efficiency)


def _metrics(rows: pd.DataFrame) -> dict[str, Any]:
    arrived = rows[rows.success == 1]
    estimates = {name: rate_of(rows[name]) for name in OUTCOMES} | {
        "spl": mean_of(rows.spl, 0, 1),
        "path_efficiency": mean_of(arrived.efficiency, 0, 1),
        "time_to_goal_s": mean_of(arrived.time_s, 0),
        "speed_mps": mean_of(rows.path_m / rows.time_s, 0),
        "personal_s": mean_of(rows.personal_s, 0),
        "intimate_s": mean_of(rows.intimate_s, 0),
        "measured_share": mean_of(rows.measured_share, 0, 1),
        "unseen_path_m": mean_of(rows.unseen_path_m, 0),
        "unseen_path_share": mean_of((rows.unseen_path_m / rows.path_m).dropna(), 0, 1),
    }
    return {"episodes": len(rows), **flattened(estimates)}


def flattened(estimates: dict[str, Estimate]) -> dict[str, Any]:
    values = {name: value for name, (value, _) in estimates.items()}
    return values | {"intervals": {name: interval for name, (_, interval) in estimates.items()}}


def rate_of(happened: pd.Series) -> Estimate:
    interval = stats.binomtest(int(happened.sum()), len(happened)).proportion_ci(method="wilson")
    return float(happened.mean()), [float(interval.low), float(interval.high)]


def _rate_difference(first: pd.Series, second: pd.Series) -> Estimate:
    """Bonett and Price's interval for paired rates, which does not shrink to nothing when the two always agree."""
    count = len(first) + 2
    up, down = ((first > second).sum() + 1) / count, ((first < second).sum() + 1) / count
    half = stats.norm.ppf(0.975) * np.sqrt((up + down - (up - down) ** 2) / count)
    return float((first - second).mean()), np.clip([up - down - half, up - down + half], -1, 1).tolist()


def mean_of(values: pd.Series, least: float = -np.inf, most: float = np.inf) -> Estimate:
    """Student's interval, cut to what is possible."""
    if len(values) < 2:
        return float(values.iloc[0]) if len(values) else None, None
    mean, half = float(values.mean()), stats.t.ppf(0.975, len(values) - 1) * values.sem()
    return mean, np.clip([mean - half, mean + half], least, most).tolist()

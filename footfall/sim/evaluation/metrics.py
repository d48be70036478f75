"""The paper's metrics from the rows of rollouts, and the paired comparison of two policies.

An episode counts once, as the mean of its rollouts, so that playing it under more seeds makes no interval too narrow.
Rows with several names in `policy` are runs of one recipe.
"""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from footfall.errors import SetupError
from footfall.sim.evaluation.estimates import Estimate, flattened, mcnemar, mean_of, over_runs, rate_difference, rate_of
from footfall.sim.evaluation.results import OUTCOMES, with_scores

DENSITIES = {"0-2": 2, "2-5": 5, "5-10": 10, "10-20": 20, "20+": np.inf}  # by the most people near that each holds

CONTACTS = ("towards_person", "newcomer")  # kinds of person_collision
RATES = (*OUTCOMES, *CONTACTS)
MEANS = {
    **dict.fromkeys(("spl", "path_efficiency"), 1.0),
    **dict.fromkeys(("time_to_goal_s", "speed_mps", "personal_s", "intimate_s"), np.inf),
    "measured_share": 1.0,
    "unseen_path_m": np.inf,
    "unseen_path_share": 1.0,
}
"""With the most that each can be."""
METRICS = (*RATES, *MEANS)

EPISODE = ["dataset", "clip_id"]
PLACES = ["clip_id", "start_x", "start_y", "goal_x", "goal_y"]
_TASK = ["dataset", *PLACES]


def summarise(results: pa.Table) -> dict[str, Any]:
    """Rates are fractions of the episodes that were played."""
    rows = played(results)
    density = pd.cut(rows.people_near, [-1, *DENSITIES.values()], labels=list(DENSITIES))
    groups = {"origin": rows.origin, "density": density, "goal": rows.short.map({False: "full", True: "short"})}
    unplayed = _named(results).groupby(EPISODE).left_out.first().drop(rows.set_index(EPISODE).index.unique())
    causes = Counter(unplayed)
    return {
        **metrics_of(rows),
        "left_out": causes.total(),
        "left_out_causes": dict(causes.most_common()),
        **{
            f"by_{name}": {label: metrics_of(group) for label, group in rows.groupby(keys, observed=True)}
            for name, keys in groups.items()
        },
    }


def played(results: pa.Table) -> pd.DataFrame:
    """The rollouts that took place, with a column for each of METRICS. It is NaN where a metric does not apply."""
    rows = _named(with_scores(results.filter(results["left_out"].is_null())))
    arrived = rows.outcome == "success"
    return rows.assign(
        **{name: (rows.outcome == name).astype(float) for name in OUTCOMES},
        **{name: rows[name].astype(float).where(rows.outcome == "person_collision", 0) for name in CONTACTS},
        path_efficiency=rows.spl.where(arrived),
        time_to_goal_s=rows.time_s.where(arrived),
        speed_mps=rows.path_m / rows.time_s,
        unseen_path_share=rows.unseen_path_m / rows.path_m,
    )


def metrics_of(rows: pd.DataFrame) -> dict[str, Any]:
    """Of rows that were `played`."""
    episodes, runs = (rows.groupby(keys)[list(METRICS)].mean() for keys in (EPISODE, "policy"))

    def estimate(name: str) -> Estimate:
        values, most = episodes[name].dropna(), MEANS.get(name, 1)
        if name in RATES and len(values) < len(episodes):
            return None, None  # results of 0.2 do not tell the kinds of contact
        plain = rate_of(values) if name in RATES else mean_of(values, 0, most)
        return over_runs(plain, values, runs[name].dropna(), least=0, most=most)[0]

    return {"episodes": len(episodes), **flattened({name: estimate(name) for name in METRICS})}


def compare(rows: pd.DataFrame, others: pd.DataFrame) -> dict[str, Any]:
    """How the first policy differs from the second, in the rollouts that both `played` with the same start and goal."""
    names = [*OUTCOMES, "spl", "personal_s"]
    ours, theirs = (each.groupby(_TASK)[names].mean() for each in (rows, others))
    if (by_task := (ours - theirs).dropna()).empty:
        raise SetupError("the two evaluations share no episode with the same start and goal")
    gaps = by_task.groupby(EPISODE).mean().round(12)
    shared = by_task.index.to_frame(index=False)
    runs = [each.merge(shared).groupby("policy")[names].mean() for each in (rows, others)]

    def difference(name: str) -> tuple[Estimate, float]:
        plain, most = rate_difference(gaps[name]) if name in RATES else mean_of(gaps[name]), MEANS.get(name, 1)
        return over_runs(plain, gaps[name], *(each[name] for each in runs), least=-most, most=most)

    differences = {name: difference(name) for name in names}
    return {
        "episodes": len(gaps),
        "only_first_succeeds": int((gaps.success > 0).sum()),
        "only_second_succeeds": int((gaps.success < 0).sum()),
        "p_value": max(mcnemar(gaps.success), differences["success"][1]),
        **flattened({name: estimate for name, (estimate, _) in differences.items()}),
    }


def _named(results: pa.Table) -> pd.DataFrame:
    """A bare evaluation's rows are of one policy and one dataset."""
    rows = results.drop_columns(list({"trajectory"} & set(results.column_names))).to_pandas()
    return rows.assign(**{name: "" for name in ("policy", "dataset") if name not in rows})

"""Means and rates with 95% intervals, and paired tests. Each value in a series is one independent episode, or run.

Importing scipy.stats would take a tenth of a short evaluation, so these use the bare distributions.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import bdtr, ndtr, ndtri, stdtr, stdtrit

type Estimate = tuple[float | None, list[float] | None]
"""A value and its interval. Too few episodes leave them None."""

UPPER = 0.975
Z = ndtri(UPPER)


def flattened(estimates: dict[str, Estimate]) -> dict[str, Any]:
    values = {name: value for name, (value, _) in estimates.items()}
    return values | {"intervals": {name: interval for name, (_, interval) in estimates.items()}}


def mean_of(values: pd.Series, least: float = -np.inf, most: float = np.inf) -> Estimate:
    """Student's interval, cut to what is possible."""
    if len(values) < 2:
        return float(values.iloc[0]) if len(values) else None, None
    mean, half = float(values.mean()), stdtrit(len(values) - 1, UPPER) * values.sem()
    return mean, np.clip([mean - half, mean + half], least, most).tolist()


def rate_of(happened: pd.Series) -> Estimate:
    """Wilson's interval. Shares between 0 and 1 vary less than a yes or a no, so for them it is on the safe side."""
    rate, pull = float(happened.mean()), Z**2 / len(happened)
    half = np.sqrt(pull * rate * (1 - rate) + pull**2 / 4)
    low, high = ((rate + pull / 2 + side * half) / (1 + pull) for side in (-1, 1))
    return rate, [float(low) if rate > 0 else 0.0, float(high) if rate < 1 else 1.0]


def rate_difference(gaps: pd.Series) -> Estimate:
    """Bonett and Price's interval for paired rates, which does not shrink to nothing when the two always agree."""
    padded = np.append(gaps, [-1, 1])
    half = Z * padded.std() / np.sqrt(len(padded))
    return float(gaps.mean()), np.clip([padded.mean() - half, padded.mean() + half], -1, 1).tolist()


def mcnemar(gaps: pd.Series) -> float:
    """The two-sided p of paired rates. It is exact if all gaps are of one size, and else Durkalski's for clusters."""
    if not len(gaps := gaps[gaps != 0]):
        return 1.0
    if np.allclose(gaps.abs(), gaps.abs().max()):
        return min(float(2 * bdtr(min((gaps > 0).sum(), (gaps < 0).sum()), len(gaps), 0.5)), 1.0)
    return float(2 * ndtr(-abs(gaps.sum()) / np.sqrt((gaps**2).sum())))


def over_runs(
    estimate: Estimate, episodes: pd.Series, *runs: pd.Series, least: float = -np.inf, most: float = np.inf
) -> tuple[Estimate, float]:
    """The estimate, widened by how much runs of one recipe differ; and the least p that is then left against 0.

    The variances over episodes and over each policy's runs add up, with Welch's degrees of freedom.
    """
    value, interval = estimate
    parts = [(each.to_numpy().var(ddof=1) / len(each), len(each) - 1) for each in (episodes, *runs) if len(each) > 1]
    variance = sum(part for part, _ in parts)
    if value is None or interval is None or not variance or all(len(each) < 2 for each in runs):
        return estimate, 0.0
    freedom = variance**2 / sum(part**2 / degrees for part, degrees in parts)
    half = stdtrit(freedom, UPPER) * np.sqrt(variance)
    widened = np.clip([min(interval[0], value - half), max(interval[1], value + half)], least, most)
    return (value, widened.tolist()), float(2 * stdtr(freedom, -abs(value) / np.sqrt(variance)))

"""How long the reconstruction's unit is, all along the path, from the ground, the people and the walker's steps.

A walker holds the camera at one height and keeps one length of step, so where either changes it is the unit that has
drifted. A hidden Markov model follows the height, once for each ratio of height to step. People then say how high the
camera is, and the usual step how long this one is. All of it is in logarithms.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import toeplitz
from scipy.ndimage import gaussian_filter1d
from scipy.special import softmax

from footfall.pipeline.steps.ground.footsteps import STEP_SPREAD, USUAL_STEP_M, Steps
from footfall.pipeline.steps.ground.height import FINE, Votes
from footfall.pipeline.steps.ground.metres import LOG_HEIGHTS_M, HeightBelief, heavy_tailed

DRIFT = 0.07  # of the unit from station to station, when one near corner carries it
LEAP, LEAP_CHANCE = 0.3, 0.1  # and where it is lost, as across a stop
RATIOS = np.arange(np.log(0.5), np.log(6), 0.03)
STEP_WANDER = 0.12  # at one station. Generous, because neighbours share their steps
GROUND_SPREAD = 0.015  # of all the stations together
FALSE_GROUND = (0.005, 0.2)  # the chance that it was all the roofs of cars, when all stations agree and when none do


@dataclass(frozen=True)
class Heights:
    """The camera's, in the reconstruction's units."""

    height: np.ndarray  # (T,)
    spread: np.ndarray  # (T,) of its logarithm


@dataclass(frozen=True)
class Scaling:
    heights: Heights
    camera_height_m: float
    refocus: float  # how many times longer the steps say that the lens is
    spread: float  # of the distance walked, as a share


def follow_height(votes: Votes) -> Heights:
    """By the ground alone."""
    _, mean, variance = _follow(votes, votes.likelihood[:, None])
    return _heights(votes, mean[:, 0], variance[:, 0])


def find_scaling(votes: Votes, steps: Steps | None, belief: HeightBelief, focal_spread: float) -> Scaling:
    if not steps:
        heights, metres = follow_height(votes), belief.metres
        doubts = metres.spread, np.median(heights.spread), GROUND_SPREAD, focal_spread
        return Scaling(heights, metres.camera_height_m, 1.0, float(np.linalg.norm(doubts)))

    at = votes.frame[:, None, None]
    shorter = FINE - RATIOS[:, None] - np.log(steps.length[at])
    keeps_step = heavy_tailed(np.where(steps.clear[at], shorter, shorter.clip(max=0)) / STEP_WANDER)
    evidence, mean, variance = _follow(votes, votes.likelihood[:, None] * keeps_step)
    # (R, M): by ratio, and by the camera's height in metres.
    short_by = np.log(USUAL_STEP_M) - (LOG_HEIGHTS_M - RATIOS[:, None])
    doubt = np.hypot(STEP_SPREAD, focal_spread)
    false = np.geomspace(*FALSE_GROUND, 101)[round(100 * (1 - _agreement(votes, mean[:, evidence.argmax()])))]
    joint = np.outer((1 - false) * softmax(evidence) + false / len(RATIOS), belief.chance)
    joint *= heavy_tailed(short_by / doubt)
    joint /= joint.sum()

    lens_share = (focal_spread / doubt) ** 2
    unit = LOG_HEIGHTS_M - mean.mean(0)[:, None] + lens_share * short_by
    weight, best = joint.sum(1), np.unravel_index(joint.argmax(), joint.shape)
    near = joint * (abs(unit - unit[best]) < 2 * STEP_SPREAD) * (abs(LOG_HEIGHTS_M - LOG_HEIGHTS_M[best[1]]) < 0.2)
    near /= near.sum()
    height = mean @ near.sum(1)
    # How the height changes along the path is one doubt, and its level is another.
    heights = _heights(votes, height, variance @ weight)
    scatter = (joint * (unit - (near * unit).sum()) ** 2).sum()
    spread = np.sqrt(scatter + np.median(heights.spread) ** 2 + GROUND_SPREAD**2 + lens_share * STEP_SPREAD**2)
    refocus = np.exp(lens_share * (near * short_by).sum())
    return Scaling(heights, float(np.exp(near.sum(0) @ LOG_HEIGHTS_M)), float(refocus), float(spread))


def _agreement(votes: Votes, height: np.ndarray) -> float:
    """The share of the stations that single out these (S,) heights."""
    there = votes.likelihood[np.arange(len(height)), FINE.searchsorted(height).clip(max=len(FINE) - 1)]
    return float(np.mean(there > 3 * votes.likelihood.mean(1)))


def _heights(votes: Votes, mean: np.ndarray, variance: np.ndarray) -> Heights:
    smooth, frame = gaussian_filter1d(mean, 1, mode="nearest"), np.arange(votes.frames)
    return Heights(np.exp(np.interp(frame, votes.frame, smooth)), np.interp(frame, votes.frame, np.sqrt(variance)))


def _follow(votes: Votes, likelihood: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The forward-backward algorithm on (S, R, H) likelihoods: (R,) log evidence, and (S, R) means and variances."""
    likelihood = likelihood.astype(np.float32)

    def sweep(order: range) -> tuple[np.ndarray, np.ndarray]:
        priors, belief, evidence = np.empty_like(likelihood), np.ones_like(likelihood[0]), np.zeros(likelihood.shape[1])
        for station in order:
            priors[station] = belief @ _drift(votes.support[station])
            belief = priors[station] * likelihood[station]
            evidence += np.log(total := belief.sum(1))
            belief = np.maximum(belief / total[:, None], 1e-15)  # smaller numbers are slow to multiply
        return priors, evidence

    (forward, evidence), (backward, _) = sweep(range(len(likelihood))), sweep(range(len(likelihood))[::-1])
    posterior = forward.astype(float) * backward * likelihood
    posterior /= posterior.sum(2, keepdims=True)
    mean = posterior @ FINE
    return evidence, mean, np.maximum(posterior @ FINE**2 - mean**2, 0)


def _drift(support: float) -> np.ndarray:
    """(H, H) chances of each height at a station, given that at the one before."""
    change, leap = FINE - FINE[0], LEAP_CHANCE * np.exp(-support / 2)
    kernels = np.exp(-((change / [[DRIFT / np.sqrt(support + 0.25)], [LEAP]]) ** 2) / 2)
    kernel = [1 - leap, leap] @ (kernels / (2 * kernels.sum(1, keepdims=True) - 1))
    return toeplitz(np.maximum(kernel, 1e-15).astype(np.float32))

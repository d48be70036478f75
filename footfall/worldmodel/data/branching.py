"""Chunks of commands to try from each frame. They teach what is in the way far faster than the one step taken."""

import numpy as np

from footfall.worldmodel.moves import LIMITS, pursuit

BRANCHES, BRANCH_STEPS = 16, 8
WIDEST_RAD = 2.2


def draw_branches(random: np.random.Generator, robots: int) -> np.ndarray:
    """(robots, BRANCHES, BRANCH_STEPS, 3). Half steer cleanly for a point, as a planner would. The rest stray."""
    shape = (robots, BRANCHES)

    def towards(bearing: np.ndarray) -> np.ndarray:
        return pursuit(random.uniform(1, 12, shape) * np.exp(1j * bearing), BRANCH_STEPS) / LIMITS

    def some(share: float) -> np.ndarray:
        return random.random((*shape, 1, 1)) < share

    clean = towards(random.triangular(-WIDEST_RAD, 0, WIDEST_RAD, shape))
    held = random.uniform((-0.5, -1, -1), 1, (*shape, 1, 3))
    later = np.arange(BRANCH_STEPS)[:, None] >= random.integers(1, BRANCH_STEPS, (*shape, 1, 1))
    stray = np.where(later, towards(random.normal(0, 1, shape)), np.where(some(0.4), held, clean))
    stray[..., :2] *= random.uniform(0.3, 1.7, (*shape, 1, 1)).clip(max=1)
    stray += np.where(some(0.3), 0.6, 0.15) * random.normal(size=stray.shape)
    return np.where(some(0.5), clean, stray).clip(-1, 1) * LIMITS

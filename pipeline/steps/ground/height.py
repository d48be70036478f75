"""The camera's height above the ground in the reconstruction's units, all along the path.

A walker holds the camera at one height, so where this changes it is the unit that has drifted. Patches of the way
ahead vote for the height at which they look the same from an earlier place, and a hidden Markov model joins the votes.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter1d

from footfall.pipeline.steps.camera.cameras import Geometry
from footfall.pipeline.steps.detection import Detections
from footfall.pipeline.steps.ground.level import headings
from footfall.pipeline.steps.matching import correlate, detail
from footfall.pipeline.video.frames import Frames

# The unit is about a second of walking. The range runs from a car's camera to one carried at a crawl.
LOG_HEIGHTS = np.linspace(np.log(0.08), np.log(8), 130)
FINE, FINE_STEP = np.linspace(LOG_HEIGHTS[0], LOG_HEIGHTS[-1], 650, retstep=True)
STATION_SPACING, BASELINE = 0.5, 0.7
PATCH_HALF_SIZE_PX = (9, 5)
PATCHES = 90
LEAST_DIP = 0.07  # ground nearer the horizon than this is too far away to help
CORRIDOR = 0.9  # its half width, in camera heights
SHARPNESS = 12.0  # turns a correlation into a log-likelihood
ON_GROUND, ABOVE_GROUND = 0.2, 0.4  # shares of the patches. The rest show reflections, moving shadows and noise
INDEPENDENT = 0.25  # neighbouring patches and stations share their errors
UNDULATION = 0.04  # of the true height from station to station, as a share: neither ground nor hand is steady
DRIFT = 0.07  # of the unit from station to station, when one near corner carries it
MOST_SAY = 3.0  # in log-likelihood, of one station: it may be looking at the top of a hedge


@dataclass(frozen=True)
class Heights:
    height: np.ndarray  # (T,)
    spread: np.ndarray  # (T,) of its logarithm


def measure_heights(frames: Frames, people: Detections, geometry: Geometry) -> Heights:
    """`geometry` is levelled."""
    along = geometry.travelled
    marks = np.arange(min(BASELINE, along[-1]), along[-1] + 1e-9, STATION_SPACING)
    stations = np.unique(np.searchsorted(along, marks).clip(1, len(along) - 1))
    earlier = np.minimum(np.searchsorted(along, along[stations] - BASELINE), stations - 1)
    ahead = headings(geometry, 0.5, 4.0)
    votes = np.array(
        [_vote(frames, people, geometry, pair, ahead[pair[0]]) for pair in zip(stations, earlier, strict=True)]
    )

    support = np.array([geometry.support[a : b + 1].mean() for b, a in zip(stations, earlier, strict=True)])
    belief = _smooth(INDEPENDENT * CubicSpline(LOG_HEIGHTS, votes, axis=1)(FINE), DRIFT / np.sqrt(support + 0.25))
    mean = belief @ FINE
    spread = np.sqrt((belief * (FINE - mean[:, None]) ** 2).sum(1))
    frame, middle = np.arange(len(along)), (stations + earlier) / 2
    return Heights(
        np.exp(np.interp(frame, middle, gaussian_filter1d(mean, 2, mode="nearest"))), np.interp(frame, middle, spread)
    )


def _vote(
    frames: Frames, people: Detections, geometry: Geometry, pair: tuple[int, int], heading: np.ndarray
) -> np.ndarray:
    """The log-likelihood of each height, from one pair of frames."""
    frame, (half_width, half_height) = pair[0], PATCH_HALF_SIZE_PX
    width, height = frames.size
    y, x = np.mgrid[
        half_height : height - half_height : 2 * half_height, half_width : width - half_width : 2 * half_width
    ]
    clear = people.clear(frame, frames.size, 8) & people.clear(pair[1], frames.size, 4)
    centres = np.stack([x, y], -1)[clear[y, x]]
    rays = geometry.rays(frame, centres)
    dip = -rays[:, 2] / np.linalg.norm(rays[:, :2], axis=1)
    centres, rays = centres[dip > LEAST_DIP], rays[dip > LEAST_DIP]
    aside = np.abs(np.cross(heading, rays)[:, 2] / rays[:, 2])
    weight = 1 / (1 + (aside / CORRIDOR) ** 2)
    images = detail(frames.grey[frame]), detail(frames.grey[pair[1]])
    contrast = np.sqrt(cv2.blur(images[0] ** 2, (2 * half_width, 2 * half_height)).clip(0))[tuple(centres.T[::-1])]
    chosen = np.argsort(-weight * np.minimum(contrast, 3.0), kind="stable")[:PATCHES]

    centre = geometry.centre[frame]
    drop = (np.exp(LOG_HEIGHTS) + centre[2])[:, None, None, None]
    correlation = correlate(
        geometry, pair, images, centres[chosen], PATCH_HALF_SIZE_PX, lambda rays: centre - drop * rays / rays[..., 2:]
    )
    likelihood = np.exp(SHARPNESS * np.nan_to_num(correlation))
    # Something that stands on the ground votes for a smaller height. What does not move at all is the reflection of
    # something far away, or a block that the codec has not refreshed.
    heights = np.exp(LOG_HEIGHTS)[:, None]
    raised = np.cumsum(likelihood * heights, axis=0) / np.cumsum(heights, axis=0)
    unexplained = (likelihood.mean(0) + likelihood[-1]) / 2
    return (
        np.log(ON_GROUND * likelihood + ABOVE_GROUND * raised + (1 - ON_GROUND - ABOVE_GROUND) * unexplained)
        @ weight[chosen]
    )


def _smooth(votes: np.ndarray, drift: np.ndarray) -> np.ndarray:
    """(S, H) posteriors over heights, by the forward-backward algorithm. `drift` is the spread of each step."""
    likelihood = gaussian_filter1d(np.exp(votes - votes.max(1, keepdims=True)), UNDULATION / FINE_STEP, mode="nearest")
    likelihood = np.maximum(likelihood / likelihood.max(1, keepdims=True), np.exp(-MOST_SAY))

    def sweep(order: range) -> np.ndarray:
        priors, belief = np.empty_like(likelihood), np.ones(len(FINE))
        for station in order:
            priors[station] = gaussian_filter1d(belief, drift[station] / FINE_STEP, mode="nearest")
            belief = priors[station] * likelihood[station]
            belief /= belief.sum()
        return priors

    posterior = sweep(range(len(votes))) * sweep(range(len(votes))[::-1]) * likelihood
    return posterior / posterior.sum(1, keepdims=True)

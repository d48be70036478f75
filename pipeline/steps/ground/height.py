"""What the ground says of the camera's height above it, in the reconstruction's units, all along the path.

Patches of the way ahead vote for the height at which they look the same from an earlier place.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter1d, minimum_filter1d

from footfall.pipeline.steps.camera.cameras import Geometry
from footfall.pipeline.steps.detection import BODY, Detections
from footfall.pipeline.steps.ground.level import headings
from footfall.pipeline.steps.matching import correlate
from footfall.pipeline.steps.threads import in_parallel
from footfall.pipeline.video.frames import Frames

# The unit is about a second of walking. The range runs from a car's camera to one carried at a crawl.
LOG_HEIGHTS = np.linspace(np.log(0.08), np.log(8), 130)
FINE, FINE_STEP = np.linspace(LOG_HEIGHTS[0], LOG_HEIGHTS[-1], 520, retstep=True)
STATION_SPACING = 5  # frames
BASELINES = (3, 7)  # frames. A gap in a crowd lasts for the shorter, and far ground needs the longer
LEAST_ADVANCE = 0.02  # in a frame, for corners to show their full parallax
OPEN = 0.8  # the share of the lower half of the picture that is clear where there is no crowd
PATCH_HALF_SIZE_PX = (9, 5)
PATCHES = 130
LEAST_DIP = 0.07  # ground nearer the horizon than this is too far away to help
CORRIDOR = 0.9  # its half width, in camera heights
SHARPNESS = 12.0  # turns a correlation into a log-likelihood
CHANCE_MATCH = 0.6  # a patch of somebody's coat correlates so well with something
ON_GROUND, ABOVE_GROUND = 0.2, 0.4  # shares of the patches. The rest show reflections, moving shadows and noise
INDEPENDENT = 0.25  # neighbouring patches and stations share their errors
UNDULATION = 0.04  # of the true height from station to station, as a share: neither ground nor hand is steady
MOST_SAY = 3.0  # in log-likelihood, of one station: it may be looking at the top of a hedge


@dataclass(frozen=True)
class Votes:
    """Of S stations along the path."""

    frame: np.ndarray  # (S,) half-way between the two that were compared
    likelihood: np.ndarray  # (S, H) of each height in FINE
    support: np.ndarray  # (S,) how many near corners carry the unit there
    frames: int


def vote_on_heights(frames: Frames, people: Detections, geometry: Geometry) -> Votes:
    """`geometry` is levelled."""
    stations = np.arange(min(BASELINES[-1], len(frames) - 1), len(frames), STATION_SPACING)
    ahead = headings(geometry, 0.5, 4.0)
    crowded = [people.beside(BODY, int(at), frames.size)[frames.size[1] // 2 :].mean() < OPEN for at in stations]
    earlier = np.maximum(stations - np.where(crowded, *BASELINES), 0)
    votes = in_parallel(
        lambda at, before: _vote(frames, people, geometry, (at, before), ahead[at]), stations.tolist(), earlier.tolist()
    )
    carried = geometry.support * (np.gradient(geometry.travelled) / LEAST_ADVANCE).clip(max=1) ** 2  # not by a pan
    inner = np.arange(len(frames)).clip(2, len(frames) - 4)  # support is counted over the half second round a frame
    support = minimum_filter1d(carried[inner], STATION_SPACING + 2)[stations - BASELINES[0]]
    votes = INDEPENDENT * CubicSpline(LOG_HEIGHTS, votes, axis=1)(FINE)
    likelihood = gaussian_filter1d(np.exp(votes - votes.max(1, keepdims=True)), UNDULATION / FINE_STEP, mode="nearest")
    likelihood = np.maximum(likelihood / likelihood.max(1, keepdims=True), np.exp(-MOST_SAY))
    return Votes(stations - BASELINES[0], likelihood, support, len(frames))


def _vote(
    frames: Frames, people: Detections, geometry: Geometry, pair: tuple[int, int], heading: np.ndarray
) -> np.ndarray:
    """The log-likelihood of each height, from one pair of frames."""
    frame, (half_width, half_height) = pair[0], PATCH_HALF_SIZE_PX
    width, height = frames.size
    y, x = np.mgrid[
        half_height : height - half_height : 2 * half_height, half_width : width - half_width : 2 * half_width
    ]
    clear = people.beside(BODY, frame, frames.size) & people.beside(BODY, pair[1], frames.size)
    clear &= people.beside_things(frame, frames.size)
    centres = np.stack([x, y], -1)[clear[y, x]]
    rays = geometry.rays(frame, centres)
    dip = -rays[:, 2] / np.linalg.norm(rays[:, :2], axis=1)
    centres, rays = centres[dip > LEAST_DIP], rays[dip > LEAST_DIP]
    aside = np.abs(np.cross(heading, rays)[:, 2] / rays[:, 2])
    weight = 1 / (1 + (aside / CORRIDOR) ** 2)
    images = frames.detail(frame), frames.detail(pair[1])
    contrast = np.sqrt(cv2.blur(images[0] ** 2, (2 * half_width, 2 * half_height)).clip(0))[tuple(centres.T[::-1])]
    chosen = np.argsort(-weight * np.minimum(contrast, 3.0), kind="stable")[:PATCHES]

    centre = geometry.centre[frame]
    drop = (np.exp(LOG_HEIGHTS) + centre[2])[:, None, None, None]
    correlation = correlate(
        geometry, pair, images, centres[chosen], PATCH_HALF_SIZE_PX, lambda rays: centre - drop * (rays / rays[..., 2:])
    )
    likelihood = np.exp(SHARPNESS * np.nan_to_num(correlation))
    # Something that stands on the ground votes for a smaller height. What does not move at all is the reflection of
    # something far away, or a block that the codec has not refreshed.
    heights = np.exp(LOG_HEIGHTS)[:, None]
    raised = np.cumsum(likelihood * heights, axis=0) / np.cumsum(heights, axis=0)
    unexplained = (likelihood.mean(0) + likelihood[-1]) / 2 + np.exp(SHARPNESS * CHANCE_MATCH)
    return (
        np.log(ON_GROUND * likelihood + ABOVE_GROUND * raised + (1 - ON_GROUND - ABOVE_GROUND) * unexplained)
        @ weight[chosen]
    )

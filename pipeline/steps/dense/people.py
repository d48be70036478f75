"""Placing people on the ground by the depth under their masks."""

import numpy as np
import torch

from footfall.perception import MASK_SHAPE
from footfall.pipeline.steps.dense.depth import Depth
from footfall.pipeline.steps.detection import Detections
from footfall.pipeline.steps.ground.figures import BORDER_PX
from footfall.pipeline.steps.ground.stage import Ground
from footfall.pipeline.steps.people.place import Sightings
from footfall.state.poses import turn_about_z

UPPER_BODY = 2 * MASK_SHAPE[0] // 3  # rows of a mask. Legs swing, and the ground shows between them
CHEST = np.s_[:, 6:18, 5:11]  # the part of a box that stands in for a mask
BODY_DEPTH_M = 0.4  # a point farther than this from the mask's median is on something else
SURFACE_M = 0.09  # from the side of a body that the camera sees to its middle
SPREAD_M, RANGE_SPREAD, CUT_SPREAD_M = 0.05, 0.04, 0.25
HIGHEST_M, TILT_SPREAD = 2.0, 0.03  # a body higher up is on a balcony or a hoarding


def lift_people(people: Detections, ground: Ground, depth: Depth) -> Sightings:
    pixel, depth_m = _middles(people, depth.scaled_to(ground))
    camera = ground.centre[people.frame]
    x, y, z = (ground.rays(people.frame, pixel) * depth_m[:, None]).T
    range_m, height_m = np.hypot(x, y) + SURFACE_M, z + camera[:, 2]
    stands = np.abs(height_m - HIGHEST_M / 2) < HIGHEST_M / 2 + TILT_SPREAD * range_m

    range_m, axes = np.where(stands, range_m, 0), turn_about_z(np.where(stands, np.arctan2(y, x), 0))[:, :2, :2]
    cut = (people.box[:, 0] < BORDER_PX) | (people.box[:, 2] > ground.lens.width - BORDER_PX)
    spreads = np.hypot(np.where(cut, CUT_SPREAD_M, SPREAD_M)[:, None], range_m[:, None] * [RANGE_SPREAD, 0.002])
    xy = np.where(stands[:, None], camera[:, :2] + range_m[:, None] * axes[:, :, 0], np.nan)
    return Sightings(xy, np.einsum("nia,na,nja->nij", axes, spreads**2, axes))


def _middles(people: Detections, depth: Depth) -> tuple[np.ndarray, np.ndarray]:
    """The (N, 2) pixel and (N,) depth of the middle of each upper body; NaN if no part of it has depth."""
    mask = people.mask
    if mask is None:
        mask = np.zeros((len(people.box), *MASK_SHAPE), bool)
        mask[CHEST] = True
    rows, columns = np.indices((UPPER_BODY, MASK_SHAPE[1])).reshape(2, -1)
    share = depth.tensor((np.column_stack([columns, rows]) + 0.5) / MASK_SHAPE[::-1])
    box = depth.tensor(people.box - 0.5)[:, None]
    pixels = box[..., :2] + share * (box[..., 2:] - box[..., :2])

    depth_m = depth.sample(depth.tensor(people.frame)[:, None], pixels)
    depth_m = torch.where(depth.tensor(mask[:, :UPPER_BODY]).flatten(1), depth_m, torch.nan)
    median_m = depth_m.nanmedian(1).values
    body = (depth_m - median_m[:, None]).abs() < BODY_DEPTH_M + 2 * RANGE_SPREAD * median_m[:, None]
    middle = (pixels * body[..., None]).sum(1) / body.sum(1, keepdim=True)
    return middle.cpu().numpy(), median_m.cpu().numpy()

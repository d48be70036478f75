"""A clip that is too long for one pass: overlapping windows, brought to one lens and one world."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from scipy.spatial.transform import Rotation

from footfall.perception import Views

LEAST_FRAMES = 8
OVERLAP = 0.25  # of a window


def split_into_windows(frames: int, longest: int) -> list[range]:
    """As few windows as will do, all of one length."""
    overlap = math.ceil(OVERLAP * longest)
    count = 1 if frames <= longest else math.ceil((frames - overlap) / (longest - overlap))
    length = math.ceil((frames + (count - 1) * overlap) / count)
    return [range(start, start + length) for start in np.linspace(0, frames - length, count).round().astype(int)]


def refocus(views: Views, focal_px: float) -> Views:
    """The same pictures, explained by another focal length.

    A longer lens puts everything farther along the optical axis, and needs a smaller pan or tilt to move the picture
    as far. That is exact for the depth, and true to first order for the step from one frame to the next.
    """
    stretch = focal_px / views.focal_px
    if stretch == 1:
        return views
    steps = np.einsum("tji,tj->ti", views.rotation[:-1], np.diff(views.centre, axis=0)) * [1, 1, stretch]
    turns = Rotation.from_matrix(views.rotation[:-1].transpose(0, 2, 1) @ views.rotation[1:]).as_rotvec()
    rotation, centre = [views.rotation[0]], [views.centre[0]]
    for step, turn in zip(steps, Rotation.from_rotvec(turns / [stretch, stretch, 1]).as_matrix(), strict=True):
        centre.append(centre[-1] + rotation[-1] @ step)
        rotation.append(rotation[-1] @ turn)
    return Views(views.depth_m * stretch, focal_px, np.array(rotation), np.array(centre))


def join_windows(windows: Sequence[Views], spans: Sequence[range]) -> Views:
    """Each window is laid on the one before by the frames that they share. All have an equal say in the metre."""
    if len(windows) == 1:
        return windows[0]
    first, frames = windows[0], spans[-1].stop
    depth = first.depth_m.new_empty((frames, *first.depth_m.shape[1:]))
    rotation, centre = np.empty((frames, 3, 3)), np.empty((frames, 3))
    filled = spans[0].stop
    depth[:filled], rotation[:filled], centre[:filled] = first.depth_m, first.rotation, first.centre

    scales = [1.0]
    for window, (before, span) in zip(windows[1:], pairwise(spans), strict=True):
        old, shared = slice(span.start, before.stop), before.stop - span.start
        # A walk is nearly a straight line, so its centres alone fix neither the roll nor, when it is slow, the scale.
        scale = float(torch.nanmedian((depth[old] / window.depth_m[:shared])[:, ::4, ::4]).nan_to_num(1.0))
        turn = Rotation.from_matrix(rotation[old] @ window.rotation[:shared].transpose(0, 2, 1)).mean().as_matrix()
        moved = scale * window.centre @ turn.T
        moved += (centre[old] - moved[:shared]).mean(0)
        # A window is least sure at its ends, so the seam goes in the middle of the overlap.
        own, new = slice(shared // 2, None), slice(span.start + shared // 2, span.stop)
        depth[new], rotation[new], centre[new] = scale * window.depth_m[own], turn @ window.rotation[own], moved[own]
        scales.append(scale)
    metre = float(np.exp(-np.log(scales).mean()))
    return Views(depth * metre, first.focal_px, rotation, centre * metre)

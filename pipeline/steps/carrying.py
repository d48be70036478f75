"""Carrying boxes by optical flow to the frames that the detector did not see."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, pairwise

import numpy as np
from scipy.optimize import linear_sum_assignment

from footfall.perception import Found
from footfall.pipeline.steps.camera.features import flow
from footfall.pipeline.steps.threads import in_parallel
from footfall.state.boxes import iou

STEP = 2  # frames from one set of boxes to the next
POINTS = np.array([[x, y] for x in (0.35, 0.5, 0.65) for y in (0.15, 0.3, 0.45, 0.6)])  # in shares of a box
SCATTER = 0.1  # of a box's height: points that part ways by more have lost their person
BORDER_PX = 3  # an edge so near the picture's is not the person's, and stays there
SAME_PERSON_IOU = 0.3
SURE = 0.9
MOST_LOST = 0.06  # of the picture. Those who pass close change too fast for flow
PLAIN_SCORE = 0.97  # somebody whom only one look found is carried on if they are so plain

type Detect = Callable[[list[int]], list[Found]]


@dataclass(frozen=True)
class _Gap:
    """The boxes of two looks, people first and then things, each followed to the other. NaN once one is lost."""

    frames: list[int]  # (K,) from the first look to the second
    onward: np.ndarray  # (K, N, 4) the first look's
    back: np.ndarray  # (K, M, 4) the second's
    pairs: tuple[np.ndarray, np.ndarray]  # the rows in each look of those who are in both


def carry_boxes(greys: Sequence[np.ndarray], looks: dict[int, Found], look_at: Detect) -> dict[int, Found]:
    """What the detector found, by frame, and the same people in every second frame between.

    Where flow loses somebody who is near, the detector looks again.
    """
    bridge = cache(lambda span: _bridge(greys, looks, *span))
    while True:
        spans = [(start, stop) for start, stop in pairwise(sorted(looks)) if stop - start >= 2 * STEP]
        gaps = in_parallel(bridge, spans)
        lost = [_lost_px(looks, gap) / greys[0].size for gap in gaps]
        if not (
            again := [gap.frames[each.argmax()] for gap, each in zip(gaps, lost, strict=True) if each.max() > MOST_LOST]
        ):
            break
        looks = looks | dict(zip(again, look_at(again), strict=True))
    real = {frame: each.score > PLAIN_SCORE for frame, each in looks.items()}
    for span, gap in zip(spans, gaps, strict=True):
        for frame, rows in zip(span, gap.pairs, strict=True):
            real[frame][rows] = True
    return looks | {
        frame: _between(looks, real, gap, index, greys[0].shape[::-1])
        for gap in gaps
        for index, frame in enumerate(gap.frames[1:-1], 1)
    }


def _bridge(greys: Sequence[np.ndarray], looks: dict[int, Found], start: int, stop: int) -> _Gap:
    frames, first, second = [*range(start, stop - STEP + 1, STEP), stop], looks[start], looks[stop]
    images = [greys[frame] for frame in frames]
    onward, back = _follow(images, first), _follow(images[::-1], second)[::-1]
    ways = _held(onward)[:, : len(first.box)], _held(back[::-1])[::-1, : len(second.box)]
    overlap = np.nan_to_num(np.mean(list(map(iou, *ways, strict=True)), 0)) * np.sqrt(
        np.outer(first.score, second.score)
    )
    rows, columns = linear_sum_assignment(overlap**2, maximize=True)
    same = overlap[rows, columns] > SAME_PERSON_IOU
    return _Gap(frames, onward, back, (rows[same], columns[same]))


def _lost_px(looks: dict[int, Found], gap: _Gap) -> np.ndarray:
    """(K,) the area of the sure boxes that neither flow nor the other look accounts for, in the frames next to them."""
    lost = np.zeros(len(gap.frames))
    for end, step, path, paired in ((0, 1, gap.onward, gap.pairs[0]), (-1, -2, gap.back, gap.pairs[1])):
        look = looks[gap.frames[end]]
        gone = np.isnan(path[step, : len(look.box), 0]) & (look.score > SURE)
        gone[paired] = False
        lost[step] += (look.box[gone, 2:] - look.box[gone, :2]).prod(1).sum()
    return lost


def _follow(images: Sequence[np.ndarray], look: Found) -> np.ndarray:
    boxes = look.box if look.things is None else np.vstack([look.box, look.things])
    path = np.full((len(images), len(boxes), 4), np.nan, np.float32)
    path[0] = boxes
    for index, (before, after) in enumerate(pairwise(images)):
        if (held := np.isfinite(path[index, :, 0])).any():
            path[index + 1, held] = _moved(before, after, path[index, held])
    return path


def _held(path: np.ndarray) -> np.ndarray:
    """A box that is lost stays where it was."""
    return np.array(list(accumulate(path, lambda before, now: np.where(np.isnan(now), before, now))))


def _moved(before: np.ndarray, after: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Each box shifts and grows as most of the points on its head and trunk do."""
    picture = np.array([0, 0, *before.shape[::-1]])
    corner, far_corner = np.hsplit(boxes.clip(0, np.tile(picture[2:], 2)), 2)
    extent = far_corner - corner
    here = (corner[:, None] + POINTS * extent[:, None]).astype(np.float32)
    there = flow(before, after, here.reshape(-1, 2), levels=4)[0].reshape(here.shape)
    one, other = np.triu_indices(len(POINTS), 1)
    was, now = (np.linalg.norm(each[:, one] - each[:, other], axis=-1) + 1 for each in (here, there))
    growth = np.median(now / was, axis=1).clip(0.8, 1.25)[:, None, None]
    shift = np.median(there - growth * here, axis=1, keepdims=True)
    scatter = np.median(np.linalg.norm(there - growth * here - shift, axis=-1), axis=1)
    moved = np.where(abs(boxes - picture) < BORDER_PX, boxes, (growth * boxes.reshape(-1, 2, 2) + shift).reshape(-1, 4))
    lost = (scatter > SCATTER * extent[:, 1] + 1) | (extent < 2).any(1)
    return np.where(lost[:, None], np.nan, moved)


def _between(
    looks: dict[int, Found], real: dict[int, np.ndarray], gap: _Gap, index: int, size: tuple[int, ...]
) -> Found:
    start, stop = gap.frames[0], gap.frames[-1]
    share, (was, now) = (gap.frames[index] - start) / (stop - start), gap.pairs
    first, second, onward, back = looks[start], looks[stop], gap.onward[index], gap.back[index]
    # Each way is bent to end on the other look's box. Where flow has failed both, a straight line must do.
    ways = [
        onward[was] + share * (second.box[now] - gap.onward[-1, was]),
        back[now] + (1 - share) * (first.box[was] - gap.back[0, now]),
    ]
    staying = np.ma.masked_invalid(ways).mean(0).filled((1 - share) * first.box[was] + share * second.box[now])
    leaving, coming = np.setdiff1d(np.flatnonzero(real[start]), was), np.setdiff1d(np.flatnonzero(real[stop]), now)
    box = np.vstack([staying, onward[leaving], back[coming]]).clip(0, np.tile(size, 2)).astype(np.float32)
    shows = (box[:, 2:] > box[:, :2] + 2).all(1)

    rows = np.concatenate([was if share <= 0.5 else len(first.box) + now, leaving, len(first.box) + coming])[shows]
    columns = {name: np.concatenate([each, second.columns[name]])[rows] for name, each in first.columns.items()}
    nearer, moved = (first, onward) if share <= 0.5 else (second, back)
    if (things := nearer.things) is not None:
        things = np.where(np.isnan(moved[len(nearer.box) :]), things, moved[len(nearer.box) :])
    return Found(**columns | {"box": box[shows]}, things=things)

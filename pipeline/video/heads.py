"""Where tracked people's heads are in a frame, and blurring them."""

import cv2
import numpy as np

from footfall.schemas import People

REACH_FRAMES = 5  # how long before a track's first box and after its last a head is still blurred
HEAD_SHARE = 0.25  # of a whole person's height; a head is about 0.13
MARGIN = 0.15  # of a box's width
DRIFT = 0.05  # more margin for each frame to the nearest box
CELLS = 4  # across a blurred box's shorter side


def head_boxes(people: People, frame: int) -> np.ndarray:
    """(N, 4) generous boxes, in the pixels of the upright source. People are not looked for in every frame."""
    boxed = ~np.isnan(people.box[:, 0])
    heads = []
    for track in np.unique(people.track_id[boxed]):
        rows = np.flatnonzero(boxed & (people.track_id == track))
        rows = rows[people.frame[rows].argsort()]
        seen = people.frame[rows]
        if seen[0] - REACH_FRAMES <= frame <= seen[-1] + REACH_FRAMES:
            left, top, right, bottom = (np.interp(frame, seen, side) for side in people.box[rows].T)
            width = right - left
            margin = width * (MARGIN + DRIFT * min(np.abs(seen - frame).min(), REACH_FRAMES))
            # The picture's edge cuts off the legs of somebody near, so their width says more than their height.
            depth = max(HEAD_SHARE * (bottom - top), 0.8 * width)
            heads.append((left - margin, top - margin, right + margin, top + depth + margin))
    return np.reshape(heads, (-1, 4))


def blur(image: np.ndarray, boxes: np.ndarray) -> None:
    """In place. Each box is shrunk to a few cells and enlarged again, so its detail is gone and not just spread."""
    corners = np.hstack([np.floor(boxes[:, :2]), np.ceil(boxes[:, 2:])]).clip(0).astype(int)
    for left, top, right, bottom in corners:
        region = image[top:bottom, left:right]
        if region.size:
            cell_px = max(min(right - left, bottom - top) / CELLS, 2)
            size = region.shape[1::-1]
            coarse = cv2.resize(region, [max(round(side / cell_px), 1) for side in size], interpolation=cv2.INTER_AREA)
            region[:] = cv2.resize(coarse, size, interpolation=cv2.INTER_LINEAR)

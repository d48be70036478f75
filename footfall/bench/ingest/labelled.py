"""Episodes against the labels of public sets: ETH Sunnyday (MOT15), MOT16-11 and KITTI odometry."""

from pathlib import Path

import numpy as np

from footfall.pipeline.rendered.measures import Labels, align, idf1, match
from footfall.schemas import Episode

NEAR_M = 10.0
SUNNYDAY_FPS, MOT16_FPS = 14, 30
MOT16_SCALE = 2 / 3  # its labels are for 1080p, and the video is 720p
PEDESTRIAN = 1


def _labels(table: np.ndarray, fps: float, scale: float = 1.0) -> Labels:
    corner = table[:, 2:4] - 1  # MOTChallenge counts pixels from 1
    return Labels((table[:, 0] - 1) / fps, table[:, 1].astype(int), scale * np.hstack([corner, corner + table[:, 4:6]]))


def score_sunnyday(episode: Episode, truth: Path) -> dict[str, float]:
    table = np.loadtxt(truth, delimiter=",")
    labels, feet = _labels(table, SUNNYDAY_FPS), table[:, 7:10] - table[:, 7:10].mean(0)
    axes = np.linalg.svd(feet, full_matrices=False)[2]
    true_xy = feet @ np.array([axes[0], np.cross(axes[2] * np.sign(axes[2, 2]), axes[0])]).T

    matches, people = match(episode, labels), episode.people
    range_m = np.linalg.norm(people.xy - episode.walker.xy[people.frame], axis=1)
    paired, looked = matches.label_row >= 0, matches.label_frame >= 0
    # The labels do not give the camera, so the walker is carried into their world to tell which of them are near.
    near = paired & (range_m[matches.label_row] < NEAR_M)
    walker_xy = episode.walker.xy[matches.label_frame]
    near = looked & (
        np.linalg.norm(true_xy - _carried(walker_xy, people.xy[matches.label_row[near]], true_xy[near]), axis=1)
        < NEAR_M
    )
    fitted, scale = align(people.xy[matches.label_row[near & paired]], true_xy[near & paired], scaling=False)
    return {
        "median_error_m": float(np.median(np.linalg.norm(fitted - true_xy[near & paired], axis=1))),
        "scale_error": scale - 1,
        "coverage": float(paired[near].mean()),
        "idf1": idf1(episode, labels, matches, near, range_m < NEAR_M),
    }


def _carried(points: np.ndarray, mine: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """Points under the similarity that takes `mine` to `theirs`."""
    similarity = np.polynomial.polynomial.polyfit(mine @ [1, 1j], theirs @ [1, 1j], 1)
    moved = np.polynomial.polynomial.polyval(points @ [1, 1j], similarity)
    return np.column_stack([moved.real, moved.imag])


def score_mot16(episode: Episode, truth: Path) -> dict[str, float]:
    table = np.loadtxt(truth, delimiter=",")
    labels = _labels(table, MOT16_FPS, MOT16_SCALE)
    matches = match(episode, labels)
    counted = (table[:, 6] == 1) & (table[:, 7] == PEDESTRIAN) & (table[:, 8] >= 0.5) & (table[:, 5] >= 100)
    tall = episode.people.box[:, 3] - episode.people.box[:, 1] >= 100 * MOT16_SCALE
    return {
        "coverage": float((matches.label_row[counted & (matches.label_frame >= 0)] >= 0).mean()),
        "idf1": idf1(episode, labels, matches, counted, tall),
    }


def score_kitti(episode: Episode, focal_px: float, poses: Path, calibration: Path) -> dict[str, float]:
    assert episode.walker.world_from_camera is not None
    truth = np.loadtxt(poses).reshape(-1, 3, 4)[np.round(10 * episode.walker.source_time_s).astype(int), :, 3]
    fitted, _ = align(episode.walker.world_from_camera[:, :3, 3], truth, scaling=True)
    length_m = np.linalg.norm(np.diff(truth, axis=0), axis=1).sum()
    return {
        "path_error": float(np.sqrt(((fitted - truth) ** 2).sum(1).mean()) / length_m),
        "focal_error": float(focal_px / np.loadtxt(calibration)[0, 0] - 1),
    }

"""The measures that the accuracy benchmark is made of."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from footfall.schemas import Episode
from footfall.state.boxes import iou

SAME_BOX_IOU = 0.5


def align(points: np.ndarray, truth: np.ndarray, scaling: bool) -> tuple[np.ndarray, float]:
    """(N, D) points moved onto their truth by least squares, and how much too large they are (Umeyama's method)."""
    mine, theirs = points - points.mean(0), truth - truth.mean(0)
    left, strengths, right = np.linalg.svd(theirs.T @ mine)
    mirror = np.append(np.ones(len(strengths) - 1), np.linalg.det(left @ right))
    shrink = strengths @ mirror / (mine**2).sum()
    return (shrink if scaling else 1) * mine @ (left * mirror @ right).T + truth.mean(0), float(1 / shrink)


@dataclass(frozen=True)
class Labels:
    time_s: np.ndarray  # (L,)
    identity: np.ndarray  # (L,)
    box: np.ndarray  # (L, 4)


@dataclass(frozen=True)
class Matches:
    """An episode's boxes against labels, in the frames that the detector looked at."""

    label_frame: np.ndarray  # (L,) the episode's frame; -1 for a label in a frame that was not looked at
    label_row: np.ndarray  # (L,) the row of the episode's people; -1 if unmatched
    overlapping: np.ndarray  # (K, 2) every label and row that overlap enough, whether or not they were paired


def match(episode: Episode, labels: Labels) -> Matches:
    people = episode.people
    label_frame, label_row, overlapping = np.full(len(labels.box), -1), np.full(len(labels.box), -1), []
    seen = np.unique(people.frame[people.observed])
    # Frames in which nobody was found count too.
    for frame in range(0, episode.frames, int(np.gcd.reduce(seen)) or 1):
        theirs = np.flatnonzero(np.abs(labels.time_s - episode.walker.source_time_s[frame]) < 0.01)
        mine = np.flatnonzero(people.observed & (people.frame == frame))
        overlap = iou(labels.box[theirs], people.box[mine])
        same = overlap >= SAME_BOX_IOU
        i, j = linear_sum_assignment(overlap * same, maximize=True)
        label_frame[theirs], label_row[theirs[i[same[i, j]]]] = frame, mine[j[same[i, j]]]
        overlapping.append(np.column_stack([theirs[same.nonzero()[0]], mine[same.nonzero()[1]]]))
    return Matches(label_frame, label_row, np.concatenate(overlapping))


def idf1(episode: Episode, labels: Labels, matches: Matches, counted: np.ndarray, rows_in_scope: np.ndarray) -> float:
    """Ristani's IDF1 over the counted labels, against the rows that match one, or match none and are in scope."""
    counted = counted & (matches.label_frame >= 0)
    rows = rows_in_scope & episode.people.observed
    paired = matches.label_row >= 0
    rows[matches.label_row[paired]] = counted[paired]
    label, row = matches.overlapping[counted[matches.overlapping[:, 0]] & rows[matches.overlapping[:, 1]]].T
    together = np.zeros((labels.identity.max() + 1, episode.people.track_id.max() + 1))
    np.add.at(together, (labels.identity[label], episode.people.track_id[row]), 1)
    return float(2 * together[linear_sum_assignment(together, maximize=True)].sum() / (counted.sum() + rows.sum()))

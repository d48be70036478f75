"""Tracks on the ground: tracklets are cut where they jump, joined across gaps, and smoothed both ways in time."""

from dataclasses import dataclass
from itertools import compress

import numpy as np

from footfall.pipeline.settings import Tracking
from footfall.pipeline.steps.dense.lives import MOST_MISSED, paper_lives
from footfall.pipeline.steps.detection import Detections
from footfall.pipeline.steps.ground.link import Links
from footfall.pipeline.steps.ground.stage import Ground
from footfall.pipeline.steps.map.fusion import Map
from footfall.pipeline.steps.people.phantoms import find_doubles, find_walled_off
from footfall.pipeline.steps.people.place import Sightings
from footfall.pipeline.steps.results import Result
from footfall.state.track_filter import TrackFilter, motion, smooth_track

JUMP = 4.0  # standard deviations
SURE_SCORE = 0.85
LEAST_SIGHTINGS = 3
LONGEST_GAP_S = 3.0
LASTING_RANGE_ERROR = 0.06  # as a share: a wrong stature moves a whole tracklet, and smoothing cannot see that
COLOUR_WEIGHT = 30.0  # nats for each unit by which the colours of two pieces differ
DEAREST_JOIN = 2.0  # nats
COAST_FRAMES = 8  # somebody who walks out of the picture is still beside the walker for a moment
NEAR_M = 10.0
FASTEST_M_S = 9.0  # a bicycle in town; anything faster is not one person


@dataclass(frozen=True)
class Tracks(Result):
    """R rows: one for each track in each frame of its life."""

    frame: np.ndarray  # (R,)
    track: np.ndarray  # (R,)
    state: np.ndarray  # (R, 4) x, y, vx, vy
    detection: np.ndarray  # (R,) the row of `Detections`; -1 where filled in
    rider: np.ndarray  # (R,)


@dataclass(frozen=True)
class Piece:
    """A run of detections that are of one person, and the smoothed state at each end of it."""

    rows: np.ndarray
    time_s: np.ndarray  # (2,)
    state: np.ndarray  # (2, 4)
    covariance: np.ndarray  # (2, 4, 4)
    colour: np.ndarray  # (2, C)


def track_people(
    people: Detections, links: Links, sightings: Sightings, ground: Ground, ground_map: Map, settings: Tracking
) -> Tracks:
    tracker = _Tracker(people, sightings, ground)
    usable = tracker.range_m < settings.track_range_m
    runs = [
        np.flatnonzero(usable & (links.tracklet == each)) for each in np.unique(links.tracklet[links.tracklet >= 0])
    ]
    runs += list(np.flatnonzero(usable & (links.tracklet < 0) & (people.score > SURE_SCORE))[:, None])
    pieces = [tracker.piece(rows) for run in runs if len(run) for rows in tracker.cut_at_jumps(run)]
    # Short gaps first: each join makes the ends of the pieces surer for the next.
    for gap_s in (0.25, 0.25, 0.65, 1.5, LONGEST_GAP_S):
        pieces = tracker.join(pieces, gap_s)

    by_paper = settings.track_rule == "paper"
    if by_paper:
        born = [rows for piece in pieces for rows in paper_lives(people, piece.rows)]
    else:
        born = [piece.rows for piece in pieces if (people.score[piece.rows] > SURE_SCORE).sum() >= LEAST_SIGHTINGS]
    born.sort(key=min)
    phantom = find_doubles(people, born) | find_walled_off(people, sightings.xy, born, ground, ground_map)
    lives = [tracker.life(rows, MOST_MISSED if by_paper else tracker.coast(rows)) for rows in compress(born, ~phantom)]
    lives = [life for life in lives if np.linalg.norm(life[1][:, 2:], axis=1).max() < FASTEST_M_S]
    empty = (np.empty(0, int), np.empty((0, 4)), np.empty(0, int), np.empty(0, bool))
    frame, state, detection, rider = map(np.concatenate, zip(empty, *lives, strict=True))
    track = np.repeat(np.arange(len(lives)), [len(life[0]) for life in lives])
    near = np.linalg.norm(state[:, :2] - ground.centre[frame, :2], axis=1) < NEAR_M
    measurements = {"people_near": len(np.unique(track[near])), "people_per_frame": near.sum() / len(ground.time_s)}
    return Tracks(frame, track, state, detection, rider, measurements=measurements)


class _Tracker:
    def __init__(self, people: Detections, sightings: Sightings, ground: Ground) -> None:
        self.people, self.xy, self.covariance, self.ground = people, sightings.xy, sightings.covariance, ground
        self.time_s = ground.time_s[people.frame]
        self.offset = sightings.xy - ground.centre[people.frame, :2]
        self.range_m = np.linalg.norm(self.offset, axis=1)

    def cut_at_jumps(self, rows: np.ndarray) -> list[np.ndarray]:
        """Where a sighting is not where the person could be, the image tracker has switched to somebody else."""
        cuts, track = [], TrackFilter(self.xy[rows[0]], self.covariance[rows[0]])
        for index, row in enumerate(rows[1:], 1):
            track.predict(self.time_s[row] - self.time_s[rows[index - 1]])
            if track.surprise(self.xy[row], self.covariance[row]) > JUMP:
                cuts.append(index)
                track = TrackFilter(self.xy[row], self.covariance[row])
            else:
                track.update(self.xy[row], self.covariance[row])
        return np.split(rows, cuts)

    def piece(self, rows: np.ndarray) -> Piece:
        ends = [0, -1]
        states, covariances = smooth_track(self.time_s[rows], self.xy[rows], self.covariance[rows])
        lasting = LASTING_RANGE_ERROR * np.pad(self.offset[rows[ends]], ((0, 0), (0, 2)))
        colour = np.array([self.people.colour[part].astype(float).mean(0) for part in (rows[:6], rows[-6:])])
        covariance = covariances[ends] + lasting[:, :, None] * lasting[:, None]
        return Piece(
            rows, self.time_s[rows[ends]], states[ends], covariance, colour / np.linalg.norm(colour, axis=1)[:, None]
        )

    def join(self, pieces: list[Piece], longest_gap_s: float) -> list[Piece]:
        """Join ends to starts, the likeliest pairs first."""
        if not pieces:
            return []
        time_s, state, covariance, colour = (
            np.array([getattr(piece, name) for piece in pieces]) for name in ("time_s", "state", "covariance", "colour")
        )
        gap_s = time_s[None, :, 0] - time_s[:, None, 1]
        old, new = np.nonzero((gap_s > 0) & (gap_s <= longest_gap_s))
        transition, noise = motion(gap_s[old, new])
        miss = state[new, 0] - np.einsum("nij,nj->ni", transition, state[old, 1])
        doubt = transition @ covariance[old, 1] @ transition.transpose(0, 2, 1) + noise + covariance[new, 0]
        cost = (np.einsum("ni,nij,nj->n", miss, np.linalg.inv(doubt), miss) + np.linalg.slogdet(doubt)[1]) / 2
        cost += COLOUR_WEIGHT * (1 - np.einsum("nc,nc->n", colour[old, 1], colour[new, 0]))

        following: dict[int, int] = {}
        followers: set[int] = set()
        for pair in np.argsort(cost, kind="stable")[: (cost < DEAREST_JOIN).sum()]:
            if old[pair] not in following and new[pair] not in followers:
                following[old[pair]] = new[pair]
                followers.add(new[pair])
        joined = []
        for first in sorted(set(range(len(pieces))) - followers):
            chain = [first]
            while chain[-1] in following:
                chain.append(following[chain[-1]])
            rows = np.concatenate([pieces[index].rows for index in chain])
            joined.append(self.piece(rows) if len(chain) > 1 else pieces[first])
        return joined

    def coast(self, rows: np.ndarray) -> int:
        """For how many frames a track outlives its last detection."""
        left, _, right, _ = self.people.box[rows[-1]]
        walks_out = min(left, self.ground.lens.width - right) < (right - left) / 2
        return COAST_FRAMES if walks_out else 1

    def life(self, rows: np.ndarray, coast_frames: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The frames of a track, its state and detection in each, and whether it rides."""
        seen = self.people.frame[rows]
        frames = np.arange(seen[0], min(seen[-1] + 1 + coast_frames, len(self.ground.time_s)))
        detection = np.full(len(frames), -1)
        detection[seen - seen[0]] = rows
        xy = np.where(detection[:, None] >= 0, self.xy[detection], np.nan)
        covariance = self.covariance[detection]
        states, _ = smooth_track(self.ground.time_s[frames], xy, covariance)
        # Once more, trusting less the sightings that disagreed: boxes that took in a neighbour, or lost their legs.
        miss = np.nan_to_num(xy - states[:, :2])
        surprise = np.einsum("ni,nij,nj->n", miss, np.linalg.inv(covariance), miss)
        states, _ = smooth_track(
            self.ground.time_s[frames], xy, covariance * np.maximum(1, surprise / 2)[:, None, None]
        )
        return frames, states, detection, np.full(len(frames), self.people.rider[rows].mean() > 0.3)

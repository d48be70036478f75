"""People, from the clusters of one sweep after another."""

import math
from collections import deque
from itertools import count

import numpy as np

from footfall.robot.sensing.clusters import find_clusters
from footfall.robot.sensing.motion import MOVED_M, Sighting, has_moved
from footfall.robot.sensing.nearness import matches
from footfall.robot.sensing.sweep import Sweep
from footfall.schemas.ground_map import Grid
from footfall.state.track_filter import TrackFilter

MATCH_M, CANDIDATE_MATCH_M = 0.6, 0.45  # from where it is expected. So a person wins a close call
AGREE_M = 0.6  # between the camera's person and a cluster
STILL_S = 4.0  # after which something that only its motion made a person is one no more
MEMORY_S = 1.5  # of a candidate's sightings
COAST_S, CANDIDATE_COAST_S = 0.85, 0.35  # without a sighting. At 10 Hz a track dies at its 9th miss, as in the paper
WHOLE, PARTIAL = (sigma_m**2 * np.eye(2) for sigma_m in (0.03, 0.1))


class Track:
    """A candidate, which only remembers its sightings, until it is born as a person and gets a filter."""

    def __init__(self, number: int, first: Sighting) -> None:
        self.number, self.sightings = number, deque([first], maxlen=64)
        self.filter: TrackFilter | None = None
        self.seen_by_camera, self._last_move = False, first

    @property
    def xy(self) -> np.ndarray:
        return self.filter.state[:2] if self.filter else self.sightings[-1].centre

    def add(self, sighting: Sighting) -> None:
        self.sightings.append(sighting)
        while sighting.sweep.time_s - self.sightings[0].sweep.time_s > MEMORY_S:
            self.sightings.popleft()
        if (
            math.dist(sighting.centre, self._last_move.centre) > 2 * MOVED_M
            and self.filter
            and has_moved(self.sightings)
        ):
            self._last_move = sighting
        if not self.seen_by_camera and sighting.sweep.time_s - self._last_move.sweep.time_s > STILL_S:
            self.filter = None  # it may be a post that a track strayed to, and the map takes it over
        if self.filter:
            self.filter.update(sighting.centre, sighting.covariance)

    def be_born(self, now_s: float) -> None:
        first, *later = self.sightings
        self._last_move = self.sightings[-1]
        self.filter, time_s = TrackFilter(first.centre, first.covariance), first.sweep.time_s
        for sighting in later:
            self.filter.predict(sighting.sweep.time_s - time_s)
            self.filter.update(sighting.centre, sighting.covariance)
            time_s = sighting.sweep.time_s
        self.filter.predict(now_s - time_s)


class Tracker:
    def __init__(self, moving_is_person: bool) -> None:
        self._moving_is_person, self._numbers = moving_is_person, count()
        self._tracks: list[Track] = []
        self._time_s = -math.inf

    def people(self) -> tuple[np.ndarray, np.ndarray]:
        """(P,) numbers and (P, 4) states, at the time of the last sweep."""
        born = {track.number: track.filter.state for track in self._tracks if track.filter}
        return np.array(list(born), int), np.array(list(born.values())).reshape(-1, 4)

    def update(self, sweep: Sweep, known: Grid) -> np.ndarray:
        """Returns which of the beams ended on a person."""
        self._advance(sweep.time_s)
        clusters = find_clusters(sweep, self.people()[1][:, :2], known)
        sightings = [
            Sighting(sweep, centre, outline, WHOLE if whole else PARTIAL)
            for centre, outline, whole in zip(*clusters[1:], strict=True)
        ]
        is_person, free = np.zeros(len(sightings) + 1, bool), np.ones(len(sightings), bool)  # the last is for noise
        reach_m = [MATCH_M if track.filter else CANDIDATE_MATCH_M for track in self._tracks]
        for index, cluster in matches([track.xy for track in self._tracks], clusters.centre, reach_m):
            track = self._tracks[index]
            track.add(sightings[cluster])
            if not track.filter and self._moving_is_person and has_moved(track.sightings):
                track.be_born(self._time_s)
            is_person[cluster], free[cluster] = bool(track.filter), False
        self._tracks += [Track(next(self._numbers), sightings[cluster]) for cluster in np.flatnonzero(free)]
        return is_person[clusters.of_beam]

    def confirm(self, time_s: float, people: np.ndarray) -> None:
        """The camera saw (P, 2) people at a time. The candidates that were there then are born."""
        then = [min(track.sightings, key=lambda each: abs(each.sweep.time_s - time_s)) for track in self._tracks]
        for index, _ in matches([sighting.centre for sighting in then], people, AGREE_M):
            self._tracks[index].seen_by_camera = True
            if not self._tracks[index].filter:
                self._tracks[index].be_born(self._time_s)

    def _advance(self, time_s: float) -> None:
        self._tracks = [
            track
            for track in self._tracks
            if 0 <= time_s - track.sightings[-1].sweep.time_s <= (COAST_S if track.filter else CANDIDATE_COAST_S)
        ]
        for track in self._tracks:
            if track.filter:
                track.filter.predict(time_s - self._time_s)
        self._time_s = time_s

"""The sequence of tasks, and the bounded working set of episodes behind it.

The sequence follows from the source, the settings and the seed. Environments take its tasks in turn, so the number of
environments changes who plays a task, and never what the task is.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import count

import numpy as np

from .chance import key_of
from .errors import SetupError
from .pool import Pool, joined
from .settings import Settings
from .source import Source
from .tasks import Stage
from .world import TASK

MOST_BYTES = 128 * 2**20  # a working set of large maps holds fewer episodes


class Dealer:
    """once: end after one task from each episode, in the order of storage.

    left_out: why each clip that has had its turn gave no task, by its index in the source.
    """

    def __init__(self, source: Source, settings: Settings, seed: int, once: bool = False) -> None:
        self._source, self._settings, self._seed, self._once = source, settings, seed, once
        self._record = settings.as_record()
        self._stages: dict[int, Stage] = {}
        self._working_set: list[int] = []
        self._pooled = np.empty(0, np.int64)
        self._waiting = np.empty(0, TASK)
        self._hands = self._all_hands()
        self.left_out: dict[int, str] = {}

    def deal(self, wanted: int) -> np.ndarray:
        """The next tasks. There are fewer than wanted only at the end of a sequence that runs once."""
        while len(self._waiting) < wanted and (hand := next(self._hands, None)) is not None:
            self._waiting = np.concatenate([self._waiting, hand])
        dealt, self._waiting = self._waiting[:wanted], self._waiting[wanted:]
        dealt["episode"] = -1
        return dealt

    def seat(self, tasks: np.ndarray) -> Pool | None:
        """Points all tasks in play at their episodes. Returns a new pool if the last one lacks any of them."""
        pool, new = None, np.flatnonzero(tasks["episode"] < 0)
        clips = tasks["clip"][new]
        places = np.searchsorted(self._pooled, clips)
        if (places == len(self._pooled)).any() or (self._pooled[places] != clips).any():
            self._pooled = np.unique(np.concatenate([tasks["clip"], self._waiting["clip"], self._working_set]))
            self._stages = {clip: self._stages[clip] for clip in self._pooled.tolist()}
            pool = joined([stage.pool for stage in self._stages.values()])
            new, places = np.arange(len(tasks)), np.searchsorted(self._pooled, tasks["clip"])
        tasks["episode"][new] = places
        return pool

    def _all_hands(self) -> Iterator[np.ndarray]:
        """The tasks of one working set after another."""
        for epoch in range(1) if self._once else count():
            shuffle = None if self._once else np.random.default_rng([self._seed, epoch])
            hand, size, total = dict[int, np.ndarray](), 0, 0
            for turn, clip in enumerate(self._source.order(shuffle), 1):
                if len(tasks := self._tasks_of(clip, epoch)):
                    hand[clip] = tasks
                    size += sum(array.nbytes for array in self._stages[clip].pool)
                full = len(hand) == self._settings.working_set or size >= MOST_BYTES
                if full or (hand and turn == len(self._source.clips)):
                    self._working_set = list(hand)
                    yield _interleaved(list(hand.values()), shuffle)
                    hand, size, total = {}, 0, total + 1
            if not total and not self._once:
                raise self.nothing_to_play()

    def nothing_to_play(self) -> SetupError:
        causes = ", ".join(f"{number} {cause}" for cause, number in Counter(self.left_out.values()).most_common())
        return SetupError(f"no episode has a valid start and goal ({causes})")

    def _tasks_of(self, clip: int, epoch: int) -> np.ndarray:
        entry = self._source.clips[clip]
        stage = self._stages.get(clip) or Stage(entry.read(), self._settings)
        key, replays = key_of(self._seed, entry.clip_id, epoch), 1 if self._once else self._settings.replays
        tasks, flaw = stage.tasks(key, replays, self._record)
        if len(tasks):
            self._stages[clip] = stage
            self.left_out.pop(clip, None)
        else:
            self.left_out[clip] = flaw.name.lower()
        tasks["clip"] = clip
        return tasks


def _interleaved(tasks: list[np.ndarray], shuffle: np.random.Generator | None) -> np.ndarray:
    """Every episode's first task, then every one's second, and so on."""
    rounds = np.concatenate([np.arange(len(each), dtype=float) for each in tasks])
    if shuffle is not None:
        rounds += shuffle.random(len(rounds))
    return np.concatenate(tasks)[np.argsort(rounds, kind="stable")]

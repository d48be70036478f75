"""The sequence of tasks, and the bounded working set of episodes behind it.

The sequence follows from the source, the settings and the seed. Environments take its tasks in turn, so the number of
environments changes who plays a task, and never what the task is.
"""

from collections import Counter

import numpy as np

from footfall.errors import GoneError, SetupError
from footfall.sim.core.chance import key_of
from footfall.sim.core.pool import Pool, joined
from footfall.sim.core.world import TASK
from footfall.sim.settings import Settings
from footfall.sim.source import Source
from footfall.sim.tasks.playable import Playable

MOST_BYTES = 128 * 2**20  # a working set of large maps holds fewer episodes


class TaskSequence:
    """once: end after so many tasks from each episode, in the order of storage.

    left_out: why each clip that has had its turn gave no task, by its index in the source.
    """

    def __init__(self, source: Source, settings: Settings, seed: int, once: int = 0) -> None:
        self._source, self._settings, self._seed, self._once = source, settings, seed, int(once)
        self._record = settings.as_record()
        self._playables: dict[int, Playable] = {}
        self._working_set: list[int] = []
        self._pooled = np.empty(0, np.int64)
        self._waiting = np.empty(0, TASK)
        self._epoch, self._turn, self._sets, self._order = -1, 0, 0, list[int]()
        self._shuffle: np.random.Generator | None = None
        self.left_out: dict[int, str] = {}

    def take(self, wanted: int) -> np.ndarray:
        """The next tasks. There are fewer than wanted only at the end of a sequence that runs once."""
        while len(self._waiting) < wanted and (more := self._next_set()) is not None:
            self._waiting = np.concatenate([self._waiting, more])
        taken, self._waiting = self._waiting[:wanted], self._waiting[wanted:]
        taken["episode"] = -1
        return taken

    def load(self, tasks: np.ndarray) -> Pool | None:
        """Points all tasks in play at their episodes. Returns a new pool if the last one lacks any of them."""
        pool, new = None, np.flatnonzero(tasks["episode"] < 0)
        clips = tasks["clip"][new]
        places = np.searchsorted(self._pooled, clips)
        if (places == len(self._pooled)).any() or (self._pooled[places] != clips).any():
            self._pooled = np.unique(np.concatenate([tasks["clip"], self._waiting["clip"], self._working_set]))
            self._playables = {clip: self._playables[clip] for clip in self._pooled.tolist()}
            pool = joined([playable.pool for playable in self._playables.values()])
            new, places = np.arange(len(tasks)), np.searchsorted(self._pooled, tasks["clip"])
        tasks["episode"][new] = places
        return pool

    def _next_set(self) -> np.ndarray | None:
        """The tasks of the next working set."""
        tasks, size = dict[int, np.ndarray](), 0
        while len(tasks) < self._settings.working_set and size < MOST_BYTES:
            if self._turn == len(self._order):
                if tasks or (self._once and self._order):
                    break
                self._begin_epoch()
            clip, self._turn = self._order[self._turn], self._turn + 1
            if len(drawn := self._tasks_of(clip, self._epoch)):
                tasks[clip] = drawn
                size += sum(array.nbytes for array in self._playables[clip].pool)
        if not tasks:
            return None
        self._working_set, self._sets = list(tasks), self._sets + 1
        return _interleaved(list(tasks.values()), self._shuffle)

    def _begin_epoch(self) -> None:
        if self._order and not self._sets:
            raise self.nothing_to_play()
        self._epoch, self._turn, self._sets = self._epoch + 1, 0, 0
        self._shuffle = None if self._once else np.random.default_rng([self._seed, self._epoch])
        self._order = self._source.order(self._shuffle)

    def nothing_to_play(self) -> SetupError:
        causes = ", ".join(f"{number} {cause}" for cause, number in Counter(self.left_out.values()).most_common())
        return SetupError(f"no episode has a valid start and goal ({causes})")

    def _tasks_of(self, clip: int, epoch: int) -> np.ndarray:
        entry = self._source.clips[clip]
        try:
            playable = self._playables.get(clip) or Playable(entry.read(), self._settings)
        except GoneError:
            self.left_out[clip] = "removed"
            return np.empty(0, TASK)
        key, replays = key_of(self._seed, entry.clip_id, epoch), self._once or self._settings.replays
        tasks, flaw = playable.tasks(key, replays, self._record)
        if len(tasks):
            self._playables[clip] = playable
            self.left_out.pop(clip, None)
        else:
            self.left_out[clip] = flaw.name.lower()
        tasks["clip"], tasks["number"] = clip, np.arange(len(tasks))
        return tasks


def _interleaved(tasks: list[np.ndarray], shuffle: np.random.Generator | None) -> np.ndarray:
    """Every episode's first task, then every one's second, and so on."""
    rounds = np.concatenate([np.arange(len(each), dtype=float) for each in tasks])
    if shuffle is not None:
        rounds += shuffle.random(len(rounds))
    return np.concatenate(tasks)[np.argsort(rounds, kind="stable")]

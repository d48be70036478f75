"""Rollouts as a Minari dataset, for offline reinforcement learning."""

from pathlib import Path
from typing import Any

import minari
import numpy as np
from gymnasium import Space
from minari.data_collector import EpisodeBuffer
from minari.dataset.minari_storage import MinariStorage


class MinariWriter:
    """It records no environment, whose arguments would name the user's own paths."""

    def __init__(self, folder: Path, observation_space: Space, action_space: Space, metadata: dict[str, str]) -> None:
        folder.mkdir()
        # By default Minari would store the map as a JPEG picture, which changes its cells.
        self._storage = MinariStorage.new(folder / "data", observation_space, action_space, jpeg_encoding=False)
        self._storage.update_metadata({"minari_version": minari.__version__, **metadata})
        self.episodes = 0

    def add(self, observations: Any, actions: Any, rewards: Any, truncated: bool, **metadata: Any) -> None:
        """A rollout of T steps, with T + 1 observations."""
        last: Any = np.arange(len(rewards)) == len(rewards) - 1
        ends = {"terminations": last & (not truncated), "truncations": last & truncated}
        self._storage.update_episodes(
            [EpisodeBuffer(observations=observations, actions=actions, rewards=rewards, **ends)]
        )
        self._storage.update_episode_metadata([metadata], [self.episodes])
        self.episodes += 1

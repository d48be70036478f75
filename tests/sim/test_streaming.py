"""The working set."""

import gc
from collections import Counter

import numpy as np
import pytest

from footfall.bench.simulator import measure_streaming
from footfall.sim.settings import Settings
from footfall.sim.simulator import Simulator
from footfall.sim.source import Source
from footfall.sim.tasks import sequence as sequence
from footfall.sim.tasks.playable import Playable

from .made_up import episode, write

SMALL = Settings(observation="compact", working_set=8, replays=3, max_steps=4)


@pytest.fixture(scope="module")
def datasets(tmp_path_factory):
    """Two of them, so that there are two shards."""
    scenes = [episode(f"walk-{index}", people=[(5, 4, 0, 0, 0, 3)] * (index % 5)) for index in range(100)]
    return [write(tmp_path_factory.mktemp("walks"), part) for part in (scenes[:70], scenes[70:])]


def stages_alive():
    gc.collect()
    return sum(type(each) is Playable for each in gc.get_objects())


def test_no_episode_is_starved_and_old_ones_do_not_pile_up(datasets):
    before, simulator, played = stages_alive(), Simulator(Source(datasets), 4, SMALL), []
    simulator.reset(0)
    while len(played) < 600:
        played += simulator.tasks["clip"][simulator.starting].tolist()
        assert len(simulator.world.pool.episodes) <= 2 * 8 + 4
        simulator.step(np.zeros((4, 2)))
    assert Counter(played[:300]) == Counter(played[300:]) == dict.fromkeys(range(100), 3)
    assert played[:300] != played[300:]
    assert stages_alive() - before <= 2 * 8 + 4


def test_starting_does_not_read_the_whole_dataset(datasets):
    source, reads = Source(datasets), []
    source.clips = [entry._replace(read=lambda entry=entry: reads.append(1) or entry.read()) for entry in source.clips]
    Simulator(source, 4, SMALL).reset()
    assert len(reads) == 8


def test_large_maps_do_not_overrun_the_memory_bound(monkeypatch):
    monkeypatch.setattr(sequence, "MOST_BYTES", 100_000)
    scenes = [episode(f"wide-{index}", boxes=[(0, 0, 150, 0, 150, 255)]) for index in range(8)]
    simulator = Simulator(Source(scenes), 2, SMALL)
    simulator.reset()
    assert len(simulator.world.pool.episodes) == 2


def test_the_benchmark_accounts_for_every_episode(datasets):
    figures = measure_streaming([*datasets, episode("still", speed=0)], SMALL, 16)
    assert (figures["episodes"], figures["played"], figures["left_out"]) == (101, 100, 1)

from dataclasses import replace

import numpy as np
import pytest

from footfall.schemas import DatasetError, DatasetWriter, GroundMap, open_dataset
from footfall.sim.scenes import layouts
from footfall.sim.scenes.batch import Batch
from footfall.sim.scenes.suites import BLOCK, SUITES, add_suite, fingerprint

V1 = SUITES["v1"]


@pytest.mark.parametrize("number", range(V1.batch.episodes // BLOCK))
def test_the_frozen_suite_has_not_changed(number):
    """If this fails, undo the change or publish a suite under a new name. Never edit the fingerprints of an old one."""
    drawn = (V1.batch.draw(number * BLOCK + index)[1] for index in range(BLOCK))
    assert fingerprint(drawn) == V1.fingerprints[number]


def test_other_last_bits_in_draws_and_sines_do_not_change_the_suite(monkeypatch):
    nudges = np.random.default_rng(0)

    def nudged(function):
        def call(*arguments):
            value = function(*arguments)
            return value * (1 + nudges.integers(-2, 3, np.shape(value)) * np.finfo(float).eps)

        return call

    class OtherProcessor(np.random.Generator):
        uniform = nudged(np.random.Generator.uniform)

    monkeypatch.setattr(np.random, "default_rng", lambda seed: OtherProcessor(np.random.PCG64(seed)))
    monkeypatch.setattr(np, "exp", nudged(np.exp))
    monkeypatch.setattr(layouts, "rect", nudged(layouts.rect))
    assert fingerprint(episode for _, episode in V1.block(0)) == V1.fingerprints[0]


def test_the_fingerprint_misses_no_small_change():
    episode = Batch(1, 0).draw(0)[1]
    people, walker, ground = episode.people, episode.walker, episode.map
    value, moved = ground.value.copy(), people.xy.copy()
    value[-1] ^= 1
    moved[-1, 0] += 0.002
    changes = [
        {},
        {"people": replace(people, xy=moved)},
        {"walker": replace(walker, yaw=walker.yaw + 0.002)},
        {"map": GroundMap(ground.frame, ground.cell, value)},
    ]
    assert len({fingerprint([replace(episode, **change)]) for change in changes}) == len(changes)


def test_episodes_that_differ_from_the_suite_are_never_stored_under_its_name(tmp_path):
    other = replace(V1, batch=replace(V1.batch, seed=V1.batch.seed + 1))
    with pytest.raises(DatasetError, match="does not generate the frozen episodes"), DatasetWriter(tmp_path) as writer:
        list(add_suite(writer, other))
    assert not open_dataset(tmp_path).clips


def test_no_ordinary_seed_gives_a_suites_scenes():
    with pytest.raises(ValueError, match="seed must be"):
        Batch(1, V1.batch.seed)

"""Readers carry on while a writer adds episodes, which dissolves the shard that they were about to read."""

from itertools import count

import pytest

from footfall.errors import GoneError
from footfall.schemas import open_dataset
from footfall.storage import dataset, verification

from ..sim.made_up import episode, write


@pytest.fixture
def walks(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write("walks", [episode(name, frames=70) for name in "abc"], "train")


@pytest.mark.parametrize(
    "command",
    [
        "train walks --out run --mix as-given --envs 4 --horizon 4 --steps 1 --without-ray",
        "eval straight walks",
        "verify walks",
        "publish walks release",
        "merge walks --out merged",
        "view walks --no-open",
        "export eth-ucy walks --out tracks",
    ],
)
@pytest.mark.parametrize("added", ["as it opens", "as it reads"])
def test_a_command_ends_well_when_an_episode_is_added(walks, run, monkeypatch, command, added):
    first_shard, calls = open_dataset(walks).manifest.shards.keys(), count()

    def then_adding(function):
        def patched(*arguments):
            if next(calls):
                return function(*arguments)
            if added == "as it opens":
                found = function(*arguments)
            write(walks, [episode("new", frames=70)], "train")
            return found if added == "as it opens" else function(*arguments)

        return patched

    places = [(dataset.Dataset, "shard"), (dataset.Dataset, "shard_file"), (verification, "Shard")]
    for owner, name in (
        places if added == "as it reads" else [(dataset.Dataset, "__init__"), (verification, "_snapshot")]
    ):
        monkeypatch.setattr(owner, name, then_adding(getattr(owner, name)))

    run(*command.split())

    assert first_shard.isdisjoint(open_dataset(walks).manifest.shards)


def test_an_episode_is_followed_through_many_moves_but_one_that_was_replaced_is_not_passed_off(walks):
    reader = open_dataset(walks)
    for name in "de":
        write(walks, [episode(name)])
        assert reader["a"].frames == 70

    stale = open_dataset(walks)
    write(walks, [episode("b", frames=72)])
    with pytest.raises(GoneError, match="clip b has been removed or replaced"):
        stale["b"]

import os

import fsspec
import pytest

from footfall.storage.writing import repacking


@pytest.fixture(autouse=True)
def no_waiting_for_the_disk(monkeypatch):
    """No test cuts the power."""
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)


@pytest.fixture
def small_shards(monkeypatch):
    """Three episodes fill a shard."""
    monkeypatch.setattr(repacking, "SHARD_EPISODES", 3)


@pytest.fixture
def bucket(tmp_path):
    """A URI with no real folders, whose name would be a pattern to a glob."""
    root = f"/{tmp_path.name}"
    yield f"memory://{root[1:]}/walks [1]"
    store = fsspec.filesystem("memory").store
    for name in [name for name in store if name.startswith(root + "/")]:
        del store[name]

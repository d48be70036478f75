import os
import socket

import pytest

from footfall.storage.writing import repacking

from .made import write_walks


@pytest.fixture(autouse=True)
def small_and_quick(monkeypatch):
    """Three episodes fill a shard, and no test cuts the power."""
    monkeypatch.setattr(repacking, "SHARD_EPISODES", 3)
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    """A library that looks up any other host is stopped, and fails the test even if it swallows the error."""
    look_up, strangers = socket.getaddrinfo, []

    def guarded(host, *arguments, **options):
        if host not in ("127.0.0.1", "localhost"):
            strangers.append(host)
            raise socket.gaierror(f"the tests may not reach {host}")
        return look_up(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)
    yield
    assert strangers == []


@pytest.fixture
def walks(tmp_path):
    """Two episodes from each of rome.mp4 and oslo.mp4, in a full shard and an undersized one."""
    return write_walks(tmp_path / "walks", "rome", "oslo")


@pytest.fixture
def datasets(monkeypatch, tmp_path):
    """Hugging Face's library, with its caches out of the user's home and its counting of downloads off."""
    import datasets

    monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)
    for name in ("HF_DATASETS_CACHE", "DOWNLOADED_DATASETS_PATH", "EXTRACTED_DATASETS_PATH"):
        monkeypatch.setattr(datasets.config, name, tmp_path / name)
    return datasets

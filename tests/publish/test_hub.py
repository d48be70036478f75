"""The real huggingface_hub client, against a stand-in for the Hub."""

from threading import Thread

import pytest
from huggingface_hub import HfFileSystem, constants

from footfall.schemas import DatasetWriter, RefusedError, open_dataset, verify

from .hub_server import TOKEN, HubServer, Refusal
from .made import assert_holds, write_walks

NAME = "lab/walks"
ADDRESS = f"hf://datasets/{NAME}"


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with HubServer() as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("HF_TOKEN", TOKEN)
        monkeypatch.setattr(constants, "ENDPOINT", server.url)
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", server.url + "/{repo_id}/resolve/{revision}/{filename}"
        )
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", True)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        HfFileSystem.clear_instance_cache()
        yield server
        server.shutdown()
    HfFileSystem.clear_instance_cache()


def refuse(part):
    def before(method, path):
        if part in path:
            raise Refusal(403, "The stand-in refuses")

    return before


def test_each_release_is_one_tagged_commit_of_a_private_repository(hub, walks, run):
    assert "is private" in run("publish", walks, ADDRESS)
    repository, reader = hub.repositories[NAME], open_dataset(ADDRESS)
    hub.uploads.clear()
    assert "is private" in run("publish", write_walks(walks, "lima"), ADDRESS, "--public")
    assert "Nothing has changed" in run("publish", walks, ADDRESS)

    assert repository.private and list(repository.commits)[1:] == [repository.refs["v1"], repository.refs["v2"]]
    assert len(hub.uploads) == 6  # the catalogue, and one shard's three tables and two arrays
    assert len({name.split("/")[1] for name in repository.files() if name.startswith("shards/")}) == 2
    assert_holds(ADDRESS, "rome", "oslo", "lima")
    assert_holds(f"{ADDRESS}@1", "rome", "oslo")
    assert len(list(reader.episodes())) == 4
    assert verify(ADDRESS) == []
    assert "has no release 3" in run("ls", f"{ADDRESS}@3", status=1)


def test_verify_names_a_damaged_file(hub, walks, run):
    assert "is public" in run("publish", walks, ADDRESS, "--public")
    files = hub.repositories[NAME].files()
    files["croissant.json"] = files["croissant.json"].replace(b"{", b"[", 1)
    assert "/croissant.json: is damaged" in run("verify", ADDRESS, status=1)


def test_an_interrupted_release_is_unseen_and_sends_nothing_twice(hub, walks, run):
    hub.before = refuse("/commit/")
    assert "The stand-in refuses" in run("publish", walks, ADDRESS, status=1)
    assert list(hub.repositories[NAME].files()) == [".gitattributes"]
    uploads, hub.before = list(hub.uploads), refuse("/tag/")
    run("publish", walks, ADDRESS, status=1)
    assert_holds(ADDRESS, "rome", "oslo")
    hub.before = refuse("/commit/")
    run("publish", walks, ADDRESS)
    assert_holds(f"{ADDRESS}@1", "rome", "oslo")
    assert hub.uploads == uploads


def test_somebody_elses_commit_is_never_overwritten(hub, walks, run):
    def interfere(method, path):
        if "/commit/" in path:
            hub.repositories[NAME].commit({"README.md": b"theirs"})

    hub.before = interfere
    assert "A commit has happened since" in run("publish", walks, ADDRESS, status=1)
    assert "holds README.md, and no release" in run("publish", walks, ADDRESS, status=2)
    assert hub.repositories[NAME].files() == {"README.md": b"theirs"}


def test_bad_addresses_and_tokens_are_named(hub, walks, run, monkeypatch):
    assert "hf://datasets/OWNER/NAME" in run("publish", walks, "hf://lab/walks", status=2)
    with pytest.raises(RefusedError, match="only whole releases"):
        DatasetWriter(ADDRESS)
    monkeypatch.setenv("HF_TOKEN", "another-token")
    complaint = run("publish", walks, ADDRESS, status=1)
    assert ADDRESS in complaint and "401" in complaint and "another-token" not in complaint
    assert hub.repositories == {}


def test_load_dataset_reads_any_release(hub, walks, run, datasets, monkeypatch):
    monkeypatch.setattr(datasets.config, "HF_ENDPOINT", hub.url)
    monkeypatch.setattr(datasets.config, "USE_PARQUET_EXPORT", False)
    run("publish", walks, ADDRESS)
    run("publish", write_walks(walks, "lima"), ADDRESS)
    assert len(datasets.load_dataset(NAME, "people", split="full")) == 72
    assert len(datasets.load_dataset(NAME, "clips", split="full", revision="v1")) == 4

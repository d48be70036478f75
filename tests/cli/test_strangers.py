"""Somebody else's dataset runs none of their code, opens no connection and cannot use up the machine."""

import json
import resource
import socket
from dataclasses import replace

import pyarrow.parquet as pq
import pytest
import zarr

from footfall.cli import main
from footfall.schemas import Clip, DatasetWriter, catalogue, open_dataset, verify
from footfall.storage.writing import repacking

from ..report.samples import PASSING, write_filmed, write_video
from ..schemas.samples import reseal
from ..sim.made_up import episode, write


def plant(folder, *modules):
    for module in modules:
        (folder / f"{module}.py").write_text(f"open({str(folder / 'ran')!r}, 'w')\nraise SystemExit\n")


def test_the_viewers_processes_import_nothing_from_the_current_folder(footfall, tmp_path, monkeypatch):
    monkeypatch.setattr(repacking, "SHARD_EPISODES", 1)
    write(dataset := tmp_path / "theirs", [episode("a"), episode("b")])
    plant(dataset, "multiprocessing", "numpy")

    footfall("view", ".", "--out", tmp_path / "site", "--no-open", cwd=dataset)

    assert not (dataset / "ran").exists()


@pytest.mark.parametrize("command", [["picture"], ["view", "--no-open"]])
@pytest.mark.parametrize("remote", ["video", "weights"])
def test_no_place_that_a_dataset_names_is_called_unasked(tmp_path, command, remote):
    write_filmed(dataset := tmp_path / "theirs", write_video(tmp_path / "walk.mp4"))
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/file"
        with DatasetWriter(dataset) as writer:
            if remote == "video":
                writer.describe(
                    sources={key: each | {"location": url} for key, each in writer.manifest.sources.items()}
                )
            else:
                writer.describe(writer.manifest.settings | {"walkability_model": "sam-tp", "sam_tp_weights": url})

        assert main([*command, str(dataset), "--out", str(tmp_path / "out")]) == 0

        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


def endless_manifest(path):
    (path / "dataset.json").unlink()
    (path / "dataset.json").symlink_to("/dev/zero")


def endless_walk(path):
    [file] = path.glob("shards/*/walker.parquet")
    row = pq.read_table(file)[:1]
    pq.write_table(row.take([0] * 1_000_001), file, row_group_size=2**21)
    reseal(path)


def endless_map(path):
    [file] = path.glob("shards/*/maps.zarr/values/zarr.json")
    file.write_text(json.dumps(json.loads(file.read_text()) | {"shape": [10**10]}))
    reseal(path)


def far_cell(path):
    zarr.open_group(next(path.glob("shards/*/maps.zarr")))["runs"][1, 1] = 900_000
    reseal(path)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (endless_manifest, "not a plain file"),
        (endless_walk, "1,000,000 rows"),
        (endless_map, "impossible shape"),
        (far_cell, "extent"),
    ],
)
def test_an_absurd_size_is_refused_within_a_gigabyte(footfall, tmp_path, spoil, cause):
    write(dataset := tmp_path / "theirs", [episode("a", boxes=[(0, 0, 3, 0, 3, 255)])])
    spoil(dataset)

    done = footfall("view", dataset, "--out", tmp_path / "site", "--no-open", status=1, preexec_fn=capped)

    assert cause in done.stderr


def test_a_catalogue_is_refused_by_the_size_that_it_claims(tmp_path, monkeypatch):
    dataset = write(tmp_path / "theirs", [episode("a"), episode("b")])
    monkeypatch.setattr(catalogue, "MAX_CELLS", len(catalogue.SCHEMA))

    assert "clips.parquet: claims 34 values" in verify(dataset)[0]


def test_a_clips_id_cannot_lead_out_of_the_cache(footfall, tmp_path):
    clip = Clip("../" * 20 + "dev/zero", origin="video", measurements=PASSING)
    with DatasetWriter(tmp_path / "theirs") as writer:
        writer.add(clip, episode(clip.clip_id))
    (tmp_path / "theirs/cache/seconds").mkdir(parents=True)

    footfall("view", tmp_path / "theirs", "--out", tmp_path / "site", "--no-open", preexec_fn=capped)


def test_judging_leaves_alone_episodes_from_video_that_ingest_did_not_make(tmp_path):
    with DatasetWriter(tmp_path) as writer:
        for name in "ab":
            writer.add(replace(Clip(name), origin="video"), episode(name))

    assert main(["judge", str(tmp_path), "--exclude", "a"]) == 0

    assert list(open_dataset(tmp_path)) == ["b"]

"""Seeded episodes and datasets for the tests of this folder."""

import hashlib
import json
from dataclasses import fields

import numpy as np
from scipy.spatial.transform import Rotation

from footfall.schemas import Clip, DatasetWriter, Episode, GroundMap, People, Walker


def make_episode(clip_id, seed=0, frames=6, tracks=2, changes=40, camera=True):
    rng = np.random.default_rng([seed, *clip_id.encode()])
    pose = rng.normal(size=(frames, 3))
    pose[0] = 0
    poses = np.tile(np.eye(4), (frames, 1, 1))
    poses[:, :3, :3] = Rotation.from_quat(rng.normal(size=(frames, 4))).as_matrix()
    poses[:, :3, 3] = rng.normal(size=(frames, 3))
    walker = Walker(3 + np.arange(frames) / 10, pose[:, :2], pose[:, 2], poses if camera else None)

    rows = frames * tracks
    frame, track_id = np.divmod(rng.permutation(rows), max(tracks, 1))
    observed = rng.random(rows) < 0.6
    box = np.where(observed[:, None], np.sort(rng.uniform(0, 700, (rows, 4))), np.nan)
    people = People(frame, track_id, *rng.normal(size=(2, rows, 2)), observed, box, rng.random(rows) < 0.3)

    ground = GroundMap(
        np.sort(rng.integers(frames, size=changes)), rng.integers(-3, 3, (changes, 2)), rng.integers(256, size=changes)
    )
    return Episode(clip_id, walker, people, ground)


def rejected(clip_id, *reasons, **columns):
    return Clip(clip_id, accepted=False, reasons=reasons or ("too_dark",), **columns)


def write(path, clip_ids, seed=0):
    with DatasetWriter(path) as writer:
        for clip_id in clip_ids:
            writer.add(Clip(clip_id), make_episode(clip_id, seed))
    return path


def assert_same_episode(actual, expected):
    assert actual.clip_id == expected.clip_id
    for part in ("walker", "people", "map"):
        for column in fields(getattr(expected, part)):
            got, want = (getattr(getattr(episode, part), column.name) for episode in (actual, expected))
            if column.name == "world_from_camera" and want is not None:
                np.testing.assert_allclose(got, want, atol=1e-12)
            else:
                np.testing.assert_array_equal(got, want, strict=True)


def contents(path):
    return {str(file.relative_to(path)): file.read_bytes() for file in path.rglob("*") if file.is_file()}


def reseal(path, edit=lambda manifest: None):
    """Make the checksums match the files again, as a writer with a bug would have left them."""

    def checksum(content):
        return {"size": len(content), "sha256": hashlib.sha256(content).hexdigest()}

    def serialise(body):
        return json.dumps(body, indent=1, sort_keys=True).encode() + b"\n"

    manifest = json.loads((path / "dataset.json").read_text())
    del manifest["sha256"]
    manifest["catalogue"] = checksum((path / "clips.parquet").read_bytes())
    for shard_id, shard in manifest["shards"].items():
        shard["files"] = {name: checksum(data) for name, data in contents(path / "shards" / shard_id).items()}
    edit(manifest)
    (path / "dataset.json").write_bytes(serialise(manifest | {"sha256": checksum(serialise(manifest))["sha256"]}))

import json
import re

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import zarr

from footfall.schemas import DatasetError, DatasetWriter, open_dataset, verify

from .samples import contents, reseal, write


@pytest.fixture
def path(tmp_path):
    return write(tmp_path, "ab")


def flipped(content, position, bits):
    return content[:position] + bytes([content[position] ^ bits]) + content[position + 1 :]


def assert_refused(path, message):
    assert re.search(message, "\n".join(verify(path)))
    with pytest.raises(DatasetError, match=message):
        open_dataset(path)["a"]


def test_no_flipped_byte_or_missing_file_goes_unnoticed(path):
    rng = np.random.default_rng(0)
    stored = {name: content for name, content in contents(path).items() if content}
    assert len(stored) == 9
    for name, content in stored.items():
        for position in (0, len(content) - 1, *rng.integers(len(content), size=3)):
            (path / name).write_bytes(flipped(content, position, 1))
            assert_refused(path, re.escape(name))
        (path / name).unlink()
        assert_refused(path, re.escape(name) + ": is missing")
        (path / name).write_bytes(content)


def test_no_byte_of_the_manifest_escapes_its_own_checksum(path):
    content = (path / "dataset.json").read_bytes()
    for position, byte in enumerate(content):
        # A space becomes a tab, which leaves the same JSON.
        bits = byte ^ ord("\t") if byte == ord(" ") else 1 << position % 8
        with (path / "dataset.json").open("r+b") as file:
            file.write(flipped(content, position, bits))
        assert "dataset.json" in verify(path)[0]


def test_one_damaged_file_does_not_hide_another(path):
    for file in (path / "clips.parquet", *path.glob("shards/*/*.parquet")):
        file.write_bytes(b"")
    assert len(verify(path)) == 3


def test_a_newer_format_is_not_read_or_overwritten(path):
    (path / "dataset.json").write_text(json.dumps({"format": "footfall", "format_version": 2}))
    assert_refused(path, "dataset.json: has format version 2.*upgrade")
    with pytest.raises(DatasetError, match="upgrade"):
        DatasetWriter(path)


@pytest.mark.parametrize("name", ["../../../notes.txt", "/notes.txt", "maps.zarr/../../x", "..\\x"])
@pytest.mark.parametrize("as_shard", [True, False])
def test_a_manifest_cannot_point_outside_the_folder(path, name, as_shard):
    def edit(manifest):
        (shard,) = manifest["shards"].values()
        if as_shard:
            manifest["shards"][name] = shard
        else:
            shard["files"][name] = shard["files"]["walker.parquet"]

    reseal(path, edit)
    assert_refused(path, "dataset.json: names a .* outside")


@pytest.mark.parametrize(("row", "value", "message"), [(1, 900_000, "extent"), (3, 2**31 - 1, "runs claim")])
def test_an_absurd_map_does_not_exhaust_memory(path, row, value, message):
    zarr.open_group(next(path.glob("shards/*/maps.zarr")))["runs"][row, 1] = value
    reseal(path)
    assert_refused(path, f"maps.zarr: .*{message}")


def test_an_absurd_array_does_not_exhaust_memory(path):
    maps = zarr.open_group(next(path.glob("shards/*/maps.zarr")))
    maps.attrs["episodes"] = {"a": {"runs": [0, 1], "values": [0, 10**12]}}
    metadata = next(path.glob("shards/*/maps.zarr/values/zarr.json"))
    metadata.write_text(json.dumps(json.loads(metadata.read_text()) | {"shape": [10**12]}))
    reseal(path)
    assert_refused(path, "maps.zarr: .*impossible s(pan|hape)")


@pytest.mark.parametrize("codec", ["pickle", "numcodecs.pickle"])
def test_a_map_cannot_ask_for_pickle(path, codec):
    file = next(path.glob("shards/*/maps.zarr/values/zarr.json"))
    metadata = json.loads(file.read_text())
    metadata["codecs"][0]["configuration"]["codecs"][1] = {"name": codec, "configuration": {}}
    file.write_text(json.dumps(metadata))
    reseal(path)
    assert_refused(path, "maps.zarr: .*pickle")


def test_an_invalid_episode_with_a_good_checksum_is_not_returned(path):
    file = next(path.glob("shards/*/people.parquet"))
    table = pq.read_table(file)
    pq.write_table(table.set_column(3, "x", pa.nulls(len(table), pa.float32())), file, row_group_size=len(table) // 2)
    reseal(path)
    assert_refused(path, "clip a is accepted, but .*NaN")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"shard": "0" * 16}, "clips.parquet: puts clip a in the unknown shard"),
        ({"shard": None}, "clips.parquet: gives clip a no shard"),
        ({"clip_id": "c"}, "holds clip a, which clips.parquet does not put there"),
        ({"clip_id": "b"}, "clips.parquet: lists clip b twice"),
        ({"tracks": 9}, "clips.parquet: clip a has tracks 9, but 2"),
        ({"digest": "0"}, "clips.parquet: clip a has digest 0"),
    ],
)
def test_a_catalogue_that_disagrees_with_the_shards_does_not_verify(path, change, message):
    table = pq.read_table(path / "clips.parquet")
    first, second = table.to_pylist()
    pq.write_table(pa.Table.from_pylist([first | change, second], table.schema), path / "clips.parquet")
    reseal(path)
    assert message in "\n".join(verify(path))


def test_adding_the_same_episodes_does_not_skip_a_repair(path):
    sound = contents(path)
    next(path.glob("shards/*/people.parquet")).write_bytes(b"")
    assert contents(write(path, "ab")) == sound

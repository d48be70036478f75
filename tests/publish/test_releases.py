"""Releases in a folder and on S3."""

import json
from dataclasses import replace
from itertools import count

import duckdb
import pytest

from footfall.publish import compaction
from footfall.publish.release import Options, publish
from footfall.publish.store import open_store
from footfall.schemas import DatasetError, DatasetWriter, open_dataset, verify
from footfall.storage.folder import Folder

from ..schemas.samples import assert_same_episode, contents, make_episode, rejected
from ..sim import made_up
from .made import assert_holds, write_walks


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out [1]"


def globbed(folder):
    rows = duckdb.execute("SELECT clip_id FROM read_parquet(?) WHERE frame = 0", [f"{folder}/shards/*/walker.parquet"])
    return sorted(clip_id for (clip_id,) in rows.fetchall())


def test_earlier_releases_stay_as_they_were_and_a_glob_finds_only_the_latest(walks, tmp_path, run):
    out = tmp_path / "out"
    assert f"Published {out}@1: 4 episodes" in run("publish", walks, out)
    reader = open_dataset(out)
    assert f"Published {out}@2: 8 episodes" in run("publish", write_walks(walks, "lima", "bern"), out)

    assert_holds(out, "rome", "oslo", "lima", "bern")
    assert_holds(f"{out}@1", "rome", "oslo")
    assert len(list(reader.episodes())) == 4
    assert globbed(out) == sorted(open_dataset(out))
    assert json.loads(run("stats", f"{out}@1", "--json"))["kept"] == 4
    assert verify(out) == verify(f"{out}@1") == []
    assert "has no release 3" in run("ls", f"{out}@3", status=1)


def test_only_what_changed_is_sent(walks, out, monkeypatch):
    publish(open_dataset(walks), out)
    before, written, write = contents(out), [], Folder.write
    monkeypatch.setattr(Folder, "write", lambda self, name, data: (written.append(name), write(self, name, data)))
    again = publish(open_dataset(walks), out)
    assert (again.number, again.is_new, written, contents(out)) == (1, False, [], before)

    dataset = open_dataset(write_walks(walks, "lima"))
    written.clear()
    publish(dataset, out)
    new = open_dataset(out).manifest.shards.keys() - open_dataset(f"{out}@1").manifest.shards.keys()
    assert len(new) == 1 and {name.split("/")[1] for name in written if name.startswith("shards/")} == new


def test_rejected_clips_leave_no_trace_and_the_rest_is_compacted(walks, out, monkeypatch):
    with DatasetWriter(write_walks(walks, "lima", "bern")) as writer:
        writer.add(rejected("dark", source="birthday.mp4"), make_episode("dark"))
        for clip_id in ("rome-0", "rome-1"):
            writer.update(replace(writer.clips[clip_id], accepted=False, reasons=("excluded",)))
    publish(open_dataset(walks), out)
    assert_holds(out, "oslo", "lima", "bern")
    assert [shard.episodes for shard in open_dataset(out).manifest.shards.values()] == [3, 3]
    assert not any(word in content for content in contents(out).values() for word in (b"rome", b"birthday"))
    assert verify(out) == []

    monkeypatch.setattr(compaction, "encode_shard", lambda group: pytest.fail("packed the same episodes again"))
    assert not publish(open_dataset(walks), out).is_new


def test_a_withdrawn_source_stays_out_until_it_is_restored(walks, tmp_path, run):
    out = tmp_path / "out"
    run("publish", walks, out, "--title", "Two cities")
    assert "left out as withdrawn: 2." in run("publish", walks, out, "--withdraw", "rome.mp4")
    run("publish", write_walks(walks, "lima"), out)
    assert_holds(out, "oslo", "lima")
    assert_holds(f"{out}@1", "rome", "oslo")
    assert not any(b"rome" in content for name, content in contents(out).items() if not name.startswith("versions"))
    assert open_dataset(out).manifest.release.title == "Two cities"

    run("publish", walks, out, "--restore", "id-rome")
    assert_holds(out, "rome", "oslo", "lima")
    assert "no source called roma.mp4" in run("publish", walks, out, "--withdraw", "roma.mp4", status=2)
    run("publish", f"{out}@1", out, "--withdraw", "oslo.mp4")
    assert_holds(out, "rome")
    assert verify(out) == []


@pytest.mark.parametrize("earlier", [False, True])
def test_a_reader_never_sees_half_a_release_and_the_same_command_resumes(walks, tmp_path, monkeypatch, earlier):
    first, whole = open_dataset(write_walks(tmp_path / "first", "oslo")), tmp_path / "whole" / "out"
    dataset = open_dataset(walks)
    for each in [first] * earlier + [dataset]:
        publish(each, whole)

    for steps in count():
        out, budget = tmp_path / str(steps) / "out", iter(range(steps))
        if earlier:
            publish(first, out)

        def failing(step, budget=budget):
            return lambda *arguments: step(*arguments) if next(budget, None) is not None else 1 / 0

        with monkeypatch.context() as patch:
            for name in ("write", "delete"):
                patch.setattr(Folder, name, failing(getattr(Folder, name)))
            try:
                publish(dataset, out)
                break
            except ZeroDivisionError:
                pass
        if earlier or (out / "dataset.json").exists():
            assert verify(out) == []
            assert sorted(open_dataset(out)) in (sorted(dataset), sorted(first) * earlier)
        sent = {name: (out / name).stat().st_ino for name in contents(out) if name.startswith("shards")}
        publish(dataset, out)
        assert contents(out) == contents(whole)
        assert all((out / name).stat().st_ino == inode for name, inode in sent.items() if (out / name).exists())
    assert steps > 20


def test_what_an_abandoned_release_sent_is_deleted(walks, out, monkeypatch):
    def failing(self, name, content, write=Folder.write):
        return 1 / 0 if name.endswith("dataset.json") else write(self, name, content)

    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Folder, "write", failing)
        publish(open_dataset(walks), out)
    publish(open_dataset(walks), out, Options(withdraw=("rome.mp4",)))
    assert verify(out) == [] and not any(b"rome" in content for content in contents(out).values())


def test_verify_names_any_file_that_has_a_flipped_byte_or_is_missing(walks, out):
    publish(open_dataset(walks), out)
    publish(open_dataset(write_walks(walks, "lima")), out)
    files = contents(out)
    assert any(name.startswith("versions/shards/") for name in files)
    for number, (name, content) in enumerate(files.items()):
        flipped = bytearray(content)
        flipped[number * 7919 % len(content)] ^= 1
        (out / name).write_bytes(flipped)
        damaged = verify(out)
        (out / name).unlink()
        for problems in (damaged, verify(out)):
            assert len(problems) == 1 and problems[0].startswith(f"{out / name}: ")
        (out / name).write_bytes(content)


def test_publishing_again_replaces_lost_files_but_not_edited_ones(walks, out, run):
    run("publish", walks, out)
    whole = contents(out)
    for lost in ("dataset.json", "versions/1/README.md", max(name for name in whole if name.startswith("shards"))):
        (out / lost).unlink()
        run("publish", walks, out)
        assert contents(out) == whole
    (out / "README.md").write_text("My own words")
    assert "README.md: was edited" in run("publish", walks, out, "--title", "New", status=2)
    assert (out / "README.md").read_text() == "My own words"


def test_nothing_else_is_overwritten_and_a_release_cannot_be_changed(walks, out, tmp_path, run):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "README.md").write_text("mine")
    run("publish", walks, out)
    before = contents(tmp_path)
    assert "holds README.md, and no release" in run("publish", walks, tmp_path / "notes", status=2)
    assert "is a file" in run("publish", walks, tmp_path / "notes" / "README.md", status=2)
    assert "was not published there" in run("publish", out, walks, status=2)
    assert "never changes" in run("publish", walks, f"{out}@1", status=2)
    for address in (out, f"{out}@1"):
        with pytest.raises(DatasetError, match="is a release, which never changes"):
            DatasetWriter(address)
    with open_store(str(out)):
        assert "another writer" in run("publish", walks, out, status=2)
    assert contents(tmp_path) == before


def test_a_damaged_or_empty_dataset_is_not_published(walks, out, tmp_path, run):
    DatasetWriter(tmp_path / "empty").close()
    assert "no accepted episode" in run("publish", tmp_path / "empty", out, status=2)
    assert not out.exists()
    damaged = next(walks.glob("shards/*/people.parquet"))
    damaged.write_bytes(damaged.read_bytes()[::-1])
    assert f"{damaged}: is damaged" in run("publish", walks, out, status=1)
    assert not (out / "dataset.json").exists()


def test_a_dataset_whose_name_ends_in_a_number_is_itself(tmp_path):
    assert_holds(write_walks(tmp_path / "walks@2", "rome"), "rome")


def test_a_round_trip_through_s3_gives_the_same_episodes_and_results(s3, tmp_path, run):
    def results(address):
        return json.loads(run("eval", "straight", address, "--json")) | {"dataset": None, "table": None}

    walks, out = made_up.write(tmp_path / "walks", map(made_up.random_episode, range(7))), s3.uri("releases/walks")
    expected = results(walks)
    run("publish", walks, out)
    run("publish", write_walks(walks, "rome"), out)
    run("merge", f"{out}@1", "--out", tmp_path / "back")

    assert 0 < expected["success"] < 1
    assert results(f"{out}@1") == results(tmp_path / "back") == expected
    original, release = open_dataset(walks), open_dataset(out)
    assert list(release) == list(original)
    for clip_id in original:
        assert_same_episode(release[clip_id], original[clip_id])
    assert verify(out) == [] and "0.0 MB sent" in run("publish", walks, out)

    name = next(name for name in Folder(out).sizes() if name.startswith("versions/shards/"))
    Folder(out).delete(name)
    assert verify(out) == [f"{out}/{name}: is missing"]


def test_the_benchmark_times_both_commands_and_leaves_nothing(walks, tmp_path, run):
    figures = json.loads(run("bench", "publish", walks, "--scratch", tmp_path, "--repeats", 1, "--json"))
    [publishing], [copying] = figures["seconds"]["publish"], figures["seconds"]["copy"]
    assert figures["episodes"] == 4 and figures["publish_over_copy"] == publishing / copying
    assert list(tmp_path.iterdir()) == [walks]

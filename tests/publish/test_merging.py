from dataclasses import replace

import pytest

from footfall.schemas import Clip, DatasetWriter, Episode, Walker, open_dataset, verify
from footfall.storage.folder import Folder

from ..schemas.samples import contents, make_episode, rejected
from .made import assert_holds, write_walks


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def test_merged_clips_keep_their_episodes_and_splits_and_come_once(walks, tmp_path, out, run):
    other = write_walks(tmp_path / "other", "rome", "lima", measurements={"speed": 1.0})
    assert "6 of the 8 clips" in run("merge", walks, other, "--out", out)
    assert_holds(out, "rome", "oslo", "lima")
    assert verify(out) == [] and len(open_dataset(out).manifest.sources) == 3
    assert_holds(write_walks(out, "bern"), "rome", "oslo", "lima", "bern")


@pytest.mark.parametrize(
    ("flags", "cities"),
    [
        (["--split", "test", "val"], ["oslo", "lima"]),
        (["--where", "speed >= 1.5"], ["lima"]),
        (["--where", "city=x' OR 1=1 --", "accepted=true"], ["lima"]),
        (["--without", "rome.mp4", "id-lima", "dark.mp4"], ["oslo"]),
    ],
)
def test_filters(walks, out, run, flags, cities):
    with DatasetWriter(write_walks(walks, "lima", city="x' OR 1=1 --", measurements={"speed": 2})) as writer:
        writer.add(rejected("dark", source="dark.mp4", split="train", city="x' OR 1=1 --"), make_episode("dark"))
    run("merge", walks, "--out", out, *flags)
    assert_holds(out, *cities)
    assert verify(out) == [] and set(open_dataset(out).manifest.sources) == {f"id-{city}" for city in cities}


@pytest.mark.parametrize(
    ("condition", "cause"),
    [("speed", "no condition"), ("sped<1", "no column sped"), ("frames>x", "holds int32"), ("frames>9", "no clip is")],
)
def test_a_bad_condition_writes_nothing(walks, out, run, condition, cause):
    assert cause in run("merge", walks, "--out", out, "--where", condition, status=2)
    assert not out.exists()


@pytest.mark.parametrize(
    ("difference", "cause"),
    [({"seed": 1}, "clip rome-0: its digest"), ({"split": "test"}, "id-rome would be in both train and test")],
)
def test_datasets_that_disagree_are_refused(walks, tmp_path, out, run, difference, cause):
    other = write_walks(tmp_path / "other", "rome", **difference)
    assert cause in run("merge", walks, other, "--out", out, status=2)


def test_a_split_is_named_as_in_a_list_and_one_that_matches_nothing_is_refused(walks, out, run):
    assert "no split called 'tset'" in run("merge", walks, "--out", out, "--split", "train", "tset", status=2)
    assert "no clip is left" in run("merge", walks, "--out", out, "--where", "split=all", status=2)
    run("merge", walks, "--out", out, "--split", "Training", "TEST")
    assert_holds(out, "rome", "oslo")


def test_copies_of_any_origin_stay_in_one_split_but_failed_clips_are_no_copies(tmp_path, out, run):
    with DatasetWriter(tmp_path / "own") as writer:
        for split in ("train", "test"):
            writer.add(rejected(f"dark-{split}", split=split), Episode(f"dark-{split}", Walker.empty()))
            writer.add(Clip(split, split=split), replace(make_episode("one"), clip_id=split))

    assert "clip test in test and clip train in train hold" in run("merge", tmp_path / "own", "--out", out, status=2)
    run("merge", tmp_path / "own", "--out", out, "--where", "clip_id!=test")


def test_settings_mix_only_on_request_and_every_model_stays_credited(walks, tmp_path, out, run):
    other = write_walks(tmp_path / "other", "lima", recipe="other")
    for path, profile in ((walks, "light"), (other, "paper")):
        with DatasetWriter(path) as writer:
            writer.describe(settings={"profile": profile, "rate": 5}, models={"people": [{"model": profile}]})
    assert "different settings (profile)" in run("merge", walks, other, "--out", out, status=2)
    run("merge", walks, other, "--out", out, "--mix-settings")
    manifest = open_dataset(out).manifest
    assert manifest.settings == {"profile": "light", "rate": 5, "mixed": {"profile": ["light", "paper"]}}
    assert manifest.models == {"people": [{"model": "light"}, {"model": "paper"}]}


def test_a_merge_resumes_and_never_replaces_another_dataset(walks, out, run, monkeypatch):
    def failing(self, name, content, write=Folder.write):
        return 1 / 0 if name.startswith("clips") else write(self, name, content)

    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Folder, "write", failing)
        run("merge", walks, "--out", out)
    run("merge", walks, "--out", out)
    assert_holds(out, "rome", "oslo")
    before = contents(out)
    run("merge", walks, "--out", out)
    assert "holds another dataset" in run("merge", walks, "--out", out, "--split", "test", status=2)
    assert contents(out) == before

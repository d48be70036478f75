"""`view`: what it writes, what it refuses and what it opens. The pages are tested in tests/report."""

import json
import os
import sys

import fsspec
import pytest

from footfall.cli import main

from ..report.samples import view, write_filmed, write_video
from ..sim.made_up import episode, write


@pytest.fixture
def dataset(tmp_path):
    return write(tmp_path / "data", [episode(name) for name in "abc"])


def written(site, pattern="data/*/*"):
    return {path: path.stat().st_mtime_ns for path in site.glob(pattern)}


def test_the_browser_is_opened_unless_told_not_to_or_there_is_none(footfall, dataset, tmp_path):
    browser, opened = tmp_path / "browser", tmp_path / "opened"
    browser.write_text(f"#!{sys.executable}\nimport sys\nopen({str(opened)!r}, 'w').write(sys.argv[1])\n")
    browser.chmod(0o755)
    bare = {"PATH": str(tmp_path / "nothing"), "HOME": os.environ["HOME"]}
    command = ("view", dataset, "--out", "my site")

    footfall(*command, "--no-open", cwd=tmp_path, env=bare | {"BROWSER": str(browser)})
    assert footfall(*command, cwd=tmp_path, env=bare).stdout == "my site/index.html\n"
    assert not opened.exists()
    footfall(*command, cwd=tmp_path, env=bare | {"BROWSER": str(browser)})
    assert opened.read_text() == (tmp_path / "my site/index.html").as_uri()


@pytest.mark.parametrize("name", ["index.html", ".git"])
def test_a_folder_that_holds_something_else_is_left_alone(dataset, tmp_path, capsys, name):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / name).write_text("years of work")
    before = written(tmp_path / "mine", "*")

    view(dataset, tmp_path / "mine", status=2)
    view(dataset, tmp_path / "mine" / name, status=2)

    assert capsys.readouterr().err.count(name) == 2
    assert written(tmp_path / "mine", "*") == before


def test_a_private_folder_stays_private(dataset, tmp_path):
    (tmp_path / "site").mkdir(0o700)

    assert view(dataset, tmp_path / "site").stat().st_mode & 0o777 == 0o700


def test_a_rerun_keeps_episodes_and_the_users_files_and_drops_dead_parts(dataset, tmp_path):
    site = view(dataset, tmp_path / "site")
    (site / "data/notes.txt").write_text("mine")
    before = written(site)

    assert main(["judge", dataset, "--exclude", "b"]) == 0
    assert written(view(dataset, site)) == before
    assert "excluded" in (site / "data/index.js").read_text()

    view(write(tmp_path / "other", [episode("z")]), site)
    assert not written(site).keys() & before.keys()
    assert (site / "data/notes.txt").read_text() == "mine"


def test_a_remote_dataset_gives_the_same_episodes(dataset, tmp_path):
    fsspec.filesystem("memory").put(dataset, f"/{tmp_path.name}", recursive=True)

    sites = view(dataset, tmp_path / "near"), view(f"memory://{tmp_path.name}", tmp_path / "far")

    near, far = ({path.relative_to(site): path.read_bytes() for path in written(site)} for site in sites)
    assert near == far and len(near) == 4


def test_policies_play_a_seeded_sample_and_not_the_first_episodes(tmp_path):
    dataset = write(tmp_path / "data", [episode(f"{index:02}", frames=70) for index in range(40)])

    def played(seed):
        site = view(dataset, tmp_path / "site", "--policies", "straight", "--rollouts", 10, "--seed", seed)
        return json.loads((site / "data/index.js").read_text()[len("receive(") : -len(");\n")])["rollouts"]["clips"]

    first, again, other = map(played, (0, 0, 1))
    assert first == again != other and len(first) == 10
    assert min(first) < "10" and max(first) >= "30"


def test_limits_leave_out_all_but_the_clips_that_are_named(tmp_path):
    _, second = write_filmed(tmp_path / "data", write_video(tmp_path / "walk.mp4"))
    none = ("--episodes", 0, "--videos", 0)

    site = view(tmp_path / "data", tmp_path / "site", *none, "--clips", second)

    assert sorted(path.name for path in written(site)) == ["0.js", "figures.npy", "film.js", "film.mp4"]
    assert not written(view(tmp_path / "data", site, *none))


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        (["--clips", "nobody"], "nobody"),
        (["--videos", "-1"], "videos must be"),
        (["--policies", "a", "b", "c"], "one or two"),
        (["--policies", "orka"], "orka"),
        (["--policies", "straight", "--split", "val"], "val"),
    ],
)
def test_bad_usage_is_named(dataset, tmp_path, capsys, flags, named):
    view(dataset, tmp_path / "site", *flags, status=2)

    assert named in capsys.readouterr().err
    assert not (tmp_path / "site/index.html").exists()


def test_a_damaged_shard_among_several_is_named_and_a_rerun_carries_on(tmp_path, capsys):
    dataset = write(tmp_path / "data", [episode(f"{index}", frames=2) for index in range(257)])
    _, people = sorted((tmp_path / "data").glob("shards/*/people.parquet"))
    whole = people.read_bytes()
    people.write_bytes(whole[:-1])

    done = written(view(dataset, tmp_path / "site", status=1))
    people.write_bytes(whole)

    assert "people.parquet: is damaged" in capsys.readouterr().err
    assert done and done.items() < written(view(dataset, tmp_path / "site")).items()
    assert len(written(tmp_path / "site", "data/*/*.js")) == 257

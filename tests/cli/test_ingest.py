"""The command, end to end: real Ray, real video and the real networks."""

import json
import os
import re
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import cv2
import numpy as np
import pytest

from footfall.perception.encoding import Encoding
from footfall.pipeline.rendered.scoring import score_consistency, score_street
from footfall.pipeline.steps.features import features_of
from footfall.schemas import DatasetWriter, open_dataset

from .examples import save_example

EIGHT = ("--clip-seconds", "8")


@pytest.fixture(scope="module")
def first_run(footfall, walk, tmp_path_factory):
    """Under strace, if there is one, with an empty home, and in a folder where somebody has left a cv2.py."""
    folder = tmp_path_factory.mktemp("first")
    (folder / "home").mkdir()
    (folder / "cv2.py").write_text("raise SystemExit('a worker ran code from the current folder')")
    from huggingface_hub import constants

    from footfall.pipeline.recipe import fetch_weights
    from footfall.pipeline.settings import Settings

    fetch_weights(Settings())
    ours = {name: value for name, value in os.environ.items() if not name.startswith("RAY_")}
    environment = ours | {"HOME": str(folder / "home"), "HF_HOME": constants.HF_HOME}
    trace = ("strace", "-f", "--seccomp-bpf", "-e", "trace=connect,bind", "-o", folder / "trace")
    done = footfall(
        "ingest",
        walk,
        "--out",
        folder / "dataset",
        *EIGHT,
        prefix=trace * bool(shutil.which("strace")),
        env=environment,
        cwd=folder,
    )
    return folder, done.stdout


@pytest.fixture
def dataset(first_run, tmp_path):
    return shutil.copytree(first_run[0] / "dataset", tmp_path / "dataset")


def cached(dataset):
    return {path.relative_to(dataset / "cache"): path.stat().st_mtime_ns for path in dataset.glob("cache/*/*")}


def test_the_rendered_walk_comes_out_as_it_was_made(first_run, street):
    folder, table = first_run
    [episode] = open_dataset(folder / "dataset").values()

    scores = score_street(episode, street) | score_consistency(episode)

    assert re.search(r"walk.mp4 +0-8 +kept", table)
    assert episode.frames == 80
    assert abs(scores["scale_error"]) < 0.07
    assert scores["path_error_m"] < 0.05
    assert scores["people_error_m"] < 0.25
    assert min(scores["precision"], scores["recall"], scores["stops"]) > 0.7
    assert scores["on_blocked"] < 0.02
    assert scores["walker_collisions"] == 0


def test_a_run_reaches_nothing_beyond_loopback_and_leaves_home_alone(first_run):
    folder, _ = first_run
    assert not [path for path in (folder / "home").rglob("*") if path.is_file()]
    if not (folder / "trace").exists():
        pytest.skip("strace is not installed")
    addresses = set(re.findall(r'inet_(?:addr\(|pton\(AF_INET6, )"([^"]+)"', (folder / "trace").read_text()))
    assert addresses
    assert addresses <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}


def test_a_rerun_or_a_second_name_starts_neither_ray_nor_a_model(footfall, walk, dataset, tmp_path):
    twin = shutil.copy(walk, tmp_path / "東京 [walk] :: <b>.MP4")
    shutil.rmtree(dataset / "cache")

    done = footfall("ingest", walk, twin, "--out", dataset, *EIGHT, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})

    assert "1 kept, 0 rejected" in done.stdout
    assert not re.findall(r"\| +(ray|torch|cv2|numba)$", done.stderr, re.MULTILINE)


def test_a_changed_setting_recomputes_only_what_reads_it(footfall, walk, dataset):
    before, [old] = cached(dataset), open_dataset(dataset).clips.values()

    done = footfall("ingest", walk, "--out", dataset, *EIGHT, "--fusion-rate", "0.9")

    assert "fusion_rate 0.65 (now 0.9)" in done.stderr
    written = {path.parts[0] for path, _ in cached(dataset).items() - before.items()}
    assert written == {"fuse_map", "track_people", "seconds"}
    [new] = open_dataset(dataset).clips.values()
    assert new.accepted
    assert new.digest != old.digest
    assert len(list(dataset.glob("shards/*"))) == 1


@pytest.mark.slow
def test_cached_features_are_the_videos_and_outlive_it(footfall, walk, dataset):
    [clip] = open_dataset(dataset).clips.values()
    from_video = features_of(open_dataset(dataset), clip, Encoding())

    footfall("ingest", walk, "--out", dataset, *EIGHT, "--fusion-rate", "0.9", "--features", "compact")

    with DatasetWriter(dataset) as writer:
        writer.describe(sources={clip.source_id: writer.manifest.sources[clip.source_id] | {"location": "gone.mp4"}})
    assert from_video.shape == (80, 64, 384)
    assert np.abs(features_of(open_dataset(dataset), clip, Encoding()).astype(int) - from_video).mean() < 0.2


def test_two_settings_are_not_mixed(footfall, walk, dataset, tmp_path):
    other = tmp_path / "other.mp4"
    other.write_bytes(walk.read_bytes() + b"\0\0\0\x08free")
    before = (dataset / "dataset.json").read_bytes()

    done = footfall("ingest", other, "--out", dataset, "--clip-seconds", "4", status=2)

    assert "clip_seconds 8.0 (now 4.0)" in done.stderr
    assert "walk.mp4" in done.stderr
    assert (dataset / "dataset.json").read_bytes() == before


def test_bad_files_fail_alone_and_by_name(footfall, walk, dataset, tmp_path):
    bad = {"empty.mp4": b"", "text.mp4": b"hello " * 999, "cut.mp4": walk.read_bytes()[:200_000]}
    for name, content in bad.items():
        (tmp_path / name).write_bytes(content)

    done = footfall(
        "ingest", *(tmp_path / name for name in [*bad, "gone.mp4"]), walk, "--out", dataset, *EIGHT, status=1
    )

    for line in ("empty.mp4: .*empty", "text.mp4: .*not a video", "cut.mp4: .*truncated", "gone.mp4: .*no such file"):
        assert re.search(line, done.stderr)
    assert "1 kept, 0 rejected, 4 failed" in done.stdout


def test_a_folder_that_holds_something_else_is_left_alone(footfall, walk, tmp_path):
    (tmp_path / "thesis.tex").write_text("years of work")

    done = footfall("ingest", walk, "--out", tmp_path, status=2)

    assert "thesis.tex" in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.tex"]


@pytest.mark.parametrize(
    ("flags", "config", "named"),
    [
        (["--clip-seconds", "0"], "", "clip_seconds"),
        (["--max-slope-deg", "nan"], "", "max_slope_deg"),
        (["--workers", "0"], "", "workers must be"),
        ([], "clip_secs: 5", "settings.yaml: there is no setting called clip_secs"),
        ([], "- a list", "settings.yaml"),
    ],
)
def test_an_impossible_setting_is_refused_before_anything_is_written(footfall, walk, tmp_path, flags, config, named):
    (tmp_path / "settings.yaml").write_text(config)

    done = footfall("ingest", walk, "--out", tmp_path / "out", "--config", tmp_path / "settings.yaml", *flags, status=2)

    assert named in done.stderr
    assert not (tmp_path / "out").exists()


def test_flags_override_a_config_file(footfall, walk, tmp_path):
    (tmp_path / "settings.yaml").write_text("Clip-Seconds: 4\ndry_run: true\nfocal_px: null\n")
    command = ("ingest", walk, "--out", tmp_path / "out", "--config", tmp_path / "settings.yaml")

    assert "about 2 clips" in footfall(*command).stdout
    assert "about 1 clip:" in footfall(*command, "--clip_seconds=8").stdout


def test_judging_again_needs_no_video_and_can_be_undone(footfall, walk, dataset):
    assert "too_fast (top_speed_m_s" in footfall("judge", dataset, "--max-top-speed-m-s", "0.5").stdout
    assert "too_fast" in footfall("ingest", walk, "--out", dataset, *EIGHT).stdout, "the dataset keeps its thresholds"

    footfall("judge", dataset, "--max-top-speed-m-s", "3")

    assert json.loads(footfall("stats", dataset, "--json").stdout)["kept"] == 1


def test_a_users_gate_reaches_the_workers_and_is_measured_again_when_it_changes(footfall, walk, dataset, tmp_path):
    before, command = cached(dataset), ("ingest", walk, "--out", dataset, *EIGHT)
    brightness = []
    for change in (("", ""), ("rgb.mean()", "rgb.mean() / 2")):
        save_example(tmp_path, "my_gates.py", change)
        done = footfall(*command, "--gates", "my_gates:too_dark", "--min-brightness", "250", cwd=tmp_path)
        brightness.append(float(re.search(r"too_dark \(brightness ([\d.]+) < 250\)", done.stdout)[1]))

    assert brightness[0] == pytest.approx(cv2.VideoCapture(str(walk)).read()[1].mean(), rel=0.15)
    assert brightness[1] == pytest.approx(brightness[0] / 2, rel=0.02)
    assert {path.parts[0] for path, _ in cached(dataset).items() - before.items()} == {"seconds"}
    assert "too_dark" not in footfall("judge", dataset, "--min-brightness", "1").stdout, "this needs no code"
    assert "--gates my_gates:too_dark" in footfall(*command, status=2).stderr


def test_a_list_gives_its_labels_to_clips_that_are_already_made(footfall, walk, dataset, tmp_path):
    (tmp_path / "tours.csv").write_text(f"File;City;Split;License\n{walk};Zürich;test;CC-BY-4.0\n")
    before = cached(dataset)

    footfall("ingest", tmp_path / "tours.csv", "--out", dataset, *EIGHT)

    [row] = json.loads(footfall("ls", dataset, "--json").stdout)
    assert (row["city"], row["split"], row["licence"], row["accepted"]) == ("Zürich", "test", "CC-BY-4.0", True)
    assert cached(dataset) == before


def test_a_url_is_downloaded_once_and_keeps_its_secret(footfall, walk, tmp_path):
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            requests.append(self.path)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=walk.parent)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/walk.mp4"
        (tmp_path / "tours.csv").write_text(f"url,start,end\n{url}?token=hunter2,2,8\n")
        command = ("ingest", tmp_path / "tours.csv", "--out", tmp_path / "out", "--downloads", tmp_path / "videos")
        command += ("--clip-seconds", "3", "--until", "clips")

        assert "about 2 clips" in footfall(*command, "--dry-run").stdout
        assert not (tmp_path / "out").exists()
        footfall(*command)
        shutil.rmtree(tmp_path / "videos")
        footfall(*command)
        server.shutdown()

    clips = open_dataset(tmp_path / "out").clips.values()
    assert [(clip.source, clip.start_s, clip.reasons) for clip in clips] == [
        (url, s, ("needs_ingest",)) for s in (2, 5)
    ]
    assert not list(tmp_path.glob("videos/**/*.mp4"))
    assert "hunter2" not in (tmp_path / "out/dataset.json").read_text()


def test_verify_names_a_damaged_file(footfall, dataset):
    footfall("verify", dataset)
    [people] = dataset.glob("shards/*/people.parquet")
    people.write_bytes(people.read_bytes()[:-1])

    assert "people.parquet" in footfall("verify", dataset, status=1).stderr


def test_a_picture_shows_the_mask_and_the_map(footfall, dataset, tmp_path):
    footfall("picture", dataset, "walk.mp4", "--out", tmp_path / "pictures")

    [path] = (tmp_path / "pictures").iterdir()
    picture = cv2.imread(str(path)).astype(int)
    frame, ground_map = picture[:, : picture.shape[1] // 2], picture[:, picture.shape[1] // 2 :]
    assert (frame[..., 1] - frame[..., 2] > 40).mean() > 0.1, "the walkable mask is green"
    assert (ground_map.max(-1) < 70).mean() > 0.01, "blocked cells are dark"

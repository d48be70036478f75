"""Running `ingest` again after the sources have changed. The stages are stand-ins, and run in this process."""

import json
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest

from footfall.bench.ingest.scale import Waiting
from footfall.schemas import open_dataset, verify

from ..report.samples import PASSING
from . import films
from .in_process import without_ray

INGEST = ("ingest", "--out", "out", "--clip-seconds", 4)
HEADER = "file,start,end,city,split,camera height\n"
FIRST, SECOND = "a.mp4,0,4,Oslo,train,1.6\n", "a.mp4,4,8,Rome,test,0.8\n"


class Passing(Waiting):
    def process(self, *arguments):
        clip, episode = super().process(*arguments)
        return replace(clip, measurements=PASSING), episode


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("videos")
    pictures = {"a": np.full((80, 96, 128, 3), 90), "b": np.full((40, 96, 128, 3), 160)}
    return {name: films.write(each, folder / f"{name}.mp4", 10).read_bytes() for name, each in pictures.items()}


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch, videos):
    without_ray(monkeypatch, lambda _: Passing(0, "", None, 1))
    monkeypatch.chdir(tmp_path)
    for name, content in videos.items():
        Path(f"{name}.mp4").write_bytes(content)


def clips(*columns):
    return [tuple(getattr(clip, name) for name in columns) for clip in open_dataset("out").clips.values()]


def listed(*rows):
    Path("tours.csv").write_text(HEADER + "".join(rows))
    return "tours.csv"


def retag(name):
    Path(name).write_bytes(Path(name).read_bytes() + b"\0\0\0\x08free")


@pytest.mark.parametrize("split", ["val", "test"])
def test_a_retagged_video_is_refused_or_replaced_and_keeps_its_split(run, split):
    run(*INGEST, listed(f"a.mp4,,,,{split},\n"))
    before = clips("clip_id", "split")
    retag("a.mp4")

    assert "a.mp4: the dataset holds another video from this path" in run(*INGEST, "a.mp4", status=1)
    assert clips("clip_id", "split") == before
    run(*INGEST, "a.mp4", "--replace")

    assert clips("start_s", "split") == [(0, split), (4, split)]
    assert not set(before) & set(clips("clip_id", "split")) and len(open_dataset("out").manifest.sources) == 1


def test_a_source_is_removed_by_its_name_and_its_file_is_left(run):
    run(*INGEST, "a.mp4", "b.mp4")
    assert "no source called c.mp4" in run("remove", "out", "a.mp4", "c.mp4", status=2)
    assert "2 clips removed, 1 left" in run("remove", "out", "a.mp4")
    assert [Path(each["location"]).name for each in open_dataset("out").manifest.sources.values()] == ["b.mp4"]
    assert Path("a.mp4").exists() and not verify("out")


def test_each_stretch_keeps_its_own_values(run, monkeypatch):
    heights, process = {}, Waiting.process

    def noting(stages, video, clip, *rest):
        heights[clip.start_s] = video.facts_at(clip.start_s).camera_height_m
        return process(stages, video, clip, *rest)

    monkeypatch.setattr(Waiting, "process", noting)
    run(*INGEST, listed(FIRST, SECOND), "--clip-seconds", 8)
    assert clips("start_s", "end_s", "city", "split") == [(0, 4, "Oslo", "train"), (4, 8, "Rome", "test")]
    run(*INGEST, listed(FIRST, SECOND))
    assert heights == {0: 1.6, 4: 0.8}

    run(*INGEST, listed(FIRST, "a.mp4,4,8,Rome,val,0.9\n"))
    assert clips("split") == [("train",), ("val",)] and heights == {0: 1.6, 4: 0.9}


def test_rows_that_disagree_about_one_moment_are_both_named(run):
    refusal = run(*INGEST, listed(FIRST, "a.mp4,3,8,Oslo,train,0.8\n"), status=2)
    assert all(part in refusal for part in ("line 2", "line 3", "camera_height_m")) and not clips()


@pytest.mark.parametrize(("second", "named"), [(SECOND, "the stretch at 4 s of"), ("b.mp4,,,,,\n", "b.mp4")])
def test_a_row_that_was_taken_out_stops_the_run_until_its_clips_are_kept_or_removed(run, second, named):
    run(*INGEST, listed(FIRST, second))
    both = clips("clip_id")

    refusal = run(*INGEST, listed(FIRST), status=2)
    assert named in refusal and "--unlisted remove" in refusal
    run(*INGEST, listed(FIRST), "--unlisted", "keep")
    assert clips("clip_id") == both

    run(*INGEST, listed(FIRST, second))
    run(*INGEST, listed(FIRST), "--unlisted", "remove")
    run(*INGEST, listed(FIRST))
    assert clips("clip_id", "accepted") == [(*both[0], True)]


def test_a_row_that_cannot_be_read_is_not_taken_for_one_that_was_removed(run):
    run(*INGEST, listed(FIRST, SECOND))
    assert "line 3" in run(*INGEST, listed(FIRST, "a.mp4,four,8,,,\n"), "--unlisted", "remove", status=1)
    assert len(clips()) == 2


def test_links_that_differ_only_in_their_key_are_two_sources_and_keep_it_secret(run, videos):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            content = videos.get(self.path[-1], b"")
            self.send_response(200 if content else 403)
            self.send_header("Content-Type", "video/mp4")
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *_):
            pass

    command = (*INGEST, "--downloads", "downloads", "--download-pause-s", 0, "--unlisted", "remove")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        a, b, expired = (f"http://127.0.0.1:{server.server_port}/get.mp4?key=hunter2{end},,,,,\n" for end in "abc")
        said = run(*command, listed(a, b))
        assert len(set(clips("source_id"))) == 2
        said += run(*command, listed(a, expired), status=1)
        assert len(set(clips("source_id"))) == 2, "the link that failed may be the one that seems to have gone"
        stored = json.dumps([said, open_dataset("out").manifest.sources, *clips("source")])
        run(*command, listed(a))
        server.shutdown()

    assert clips("start_s") == [(0,), (4,)]
    assert "hunter2" not in stored + str(list(Path("downloads").iterdir()))


@pytest.mark.parametrize("repair", [False, True])
def test_the_episodes_of_a_damaged_shard_are_made_again(run, repair):
    run(*INGEST, "a.mp4")
    before, [walker] = clips("clip_id", "digest", "reasons"), Path("out").glob("shards/*/walker.parquet")
    walker.write_bytes(walker.read_bytes()[:-9])
    if repair:
        run("verify", "out", "--repair")
        assert not len(open_dataset("out"))

    assert "2 kept" in run(*INGEST, "a.mp4")
    assert clips("clip_id", "digest", "reasons") == before and not verify("out")

import base64
import os
import random
import subprocess
import sys
import threading
import time
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from footfall.errors import SourceError
from footfall.pipeline.sources.downloads import Downloading, download, expand
from footfall.pipeline.sources.links import identity_of, is_url, public_url
from footfall.pipeline.sources.lists import Entry

FILM, OTHER = (random.Random(seed).randbytes(200_000) for seed in (0, 1))
TYPES = {".mp4": "video/mp4", ".mp3": "audio/mpeg", ".m3u8": "application/x-mpegurl", ".xml": "text/xml"}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site, path = self.server, self.path.partition("?")[0]
        site.requests.append((path, self.headers))
        fault = site.faults[path].pop(0) if site.faults.get(path) else None
        body = site.files.get(path)
        if body is None or isinstance(fault, int) or not site.admits(self):
            return self.send_error(404 if body is None else fault or 403)
        if isinstance(body, Path):
            self.send_response(302)
            self.send_header("Location", str(body))
            return self.end_headers()
        body = body.encode() if isinstance(body, str) else body
        start = int(self.headers.get("Range", "bytes=0-")[6:].partition("-")[0])
        self.send_response(206 if start else 200)
        self.send_header("Content-Type", TYPES.get(Path(path).suffix, "text/html"))
        self.send_header("Content-Length", str(len(body) - start))
        self.send_header("Content-Range", f"bytes {start}-{len(body) - 1}/{len(body)}")
        self.send_header("Set-Cookie", "visited=yes")
        self.end_headers()
        return self.wfile.write(body[start : len(body) // 2 if fault == "cut" else None])

    def log_message(self, *_):
        pass


class Site(ThreadingHTTPServer):
    """files: bytes, text, or a Path to redirect to. faults: for a path's next requests, a status, "cut" or None."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.faults, self.requests = {"/a.mp4": FILM, "/b.mp4": OTHER}, {}, []
        self.admits = lambda request: True

    def handle_error(self, *_):
        """A client that has seen the headers may hang up."""

    def feed(self, titles):
        items = [f'<item><title>{title}</title><enclosure url="{self.url}{path}"/></item>' for path, title in titles]
        return f'<?xml version="1.0"?><rss><channel><title>Tours</title>{"".join(items)}</channel></rss>'

    def stream(self, heights):
        self.files["/tour.m3u8"] = "#EXTM3U\n"
        for height in heights:
            size = f"{height * 16 // 9}x{height}"
            self.files["/tour.m3u8"] += f"#EXT-X-STREAM-INF:BANDWIDTH={height}000,RESOLUTION={size}\n{height}.m3u8\n"
            segments = "".join(f"#EXTINF:4,\n{height}-{part}.ts\n" for part in range(3))
            self.files[f"/{height}.m3u8"] = f"#EXTM3U\n#EXT-X-TARGETDURATION:4\n{segments}#EXT-X-ENDLIST\n"
            self.files |= {f"/{height}-{part}.ts": f"{height}-{part} " for part in range(3)}


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Site() as site:
        threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
        yield site
        site.shutdown()


@pytest.fixture
def settings(tmp_path):
    return Downloading(tmp_path / "100% [videos]", download_retries=2, download_pause_s=0)


def fetch(settings, *urls):
    """The content of each video, after the errors of resolving."""
    found = list(expand(map(Entry, urls), settings))
    errors = [each for each in found if isinstance(each, SourceError)]
    results = download([each for each in found if each not in errors], settings)
    return errors + [each if isinstance(each, SourceError) else Path(each[1]).read_bytes() for each in results]


def test_resolving_downloads_nothing_and_a_file_is_fetched_only_once(site, settings):
    (remote,) = expand([Entry(f"{site.url}/a.mp4", city="Rome", title="Mine")], settings)
    assert (remote.size_bytes, remote.entry.city, remote.entry.title) == (len(FILM), "Rome", "Mine")
    assert not settings.folder.exists()
    ((_, path),) = download([remote], settings)
    assert Path(path).read_bytes() == FILM
    site.requests.clear()
    assert list(download([remote], settings)) == [(remote, path)]
    assert not site.requests


def test_a_feed_gives_its_videos_and_one_that_is_gone_fails_alone(site, settings):
    site.files["/feed.xml"] = site.feed(
        [("/a.mp4", "Rome"), ("/gone.mp4", "?"), ("/feed.xml", "all"), ("/b.mp4", "Oslo")]
    )
    first, error, last = expand([Entry(f"{site.url}/feed.xml", licence="CC0")], settings)
    assert [(each.url, each.entry.title, each.entry.licence) for each in (first, last)] == [
        (f"{site.url}/a.mp4", "Rome", "CC0"),
        (f"{site.url}/b.mp4", "Oslo", "CC0"),
    ]
    assert error.source == f"{site.url}/gone.mp4"
    assert "404" in error.cause


def test_the_videos_of_one_page_are_not_taken_for_each_other(site, settings):
    site.files["/page"] = '<html><video src="/a.mp4"></video><video src="/b.mp4"></video></html>'
    assert sorted(fetch(settings, f"{site.url}/page")) == sorted([FILM, OTHER])


def test_what_a_page_says_of_its_video_is_recorded(site, settings):
    video = f'"name": "Rome", "author": "Ada", "duration": "PT2M", "contentUrl": "{site.url}/a.mp4"'
    data = f'{{"@context": "https://schema.org", "@type": "VideoObject", {video}}}'
    site.files["/page"] = f'<html><script type="application/ld+json">{data}</script></html>'
    (remote,) = expand([Entry(f"{site.url}/page")], settings)
    assert (remote.entry.title, remote.entry.channel, remote.duration_s) == ("Rome", "Ada", 120)


def test_the_height_limit_chooses_the_stream_even_when_another_is_on_disk(site, settings):
    site.stream([360, 720, 1080])
    for limit, height in ((720, 720), (700, 360), (100, 360), (4000, 1080)):
        (content,) = fetch(replace(settings, max_height=limit), f"{site.url}/tour.m3u8")
        assert content.decode() == f"{height}-0 {height}-1 {height}-2 "


def test_a_stream_with_a_missing_segment_is_not_taken_for_whole(site, settings):
    site.stream([720])
    site.faults["/720-1.ts"] = [404] * 3
    assert isinstance(fetch(settings, f"{site.url}/tour.m3u8")[0], SourceError)
    assert fetch(settings, f"{site.url}/tour.m3u8") == [b"720-0 720-1 720-2 "]


def test_a_flaky_server_is_tried_again_but_not_for_ever(site, settings):
    site.faults = {"/a.mp4": [503, 429, None, 500, None, 502, "cut"], "/b.mp4": [503] * 9}
    error, content = fetch(settings, f"{site.url}/a.mp4", f"{site.url}/b.mp4")
    assert content == FILM
    assert "503" in error.cause
    assert len(site.faults["/b.mp4"]) == 9 - 3


@pytest.mark.parametrize("later", [FILM, OTHER + b"longer"], ids=["unchanged", "replaced"])
def test_a_cut_download_is_resumed_unless_the_file_has_changed(site, settings, later):
    site.faults["/a.mp4"] = [None, None, "cut"]
    assert isinstance(fetch(replace(settings, download_retries=0), f"{site.url}/a.mp4")[0], SourceError)
    assert not list(settings.folder.glob("*.mp4"))
    site.files["/a.mp4"] = later
    assert fetch(settings, f"{site.url}/a.mp4") == [later]
    assert ("Range" in site.requests[-1][1]) == (later is FILM)


def test_what_is_no_video_says_so(site, settings):
    site.stream([720])
    live = site.files["/720.m3u8"].replace("#EXT-X-ENDLIST", "")
    site.files |= {"/page": "<html>Hello</html>", "/a.mp3": FILM, "/live.m3u8": live, "/empty.xml": site.feed([])}
    causes = {"/page": "no video", "/a.mp3": "sound only", "/live.m3u8": "live", "/empty.xml": "empty"}
    errors = fetch(settings, *(site.url + path for path in causes))
    for error, cause in zip(errors, causes.values(), strict=True):
        assert cause in error.cause


def test_cookies_are_sent_but_never_rewritten_or_printed(site, settings, tmp_path, capfd):
    site.admits = lambda request: "login=SECRET" in request.headers.get("Cookie", "")
    text = "# Netscape HTTP Cookie File\n127.0.0.1\tFALSE\t/\tFALSE\t0\tlogin\tSECRET\nbroken SECRET\n"
    (tmp_path / "good").write_text(text)
    (tmp_path / "bad").write_text('[{"login": "SECRET"}]')
    results = [fetch(replace(settings, cookies=tmp_path / name), f"{site.url}/a.mp4") for name in ("good", "bad", "no")]
    assert results[0] == [FILM]
    assert "Netscape" in results[1][0].cause
    assert "No such file" in results[2][0].cause
    assert "403" in fetch(settings, f"{site.url}/a.mp4")[0].cause
    assert (tmp_path / "good").read_text() == text
    assert "SECRET" not in f"{results[1:]}{capfd.readouterr()}"


def test_passwords_and_signatures_are_used_but_never_shown(site, settings, capfd):
    login = "Basic " + base64.b64encode(b"ada:SECRET").decode()
    site.admits = lambda request: request.headers["Authorization"] == login and "sig=SECRET" in request.path
    site.files["/page"] = "<html></html>"
    urls = [f"{site.url}/{name}?v=7&sig=SECRET".replace("//", "//ada:SECRET@") for name in ("a.mp4", "gone", "page")]
    found = list(expand(map(Entry, urls), settings))
    assert found[0].url == f"{site.url}/a.mp4?v=7"
    assert fetch(settings, urls[0]) == [FILM]
    assert "SECRET" not in f"{found}{capfd.readouterr()}"


def test_the_key_follows_the_video_and_its_range_and_not_the_signature(site, settings):
    def key(path, **times):
        return next(expand([Entry(site.url + path, **times)], settings)).key

    assert key("/a.mp4?Expires=1&Signature=x") == key("/a.mp4?Expires=2&Signature=y", start_s=0)
    assert (
        len({key("/a.mp4"), key("/b.mp4"), key("/a.mp4?clip=2"), key("/a.mp4", start_s=5), key("/a.mp4", end_s=5)}) == 5
    )
    site.files["/latest"] = Path("/a.mp4")
    before = key("/latest")
    site.files |= {"/latest": Path("/mirror/a.mp4"), "/mirror/a.mp4": FILM}
    assert key("/latest") == before


def test_links_lose_their_secrets_and_keep_their_ids():
    assert public_url("https://example.org/watch?v=a-b&si=x#t") == "https://example.org/watch?v=a-b"
    assert public_url(f"https://example.org/a?X-Amz-Date=1&z={'f' * 32}&id={'1' * 32}").endswith(f"a?id={'1' * 32}")
    assert public_url("http://ada:SECRET@[broken/a?sig=SECRET") == "http://[broken/a"
    assert identity_of("https://example.org/get?token=a") != identity_of("https://example.org/get?token=b")
    assert [is_url(each) for each in ("HTTPS://example.org", "s3://a/b", "http.mp4")] == [True, False, False]


def test_a_hostile_title_reaches_no_path(site, settings, tmp_path):
    site.files["/feed.xml"] = site.feed([("/a.mp4", "../../$(touch x) %(id)s&#x9b;2J\nend")])
    ((remote, path),) = download(expand([Entry(f"{site.url}/feed.xml")], settings), settings)
    assert remote.entry.title == "../../$(touch x) %(id)s 2J end"
    assert Path(path).parent == settings.folder
    assert not [file for file in tmp_path.rglob("*") if "touch" in file.name]


def test_downloads_overlap_but_no_more_than_asked(site, settings):
    site.files |= {f"/{number}.mp4": FILM for number in range(4)}
    remotes = list(expand([Entry(f"{site.url}/{number}.mp4") for number in range(4)], settings))
    pair, inside, crowds = threading.Barrier(2, timeout=20), [], []

    def admits(request):
        inside.append(request)
        pair.wait()
        time.sleep(0.1)
        crowds.append(len(inside))
        inside.remove(request)
        return True

    site.admits = admits
    assert {remote for remote, _ in download(remotes, settings)} == set(remotes)
    assert max(crowds) == 2


def test_two_ranges_of_one_video_share_one_sound_file(site, settings):
    remotes = list(expand([Entry(f"{site.url}/a.mp4", start_s=start) for start in (0, 60)], settings))
    (path,) = {path for _, path in download(remotes, settings)}
    assert Path(path).read_bytes() == FILM


def test_requests_to_one_host_are_spaced_across_threads(site, settings):
    remotes = list(expand([Entry(f"{site.url}/{name}.mp4") for name in "ab"], settings))
    site.requests.clear()
    began = time.monotonic()
    list(download(remotes, replace(settings, download_pause_s=0.4)))
    assert time.monotonic() - began >= 0.4 * (len(site.requests) - 1) > 1


def test_yt_dlp_loads_late_and_without_the_users_plugins_or_config(site, tmp_path):
    plugin = tmp_path / "yt-dlp/plugins/mine/yt_dlp_plugins/extractor/mine.py"
    plugin.parent.mkdir(parents=True)
    plugin.write_text("print('plugin')")
    (tmp_path / "yt-dlp/config").write_text("--user-agent configured")
    script = f"""import sys
from footfall.pipeline.sources.downloads import Downloading, Entry, expand
assert not list(expand([], Downloading())) and "yt_dlp" not in sys.modules
print(next(expand([Entry("{site.url}/a.mp4")], Downloading())).size_bytes)"""
    environment = os.environ | {"XDG_CONFIG_HOME": str(tmp_path)}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment, text=True) == f"{len(FILM)}\n"
    assert site.requests[0][1]["User-Agent"] != "configured"

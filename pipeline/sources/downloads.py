"""Videos behind URLs: finding out what a link or a playlist holds, and downloading each video once."""

import hashlib
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ThreadPoolExecutor, as_completed, wait
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from platformdirs import user_cache_path

from footfall.config.settings import Config
from footfall.config.values import Amount, Count, Whole
from footfall.errors import SourceError
from footfall.pipeline.sources.links import identity_of, public_url
from footfall.pipeline.sources.lists import Entry
from footfall.pipeline.sources.videos import VIDEO_SUFFIXES

if TYPE_CHECKING:
    from footfall.pipeline.sources.sites import Client, Info


DEEPEST_PLAYLIST = 3  # a channel holds tabs, which hold playlists


@dataclass(frozen=True)
class Downloading(Config):
    downloads: Path | None = None
    """The folder that keeps downloaded videos. By default, footfall/downloads in the user's cache."""
    max_height: Count = 720
    """Take the largest picture whose shorter side is within this many pixels, or else the smallest on offer."""
    cookies: Path | None = None
    """A cookie file in the Netscape format, for sites that want a login. It is only read."""
    download_retries: Whole = 5
    """How often to try again after a broken connection or a server's error, waiting twice as long each time."""
    downloads_at_once: Count = 2
    """How many videos to download at the same time."""
    download_pause_s: Amount = 0.5
    """The least time between two requests to one host."""

    @property
    def folder(self) -> Path:
        return (self.downloads or user_cache_path("footfall") / "downloads").expanduser().absolute()


@dataclass(frozen=True)
class Remote:
    """One video on a site. All but `lead` may be stored and shown."""

    url: str
    key: str  # the same in every run, for this video and time range
    entry: Entry  # its source is `url`
    duration_s: float | None  # of the whole video
    size_bytes: int | None
    video_id: str  # the key without the time range
    file_name: str
    lead: Info = field(repr=False, compare=False)  # what is resolved again to download it, as streams' links expire


def expand(entries: Iterable[Entry], downloading: Downloading) -> Iterator[Remote | SourceError]:
    """The videos that URLs lead to, without downloading any. Each of a playlist's takes its entry's values."""
    for entry in entries:
        from footfall.pipeline.sources.sites import (  # yt-dlp is slow to import, and most runs have no URL
            Client,
            cause_of,
        )

        try:
            with Client(downloading) as client:
                yield from _follow(client, {"_type": "url", "url": entry.source}, entry, ())
        except Exception as error:  # each site's extractor can fail in its own way
            yield SourceError(public_url(entry.source), cause_of(error))


def download(remotes: Iterable[Remote], downloading: Downloading) -> Iterator[tuple[Remote, str] | SourceError]:
    """The path of each whole file, as it finishes. Closing the iterator stops those under way, to be resumed later."""
    stopped = threading.Event()
    running: set[Future[tuple[Remote, str] | SourceError]] = set()
    with ThreadPoolExecutor(downloading.downloads_at_once) as pool:
        try:
            for remote in remotes:
                running.add(pool.submit(_download, remote, downloading, stopped))
                full = len(running) == downloading.downloads_at_once
                finished, running = wait(running, None if full else 0, FIRST_COMPLETED)
                yield from (each.result() for each in finished)
            yield from (each.result() for each in as_completed(running))
        finally:
            stopped.set()


def _follow(client: Client, lead: Info, entry: Entry, within: tuple[str, ...]) -> Iterator[Remote | SourceError]:
    """`within`: the playlists that led here."""
    from footfall.pipeline.sources.sites import cause_of

    link = lead.get("url") or entry.source
    try:
        info = client.resolve(lead)
        if "entries" not in info:
            yield _remote(lead, link, info, entry)
        elif len(within) == DEEPEST_PLAYLIST:
            yield SourceError(public_url(link), f"its playlists are nested more than {DEEPEST_PLAYLIST} deep")
        elif not any(info["entries"]):
            yield SourceError(public_url(link), "this playlist is empty")
        elif link not in within or "entries" in lead:
            for each in filter(None, info["entries"]):
                yield from _follow(client, each, entry, (*within, link))
    except Exception as error:
        yield SourceError(public_url(link), cause_of(error))


def _remote(lead: Info, link: str, info: Info, entry: Entry) -> Remote:
    from footfall.pipeline.sources.sites import printable

    # Where no site's extractor knows the video, its id is only a file's name, and a redirect's target may not last.
    known = info["extractor_key"] not in ("Generic", "HTML5MediaEmbed", "QuotedHTML")
    url = public_url(info["webpage_url"] if known else link)
    video_id = digest_of(*((info["extractor_key"], info["id"]) if known else (identity_of(link),)))
    told = {
        "title": info.get("title"),
        "channel": info.get("channel") or info.get("uploader"),
        "licence": info.get("license"),
    }
    filled: Info = {name: printable(str(text)) for name, text in told.items() if text and not getattr(entry, name)}
    return Remote(
        url=url,
        key=digest_of(video_id, float(entry.start_s or 0), float(entry.end_s or "inf")),
        entry=replace(entry, source=url, **filled),
        duration_s=info.get("duration"),
        size_bytes=info.get("filesize") or info.get("filesize_approx"),
        video_id=video_id,
        file_name=_file_name(video_id, info),
        lead=lead,
    )


def _download(remote: Remote, downloading: Downloading, stopped: threading.Event) -> tuple[Remote, str] | SourceError:
    from filelock import FileLock

    from footfall.pipeline.sources.sites import Client, cause_of

    def stop_if_asked(_: Info) -> None:
        if stopped.is_set():
            raise CancelledError

    path = downloading.folder / remote.file_name
    try:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            # Two time ranges of one video, or two runs, would otherwise write the same partial file.
            with FileLock(path.with_name(f".{remote.video_id}.lock")), Client(downloading, stop_if_asked) as client:
                info = client.resolve(remote.lead)
                path = path.with_name(_file_name(remote.video_id, info))
                if not path.exists():
                    client.fetch(info, path)
    except Exception as error:
        return SourceError(remote.url, cause_of(error))
    return remote, str(path)


def _file_name(video_id: str, info: Info) -> str:
    """Another stream, or a file that has changed its size, gets another name, so that no two are ever spliced."""
    stream = digest_of(info.get("format_id"), info.get("height"), info.get("filesize"))[:8]
    suffix = f".{info.get('ext')}".lower()
    return f"{video_id}-{stream}{suffix if suffix in VIDEO_SUFFIXES else '.mp4'}"


def digest_of(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]

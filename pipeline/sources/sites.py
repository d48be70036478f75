"""yt-dlp, held to what Footfall asks of it: reading pages and fetching one stream, politely and in silence."""

import io
import logging
import re
import threading
import time
from collections.abc import Callable
from contextlib import redirect_stderr
from copy import deepcopy
from http.cookiejar import Cookie
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from yt_dlp import YoutubeDL
from yt_dlp.cookies import YoutubeDLCookieJar
from yt_dlp.globals import plugin_dirs
from yt_dlp.networking.exceptions import CertificateVerifyError, HTTPError, TransportError
from yt_dlp.utils import DownloadError, RetryManager, UnsupportedError

from footfall.pipeline.sources.links import without_secrets

if TYPE_CHECKING:
    from footfall.pipeline.sources.downloads import Downloading

Info = dict[str, Any]  # yt-dlp's description of a link, a playlist or a video

PROTOCOLS = ("http", "https", "m3u8", "m3u8_native", "http_dash_segments")  # those that need no other program
LONGEST_WAIT_S = 60

_SILENT = logging.Logger(__name__, logging.CRITICAL)  # yt-dlp's own messages quote signed links
_lock = threading.Lock()
_next_request_at: dict[str | None, float] = {}  # by host, for all threads


class Client(YoutubeDL):
    """For one thread. `on_progress` is called as bytes arrive, and may raise to stop a download."""

    def __init__(self, downloading: Downloading, on_progress: Callable[[Info], None] = lambda _: None) -> None:
        plugin_dirs.value = []
        self._downloading, self._last_length = downloading, ""
        super().__init__(
            {
                "format": "bv*/b*",
                "format_sort": [f"res:{downloading.max_height}", "hdr:sdr", "fps:30", "vcodec:h264", "+hasaud"],
                "check_formats": False,
                "noplaylist": True,  # a link to one video of a playlist means that video
                "extract_flat": "in_playlist",  # so that each of a playlist's videos can fail alone
                "retries": downloading.download_retries,
                "fragment_retries": downloading.download_retries,
                "retry_sleep_functions": {"http": self._wait_s, "fragment": self._wait_s},
                "skip_unavailable_fragments": False,
                "external_downloader": "native",
                # FFmpeg would get the cookies on its command line, and passes over segments that it cannot fetch.
                "ffmpeg_location": str(Path(__file__) / "none"),
                "socket_timeout": 30,
                "cachedir": False,
                "remote_components": [],
                "logger": _SILENT,
                "noprogress": True,
                "color": "no_color",
                "progress_hooks": [on_progress],
            }
        )
        # yt-dlp rewrites a cookie file that it is told of, so it is given only the cookies.
        for cookie in _read_cookies(downloading.cookies) if downloading.cookies else ():
            self.cookiejar.set_cookie(cookie)

    def resolve(self, lead: Info) -> Info:
        """The playlist that a link leads to, or the video with its stream chosen."""
        for attempt in RetryManager(self._downloading.download_retries, self._wait_or_raise):
            try:
                info = self.process_ie_result(deepcopy(lead), download=False)
            except DownloadError as error:
                if not _may_pass(error):
                    raise
                attempt.error = error
        if "entries" in info:
            return info
        if info.get("is_live"):
            raise DownloadError("it is a live stream, which has no end")
        if info.get("vcodec") == "none":
            raise DownloadError("it has sound only")
        if info["protocol"] not in PROTOCOLS:
            raise DownloadError(f"it is streamed by {info['protocol']}, which is not supported")
        if info.get("direct") and self._last_length.isdecimal():
            info["filesize"] = int(self._last_length)
        return info

    def fetch(self, info: Info, path: Path) -> None:
        """The bytes gather in a .part file, which a later call continues and which is renamed only when whole."""
        if not self.dl(str(path), info)[0]:
            raise DownloadError("the download stopped before its end")

    def urlopen(self, req: Any) -> Any:
        host = urlsplit(getattr(req, "url", req)).hostname
        with _lock:
            turn = max(time.monotonic(), _next_request_at.get(host, 0))
            _next_request_at[host] = turn + self._downloading.download_pause_s
        time.sleep(max(turn - time.monotonic(), 0))
        response = super().urlopen(req)
        self._last_length = response.headers.get("Content-Length", "")
        return response

    def _wait_s(self, n: int) -> float:
        return min(self._downloading.download_pause_s * 2.0 ** (n + 1), LONGEST_WAIT_S)

    def _wait_or_raise(self, error: Exception, count: int, retries: int) -> None:
        if count > retries:
            raise error
        time.sleep(self._wait_s(count - 1))


def cause_of(error: Exception) -> str:
    """In one line, without secrets or advice on yt-dlp's own flags."""
    if isinstance(_root(error), UnsupportedError):
        return "no video was found on this page"
    message = re.sub(r"ERROR: |\[download\] Got error: |\[generic\] (\S+: )?", "", str(error) or repr(error))
    message = re.split(r" \(caused by |; please report this issue| Use --", message)[0]
    return printable(without_secrets(message))


def printable(text: str) -> str:
    """A site's text as one line that cannot steer a terminal."""
    return " ".join(re.sub("[\x00-\x1f\x7f-\x9f\ud800-\udfff]", " ", text).split())[:500]


def _root(error: Exception) -> BaseException:
    wrapped = error.exc_info[1] if isinstance(error, DownloadError) and error.exc_info else error
    return getattr(wrapped, "cause", None) or wrapped


def _may_pass(error: Exception) -> bool:
    root = _root(error)
    if isinstance(root, HTTPError):
        return root.status in (408, 429) or root.status >= 500
    return isinstance(root, TransportError) and not isinstance(root, CertificateVerifyError)


def _read_cookies(path: Path) -> list[Cookie]:
    jar = YoutubeDLCookieJar(str(path.expanduser()))
    try:
        with _lock, redirect_stderr(io.StringIO()):  # it prints each line that it cannot read
            jar.load()
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or "it is not in the Netscape format"
        raise DownloadError(f"the cookie file {path} cannot be read: {cause}") from None
    return list(jar)

"""URLs without their secrets: what may be shown and stored, and what tells one video from another."""

import re
from pathlib import PurePosixPath
from urllib.parse import unquote_plus, urlsplit, urlunsplit

from footfall.pipeline.sources.videos import VIDEO_SUFFIXES

# Parameters that sign a link, say when and for whom it holds, or track who shared it.
_PASSING = re.compile(
    r".*(token|secret|passw|signature|credential|session|expir|auth(?!or$)|hmac|api.?key|access.?(key|id)).*"
    r"|(x-amz|x-goog|x-oss|response|utm|oh|oe|_nc)([-_].*)?|key-pair-id|policy|hdnt[as]|sk(oid|tid|[tesv])"
    r"|sig|sign|key|rlkey|hash|md5|jwt|pass|pwd?|code|nonce|exp|e|ip|acl|si|s[tepvr]|spr|sip|srt|ss",
    re.IGNORECASE,
)
# Those of them that cannot also say which video is meant, as `key`, `token` or `code` can.
_SIGNING = re.compile(
    r"signature|sig|expires?|(x-amz|x-goog|x-oss|utm)[-_].*|key-pair-id|policy|awsaccesskeyid|hdnt[as]", re.IGNORECASE
)
_NAMING = re.compile(r"v|list|file(name)?|name|path|(.*[-_]|video|file|media)?id", re.IGNORECASE)
SHORTEST_SECRET = 16  # a value this long may be a secret, under a name that is not known


def is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def public_url(url: str) -> str:
    """With no password, signature or token. It errs towards leaving too much out."""
    try:
        bare, parameters = _taken_apart(url)
    except ValueError:
        return re.sub(r"(?<=//).*@|[?#].*", "", url)
    shown = [text for name, value, text in parameters if _is_harmless(name, value)]
    return f"{bare}?{'&'.join(shown)}" if shown else bare


def identity_of(url: str) -> str:
    """The same for a link that is signed again. It errs towards keeping too much, so it is only fit to be hashed."""
    bare, parameters = _taken_apart(url)
    lasting = [text for name, _, text in parameters if not _SIGNING.fullmatch(name)]
    if not lasting and PurePosixPath(bare).suffix.lower() not in VIDEO_SUFFIXES | {".m3u8", ".mpd"}:
        lasting = [text for _, _, text in parameters]  # in /get?sig=..., nothing else says which video is meant
    return f"{bare}{''.join(urlsplit(url).path.partition(';')[1:])}?{'&'.join(sorted(lasting))}"


def without_secrets(message: str) -> str:
    """A library's message, with no password or query in any URL or part of one that it quotes."""
    return re.sub(r"(?<=://)[^/\s]*@|(?<=\S)\?[^\s'\"]+|#__youtubedl_smuggle\S*", "", message)


def _taken_apart(url: str) -> tuple[str, list[tuple[str, str, str]]]:
    """The URL up to its path, and the name, value and text of each parameter."""
    parts = urlsplit(url)
    bare = urlunsplit((parts.scheme, parts.netloc.rpartition("@")[2].lower(), parts.path.partition(";")[0], "", ""))
    pairs = [(text.partition("="), text) for text in parts.query.split("&") if text]
    return bare, [(unquote_plus(name), unquote_plus(value), text) for (name, _, value), text in pairs]


def _is_harmless(name: str, value: str) -> bool:
    if _PASSING.fullmatch(name) or "://" in value:
        return False
    return bool(_NAMING.fullmatch(name)) or len(value or name) < SHORTEST_SECRET

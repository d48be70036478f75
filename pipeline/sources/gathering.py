"""From what the user named (files, folders, lists and URLs) to videos."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath

from footfall.errors import SetupError, SourceError
from footfall.pipeline.given.records import Attachments
from footfall.pipeline.sources.downloads import Downloading, Remote, digest_of, download, expand
from footfall.pipeline.sources.links import identity_of, is_url
from footfall.pipeline.sources.lists import LIST_SUFFIXES, Entry, read_list
from footfall.pipeline.sources.videos import OF_A_STRETCH, PROBE_VERSION, VIDEO_SUFFIXES, Facts, Video, identify, locate


class Gathering:
    """The sources of one command. `known` are those that the dataset already has, which are not probed again.

    videos: by id. The same content under two names is one video.
    remotes: the URLs whose videos are still to be downloaded.
    told: what this command alone says of each video, row by row.
    attached: the files that this command names for each video.
    lists: the names in each list, all as hashes.
    is_whole: whether every row of every list could be read.
    """

    def __init__(
        self, names: Iterable[str], known: Mapping[str, Video], downloading: Downloading, flags: Attachments
    ) -> None:
        self._known, self._downloading = known, downloading
        self.videos: dict[str, Video] = {}
        self.remotes: list[Remote] = []
        self.failures: list[SourceError] = []
        self._origins: dict[str, Remote] = {}

        self.told: dict[str, dict[Facts, str]] = defaultdict(dict)
        self.attached: dict[str, Attachments] = defaultdict(Attachments)

        entries = [replace(each, **flags.stated) for name in names for each in self._good(_entries(name))]
        self.is_whole, self.lists = not self.failures, defaultdict[str, set[str]](set)
        for of_list, of_name in (mark for entry in entries for mark in entry.listed):
            self.lists[of_list].add(of_name)
        for entry in entries:
            for location in [] if is_url(entry.source) else self._good(_files(entry.source)):
                self._admit(location, _facts(entry), entry)
        downloaded = {key: video for video in known.values() for key in video.facts.downloads}
        urls = [entry for entry in entries if is_url(entry.source)]
        for remote in self._good(expand(urls, downloading) if urls else []):
            if video := downloaded.get(remote.key):
                self._origins[video.source_id] = remote
                self._add(video, _remote_facts(remote), remote.entry)
            else:
                self.remotes.append(remote)
        if (flags.poses or flags.boxes) and len(self.videos) + len({each.url for each in self.remotes}) > 1:
            raise SetupError("poses and boxes are those of one video. For several, make them columns of a list")

    def download(self, needed: Iterable[str] = ()) -> None:
        """Fetch the new URLs, and again those among the `needed` ids whose files have been deleted."""
        lost = [each for each in dict.fromkeys(needed) if self.is_deleted(each)]
        for source_id in lost:
            del self.videos[source_id]
        remotes, self.remotes = self.remotes + [self._origins[each] for each in lost], []
        for remote, location in self._good(download(remotes, self._downloading) if remotes else []):
            self._admit(location, _remote_facts(remote), remote.entry)

    def is_deleted(self, source_id: str) -> bool:
        return source_id in self._origins and not Path(self.videos[source_id].location).exists()

    def _good[T](self, results: Iterable[T | SourceError]) -> Iterator[T]:
        for result in results:
            if isinstance(result, SourceError):
                self.failures.append(result)
            else:
                yield result

    def _admit(self, location: str, facts: Facts, entry: Entry) -> None:
        try:
            source_id = identify(location)
            if (known := self._known.get(source_id)) and known.probe_version == PROBE_VERSION:
                video = replace(known, location=location)
            else:
                video = self._probe(location, source_id, downloaded=bool(facts.url))
                video = replace(video, facts=known.facts) if known else video
            if not replace(video, facts=facts).wanted:
                raise SourceError(location, f"it lasts {video.duration_s:.1f} s, and its start is set after that")
            self._add(video, facts, entry)
        except SourceError as error:
            self.failures.append(SourceError(facts.url or location, error.cause))

    def _probe(self, location: str, source_id: str, downloaded: bool) -> Video:
        from footfall.pipeline.video.probing import probe  # a rerun that finds nothing new need not load a decoder

        try:
            return probe(location, source_id)
        except SourceError:
            if downloaded:  # a server may send a page, or half a file, and do better next time
                Path(location).unlink()
            raise

    def _add(self, video: Video, facts: Facts, entry: Entry) -> None:
        place, attached = entry.place, self.attached[video.source_id].stated
        if clash := [name for name, value in entry.stated.items() if attached.get(name, value) != value]:
            raise SetupError(f"{place} gives {video.name} a second value of {clash[0]}, which is of the whole video")
        self.attached[video.source_id] = Attachments(**attached | entry.stated)
        for earlier, other_place in self.told[video.source_id].items():
            if name := facts.contradiction(earlier):
                raise SetupError(f"{other_place} and {place} give the same part of {video.name} two values of {name}")
        self.told[video.source_id][facts] = place
        video = self.videos.get(video.source_id, video)
        self.videos[video.source_id] = replace(video, facts=video.facts.merged(facts))


def _entries(name: str) -> Iterable[Entry | SourceError]:
    source = name if "://" in name else str(Path(name).expanduser().absolute())
    is_list = PurePosixPath(source).suffix.lower() in LIST_SUFFIXES and not is_url(source)
    return (_marked(each, source) for each in read_list(source)) if is_list else [Entry(source)]


def _marked(entry: Entry | SourceError, path: str) -> Entry | SourceError:
    if isinstance(entry, SourceError):
        return entry
    name = entry.source
    with suppress(ValueError):  # a URL that cannot be parsed fails by name when it is fetched
        name = identity_of(name) if is_url(name) else name
    return replace(entry, listed=((digest_of(path), digest_of(name)),))


def _files(source: str) -> Iterable[str | SourceError]:
    """A file itself, or the videos anywhere in a folder."""
    try:
        files, path = locate(source)
        if not files.isdir(path):
            return [source]
        inside = [PurePosixPath(each).relative_to(path) for each in files.find(path)]
    except Exception as error:  # file systems share no narrower base
        return [SourceError(source, str(error))]
    videos = [
        f"{source.rstrip('/')}/{file}"
        for file in sorted(inside)
        if file.suffix.lower() in VIDEO_SUFFIXES and not any(part.startswith(".") for part in file.parts)
    ]
    return videos or [SourceError(source, "this folder holds no videos")]


def _facts(entry: Entry) -> Facts:
    told = {name: value for name, value in vars(entry).items() if name in vars(Facts())}
    facts = Facts(**told, spans=((entry.start_s or 0.0, entry.end_s),))
    own = {name: told[name] for name in OF_A_STRETCH}
    if not (entry.start_s or entry.end_s) or set(own.values()) == {None}:
        return facts
    of_the_video = {name: value for name, value in told.items() if name not in own}
    return Facts(**of_the_video, spans=facts.spans, stretches=(Facts(**own, spans=facts.spans),))


def _remote_facts(remote: Remote) -> Facts:
    return replace(_facts(remote.entry), url=remote.url, downloads=(remote.key,))

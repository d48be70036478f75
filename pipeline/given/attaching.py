"""Reading the files that come with a command's videos. Only the driver opens them: workers read the cache."""

from collections.abc import Iterable
from dataclasses import replace

from footfall.config.display import notify
from footfall.errors import SetupError, SourceError
from footfall.pipeline.cache import Cache, digest_of
from footfall.pipeline.given.lenses import read_intrinsics
from footfall.pipeline.given.mot import read_boxes
from footfall.pipeline.given.records import CACHE_FOLDER, Attachments, Given, Stored
from footfall.pipeline.sources.gathering import Gathering
from footfall.pipeline.sources.videos import Video


def attach(sources: Gathering, cache: Cache | None, source_ids: Iterable[str]) -> list[str]:
    """Give each video what this command names for it, and nothing else. A bad file fails its video alone.

    Returns the ids of those that must wait, because their download has been deleted.
    """
    absent = []
    for source_id in list(source_ids):
        if (video := sources.videos.get(source_id)) is None:
            continue
        if sources.attached[source_id].stated and sources.is_deleted(source_id):
            absent.append(source_id)
            continue
        try:
            given = _read(video, sources.attached[source_id], cache)
        except SourceError as error:
            sources.failures.append(SourceError(sources.videos.pop(source_id).name, str(error)))
            continue
        for name in ("poses", "boxes"):
            if getattr(video.given, name) and not getattr(given, name):
                notify(f"{video.name} was ingested with {name}, and now has none: its clips are made again")
        unchanged = given.content == video.given.content
        sources.videos[source_id] = replace(video, given=given, cut_for=video.cut_for if unchanged else "")
    return absent


def _read(video: Video, named: Attachments, cache: Cache | None) -> Given:
    if named.problem:
        raise SetupError(f"{video.name}: {named.problem}")
    if not (named.poses or named.boxes):
        return Given()
    from footfall.pipeline.given.poses import read_poses  # most runs need neither scipy nor a decoder here
    from footfall.pipeline.video.timing import frame_times

    def store(location: str, arrays: object) -> Stored:
        digest = digest_of(arrays)
        if cache and cache.get(CACHE_FOLDER, digest, type(arrays)) is None:
            cache.put(CACHE_FOLDER, digest, arrays)
        return Stored(location, digest)

    given, size, frame_s = Given(), video.upright_size, frame_times(video)
    if named.poses:
        file = read_poses(named.poses, size)
        lens = read_intrinsics(named.intrinsics) if named.intrinsics else file.intrinsics
        path = file.timed(frame_s, video.time_scale, bool(named.metric_poses))
        given = Given(store(named.poses, path), lens.of_picture(size) if lens else None)
    if named.boxes:
        boxes = read_boxes(named.boxes, frame_s, size, named.boxes_scale or 1.0)
        given = replace(given, boxes=store(named.boxes, boxes))
    return given

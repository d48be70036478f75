"""Where a command's sources differ from those that the dataset has: files that have changed, and rows that have gone.

Nothing is removed unless the user has said so, and nothing stale is kept without their knowing.
"""

from dataclasses import replace
from functools import reduce
from typing import Literal

from footfall.errors import SetupError, SourceError
from footfall.pipeline.ledger import Ledger
from footfall.pipeline.sources.gathering import Gathering
from footfall.pipeline.sources.videos import Facts, Video
from footfall.schemas import FRAME_RATE_HZ, split_of

type Unlisted = Literal["stop", "keep", "remove"]

CHANGED = (
    "the dataset holds another video from this path. If this is that one, edited, pass --replace. "
    "If it is a new one, give it a name of its own"
)


def reconcile(ledger: Ledger, sources: Gathering, replacing: bool, unlisted: Unlisted) -> list[str]:
    """Bring `sources` into line, and return the ids of the videos that are to leave the dataset."""
    gone = _changed_files(ledger, sources, replacing)
    if not sources.is_whole:  # a row that could not be read may be the one that seems to have gone
        return gone
    shortened = {
        key: video
        for key in sources.videos.keys() & ledger.known.keys()
        if (video := _shortened(ledger.known[key], sources))
    }
    dropped = [video for key, video in ledger.known.items() if key not in gone and _was_dropped(video, sources)]
    if unlisted == "stop" and (shortened or dropped):
        parts = [f"{_first_lost_s(ledger.known[key], video):g} s of {video.name}" for key, video in shortened.items()]
        names = [video.name for video in dropped] + [f"the stretch at {part}" for part in parts]
        raise SetupError(
            f"The dataset has clips that are no longer listed: {', '.join(names[:3])}{', ...' * (len(names) > 3)}. "
            "Pass --unlisted remove to take them out, or --unlisted keep"
        )
    if unlisted == "remove":
        sources.videos |= shortened
        return gone + [video.source_id for video in dropped]
    ledger.record(replace(video, facts=replace(video.facts, listed=())) for video in dropped)
    return gone


def _changed_files(ledger: Ledger, sources: Gathering, replacing: bool) -> list[str]:
    held = {video.location: video for key, video in ledger.known.items() if key not in sources.videos}
    gone = []
    for video in list(sources.videos.values()):
        if (old := held.get(video.location)) is None or video.source_id in ledger.known:
            continue
        if replacing:
            # It keeps its split, or what was trained on might be tested on.
            split = Facts(split=None if old.facts.city or video.facts.city else split_of(old.source_id))
            told = replace(old.facts, spans=(), stretches=(), listed=())
            sources.videos[video.source_id] = replace(video, facts=split.merged(told).merged(video.facts))
            gone.append(old.source_id)
        else:
            sources.failures.append(SourceError(sources.videos.pop(video.source_id).name, CHANGED))
    return gone


def _shortened(known: Video, sources: Gathering) -> Video | None:
    """The video with only the stretches that are named now, if that loses any."""
    video, told = sources.videos[known.source_id], reduce(Facts.merged, sources.told[known.source_id])
    stretches = tuple(each for each in video.facts.stretches if each.spans[0] in told.spans)
    video = replace(video, facts=replace(video.facts, spans=told.spans, stretches=stretches))
    return None if _first_lost_s(known, video) is None else video


def _first_lost_s(known: Video, video: Video) -> float | None:
    if known.facts.spans == video.facts.spans:
        return None
    lost = set().union(*known.wanted).difference(*video.wanted)
    return min(lost) / FRAME_RATE_HZ if lost else None


def _was_dropped(video: Video, sources: Gathering) -> bool:
    marks = [(of_list, of_name) for of_list, of_name in video.facts.listed if of_list in sources.lists]
    named = any(of_name in sources.lists[of_list] for of_list, of_name in marks)
    # A link with a new token is known to be the old one only once it has been fetched.
    unread = any(failure.source == video.name for failure in sources.failures)
    return bool(marks) and not (named or unread) and video.source_id not in sources.videos

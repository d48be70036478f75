"""`view`."""

import os
import webbrowser
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from tyro.conf import Positional

from ..pipeline.cache import CacheError
from ..pipeline.gates import is_gated
from ..pipeline.ledger import recorded_videos
from ..pipeline.sources import SourceError
from ..report.episodes import choose_episodes, write_episodes
from ..report.films import choose_films, write_film
from ..report.index import MOST_CLIPS, Ingested, build_index
from ..report.site import Site
from ..schemas import Clip, Dataset, open_dataset
from ..sim.settings import Settings
from .config import ConfigFile, parse_configured
from .evaluate import EVALUATION, default_split
from .pictures import footage_reader, link_videos
from .progress import with_progress
from .terminal import UsageError, complain, printable
from .verdicts import named_clips, read_gates, read_stages

MOST_THREADS = 4  # each holds a clip's frames


@dataclass(frozen=True)
class Arguments:
    """Write a site that shows a dataset and works offline, and open it. A rerun writes only what has changed."""

    dataset: Positional[str]
    """A path, or any URI that fsspec opens."""
    out: str = "site"
    """A folder on this machine: new, empty, or an earlier site. Its videos show faces."""
    no_open: bool = False
    """Start no browser."""
    episodes: int = 20_000
    """The most episodes that can be played. Every clip is listed anyway."""
    videos: int = 16
    """How many clips get a copy of their video, with masks. The rest play from their source's own file."""
    clips: tuple[str, ...] = ()
    """Clip ids, or names of sources, that get their episode and a copy of their video in any case."""
    fetch_videos: bool = False
    """Also read source videos that are on other machines."""
    policies: tuple[str, ...] = ()
    """One or two policies, named as for `footfall eval`, whose rollouts to show side by side."""
    rollouts: int = 200
    """The most episodes that each policy plays."""
    split: str | None = None
    """The split that they play, or all. By default as for `footfall eval`."""
    seed: int = 0
    config: ConfigFile = None
    settings: Settings = EVALUATION


def view(arguments: list[str]) -> int:
    try:
        given: Arguments = parse_configured(Arguments, "view", arguments)
        _check(given)
        page = _write(given)
    except CacheError as error:
        complain(str(error))
        return 1
    print(printable(str(page)))
    if not given.no_open:
        webbrowser.open(page.absolute().as_uri())
    return 0


def _check(given: Arguments) -> None:
    if "://" in given.out:
        raise UsageError(f"--out must be a folder on this machine, not {given.out}")
    if len(given.policies) > 2:
        raise UsageError(f"--policies takes one or two policies, not {len(given.policies)}")
    for name, least in (("episodes", 0), ("videos", 0), ("rollouts", 1)):
        if getattr(given, name) < least:
            raise UsageError(f"--{name} must be at least {least}")


def _write(given: Arguments) -> Path:
    dataset = open_dataset(given.dataset)
    if len(dataset.clips) > MOST_CLIPS:
        raise UsageError(f"{given.dataset} has {len(dataset.clips):,} clips, and a site can list {MOST_CLIPS:,}")
    clips, named = list(dataset.clips.values()), set(named_clips(dataset.catalogue, given.clips, given.dataset))
    site = Site(Path(given.out))
    rollouts = _play(site, dataset, given) if given.policies else None

    shards = choose_episodes(clips, given.episodes, named.union(rollouts["clips"] if rollouts else ()))
    episodes = write_episodes(site, dataset, shards, partial(with_progress, doing="Writing episodes"))

    videos = recorded_videos(dataset.manifest)
    links = link_videos(videos.values())
    readable = [clip for clip in clips if clip.source_id in (videos if given.fetch_videos else links)]
    filmed = choose_films(readable, given.videos, named)
    films = _write_films(site, dataset, filmed) if filmed else {}
    titles = {source_id: video.facts.title for source_id, video in videos.items()}
    gated = [clip for clip in clips if is_gated(clip)]
    ingested = Ingested(gated, read_gates(dataset, gated), read_stages(dataset, gated), titles, links, films)

    site.finish(build_index(dataset, clips, episodes, ingested) | {"rollouts": rollouts})
    return site.page


def _write_films(site: Site, dataset: Dataset, clips: Sequence[Clip]) -> dict[str, str | None]:
    read = footage_reader(dataset)

    def write(clip: Clip) -> tuple[str, str | None]:
        try:
            return clip.clip_id, write_film(site, clip, read)
        except SourceError as error:
            complain(f"copying no video: {error}")
            return clip.clip_id, None

    with ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS)) as pool:
        return dict(with_progress(pool.map(write, clips), len(clips), "Copying videos"))


def _play(site: Site, dataset: Dataset, given: Arguments) -> dict[str, Any]:
    from ..policy.loading import load_policy
    from ..report.comparison import write_rollouts
    from ..sim.evaluation import Evaluation
    from ..sim.source import Source

    evaluations = [Evaluation(*load_policy(name, given.settings), given.seed) for name in given.policies]
    split = given.split or default_split(dataset)
    whole = Source(dataset, split)
    source = Source.of([whole.clips[index] for index in sorted(whole.order()[: given.rollouts])])
    return {
        "split": split,
        "available": len(whole.clips),
        "people": given.settings.people,
        "clips": [entry.clip_id for entry in source.clips],
        "policies": [
            {"name": name} | write_rollouts(site, evaluation, source)
            for name, evaluation in zip(given.policies, evaluations, strict=True)
        ],
    }

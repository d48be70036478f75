"""The work of `view`: a dataset's episodes, videos and rollouts, gathered into a site."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..pipeline.gates import is_gated
from ..pipeline.ledger import recorded_videos
from ..pipeline.sources import SourceError
from ..report.episodes import choose_episodes, write_episodes
from ..report.films import Footage, choose_films, write_film
from ..report.index import MOST_CLIPS, Ingested, build_index
from ..report.site import Site
from ..schemas import Clip, Dataset, open_dataset
from .evaluate import default_split
from .footage import footage_reader, link_videos
from .progress import with_progress
from .terminal import UsageError, complain
from .verdicts import named_clips, read_gates, read_stages

if TYPE_CHECKING:
    from .view import Arguments

MOST_THREADS = 4  # each holds a clip's frames


def write_site(given: Arguments) -> Path:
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
    films = _write_films(site, footage_reader(dataset, given.fetch_videos), filmed) if filmed else {}
    titles = {source_id: video.facts.title for source_id, video in videos.items()}
    gated = [clip for clip in clips if is_gated(clip)]
    ingested = Ingested(gated, read_gates(dataset, gated), read_stages(dataset, gated), titles, links, films)

    site.finish(build_index(dataset, clips, episodes, ingested) | {"rollouts": rollouts})
    return site.page


def _write_films(site: Site, read: Callable[[Clip], Footage], clips: Sequence[Clip]) -> dict[str, str | None]:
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

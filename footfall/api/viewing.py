"""The viewer's site, and pictures of clips."""

import os
import re
import webbrowser
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Any

import numpy as np

from footfall.api.contest import chosen_split
from footfall.api.results import Written
from footfall.config.calls import call
from footfall.config.display import notify, printable, with_progress
from footfall.config.values import Count, Location, PolicyLike, Whole, each_of
from footfall.errors import SetupError, SourceError
from footfall.report.site import Site
from footfall.schemas import Clip, Episode
from footfall.schemas.clip import COLUMNS
from footfall.schemas.names import distinct_tails
from footfall.sim.settings import EVALUATION
from footfall.state.robot import described
from footfall.storage.dataset import Dataset, open_dataset
from footfall.storage.outputs import replacing

if TYPE_CHECKING:
    from footfall.report.films import Footage

MOST_THREADS = 4  # each holds a clip's frames
MOST_DRAWN = 24  # unless clips are named


@call(EVALUATION, resumes=True)
def view(
    dataset: Location,
    *,
    out: Location = "site",
    open: bool = True,
    episodes: Whole = 20_000,
    videos: Whole = 16,
    clips: tuple[str, ...] = (),
    fetch_videos: bool = False,
    policies: tuple[PolicyLike, ...] = (),
    rollouts: Count = 200,
    split: str | None = None,
    seed: Whole = 0,
    **settings: Any,
) -> Written:
    """Write a site that shows a dataset and works offline. A rerun writes only what has changed.

    out: A folder on this machine: new, empty, or an earlier site. Its videos show faces.
    open: Show it in a browser.
    episodes: The most episodes that can be played. Every clip is listed anyway.
    videos: How many clips get a copy of their video, with masks. The rest play from their source's own file.
    clips: Clip ids, or names of sources, that get their episode and a copy of their video in any case.
    fetch_videos: Also read source videos that are on other machines.
    policies: One or two, as for `evaluate`, whose rollouts to show side by side.
    rollouts: The most episodes that each policy plays. They are drawn at random, by the seed.
    split: The split that they play, or all. By default as for `evaluate`.
    """
    from footfall.api.footage import footage_reader, link_videos
    from footfall.api.verdicts import read_gates, read_stages
    from footfall.pipeline.gates.verdicts import is_gated
    from footfall.pipeline.ledger import recorded_videos
    from footfall.report.episodes import choose_episodes, write_episodes
    from footfall.report.films import choose_films
    from footfall.report.index import MOST_CLIPS, Ingested, build_index
    from footfall.schemas.rows import Rows

    if "://" in os.fspath(out):
        raise SetupError(f"--out must be a folder on this machine, not {out}")
    if len(policies) > 2:
        raise SetupError(f"--policies takes one or two policies, not {len(policies)}")
    opened = Dataset.pinned(dataset)
    if len(opened.clips) > MOST_CLIPS:
        raise SetupError(f"{dataset} has {len(opened.clips):,} clips, and a site can list {MOST_CLIPS:,}")
    bare = [name for name in opened.catalogue.column_names if name in (*COLUMNS, "last_stage")]  # far less memory
    rows, named = list(Rows(opened.catalogue.select(bare)).values()), set(opened.clip_ids(*clips))
    site = Site(Path(out).expanduser())
    played = _play(site, opened, policies, settings, split, rollouts, seed) if policies else None

    shards = choose_episodes(rows, episodes, named.union(played["clips"] if played else ()))
    written = write_episodes(site, opened, shards, partial(with_progress, doing="Writing episodes"))

    sources = recorded_videos(opened.manifest)
    links = link_videos(sources.values())
    filmed = choose_films(
        [clip for clip in rows if clip.source_id in (sources if fetch_videos else links)], videos, named
    )
    measured = [opened.clips[clip.clip_id] for clip in filmed]
    films = _write_films(site, footage_reader(opened, fetch_videos), measured) if filmed else {}
    titles, gated = {key: video.facts.title for key, video in sources.items()}, list(filter(is_gated, rows))
    ingested = Ingested(*read_gates(opened), read_stages(opened, gated), titles, links, films)

    site.finish(build_index(site, opened, rows, written, ingested) | {"rollouts": played})
    if open:
        webbrowser.open(site.page.absolute().as_uri())
    return Written(str(site.page), str(site.page))


def _write_films(site: Site, read: Callable[[Clip], Footage], clips: Sequence[Clip]) -> dict[str, str | None]:
    from footfall.report.films import write_film

    def write(clip: Clip) -> tuple[str, str | None]:
        try:
            return clip.clip_id, write_film(site, clip, read)
        except SourceError as error:
            notify(f"copying no video: {error}")
            return clip.clip_id, None

    with ThreadPoolExecutor(threads := min(os.cpu_count() or 1, MOST_THREADS)) as pool:
        return dict(with_progress(pool.map(write, clips, buffersize=threads), len(clips), "Copying videos"))


def _play(
    site: Site,
    dataset: Dataset,
    policies: Sequence[PolicyLike],
    changes: dict[str, Any],
    split: str | None,
    most: int,
    seed: int,
) -> dict[str, Any]:
    from footfall.policy.loading import load_policies, policy_name
    from footfall.report.comparison import write_rollouts
    from footfall.sim.evaluation.rollouts import Evaluation

    evaluations = [Evaluation(*each, seed) for each in load_policies(policies, changes)]
    split, whole = chosen_split(dataset, split)
    source = whole.sample(most, seed)
    return {
        "split": split,
        "available": len(whole.clips),
        "people": evaluations[0].settings.people,
        "robot": described(evaluations[0].settings.flat()),
        "clips": [entry.clip_id for entry in source.clips],
        "policies": [
            {"name": name} | write_rollouts(site, evaluation, source)
            for name, evaluation in zip(distinct_tails(list(map(policy_name, policies))), evaluations, strict=True)
        ],
    }


@call()
def picture(
    dataset: Location,
    clips: Sequence[str] = (),
    *,
    out: Location = "pictures",
    frame: Whole | None = None,
    fetch_videos: bool = False,
) -> Written:
    """Draw clips: a frame with its boxes and walkable mask, beside the map, the walker and the tracks.

    clips: Clip ids, or names of sources. By default the first 24 clips.
    out: The folder for the PNG files. They show faces.
    frame: The frame to show. By default, the one with the most people near.
    fetch_videos: Also read source videos that are on other machines.
    """
    opened = open_dataset(dataset)
    chosen = opened.clip_ids(*each_of(clips)) or list(opened.clips)[:MOST_DRAWN]
    paths = [_draw(opened, opened.clips[clip_id], Path(out), frame, fetch_videos) for clip_id in chosen]
    return Written(os.fspath(out), "\n".join(map(printable, map(str, paths))))


def _draw(dataset: Dataset, clip: Clip, folder: Path, frame: int | None, fetch_videos: bool) -> Path:
    from footfall.api.footage import footage_reader
    from footfall.pipeline.clips import ticks_of
    from footfall.pipeline.gates.verdicts import explain
    from footfall.pipeline.ledger import recorded_gates
    from footfall.report.picture import PICTURE, draw_picture

    episode, frames = dataset[clip.clip_id] if clip.shard else None, clip.frames or len(ticks_of(clip))
    wanted, footage = _busiest(episode, frames) if frame is None else frame, None
    if wanted >= frames:
        raise SetupError(f"clip {clip.clip_id} has frames 0 to {frames - 1}, not {wanted}")
    if clip.origin == "video":
        try:
            footage = footage_reader(dataset, fetch_videos)(clip)
        except SourceError as error:
            notify(f"drawing no frame: {error}")
    frame = min(footage.masked.tolist() if footage else [], key=lambda masked: abs(masked - wanted), default=wanted)

    source = PurePath(clip.source)
    verdict = "kept" if clip.accepted else explain(clip, recorded_gates(dataset.manifest))
    title = printable(f"{source.name}, {clip.start_s:g} to {clip.end_s:g} s, frame {frame}: {verdict}")
    path = folder / (re.sub(r"[^\w-]+", "_", f"{source.stem[:20]}-{clip.clip_id}")[-80:].lstrip("-") + ".png")
    with replacing(path, PICTURE) as draft:
        draw_picture(draft, title, episode, frame, footage)
    return path


def _busiest(episode: Episode | None, frames: int) -> int:
    if episode is None or not episode.frames or not episode.people.observed.any():
        return frames // 2
    people = episode.people
    nearness = 1 / (1 + np.linalg.norm(people.xy - episode.walker.xy[people.frame], axis=1).clip(4))
    return int(np.bincount(people.frame, np.nan_to_num(nearness) * people.observed).argmax())

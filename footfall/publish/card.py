"""The data card: README.md, in the form that the Hugging Face Hub and `datasets` read."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import yaml

from footfall.config.markdown import table, text
from footfall.schemas import CELL_M, FRAME_RATE_HZ, Manifest
from footfall.schemas.manifest import CATALOGUE, SHARDS, Release
from footfall.schemas.tables import MAP_TABLE, PEOPLE, WALKER

MOST_LISTED = 200
SHARDED = {"walker": WALKER, "people": PEOPLE, "maps": MAP_TABLE}
SPLIT = "full"  # a shard holds clips of every split, so calling its table "train" would be a trap

# The Hub refuses a card whose licence is not on its list.
_HUB_LICENCES = {
    *("mit", "apache-2.0", "cc0-1.0", "odc-by", "odbl", "pddl", "cdla-permissive-2.0", "unknown"),
    *(f"cc-by{terms}-4.0" for terms in ("", "-sa", "-nc", "-nd", "-nc-sa", "-nc-nd")),
}

_USE = f"""\
Give this release's address to `footfall train`, `eval`, `view` or `verify`. With pandas alone, where `root` is its
folder or URL:

```python
import pandas as pd

clips, walker, people, maps = (c := pd.read_parquet(f"{{root}}/{CATALOGUE}")), *(pd.concat([pd.read_parquet(\
f"{{root}}/{SHARDS}/{{s}}/{{t}}.parquet") for s in c.shard.unique()], ignore_index=True) for t in ("walker", "people", \
"maps"))
```

That holds everything in memory. For one episode, read only its `shard`, with `filters=[("clip_id", "==", ID)]`.

`clips` has a row for each episode, with its source, licence and split, and the others join to it on `clip_id`. `maps`
has a row for each cell that a frame changed. A cell's corner is at {CELL_M} m times `cell_x` and `cell_y`, and
`walkable` runs from 0 (blocked) to 255. So the first episode's map at frame 100 is this, with NaN where nothing has
been seen:

```python
seen = maps[(maps.clip_id == clips.clip_id[0]) & (maps.frame <= 100)]
grid = seen.pivot_table("walkable", "cell_x", "cell_y", aggfunc="last")
```

`datasets.load_dataset(ADDRESS, "clips", split="{SPLIT}")` reads any of the four too. `croissant.json` describes their
columns, and `dataset.json` has the checksum of every file.

Units are metres, seconds and radians, at {FRAME_RATE_HZ} frames a second. Each episode has its own right-handed world:
z is up, and the walker starts at the origin, facing +x."""

_LIMITS = {
    "video": [
        "Episodes from video were labelled by models, and not checked by people. People can be missed or invented.",
        "Their metres are estimates: `scale_source` and `scale_spread` say how good. Only flat ground is kept.",
        "Tracks and boxes describe real passers-by, whom somebody with the source video can find in it.",
    ],
    "crowds": ["Episodes from one recording of a crowd overlap in time, so they are not independent."],
    "generated": ["Generated episodes come from a model of walking, and show nobody real."],
}


def data_card(manifest: Manifest, release: Release, rows: pa.Table) -> bytes:
    header = yaml.safe_dump(_metadata(manifest, release), sort_keys=False, width=2**31)
    return "\n\n".join([f"---\n{header}---", *filter(None, _sections(manifest, release, rows))]).encode() + b"\n"


def summary(rows: pa.Table) -> str:
    hours = pc.sum(rows["frames"]).as_py() / FRAME_RATE_HZ / 3600
    return (
        f"{len(rows):,} navigation episodes ({hours:,.2f} hours), made with Footfall. Each has a walker's path, "
        "the tracks of the people around, and a map of walkable ground. There are no images."
    )


def shard_paths(manifest: Manifest, name: str) -> list[str]:
    """Named one by one, because a glob also finds the shards of a release that is still being sent."""
    return [f"{SHARDS}/{shard_id}/{name}" for shard_id in sorted(manifest.shards)]


def _metadata(manifest: Manifest, release: Release) -> dict[str, Any]:
    licence = "-".join((release.licence or "unknown").lower().split())
    tables = {"clips": [CATALOGUE]} | {table: shard_paths(manifest, name) for table, name in SHARDED.items()}
    return {
        "pretty_name": text(release.title),
        "license": licence if licence in _HUB_LICENCES else "other",
        "task_categories": ["robotics"],
        "tags": ["footfall", "social-navigation"],
        "configs": [
            {"config_name": name, "default": name == "clips", "data_files": [{"split": SPLIT, "path": paths}]}
            for name, paths in tables.items()
        ],
    }


def _sections(manifest: Manifest, release: Release, rows: pa.Table) -> Iterator[str]:
    yield f"# {text(release.title)}"
    yield f"Release {release.number}, of {release.date}. {summary(rows)}"
    yield text(release.description)
    yield from ("## Use", _USE, "## Statistics")
    for column in ("split", "origin", *{"scale_source"}.intersection(rows.column_names)):
        known = rows.filter(pc.is_valid(rows[column]))
        yield table((f"`{column}`", "Episodes", "Hours", "Tracks"), _totals(known, column))

    yield "## Licences"
    yield f"The publisher's licence for this release: {text(release.licence or None)}. The sources have their own:"
    yield table(("Licence", "Origin", "Episodes", "Hours", "Tracks"), _totals(rows, "licence", "origin"))
    if models := list(_models(manifest.models)):
        yield "These models made the labels. Their licences may limit your use of them, as a non-commercial one does."
        yield table(("Stage", "Model", "Version", "Licence"), models)

    yield "## Sources"
    sources = _totals(rows, "source", "source_id", "city", "licence")
    header = ("Source", "Title", "Channel", "City", "Licence", "Episodes", "Hours", "Tracks")
    yield table(header, [(name, *_credit(manifest, key), *rest) for name, key, *rest in sources[:MOST_LISTED]])
    if len(sources) > MOST_LISTED:
        yield f"These are the {MOST_LISTED} largest of {len(sources):,}. `{CATALOGUE}` and `dataset.json` have all."
    if release.withdrawn:
        yield f"Sources that have been withdrawn: {len(release.withdrawn):,}."

    limits = [limit for origin in sorted(pc.unique(rows["origin"]).to_pylist()) for limit in _LIMITS.get(origin, [])]
    limits.append("Rejected clips are left out, so the episodes are not a fair sample of their sources.")
    limits.append("An unknown licence grants nothing. Licences are as the publisher or the source's site gave them.")
    yield from ("## Limits", "\n".join(f"- {limit}" for limit in limits))
    if settings := [(name, value) for name, value in sorted(manifest.settings.items()) if value is not None]:
        yield from ("## Settings", table(("Setting", "Value"), settings))


def _totals(rows: pa.Table, *columns: str) -> list[tuple[Any, ...]]:
    """Episodes, hours and tracks for each distinct value of the columns, the largest first."""
    keys = zip(*(rows[name].to_pylist() for name in columns), strict=True)
    episodes, frames, tracks = Counter[tuple](), Counter[tuple](), Counter[tuple]()
    for key, its_frames, its_tracks in zip(keys, rows["frames"].to_pylist(), rows["tracks"].to_pylist(), strict=True):
        episodes[key] += 1
        frames[key] += its_frames
        tracks[key] += its_tracks
    return [
        (
            *(value or None for value in key),
            f"{count:,}",
            f"{frames[key] / FRAME_RATE_HZ / 3600:,.2f}",
            f"{tracks[key]:,}",
        )
        for key, count in episodes.most_common()
    ]


def _credit(manifest: Manifest, source_id: str) -> tuple[str, str]:
    match manifest.sources.get(source_id):
        case {"facts": {"title": title, "channel": channel}}:
            return title or "", channel or ""
    return "", ""


def _models(models: dict[str, Any]) -> Iterator[tuple[object, ...]]:
    for stage, described in sorted(models.items()):
        for each in described if isinstance(described, list) else [described]:
            model = each if isinstance(each, dict) else {"model": each}
            name = model.get("repository") or model.get("model") or model
            yield stage, name, model.get("revision") or model.get("sha256"), model.get("licence")

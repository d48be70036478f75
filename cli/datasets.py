"""`ls`, `stats` and `verify`."""

import json
from dataclasses import dataclass
from pathlib import PurePath

from tyro.conf import Positional

from .. import schemas
from .terminal import complain, parse, print_table, printable


@dataclass(frozen=True)
class Arguments:
    dataset: Positional[str]
    """A path, or any URI that fsspec opens."""
    json: bool = False
    """Print JSON, for programs."""


def ls(arguments: list[str]) -> int:
    given = parse(Arguments, "ls", arguments)
    catalogue = schemas.open_dataset(given.dataset).catalogue
    if given.json:
        print(json.dumps(catalogue.to_pylist()))
        return 0
    columns = ("clip_id", "source", "start_s", "end_s", "split", "tracks", "reasons")
    rows = zip(*(catalogue[name].to_pylist() for name in columns), strict=True)
    print_table(
        (*columns[:-1], "verdict"),
        [(clip, PurePath(source).name, *rest, ", ".join(reasons) or "kept") for clip, source, *rest, reasons in rows],
    )
    return 0


def stats(arguments: list[str]) -> int:
    given = parse(Arguments, "stats", arguments)
    summary = schemas.stats(schemas.open_dataset(given.dataset))
    if given.json:
        print(json.dumps(summary))
        return 0
    print_table(("dataset", printable(given.dataset)), [(name, _shown(value)) for name, value in summary.items()])
    if empty := [split for split, clips in summary["splits"].items() if not clips]:
        print(f"\nToo few sources to fill every split: {', '.join(empty)} has no episodes.")
    return 0


def _shown(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name} {count:,}" for name, count in value.items()) or "none"
    return f"{value:,.3f}" if isinstance(value, float) else f"{value:,}"


def verify(arguments: list[str]) -> int:
    given = parse(Arguments, "verify", arguments)
    problems = schemas.verify(given.dataset)
    if given.json:
        print(json.dumps({"ok": not problems, "problems": problems}))
    elif not problems:
        print("Every file is whole.")
    for problem in problems * (not given.json):
        complain(problem)
    return int(bool(problems))

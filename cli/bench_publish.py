"""`bench publish`."""

import json
import os
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from tyro.conf import Positional

from ..schemas import open_dataset, stats
from .terminal import UsageError, parse, print_table


@dataclass(frozen=True)
class Arguments:
    """Time `footfall publish` against `cp -r` of the same files. Both are whole commands, and take turns."""

    dataset: Positional[Path]
    """A local dataset, such as that of `footfall generate --episodes 10000`."""
    scratch: Path | None = None
    """A folder on the disk to write to. By default the temporary folder."""
    repeats: int = 5
    json: bool = False
    """Print JSON, for programs."""


def main(arguments: list[str]) -> int:
    given = parse(Arguments, "bench publish", arguments)
    if given.repeats < 1:
        raise UsageError("--repeats must be at least 1")
    summary = stats(open_dataset(given.dataset))
    with TemporaryDirectory(dir=given.scratch) as work:
        rounds = [_round(given.dataset.absolute(), Path(work, "out")) for _ in range(given.repeats)]
    seconds = {name: sorted(each[name] for each in rounds) for name in rounds[0]}
    typical = {name: median(times) for name, times in seconds.items()}
    ratios = {f"publish_over_{name}": typical["publish"] / typical[name] for name in ("copy", "copy_and_sync")}
    if given.json:
        print(json.dumps({"episodes": summary["kept"], "bytes": summary["bytes"], "seconds": seconds} | ratios))
        return 0
    print(f"{summary['kept']:,} episodes, {summary['bytes'] / 1e6:,.0f} MB\n")
    rows = [
        (name, *(f"{each:.2f}" for each in (typical[name], times[0], times[-1]))) for name, times in seconds.items()
    ]
    print_table(("work", "median s", "least", "most"), rows)
    print("", *(f"{name}: {ratio:.2f}" for name, ratio in ratios.items()), sep="\n")
    return 0


def _round(dataset: Path, out: Path) -> dict[str, float]:
    """A release is on the disk when `publish` returns. A copy is only in memory until it has been synced."""
    out.mkdir()
    os.sync()
    copy = _timed("cp", "-r", *(dataset / name for name in ("dataset.json", "clips.parquet", "shards")), out)
    seconds = {"copy": copy, "copy_and_sync": copy + _timed("sync")}
    shutil.rmtree(out)
    os.sync()
    for name in ("publish", "publish_unchanged"):
        seconds[name] = _timed(sys.executable, "-m", "footfall.cli", "publish", dataset, out)
    shutil.rmtree(out)
    return seconds


def _timed(*command: str | Path) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start

"""`bench publish`."""

import json
import os
import secrets
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from tyro.conf import Positional

from ..schemas import open_dataset, stats
from ..schemas.folder import Folder
from .terminal import UsageError, parse, print_table

COPIED = ("dataset.json", "clips.parquet", "shards")
UPLOAD = """
import sys, fsspec
files, root = fsspec.url_to_fs(sys.argv[-1])
for path in sys.argv[1:-1]:
    files.put(path, root + "/", recursive=True)
"""


@dataclass(frozen=True)
class Arguments:
    """Time `footfall publish` against a plain copy of the same files. Both are whole commands, and take turns."""

    dataset: Positional[Path]
    """A local dataset, such as that of `footfall generate --episodes 10000`."""
    scratch: str | None = None
    """A folder or a bucket's URI, in which a new folder is made and deleted. By default the temporary folder."""
    repeats: int = 5
    json: bool = False
    """Print JSON, for programs."""


def main(arguments: list[str]) -> int:
    given = parse(Arguments, "bench publish", arguments)
    if given.repeats < 1:
        raise UsageError("--repeats must be at least 1")
    if (given.scratch or "").startswith("hf://"):
        raise UsageError("--scratch must be a folder or a bucket")
    summary, scratch = stats(open_dataset(given.dataset)), Folder(given.scratch or tempfile.gettempdir())
    rounds = [_round(given.dataset.absolute(), scratch) for _ in range(given.repeats)]
    seconds = {name: sorted(each[name] for each in rounds) for name in rounds[0]}
    typical = {name: median(times) for name, times in seconds.items()}
    ratios = {f"publish_over_{name}": typical["publish"] / typical[name] for name in typical if "copy" in name}
    if given.json:
        print(json.dumps({"episodes": summary["kept"], "bytes": summary["bytes"], "seconds": seconds} | ratios))
        return 0
    print(f"{summary['kept']:,} episodes, {summary['bytes'] / 1e6:,.0f} MB\n")
    rows = [(name, *(f"{each:.2f}" for each in (typical[name], took[0], took[-1]))) for name, took in seconds.items()]
    print_table(("work", "median s", "least", "most"), rows)
    print("", *(f"{name}: {ratio:.2f}" for name, ratio in ratios.items()), sep="\n")
    return 0


def _round(dataset: Path, scratch: Folder) -> dict[str, float]:
    """A release is on the disk when `publish` returns. A local copy is only in memory until it has been synced."""
    name, files = f"footfall-bench-{secrets.token_hex(8)}", [dataset / each for each in COPIED]
    copied, released = (f"{scratch.path.rstrip('/')}/{name}/{each}" for each in ("copy", "release"))
    try:
        os.sync()
        if scratch.local:
            Path(copied).mkdir(parents=True)
            copy = _timed("cp", "-r", *files, copied)
            seconds = {"copy": copy, "copy_and_sync": copy + _timed("sync")}
        else:
            seconds = {"copy": _timed(sys.executable, "-c", UPLOAD, *files, copied)}
        scratch.delete(name)
        os.sync()
        for work in ("publish", "publish_unchanged"):
            seconds[work] = _timed(sys.executable, "-m", "footfall.cli", "publish", dataset, released)
    finally:
        scratch.delete(name)
    return seconds


def _timed(*command: str | Path) -> float:
    start = time.perf_counter()
    if status := subprocess.run(command, stdout=subprocess.DEVNULL).returncode:
        raise OSError(f"a timed command failed with status {status}")
    return time.perf_counter() - start

"""Publishing, beside a plain copy of the same files."""

import os
import secrets
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from typing import Any

from footfall.errors import SetupError
from footfall.schemas import open_dataset
from footfall.storage.folder import Folder
from footfall.storage.summary import summarise

COPIED = ("dataset.json", "clips.parquet", "shards")
UPLOAD = """
import sys, fsspec
files, root = fsspec.url_to_fs(sys.argv[-1])
for path in sys.argv[1:-1]:
    files.put(path, root + "/", recursive=True)
"""


def measure_publishing(dataset: Path, scratch: str, repeats: int) -> dict[str, Any]:
    if scratch.startswith("hf://"):
        raise SetupError("--scratch must be a folder or a bucket")
    summary, rounds = summarise(open_dataset(dataset)), [_round(dataset, Folder(scratch)) for _ in range(repeats)]
    seconds = {name: sorted(each[name] for each in rounds) for name in rounds[0]}
    ratios = {
        f"publish_over_{name}": median(seconds["publish"]) / median(seconds[name]) for name in seconds if "copy" in name
    }
    return {"episodes": summary["kept"], "bytes": summary["bytes"], "seconds": seconds} | ratios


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

"""Running `footfall ingest` as a user would, and measuring it from outside."""

import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

Figures = dict[str, dict[str, float | str]]
OURS = (sys.executable, "-m", "footfall.cli")


@dataclass(frozen=True)
class Cost:
    seconds: float
    largest_process_bytes: int


def run_ingest(sources: list[Path], dataset: Path, *flags: str, program: Sequence[str] = OURS) -> Cost:
    command = [*program, "ingest", *map(str, sources), "--out", str(dataset), *flags]
    start, largest = time.perf_counter(), 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            largest = max(largest, *(each.memory_info().rss for each in (process, *process.children(recursive=True))))
        with suppress(psutil.TimeoutExpired, subprocess.TimeoutExpired):
            process.wait(0.25)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Cost(time.perf_counter() - start, largest)

"""How quickly a site of very many clips opens in Chromium, and in how much memory."""

import shutil
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import psutil
import pyarrow as pa
from playwright.sync_api import Browser, sync_playwright

from footfall.api.viewing import view
from footfall.errors import SetupError
from footfall.schemas.catalogue import encode_catalogue, measurement_kinds
from footfall.schemas.manifest import Checksum
from footfall.storage.dataset import Dataset
from footfall.storage.folder import Folder
from footfall.storage.snapshot import switch_to

CLIPS_OF_A_SOURCE = 90  # half an hour
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]
PAGES = {
    "overview": ("overview", ".tiles"),
    "list": ("clips", ".line a"),
    "search": ("clips?search=tour+tracks>2&sort=-start_s", ".line a"),
    "clip": ("clip?id=0000000000000000-00000000", "h1"),
    "gates": ("gates", ".effect .card, .tiles"),
}
"""Each one's address, and what shows that it is there."""


def measure_viewer(dataset: Dataset, clips: int) -> dict[str, Any]:
    if not (chromium := shutil.which("chromium")):
        raise SetupError("chromium is not on the PATH")
    if not dataset.clips:
        raise SetupError(f"{dataset.path} has no clip to repeat")
    with TemporaryDirectory() as scratch, sync_playwright() as playwright:
        _multiply(dataset, clips, Folder(many := Path(scratch, "dataset")))
        start, site = time.perf_counter(), Path(scratch, "site")
        view(many, out=site, open=False, episodes=0, videos=0)
        figures: dict[str, Any] = {"clips": clips, "write_s": time.perf_counter() - start}
        figures["index_kB"] = (site / "data/index.js").stat().st_size / 1e3
        figures["site_MB"] = sum(file.stat().st_size for file in site.rglob("*.js")) / 1e6
        browser = playwright.chromium.launch(executable_path=chromium, args=[*QUIET, "--disable-gpu"])
        return figures | {name: _open(browser, site / "index.html", *page) for name, page in PAGES.items()}


def _multiply(dataset: Dataset, clips: int, folder: Folder) -> None:
    """A catalogue with no shards. Each measurement is changed a little, so that it packs no better than a real one."""
    random = np.random.default_rng(0)
    rows = dataset.catalogue.take(random.integers(len(dataset.clips), size=clips))
    source, place = np.divmod(np.arange(clips), CLIPS_OF_A_SOURCE)
    columns = dict(zip(rows.column_names, rows.columns, strict=True)) | {
        "clip_id": [f"{one:016x}-{20_000 * other:08}" for one, other in zip(source, place, strict=True)],
        "source": [f"/videos/tour-{each}.mp4" for each in source],
        "source_id": [f"{each:016x}" for each in source],
        "start_s": 20.0 * place,
        "end_s": 20.0 * place + 20,
        "shard": pa.nulls(clips, pa.string()),
    }
    for name in (name for name, kind in measurement_kinds(rows).items() if kind is float):
        columns[name] = pa.array(rows[name].to_numpy() * random.normal(1, 0.01, clips), from_pandas=True)
    catalogue = encode_catalogue(pa.table(columns))
    switch_to(folder, replace(dataset.manifest, catalogue=Checksum.of(catalogue), shards={}, sources={}), catalogue)


def _open(browser: Browser, index: Path, address: str, landmark: str) -> dict[str, float]:
    """In a new tab with an empty cache. The memory is all that the tab's process holds, Chromium's own share too."""
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        page, start = context.new_page(), time.perf_counter()
        page.goto(f"{index.as_uri()}#{address}")
        page.wait_for_function("(landmark) => document.querySelector(landmark)", arg=landmark)
        seconds = time.perf_counter() - start
        processes = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
        tabs = [psutil.Process(each["id"]) for each in processes if each["type"] == "renderer"]
        return {"open_s": seconds, "memory_MB": max(tab.memory_info().rss for tab in tabs) / 1e6}

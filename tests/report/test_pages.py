"""The overview, the list and the gates, in Chromium."""

import os
import re
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import expect

from footfall.pipeline.cache import Cache
from footfall.pipeline.ledger import record_seconds
from footfall.schemas import Clip, DatasetWriter, open_dataset

from ..sim.made_up import episode, write
from .samples import PASSING, reasons, view, write_measured

MARKUP = "<img src=x onerror=alert(1)><script>alert(2)<\\script>"


def run_shown_command(page, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = page.locator("footer code").text_content()
    subprocess.run(
        ["bash", "-c", command], cwd=folder, env=os.environ | {"PATH": path, "LC_ALL": "C.UTF-8"}, check=True
    )


def test_the_overview_adds_up_only_what_is_kept(visit, tmp_path):
    with DatasetWriter(tmp_path / "data") as writer:
        kept = Clip("kept", origin="video", measurements=PASSING)
        writer.add(kept, episode("kept", [(5, 1, 1, 0, 0, 100), (5, 2, 0, 1, 50, 100)], speed=1.0, frames=200))
        writer.add(Clip("bad", accepted=False, reasons=("blurred",)), episode("bad", [(1, 1, 0, 0)] * 9))
    for seconds in (4.0, 0.001):
        record_seconds(Cache(str(tmp_path / "data")), "kept", {"people": seconds})

    text = " ".join(visit(view(tmp_path / "data", tmp_path / "site")).inner_text("main").split())

    for figure in ("People per frame 0.75 2.5", "Most in a frame 2 18", "Frames with anyone 50%", "episode 19.9 23.7"):
        assert figure in text
    for figure in ("blurred −1 kept 1", "people 4 s × 1 clip", "stature 1 clip, ±3%", "median 1.5"):  # noqa: RUF001
        assert figure in text


def test_an_empty_dataset_has_pages(visit, tmp_path):
    site = view(write(tmp_path / "data", []), tmp_path / "site")

    assert "NaN" not in visit(site).inner_text("main")
    expect(visit(site, "#clips").locator(".total")).to_have_text("0 of 0 clips")
    expect(visit(site, "#clip?id=gone").get_by_role("alert")).to_contain_text("no clip gone")


def test_ten_thousand_clips_are_sorted_and_filtered_and_few_are_drawn(visit, tmp_path):
    with DatasetWriter(tmp_path / "data") as writer:
        for index in range(10_000):
            why = ("odd" if index % 2 else "even",)
            score = {"score": index * 7 % 10_000 or None}
            writer.add(Clip(f"c{index}", f"v{index}.mp4", accepted=False, reasons=why, measurements=score))
    page = visit(view(tmp_path / "data", tmp_path / "site"), "#clips")
    rows = page.locator(".lines .line")

    page.get_by_role("button", name="score").click()
    expect(rows.first).to_contain_text("v7143.mp4")
    page.evaluate("document.querySelector('.list').scrollTop = 1e9")
    expect(rows.last).to_contain_text("v0.mp4")
    assert rows.count() < 40

    page.get_by_label("Verdict").select_option("odd")
    page.get_by_label("Search").fill("score<=99 .MP4")
    expect(page.locator(".total")).to_have_text("50 of 10,000 clips")
    rows.first.click()
    expect(page.locator("h1")).to_have_text("v7143.mp4")
    page.keyboard.press("n")
    expect(page.locator("h1")).to_have_text("v1429.mp4")
    page.keyboard.press("Escape")
    expect(page.locator(".total")).to_have_text("50 of 10,000 clips")


def test_the_site_foretells_what_its_command_does(visit, tmp_path):
    dataset = write_measured(tmp_path / "data", 300)
    before, page = reasons(dataset), visit(view(dataset, tmp_path / "site"), "#gates")
    limits = {"min_texture": 6, "min_passing_rate_hz": 0.04, "min_corners": 0, "max_slope_deg": 9, "min_ground_seen": 0}

    for name, limit in (limits | {"max_scale_disagreement": 2.9, "min_travel_m": 1e-7}).items():
        page.get_by_role("spinbutton", name=name).fill(str(limit))
    page.get_by_role("spinbutton", name="max_unevenness_m").fill("-1")
    page.reload()
    summary = page.inner_text("footer")
    foretold = dict(page.evaluate("site.clips.map((clip) => [clip.clip_id, clip.verdict])"))
    run_shown_command(page, tmp_path)

    after = reasons(dataset)
    changed = [clip_id for clip_id in after if after[clip_id] != before[clip_id]]
    assert after == {clip_id: tuple(verdict) for clip_id, verdict in foretold.items()}
    assert {(), ("needs_ingest",), ("scale_disagrees",)} <= {after[clip_id] for clip_id in changed}
    assert f"→ {len(open_dataset(dataset))} kept\n{len(changed)} verdicts" in summary
    expect(visit(view(dataset, tmp_path / "site")).locator("footer")).to_be_hidden()


def test_names_stay_text_in_pages_and_in_the_command(visit, tmp_path):
    name = f'--{MARKUP} it\'s $(touch a) `touch b`; "é" #?&%\n\x1b[0m'
    dataset = tmp_path / name
    with DatasetWriter(dataset) as writer:
        labels = {"source": MARKUP, "split": MARKUP, "city": MARKUP, "licence": MARKUP}
        measurements = {MARKUP: MARKUP, "__proto__": 1.0, "scale_source": MARKUP, "endless": float("inf")}
        writer.add(Clip(name, **labels, measurements=measurements), episode(name))
        writer.add(Clip("../../other", accepted=False, reasons=(MARKUP, "constructor")), episode("../../other"))
    site = view(dataset, tmp_path / "site")

    for address in ("#overview", "#clips"):
        page = visit(site, address)
        expect(page.locator("main")).to_contain_text(MARKUP)
        assert page.locator("body img, body script").count() == 0
    page.get_by_role("link", name=re.compile("^<img")).click()
    expect(page.locator("h1")).to_have_text(MARKUP)
    assert page.locator("body img, body script").count() == 0
    page.keyboard.press("x")
    run_shown_command(page, tmp_path)

    assert reasons(dataset)[name] == ("excluded",)
    assert {path.name for path in tmp_path.iterdir()} == {name, "site"}

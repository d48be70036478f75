"""The overview, the list and what is said of a clip, in Chromium."""

import os
import re
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import expect

from footfall.pipeline.cache import Cache
from footfall.pipeline.gates.thresholds import Gates
from footfall.pipeline.gates.verdicts import explain, judge
from footfall.pipeline.ledger import record_seconds
from footfall.schemas import Clip, DatasetWriter, open_dataset

from ..sim.made_up import episode, write
from .samples import PASSING, cut, reasons, view, write_video

MARKUP = "<img src=x onerror=alert(1)><script>alert(2)<\\script>"


def run_in_a_shell(page, folder):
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


def test_ten_thousand_clips_are_sorted_and_filtered_and_few_are_loaded_or_drawn(visit, tmp_path):
    with DatasetWriter(tmp_path / "data") as writer:
        for index in range(10_000):
            why = ("odd" if index % 2 else "even",)
            score = {"score": index * 7 % 10_000 or None}
            writer.add(Clip(f"c{index}", f"v{index}.mp4", accepted=False, reasons=why, measurements=score))
    site = view(tmp_path / "data", tmp_path / "site")
    page = visit(site, "#clips")
    rows = page.locator(".lines .line")
    assert (site / "data/index.js").stat().st_size < 10_000
    assert page.evaluate("[0, 9999].map((row) => site.columns.name.has(row))") == [True, False]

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

    view(write(tmp_path / "none", []), site)
    assert len(list(site.glob("data/*.js"))) == 2  # the tiles are gone


def test_a_search_finds_the_right_rows_or_says_why_not(visit, measured):
    dataset, site = measured
    clips, page = open_dataset(dataset).to_pandas(), visit(site, "#clip?id=clip-1")
    page.keyboard.press("x")
    page.get_by_role("link", name="Clips").click()
    excluded = clips.clip_id == "clip-1"
    searches = {
        "kept": clips.accepted & ~excluded,
        "excluded": excluded,
        "Split=TRAIN": clips.split == "train",
        "start_s > 20  split != train": (clips.start_s > 20) & (clips.split == "test"),
        'verdict="camera fixed"': clips.reasons.map(lambda reasons: "camera_fixed" in reasons),
        "rejected 3.mp4": ~clips.accepted & (clips.source == "/videos/3.mp4"),
    }
    for search, found in searches.items():
        page.get_by_label("Search").fill(search)
        expect(page.locator(".total")).to_have_text(f"{found.sum()} of 300 clips")
    hints = {"trcks>2": "No column is called trcks", "tracks >": "Give tracks a value", "tracks=x": "x is not"}
    for search, hint in hints.items():
        page.get_by_label("Search").fill(search)
        expect(page.get_by_role("status")).to_contain_text(hint)

    page.get_by_label("Search").fill("excluded")
    page.get_by_role("button", name="Discard").click()
    expect(page.locator(".total")).to_have_text("0 of 300 clips")


def test_a_rejected_clip_has_true_sentences_and_advice_that_works(visit, tmp_path):
    dataset, path = tmp_path / "data", write_video(tmp_path / "walk.mp4")
    [short] = cut(dataset, path)
    changes = {"few": {"corners": 4.0}, "steep": {"slope_deg": 6.0004}, "waiting": {"corners": None}}
    with DatasetWriter(dataset) as writer:
        for name, change in changes.items():
            writer.add(judge(Clip(name, origin="video", measurements=PASSING | change), Gates(), False))
    site = view(dataset, tmp_path / "site", "--videos", 0)

    def text(clip_id):
        return " ".join(visit(site, f"#clip?id={clip_id}").inner_text("main").split())

    few, steep, waiting, too_short = map(text, [*changes, short.clip_id])
    for sentence in ("corners 4 < 15", "corners 4 ✗ fails: must be at least 15", "texture 10 ✓ passes: is at least 10"):
        assert sentence in few
    assert "slope_deg 6.0004 > 6" in steep
    assert explain(open_dataset(dataset).clips["steep"], Gates()) == "ground_not_flat (slope_deg 6.0004 > 6)"
    assert "not measured" in waiting and "without --until" in waiting and "--keep-rejected" not in waiting + too_short
    seconds = re.search(r"--shortest-seconds (\S+)", too_short)[1]
    assert ("too_short",) not in [clip.reasons for clip in cut(dataset, path, shortest_seconds=float(seconds))]


def test_focus_and_the_filter_outlast_changes_and_reloads(visit, measured):
    page = visit(measured[1], "#clips")
    page.get_by_label("Search").fill("3.mp4")
    page.get_by_role("button", name="start_s").focus()
    for arrow in "↑↓":
        page.keyboard.press("Enter")
        expect(page.locator(":focus")).to_have_text(f"start_s {arrow}")
    page.get_by_role("link", name="3.mp4@297").press("Enter")
    expect(page.locator("h1")).to_have_text("3.mp4@297")

    page.reload()
    page.get_by_role("button", name="Exclude").press("Enter")
    expect(page.locator(":focus")).to_contain_text("Include")
    for key, name in (("Tab", "3.mp4@297"), ("Tab", "3.mp4@297"), ("Enter", "3.mp4@290"), ("Enter", "3.mp4@283")):
        page.keyboard.press(key)
        expect(page.locator("h1")).to_have_text(name)
    page.get_by_role("link", name="Overview").click()
    page.reload()
    page.get_by_role("link", name="Clips", exact=True).click()
    expect(page.locator(".total")).to_have_text("43 of 300 clips")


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
    expect(page.locator("footer")).to_be_visible()
    run_in_a_shell(page, tmp_path)

    assert reasons(dataset)[name] == ("excluded",)
    assert {path.name for path in tmp_path.iterdir()} == {name, "site"}

"""Trying thresholds and exclusions in Chromium, and running the commands that the site gives."""

import shutil

import pytest
from playwright.sync_api import expect

from footfall.cli import main
from footfall.schemas import open_dataset

from .samples import reasons, run_shown_command, view


@pytest.fixture
def own(measured, tmp_path):
    """A dataset to change, and its site."""
    dataset = shutil.copytree(measured[0], tmp_path / "data")
    return dataset, view(dataset, tmp_path / "site", "--episodes", 0)


def box(page, threshold):
    return page.get_by_role("spinbutton", name=threshold)


def foretold(page):
    pairs = page.evaluate("async () => [...(await loadIds())].map(([id, row]) => [id, draft.verdicts[row]])")
    return {clip_id: tuple(verdict) for clip_id, verdict in pairs}


def test_the_site_foretells_what_its_command_does(visit, own):
    dataset, site = own
    before, page = reasons(dataset), visit(site, "#gates")
    limits = {"min_texture": 6, "min_passing_rate_hz": 0.04, "min_corners": 0, "max_slope_deg": 9, "min_ground_seen": 0}

    for name, limit in (limits | {"max_scale_disagreement": 2.9, "min_travel_m": 1e-7}).items():
        box(page, name).fill(str(limit))
    page.reload()
    expect(page.locator("footer")).to_be_visible()
    run_shown_command(page)

    after = reasons(dataset)
    changed = [clip_id for clip_id in after if after[clip_id] != before[clip_id]]
    assert after == foretold(page)
    assert {(), ("needs_ingest",), ("scale_disagrees",)} <= {after[clip_id] for clip_id in changed}
    assert f"→ {len(open_dataset(dataset))} kept\n{len(changed)} verdicts" in page.inner_text("footer")


def test_a_threshold_that_was_run_and_moved_back_stays_in_the_next_command(visit, own):
    dataset, site = own
    page = visit(site, "#gates")
    box(page, "max_slope_deg").fill("1")
    box(page, "max_zoom").fill("2")
    run_shown_command(page)

    page.get_by_role("button", name="Reset max_slope_deg").click()
    expect(box(page, "max_slope_deg")).to_have_value("6")
    for name, flawed in (("min_corners", ""), ("min_texture", "-1")):
        box(page, name).fill("777")
        box(page, name).fill(flawed)
    box(page, "min_travel_m").fill("3")
    expect(box(page, "min_corners")).to_have_value("15")
    flags = "--max-slope-deg=6 --max-zoom=2 --min-corners=15 --min-texture=10 --min-travel-m=3"
    expect(page.locator("footer code")).to_contain_text(flags)
    run_shown_command(page)

    assert reasons(dataset) == foretold(page) and len(open_dataset(dataset))


def test_all_tabs_share_one_draft_until_it_is_discarded(visit, measured):
    _, site = measured
    first, second = visit(site, "#clip?id=clip-1"), visit(site, "#clip?id=clip-2", new_tab=True)

    for page, flags in ((first, "--exclude=clip-1"), (second, "--exclude=clip-1 --exclude=clip-2")):
        page.keyboard.press("x")
        for each in (first, second):
            expect(each.locator("footer code")).to_contain_text(flags)
    first.close()
    later = visit(site, new_tab=True)
    expect(later.locator("footer code")).to_contain_text(flags)
    later.get_by_role("button", name="Discard").click()
    expect(second.locator("footer")).to_be_hidden()


def test_a_draft_outlasts_a_rebuild_but_not_being_applied_and_undone(visit, own):
    dataset, site = own
    page = visit(site, "#clip?id=clip-1")
    page.keyboard.press("x")
    page.get_by_role("link", name="Gates").click()
    box(page, "max_slope_deg").fill("9")

    def rebuild(*flags):
        assert main(["judge", str(dataset), *flags]) == 0
        view(dataset, site, "--episodes", 0)

    rebuild("--exclude", "clip-2")
    expect(visit(site).locator("footer code")).to_contain_text("--max-slope-deg=9 --exclude=clip-1")
    run_shown_command(page)
    rebuild()
    rebuild("--include", "clip-1", "--max-slope-deg", "6")
    expect(visit(site).locator("footer")).to_be_hidden()


def test_a_releases_command_judges_a_copy(visit, measured, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["publish", str(measured[0]), "release"]) == 0
    page = visit(view("release", tmp_path / "site", "--episodes", 0), "#gates")

    for limit in ("7", "5"):
        box(page, "min_travel_m").fill(limit)
        box(page, "min_texture").fill("11")
        run_shown_command(page)
        copy = page.locator("footer code").text_content().split("footfall judge ")[1].split()[0]
        assert reasons(copy) == foretold(page) != reasons("release")

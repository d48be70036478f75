"""Nothing overlaps, is cut off or moves, in windows from a phone's to a laptop's."""

import pytest
from playwright.sync_api import expect

from footfall.schemas import DatasetWriter

from ..sim.made_up import episode
from .samples import view, write_filmed, write_video

FLAWS = """() => {
  const flaws = [], boxOf = (each) => each.getBoundingClientRect();
  const all = (selector) => [...document.querySelectorAll(selector)];
  const parts = all("nav a, h1, .row > button, .row > select, .time, .legend span, .scale span, .view, .caption > *");
  for (const [index, one] of parts.entries()) {
    const a = boxOf(one);
    if (a.left < 0 || a.right > innerWidth) flaws.push(`cut off: ${one.textContent}`);
    for (const other of parts.slice(0, index)) {
      const b = boxOf(other);
      const across = Math.min(a.right, b.right) - Math.max(a.left, b.left);
      const down = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
      if (across > 1 && down > 1) flaws.push(`overlap: ${one.textContent} and ${other.textContent}`);
    }
  }
  for (const each of all("body, main, footer, .card:not(.list), .time, .brief")) {
    if (each.scrollWidth > each.clientWidth + 1) flaws.push(`too wide: ${each.textContent.slice(0, 40)}`);
  }
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), range = new Range();
  while (texts.nextNode()) {
    for (const { 0: word, index } of texts.currentNode.data.matchAll(/(?<!\\S)[\\w.@]{2,28}(?!\\S)/g)) {
      range.setStart(texts.currentNode, index);
      range.setEnd(texts.currentNode, index + word.length);
      if (new Set([...range.getClientRects()].map(({ top }) => top)).size > 1) flaws.push(`broken: ${word}`);
    }
  }
  if (all(".play").some((play) => boxOf(play).bottom > boxOf(all("main")[0]).bottom)) flaws.push("Play is hidden");
  return flaws;
}"""


def test_every_page_fits_every_window(visit, tmp_path):
    first, _ = write_filmed(dataset := tmp_path / "data", write_video(tmp_path / "a_long_walk_in_rome.mp4"))
    with DatasetWriter(dataset) as writer:
        writer.add(writer.clips[first], episode(first, [(9, 0, 0, 0)]))
    page = visit(view(dataset, tmp_path / "site", "--policies", "straight", "walker", "--split", "all"), "#gates")
    page.get_by_role("spinbutton", name="min_travel_m").fill("50")

    pages = {"gates": ".effect td", "overview": ".tiles", "clips": ".line a", "rollouts": ".caption"}
    for address, landmark in (pages | {f"clip?id={first}": ".camera"}).items():
        page.evaluate("(address) => (location.hash = address)", address)
        page.wait_for_selector(landmark)
        for width, height in ((360, 640), (600, 700), (810, 600), (1024, 640), (1280, 720)):
            page.set_viewport_size({"width": width, "height": height})
            assert page.evaluate(FLAWS) == [], (address, width)


@pytest.mark.parametrize("width", [360, 1280])
def test_a_slider_stays_under_the_pointer(visit, measured, width):
    page = visit(measured[1], "#gates")
    page.set_viewport_size({"width": width, "height": 800})
    slider = page.get_by_role("slider", name="max_scale_spread")
    slider.scroll_into_view_if_needed()
    box = slider.bounding_box()

    page.mouse.move(box["x"] + box["width"] / 2, y := box["y"] + box["height"] / 2)
    page.mouse.down()
    for share in (0, 0.99, 0):
        page.mouse.move(box["x"] + share * box["width"], y)
        expect(page.locator("footer code")).to_contain_text(f"--max-scale-spread={slider.input_value()}")
        assert slider.bounding_box() == box
    page.mouse.up()

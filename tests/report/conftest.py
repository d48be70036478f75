import shutil

import pytest
from playwright.sync_api import sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]


@pytest.fixture(scope="package")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("the site is tested in chromium, which is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=[*QUIET, "--disable-gpu"])


@pytest.fixture
def visit(browser):
    """Opens a site from the disk, paused. Any error of a script, or request to a network, fails the test."""
    context, faults = browser.new_context(viewport={"width": 1280, "height": 800}, reduced_motion="reduce"), []
    page = context.new_page()
    page.set_default_timeout(15_000)
    page.on("pageerror", faults.append)
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url))

    def go(site, address=""):
        page.goto("about:blank")
        page.goto((site / "index.html").as_uri() + address)
        page.wait_for_selector("main .page")
        return page

    yield go
    context.close()
    assert faults == []

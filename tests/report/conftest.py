import shutil
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from playwright.sync_api import sync_playwright

from .samples import view, write_measured

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]
OWN = ("file:", "data:", "blob:", "http://127.0.0.1:")


@pytest.fixture(scope="package")
def browser():
    """One window for all tests, since opening a new one takes as long as a short test."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("the site is tested in chromium, which is not on the PATH")
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium, args=[*QUIET, "--disable-gpu"])
        context, faults = launched.new_context(reduced_motion="reduce"), []
        context.set_default_timeout(15_000)
        context.on("weberror", lambda fault: faults.append(fault.error))
        context.on("request", lambda request: request.url.startswith(OWN) or faults.append(request.url))
        context.new_page()
        yield context, faults


@pytest.fixture
def visit(browser, tmp_path_factory):
    """Opens a site's folder or URL, paused. Any error of a script, or request to a network, fails the test."""
    context, faults = browser
    (blank := tmp_path_factory.getbasetemp() / "blank.html").touch()
    faults.clear()

    def go(site, address="", new_tab=False):
        page = context.new_page() if new_tab else context.pages[0]
        if page.url != blank.as_uri() and not new_tab:
            page.goto(blank.as_uri())
        page.set_viewport_size({"width": 1280, "height": 800})
        page.goto((site if isinstance(site, str) else (site / "index.html").as_uri()) + address)
        page.wait_for_function("() => document.querySelector('main .page')")
        return page

    yield go
    first, *others = context.pages
    for page in others:
        page.close()
    first.goto(blank.as_uri())
    first.evaluate("localStorage.clear(), sessionStorage.clear()")
    assert faults == []


@pytest.fixture
def served(tmp_path):
    """The URL of the test's folder, from the server of `python -m http.server`, which sends only whole files."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        Thread(target=server.serve_forever, args=[0.02]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(scope="package")
def measured(tmp_path_factory):
    """A dataset of 300 clips and its site, which no test may change."""
    folder = tmp_path_factory.mktemp("measured")
    dataset = write_measured(folder / "data", 300)
    return dataset, view(dataset, folder / "site", "--episodes", 0)

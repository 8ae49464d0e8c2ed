"""Browser tests run on the site in _build/html, served under a sub-path as a host might."""

import shutil
import threading
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from mazelib.site.server import StaticServer
from tools.find_browser import launch_browser

TIMEOUT_MS = 120_000  # a limit on hangs, not a measure of speed
expect.set_options(timeout=TIMEOUT_MS)


@pytest.fixture(scope="session")
def built():
    directory = Path(__file__).parents[2] / "_build/html"
    assert (directory / "index.html").exists(), "run `make site` first"
    return directory


@pytest.fixture(scope="session")
def site(built, tmp_path_factory):
    root = tmp_path_factory.mktemp("host")
    shutil.copytree(built, root / "course")  # the server follows no symlink out of its directory
    with StaticServer(root, port=0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.port}/course/"


@pytest.fixture(scope="session")
def playwright():
    with sync_playwright() as driver:
        yield driver


@pytest.fixture(scope="session")
def browser(playwright):
    # Most tests end before the optimising compiler would recover its CPU cost.
    return launch_browser(playwright, "--js-flags=--no-wasm-tier-up --no-wasm-dynamic-tiering")


@pytest.fixture
def new_page(browser, site):
    """Return a page factory. The test fails on a script error, a 404 or a request outside the site."""
    errors, contexts = [], []

    def record_request(request):
        if not request.url.startswith((site, "data:", "blob:", "file:")):
            errors.append(f"outside request: {request.url}")

    def record_response(response):
        if response.status == 404:
            errors.append(f"missing: {response.url}")

    def open_page(**options):
        context = browser.new_context(**options)
        contexts.append(context)
        context.set_default_timeout(TIMEOUT_MS)
        context.on("request", record_request)
        context.on("response", record_response)
        context.on("weberror", lambda error: errors.append(f"script error: {error.error}"))
        return context.new_page()

    yield open_page
    for context in contexts:
        context.close()
    assert errors == []


@pytest.fixture
def page(new_page):
    return new_page()

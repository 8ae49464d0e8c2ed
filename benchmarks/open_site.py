"""Serve the built site on loopback, and start a browser."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from mazelib.site.server import StaticServer
from tools.find_browser import launch_browser

SITE = Path(__file__).parents[1] / "_build/html"


@contextmanager
def open_site() -> Iterator[tuple[Browser, str]]:
    """Yield a browser and the URL of the directory of chapters."""
    with StaticServer(SITE, port=0) as server, sync_playwright() as playwright:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield launch_browser(playwright), f"http://127.0.0.1:{server.port}/chapters/"

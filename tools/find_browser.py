"""Find Chromium or Chrome, and Firefox, for the browser tests. Run as a script, install what is missing."""

import os
import shutil
import subprocess
import sys

from playwright.sync_api import Browser, Playwright

CHROMIUM_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
FIREFOX_NAMES = ("firefox-esr", "firefox", "/Applications/Firefox.app/Contents/MacOS/firefox")
FIREFOX_MISSING = "Firefox is needed for the browser tests: install it and put it on PATH."


def find_executable(names: tuple[str, ...]) -> str | None:
    """Return the path of the first of `names` that is installed, if any."""
    return next(filter(None, map(shutil.which, names)), None)


def launch_browser(playwright: Playwright, *flags: str) -> Browser:
    """Start the Chromium on PATH, or else Playwright's own."""
    path = find_executable(CHROMIUM_NAMES)
    return playwright.chromium.launch(executable_path=path, args=["--disable-quic", *flags])


def find_firefox() -> str:
    """Return the path of Firefox, or raise `FileNotFoundError`."""
    if (path := find_executable(FIREFOX_NAMES)) is None:
        raise FileNotFoundError(FIREFOX_MISSING)
    return path


def install_missing_browsers() -> None:
    """Install with apt where that is possible. Elsewhere Playwright can supply Chromium, but not Firefox."""
    names_by_package = {"chromium": CHROMIUM_NAMES, "firefox-esr": FIREFOX_NAMES}
    packages = [package for package, names in names_by_package.items() if not find_executable(names)]
    if not packages:
        return
    if shutil.which("apt-get") and os.geteuid() == 0:
        commands = [["apt-get", "update", "-qq"], ["apt-get", "install", "-y", "-qq", *packages]]
    else:  # the tests that need Firefox then fail with FIREFOX_MISSING, and the others still run
        commands = [[sys.executable, "-m", "playwright", "install", "chromium"]] * ("chromium" in packages)
    if any(subprocess.run(command).returncode for command in commands):
        sys.exit(f"The browser tests need {' and '.join(packages)} on PATH, and the installation failed.")


if __name__ == "__main__":
    install_missing_browsers()

"""What a page downloads to start Python, and what it leaves for later."""

import gzip
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.browser import test_exercises as exercises
from tests.browser.scripts import MATHJAX_SCRIPTS, WORKER_SCRIPTS, stub_scripts
from tests.browser.test_labs import THETA_PAGE

UNTYPESET_FORMULAS = "article .math:not(:has(mjx-container))"
HOLD_LONG_TIMERS_SCRIPT = """{
  const { setTimeout } = window;
  window.heldCallbacks = [];
  window.setTimeout = (callback, ms) => ms >= 4000 ? heldCallbacks.push(callback) : setTimeout(callback, ms);
}"""


def record_paths(page):
    paths = []
    page.context.on("request", lambda request: paths.append(urlsplit(request.url).path))
    return paths


@pytest.mark.parametrize("edition", ["", "ko/"])
def test_runtime_is_within_10_mb(page, site, built, edition):
    paths = record_paths(page)
    stub_scripts(page, MATHJAX_SCRIPTS).goto(site + edition + THETA_PAGE)
    page.wait_for_selector("maze-lab[data-live]")
    names = {path.partition("/_static/course/")[2] for path in paths} - {""}
    files = [built / "_static/course" / name for name in names if "/mathjax/" not in name]
    files = [file for file in files if file.parent.parent.name != "hangul"]  # the page's font
    assert {"pyodide.asm.wasm", "numpy.tgz", "mazelib.tgz", "vega.min.js"} <= {file.name for file in files}
    assert sum(len(gzip.compress(file.read_bytes(), 6)) for file in files) <= 10e6


def test_deferred_modules_download_once_on_first_import(page, site):
    paths = record_paths(page)
    exercises.stub_labs(page).goto(site + exercises.CHAPTER_PATH)
    widget = exercises.get_exercise(page)

    def count_downloads():
        return sum(path.endswith("deferred.tgz") for path in paths)

    exercises.submit_code(widget, exercises.FORWARD_SUM_CODE)
    expect(widget.locator(".maze-diagnosis")).to_contain_text("summed forwards")
    exercises.submit_code(widget, "import no_such_module", "Run")
    expect(widget).to_contain_text("ModuleNotFoundError")
    assert count_downloads() == 0

    code = (
        "import statistics, xml.dom.minidom\n"
        "print(statistics.median([1, 2, 9]), np.fft.fft([1, 1]).real, np.polynomial.Polynomial([1, 2])(3),"
        " 'é'.encode('cp850'), np.linalg.inv([[4]]))"
    )
    page.context.route("**/deferred.tgz", lambda route: route.fulfill(status=503))
    exercises.submit_code(widget, code, "Run")
    expect(widget).to_contain_text("ImportError: statistics could not be downloaded")
    page.context.unroute("**/deferred.tgz")
    exercises.submit_code(widget, code, "Run")
    expect(widget).to_contain_text(r"2 [2. 0.] 7.0 b'\x82' [[0.25]]")
    assert count_downloads() == 2


def test_formulas_are_typeset_while_lab_loads(page, site):
    page.add_init_script(HOLD_LONG_TIMERS_SCRIPT)
    stub_scripts(page, WORKER_SCRIPTS).goto(site + THETA_PAGE)  # the lab never finishes loading
    formula = page.locator("article div.math:visible").last
    formula.evaluate("element => element.scrollIntoView({behavior: 'instant'})")
    expect(formula.locator("mjx-container")).to_be_attached()
    assert page.locator(UNTYPESET_FORMULAS).count() > 0
    page.evaluate("heldCallbacks.forEach((callback) => callback())")
    page.evaluate("MathJax.startup.promise")
    assert page.locator(UNTYPESET_FORMULAS).count() == 0
    assert page.locator("mjx-container mjx-container").count() == 0  # none is typeset twice


def test_print_typesets_all_formulas_while_lab_loads(page, site):
    page.add_init_script(HOLD_LONG_TIMERS_SCRIPT)
    stub_scripts(page, WORKER_SCRIPTS).goto(site + THETA_PAGE)
    page.wait_for_function("heldCallbacks.length")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator(UNTYPESET_FORMULAS).count() == 0

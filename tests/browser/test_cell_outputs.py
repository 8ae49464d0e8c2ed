"""Every runnable cell, unedited, gives its stored output in Pyodide."""

import nbformat
import pytest
from playwright.sync_api import expect

from mazelib.figures.text import Table
from mazelib.site.sphinx.cells import read_cells
from tests.book.notebooks import CHAPTER_NAMES
from tests.browser.test_cells import edit_cell, get_cell, run_cell
from tests.browser.test_exercises import stub_labs
from tools.find_browser import launch_browser

CELL_TIMEOUT_MS = 600_000  # a limit on hangs, not a measure of speed
# A Korean notebook differs only in its strings, so the chapters with long sweeps run in English alone.
KOREAN_NAMES = ["01-random-policy", "02-softmax", "04-reinforce", "06-values", "15-tokens"]
PAGES = [
    *(f"chapters/{name}" for name in (*CHAPTER_NAMES, "race", "record")),
    *(f"ko/chapters/{name}" for name in KOREAN_NAMES),
]
READ_BLOCKS_SCRIPT = """(output) => [...output.children].map((block) => [
  block.className.replace("maze-output-", ""),
  block.querySelector("table")
    ? [...block.querySelectorAll("tr")].map((row) => [...row.cells].map((cell) => cell.textContent))
    : block.textContent,
])"""


@pytest.fixture(scope="module")
def browser(playwright):
    """Unlike the shared browser, this one optimises WebAssembly, which sweeps repay."""
    with launch_browser(playwright) as optimising_browser:
        yield optimising_browser


def list_stored_blocks(cell):
    """Return a notebook cell's outputs as (kind, text). A picture has no text."""
    blocks = []
    for output in cell.outputs:
        data = output.get("data", {})
        if output.output_type == "stream":
            previous_text = blocks.pop()[1] if blocks and blocks[-1][0] == "stream" else ""
            blocks.append(("stream", previous_text + output.text))
        elif "image/png" in data:
            blocks += [("text", data["text/plain"])] * (data["text/plain"] != "<Figure>") + [("charts", "")]
        elif "<svg" in data.get("text/html", ""):
            blocks.append(("player", ""))
        else:
            blocks.append(("text", data["text/plain"]))
    return blocks


def list_live_blocks(output):
    blocks = []
    for kind, content in output.evaluate(READ_BLOCKS_SCRIPT):
        if kind in ("charts", "player"):
            blocks.append((kind, ""))
        elif kind == "table":
            blocks.append(("text", repr(Table(content))))
        else:
            blocks.append(("text" if kind == "code" else kind, content))
    return blocks


@pytest.mark.parametrize("page_path", PAGES)
def test_unedited_cells_give_their_stored_outputs(page, site, built, page_path):
    path = built / f"{page_path.replace('chapters/', '_sources/chapters/')}.ipynb"
    notebook = nbformat.read(path, 4)
    cells = [cell for cell in read_cells(path, path) if cell.number and not cell.requirement]
    stub_labs(page).goto(f"{site}{page_path}.html")
    assert page.locator("maze-cell").count() == len(cells) > 0
    actual, expected = {}, {}
    for cell in cells:
        element = get_cell(page, cell.id)
        element.locator("[data-action=run]").dispatch_event("click")  # it may be in a collapsed section
        expect(element).not_to_have_attribute("data-state", "busy", timeout=CELL_TIMEOUT_MS)
        actual[cell.id] = (
            element.get_attribute("data-state"),
            list_live_blocks(element.locator(".maze-output")),
        )
        expected[cell.id] = "done", list_stored_blocks(notebook.cells[cell.index])
    assert actual == expected


def test_language_set_by_a_cell_lasts_only_as_long_as_that_edit(page, site):
    stub_labs(page).goto(f"{site}chapters/01-random-policy.html")
    source = "import mazelib as ml\n{}\nprint(ml.ACTIONS[0])"
    cell = edit_cell(page, "imports", source.format("ml.language.use('ko')"))
    expect(run_cell(cell)).to_have_text("위")
    expect(run_cell(edit_cell(page, "imports", source.format("")))).to_have_text("up")


def test_runaway_recursion_and_allocation_leave_python_usable(page, site):
    stub_labs(page).goto(f"{site}chapters/01-random-policy.html")
    for source, error_name in [("def f(): f()\nf()", "RecursionError"), ("[0] * 2**30", "MemoryError")]:
        expect(run_cell(edit_cell(page, "imports", source), "error")).to_contain_text(error_name)
    expect(run_cell(edit_cell(page, "imports", "1 + 1"))).to_have_text("2")

"""Runnable cells as the reader sees them. Most tests mock the runtime, since Python is slow to start."""

import json
import re

import nbformat
import pytest
from playwright.sync_api import expect

from mazelib.browser.cells import library_calls
from mazelib.browser.cells.analysis import analyse_cells, find_closure
from mazelib.rendering import chart
from mazelib.site import vendor
from mazelib.site.sphinx.cells import read_cells
from tests.browser.scripts import MATHJAX_SCRIPTS, stub_scripts
from tests.browser.test_exercises import (
    BLOCK_STORAGE_SCRIPT,
    CHAPTER_PATH,
    CORRECT_CODE,
    PROGRESS_PATH,
    expect_code,
    export_progress,
    get_button,
    get_exercise,
    import_progress,
    set_code,
    stub_labs,
    submit_code,
)
from tests.browser.test_pages import CHAPTER_DIRECTORY, PRUNE_DOM_SCRIPT, RUN_AXE_SCRIPT

CHAPTER = "04-reinforce"
NOTEBOOK_PATH = CHAPTER_DIRECTORY / f"{CHAPTER}.ipynb"
NOTEBOOK = nbformat.read(NOTEBOOK_PATH, 4)
CELLS = {cell.id: cell for cell in read_cells(NOTEBOOK_PATH, NOTEBOOK_PATH)}
LOCAL_ID = next(cell.id for cell in CELLS.values() if cell.requirement and "doors" in cell.dependencies)
ANALYSES = analyse_cells({cell.id: cell.source for cell in CELLS.values()})
DOORS_DEPENDENT_IDS = {cell_id for cell_id in CELLS if "doors" in find_closure(ANALYSES, [cell_id])}
EDITED_DOORS = CELLS["doors"].source.replace("[1.0, 3.0]", "[1.0, 7.0]")
GLOBAL_EFFECT_NAMES = (
    library_calls.GLOBAL_MUTATORS | library_calls.DYNAMIC_FUNCTIONS | library_calls.FILE_METHODS
)
TAG = "<img src=x><b>bold</b>"
# Each job waits in `jobs` until the test sends its items.
MOCK_RUNTIME_SCRIPT = """() => {
  window.jobs = [];
  Object.assign(MazeRuntime.prototype, {
    async start() {},
    run: (_, args, onItem) => new Promise((resolve, reject) => jobs.push({ args, onItem, resolve, reject })),
    stop: (reason) => jobs.splice(0).forEach((job) => job.reject(reason)),
  });
}"""


def get_cell(page, cell_id):
    return page.locator(f"#cell-{cell_id}")


def edit_cell(page, cell_id, code):
    cell = get_cell(page, cell_id)
    cell.locator("[data-action=edit]").click()
    set_code(cell, code)
    return cell


def run_cell(cell, expected_state="done"):
    cell.locator("[data-action=run]").click()
    expect(cell).not_to_have_attribute("data-state", "busy")
    assert cell.get_attribute("data-state") == expected_state, cell.inner_text()
    return cell.locator(".maze-output")


def list_cell_ids(page, selector):
    return page.locator(f":is(maze-cell, maze-local-cell){selector}").evaluate_all(
        "cells => cells.map((cell) => cell.getAttribute('name'))"
    )


def send_items(page, *items, is_last=True):
    page.wait_for_function("jobs.length")
    page.evaluate(
        "([items, isLast]) => { items.forEach(jobs[0].onItem); if (isLast) jobs.shift().resolve() }",
        [list(items), is_last],
    )


def build_items(cell_id, *outputs, state="done"):
    items = [{"state": "busy"}, *({"output": output} for output in outputs), {"state": state}]
    return [{"cell": cell_id} | item for item in items]


def run_mock_cell(page, cell_id, *outputs, expected_state="done"):
    cell = get_cell(page, cell_id)
    cell.locator("[data-action=run]").click()
    send_items(page, *build_items(cell_id, *outputs))
    expect(cell).to_have_attribute("data-state", expected_state)
    return cell.locator(".maze-output")


def build_charts(title="A title"):
    panel = chart.plot_layers(title, chart.Axis("x"), chart.Axis("y"), chart.mark_points([0, 1], [0, 1]))
    return json.loads(json.dumps({"type": "charts", "panels": [panel]}))


def build_record(code, cell_id=None, saved=1):
    return {
        "code": code,
        "saved": saved,
        "earlier": [],
        "digest": CELLS[cell_id].digest if cell_id else "old",
    }


def build_export_file(cells, version=2):
    data = {"format": "mazelib-progress", "version": version, "exercises": {}, "cells": cells}
    return json.dumps(data).encode()


def import_cells(page, site, cells):
    page.goto(site + PROGRESS_PATH)
    report = import_progress(page, build_export_file(cells))
    expect(report).to_contain_text(f"Edited cells in it: {len(cells)}.")
    return report


def download_notebook(page):
    with page.expect_download() as download:
        page.locator("maze-notebook [data-action=download]").click()
    assert download.value.suggested_filename == NOTEBOOK_PATH.name
    data = json.loads(download.value.path().read_bytes())
    nbformat.validate(data)
    return {cell.id: cell for cell in nbformat.read(download.value.path(), 4).cells}


def record_requests(page):
    urls = []
    page.context.on("request", lambda request: urls.append(request.url))
    return urls


@pytest.fixture
def chapter(page, site):
    stub_labs(page).goto(site + CHAPTER_PATH)
    return page


@pytest.fixture
def mocked(chapter):
    chapter.evaluate(MOCK_RUNTIME_SCRIPT)
    return chapter


def test_run_edit_fail_and_stop_with_python(page, site):
    stub_scripts(page, MATHJAX_SCRIPTS).goto(site + CHAPTER_PATH)
    table = get_cell(page, "score-table")
    get_button(table, "Run").click()
    get_button(table, "Stop").click()  # during start-up
    expect(table).to_have_attribute("data-state", "idle")
    expect(get_button(table, "Run")).to_be_focused()

    stored_values = table.locator("td").all_inner_texts()
    output = run_cell(table)
    assert output.locator("td").all_inner_texts() == stored_values
    assert list_cell_ids(page, "[data-state=done]") == ["imports", "doors", "score-code", "score-table"]
    figure = get_cell(page, "reinforce-figure")
    picture = run_cell(figure).get_by_role("img", name=figure.locator("img").get_attribute("alt"))
    expect(picture.locator("svg")).to_have_count(2)

    edit_cell(page, "doors", EDITED_DOORS)
    expect(table).to_contain_text("This output is outdated")
    # With payoffs 1 and 7 and a uniform policy, the gradient for B is (7 - 1) / 4.
    expect(run_cell(table).locator("td").last).to_have_text("1.5")
    expect(table).not_to_contain_text("outdated")

    player_code = "maze = ml.load('classic')\nml.figures.player(maze, ml.rollout(costs, uniform, seed=0))"
    player = run_cell(edit_cell(page, "reinforce-figure", player_code))
    player.get_by_label("Step", exact=True).press("Home")
    expect(player.locator("figcaption")).to_contain_text("step 0 of")

    doors = edit_cell(page, "doors", f"{EDITED_DOORS}\nraise ValueError({TAG!r})")
    run_cell(table, "error")
    expect(doors.locator(".maze-output")).to_contain_text(f"ValueError: {TAG}")
    expect(table.get_by_role("status")).to_contain_text("failed: Cell 2")

    set_code(doors, "while True: print('again')")
    page.keyboard.press("Shift+Enter")
    expect(doors.locator(".maze-output")).to_contain_text("cut off")
    get_button(doors, "Stop").click()
    expect(doors.get_by_role("status")).to_contain_text("Stopped")
    get_button(doors, "Reset").click()
    assert run_cell(table).locator("td").all_inner_texts() == stored_values
    lab = page.locator("maze-lab[name=discount]")
    summary = lab.locator(".maze-summary").inner_text()
    lab.locator("[name=gamma]").press("ArrowLeft")
    expect(lab.locator(".maze-summary")).not_to_have_text(summary)
    submit_code(get_exercise(page), CORRECT_CODE)
    expect(get_exercise(page)).to_have_attribute("data-passed", "true")


def test_failed_downloads_are_reported_and_retried_in_korean(page, site):
    stub_labs(page).goto(f"{site}ko/{CHAPTER_PATH}")
    cell = get_cell(page, "reinforce-figure")
    for filename, message in [("mazelib.tgz", "Python"), ("vega-lite.min.js", "표시하지 못했습니다")]:
        page.context.route(f"**/{filename}", lambda route: route.abort())
        run_cell(cell, "error")
        expect(cell.get_by_role("status")).to_contain_text(message)
        page.context.unroute(f"**/{filename}")
    expect(run_cell(cell).locator("svg").first).to_contain_text(re.compile("[가-힣]"))


def test_file_url_explains_how_to_serve(page, built):
    stub_labs(page).goto((built / CHAPTER_PATH).as_uri())
    cell = edit_cell(page, "imports", "1")
    run_cell(cell, "error")
    expect(cell.get_by_role("status")).to_contain_text("http.server")
    get_button(page, "Download with my edits").click()
    expect(page.locator("maze-notebook").get_by_role("status")).to_contain_text("http.server")


def test_page_without_javascript_has_no_controls(new_page, site):
    page = new_page(java_script_enabled=False)
    page.goto(site + CHAPTER_PATH)
    runnable_ids = [cell.id for cell in CELLS.values() if not cell.requirement]
    assert list_cell_ids(page, "[data-state=idle]:has(button[data-action=run])") == runnable_ids
    assert page.locator("maze-cell").count() == len(runnable_ids)
    assert page.locator("maze-cell :is(maze-lab, maze-exercise)").count() == 0
    assert page.locator(":is(.maze-toolbar, maze-notebook *):visible").count() == 0
    expect(get_cell(page, "score-table").locator("table")).to_be_visible()


def test_nothing_loads_before_it_is_requested(page, site):
    urls = record_requests(page)
    import_cells(stub_labs(page), site, {f"{CHAPTER}/doors": build_record("print(1)", "doors")})
    page.goto(f"{site}{CHAPTER_PATH}#cell-doors", wait_until="networkidle")
    expect(get_cell(page, "doors").locator(".cell_input pre")).to_have_text("print(1)")
    assert not [url for url in urls if re.search(r"codemirror|pyodide|vega|worker|\.tgz", url)]
    edit_cell(page, "doors", "print(2)")
    assert not [url for url in urls if re.search(r"pyodide|vega|worker|\.tgz", url)]


def test_edit_outdates_exactly_its_dependents_until_reset(chapter):
    local_cell = get_cell(chapter, LOCAL_ID)
    expect(local_cell).to_contain_text("Runs only locally: it needs matplotlib.")
    expected_ids = [cell.id for cell in NOTEBOOK.cells if cell.id in DOORS_DEPENDENT_IDS and cell.outputs]
    assert {LOCAL_ID, "score-table"} <= set(expected_ids) and "returns-code" not in expected_ids
    edit_cell(chapter, "doors", EDITED_DOORS)
    for _ in ("before the reload", "after the reload"):
        assert list_cell_ids(chapter, "[data-outdated]") == expected_ids
        expect(local_cell.locator(".maze-edit-note")).to_have_text(re.compile("outdated.*Cell 2"))
        expect(get_cell(chapter, "score-code")).to_contain_text("Depends on edited code: Cell 2.")
        chapter.reload()
    doors = get_cell(chapter, "doors")
    get_button(doors, "Reset").click()
    expect(get_button(doors, "Run")).to_be_focused()
    assert list_cell_ids(chapter, ":is([data-outdated], [data-edited])") == []
    assert doors.locator(".cell_input pre > span").count() > 10  # highlighted again
    chapter.reload()
    get_button(doors, "Restore earlier draft").click()
    assert doors.locator(".cell_input pre").text_content() == EDITED_DOORS


def test_new_binding_or_mutation_outdates_later_readers_before_python_starts(chapter):
    for line, is_dependency in [
        ("uniform = 0", True),
        ("first, uniform[0] = 1, 2", True),
        ("def uniform(): pass", True),
        ("if True:\n    uniform = 0", True),
        ("if True: uniform = 0", True),
        ("first = 0; uniform //= 2", True),
        ("uniform = max(0,\n    1)", True),
        ("del uniform", True),
        ("from random import uniform", True),
        ("print(uniform := 0)", True),
        ("uniform[0].fill(0)", True),
        ("np.fill_diagonal(uniform, 0)", True),
        ("first = np.exp(0, out=uniform)", True),
        ("from math import *", True),
        *((f"{name}()", True) for name in sorted(GLOBAL_EFFECT_NAMES)),
        ("first = np.exp(uniform)", False),
        ("if uniform <= 0: first = 0", False),
        ("first = dict(\n    uniform=0,\n)", False),
        ("print(uniform, end='')", False),
        ("uniform == 0", False),
        ("# uniform = 0", False),
        ("first[uniform] = 0", False),
        ("digits = 0", False),  # the later cell only passes `digits=`
    ]:
        record = build_record(f"{CELLS['reinforce-figure'].source}\n{line}", "reinforce-figure")
        chapter.evaluate("item => MazeStore.update(...item)", [f"{CHAPTER}/reinforce-figure", record])
        assert ("pushed-down-table" in list_cell_ids(chapter, "[data-outdated]")) == is_dependency, line


def test_dependencies_that_python_finds_survive_a_reload(mocked):
    get_button(edit_cell(mocked, "score-table", "mutate()"), "Run").click()
    send_items(mocked, {"dependencies": {"returns-code": ["score-table"]}}, *build_items("score-table"))
    assert "returns-code" in list_cell_ids(mocked, "[data-outdated]")
    mocked.reload()
    assert "returns-code" in list_cell_ids(mocked, "[data-outdated]")
    edit_cell(mocked, "score-table", "mutate() ")
    mocked.reload()
    assert "returns-code" in list_cell_ids(mocked, "[data-outdated]")


def test_new_result_of_unchanged_code_outdates_the_live_outputs_of_dependents(mocked):
    def run_with_digest(cell_id, digest):
        get_button(get_cell(mocked, cell_id), "Run").click()
        *items, last_item = build_items(cell_id, {"type": "text", "text": "1"})
        send_items(mocked, *items, last_item | {"digest": digest})
        expect(get_cell(mocked, cell_id)).to_have_attribute("data-state", "done")
        return list_cell_ids(mocked, "[data-outdated]")

    for cell_id in ("doors", "score-table", "returns-code", "doors"):
        assert run_with_digest(cell_id, "first") == []
    assert run_with_digest("doors", "second") == ["score-table"]
    expect(get_cell(mocked, "score-table")).to_contain_text("outdated by a change to Cell 2")
    assert run_with_digest("score-table", "second") == []


def test_live_output_is_outdated_by_an_edit_during_its_run_and_reset_restores_the_stored_one(mocked):
    cell = edit_cell(mocked, "returns-code", "1")
    mocked.keyboard.press("Shift+Enter")
    set_code(cell, "2")
    send_items(mocked, *build_items("returns-code", {"type": "text", "text": "1"}))
    expect(cell).to_have_attribute("data-state", "done")
    expect(cell.locator(".cell_output:visible")).to_have_text("1")
    expect(cell).to_contain_text("This output is outdated")
    get_button(cell, "Reset").click()
    expect(cell.locator(".cell_output:visible")).to_contain_text("array(")
    expect(cell).to_have_attribute("data-state", "idle")
    expect(cell).not_to_contain_text("outdated")


def test_runs_are_queued_with_progress_and_stop_empties_the_queue(mocked):
    first, second, third = (get_cell(mocked, name) for name in ("doors", "returns-code", "reinforce"))
    for cell in (first, second, third):
        get_button(cell, "Run").press("Shift+Enter")
    expect(second.get_by_role("status")).to_contain_text("Waiting")
    assert mocked.evaluate("jobs.map((job) => job.args.target)") == ["doors"]
    assert mocked.evaluate("jobs[0].args.cells") == [{"id": c.id, "source": c.source} for c in CELLS.values()]
    send_items(
        mocked, {"cell": "imports", "state": "busy"}, {"cell": "imports", "progress": 0.25}, is_last=False
    )
    expect(first.get_by_role("progressbar")).to_have_attribute("value", "0.25")
    expect(first.get_by_role("status")).to_have_text("Running cell 1 first.")
    send_items(mocked, {"cell": "imports", "state": "done"}, *build_items("doors"))
    expect(first).to_have_attribute("data-state", "done")
    expect(mocked.get_by_role("progressbar")).to_have_count(0)
    send_items(mocked, {"cell": "imports", "state": "busy"}, is_last=False)
    get_button(third, "Stop").click()
    expect(mocked.locator("maze-cell[data-state=busy]")).to_have_count(0)
    assert mocked.evaluate("jobs.length") == 0
    run_mock_cell(mocked, "reinforce")


def test_error_in_a_local_dependency_is_shown_at_the_requested_cell(mocked):
    cell = get_cell(mocked, "returns-code")
    get_button(cell, "Run").click()
    send_items(mocked, *build_items(LOCAL_ID, {"type": "error", "text": "ImportError"}, state="error"))
    expect(cell).to_have_attribute("data-state", "error")
    expect(cell.locator(".maze-output")).to_have_text("ImportError")
    expect(get_cell(mocked, LOCAL_ID).locator("img")).to_be_visible()


def test_output_is_text_and_charts_load_and_link_nothing(mocked, site):
    charts = build_charts(TAG)
    layers, probe_url = charts["panels"][0]["layer"], f"{site}licences.txt?probe"
    layers[0]["mark"] |= {
        "href": probe_url,
        "cursor": f"url({probe_url}), auto",
        "stroke": f"url({probe_url}#a)",
    }
    layers.append({"data": {"name": "layer0"}, "mark": {"type": "image", "url": probe_url}})
    layers.append({"data": {"name": "other", "url": probe_url}, "mark": "point"})
    outputs = [{"type": kind, "text": TAG} for kind in ("stream", "text", "error", "code")]
    urls = record_requests(mocked)
    output = run_mock_cell(mocked, "doors", *outputs, {"type": "table", "rows": [[TAG], [TAG]]}, charts)
    assert output.locator("pre, th, td, .role-title-text").all_text_contents() == [TAG] * 7
    expect(output.get_by_role("img", name=f"Chart: {TAG}")).to_be_visible()
    assert output.locator("img, b, a").count() == 0 and "probe" not in output.inner_html()
    output.locator(".mark-symbol path").first.click(force=True)
    assert not [url for url in urls if "probe" in url]


def test_panels_shrink_slightly_before_they_wrap(mocked):
    panels = [build_charts()["panels"][0] | {"width": 180}] * 3
    charts = run_mock_cell(mocked, "doors", {"type": "charts", "panels": panels}).locator("svg")
    boxes = [svg.bounding_box() for svg in charts.all()]
    assert len({box["y"] for box in boxes}) == 1
    assert 0.85 <= boxes[0]["width"] / float(charts.first.get_attribute("width")) < 1


def test_output_is_bounded_and_malformed_output_is_reported(mocked):
    for outputs in (
        [{"type": "stream", "text": "x" * 60_000}] * 3,
        [{"type": "stream", "text": "\n" * 50_000}],
        [{"type": "text", "text": ""}] * 1_000,
        [{"type": "table", "rows": [[""] * 30_000]}],
    ):
        output = run_mock_cell(mocked, "doors", *outputs)
        expect(output.locator("> p")).to_have_text("The rest of the output is cut off.")
        text = output.text_content()
        assert len(text) < 101_000 and text.count("\n") <= 5_000 and output.locator("*").count() < 21_000
    for malformed in (
        {"type": "html"},
        {"type": "table"},
        {"type": "charts", "panels": [{}]},
        {"type": "player"},
    ):
        run_mock_cell(mocked, "doors", malformed, expected_state="error")
        expect(get_cell(mocked, "doors").get_by_role("status")).to_contain_text("could not be shown")


def test_edit_follows_tabs_and_languages_and_is_copied(chapter, site):
    korean = chapter.context.new_page()
    korean.goto(f"{site}ko/{CHAPTER_PATH}")
    korean_cell = get_cell(korean, "doors")
    assert re.search("[가-힣]", korean_cell.locator(".cell_input").inner_text())
    cell = edit_cell(chapter, "doors", EDITED_DOORS)
    expect(korean_cell.locator(".cell_input pre")).to_have_text(EDITED_DOORS)
    expect(korean_cell.locator(".maze-edited")).to_have_text("다른 언어판에서 편집됨")
    edit_cell(korean, "doors", "# 한국어")
    expect_code(cell, "# 한국어")
    chapter.context.grant_permissions(["clipboard-read"])
    chapter.bring_to_front()
    cell.locator(".cell_input .copybtn").click()
    assert chapter.evaluate("navigator.clipboard.readText()") == "# 한국어"


def test_export_and_import_merge_edits_and_expand_collapsed_cells(chapter, new_page, site):
    edit_cell(chapter, "score-table", "# exported")
    edit_cell(chapter, "doors", "# older")
    chapter.goto(site + PROGRESS_PATH)
    exported = json.loads(export_progress(chapter.locator("maze-progress")))
    assert exported["version"] == 2
    other = stub_labs(new_page())
    other.goto(site + CHAPTER_PATH)
    assert not get_cell(other, "score-table").locator(".cell_input").is_visible()
    edit_cell(other, "doors", "# newer")
    expect(import_cells(other, site, exported["cells"])).to_contain_text(
        f"stay in the editor: {CHAPTER}/doors"
    )
    other.locator(".maze-saved-edit summary").first.click()
    expect(other.locator(".maze-saved-edit pre:visible")).to_have_text(["# newer", "# older"])
    other.get_by_role("link", name="Go to the cell").click()
    expect(get_cell(other, "doors")).to_be_in_viewport()
    table = get_cell(other, "score-table")
    expect(table.get_by_text("# exported")).to_be_visible()
    expect(table.get_by_text("Edited", exact=True)).to_be_visible()
    expect(other.locator("maze-notebook").get_by_role("link")).to_have_text(["Cell 2", "Cell 5"])


def test_import_rejects_malformed_cells_atomically(page, site):
    page.goto(site + PROGRESS_PATH)
    valid = {f"{CHAPTER}/doors": build_record("1", "doors")}
    for content in [
        build_export_file(valid, version=1),
        build_export_file([]),
        build_export_file(valid | {"no-chapter": build_record("1")}),
        *(
            build_export_file(valid | {"a/b": build_record("1") | change})
            for change in (
                {"code": 7},
                {"digest": 7},
                {"dependents": "a"},
                {"analysed": 1},
                {"earlier": None},
            )
        ),
    ]:
        expect(import_progress(page, content)).to_contain_text("damaged")
        assert page.evaluate("MazeStore.listCellRecords()") == []


def test_literal_version_1_file_opens_beside_edits(chapter, site):
    content = b"""{"format": "mazelib-progress", "version": 1, "exercises": {
      "returns": {"code": "# draft", "saved": 1799000000001, "solved": true, "earlier": ["# first"]}}}"""
    edit_cell(chapter, "doors", "# mine")
    chapter.goto(site + PROGRESS_PATH)
    expect(import_progress(chapter, content)).to_contain_text("imported")
    exported = json.loads(export_progress(chapter.locator("maze-progress")))
    assert exported["exercises"] == json.loads(content)["exercises"]
    assert exported["cells"][f"{CHAPTER}/doors"]["code"] == "# mine"


def test_edits_from_another_release_are_offered_and_not_run(page, site):
    records = {
        f"{CHAPTER}/doors": build_record("# changed"),
        f"{CHAPTER}/{LOCAL_ID}": build_record("# local", LOCAL_ID),
        f"{CHAPTER}/score-code": build_record("# overtyped"),
        f"{CHAPTER}/removed": build_record(f"# {TAG}"),
        "99-removed/imports": build_record("# no chapter"),
    }
    import_cells(stub_labs(page), site, records)
    expect(page.locator(".maze-saved-edit pre")).to_have_text([record["code"] for record in records.values()])
    reasons = ["has changed", "only locally", "has changed", "no longer in this", "no longer in the course"]
    expect(page.locator(".maze-saved-edit summary")).to_contain_text(reasons)

    page.goto(site + CHAPTER_PATH)
    page.evaluate(MOCK_RUNTIME_SCRIPT)
    expect(page.locator(".maze-saved-edit pre")).to_have_text(
        [f"# {TAG}", "# changed", "# local", "# overtyped"]
    )
    doors = get_cell(page, "doors")
    get_button(doors, "Run").click()
    page.wait_for_function("jobs.length")
    assert page.evaluate("jobs[0].args.cells.map((cell) => cell.source)") == [
        c.source for c in CELLS.values()
    ]
    raw_sources = [cell.source for cell in download_notebook(page).values() if cell.cell_type == "raw"]
    assert raw_sources == ["# changed", "# local", "# overtyped", f"# {TAG}"]

    doors.get_by_text("has changed").click()
    get_button(doors, "Use my edit").click()
    expect(doors.locator(".cell_input pre")).to_have_text("# changed")
    edit_cell(page, "score-code", "# new")
    page.locator("maze-notebook summary").click()
    get_button(page.locator("maze-notebook"), "Keep it only on the progress page").click()
    expect(page.locator(".maze-saved-edit pre")).to_have_text(["# local"])
    page.goto(site + PROGRESS_PATH)
    expect(page.locator(".maze-saved-edit pre:not([hidden])")).to_have_text(
        ["# changed", "# local", "# new", "# overtyped", f"# {TAG}", "# no chapter"]
    )


def test_download_has_edits_and_no_outdated_outputs(chapter):
    chapter.evaluate(MOCK_RUNTIME_SCRIPT)
    edit_cell(chapter, "doors", EDITED_DOORS)
    chapter.context.route("**/*.ipynb", lambda route: route.fulfill(status=503))
    get_button(chapter, "Download with my edits").click()
    expect(chapter.locator("maze-notebook").get_by_role("status")).to_contain_text("HTTP 503")
    chapter.context.unroute("**/*.ipynb")
    expected = {cell.id: cell for cell in nbformat.read(NOTEBOOK_PATH, 4).cells}
    expected["doors"].source = EDITED_DOORS
    for cell_id in DOORS_DEPENDENT_IDS:
        expected[cell_id].update(outputs=[], execution_count=None)
    later_ids = list(CELLS)[list(CELLS).index("doors") :]
    cells = download_notebook(chapter)  # before Python has analysed the edit
    assert [cell_id for cell_id in later_ids if cells[cell_id].outputs] == []
    get_button(get_cell(chapter, "doors"), "Run").click()
    send_items(chapter, {"dependencies": {cell.id: list(cell.dependencies) for cell in CELLS.values()}})
    assert download_notebook(chapter) == expected


def test_blocked_storage_warns_at_the_edited_cell_and_exports(page, site):
    page.add_init_script(BLOCK_STORAGE_SCRIPT)
    stub_labs(page).goto(site + CHAPTER_PATH)
    cell = edit_cell(page, "doors", "# mine")
    expect(page.locator("maze-cell").get_by_role("alert")).to_have_count(1)
    assert json.loads(export_progress(cell))["cells"][f"{CHAPTER}/doors"]["code"] == "# mine"


def test_keyboard_enters_and_leaves_the_editor(chapter):
    cell = get_cell(chapter, "imports")
    get_button(cell, "Edit").press("Enter")
    expect(cell.locator(".cm-content")).to_be_focused()
    expect(cell.get_by_role("textbox", name="Python code of cell 1")).to_have_accessible_description(
        re.compile("Esc and then Tab")
    )
    for key in ("Escape", "Tab"):
        chapter.keyboard.press(key)
    expect(cell.locator(".copybtn")).to_be_focused()


@pytest.mark.parametrize(("edition", "theme"), [("", "light"), ("ko/", "dark")])
def test_edited_page_is_accessible_on_a_phone_and_prints(new_page, site, edition, theme):
    page = stub_labs(new_page(viewport={"width": 360, "height": 740}, color_scheme=theme))
    import_cells(
        page, site, {f"{CHAPTER}/{name}": build_record("y" * 300) for name in ("imports", "removed")}
    )
    page.goto(site + edition + CHAPTER_PATH)
    page.evaluate(MOCK_RUNTIME_SCRIPT)
    cell = edit_cell(page, "doors", f"# {'x' * 300}")
    outputs = [{"type": kind, "text": "z" * 300} for kind in ("stream", "error")]
    run_mock_cell(page, "doors", *outputs, {"type": "table", "rows": [["wide"] * 30] * 2}, build_charts())
    page.evaluate("document.querySelectorAll('.maze-saved-edit').forEach((details) => details.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    page.add_script_tag(path=vendor.ensure_cache() / "node_modules/axe-core/axe.min.js")
    page.evaluate(PRUNE_DOM_SCRIPT)
    assert page.evaluate(RUN_AXE_SCRIPT) == []
    page.emulate_media(media="print")
    assert page.locator("button[data-action]:visible").count() == 0
    expect(cell.locator(".cell_input pre")).to_be_visible()
    expect(cell.locator(".maze-edited")).to_be_visible()
    expect(get_cell(page, "score-table").locator(".maze-edit-note")).to_be_visible()

import json
import re

import pytest
from playwright.sync_api import expect

import mazelib as ml
from mazelib.exercises import source
from mazelib.exercises.kinds import CodingExercise
from tests.browser.scripts import LAB_SCRIPTS, MATHJAX_SCRIPTS, stub_scripts

CHAPTER_PATH, PROGRESS_PATH = "chapters/04-reinforce.html", "chapters/progress.html"
CORRECT_CODE = (
    "def returns(r, gamma):\n"
    "    return [sum(gamma**k * x for k, x in enumerate(r[t:])) for t in range(len(r))]"
)
FORWARD_SUM_CODE = "def returns(r, gamma):\n    return ml.returns(r[::-1], gamma)[::-1]"
STARTER = source.get_starter_code(ml.exercises.get("returns"))
CODING_EXERCISES = {
    chapter: [item for item in ml.exercises.of_chapter(chapter) if isinstance(item, CodingExercise)]
    for chapter in ml.exercises.chapters()
}


def get_exercise(page, name="returns"):
    return page.locator(f"maze-exercise[name={name}]")


def get_button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def load_editor(widget):
    widget.locator(".maze-code").scroll_into_view_if_needed()
    expect(widget.locator(".cm-content")).to_be_visible()
    return widget.get_by_role("textbox")


def set_code(widget, code):
    load_editor(widget).press("ControlOrMeta+a")
    widget.page.keyboard.insert_text(code)


def expect_code(widget, code):
    load_editor(widget)
    expect(widget.locator(".cm-line")).to_have_text(code.splitlines())


def submit_code(widget, code, action="Check"):
    set_code(widget, code)
    get_button(widget, action).click()
    expect(widget).not_to_have_attribute("data-state", "busy")


def stub_labs(page):
    return stub_scripts(page, LAB_SCRIPTS, MATHJAX_SCRIPTS)


@pytest.fixture
def widget(page, site):
    stub_labs(page).goto(site + CHAPTER_PATH)
    return get_exercise(page)


def export_progress(scope):
    with scope.page.expect_download() as download:
        get_button(scope, "Export").first.click()
    return download.value.path().read_bytes()


def import_progress(page, content):
    with page.expect_file_chooser() as chooser:
        get_button(page, "Import").click()
    chooser.value.set_files({"name": "progress.json", "mimeType": "application/json", "buffer": content})
    return page.locator(".maze-report")


def build_export_file(version=1, **exercises):
    return json.dumps({"format": "mazelib-progress", "version": version, "exercises": exercises}).encode()


def build_record(code, saved=1):
    return {"code": code, "saved": saved, "solved": False, "earlier": []}


def test_solution_persists_across_reload_export_and_import(widget, page, new_page, site):
    submit_code(widget, FORWARD_SUM_CODE)
    local = ml.check("returns", lambda r, gamma: ml.returns(r[::-1], gamma)[::-1])
    expect(widget.locator(".maze-diagnosis")).to_contain_text("summed forwards")
    expect(widget.locator(".maze-details pre")).to_have_text(list(local.details.values()))
    expect(widget.get_by_text("Solved")).to_be_hidden()

    submit_code(widget, CORRECT_CODE)
    expect(widget.locator(".maze-headline")).to_contain_text("Passed")
    page.reload()
    expect_code(widget, CORRECT_CODE)
    expect(widget.get_by_text("Solved")).to_be_visible()

    page.goto(site + PROGRESS_PATH)
    saved = export_progress(page.locator("maze-progress"))
    assert json.loads(saved)["version"] == 1
    other = stub_labs(new_page())
    other.goto(site + PROGRESS_PATH)
    chapter = other.get_by_role("group", name="Returns and REINFORCE")
    expect(chapter.locator(".maze-count")).to_contain_text("0 of")
    expect(import_progress(other, saved)).to_contain_text("imported")
    expect(chapter.locator(".maze-count")).to_contain_text("1 of")
    assert export_progress(other.locator("maze-progress")) == saved
    chapter.get_by_role("link", name="Code: Returns", exact=True).click()
    expect_code(get_exercise(other), CORRECT_CODE)
    expect(other.get_by_role("heading", name="Code: Returns")).to_be_in_viewport()


# Loads each chapter into one page, to reuse one worker: starting it takes longer than a chapter's checks.
REPLACE_EXERCISES_SCRIPT = """(html) => {
  const elements = new DOMParser().parseFromString(html, "text/html").querySelectorAll("maze-exercise");
  document.querySelector("article").innerHTML = [...elements].map((widget) => widget.outerHTML).join("");
}"""


def test_every_solution_passes_in_the_browser(page, site, built):
    # The project comes first, on its own page: replacing the article removes the player's template.
    chapters = sorted(CODING_EXERCISES, key=lambda name: name != "14-your-own-maze")
    stub_labs(page).goto(f"{site}chapters/{chapters[0]}.html")
    for chapter, item in ((name, each) for name in chapters for each in CODING_EXERCISES[name]):
        widget = get_exercise(page, item.name)
        if not widget.count():
            page.evaluate(
                REPLACE_EXERCISES_SCRIPT, (built / f"chapters/{chapter}.html").read_text(encoding="utf-8")
            )
        submit_code(widget, source.get_solution_code(item))
        assert widget.get_attribute("data-passed") == "true", widget.inner_text()
        if item.run_project:
            walks = ml.check(item.name, item.solution).player.walks.values()
            expect(widget.locator("figcaption")).to_have_text([re.compile(f"of {len(w)}$") for w in walks])
            widget.get_by_label("Step", exact=True).press("Home")
            start = widget.locator("circle").last.get_attribute("transform")
            get_button(widget, "Play").click()
            expect(widget.locator("circle").last).not_to_have_attribute("transform", start)


def test_insert_drafts_inserts_text_literally(page, site):
    projects = [
        (chapter, item) for chapter, items in CODING_EXERCISES.items() for item in items if item.parts
    ]
    if not projects:
        pytest.skip("the catalogue has no project")
    chapter, project = projects[0]
    part = project.parts[0]
    stub_labs(page).goto(site + PROGRESS_PATH)
    expect(
        import_progress(page, build_export_file(**{part.name: build_record("# mine: $& \\1")}))
    ).to_contain_text("imported")
    page.goto(f"{site}chapters/{chapter}.html")
    widget = get_exercise(page, project.name)
    load_editor(widget)
    get_button(widget, "Use my earlier answers").click()
    expected = source.get_starter_code(project).replace(source.get_starter_code(part), "# mine: $& \\1")
    assert widget.evaluate("widget => widget.editor.code") == expected


PROJECT_CHAPTER, PROJECT = next(
    (name, item) for name in CODING_EXERCISES for item in CODING_EXERCISES[name] if item.parts
)


def get_code(widget):
    return widget.evaluate("widget => widget.editor.code")


def store_drafts(page, **drafts):
    for name, code in drafts.items():
        page.evaluate("([name, code]) => MazeStore.update(name, { code, saved: Date.now() })", [name, code])


@pytest.fixture
def project_widget(page, site):
    stub_labs(page).goto(f"{site}chapters/{PROJECT_CHAPTER}.html")
    load_editor(get_exercise(page, PROJECT.name))
    return get_exercise(page, PROJECT.name)


def test_insert_drafts_works_after_language_switch_or_starter_revision(project_widget, page, site):
    english = source.get_starter_code(PROJECT) + "\n# mine"
    set_code(
        project_widget, english.replace(STARTER, 'def returns(r, g):\n    """Old.\nText."""\n# x\n    ...')
    )
    store_drafts(page, returns=CORRECT_CODE, softmax="def softmax(): pass")
    page.goto(f"{site}ko/chapters/{PROJECT_CHAPTER}.html")
    load_editor(project_widget)
    project_widget.locator("[data-action=insertDrafts]").click()
    softmax_starter = source.get_starter_code(ml.exercises.get("softmax"))
    expected = english.replace(STARTER, CORRECT_CODE).replace(softmax_starter, "def softmax(): pass")
    assert get_code(project_widget) == expected


def test_insert_drafts_replaces_corrected_draft_with_its_helpers(project_widget, page):
    first = f"import math\n{CORRECT_CODE}\ndef helper(): return 1\nprint(helper())"
    for draft in (first, first, first.replace("return 1", "return 2"), "def returns(r:", CORRECT_CODE):
        store_drafts(page, returns=draft)
        get_button(project_widget, "Use my earlier answers").click()
        assert get_code(project_widget) == source.get_starter_code(PROJECT).replace(STARTER, draft)


def test_insert_drafts_keeps_edited_project_as_earlier_draft(project_widget, page):
    store_drafts(page, returns=CORRECT_CODE)
    get_button(project_widget, "Use my earlier answers").click()
    assembled = get_code(project_widget)
    edited = assembled.replace(CORRECT_CODE, f"{CORRECT_CODE}\n    pass")
    set_code(project_widget, edited)
    get_button(project_widget, "Use my earlier answers").click()
    assert get_code(project_widget) == assembled
    get_button(project_widget, "Restore earlier draft").click()
    assert get_code(project_widget) == edited


def test_replacing_code_cancels_check_and_editing_marks_result_outdated(widget):
    for action in ("reset", "restore"):
        set_code(widget, f"{CORRECT_CODE}  # {action}")
        widget.evaluate(
            "(widget, action) => { widget.check(); widget[action]() }", action
        )  # in one task, so it is running
        expect(widget).to_have_attribute("data-state", "ready")
        assert (
            widget.get_attribute("data-passed") is None
            and widget.locator(".maze-headline").inner_text() == ""
        )
        expect(widget.get_by_text("Solved")).to_be_hidden()
    set_code(widget, CORRECT_CODE)
    widget.evaluate(
        "widget => { widget.check(); widget.editor.view.dispatch({ changes: { from: 0, insert: '#' } }) }"
    )
    expect(widget).to_have_attribute("data-passed", "true")
    expect(widget.get_by_role("status")).to_contain_text("before your last edit")


def test_check_shows_prints_and_run_supports_help_and_explains_imports(widget):
    output = widget.get_by_label("Output")
    submit_code(widget, CORRECT_CODE.replace("\n", "\n    print('inside')\n"))
    assert (
        widget.get_attribute("data-passed") == "true"
        and "inside" in widget.locator(".maze-printed").inner_text()
    )
    for code, expected in [
        ("help(np.cumsum)", "Return the cumulative sum"),
        ("help(np.random.default_rng(0).choice)", "Generates a random sample"),
        ("import collections\nhelp(collections.Counter.most_common)", "most common elements"),
        ("help(ml.returns)", ml.returns.__doc__.splitlines()[0]),
        ("help()", "help(np.cumsum)"),
    ]:
        submit_code(widget, code, "Run")
        assert widget.get_attribute("data-passed") is None and expected in output.inner_text()
    for code in ("from scipy.special import softmax", "def returns(r, gamma):\n    import torch"):
        submit_code(widget, code)
        report = widget.locator(".maze-result").inner_text()
        assert "NumPy" in report and "notebook" in report and "micropip" not in report


def test_import_applies_the_newer_of_reset_and_draft(widget, page, site):
    set_code(widget, "# before the reset")
    get_button(widget, "Reset").click()
    set_code(get_exercise(page, "score"), "# before the file's reset")
    checkbox = page.get_by_label("I have worked through this").first
    derivation = checkbox.evaluate("input => input.closest('maze-question').getAttribute('name')")
    checkbox.check()
    checkbox.uncheck()
    page.goto(site + PROGRESS_PATH)
    records = {"returns": build_record("# old"), "score": build_record(None, saved=9e12)}
    report = import_progress(
        page, build_export_file(**records, **{derivation: build_record(None, saved=0) | {"solved": True}})
    )
    expect(report).to_contain_text("imported")
    assert "stay in the editor: returns" in report.inner_text()
    assert "now in the editor: score" in report.inner_text()
    stored = json.loads(export_progress(page.locator("maze-progress")))["exercises"]
    assert (stored["returns"]["code"], stored["returns"]["earlier"]) == (
        None,
        ["# old", "# before the reset"],
    )
    assert (stored["score"]["code"], stored["score"]["earlier"]) == (None, ["# before the file's reset"])
    assert not stored[derivation]["solved"]


# As release 171a789 stored and exported them, under starters that have since been reworded.
VERSION_1_RECORDS = {
    "both_doors_pay": {"code": None, "saved": 0, "solved": True, "earlier": []},
    "removed_exercise": {"code": "# kept", "saved": 1799000000000, "solved": False, "earlier": []},
    "returns": {
        "code": 'def returns(r, gamma):\n    """옛 설명."""\n    return r',
        "saved": 1799000000001,
        "solved": True,
        "earlier": ["# first", "# second"],
    },
    "score": {"code": None, "saved": 1799000000002, "solved": False, "earlier": ["# reset"]},
}


@pytest.mark.parametrize("origin", ["storage", "file"])
def test_version_1_progress_opens_unchanged(page, site, origin):
    stub_labs(page).goto(site + PROGRESS_PATH)
    if origin == "file":
        expect(import_progress(page, build_export_file(**VERSION_1_RECORDS))).to_contain_text("imported")
    else:
        for name, stored in VERSION_1_RECORDS.items():
            item = [f"mazelib:exercise:{name}", json.dumps(stored)]
            page.evaluate("item => localStorage.setItem(...item)", item)
    page.goto(site + CHAPTER_PATH)
    expect_code(get_exercise(page), VERSION_1_RECORDS["returns"]["code"])
    expect_code(get_exercise(page, "score"), source.get_starter_code(ml.exercises.get("score")))
    expect(page.locator("maze-question[name=both_doors_pay]").get_by_text("Solved")).to_be_visible()
    page.goto(site + PROGRESS_PATH)
    assert json.loads(export_progress(page.locator("maze-progress"))) == json.loads(
        build_export_file(**VERSION_1_RECORDS)
    )


@pytest.mark.parametrize("permission", ["granted", "denied", "unavailable"])
def test_export_reminder_appears_unless_storage_is_persistent(page, site, permission):
    persist = f"async () => (window.requestCount++, {json.dumps(permission == 'granted')})"
    manager = "undefined" if permission == "unavailable" else f"{{ persist: {persist} }}"
    page.add_init_script(
        f"window.requestCount = 0; Object.defineProperty(navigator, 'storage', {{ value: {manager} }})"
    )
    stub_labs(page).goto(site + CHAPTER_PATH)
    reminders = page.locator(".maze-export-reminder:visible")
    assert page.evaluate("requestCount") == 0 and reminders.count() == 0
    set_code(get_exercise(page, "score"), "# first")
    set_code(get_exercise(page), "# second")
    assert page.evaluate("requestCount") == (permission != "unavailable")
    assert reminders.count() == (permission != "granted")
    if permission != "granted":
        assert json.loads(export_progress(get_exercise(page)))["exercises"]["returns"]["code"] == "# second"
        assert reminders.count() == 0
        page.goto(site + PROGRESS_PATH)
        expect(reminders).to_have_count(1)


def test_stop_terminates_infinite_loop_without_affecting_labs(page, site):
    stub_scripts(page, MATHJAX_SCRIPTS).goto(site + CHAPTER_PATH)
    widget, lab = get_exercise(page), page.locator("maze-lab[name=discount]")
    set_code(widget, "import mazelib.labs\nmazelib.labs.get = np.sum = None\nwhile True: print('again')")
    get_button(widget, "Run").click()
    expect(widget.get_by_label("Output")).to_contain_text("cut off")
    assert len(widget.get_by_label("Output").inner_text()) < 11_000
    assert widget.get_attribute("data-state") == "busy"

    def expect_lab_updates():
        before = lab.locator(".maze-summary").inner_text()
        lab.locator("[name=gamma]").press("ArrowLeft")
        expect(lab.locator(".maze-summary")).not_to_have_text(before)
        expect(lab).to_have_attribute("data-state", "ready")

    expect_lab_updates()
    get_button(widget, "Stop").click()
    expect(widget.get_by_role("status")).to_contain_text("Stopped")
    expect_lab_updates()
    submit_code(widget, CORRECT_CODE)
    expect(widget).to_have_attribute("data-passed", "true")


def test_output_and_errors_are_text(widget):
    tag = "<img src=x><b>bold</b>"
    submit_code(widget, f"print('{tag}')\n6 * 7", "Run")
    expect(widget.get_by_label("Output")).to_have_text(f"{tag}\n42")
    submit_code(widget, f"def returns(r, gamma):\n    print('{tag}')\n    raise ValueError('{tag}')")
    traceback, printed = widget.locator(".maze-details pre").all_inner_texts()[-2:]
    assert traceback == f"Line 3, in returns:\n    raise ValueError('{tag}')\nValueError: {tag}"
    assert printed == tag and widget.locator("img, b").count() == 0

    for code, expected in [
        ("def returns(:", "SyntaxError"),
        ("x = 1", "must define a function named returns"),
        ("raise SystemExit", "SystemExit"),
        ("def returns(r, gamma): return returns(r, gamma)", "RecursionError"),
    ]:
        submit_code(widget, code)
        expect(widget.locator(".maze-result")).to_contain_text(expected)


def test_worker_restarts_after_code_breaks_library(widget):
    submit_code(widget, f"{CORRECT_CODE}\nnp.isfinite = None")
    expect(widget.get_by_role("status")).to_contain_text("start afresh")
    submit_code(widget, CORRECT_CODE)
    expect(widget).to_have_attribute("data-passed", "true")


def test_drafts_sync_between_tabs(widget, page, site):
    second = page.context.new_page()
    second.goto(site + CHAPTER_PATH)
    set_code(widget, "# first tab")
    set_code(get_exercise(second, "score"), "# second tab")
    expect_code(get_exercise(second), "# first tab")
    expect_code(get_exercise(page, "score"), "# second tab")
    page.reload()
    expect_code(widget, "# first tab")
    expect_code(get_exercise(page, "score"), "# second tab")


def test_restore_undoes_reset_after_reload(widget, page):
    set_code(widget, "# mine")
    get_button(widget, "Reset").dblclick()
    expect_code(widget, STARTER)
    page.reload()
    set_code(widget, "# a new attempt")
    for draft in ("# mine", "# a new attempt"):
        get_button(widget, "Restore earlier draft").click()
        expect_code(widget, draft)


def test_import_preserves_both_drafts_and_starts_no_worker(widget, page, site):
    workers = []
    page.on("worker", lambda worker: workers.append(worker))
    set_code(widget, "# newer here")
    set_code(get_exercise(page, "score"), "# older here")
    page.goto(site + PROGRESS_PATH)
    report = import_progress(
        page,
        build_export_file(
            returns=build_record("print('old')"), score=build_record("print('new')", saved=9e12)
        ),
    )
    expect(report).to_contain_text("stay in the editor: returns")
    expect(report).to_contain_text("now in the editor: score")
    page.goto(site + CHAPTER_PATH)
    for name, current, earlier in [
        ("returns", "# newer here", "print('old')"),
        ("score", "print('new')", "# older here"),
    ]:
        expect_code(get_exercise(page, name), current)
        get_button(get_exercise(page, name), "Restore earlier draft").click()
        expect_code(get_exercise(page, name), earlier)
    assert workers == []


def test_import_rejects_invalid_file_atomically(widget, page, site):
    set_code(widget, "# mine")
    page.goto(site + PROGRESS_PATH)
    before, valid_record = (
        export_progress(page.locator("maze-progress")),
        build_record("# imported", saved=9e12),
    )
    for content, expected in [
        (before[:-9], "damaged"),
        (b"", "damaged"),
        (b"null", "damaged"),
        (before.replace(b"mine", b"mi\xffe"), "damaged"),
        (build_export_file(returns=valid_record, score=build_record(7)), "damaged"),
        (build_export_file(returns=valid_record, score=None), "damaged"),
        (build_export_file(version=3, returns=valid_record), "newer version"),
    ]:
        page.reload()
        expect(import_progress(page, content)).to_contain_text(expected)
        assert export_progress(page.locator("maze-progress")) == before


FILL_STORAGE_SCRIPT = """() => {
  for (let size = 2 ** 22, key = 0; size >= 1; ) {
    try { localStorage.setItem(key++, "x".repeat(size)) } catch { size /= 2 }
  }
}"""
# The theme's own scripts throw when storage is blocked. An error in one of the course's still fails the test.
BLOCK_STORAGE_SCRIPT = """
Object.defineProperty(window, "localStorage", { get() { throw new DOMException("", "SecurityError") } });
addEventListener("error", (event) => event.filename.includes("_static/course/") || event.preventDefault());
"""


@pytest.mark.parametrize("storage", ["full", "blocked"])
def test_check_and_export_work_without_storage(page, site, storage):
    if storage == "blocked":
        page.add_init_script(BLOCK_STORAGE_SCRIPT)
    stub_labs(page).goto(site + CHAPTER_PATH)
    if storage == "full":
        page.evaluate(FILL_STORAGE_SCRIPT)
    widget = get_exercise(page)
    submit_code(widget, CORRECT_CODE)
    expect(widget).to_have_attribute("data-passed", "true")
    expect(widget.get_by_role("alert")).to_contain_text("not being saved")
    assert json.loads(export_progress(widget))["exercises"]["returns"]["code"] == CORRECT_CODE


def test_editor_handles_slash_tab_and_escape_keys(widget, page):
    set_code(widget, "x = 1")
    page.keyboard.type(" / 2")  # elsewhere on the page, "/" opens the search
    page.keyboard.press("Tab")
    assert widget.evaluate("widget => widget.editor.code") == "    x = 1 / 2"
    page.keyboard.press("Escape")
    page.keyboard.press("Tab")
    expect(get_button(widget, "Run")).to_be_focused()


def test_progress_counts_predictions_and_derivations(widget, page, site):
    question = page.locator("section:has(> maze-question[name=both_doors_pay])")
    question.get_by_text("It falls, since").click()
    expect(question.get_by_text("Nothing in it says what A would have paid")).to_be_visible()
    expect(question.get_by_text("Solved")).to_be_hidden()
    question.get_by_text("It rises, although").press("Enter")
    page.get_by_label("I have worked through this").first.check()
    set_code(widget, "# begun")
    page.goto(site + PROGRESS_PATH)
    expect(page.locator(".maze-total")).to_contain_text("2 of")
    expect(page.locator("li[data-name=returns]")).to_contain_text("started")


def test_exercises_can_be_read_without_javascript(new_page, site):
    page = new_page(java_script_enabled=False)
    page.goto(site + CHAPTER_PATH)
    section = page.locator("section:has(> maze-exercise[name=returns])")
    assert section.locator("pre:visible").all_inner_texts() == [STARTER]
    assert section.get_by_role("button").count() == 0
    section.get_by_text("Solution").click()
    expect(section.get_by_text("Going backwards")).to_be_visible()


def test_progress_page_loads_no_editor_or_python(page, site):
    requests = []
    page.context.on("request", lambda request: requests.append(request.url))
    page.goto(site + PROGRESS_PATH, wait_until="networkidle")
    assert not [url for url in requests if "codemirror" in url or "pyodide" in url]


def test_editor_is_a_text_box_until_codemirror_loads(widget, page):
    page.context.route("**/codemirror.min.js", lambda route: route.abort())
    widget.get_by_role("textbox").fill("x = 1")
    expect(widget.get_by_role("status")).to_contain_text("editor did not load")
    page.context.unroute("**/codemirror.min.js")
    page.keyboard.press("Tab")
    page.keyboard.press("Shift+Tab")
    expect(widget.locator(".cm-content")).to_be_focused()
    expect(widget.get_by_role("status")).to_be_empty()
    page.keyboard.type("2")
    page.reload()
    expect_code(widget, "x = 12")


def test_long_result_fits_phone_viewport(new_page, site):
    page = stub_labs(new_page(viewport={"width": 360, "height": 740}))
    page.goto(site + CHAPTER_PATH)
    submit_code(
        get_exercise(page), f"print('x' * 500)\ndef returns(r, gamma): raise ValueError('{'y' * 500}')"
    )
    expect(get_exercise(page)).to_have_attribute("data-passed", "false")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

import csv
import io
import json
import re
import subprocess
import sys
import time
from xml.etree import ElementTree

import pytest
from PIL import Image
from playwright.sync_api import expect

import mazelib as ml
from tests.browser.scripts import MATHJAX_SCRIPTS, WORKER_SCRIPTS, stub_scripts
from tools.jupyterlab import run_notebook_in_jupyterlab

PAGE = "chapters/playground.html"
LAB = ml.labs.get("playground")
DEFAULT_MAZE = ml.parse(LAB.controls["maze"].default)
PHONE = {"has_touch": True, "is_mobile": True, "viewport": {"width": 360, "height": 640}}
STORAGE_KEY = "mazelib-playground-1"
LAKE = "SFFF\nFHFH\nFFFH\nHFFG"
HOSTILE_TITLE = '=1+1 <img src=x onerror="throw 1"> \'미로\' """ {x}'
# Link format 1 and storage format 1, in the form that the first release wrote.
VERSION_1_LINK = (
    "1.eNpNjc0OgjAQhF-l2astKU1IsFcPcjV6Ew9FVmzSFiLtRfHdXTASJ5nNbL79eYE3TwQNJxsdalanprmVVMviWoeNEGJ1HSZ2ZF"
    "9VbCJKYfVMf9ov9H8XOHiM974dQZ9h16cQWRpaE5HIQTg0j2BDBxcODUYDOs8KDkuSWSFzDp3xfum2BEZnhzkrmhns2LdId5WURB"
    "DnH-r9AXWgOpU"
)
VERSION_1_VALUES = {
    "maze": {
        "right": [[True, True, False], [True, True, False]],
        "down": [[True, True, True], [False, False, False]],
        "marks": [["S", "", "H"], ["", "", "G"]],
        "title": "미로",
    },
    "methods": ["Count update", "Q-learning"],
    "beta": 1.5,
    "eta": 0.501,
    "gamma": 0.95,
    "slip": 0.2,
    "episodes": 200,
    "seeds": 2,
}
EXPECTED_DRAWING = """\
+---+---+---+
|         H |
+---+---+   +
| S | G     |
+   +   +   +
|         G |
+---+---+---+"""


def click_button(page, name):
    page.locator("maze-lab").get_by_role("button", name=name, exact=True).click()


def get_notice(page):
    return page.locator("maze-editor .maze-notice")


def assert_results_match_library(page, **values):
    """Wait for the playground, and compare its numbers with those of the library under CPython."""
    lab = page.locator("maze-lab")
    expect(lab).to_have_attribute("data-live", "true")
    expect(get_notice(page)).not_to_contain_text("Waiting")
    expect(lab).to_have_attribute("data-state", re.compile("ready|error"))
    assert lab.locator(".maze-status").inner_text() == ""
    assert lab.locator(".maze-summary").text_content() == LAB(**values).summary


def download_file(page, name):
    with page.expect_download() as download_info:
        click_button(page, name)
    return download_info.value.path()


def download_maze_text(page):
    return download_file(page, "Download the maze").read_text(encoding="utf-8").rstrip("\n")


def paste_maze(page, text):
    page.get_by_label("Paste a maze").fill(text)
    click_button(page, "Use this text")
    expect(get_notice(page)).not_to_contain_text("Waiting")


def generate_empty_room(page):
    page.get_by_label("Rows").fill("3")
    page.get_by_label("Columns").fill("3")
    click_button(page, "Empty room")
    expect(get_notice(page)).to_contain_text("new maze")


def get_screen_point(page, x, y):
    """Convert a point of a 3×3 maze to screen coordinates, using the bounds of its outer wall."""
    page.get_by_label("Maze editor").evaluate("e => e.scrollIntoView({block: 'center', behavior: 'instant'})")
    box = page.locator(".maze-walls").evaluate("e => e.getBoundingClientRect().toJSON()")
    return box["x"] + x * box["width"] / 3, box["y"] + y * box["height"] / 3


def get_draft(page):
    return page.locator("maze-lab").evaluate("lab => lab.values.maze")


def open_editor(page, site):
    """Open the playground without Python, which the editor and its storage do not need."""
    stub_scripts(page, MATHJAX_SCRIPTS, WORKER_SCRIPTS).goto(site + PAGE)
    return page


def load_open_grid(page, marks):
    is_open = {"right": [[True, True, False]] * 3, "down": [[True] * 3] * 2 + [[False] * 3]}
    draft = is_open | {"marks": [[mark.strip(".") for mark in row] for row in marks], "title": ""}
    page.locator("maze-editor").evaluate("(editor, draft) => editor.replaceDraft(draft)", draft)


def dispatch_touches(page, frames, hold_seconds=0.0):
    """Touch at the first frame's points, move through the other frames 16 ms apart, and lift."""
    session, start_time = page.context.new_cdp_session(page), time.time()
    for index, points in enumerate([*frames, []]):
        is_new_touch = index == 0 or len(points) > len(frames[index - 1])
        event = {
            "type": "touchStart" if is_new_touch else "touchMove" if points else "touchEnd",
            "touchPoints": [{"x": x, "y": y, "id": i} for i, (x, y) in enumerate(points)],
            "timestamp": start_time + 0.016 * index + hold_seconds * (index > 0),
        }
        session.send("Input.dispatchTouchEvent", event)


@pytest.mark.parametrize("pointer_type", ["mouse", "touch"])
def test_pointer_edits_undo_and_redo(new_page, site, pointer_type):
    page = new_page(has_touch=pointer_type == "touch", viewport={"width": 360, "height": 740})
    page.goto(site + PAGE)
    generate_empty_room(page)
    empty_room_text = download_maze_text(page)
    tap = page.touchscreen.tap if pointer_type == "touch" else page.mouse.click

    start, end = (
        get_screen_point(page, 0.1, 1.05),
        get_screen_point(page, 2, 0.95),
    )  # one quick stroke along two walls
    if pointer_type == "mouse":
        page.mouse.move(*start)
        page.mouse.down()
        page.mouse.move(*end)
        page.mouse.up()
    else:
        dispatch_touches(page, [[start], [end]], hold_seconds=0.6)
    tap(*get_screen_point(page, 1.1, 1.5))
    for tool, x, y in (("Start", 0.5, 1.5), ("Goal", 1.5, 1.5), ("Hole", 2.5, 0.5)):
        click_button(page, tool)
        tap(*get_screen_point(page, x, y))
    assert_results_match_library(page, maze=EXPECTED_DRAWING)
    assert download_maze_text(page) == EXPECTED_DRAWING
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    for _ in range(5):
        click_button(page, "Undo")
    assert download_maze_text(page) == empty_room_text
    for _ in range(5):
        click_button(page, "Redo")
    assert download_maze_text(page) == EXPECTED_DRAWING


def test_keyboard_edits_survive_unsolvable_state_and_reload(page, site):
    def press_keys(names):
        for name in names.split():
            page.get_by_label("Maze editor").press(re.sub("(Up|Right|Down|Left)", r"Arrow\1", name))

    page.goto(site + PAGE)
    generate_empty_room(page)
    press_keys("Shift+Down Shift+Right")
    expect(page.locator(".maze-cursor-description")).to_have_text(
        "Row 1, column 1: start. Walls: up, right, down, left."
    )
    expect(page.locator(".maze-validation")).to_contain_text("no path")
    expect(page.locator("maze-lab")).to_have_attribute("data-state", "ready")
    expect(page.get_by_role("button", name="Curves")).to_be_disabled()
    unfinished = download_maze_text(page)
    press_keys("Control+z Right Shift+Down Right h Down h Delete Left g Shift+Left Left s")
    assert_results_match_library(page, maze=EXPECTED_DRAWING)

    page.reload()
    assert_results_match_library(page, maze=EXPECTED_DRAWING)
    click_button(page, "Reset")
    paste_maze(page, unfinished)
    assert download_maze_text(page) == unfinished
    press_keys("Control+z Control+z Control+y")
    assert download_maze_text(page) == EXPECTED_DRAWING


def test_import_accepts_valid_mazes_and_rejects_invalid_ones(page, site, tmp_path):
    def open_file(data):
        (tmp_path / "maze.dat").write_bytes(data)
        with page.expect_file_chooser() as chooser:
            click_button(page, "Open a file")
        chooser.value.set_files(tmp_path / "maze.dat")

    page.goto(site + PAGE)
    page.get_by_label("Rows").fill("3")
    page.get_by_label("Maze seed").fill("7")
    click_button(page, "Generate")
    expect(get_notice(page)).to_contain_text("new maze")
    assert ml.parse(download_maze_text(page)) == ml.generate(3, 6, 7, loops=0.1)

    for encoding in ("utf-16", "utf-8-sig"):
        open_file(f"얼음 {encoding}\r\nS;0;1\r\n1;;G\r\n".encode(encoding))
        expect(page.get_by_label("Title", exact=True)).to_have_value(f"얼음 {encoding}")
        assert download_maze_text(page) == str(ml.load(tmp_path / "maze.dat"))
    expected_text = download_maze_text(page)

    open_file(b"0,1\n" * 1_000_000)
    expect(get_notice(page)).to_contain_text("over 100 kB")
    paste_maze(page, "1,1,1\nS,G\n1,1,1")
    expect(get_notice(page)).to_contain_text("line 2")
    page.get_by_label("Rows").fill("1000000")
    click_button(page, "Generate")
    expect(get_notice(page)).to_contain_text("limit of 441 cells")
    page.get_by_label("Rows").fill("1")
    page.get_by_label("Columns").fill("1")
    click_button(page, "Generate")
    expect(get_notice(page)).to_contain_text("A maze needs at least 2 cells")
    assert download_maze_text(page) == expected_text


@pytest.mark.parametrize(
    ("encoding", "title"),
    [("cp949", "우리 반 똠방각하가 그린 작은 미로입니다"), ("cp1251", "Маленький лабиринт для нашего урока")],
)
def test_legacy_encoding_is_detected_by_chardet_downloaded_on_first_use(page, site, encoding, title):
    urls = []
    page.context.on("request", lambda request: urls.append(request.url))
    page.goto(site + PAGE)
    page.wait_for_selector("maze-lab[data-live]")
    assert not [url for url in urls if "chardet" in url]
    content = f"{title}\r\nS,0,1\r\n1,0,G\r\n".encode(encoding)
    page.locator("maze-editor [type=file]").set_input_files(
        {"name": "maze.csv", "mimeType": "text/csv", "buffer": content}
    )
    expect(get_notice(page)).to_contain_text("new maze")
    expect(page.get_by_label("Title", exact=True)).to_have_value(title)


def test_link_round_trips_and_downloads_match_results(new_page, site):
    page = new_page()
    page.goto(site + PAGE)
    paste_maze(page, LAKE)
    page.get_by_label("Title", exact=True).fill(HOSTILE_TITLE)
    page.get_by_label("REINFORCE", exact=True).uncheck()
    page.get_by_label("Q-learning", exact=True).check()
    for name, position in (("beta", "1.5"), ("eta", "-0.3"), ("gamma", "0.95"), ("slip", "0.2")):
        page.locator(f"[name={name}]").fill(position)
    values = {"methods": ["PPO", "Q-learning"], "beta": 1.5, "eta": 0.501, "gamma": 0.95, "slip": 0.2}
    click_button(page, "Copy a link")
    expect(page.get_by_label("Link to this maze")).to_be_visible()
    link = page.get_by_label("Link to this maze").input_value()
    page.close()

    # A browser profile with its own drawing opens the link: first truncated, then intact.
    page = new_page()
    page.goto(site + PAGE)
    paste_maze(page, EXPECTED_DRAWING)
    page.goto(link[:-9])
    expect(get_notice(page)).to_contain_text("This link does not work")
    assert download_maze_text(page) == EXPECTED_DRAWING
    context = page.context
    page.close()
    page = context.new_page()
    page.goto(link)
    expect(get_notice(page)).to_contain_text("the link's maze")
    assert_results_match_library(page, maze=LAKE, **values)
    assert page.url == site + PAGE
    expect(page.get_by_label("Title", exact=True)).to_have_value(HOSTILE_TITLE)
    assert page.locator("maze-lab img").count() == 0

    maze = ml.load(download_file(page, "Download the maze"))
    assert (maze, maze.title) == (ml.parse(LAKE), HOSTILE_TITLE)

    summary = page.locator(".maze-summary").text_content()
    script = [sys.executable, download_file(page, "Python")]
    printed = subprocess.run(script, capture_output=True, text=True, check=True).stdout
    numbers_pattern = re.compile(r"J = ([\d.]+), P\(goal\) = (0[\d.]*\d|\d)")
    assert len(numbers_pattern.findall(summary)) == 3 and numbers_pattern.findall(
        printed
    ) == numbers_pattern.findall(summary)

    rows = list(
        csv.DictReader(io.StringIO(download_file(page, "Curves (CSV)").read_text(encoding="utf-8-sig")))
    )
    assert {row["maze"] for row in rows} == {"'" + HOSTILE_TITLE}
    mdp = maze.mdp(gamma=0.95, slip=0.2)
    eta = float(f"{0.501 * ml.PPO().default_eta(mdp, 1.5):.3g}")
    run = ml.train(mdp, ml.PPO(), 1.5, eta, 300, seed=2, snapshots=20)
    curve = [float(row["J"]) for row in rows if (row["method"], row["seed"]) == ("PPO", "2")]
    assert curve == pytest.approx(ml.exact.objective(mdp, run.policies))

    picture = ElementTree.parse(download_file(page, "Picture (SVG)")).getroot()
    svg_text = "\n".join(picture.itertext())
    assert all(part in svg_text for part in (HOSTILE_TITLE, "γ = 0.95", "episode", *summary.splitlines()))
    assert not [element for element in picture.iter() if element.tag.endswith("img")]
    image = Image.open(download_file(page, "Picture (PNG)")).convert("RGBA")
    assert image.getpixel((2, 2)) == (255, 255, 255, 255) and image.convert("L").getextrema()[0] < 30

    click_button(page, "Undo")
    assert download_maze_text(page) == EXPECTED_DRAWING


@pytest.mark.parametrize(("dx", "dy"), [(0, -15), (15, 0)])
def test_swipe_scrolls_without_drawing(new_page, site, dx, dy):
    page = open_editor(new_page(**PHONE), site)
    load_open_grid(page, ["S..", "...", "..G"])
    expected, (x, y) = get_draft(page), get_screen_point(page, *((1, 2.5) if dy else (0.5, 1)))
    scroll_y = page.evaluate("scrollY")
    dispatch_touches(page, [[(x + dx * i, y + dy * i)] for i in range(10)])
    assert get_draft(page) == expected
    if dy:
        page.wait_for_function("before => scrollY > before", arg=scroll_y)


@pytest.mark.parametrize("hold_seconds", [0, 0.6])
def test_pinch_zooms_without_drawing(new_page, site, hold_seconds):
    page = open_editor(new_page(**PHONE), site)
    load_open_grid(page, ["S..", "...", "..G"])
    expected, (x, y) = get_draft(page), get_screen_point(page, 1, 1.5)
    frames = [[(x, y)], *([(x - 6 * i, y), (x + 60 + 12 * i, y)] for i in range(10))]
    dispatch_touches(page, frames, hold_seconds)
    assert get_draft(page) == expected
    page.wait_for_function("visualViewport.scale > 1")


def test_hold_then_vertical_drag_draws_without_scrolling(new_page, site):
    page = open_editor(new_page(**PHONE), site)
    load_open_grid(page, ["S..", "...", "..G"])
    frames = [[get_screen_point(page, 1, 0.5 + i / 5)] for i in range(11)]
    scroll_y = page.evaluate("scrollY")
    dispatch_touches(page, frames, hold_seconds=0.6)
    assert get_draft(page)["right"] == [[False, True, False]] * 3
    assert page.evaluate("scrollY") == scroll_y


def test_drag_preserves_other_marks_that_it_crosses(page, site):
    open_editor(page, site)
    for tool, row, expected in [
        ("Start", "SH.", ".HS"),
        ("Start", "SG.", ".GS"),
        ("Hole", ".SG", "HSG"),
        ("Hole", "HGH", ".G."),
        ("Goal", ".H.", "GHG"),
    ]:
        load_open_grid(page, [row, "...", "..."])
        click_button(page, tool)
        page.mouse.move(*get_screen_point(page, 0.5, 0.5))
        page.mouse.down()
        page.mouse.move(*get_screen_point(page, 2.5, 0.5), steps=4)
        page.mouse.up()
        assert "".join(mark or "." for mark in get_draft(page)["marks"][0]) == expected


def test_default_results_are_hidden_under_an_edited_maze_until_python_loads(page, site):
    blocked_routes = []
    stub_scripts(page, MATHJAX_SCRIPTS).context.route(
        "**/mazelib.tgz", lambda route: blocked_routes.append(route)
    )
    page.goto(site + PAGE)
    results = page.locator(".maze-panels:visible, .maze-summary:visible")
    assert results.count() == 2
    load_open_grid(page, ["S..", "...", "..G"])
    assert results.count() == 0
    click_button(page, "Undo")
    assert results.count() == 2
    click_button(page, "Redo")
    while not blocked_routes:
        page.wait_for_timeout(20)
    blocked_routes[0].fulfill(status=503)
    expect(page.locator("maze-lab")).to_have_attribute("data-state", "error")
    assert results.count() == 0

    page.reload()
    assert results.count() == 0
    while len(blocked_routes) < 2:
        page.wait_for_timeout(20)
    blocked_routes[1].continue_()
    assert_results_match_library(page, maze="S..\n...\n..G")
    assert results.count() == 2


def get_title_input(page):
    return page.get_by_label("Title", exact=True)


def test_older_tab_reports_and_preserves_a_newer_drawing(page, site):
    older = open_editor(page, site)
    get_title_input(older).fill("older")
    newer = open_editor(page.context.new_page(), site)
    expect(get_title_input(newer)).to_have_value("older")
    get_title_input(newer).fill("newer")
    assert newer.locator(".maze-conflict:visible").count() == 0
    newer.close()
    expect(older.locator(".maze-conflict")).to_be_visible()

    # Neither a setting nor a reload makes the older drawing the stored one.
    older.locator("[name=beta]").fill("2")
    older.reload()
    expect(get_title_input(older)).to_have_value("older")
    assert older.evaluate("key => JSON.parse(localStorage[key]).values.maze.title", STORAGE_KEY) == "newer"

    # An edit does, and the newer drawing outlasts more edits than the undo history holds.
    older.get_by_label("Maze editor").evaluate(
        "svg => { for (let i = 0; i < 201; i++) svg.dispatchEvent("
        "new KeyboardEvent('keydown', {key: 'ArrowRight', shiftKey: true})); }"
    )
    expect(older.locator(".maze-conflict")).to_be_visible()
    next_visit = page.context.new_page()
    older.close()
    open_editor(next_visit, site)
    expect(get_title_input(next_visit)).to_have_value("older")
    click_button(next_visit, "Open the other drawing")
    expect(get_title_input(next_visit)).to_have_value("newer")
    expect(next_visit.locator(".maze-conflict")).to_be_hidden()
    click_button(next_visit, "Undo")
    expect(get_title_input(next_visit)).to_have_value("older")


def test_keeping_this_drawing_stores_it_and_leaves_the_other_in_the_undo_history(page, site):
    first, second = open_editor(page, site), open_editor(page.context.new_page(), site)
    get_title_input(first).fill("first")
    expect(second.locator(".maze-conflict")).to_be_visible()
    get_title_input(second).fill("second")
    click_button(first, "Keep this drawing")
    next_visit = open_editor(page.context.new_page(), site)
    expect(get_title_input(next_visit)).to_have_value("first")
    expect(next_visit.locator(".maze-conflict")).to_be_hidden()
    click_button(next_visit, "Undo")
    expect(get_title_input(next_visit)).to_have_value("second")


def test_unreadable_storage_record_is_replaced_by_the_next_edit(page, site):
    open_editor(page, site).evaluate("key => localStorage[key] = '{'", STORAGE_KEY)
    page.reload()
    get_title_input(page).fill("saved")
    expect(get_title_input(open_editor(page.context.new_page(), site))).to_have_value("saved")


def test_version_1_link_restores_every_value(page, site):
    stub_scripts(page, MATHJAX_SCRIPTS).goto(f"{site}{PAGE}#maze={VERSION_1_LINK}")
    expect(get_notice(page)).to_contain_text("the link's maze")
    assert page.locator("maze-lab").evaluate("lab => lab.values") == VERSION_1_VALUES


def test_version_1_storage_record_restores_values_and_history(page, site):
    past, future = (json.dumps(VERSION_1_VALUES["maze"] | {"title": title}) for title in ("past", "future"))
    record = json.dumps({"tab": 0.5, "values": VERSION_1_VALUES, "past": [past], "future": [future]})
    open_editor(page, site).evaluate("([key, record]) => localStorage[key] = record", [STORAGE_KEY, record])
    page.reload()
    assert page.locator("maze-lab").evaluate("lab => lab.values") == VERSION_1_VALUES
    for button, expected in (("Undo", "past"), ("Redo", "미로"), ("Redo", "future")):
        click_button(page, button)
        expect(get_title_input(page)).to_have_value(expected)


def test_errors_are_inside_a_phone_viewport(new_page, site):
    page = stub_scripts(new_page(**PHONE), MATHJAX_SCRIPTS)
    page.goto(site + PAGE)
    page.get_by_label("Rows").fill("1000")
    page.get_by_label("Paste a maze").fill("S?G")
    for name in ("Generate", "Use this text"):
        button = page.get_by_role("button", name=name)
        button.evaluate("e => e.scrollIntoView({block: 'end', behavior: 'instant'})")
        button.tap()
        expect(get_notice(page)).to_contain_text("Your maze is unchanged")
        expect(get_notice(page)).to_be_in_viewport(ratio=1)
        expect(button).to_be_in_viewport()


def test_korean_page_reports_errors_in_korean_without_python_arguments(page, site):
    stub_scripts(page, MATHJAX_SCRIPTS).goto(f"{site}ko/{PAGE}")
    for text in ("0,0\n0,0", "1,1,1\nS,G\n1,1,1"):
        with ml.language.override_language("ko"), pytest.raises(ValueError) as raised:
            LAB(maze=text)
        page.locator("[data-field=text]").fill(text)
        page.locator("[data-action=parseText]").click()
        expect(get_notice(page)).to_contain_text(str(raised.value))
        assert "start=" not in get_notice(page).inner_text()


def test_playground_runs_in_jupyterlab(browser, tmp_path):
    page = browser.new_page(viewport={"width": 1400, "height": 1400})
    page.set_default_timeout(120_000)
    with run_notebook_in_jupyterlab(page, tmp_path, 'import mazelib as ml\nml.labs.get("playground")'):
        output = page.locator(".jp-Notebook .jp-OutputArea").first
        expect(output.locator("textarea")).to_have_value(str(DEFAULT_MAZE))
        output.locator("textarea").fill("S#G")
        expect(output).to_contain_text("no path")
        output.locator("textarea").fill(LAKE)
        expect(output).to_contain_text(LAB(maze=LAKE).summary.splitlines()[-1])
        with page.expect_download() as download_info:
            output.get_by_role("link", name="maze.txt").click()
        assert ml.load(download_info.value.path()) == ml.parse(LAKE)
    page.close()

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

import mazelib as ml
from mazelib.labs.controls import Choice, Slider
from tests.browser.scripts import MATHJAX_SCRIPTS, stub_scripts

CHAPTERS = Path(__file__).parents[2] / "chapters"
LABS_BY_CHAPTER = {
    path.stem: names
    for path in sorted(CHAPTERS.glob("*.ipynb"))
    if (names := re.findall(r'<maze-lab name=\\"([\w-]+)', path.read_text(encoding="utf-8")))
}
THETA_PAGE = "chapters/03-theta-update.html"
SET_INPUT_VALUE = (
    "(input, value) => { input.value = value; input.dispatchEvent(new Event('input', {bubbles: true})); }"
)


@pytest.fixture
def page(new_page):
    return stub_scripts(new_page(), MATHJAX_SCRIPTS)


RECORD_PANELS = """(lab) => {
  const draw = lab.draw;
  lab.draw = (picture) => draw.call(lab, lab.lastPicture = picture);
}"""
# For each panel, the SVG of the view that was updated in place, and that of a new view of the same chart.
RENDER_PANELS = """(lab) => Array.fromAsync(lab.lastPicture.panels.entries(), async ([i, panel]) =>
  [await lab.charts[i].view.toSVG(), await (await new MazeChart().draw(panel)).toSVG()])"""


def get_theta_lab(page):
    return page.locator("maze-lab[name=theta-update]")


def assert_results_match_library(element, **values):
    """Wait for the lab, and compare its numbers with those of the library under CPython."""
    expect(element).to_have_attribute("data-state", re.compile("ready|error"))
    assert element.get_attribute("data-state") == "ready", element.locator(".maze-status").inner_text()
    picture = ml.labs.get(element.get_attribute("name"))(**values)
    assert element.locator(".maze-summary").text_content() == picture.summary
    assert element.locator(".maze-panels svg").count() == len(picture.panels)


def test_every_lab_is_in_a_chapter():
    assert {name for names in LABS_BY_CHAPTER.values() for name in names} == set(ml.labs.names())


@pytest.mark.parametrize("chapter", LABS_BY_CHAPTER)
def test_every_control_responds_to_keyboard(page, site, chapter):
    page.goto(f"{site}chapters/{chapter}.html")
    for name in LABS_BY_CHAPTER[chapter]:
        element, values = page.locator(f"maze-lab[name={name}]").first, {}
        expect(element).to_have_attribute("data-live", "true")
        element.evaluate(RECORD_PANELS)
        initial_html = element.locator(".maze-panels").inner_html()
        for key, control in ml.labs.get(name).controls.items():
            field = element.locator(f"[name={key}]")
            if isinstance(control, Choice | Slider):
                expect(field).to_have_accessible_name(control.label)
            if control.is_disabled(ml.labs.get(name).checked(values)):
                expect(field).to_be_disabled()
            elif isinstance(control, Choice):
                field.press("ArrowDown")
                values[key] = control.options[1]
            elif isinstance(control, Slider):
                field.press("ArrowLeft" if control.default > control.low else "ArrowRight")
                displayed_value = field.locator("..").locator("output").inner_text()
                values[key] = type(control.default)(displayed_value.replace("−", "-"))
                assert values[key] != control.default
        assert_results_match_library(element, **values)
        assert element.locator(".maze-panels").inner_html() != initial_html
        element.get_by_role("button", name="Reset", exact=True).click()
        assert_results_match_library(element)
        for updated_svg, expected_svg in element.evaluate(RENDER_PANELS):
            # An updated axis appends its new ticks, so the order of elements may differ.
            assert sorted(updated_svg.split("><")) == sorted(expected_svg.split("><"))


def test_rendered_curve_matches_train(page, site, mdp):
    page.goto(site + THETA_PAGE)
    get_theta_lab(page).locator("[name=beta]").evaluate(SET_INPUT_VALUE, 2.5)
    get_theta_lab(page).locator("[name=eta]").evaluate(SET_INPUT_VALUE, 0)
    assert_results_match_library(get_theta_lab(page), beta=2.5, eta=1)
    rendered_values = get_theta_lab(page).evaluate(
        "lab => lab.charts[1].view.data('layer3').map(row => row.y)"
    )
    run = ml.train(mdp, ml.CountUpdate(), beta=2.5, eta=1)
    assert rendered_values == pytest.approx(ml.exact.expected_steps(mdp, run.policies), rel=1e-9)


def test_input_during_load_is_applied_and_latest_value_wins(page, site):
    blocked_routes = []
    page.context.route("**/mazelib.tgz", lambda route: blocked_routes.append(route))
    page.goto(site + THETA_PAGE)
    lab = get_theta_lab(page)
    expect(lab.get_by_role("status").last).to_contain_text("Loading")
    lab.locator("[name=seed]").evaluate(SET_INPUT_VALUE, 7)
    assert lab.get_attribute("data-state") == "busy"
    expect(lab.locator(".maze-panels")).to_have_css("opacity", "0.3")  # they show seed 0
    while not blocked_routes:
        page.wait_for_timeout(20)
    blocked_routes[0].continue_()
    assert_results_match_library(lab, seed=7)
    expect(lab.locator(".maze-panels")).to_have_css("opacity", "1")

    # These settings collapse the policy. Each run would take millions of steps if it were not cancelled.
    lab.locator("[name=episodes]").evaluate(SET_INPUT_VALUE, 5000)
    lab.locator("[name=eta]").evaluate(SET_INPUT_VALUE, 2)
    for beta in range(50, 0, -2):
        lab.locator("[name=beta]").evaluate(SET_INPUT_VALUE, beta / 10)
    lab.locator("[name=eta]").evaluate(SET_INPUT_VALUE, -1)
    assert_results_match_library(lab, seed=7, episodes=5000, beta=0.2)


def test_prerendered_picture_shows_without_javascript(new_page, site):
    page = new_page(java_script_enabled=False)
    page.goto(site + THETA_PAGE)
    assert_results_match_library(get_theta_lab(page))
    expect(get_theta_lab(page).locator("svg").last).to_contain_text("exact E[T]")


def test_file_url_error_recommends_a_server(page, built):
    page.goto((built / THETA_PAGE).as_uri())
    expect(get_theta_lab(page)).to_have_attribute("data-state", "error")
    expect(get_theta_lab(page)).to_contain_text("make serve")


@pytest.mark.parametrize("file", ["numpy.tgz", "stdlib.tgz", "nanotar.js", "pyodide.asm.wasm", "vega.min.js"])
def test_failed_download_is_reported_and_can_be_retried(page, site, file):
    page.context.route(f"**/{file}", lambda route: route.fulfill(status=503))
    page.goto(site + THETA_PAGE)
    expect(get_theta_lab(page)).to_have_attribute("data-state", "error")
    expect(get_theta_lab(page)).to_contain_text("could not run")
    page.context.unroute(f"**/{file}")
    get_theta_lab(page).locator("[name=seed]").evaluate(SET_INPUT_VALUE, 1)
    assert_results_match_library(get_theta_lab(page), seed=1)

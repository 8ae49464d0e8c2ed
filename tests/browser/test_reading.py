"""The landing page, the layout on a laptop and on a phone, search, and boxed algorithms."""

import re
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

import mazelib as ml
from mazelib.figures.matplotlib_backend.figure import DPI
from tests.browser.scripts import LAB_SCRIPTS, MATHJAX_SCRIPTS, WORKER_SCRIPTS, stub_scripts
from tests.browser.test_labs import CHAPTERS, LABS_BY_CHAPTER

LAPTOP = {"viewport": {"width": 1280, "height": 800}}
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
EDITIONS = ["", "ko/"]
MIN_LABEL_PX = 9
AXIS_FONT_PX, FIGURE_FONT_POINTS = 12, 10
MEASURE_LAB_SCRIPT = """(lab) => {
  const getBox = (element) => element.getBoundingClientRect();
  const charts = [...lab.querySelectorAll(".maze-panels svg")];
  const summary = getBox(lab.querySelector(".maze-summary"));
  return {
    height: summary.bottom - getBox(lab.querySelector(".maze-control")).top,
    overlap: Math.max(...charts.map((chart) => getBox(chart).bottom)) - summary.top,
    overflow: summary.bottom - getBox(lab).bottom,
    scale: Math.min(...charts.map((chart) => chart.getScreenCTM().a)),
  };
}"""


def open_static_page(new_page, url, **options):
    page = stub_scripts(new_page(**options), MATHJAX_SCRIPTS, LAB_SCRIPTS, WORKER_SCRIPTS)
    page.goto(url)
    return page


@pytest.mark.parametrize("edition", EDITIONS)
def test_landing_page_shows_a_lab_and_loads_python_at_first_use(new_page, site, edition):
    page, urls = new_page(**LAPTOP), []
    page.context.on("request", lambda request: urls.append(request.url))
    page.goto(site + edition)
    page.wait_for_url("**/chapters/index.html")
    page.wait_for_load_state("networkidle")
    lab = page.locator("maze-lab")
    for selector in ("[name=beta]", "[name=eta]", ".maze-panels"):
        expect(lab.locator(selector)).to_be_in_viewport(ratio=1)
    assert not [url for url in urls if re.search(r"pyodide|vega|worker|\.tgz", url)]

    lab.locator("[name=beta]").press("ArrowRight")
    with ml.language.override_language(edition.rstrip("/") or "en"):
        expect(lab.locator(".maze-summary")).to_have_text(ml.labs.get("theta-update")(beta=1.1).summary)


@pytest.mark.parametrize("chapter", LABS_BY_CHAPTER)
@pytest.mark.parametrize("edition", EDITIONS)
def test_labs_fit_a_laptop_and_are_legible_on_a_phone(new_page, site, edition, chapter):
    page = open_static_page(new_page, f"{site}{edition}chapters/{chapter}.html", **LAPTOP)
    available_height = 800 - page.locator(".bd-header-article").bounding_box()["height"]
    labs = [page.locator(f"maze-lab[name={name}]").first for name in LABS_BY_CHAPTER[chapter]]
    for lab in labs:
        layout = lab.evaluate(MEASURE_LAB_SCRIPT)
        assert layout["height"] <= available_height, layout
        assert layout["overlap"] <= 0 and layout["overflow"] <= 0, layout
        assert layout["scale"] * AXIS_FONT_PX >= MIN_LABEL_PX
    page.set_viewport_size(PHONE["viewport"])
    for lab in labs:
        assert lab.evaluate(MEASURE_LAB_SCRIPT)["scale"] * AXIS_FONT_PX >= MIN_LABEL_PX


@pytest.mark.parametrize(
    ("chapter", "name", "other_name", "is_initially_disabled"),
    [("07-baselines", "constant", "baseline", False), ("11-step-size", "seed", "gradients", True)],
)
def test_control_without_effect_is_disabled(page, site, chapter, name, other_name, is_initially_disabled):
    stub_scripts(page, MATHJAX_SCRIPTS, WORKER_SCRIPTS).goto(f"{site}chapters/{chapter}.html")
    control = page.locator(f"maze-lab [name={name}]")
    assert control.is_disabled() == is_initially_disabled
    page.locator(f"maze-lab [name={other_name}]").select_option(index=1)
    assert control.is_disabled() != is_initially_disabled
    page.locator("maze-lab .maze-reset").click()
    assert control.is_disabled() == is_initially_disabled


@pytest.mark.parametrize("name", ["07-baselines", "race"])
def test_wide_tables_and_figures_show_a_scroll_hint_on_a_phone(new_page, site, name):
    page = open_static_page(new_page, f"{site}chapters/{name}.html", **PHONE)
    wide_elements = [
        element
        for element in page.locator("article :is(table, .cell_output > img):visible").all()
        if element.bounding_box()["width"] > 360
    ]
    assert {element.evaluate("e => e.tagName") for element in wide_elements} == {"TABLE", "IMG"}
    for element in wide_elements:
        container = element.locator("xpath=ancestor::*[@data-scroll-hint]")
        assert "Scroll sideways" in container.evaluate("e => getComputedStyle(e, '::before').content")
        expect(container).not_to_have_css("mask-image", "none")
        container.evaluate("e => e.scrollTo(e.scrollWidth, 0)")
        expect(container).to_have_css("mask-image", "none")
    for image in page.locator(".cell_output > img").all():
        scale = image.evaluate("image => image.getBoundingClientRect().width / image.naturalWidth")
        assert scale * FIGURE_FONT_POINTS * DPI / 72 >= MIN_LABEL_PX
    page.set_viewport_size({"width": 1600, "height": 900})
    expect(page.locator(".cell_output[data-scroll-hint]")).to_have_count(0)


def test_contents_drawer_closes_after_a_choice(new_page, site):
    page = open_static_page(new_page, f"{site}chapters/02-softmax.html", **PHONE)
    page.locator(".secondary-toggle:visible").tap()
    page.locator("dialog[open]").get_by_role("link", name="Summary").tap()
    expect(page.locator("dialog[open]")).to_have_count(0)
    expect(page.locator("#summary > h2")).to_be_in_viewport()
    page.locator(".secondary-toggle:visible").tap()
    expect(page.locator("dialog[open]").get_by_role("link", name="Summary")).to_be_visible()


@pytest.mark.parametrize(
    ("edition", "query", "chapter"),
    [
        ("", "baseline", "07-baselines"),
        ("", "Q-learning", "08-sarsa-q-learning"),
        ("", "PPO", "12-ppo"),
        ("ko/", "베이스라인", "07-baselines"),
        ("ko/", "Q-러닝", "08-sarsa-q-learning"),
        ("ko/", "baseline", "07-baselines"),
        ("ko/", "Q-learning", "08-sarsa-q-learning"),
    ],
)
def test_search_ranks_the_chapter_first_with_a_sentence(page, site, edition, query, chapter):
    page.goto(f"{site}{edition}search.html?q={quote(query)}")
    result = page.locator("#search-results li").first
    expect(result.get_by_role("link")).to_have_attribute("href", f"chapters/{chapter}.html")
    excerpt = result.locator(".context").text_content()
    assert query.lower() in excerpt.lower() and re.fullmatch(r"[^\\…]{20,}[.?]", excerpt)
    stub_scripts(page, MATHJAX_SCRIPTS, LAB_SCRIPTS).goto(f"{site}{edition}chapters/{chapter}.html")
    assert page.locator("article p", has_text=excerpt).count()


@pytest.mark.parametrize("edition", EDITIONS)
def test_algorithms_are_boxed_in_both_themes(new_page, site, edition):
    source = (CHAPTERS / "04-reinforce.ipynb").read_text(encoding="utf-8")
    page = open_static_page(new_page, f"{site}{edition}chapters/04-reinforce.html")
    boxes = page.locator("blockquote.maze-algorithm")
    assert boxes.count() == source.count("> **Algorithm:") > 0
    title_colours = set()
    for theme in ("light", "dark"):
        page.emulate_media(color_scheme=theme)
        expect(page.locator("html")).to_have_attribute("data-theme", theme)
        expect(boxes.first).to_have_css("border-right-width", "1px")
        title_colours.add(boxes.locator("strong").first.evaluate("e => getComputedStyle(e).backgroundColor"))
    assert len(title_colours) == 2

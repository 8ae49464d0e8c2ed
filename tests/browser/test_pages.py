import re
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import expect

import mazelib as ml
from mazelib.site import vendor
from tests.browser.scripts import MATHJAX_SCRIPTS, WORKER_SCRIPTS, stub_scripts

CHAPTER_DIRECTORY = Path(__file__).parents[2] / "chapters"
SOURCES = sorted([*CHAPTER_DIRECTORY.glob("*.md"), *CHAPTER_DIRECTORY.glob("*.ipynb")])
# Axe's run time grows with the element count, and most elements are redundant glyphs or tokens.
PRUNE_DOM_SCRIPT = """() => {
  // A formula's glyphs hold no text, and screen readers get MathML instead: keep a box of their size.
  const formulas = [...document.querySelectorAll("mjx-math[aria-hidden=true]")];
  for (const [math, { width, height }] of formulas.map((math) => [math, math.getBoundingClientRect()])) {
    math.replaceChildren();
    Object.assign(math.style, { width: `${width}px`, height: `${height}px` });
  }
  // Keep the first token of each colour in each kind of code block, and the rest as plain text.
  const seen = new Set();
  for (const token of document.querySelectorAll(".highlight pre > span")) {
    const kind = `${token.className} in ${token.closest(".highlight").parentElement.parentElement.className}`;
    if (seen.has(kind)) token.replaceWith(token.textContent);
    seen.add(kind);
  }
  document.body.querySelectorAll(".highlight pre").forEach((block) => block.normalize());
}"""
RUN_AXE_SCRIPT = """async () => {
  await Promise.allSettled(document.getAnimations().map((animation) => animation.finished));
  // The theme makes scrollable elements focusable shortly after a change.
  const isUnfocusable = (e) => e.scrollWidth > e.clientWidth && e.tabIndex < 0;
  const getBlocks = () => [...document.querySelectorAll("pre, .cell_output > .output")];
  for (let i = 0; i < 200 && getBlocks().some(isUnfocusable); i++) {
    await new Promise((done) => setTimeout(done, 50));
  }
  const { violations } = await axe.run({ resultTypes: ["violations"] });
  return violations.filter((v) => ["serious", "critical"].includes(v.impact))
    .map((v) => `${v.id} (${v.nodes.length}): ${v.nodes[0].html.slice(0, 150)} ${v.nodes[0].failureSummary}`);
}"""


@pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.stem)
@pytest.mark.parametrize("edition", ["", "ko/"])
def test_page_renders(new_page, site, source, edition):
    page = new_page(viewport={"width": 360, "height": 740})
    stub_scripts(page, WORKER_SCRIPTS).goto(f"{site}{edition}chapters/{source.stem}.html")
    page.evaluate("window.MathJax?.startup.promise")
    article = page.locator("article.bd-article")
    assert article.locator("mjx-merror, .math:not(:has(mjx-container))").count() == 0
    prose = article.evaluate(
        "a => { a = a.cloneNode(true);"
        " a.querySelectorAll('pre, code, script, .math, .sig, .cm-editor').forEach(e => e.remove());"
        " return a.textContent }"
    )
    assert not [mark for mark in ("$", "**", "```", "](") if mark in prose]
    assert all(
        len(image.get_attribute("alt")) > 10 and ".png" not in image.get_attribute("alt")
        for image in article.locator("img").all()
    )
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    page.add_script_tag(path=vendor.ensure_cache() / "node_modules/axe-core/axe.min.js")
    page.evaluate("document.querySelectorAll('article details').forEach(details => details.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    page.evaluate(PRUNE_DOM_SCRIPT)
    assert page.evaluate(RUN_AXE_SCRIPT) == []
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 1400, "height": 900})
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    assert page.evaluate(RUN_AXE_SCRIPT) == []
    if source.suffix == ".ipynb" and not edition:
        with page.expect_download() as download:
            page.locator(".maze-download").get_by_role("link", name="Download this notebook").click()
        assert nbformat.read(download.value.path(), 4) == nbformat.read(source, 4)


def test_page_without_labs_fetches_no_runtime(page, site):
    requests = []
    page.context.on("request", lambda request: requests.append(request.url))
    page.goto(f"{site}chapters/notation.html")
    page.wait_for_load_state("networkidle")
    assert not [url for url in requests if "pyodide" in url or "vega" in url]


def test_lab_starts_with_stock_nginx_mime_types(page, site):
    def serve_as_binary(route):
        route.fulfill(response=route.fetch(), content_type="application/octet-stream")

    # The extensions of scripts and styles that nginx's mime.types lists, and .mjs is not among them.
    page.context.route(lambda url: not re.search(r"\.(html|css|js|wasm)(\?|$)", url), serve_as_binary)
    stub_scripts(page, MATHJAX_SCRIPTS).goto(f"{site}chapters/02-softmax.html")
    page.wait_for_selector("maze-lab[data-live], maze-lab[data-state=error]")
    assert page.locator("maze-lab").get_attribute("data-state") == "ready"


def test_player_plays_and_pauses(page, site):
    page.goto(f"{site}chapters/03-theta-update.html")
    player = page.locator("maze-walk").first
    slider, agent = player.get_by_label("Step", exact=True), player.locator("circle").first
    end = agent.get_attribute("transform")
    player.get_by_role("button", name="Play").click()
    expect(agent).not_to_have_attribute("transform", end)
    slider.press("End")
    slider.press("Home")
    expect(player.get_by_role("button")).to_have_text("Play")
    expect(player.locator("figcaption").first).to_contain_text("step 0 of")


def test_lab_responds_to_touch(new_page, site):
    page = new_page(viewport={"width": 360, "height": 740}, has_touch=True, is_mobile=True)
    page.goto(f"{site}chapters/02-softmax.html")
    lab = page.locator("maze-lab")
    lab.locator("[name=beta]").tap()  # in the middle of 0 to 5
    expect(lab.locator(".maze-summary")).to_have_text(ml.labs.get("softmax")(beta=2.5).summary)


def test_print_media_shows_math_and_lab_chart(page, site):
    page.goto(f"{site}chapters/02-softmax.html")
    page.emulate_media(media="print")
    expect(page.locator("article mjx-container[display]").first).to_be_visible()
    expect(page.locator("maze-lab svg").first).to_be_visible()


def test_player_does_not_autoplay(new_page, site):
    page = new_page(reduced_motion="reduce")
    page.clock.install()
    page.goto(f"{site}chapters/01-random-policy.html")
    player = page.locator("maze-walk").first
    expect(player.get_by_role("button")).to_be_enabled()
    before = player.inner_html()
    page.clock.run_for(5000)
    assert player.inner_html() == before
    assert page.locator("article img[src$='.gif']").count() == 0


def test_licence_notices_list_bundled_packages(page, site):
    page.goto(f"{site}chapters/index.html")
    page.get_by_role("link", name="licence notices").click()
    for name in ("pyodide", "numpy", "mathjax", "vega-lite", "@codemirror/view", "noto-sans-kr", "Sphinx"):
        expect(page.locator("body")).to_contain_text(name)

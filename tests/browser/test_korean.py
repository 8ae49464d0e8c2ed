import re
from pathlib import Path
from urllib.parse import quote

import nbformat
import pytest
from playwright.sync_api import expect

import mazelib as ml
from mazelib.site.translation.edition import Edition
from tests.browser.scripts import MATHJAX_SCRIPTS, stub_scripts

KOREAN = Edition(Path(__file__).parents[2], "ko")
SECTION = re.compile(r'<section [^>]*?id="([^"]+)"')


def get_rendered_fonts(page, selector):
    """The fonts that the browser drew an element's text with, and whether the site supplied each."""
    page.evaluate("document.fonts.ready")
    session = page.context.new_cdp_session(page)
    session.send("DOM.enable")
    session.send("CSS.enable")
    root = session.send("DOM.getDocument")["root"]["nodeId"]
    node = session.send("DOM.querySelector", {"nodeId": root, "selector": selector})
    return {
        (f["familyName"], f["isCustomFont"])
        for f in session.send("CSS.getPlatformFontsForNode", node)["fonts"]
    }


def test_korean_pages_have_english_section_ids_and_language_switch(built):
    pages = [page.relative_to(built) for page in (*built.glob("chapters/*.html"), built / "search.html")]
    assert len(pages) > len(KOREAN.pages)
    for page in pages:
        english, korean = (
            (directory / page).read_text(encoding="utf-8") for directory in (built, built / "ko")
        )
        assert '<html lang="ko"' in korean and "미로에서 배우는 정책 경사" in korean
        assert SECTION.findall(korean) == SECTION.findall(english)
        for text, source, target in ((english, built, built / "ko"), (korean, built / "ko", built)):
            (link,) = re.findall(r'class="maze-language" href="([^"]+)"', text)
            assert ((source / page).parent / link).resolve() == (target / page).resolve()
    assert len(list(built.rglob("pyodide.asm.wasm"))) == 1


def test_language_switch_preserves_section(new_page, site):
    page = new_page(viewport={"width": 360, "height": 740})
    page.goto(f"{site}chapters/record.html")
    page.evaluate("MathJax.startup.promise")
    page.locator("#two-gridworlds").evaluate("section => section.scrollIntoView({ behavior: 'instant' })")
    for language, directory, heading in (
        ("한국어", "ko/", "두 격자 세계"),
        ("English", "", "Two gridworlds"),
    ):
        switch = page.get_by_role("link", name=language, exact=True)
        expect(switch).to_be_in_viewport(ratio=1)
        box = switch.bounding_box()
        page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        page.wait_for_url(f"{site}{directory}chapters/record.html#two-gridworlds")
        page.evaluate("MathJax.startup.promise")
        page.wait_for_function(
            "Math.abs(document.getElementById('two-gridworlds').getBoundingClientRect().top) < 150"
        )
        expect(page.get_by_role("heading", name=heading)).to_be_in_viewport()


@pytest.mark.parametrize(
    ("query", "found", "other"),
    [
        ("소프트맥스", "02-softmax", "api"),
        ("참을성", "record", "api"),
        ("모퉁이", "record", "api"),  # the page has only 모퉁이에서 and 모퉁이까지
        ("모퉁이를", "record", "api"),
        ("까닭", "record", "api"),  # two syllables, which Sphinx would not match in 까닭입니다
        ("Norvig", "record", "progress"),  # Norvig의
    ],
)
def test_search_ignores_particles(page, site, query, found, other):
    page.goto(f"{site}ko/search.html?q={quote(query)}")
    expect(page.locator(".search-summary")).to_contain_text("검색")
    assert page.locator(f"#search-results a[href*='{found}.html']").count() > 0
    assert page.locator(f"#search-results a[href*='{other}.html']").count() == 0


def test_landing_page_is_korean_with_translation_notice(page, site):
    page.goto(f"{site}ko/")
    page.wait_for_url("**/ko/chapters/index.html")
    expect(page.locator("article blockquote").first).to_contain_text("언어 모델이 번역")
    expect(page.locator(".bd-sidebar-primary .caption").last).to_have_text("안내서")
    assert page.locator("#pst-back-to-top").text_content().strip() == "맨 위로"
    assert all(is_custom for _, is_custom in get_rendered_fonts(page, "article blockquote p"))


def test_the_download_is_the_korean_notebook(page, site):
    page.goto(f"{site}ko/chapters/record.html")
    with page.expect_download() as download:
        page.get_by_role("link", name="이 노트북 내려받기").click()
    notebook = nbformat.read(download.value.path(), 4)
    assert notebook == KOREAN.load_notebook("record")[0]
    assert notebook.cells[0].source.startswith("# 검증 기록")
    assert any("재계산 값" in str(cell.get("outputs")) for cell in notebook.cells)


def test_browser_lab_summary_matches_python_in_korean(page, site):
    page.goto(f"{site}ko/chapters/playground.html")
    lab = page.locator("maze-lab")
    lab.get_by_label("시드 수").press("Home")
    expect(lab).to_have_attribute("data-live", "true")
    expect(lab).to_have_attribute("data-state", "ready")
    with ml.language.override_language("ko"):
        summary = ml.labs.get("playground")(seeds=1).summary
    assert "시드 하나의 결과" in summary and lab.locator(".maze-summary").text_content() == summary
    expect(lab.locator(".maze-panels")).to_contain_text("정확한 기대 반환값")
    assert all(
        is_custom
        for _, is_custom in get_rendered_fonts(page, ".maze-panels > :nth-child(2) .role-title-text text")
    )


def test_progress_is_shared_and_english_page_fetches_no_korean(page, site):
    stub_scripts(page, MATHJAX_SCRIPTS)
    page.goto(f"{site}ko/chapters/04-reinforce.html")
    box = page.locator("maze-exercise[name=returns]")
    box.get_by_role("button", name="채점").click()
    expect(box.locator(".maze-headline")).to_contain_text("아직 아닙니다")
    box.locator(".cm-content").fill("returns = ml.returns")
    box.get_by_role("button", name="채점").click()
    expect(box.locator(".maze-headline")).to_contain_text("통과했습니다")

    requests = []
    page.context.on("request", lambda request: requests.append(request.url))
    page.goto(f"{site}chapters/04-reinforce.html")
    expect(box.locator(".maze-solved")).to_be_visible()
    expect(page.locator("maze-lab").first).to_have_attribute("data-live", "true")
    assert any(url.endswith("mazelib.tgz") for url in requests)
    assert not [url for url in requests if url.endswith(("ko.zip", "hangul/index.css"))]

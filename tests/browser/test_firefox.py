"""The main paths in a stock Firefox, driven by Marionette: a lab, an exercise, a cell and the playground."""

import pytest
from marionette_driver import By, Wait
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

import mazelib as ml
from tests.browser.conftest import TIMEOUT_MS
from tests.browser.test_cells import EDITED_DOORS
from tests.browser.test_exercises import CHAPTER_PATH, CORRECT_CODE, FORWARD_SUM_CODE
from tests.browser.test_labs import THETA_PAGE
from tests.browser.test_playground import PAGE, VERSION_1_LINK, VERSION_1_VALUES
from tools.find_browser import find_firefox

# No background requests. The server's address is numeric, so Firefox needs neither DNS nor a proxy.
PREFERENCES = {
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "browser.region.update.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,  # no DNS over HTTPS
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "toolkit.telemetry.enabled": False,
    "toolkit.telemetry.unified": False,
    "browser.dom.window.dump.enabled": True,  # writes script errors to the log
    "ui.prefersReducedMotion": 1,  # smooth scrolling would move an element during a click
}


class FirefoxPage:
    """A tab, whose methods take CSS selectors and wait for a match."""

    def __init__(self, driver, site):
        self.driver, self.site = driver, site

    def open(self, path):
        self.driver.navigate(self.site + path)
        self.evaluate("MathJax.startup.promise.then(() => null)")

    def evaluate(self, expression):
        return self.driver.execute_script(f"return {expression}", sandbox=None)

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def scroll_to(self, selector):
        element = self.find(selector)
        self.driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", [element])
        return element

    def click(self, selector):
        self.scroll_to(selector).click()

    def get_text(self, selector):
        return self.find(selector).get_property("textContent")

    def wait_for_text(self, selector, text):
        Wait(self.driver, TIMEOUT_MS / 1000).until(
            lambda _: text in self.get_text(selector), message=f"{selector} lacks {text!r}"
        )

    def wait_for_state(self, selector, expected):
        assert self.find(f"{selector}:not([data-state=busy])").get_attribute("data-state") == expected

    def set_code(self, selector, code):
        """Replace the editor's text in one input event, as a paste does: typing would indent it."""
        self.scroll_to(selector)
        self.click(f"{selector} .cm-content")
        self.driver.execute_script(
            "getSelection().selectAllChildren(document.activeElement);"
            "document.execCommand('insertText', false, arguments[0])",
            [code],
        )


@pytest.fixture(scope="module")
def log_path(tmp_path_factory):
    return tmp_path_factory.mktemp("firefox") / "gecko.log"


@pytest.fixture(scope="module")
def driver(log_path):
    options = {"app": "fxdesktop", "headless": True, "prefs": PREFERENCES, "gecko_log": str(log_path)}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MOZ_REMOTE_SETTINGS_DEVTOOLS", "1")  # or a release ignores services.settings.server
        driver = Marionette(port=0, bin=find_firefox(), **options)
    driver.start_session({"timeouts": {"implicit": TIMEOUT_MS, "script": TIMEOUT_MS}})
    yield driver
    driver.cleanup()


@pytest.fixture
def page(driver, site, log_path):
    """The test fails on an error in one of the site's scripts."""
    yield FirefoxPage(driver, site)
    lines = log_path.read_text(encoding="utf-8").splitlines()
    assert not [line for line in lines if line.startswith(f"JavaScript error: {site}")]


def assert_results_match_library(page, name, **values):
    lab, picture = f'maze-lab[name="{name}"][data-live]', ml.labs.get(name)(**values)
    page.wait_for_state(lab, "ready")
    assert page.get_text(f"{lab} .maze-summary") == picture.summary
    assert len(page.driver.find_elements(By.CSS_SELECTOR, f"{lab} .maze-panels svg")) == len(picture.panels)


def test_lab_matches_library(page):
    page.open(THETA_PAGE)
    assert page.evaluate("document.querySelectorAll('article .math:not(:has(mjx-container))').length") == 0
    assert_results_match_library(page, "theta-update")
    initial_html = page.find(".maze-panels").get_property("innerHTML")
    page.scroll_to("input[name=seed]").send_keys(Keys.ARROW_RIGHT)
    assert_results_match_library(page, "theta-update", seed=1)
    assert page.find(".maze-panels").get_property("innerHTML") != initial_html


def test_exercise_is_diagnosed_solved_and_stored(page):
    page.open(CHAPTER_PATH)
    exercise = "maze-exercise[name=returns]"
    for code, expected in ((FORWARD_SUM_CODE, "summed forwards"), (CORRECT_CODE, "Passed")):
        page.set_code(exercise, code)
        page.click(f"{exercise} [data-action=check]")
        page.wait_for_text(f"{exercise} .maze-result", expected)
    page.driver.refresh()
    assert page.scroll_to(f"{exercise} .maze-solved:not([hidden])").is_displayed()


def test_cell_is_run_edited_and_stopped(page):
    page.open(CHAPTER_PATH)
    table, doors = "#cell-score-table", "#cell-doors"

    def run_table():
        page.click(f"{table} [data-action=run]")
        page.wait_for_state(table, "done")
        return page.find(f"{table} .maze-output table").text

    stored_text = page.scroll_to(f"{table} table").text
    assert run_table() == stored_text

    page.click(f"{doors} [data-action=edit]")
    page.set_code(doors, "while True: print('again')")
    page.click(f"{doors} [data-action=run]")
    page.wait_for_text(f"{doors} .maze-output", "cut off")
    page.click(f"{doors} [data-action=stop]")
    page.wait_for_text(f"{doors} [role=status]", "Stopped")

    page.set_code(doors, EDITED_DOORS)
    assert float(run_table().split()[-1]) == (7 - 1) / 4  # the gradient for B, with payoffs 1 and 7
    page.scroll_to("maze-lab[name=discount] [name=gamma]").send_keys(Keys.HOME)
    assert_results_match_library(page, "discount", gamma=ml.labs.get("discount").controls["gamma"].low)


def test_playground_opens_link_and_trains_on_edited_maze(page):
    page.driver.navigate(f"{page.site}{PAGE}#maze={VERSION_1_LINK}")
    page.wait_for_text("maze-editor .maze-notice", "the link's maze")
    assert_results_match_library(page, "playground", **VERSION_1_VALUES)

    # The middle of the 2×3 maze is the boundary between the two cells of its second column.
    walls = page.scroll_to("maze-editor .maze-walls")
    page.driver.actions.sequence("pointer", "mouse").pointer_move(0, 0, origin=walls).click().perform()
    maze = page.evaluate("document.querySelector('maze-lab').values.maze")
    assert maze["down"][0] == [True, False, True]
    assert_results_match_library(page, "playground", **VERSION_1_VALUES | {"maze": maze})

"""Running a chapter's cells on the site, from the click to the painted output"""

import statistics

from benchmarks.open_site import open_site
from benchmarks.timing import Rows, format_duration

CHAPTERS = ("01-random-policy", "03-theta-update", "07-baselines", "09-actor-critic", "12-ppo")

# Runs each cell in order. Returns the seconds from each click to the painted output.
RUN_CELLS_JS = """async () => {
  const times = [];
  for (const cell of document.querySelectorAll("maze-cell")) {
    const startTime = performance.now();
    await new Promise((done, fail) => {
      new MutationObserver(() => {
        if (cell.dataset.state === "done") done();
        if (cell.dataset.state === "error") fail(new Error(cell.textContent));
      }).observe(cell, { attributes: true });
      cell.querySelector("button[data-action=run]").click();
    });
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    times.push((performance.now() - startTime) / 1000);
  }
  return times;
}"""


def generate_rows() -> Rows:
    yield "Chapter", "Cells", "First cell, which starts Python", "Median cell", "Slowest cell", "All cells"
    with open_site() as (browser, base_url):
        page = browser.new_page()
        for chapter in CHAPTERS:
            page.goto(f"{base_url}{chapter}.html")
            page.wait_for_selector("[data-live]")
            first, *others = times = page.evaluate(RUN_CELLS_JS)
            durations = first, statistics.median(others), max(others), sum(times)
            yield f"`{chapter}`", str(len(times)), *map(format_duration, durations)

"""Labs on the site, from the slider's event to the painted picture"""

import gzip
import io
import re
import statistics
from urllib.parse import urlsplit

import matplotlib.pyplot as plt
from playwright.sync_api import Browser

from benchmarks.native_lab import draw_lab
from benchmarks.open_site import SITE, open_site
from benchmarks.timing import Rows, format_duration, measure_seconds

# Other labs move their first slider. A new η retrains all 100 seeds; a new seed keeps their band.
SLIDERS_BY_LAB = {"theta-update": ["eta", "seed"]}

# Moves a slider one step each way. Returns the seconds to the first and to the last painted picture.
MEASURE_SLIDER_JS = """async (lab, name) => {
  const input = lab.querySelector(name ? `[name=${name}]` : "input[type=range]"), times = [];
  const painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  const draw = lab.draw, away = input.value === input.max ? -1 : 1;
  for (let i = 0; i < 8; i++) {
    let first;
    lab.draw = async (picture) => {
      await draw.call(lab, picture);
      first ??= painted().then(() => performance.now());
    };
    input.stepUp(i % 2 ? -away : away);
    const startTime = performance.now();
    input.dispatchEvent(new Event("input", { bubbles: true }));
    await new Promise((done) => new MutationObserver(() => lab.dataset.state === "ready" && done())
      .observe(lab, { attributes: true }));
    await painted();
    const last = performance.now();
    times.push([(await first - startTime) / 1000, (last - startTime) / 1000]);
  }
  lab.draw = draw;
  return times;
}"""


def draw_native_lab() -> None:
    figure = draw_lab()
    figure.savefig(io.BytesIO(), format="png")
    plt.close(figure)


def measure_opening(browser: Browser, url: str) -> tuple[float, int]:
    """Return the seconds to the first live picture with an empty cache, and the runtime's gzipped bytes."""
    seconds, paths = [], set()
    for _ in range(5):
        page = browser.new_page()
        page.context.on("request", lambda request: paths.add(urlsplit(request.url).path))
        page.wait_for_timeout(1000)  # the browser's new window takes most of a CPU-second to open
        page.goto(url)
        live_time = page.wait_for_function("document.querySelector('[data-live]') && performance.now()")
        seconds.append(live_time.json_value() / 1000)
        page.close()
    files = [SITE / path[1:] for path in paths if "/course/" in path and "mathjax" not in path]
    return statistics.median(seconds), sum(len(gzip.compress(file.read_bytes())) for file in files)


def generate_rows() -> Rows:
    yield "What", "First picture", "Last picture", "Native run", "Speed-up"
    with open_site() as (browser, base_url):
        seconds, size = measure_opening(browser, base_url + "03-theta-update.html")
        label = f"opening chapter 3 with an empty cache ({size / 1e6:.1f} MB gzipped)"
        yield label, "", format_duration(seconds), "", ""

        page = browser.new_page()
        for file in sorted(SITE.glob("chapters/*.html")):
            names = re.findall(r'<maze-lab name="([\w-]+)', file.read_text(encoding="utf-8"))
            if not names or file.name == "index.html":  # which repeats a lab
                continue
            page.goto(base_url + file.name)
            page.wait_for_function("!document.querySelector('maze-lab:not([data-live])')", timeout=120_000)
            page.evaluate(
                "globalThis.MathJax?.startup.promise.then(() => {})"
            )  # it typesets once a lab is live
            baseline = measure_seconds(draw_native_lab)  # for each page, since the machine's speed drifts
            for name in names:
                lab = page.locator(f"maze-lab[name={name}]").first
                lab.scroll_into_view_if_needed()
                for slider in SLIDERS_BY_LAB.get(name, [""]):
                    times = lab.evaluate(MEASURE_SLIDER_JS, slider)
                    first, last = map(statistics.median, zip(*times, strict=True))
                    label = f"`{name}`, moving `{slider}`" if slider else f"`{name}`"
                    yield label, *map(format_duration, (first, last, baseline)), f"{baseline / last:.1f}×"

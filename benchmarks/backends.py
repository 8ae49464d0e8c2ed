"""Training on one core, in millions of steps a second: in the browser, and with native Numba"""

import inspect
import statistics
import time

import mazelib as ml
from benchmarks.open_site import open_site
from benchmarks.timing import Rows
from tools.page_python import run_python


def measure_step_rate(method_name: str, size: int, backend: "ml.core.jit.Backend") -> float:
    """Return the steps a second on a `size` × `size` maze. The browser runs this function's source."""
    mdp = ml.generate(size, size, seed=size).mdp(slip=0.1 * (size > 4))
    step_count, rates = 20_000 if backend == "python" else 1_000_000, []
    for seed in range(4):  # the first is a warm-up
        method = ml.methods.METHODS[method_name]
        training = ml.Training(mdp, method, episodes=step_count, seed=seed, changes=False, backend=backend)
        start_time = time.perf_counter()
        training.advance(step_count)
        rates.append(step_count / (time.perf_counter() - start_time))
    return statistics.median(rates[1:])


def generate_rows() -> Rows:
    yield "Method", "Maze", "WebAssembly", "Interpreted in the browser", "Native Numba"
    setup = f"import statistics, time, mazelib as ml\n{inspect.getsource(measure_step_rate)}"
    with open_site() as (browser, base_url):
        page = browser.new_page()
        page.goto(base_url + "02-softmax.html")
        page.wait_for_selector("[data-live]")
        for name in ml.methods.METHODS:
            for size, maze_label in (4, "4×4"), (20, "20×20, slippery"):
                compiled, interpreted = run_python(
                    page,
                    f"{setup}\nprint([measure_step_rate({name!r}, {size}, b) for b in ('wasm', 'python')])",
                )
                native = measure_step_rate(name, size, "numba")
                others = (f"{rate / 1e6:.3g} ({compiled / rate:.3g}×)" for rate in (interpreted, native))
                yield name, maze_label, f"{compiled / 1e6:.3g}", *others

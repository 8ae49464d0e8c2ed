"""Many seeds in a lab: training with intermediate results, and the layers of their median and band."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mazelib.core.validation import Floats
from mazelib.labs.throttling import advance_trainings, throttle_items
from mazelib.language import gettext
from mazelib.rendering import chart, colours
from mazelib.training import Run, Sweep, Training
from mazelib.training.sweep_runner import SweepRunner

BAND_TAIL = 0.1  # the fraction of seeds on each side of the band
SELECTED_SEED_WIDTH = 0.75  # pixels


def stream_runs_and_sweeps(*trainings: Training, seed_count: int) -> Iterator[tuple[list[Run], list[Sweep]]]:
    """Finish `trainings`, then repeat each with seeds 0, 1, 2, …. Yield the results once per frame interval.

    A sweep holds the seeds that all trainings have finished, which may be none. The last holds all seeds.
    """
    runners = [SweepRunner(training, range(seed_count)) for training in trainings]
    final_runs: list[Run] = []

    def run_all() -> Iterator[int]:
        for _ in advance_trainings(trainings):
            yield 0
        final_runs.extend(training.result() for training in trainings)
        yield from _run_seeds(runners, seed_count)

    for finished_count in throttle_items(run_all()):
        runs = final_runs or [training.result() for training in trainings]
        yield runs, [runner.get_result(finished_count) for runner in runners]


def mark_seeds(x: ArrayLike, curves: Floats, label: str, colour: str, **mark: Any) -> list[chart.Layer]:
    """Draw the middle 80% and the median of `curves[seed, point]`. With no seeds the layers are empty."""
    if len(curves) == 0:
        x, curves = [], np.zeros((1, 0))
    ordered, tail_count = np.sort(curves, axis=0), round(BAND_TAIL * (len(curves) - 1))
    return [
        chart.mark_band(x, ordered[tail_count], ordered[-1 - tail_count], label, colour),
        chart.mark_line(x, compute_median(curves), label, colour, **mark),
    ]


def mark_selected_seed(x: ArrayLike, y: ArrayLike, label: str, colour: str) -> chart.Layer:
    """Draw one run as a thin line, to go with `mark_seeds` of the same colour."""
    return chart.mark_line(x, y, label, colour, strokeWidth=SELECTED_SEED_WIDTH)


def mark_background_seeds(x: ArrayLike, curves: Floats) -> list[chart.Layer]:
    """Draw `mark_seeds` in grey, as the background of a single method's run."""
    band, median = mark_seeds(x, curves, gettext("median of seeds"), colours.GREY)
    return [replace(band, label=gettext("middle 80% of seeds")), median]


def compute_median(values: Floats) -> Any:
    """Return the median over the first axis. `np.median` imports `numpy.ma`, which is slow in the browser."""
    ordered = np.sort(values, axis=0)
    return (ordered[(len(values) - 1) // 2] + ordered[len(values) // 2]) / 2


def _run_seeds(runners: Sequence[SweepRunner], seed_count: int) -> Iterator[int]:
    """Run one seed at a time in all `runners`. After each chunk, yield the number of finished seeds."""
    chunk_iterators = [runner.run_chunks() for runner in runners]
    for finished_count in range(seed_count):
        for chunks in chunk_iterators:
            while not next(chunks):
                yield finished_count
        yield finished_count + 1

"""Chapter 4: the mean of REINFORCE's samples at θ = 0 converges to the exact gradient."""

from collections.abc import Iterator

import numpy as np

from mazelib import exact
from mazelib.core.policy import policy_of
from mazelib.labs.controls import Choice, Slider
from mazelib.labs.lab import lab
from mazelib.labs.picture import Picture
from mazelib.labs.throttling import stream_runs
from mazelib.language import gettext
from mazelib.maze import load
from mazelib.methods import Reinforce
from mazelib.rendering import chart, colours
from mazelib.training import Training

MDP = load("classic").mdp()
THETA = np.zeros(MDP.allowed.shape)
GRADIENT = exact.gradient(MDP, THETA)
BASELINES = {"none": None, "the mean return J": exact.objective(MDP, policy_of(MDP, THETA))}
ENTRY_INDICES = {
    "0↓": (0, 2),
    "1←": (1, 3),
    "3↑": (3, 0),
    "3→": (3, 1),
    "3↓": (3, 2),
    "4↓": (4, 2),
    "7→": (7, 1),
}
TRACKED_INDEX, MAX_SAMPLE_COUNT = ENTRY_INDICES["0↓"], 10_000


@lab(
    "Sampled and exact gradients",
    samples=Slider("Number of samples", 1, MAX_SAMPLE_COUNT, 10, step=0.1, log=True),
    seed=Slider("Seed", 0, 99, 0),
    baseline=Choice("Baseline", list(BASELINES)),
)
def gradient_samples(samples: int, seed: int, baseline: str) -> Iterator[Picture]:
    method, y_axis = Reinforce(BASELINES[baseline]), chart.Axis(gettext("entry of the gradient"), (-100, 100))
    training = Training(MDP, method, 1.0, 1.0, samples, seed, snapshots=samples, frozen=True)
    for (run,) in stream_runs(training):
        sample_count = len(run.steps)
        mean = run.theta / sample_count  # frozen, θ is the sum of the samples
        counts = np.unique(np.geomspace(1, sample_count, 100).round().astype(int))
        entries_panel = chart.plot_bars(
            gettext("Seven entries of the gradient"),
            gettext("state and action"),
            y_axis,
            list(ENTRY_INDICES),
            {
                gettext("mean of samples"): [mean[index] for index in ENTRY_INDICES.values()],
                gettext("exact"): [GRADIENT[index] for index in ENTRY_INDICES.values()],
            },
        )
        history_panel = chart.plot_layers(
            gettext("State 0, down, as samples come in"),
            chart.Axis(gettext("samples (log scale)"), (1, MAX_SAMPLE_COUNT), log=True),
            y_axis,
            chart.mark_line(
                counts,
                run.thetas[counts, *TRACKED_INDEX] / counts,
                gettext("mean of samples"),
                colours.SAMPLED,
            ),
            chart.mark_points(sample_count, mean[TRACKED_INDEX], gettext("mean of samples"), colours.SAMPLED),
            chart.mark_line(
                [1, MAX_SAMPLE_COUNT],
                GRADIENT[TRACKED_INDEX],
                gettext("exact"),
                colours.EXACT,
                strokeDash=[6, 3],
            ),
        )
        relative_error = np.linalg.norm(mean - GRADIENT) / np.linalg.norm(GRADIENT)
        summary = gettext(
            "After {samples} the mean for state 0, down is {mean:z.2f}, against the exact {exact:.2f}. "
            "Over the whole table, the error is {error:.0%} of the gradient's length.",
            samples=gettext("1 sample" if sample_count == 1 else "{n:,} samples", n=sample_count),
            mean=mean[TRACKED_INDEX],
            exact=GRADIENT[TRACKED_INDEX],
            error=relative_error,
        )
        yield Picture([entries_panel, history_panel], summary.replace(" -", " −"))

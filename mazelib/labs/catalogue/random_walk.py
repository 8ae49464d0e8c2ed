"""Chapter 1: sampled episode lengths and their exact distribution, for a policy proportional to θ."""

from collections.abc import Iterator

import numpy as np

from mazelib import exact
from mazelib.labs.controls import Slider
from mazelib.labs.lab import lab
from mazelib.labs.picture import Picture
from mazelib.labs.throttling import stream_runs
from mazelib.language import gettext
from mazelib.maze import load
from mazelib.methods import CountUpdate
from mazelib.rendering import chart, colours
from mazelib.training import Training

MAZE = load("classic")
MDP = MAZE.mdp()
BIN_WIDTH = 4  # even, since an episode of odd length is impossible here
BIN_EDGES = np.arange(0, 201, BIN_WIDTH)


@lab(
    "A random walk",
    episodes=Slider("Episodes", 10, 10_000, 200, step=0.1, log=True),
    seed=Slider("Seed", 0, 99, 0),
    right=Slider("Preference θ for right", 0.5, 5, 1.0, step=0.1),
    down=Slider("Preference θ for down", 0.5, 5, 1.0, step=0.1),
)
def random_walk(episodes: int, seed: int, right: float, down: float) -> Iterator[Picture]:
    theta = MDP.allowed * [1, right, down, 1]
    pi = theta / np.where(MDP.active, theta.sum(axis=1), 1)[:, None]
    bin_probabilities = (
        exact.length_distribution(MDP, pi, int(BIN_EDGES[-1]))[1:].reshape(-1, BIN_WIDTH).sum(axis=1)
    )
    expected_steps, policy_panel = (
        exact.expected_steps(MDP, pi),
        chart.plot_maze(gettext("Policy π"), MAZE, pi),
    )
    # A frozen run samples the episodes that `rollouts` would, in the compiled loop.
    logits = np.log([1, right, down, 1]) * MDP.allowed
    training = Training(MDP, CountUpdate(), 1.0, 0.0, episodes, seed, theta=logits, frozen=True)
    for (run,) in stream_runs(training):
        if len(lengths := run.steps) == 0:
            continue
        bin_frequencies = np.histogram(lengths, BIN_EDGES + 0.5)[0] / len(lengths)
        outline = np.repeat(BIN_EDGES, 2)[1:-1]
        histogram_panel = chart.plot_layers(
            gettext("Episode lengths"),
            chart.Axis(gettext("steps T, in bins of {width}", width=BIN_WIDTH), (0, int(BIN_EDGES[-1]))),
            chart.Axis(gettext("share of episodes")),
            chart.Layer(
                {"type": "rect", "opacity": 0.6},
                {"x": BIN_EDGES[:-1], "x2": BIN_EDGES[1:], "y": bin_frequencies, "y2": 0},
                gettext("sampled"),
                colours.SAMPLED,
            ),
            chart.mark_line(outline, np.repeat(bin_probabilities, 2), gettext("exact"), colours.EXACT),
            width=320,
        )
        summary = gettext(
            "The mean of {episodes:,} episodes is {mean:.1f} steps; "
            "the exact E[T] is {exact:.1f}. The longest took {longest:,} steps.",
            episodes=len(lengths),
            mean=np.mean(lengths),
            exact=expected_steps,
            longest=lengths.max(),
        )
        if lengths.max() == MDP.step_cap:
            summary += " " + gettext("That is the step cap, which can make the sampled mean too low.")
        yield Picture([policy_panel, histogram_panel], summary)

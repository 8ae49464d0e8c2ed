"""The playground: any methods on the reader's own maze, against its exact optimum."""

import dataclasses
import itertools
from collections.abc import Iterator

import numpy as np

from mazelib.labs import exports
from mazelib.labs.comparison import Comparison, MethodResult
from mazelib.labs.controls import MazeField, MultiSelect, Slider
from mazelib.labs.draft import Draft
from mazelib.labs.lab import lab
from mazelib.labs.picture import Picture
from mazelib.labs.seeds import compute_median
from mazelib.labs.throttling import throttle_items
from mazelib.language import gettext
from mazelib.methods import METHODS
from mazelib.rendering import chart, colours

DEFAULT_MAZE = """\
+---+---+---+---+---+
| S     |           |
+   +   +   +---+   +
|   |           |   |
+   +---+---+   +   +
|           |   |   |
+---+---+   +   +---+
|       |           |
+   +   +   +---+   +
|   |           | G |
+---+---+---+---+---+"""

# A method's colour does not depend on the selection. Orange is reserved for the optimum.
PALETTE = (
    colours.GREY,
    colours.GOLD,
    *colours.PALETTE[6:8],
    colours.BLUE,
    colours.PALETTE[8],
    colours.GREEN,
    "#7a9a01",
    colours.PINK,
)
COLOURS = dict(zip(METHODS, itertools.cycle(PALETTE)))


def plot_learning_curves(comparison: Comparison) -> chart.Spec:
    """Plot each method's median J, its range over seeds, and the optimal J."""
    optimal_objective, uniform_objective = comparison.optimal_objective, comparison.uniform_objective
    if comparison.maze.holes:
        axis = chart.Axis(gettext("exact expected return J"), (0, 1.05 * optimal_objective))
    elif uniform_objective < 20 * optimal_objective:
        axis = chart.Axis(
            gettext("exact expected return J (log scale)"),
            (2 * uniform_objective, 0.7 * optimal_objective),
            log=True,
        )
    else:
        axis = chart.Axis(gettext("exact expected return J"), (1.15 * uniform_objective, 0))
    layers = []
    for result in comparison.results:
        objectives, colour = np.reshape(result.objectives, (-1, comparison.seeds)), COLOURS[result.name]
        layers += [
            chart.mark_band(
                result.episodes, objectives.min(axis=1), objectives.max(axis=1), gettext(result.name), colour
            ),
            chart.mark_line(result.episodes, compute_median(objectives.T), gettext(result.name), colour),
        ]
    span = (0, comparison.episodes)
    optimum_line = chart.mark_line(
        span, optimal_objective, gettext("optimum (dashed)"), colours.EXACT, strokeDash=[6, 3]
    )
    x_axis = chart.Axis(gettext("episode"), span)
    return chart.plot_layers(
        gettext("Learning curves"), x_axis, axis, *layers, optimum_line, width=300, height=220
    )


def format_result(comparison: Comparison, result: MethodResult) -> str:
    """Format one method's line of the summary."""
    if not result.final_metrics:
        episode = max(result.episodes, default=0)
        return gettext(
            "{method}: training, past episode {episode:,}.", method=gettext(result.name), episode=episode
        )
    template = (
        "{method} (η = {eta:g}): J = {J}, P(goal) = {outcome}."
        if comparison.maze.holes
        else "{method} (η = {eta:g}): J = {J}, E[T] = {outcome}."
    )
    J, metric = (
        format_number(compute_median(np.array(row))) for row in (result.objectives[-1], result.final_metrics)
    )
    return gettext(template, method=gettext(result.name), eta=result.eta, J=J, outcome=metric)


def format_number(value: float) -> str:
    """Format `value` with four significant digits."""
    return f"{value:.4g}".replace("-", "−").replace("inf", "∞")


def build_picture(comparison: Comparison) -> Picture:
    """Build the picture of the results up to the latest checkpoint."""
    maze = comparison.maze
    policies = {gettext("An optimal policy"): comparison.optimal_plan.policy}
    policies |= {
        gettext("{method}, seed 0", method=gettext(result.name)): result.policy
        for result in comparison.results
    }
    size = 220 if max(maze.rows, maze.cols) <= 8 else 300
    panels = [
        plot_learning_curves(comparison),
        *(chart.plot_maze(name, maze, pi, size=size) for name, pi in policies.items()),
    ]
    optimum_template = (
        "A goal pays 1, a hole nothing. The optimum: J = {J}, P(goal) = {outcome}."
        if maze.holes
        else "Every step pays −1. The optimum: J = {J}, E[T] = {outcome}."
    )
    if not comparison.results:
        heading = gettext("Tick a method to see it learn.")
    elif comparison.seeds == 1:
        heading = gettext("After {episodes:,} episodes, with one seed:", episodes=comparison.episodes)
    else:
        heading = gettext(
            "After {episodes:,} episodes, the median of {seeds} seeds (a band spans them all):",
            episodes=comparison.episodes,
            seeds=comparison.seeds,
        )
    lines = [
        gettext(
            optimum_template,
            J=format_number(comparison.optimal_objective),
            outcome=format_number(comparison.optimal_metric),
        ),
        heading,
    ]
    return Picture(
        panels, "\n".join(lines + [format_result(comparison, result) for result in comparison.results])
    )


@lab(
    "Playground",
    maze=MazeField("Maze", DEFAULT_MAZE),
    methods=MultiSelect("Methods", list(METHODS), ("REINFORCE", "PPO")),
    beta=Slider(
        "Inverse temperature β", 0, 5, 1.0, step=0.1, disabled_when={"methods": ["Sarsa", "Q-learning"]}
    ),
    eta=Slider("Step size η, × default", 0.01, 100, 1.0, step=0.1, log=True, disabled_when={"methods": []}),
    gamma=Slider("Discount γ", 0.5, 1, 0.99, step=0.01),
    slip=Slider("Slip", 0, 0.8, 0.0, step=0.01),
    episodes=Slider("Episodes", 100, 5000, 300, step=100),
    seeds=Slider("Seeds", 1, 9, 5, disabled_when={"methods": []}),
)
def playground(
    maze: Draft,
    methods: list[str],
    beta: float,
    eta: float,
    gamma: float,
    slip: float,
    episodes: int,
    seeds: int,
) -> Iterator[Picture]:
    files = {"maze.txt": f"{maze}\n"}
    try:
        valid_maze = maze.to_maze()
    except ValueError as error:
        yield Picture([], str(error), files)
        return
    comparison = Comparison(valid_maze, methods, beta, eta, gamma, slip, episodes, seeds)
    for _ in throttle_items(comparison.run_trainings()):
        if not all(result.final_metrics for result in comparison.results):
            yield build_picture(comparison)
    final_picture = build_picture(comparison)
    files["curves.csv"] = exports.format_curves_csv(comparison)
    files["playground.py"] = exports.format_script(comparison)
    files["picture.vl.json"] = exports.format_figure_json(
        comparison, final_picture.panels, final_picture.summary
    )
    yield dataclasses.replace(final_picture, files=files)

"""The playground's downloads: its curves, its figure, and a script that reproduces them."""

import csv
import io
import json
import textwrap
from collections.abc import Sequence

from mazelib.labs.comparison import SNAPSHOT_COUNT, Comparison
from mazelib.language import gettext
from mazelib.methods import METHODS
from mazelib.rendering import chart

SCRIPT_TEMPLATE = """\
import numpy as np

import mazelib as ml

drawing = [
{drawing}
]
mdp = ml.parse("\\n".join(drawing)).mdp(gamma={comparison.mdp.gamma!r}, slip={comparison.slip!r})
settings = dict(beta={beta!r}, episodes={episodes}, seeds={seeds}, snapshots={snapshots})


def print_result(name, pi):
    J = np.median(ml.exact.objective(mdp, pi))
    {metric_variable} = np.median(ml.exact.{comparison.compute_metric.__name__}(mdp, pi))
    print(f"{{name}}: J = {{J:.4g}}, {metric_symbol} = {{{metric_variable}:.4g}}")


print_result("optimum", ml.policy_iteration(mdp).policy)
curves = {{}}  # the exact J, as [seed, snapshot]
for name, method, eta in [
{methods}
]:
    runs = ml.sweep(mdp, method, eta=eta, **settings)
    curves[name] = ml.exact.objective(mdp, runs.policies)
    print_result(name, runs.policy)
"""


def format_script(comparison: Comparison) -> str:
    """Return a script that prints the playground's numbers. User text is inserted only through `repr`."""
    metric_variable, metric_symbol = (
        ("goal_probability", "P(goal)") if comparison.maze.holes else ("steps", "E[T]")
    )
    return SCRIPT_TEMPLATE.format(
        comparison=comparison,
        drawing="\n".join(f"    {line!r}," for line in str(comparison.maze).splitlines()),
        methods="\n".join(
            f"    ({result.name!r}, ml.{METHODS[result.name]!r}, {result.eta!r}),"
            for result in comparison.results
        ),
        beta=comparison.beta,
        episodes=comparison.episodes,
        seeds=comparison.seeds,
        snapshots=SNAPSHOT_COUNT,
        metric_variable=metric_variable,
        metric_symbol=metric_symbol,
    )


def format_curves_csv(comparison: Comparison) -> str:
    """Return the curves as CSV, with a row for each method, seed and checkpoint."""
    title = comparison.maze.title
    if title.startswith(("=", "+", "-", "@")):  # a spreadsheet would evaluate it as a formula, quoted or not
        title = f"'{title}"
    buffer = io.StringIO()
    # The title comes first: a spreadsheet that splits at semicolons honours only that field's quotes.
    writer = csv.writer(buffer, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(["maze", "method", "beta", "eta", "gamma", "slip", "seed", "episode", "J", "optimal_J"])
    for result in comparison.results:
        settings = [title, result.name, comparison.beta, result.eta, comparison.mdp.gamma, comparison.slip]
        writer.writerows(
            [*settings, seed, episode, objectives[seed], comparison.optimal_objective]
            for seed in range(comparison.seeds)
            for episode, objectives in zip(result.episodes, result.objectives, strict=True)
        )
    return "\ufeff" + buffer.getvalue()  # the byte order mark tells Excel that this is UTF-8


def format_figure_json(comparison: Comparison, panels: Sequence[chart.Spec], summary: str) -> str:
    """Return a standalone Vega-Lite chart as JSON: title, settings, results, then the panels."""
    settings = gettext(
        "β = {beta:g}, γ = {gamma:g}, slip = {slip:g}. S is the start, G a goal, H a hole. "
        "Longer arrows are likelier moves. J is the expected return, E[T] the expected number of steps, "
        "and P(goal) the chance of reaching a goal. A J below the axis is drawn at its edge.",
        beta=comparison.beta,
        gamma=comparison.mdp.gamma,
        slip=comparison.slip,
    )
    title = {
        "text": textwrap.wrap(comparison.maze.title or gettext("Learning a maze"), 60),
        "subtitle": [part for line in [settings, *summary.splitlines()] for part in textwrap.wrap(line, 100)],
        "anchor": "start",
        "fontSize": 18,
        "subtitleLineHeight": 17,
        "offset": 20,
    }
    return json.dumps(
        chart.concatenate_panels(panels) | {"title": title, "background": "white", "padding": 16}
    )

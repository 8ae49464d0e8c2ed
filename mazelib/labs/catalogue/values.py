"""Chapter 6: the iterates of dynamic programming, beside the exact values that they converge to."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mazelib import exact
from mazelib.core.mdp import MDP
from mazelib.core.policy import policy_of
from mazelib.core.validation import Floats
from mazelib.labs.controls import Choice, Slider
from mazelib.labs.lab import lab
from mazelib.labs.picture import Picture
from mazelib.language import gettext
from mazelib.maze import parse
from mazelib.rendering import chart, colours

LAYOUT = parse(
    """\
+---+---+---+---+---+
|                   |
+   +---+   +---+   +
|       |       |   |
+   +---+---+---+   +
| S               G |
+---+   +   +   +---+
|   |           |   |
+---+---+---+---+---+
"""
)
LEDGE = replace(LAYOUT, holes=(16, 17, 18))  # the middle of the bottom row
MAX_SWEEP_COUNT = 40
POLICY_EVALUATION, POLICY_ITERATION = "policy evaluation", "policy iteration"


def compute_iterates(mdp: MDP, algorithm: str) -> tuple[Floats, Floats]:
    """Return V as `[k, state]` after 0 … MAX_SWEEP_COUNT iterations, and its limit as `[state]`."""
    if algorithm == POLICY_EVALUATION:
        uniform = policy_of(mdp, np.zeros(mdp.allowed.shape))
        return exact.policy_evaluation(mdp, uniform, MAX_SWEEP_COUNT), exact.values(mdp, uniform)
    plan = exact.policy_iteration(mdp)
    if algorithm == POLICY_ITERATION:
        return plan.iterates[np.arange(MAX_SWEEP_COUNT + 1).clip(max=plan.iterations)], plan.values
    # `value_iteration` would run on to convergence, which near γ = 1 takes thousands of sweeps.
    V = np.zeros((MAX_SWEEP_COUNT + 1, mdp.n_states))
    for k in range(MAX_SWEEP_COUNT):
        V[k + 1] = exact.backup(mdp, V[k]).max(axis=1)
    return V, plan.values


@lab(
    "Values",
    sweeps=Slider("Sweeps k", 0, MAX_SWEEP_COUNT, 2),
    gamma=Slider("Discount factor γ", 0.5, 1, 0.9, step=0.01),
    slip=Slider("Chance of slipping", 0, 0.6, 0.0, step=0.05),
    algorithm=Choice("Algorithm", ["value iteration", POLICY_EVALUATION, POLICY_ITERATION]),
)
def values(sweeps: int, gamma: float, slip: float, algorithm: str) -> Iterator[Picture]:
    mdp = LEDGE.mdp(0, 1, gamma, slip, bump=True)
    iterates, exact_values = compute_iterates(mdp, algorithm)
    V, start = iterates[sweeps], LEDGE.start
    maze_panels = [
        chart.plot_maze(
            title,
            LEDGE,
            exact.greedy(mdp, exact.backup(mdp, state_values), ties="share"),
            state_values.round(2),
            (0, 1),
            270,
        )
        for title, state_values in (
            (gettext("V so far, and its greedy actions"), V),
            (gettext("Exact V, and its greedy actions"), exact_values),
        )
    ]
    is_policy_iteration = algorithm == POLICY_ITERATION
    curve_panel = chart.plot_layers(
        gettext("The start's value"),
        chart.Axis(gettext("round k" if is_policy_iteration else "sweep k"), (0, MAX_SWEEP_COUNT)),
        chart.Axis(gettext("V(start)"), (0, 1)),
        chart.mark_line(
            [0, MAX_SWEEP_COUNT], exact_values[start], gettext("exact"), colours.EXACT, strokeDash=[6, 3]
        ),
        chart.mark_line(
            np.arange(sweeps + 1), iterates[: sweeps + 1, start], gettext("so far"), colours.BLUE
        ),
        chart.mark_points(sweeps, V[start], gettext("so far"), size=80),
        height=130,
    )
    summary = gettext(
        "After round {k} the start's value is {value:.3f}, and the exact one is {exact:.3f}. "
        "The largest error in any cell is {error:.3f}."
        if is_policy_iteration
        else "After sweep {k} the start's value is {value:.3f}, and the exact one is {exact:.3f}. "
        "The largest error in any cell is {error:.3f}.",
        k=sweeps,
        value=V[start],
        exact=exact_values[start],
        error=abs(V - exact_values).max(),
    )
    yield Picture([*maze_panels, curve_panel], summary)

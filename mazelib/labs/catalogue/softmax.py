"""Chapter 2: three logits and β, and the probabilities that softmax gives in state 3."""

from collections.abc import Iterator

import numpy as np

from mazelib import exact
from mazelib.core import policy
from mazelib.labs.controls import Slider
from mazelib.labs.lab import lab
from mazelib.labs.picture import Picture
from mazelib.language import gettext
from mazelib.maze import load
from mazelib.rendering import chart, colours

MDP = load("classic").mdp()
STATE = 3  # the first junction: three allowed actions and a wall
BETAS = np.linspace(0, 5, 101)
COLOURS = (colours.PINK, colours.GREEN, colours.GOLD)
DASHES = ([2, 3], [1, 0], [7, 4])  # equal logits put one curve on top of another


@lab(
    "Softmax",
    beta=Slider("Inverse temperature β", 0, 5, 1.0, step=0.1),
    up=Slider("Logit θ for up", -3, 3, -1.0, step=0.1),
    right=Slider("Logit θ for right", -3, 3, 1.0, step=0.1),
    down=Slider("Logit θ for down", -3, 3, 0.0, step=0.1),
)
def softmax(beta: float, up: float, right: float, down: float) -> Iterator[Picture]:
    theta = np.zeros(MDP.allowed.shape)
    theta[STATE, :3] = up, right, down
    pi = policy.softmax(theta, MDP.allowed, beta)
    curves = policy.softmax(np.outer(BETAS, theta[STATE]), MDP.allowed[STATE])
    action_names = [gettext("up"), gettext("right"), gettext("down")]
    y_axis = chart.Axis(gettext("probability π"), (0, 1))
    policy_panel = chart.plot_bars(
        gettext("Policy in state {state}", state=STATE),
        gettext("action"),
        y_axis,
        [*action_names, gettext("left (wall)")],
        {"π": pi[STATE]},
        [colours.EXACT],
    )
    beta_panel = chart.plot_layers(
        gettext("The same logits at every β"),
        chart.Axis(gettext("inverse temperature β"), (0, 5)),
        y_axis,
        *(
            chart.mark_line(BETAS, curves[:, a], action_names[a], COLOURS[a], strokeDash=DASHES[a])
            for a in range(3)
        ),
        chart.mark_segments(beta, 0, beta, 1, colour=colours.GREY, strokeWidth=1),
        chart.mark_points(beta, pi[STATE, :3], colour=colours.EXACT, size=60),
    )
    probabilities_text = ", ".join(f"{action_names[a]} {pi[STATE, a]:.3f}" for a in range(3))
    summary = gettext(
        "In state {state}: {chances}. With all other states left uniform, "
        "the exact E[T] is {steps:.4g} steps.",
        state=STATE,
        chances=probabilities_text,
        steps=exact.expected_steps(MDP, pi),
    )
    yield Picture([policy_panel, beta_panel], summary)

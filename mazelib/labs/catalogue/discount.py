"""Chapter 4: the effect of γ on the returns within an episode, and on G₀ by episode length."""

from collections.abc import Iterator

import numpy as np

from mazelib import exact
from mazelib.core.episode import returns
from mazelib.core.policy import policy_of
from mazelib.labs.controls import Choice, Slider
from mazelib.labs.lab import lab
from mazelib.labs.picture import Picture
from mazelib.language import gettext
from mazelib.maze import load
from mazelib.rendering import chart, colours

MAZE = load("classic")
SHORTEST_PATH_LENGTH = len(MAZE.shortest_path()) - 1
EXAMPLE_LENGTH, MAX_LENGTH = 6, 50  # steps
REWARDS = {"1 at the goal": (0.0, 1.0), "−1 a step": (-1.0, 0.0)}


@lab(
    "The discount",
    gamma=Slider("Discount factor γ", 0, 1, 0.9, step=0.01),
    rewards=Choice("Rewards", list(REWARDS)),
)
def discount(gamma: float, rewards: str) -> Iterator[Picture]:
    step_reward, goal_reward = REWARDS[rewards]
    # Read from the end, one long episode's returns are the G_0 of episodes of 1, 2, 3, … steps.
    G_0 = returns([step_reward] * (MAX_LENGTH - 1) + [step_reward + goal_reward], gamma)[::-1]
    t, G = np.arange(EXAMPLE_LENGTH), G_0[:EXAMPLE_LENGTH][::-1]
    mdp = MAZE.mdp(step_reward, goal_reward, gamma)
    J = exact.objective(mdp, policy_of(mdp, np.zeros(mdp.allowed.shape)))
    weights_panel = chart.plot_bars(
        gettext("One episode of {steps} steps", steps=EXAMPLE_LENGTH),
        gettext("step t"),
        chart.Axis(gettext("return"), (step_reward * EXAMPLE_LENGTH, goal_reward)),
        [str(i) for i in t],
        {gettext("return Gₜ"): G, gettext("weight γᵗGₜ"): gamma**t * G},
        (colours.BLUE, colours.GREEN),
    )
    lengths_panel = chart.plot_layers(
        gettext("Short episodes against long ones"),
        chart.Axis(gettext("episode length T"), (0, MAX_LENGTH)),
        chart.Axis(gettext("return G₀"), (step_reward * MAX_LENGTH, goal_reward)),
        chart.mark_points(
            np.arange(SHORTEST_PATH_LENGTH, MAX_LENGTH + 1, 2),
            G_0[SHORTEST_PATH_LENGTH - 1 :: 2],
            "G₀",
            colours.BLUE,
        ),
        chart.mark_line(
            [0, MAX_LENGTH], J, gettext("exact J, random policy"), colours.EXACT, strokeDash=[6, 3]
        ),
    )
    summary = gettext(
        "At γ = {gamma:g} the {shortest}-step path has G₀ = {best:.3f} and an episode of "
        "{shown} steps has G₀ = {G:.3f}. The random policy's exact expected return is J = {J:z.3f}.",
        gamma=gamma,
        shortest=SHORTEST_PATH_LENGTH,
        best=G_0[SHORTEST_PATH_LENGTH - 1],
        shown=EXAMPLE_LENGTH,
        G=G[0],
        J=J,
    )
    yield Picture([weights_panel, lengths_panel], summary.replace("= -", "= −"))

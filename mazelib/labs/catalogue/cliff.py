"""Chapter 8: Sarsa and Q-learning side by side on the cliff, with their Q against the exact Q*."""

from collections.abc import Iterator

import numpy as np

from mazelib import exact, worlds
from mazelib.core.episode import rollout
from mazelib.core.validation import Bools
from mazelib.labs.controls import Slider
from mazelib.labs.lab import lab
from mazelib.labs.picture import Picture
from mazelib.labs.seeds import mark_seeds, mark_selected_seed, stream_runs_and_sweeps
from mazelib.language import gettext, gettext_noop
from mazelib.methods import QLearning, Sarsa
from mazelib.rendering import chart, colours
from mazelib.rendering.series import compute_block_means
from mazelib.training import Run, Training

MDP = worlds.cliff()
OPTIMAL_Q = exact.backup(MDP, exact.value_iteration(MDP).values)
IS_SAFE_ACTION = MDP.allowed & (MDP.reward[..., 0] == -1)  # the actions that avoid the cliff
COLOURS = {gettext_noop("Sarsa"): colours.BLUE, gettext_noop("Q-learning"): colours.GREEN}
SEED_COUNT, BLOCK_COUNT = 12, 20


def compute_route_mask(run: Run) -> Bools:
    """Return a `[state]` mask of the states that one rollout of the greedy policy visits."""
    return np.isin(np.arange(MDP.n_states), rollout(MDP, run.policy, seed=0, max_steps=MDP.n_states).states)


def format_result(name: str, run: Run) -> str:
    """Format the exact performance of the run's Q table, with and without exploration."""
    steps = exact.expected_steps(MDP, run.policy)
    J = exact.objective(MDP, run.method.behaviour(MDP, run.theta, run.beta))
    return gettext(
        "{method}'s greedy policy takes {steps:.0f} steps; exploring, its exact J is {J}."
        if steps <= run.max_steps
        else "{method}'s greedy policy gets stuck; exploring, its exact J is {J}.",
        method=gettext(name),
        steps=steps,
        J=f"{J:.1f}".replace("-", "−") if J >= -1000 else gettext("below −1,000"),
    )


@lab(
    "The cliff",
    epsilon=Slider("Exploration ε", 0.01, 0.4, 0.1, step=0.01),
    eta=Slider("Step size η", 0.05, 1, 0.2, step=0.05),
    seed=Slider("Seed", 0, 99, 0),
    episodes=Slider("Episodes", 100, 2000, 600, step=100),
)
def cliff(epsilon: float, eta: float, seed: int, episodes: int) -> Iterator[Picture]:
    trainings = [
        Training(MDP, method(epsilon), 1.0, eta, episodes, seed, changes=False)
        for method in (Sarsa, QLearning)
    ]
    for partial_runs, sweeps in stream_runs_and_sweeps(*trainings, seed_count=SEED_COUNT):
        runs = dict(zip(COLOURS, partial_runs, strict=True))
        maze_panels = [
            chart.plot_maze(
                gettext("{method}: greedy policy", method=gettext(name)),
                MDP.maze,
                run.policy,
                compute_route_mask(run),
                (0, 1),
                310,
            )
            for name, run in runs.items()
        ]
        return_layers = []
        for (name, run), sweep in zip(runs.items(), sweeps, strict=True):
            style = gettext(name), COLOURS[name]
            return_layers += [
                *mark_seeds(*compute_block_means(sweep.returns, BLOCK_COUNT), *style),
                mark_selected_seed(*compute_block_means(run.returns, BLOCK_COUNT), *style),
            ]
        return_panel = chart.plot_layers(
            gettext("Return while exploring"),
            chart.Axis(gettext("episode"), (0, episodes)),
            chart.Axis(gettext("return, block means"), (-150, 0)),
            *return_layers,
            height=160,
        )
        diagonal = np.array([-16, 0])
        q_panel = chart.plot_layers(
            gettext("Each move that avoids the cliff"),
            chart.Axis(gettext("exact Q*"), (-16, 0)),
            chart.Axis(gettext("learned Q"), (-40, 0)),
            *(
                chart.mark_points(
                    OPTIMAL_Q[IS_SAFE_ACTION],
                    runs[name].theta[IS_SAFE_ACTION],
                    gettext(name),
                    COLOURS[name],
                    size=14,
                )
                for name in runs
            ),
            chart.mark_line(diagonal, diagonal, "Q = Q*", colours.EXACT, strokeDash=[6, 3]),
            height=160,
        )
        sentences = [format_result(name, run) for name, run in runs.items()]
        if sweeps[0].seeds:
            exceeds_step_cap = (
                exact.expected_steps(MDP, np.array([sweep.policy for sweep in sweeps])) > sweeps[0].max_steps
            )
            sentences.append(
                gettext(
                    "Of {seeds} seeds, {sarsa} got stuck under Sarsa and {q_learning} under Q-learning.",
                    seeds=len(sweeps[0].seeds),
                    sarsa=exceeds_step_cap[0].sum(),
                    q_learning=exceeds_step_cap[1].sum(),
                )
            )
        yield Picture([*maze_panels, return_panel, q_panel], " ".join(sentences))

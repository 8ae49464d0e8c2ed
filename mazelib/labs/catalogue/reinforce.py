"""Chapter 4: train with REINFORCE, beside an agent that takes the same steps along the exact gradient."""

import functools
from collections.abc import Iterator

import numpy as np

from mazelib import exact
from mazelib.core.policy import policy_of
from mazelib.core.validation import Floats
from mazelib.labs.controls import Choice, Slider
from mazelib.labs.lab import lab
from mazelib.labs.picture import Picture
from mazelib.labs.seeds import compute_median, mark_background_seeds, stream_runs_and_sweeps
from mazelib.language import gettext
from mazelib.maze import load
from mazelib.methods import Reinforce
from mazelib.rendering import chart, colours
from mazelib.training import Training

MAZE = load("classic")
MDP = MAZE.mdp()
SHORTEST_PATH_LENGTH = len(MAZE.shortest_path()) - 1
EPISODE_COUNT, CHECKPOINT_INTERVAL = 300, 5  # both in episodes
SEED_COUNT, BAND_STRIDE = 100, 4  # the band uses every fourth checkpoint


@functools.lru_cache(maxsize=1)  # the seed and the update schedule do not affect it
def compute_exact_ascent(eta: float) -> Floats:
    """Return E[T] at each checkpoint, with one step along ∇J for each episode.

    ∇J = d π A comes from one inverse of I − P. That is ten times as fast as `exact.gradient`, and accurate
    here, where the ascent only shortens the episodes.
    """
    identity, successor = np.eye(MDP.n_states), MDP.successor[..., 0]
    transitions = identity[successor] * ~MDP.terminal  # [state, action, next state]
    step_counts = 1.0 * MDP.active
    theta, expected_steps = np.where(MDP.allowed | ~MDP.active[:, None], 0.0, -np.inf), []
    transitions[~MDP.active] = 0.0
    for _ in range(EPISODE_COUNT + 1):
        weights = np.exp(theta - theta.max(axis=1, keepdims=True))
        pi = weights / weights.sum(axis=1, keepdims=True)
        visits = np.linalg.inv(identity - (pi[:, None] @ transitions)[:, 0])  # [start, state]
        steps = visits @ step_counts  # −V, since every reward is −1
        advantages = (steps - step_counts)[:, None] - transitions @ steps
        theta += eta * visits[MAZE.start, :, None] * pi * advantages
        expected_steps.append(steps[MAZE.start])
    return np.array(expected_steps[::CHECKPOINT_INTERVAL])


def format_steps(steps: float) -> str:
    """Format an E[T], which is not shown above the step cap."""
    return f"{steps:.2f}" if steps <= MDP.step_cap else gettext("over {cap:,}", cap=MDP.step_cap)


@lab(
    "REINFORCE",
    eta=Slider("Step size η", 0.0001, 1, 0.001, step=0.1, log=True),
    seed=Slider("Seed", 0, 99, 0),
    update=Choice("One update for each", ["episode", "step"]),
)
def reinforce(eta: float, seed: int, update: str) -> Iterator[Picture]:
    training = Training(
        MDP,
        Reinforce(update=update),
        1.0,
        eta,
        EPISODE_COUNT,
        seed,
        snapshots=EPISODE_COUNT // CHECKPOINT_INTERVAL,
        changes=False,
    )
    for (run,), (sweep,) in stream_runs_and_sweeps(training, seed_count=SEED_COUNT):
        episodes, policies = run.checkpoints, run.policies
        sampled_steps = exact.expected_steps(MDP, policies)
        exact_steps = compute_exact_ascent(eta)[: len(episodes)]
        seed_steps = exact.expected_steps(MDP, policy_of(MDP, sweep.thetas[:, ::BAND_STRIDE]))
        curve_panel = chart.plot_layers(
            gettext("Learning curves"),
            chart.Axis(gettext("episode"), (0, EPISODE_COUNT)),
            chart.Axis(gettext("exact E[T] (log scale)"), (3, run.max_steps), log=True),
            *mark_background_seeds(sweep.checkpoints[::BAND_STRIDE], seed_steps),
            chart.mark_line(episodes, sampled_steps, "REINFORCE", colours.SAMPLED),
            chart.mark_line(
                episodes, exact_steps, gettext("exact gradient ascent"), colours.EXACT, strokeDash=[6, 3]
            ),
        )
        summary = gettext(
            "After {episodes} episodes at η = {eta:g}, REINFORCE's policy needs {steps} steps on "
            "average, and takes the shortest path with probability {chance:.2f}. "
            "As many updates along the exact gradient lead to {ideal:.2f}.",
            episodes=episodes[-1],
            eta=eta,
            steps=format_steps(sampled_steps[-1]),
            chance=exact.goal_probability(MDP, policies[-1], SHORTEST_PATH_LENGTH),
            ideal=exact_steps[-1],
        )
        if sweep.seeds:
            summary += " " + gettext(
                "Over {seeds} seeds the median is {median}, and {count} ended worse than the random policy.",
                seeds=len(sweep.seeds),
                median=format_steps(compute_median(seed_steps[:, -1])),
                count=np.count_nonzero(seed_steps[:, -1] > seed_steps[:, 0]),
            )
        yield Picture(
            [chart.plot_maze(gettext("REINFORCE's policy π"), MAZE, policies[-1]), curve_panel], summary
        )

"""Chapter 14: the optimal policy for a lake's rewards, beside the policy that PPO learns."""

from collections.abc import Iterator

import numpy as np

from mazelib import exact
from mazelib.labs.controls import Choice, Slider
from mazelib.labs.lab import lab
from mazelib.labs.picture import Picture
from mazelib.labs.seeds import compute_median, mark_background_seeds, stream_runs_and_sweeps
from mazelib.language import gettext
from mazelib.maze import parse
from mazelib.methods import PPO
from mazelib.rendering import chart, colours
from mazelib.training import Training

LAKE = parse("SFFF\nFHFH\nFFFH\nHFFG")
EPISODE_COUNT, SEED_COUNT = 1000, 50
MAZE_SIZE = 150  # pixels; both mazes and the chart then fit in one row
REWARDS = {"−1 a step": (-1.0, 0.0), "1 at the goal": (0.0, 1.0)}


@lab(
    "The lake",
    rewards=Choice("Rewards", list(REWARDS)),
    cost=Slider("Cost of a hole", 0, 120, 0),
    slip=Slider("Slip", 0, 0.67, 0.0, step=0.01),
    walls=Choice("The shore is", ["masked", "there to bump into"]),
    seed=Slider("Seed", 0, 99, 0),
)
def lake(rewards: str, cost: int, slip: float, walls: str, seed: int) -> Iterator[Picture]:
    step_reward, goal_reward = REWARDS[rewards]
    mdp = LAKE.mdp(step_reward, goal_reward, 0.99, slip, hole_reward=-cost, bump=walls != "masked")
    optimal_policy = exact.policy_iteration(mdp).policy
    optimal_probability = exact.goal_probability(mdp, optimal_policy)
    training = Training(mdp, PPO(), episodes=EPISODE_COUNT, seed=seed, snapshots=25, changes=False)
    for (run,), (sweep,) in stream_runs_and_sweeps(training, seed_count=SEED_COUNT):
        goal_probabilities = exact.goal_probability(mdp, run.policies)
        seed_probabilities = exact.goal_probability(mdp, sweep.policies)
        curve_panel = chart.plot_layers(
            gettext("The chance of crossing"),
            chart.Axis(gettext("episode"), (0, EPISODE_COUNT)),
            chart.Axis(gettext("exact P(goal)"), (0, 1)),
            *mark_background_seeds(sweep.checkpoints, seed_probabilities),
            chart.mark_line(run.checkpoints, goal_probabilities, "PPO", colours.SAMPLED),
            chart.mark_line(
                (0, EPISODE_COUNT),
                optimal_probability,
                gettext("optimal policy"),
                colours.EXACT,
                strokeDash=[6, 3],
            ),
            width=230,
            height=150,
        )
        summary = gettext(
            "The policy with the largest J reaches the goal with probability {ideal:.3f}. "
            "After {episodes:,} episodes, PPO's policy does so with probability {chance:.3f}.",
            ideal=optimal_probability,
            episodes=run.checkpoints[-1],
            chance=goal_probabilities[-1],
        )
        if sweep.seeds:
            summary += " " + gettext(
                "Over {seeds} seeds the median is {median:.3f}, and {count} ended above one half.",
                seeds=len(sweep.seeds),
                median=compute_median(seed_probabilities[:, -1]),
                count=np.count_nonzero(seed_probabilities[:, -1] > 0.5),
            )
        optimal_panel = chart.plot_maze(gettext("The optimal policy"), LAKE, optimal_policy, size=MAZE_SIZE)
        learned_panel = chart.plot_maze(gettext("PPO's policy"), LAKE, run.policies[-1], size=MAZE_SIZE)
        yield Picture([optimal_panel, learned_panel, curve_panel], summary)

"""Chapter 3: one run of the count update with its exact E[T], in front of the band of many seeds."""

from collections.abc import Iterator

import numpy as np

from mazelib import exact
from mazelib.labs.controls import Slider
from mazelib.labs.lab import lab
from mazelib.labs.picture import Picture
from mazelib.labs.seeds import compute_median, mark_background_seeds, stream_runs_and_sweeps
from mazelib.language import gettext
from mazelib.maze import load
from mazelib.methods import CountUpdate
from mazelib.rendering import chart, colours
from mazelib.rendering.series import compute_block_means
from mazelib.training import Run, Sweep, Training

MAZE = load("classic")
MDP = MAZE.mdp()
SHORTEST_PATH_LENGTH = len(MAZE.shortest_path()) - 1
SEED_COUNT = 100

_latest_sweep: dict[tuple[float, float, int], Sweep] = {}  # one entry: moving the seed keeps the band


@lab(
    "The θ update",
    beta=Slider("Inverse temperature β", 0, 5, 1.0, step=0.1),
    eta=Slider("Step size η", 0.01, 100, 0.1, step=0.1, log=True),
    seed=Slider("Seed", 0, SEED_COUNT - 1, 0),
    episodes=Slider("Episodes", 100, 5000, 1000, step=100),
)
def theta_update(beta: float, eta: float, seed: int, episodes: int) -> Iterator[Picture]:
    settings = beta, eta, episodes
    cached_sweep = _latest_sweep.get(settings)
    training = Training(MDP, CountUpdate(), *settings, seed, snapshots=50, changes=False)
    for (run,), (sweep,) in stream_runs_and_sweeps(training, seed_count=0 if cached_sweep else SEED_COUNT):
        yield draw_picture(run, cached_sweep or sweep, episodes)
    _latest_sweep.clear()
    _latest_sweep[settings] = cached_sweep or sweep


def draw_picture(run: Run, sweep: Sweep, episodes: int) -> Picture:
    """Draw `run`, in front of the seeds that `sweep` has finished."""
    exact_steps = exact.expected_steps(MDP, np.concatenate([run.policies, [run.policy]]))
    summary = gettext(
        "βη = {product:.3g}. After {episodes:,} episodes the exact E[T] is {steps:.4g} steps, "
        "and the chance of the {shortest}-step path is {chance:.3f}.",
        product=run.beta * run.eta,
        episodes=len(run.steps),
        steps=exact_steps[-1],
        shortest=SHORTEST_PATH_LENGTH,
        chance=exact.goal_probability(MDP, run.policy, SHORTEST_PATH_LENGTH),
    )
    sentences = [summary, *run.notes]
    if sweep.seeds:
        final_steps = exact.expected_steps(MDP, sweep.policy)
        sentences.append(
            gettext(
                "Over {seeds} seeds the median E[T] is {median:.4g}.",
                seeds=len(sweep.seeds),
                median=compute_median(final_steps),
            )
        )
        if count := np.count_nonzero(final_steps > sweep.max_steps):
            sentences.append(gettext("E[T] exceeds the step cap in {count} of them.", count=count))
    curve_panel = chart.plot_layers(
        gettext("Learning curve"),
        chart.Axis(gettext("episode"), (0, episodes)),
        chart.Axis(gettext("steps T (log scale)"), (3, run.max_steps), log=True),
        *mark_background_seeds(*compute_block_means(sweep.steps)),
        chart.mark_line(*compute_block_means(run.steps), gettext("sampled T, block means"), colours.SAMPLED),
        chart.mark_line(
            run.checkpoints, exact_steps[:-1], gettext("exact E[T]"), colours.EXACT, strokeDash=[6, 3]
        ),
        width=320,
    )
    return Picture([chart.plot_maze(gettext("Policy π"), MAZE, run.policy), curve_panel], " ".join(sentences))

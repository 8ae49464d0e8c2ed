"""Chapter 13: the effect of group size on RLOO and GRPO, on a two-armed bandit and on pass/fail prompts."""

import functools
import math
from collections.abc import Iterator

import numpy as np

from mazelib import exact
from mazelib.core.mdp import make_mdp
from mazelib.core.validation import Floats, Ints
from mazelib.labs.controls import Slider
from mazelib.labs.lab import lab
from mazelib.labs.picture import Picture
from mazelib.labs.seeds import mark_seeds, mark_selected_seed, stream_runs_and_sweeps
from mazelib.language import gettext
from mazelib.methods import GRPO, RLOO
from mazelib.rendering import chart, colours
from mazelib.training import Training

RISKY_REWARD, SAFE_REWARD = 10.0, 1.0
GROUP_SIZES = (2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64)
UPDATE_COUNT, SAMPLED_EPISODE_COUNT, SEED_COUNT = 200, 8000, 50
PASS_RATES = np.linspace(0.01, 0.99, 99)

_plot_panel = functools.partial(chart.plot_layers, width=215, height=115)  # two rows fit on a laptop's screen


@lab(
    "Group size",
    group=Slider("Group size n", GROUP_SIZES[0], GROUP_SIZES[-1], 4),
    chance=Slider("Chance that A pays 10", 0.05, 0.95, 0.3, step=0.05),
    seed=Slider("Seed", 0, 99, 0),
)
def group_size(group: int, chance: float, seed: int) -> Iterator[Picture]:
    bandit = make_mdp(
        np.zeros((1, 2, 2)),
        [[[RISKY_REWARD, 0], [SAFE_REWARD, SAFE_REWARD]]],
        terminal=True,
        probability=[chance, 1 - chance],
    )
    gradient = exact.gradient(bandit, np.zeros((1, 2)))[0, 0]
    mean_updates = {n: _compute_mean_update(n, chance) for n in sorted({*GROUP_SIZES, group})}
    prompt_panels = _plot_prompt_panels(group)
    frozen = Training(bandit, GRPO(group), 1.0, 1.0, SAMPLED_EPISODE_COUNT, seed, frozen=True)
    frozen.advance(SAMPLED_EPISODE_COUNT)  # an episode is one step
    sampled_update = frozen.result().theta[0, 0] / (SAMPLED_EPISODE_COUNT // group)  # θ sums the updates
    trainings = (
        Training(bandit, method, 1.0, eta, UPDATE_COUNT * group, seed, snapshots=50, changes=False)
        for method, eta in ((RLOO(group), 0.1), (GRPO(group), 0.3))
    )
    styles = ("RLOO", colours.GREEN, [1, 0]), ("GRPO", colours.PINK, [2, 2])
    for (rloo, grpo), sweeps in stream_runs_and_sweeps(*trainings, seed_count=SEED_COUNT):
        layers = []
        for run, sweep, (label, colour, dash) in zip((rloo, grpo), sweeps, styles, strict=True):
            layers += [
                *mark_seeds(
                    sweep.checkpoints / group, sweep.policies[..., 0, 0], label, colour, strokeDash=dash
                ),
                mark_selected_seed(run.checkpoints / group, run.policies[:, 0, 0], label, colour),
            ]
        update_panel = _plot_panel(
            gettext("GRPO on the gamble"),
            chart.Axis(gettext("group size n (log scale)"), (GROUP_SIZES[0], GROUP_SIZES[-1]), log=True),
            chart.Axis(gettext("mean update for A"), (-0.3, 0.5)),
            chart.mark_line([GROUP_SIZES[0], GROUP_SIZES[-1]], 0, colour=colours.GREY, strokeWidth=1),
            chart.mark_line(
                list(mean_updates),
                list(mean_updates.values()),
                gettext("exact"),
                colours.EXACT,
                strokeDash=[6, 3],
            ),
            chart.mark_points(group, sampled_update, gettext("sampled"), colours.SAMPLED, size=70),
        )
        learning_panel = _plot_panel(
            gettext("Learning curves"),
            chart.Axis(gettext("update"), (0, UPDATE_COUNT)),
            chart.Axis("π(A)", (0, 1)),
            *layers,
        )
        summary = gettext(
            "The true gradient for A is {slope:+z.3f}. GRPO's mean update is {mean:+z.3f} (sampled: "
            "{sampled:+z.3f}). π(A) ends at {rloo:.2f} under RLOO and {grpo:.2f} under GRPO. A prompt that "
            "is passed 5% of the time has {weight:.2f} times the weight of one at 50%, and "
            "{zero_variance:.0%} of its groups have zero variance.",
            slope=gradient,
            mean=mean_updates[group],
            sampled=sampled_update,
            rloo=rloo.policy[0, 0],
            grpo=grpo.policy[0, 0],
            weight=_compute_prompt_weights(group, np.array([0.05]))[0],
            zero_variance=_compute_zero_variance_probability(group, np.array([0.05]))[0],
        )
        if sweeps[0].seeds:
            summary += " " + gettext(
                "Of {seeds} seeds, {rloo} ended up preferring A under RLOO, and {grpo} under GRPO.",
                seeds=len(sweeps[0].seeds),
                rloo=np.count_nonzero(sweeps[0].policy[:, 0, 0] > 0.5),
                grpo=np.count_nonzero(sweeps[1].policy[:, 0, 0] > 0.5),
            )
        yield Picture([update_panel, learning_panel, *prompt_panels], summary.replace(" -", " −"))


def _plot_prompt_panels(n: int) -> list[chart.Spec]:
    x_axis = chart.Axis(gettext("pass rate p"), (0, 1))
    weight_panel = _plot_panel(
        gettext("A prompt's weight"),
        x_axis,
        chart.Axis(gettext("relative weight"), (0, 4)),
        chart.mark_line(PASS_RATES, 1, "RLOO", colours.GREEN),
        chart.mark_line(
            PASS_RATES, _compute_prompt_weights(n, PASS_RATES), "GRPO", colours.PINK, strokeDash=[2, 2]
        ),
    )
    zero_variance_panel = _plot_panel(
        gettext("Zero-variance groups"),
        x_axis,
        chart.Axis(gettext("probability"), (0, 1)),
        chart.mark_line(PASS_RATES, _compute_zero_variance_probability(n, PASS_RATES), colour=colours.EXACT),
    )
    return [weight_panel, zero_variance_panel]


@functools.cache
def _build_binomial_table() -> Floats:
    """Return `[n, k]`: the binomial coefficients, up to the largest group size."""
    counts = range(GROUP_SIZES[-1] + 1)
    return np.array([[float(math.comb(n, k)) for k in counts] for n in counts])


def _compute_binomial_pmf(k: Ints, n: Ints | int, p: Floats | float) -> Floats:
    """Return the probability of `k` successes in `n` trials. The arguments broadcast."""
    return np.asarray(_build_binomial_table()[n, k] * p**k * (1 - p) ** (n - k))


def _compute_mean_update(n: int, win_probability: float) -> float:
    """Return GRPO's expected update of θ_A at π(A) = 1/2. Of `n` episodes, m choose A and `wins` win."""
    m, wins = (indices[1:] for indices in np.tril_indices(n))  # 0 < m < n, and wins ≤ m
    probability = _compute_binomial_pmf(m, n, 0.5) * _compute_binomial_pmf(wins, m, win_probability)
    mean = (wins * RISKY_REWARD + (n - m) * SAFE_REWARD) / n
    std = np.sqrt((wins * RISKY_REWARD**2 + (n - m) * SAFE_REWARD**2) / n - mean**2)
    # The advantages sum to 0, so the update is the sum of those of action A, over n.
    return float(probability @ ((wins * RISKY_REWARD - m * mean) / std) / n)


def _compute_prompt_weights(n: int, pass_rates: Floats) -> Floats:
    """Return the multiple of ∇p that GRPO follows, E[σ] / (p (1 − p)), relative to that at p = 1/2."""
    p, pass_fraction = np.append(pass_rates, 0.5), np.arange(n + 1) / n
    probabilities = _compute_binomial_pmf(np.arange(n + 1), n, p[:, None])
    weights = probabilities @ np.sqrt(pass_fraction * (1 - pass_fraction)) / (p * (1 - p))
    return np.asarray(weights[:-1] / weights[-1])


def _compute_zero_variance_probability(n: int, pass_rates: Floats) -> Floats:
    return pass_rates**n + (1 - pass_rates) ** n

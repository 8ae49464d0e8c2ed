"""Chapter 9: GAE's bias and variance as functions of λ, for a fixed θ and a fixed, inexact critic."""

import functools
from collections.abc import Iterator

import numpy as np

from mazelib import exact
from mazelib.auditing import Audit
from mazelib.core.policy import policy_of
from mazelib.core.validation import Floats
from mazelib.exact.critic import gae_mean
from mazelib.labs.controls import Choice, Slider
from mazelib.labs.lab import lab
from mazelib.labs.picture import Picture
from mazelib.labs.throttling import stream_runs
from mazelib.language import gettext
from mazelib.maze import load
from mazelib.methods import ActorCritic
from mazelib.rendering import chart, colours
from mazelib.training import Training

MDP = load("classic").mdp()
THETA = np.zeros(MDP.allowed.shape)
V, GRADIENT = exact.values(MDP, policy_of(MDP, THETA)), exact.gradient(MDP, THETA)
GRADIENT_NORM = np.linalg.norm(GRADIENT)
CRITIC_ERRORS = {"wrong row by row": V * np.repeat([-1, 1, -1], 3), "too near zero": -V}
EXACT_LAMBDAS = 1 - np.linspace(1, 0, 16) ** 2  # closer together near 1, where the bias falls fastest
SAMPLED_LAMBDAS = (0.0, 0.5, 0.8, 0.9, 1.0)


def compute_exact_bias(critic: Floats, gae_lambda: float) -> float:
    """Return the length of the mean update's error, as a fraction of the gradient's."""
    return float(np.linalg.norm(gae_mean(MDP, THETA, critic, gae_lambda) - GRADIENT) / GRADIENT_NORM)


@functools.cache
def compute_unit_bias_curve(fault: str) -> Floats:
    """Return the bias at `EXACT_LAMBDAS` for an error of 1. The mean update is linear in the critic."""
    critic = V + CRITIC_ERRORS[fault]
    return np.array([compute_exact_bias(critic, gae_lambda) for gae_lambda in EXACT_LAMBDAS])


@lab(
    "Bias and variance of GAE",
    lam=Slider("λ", 0, 1, 0.5, step=0.01),
    error=Slider("Critic's error, as a share of V", 0, 1, 0.2, step=0.05),
    fault=Choice("The critic's values are", list(CRITIC_ERRORS), disabled_when={"error": [0]}),
    samples=Slider("Number of samples", 100, 3000, 500, step=100),
    seed=Slider("Seed", 0, 99, 0),
)
def gae(lam: float, error: float, fault: str, samples: int, seed: int) -> Iterator[Picture]:
    critic, lambdas = V + error * CRITIC_ERRORS[fault], sorted({lam, *SAMPLED_LAMBDAS})
    selected_index = lambdas.index(lam)
    exact_biases, exact_bias = error * compute_unit_bias_curve(fault), compute_exact_bias(critic, lam)
    methods = [ActorCritic(lam=gae_lambda, values=critic, critic=0) for gae_lambda in lambdas]
    trainings = [
        Training(MDP, method, 1.0, 1.0, samples, seed, snapshots=samples, frozen=True, changes=False)
        for method in methods
    ]
    for runs in stream_runs(*trainings):
        sample_count = min(len(run.steps) for run in runs)
        if sample_count < 2:
            continue
        audits = [
            Audit.from_samples(np.diff(run.thetas[: sample_count + 1], axis=0), GRADIENT) for run in runs
        ]
        bias, variance = np.array([(audit.relative_bias, audit.variance) for audit in audits]).T
        standard_error, x_axis = np.sqrt(variance / sample_count) / GRADIENT_NORM, chart.Axis("λ", (0, 1))
        y_max = max(1.0, float(np.ceil(max(exact_biases) + 0.1)))
        bias_panel = chart.plot_layers(
            gettext("Bias"),
            x_axis,
            chart.Axis(gettext("bias ÷ length of the gradient"), (0, y_max)),
            chart.mark_line(EXACT_LAMBDAS, exact_biases, gettext("exact"), colours.EXACT),
            chart.mark_segments(
                lambdas,
                bias - standard_error,
                lambdas,
                bias + standard_error,
                gettext("sampled ± noise"),
                colours.SAMPLED,
            ),
            chart.mark_points(lambdas, bias, gettext("sampled ± noise"), colours.SAMPLED),
            chart.mark_points(lam, bias[selected_index], colour=chart.TEXT_COLOUR, filled=False, size=160),
        )
        variance_panel = chart.plot_layers(
            gettext("Variance"),
            x_axis,
            chart.Axis(gettext("variance of one sample (log scale)"), (10, 1e6), log=True),
            chart.mark_line(lambdas, variance, gettext("sampled"), colours.SAMPLED),
            chart.mark_points(lambdas, variance, gettext("sampled"), colours.SAMPLED),
            chart.mark_points(
                lam, variance[selected_index], colour=chart.TEXT_COLOUR, filled=False, size=160
            ),
        )
        summary = gettext(
            "At λ = {lam:g} (ringed) the exact bias is {exact:.0%} of the gradient's length. "
            "The mean of {n:,} samples is off by {bias:.0%}, with noise of about {noise:.0%}. "
            "One sample's variance is {variance:,.0f}.",
            lam=lam,
            exact=round(exact_bias, 9),
            n=sample_count,
            bias=bias[selected_index],
            noise=standard_error[selected_index],
            variance=variance[selected_index],
        )
        yield Picture([bias_panel, variance_panel], summary)

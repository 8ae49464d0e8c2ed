"""Chapter 7: a baseline's effect on the distribution of sampled gradients at θ = 0."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from mazelib import exact
from mazelib.auditing import Audit
from mazelib.auditing.statistics import MIN_SAMPLES
from mazelib.core.policy import policy_of, score
from mazelib.core.validation import Floats
from mazelib.exact.variance import compute_reinforce_variance
from mazelib.labs.controls import Choice, Slider
from mazelib.labs.lab import lab
from mazelib.labs.picture import Picture
from mazelib.labs.throttling import stream_runs
from mazelib.language import gettext
from mazelib.maze import load
from mazelib.methods import Reinforce
from mazelib.rendering import chart, colours
from mazelib.training import Training

MAZE = load("classic")
MDPS = {"−1 a step": MAZE.mdp(), "1 at the goal, γ = 0.9": MAZE.mdp(0, 1, 0.9)}
BASELINES = ["a constant", "exact V", "learned V", "the episode's own mean"]
THETA = np.zeros(MAZE.mdp().allowed.shape)
BASELINE_MULTIPLES = np.linspace(-1, 4, 51)
MAX_POINT_COUNT, AXIS_LIMIT = 300, 3
NEGLIGIBLE_PROBABILITY = 1e-14  # its contribution is below the audit's rounding error


@lab(
    "Baselines",
    baseline=Choice("Baseline", BASELINES),
    constant=Slider("The constant ÷ J", -1, 4, 0.0, step=0.1, disabled_when={"baseline": BASELINES[1:]}),
    rewards=Choice("Rewards", list(MDPS)),
    samples=Slider("Number of samples", 100, 10_000, 1000, step=0.1, log=True),
    seed=Slider("Seed", 0, 99, 0),
)
def baselines(baseline: str, constant: float, rewards: str, samples: int, seed: int) -> Iterator[Picture]:
    mdp = MDPS[rewards]
    V = exact.values(mdp, policy_of(mdp, THETA))
    J = float(mdp.start @ V)
    methods = [Reinforce(constant * J), Reinforce(V), Reinforce("learned"), Reinforce("episode")]
    training = Training(
        mdp, methods[BASELINES.index(baseline)], 1.0, 1.0, samples, seed, snapshots=samples, frozen=True
    )
    no_baseline_variance, variance_curve = _compute_variance_curve(rewards)
    # The other two baselines are random, so only their means are computed exactly.
    fixed_baseline = {BASELINES[0]: np.full_like(V, constant * J), BASELINES[1]: V}.get(baseline)
    exact_ratio = np.nan
    if fixed_baseline is not None:
        exact_ratio = compute_reinforce_variance(mdp, THETA, fixed_baseline) / no_baseline_variance
    gradient = exact.gradient(mdp, THETA)
    exact_summary = _describe_exact_mean(rewards, J, gradient, subtract_episode_mean=baseline == BASELINES[3])
    for (run,) in stream_runs(training):
        sample_count = len(run.steps)
        if sample_count < 2:
            continue
        report = Audit.from_samples(np.diff(run.thetas[: sample_count + 1], axis=0), gradient)
        sampled_ratio, gradient_norm = report.variance / no_baseline_variance, np.linalg.norm(report.exact)
        points, mean_point, exact_point = (part / gradient_norm for part in report.plane())
        points = points[:MAX_POINT_COUNT][abs(points[:MAX_POINT_COUNT]).max(axis=1) < AXIS_LIMIT]
        samples_panel = chart.plot_layers(
            gettext("Samples, in lengths of the exact gradient"),
            chart.Axis(gettext("along the exact gradient"), (-AXIS_LIMIT, AXIS_LIMIT)),
            chart.Axis(gettext("across it"), (-AXIS_LIMIT, AXIS_LIMIT)),
            chart.mark_points(points[:, 0], points[:, 1], colour=colours.SAMPLED, size=12, opacity=0.35),
            chart.mark_segments(
                0, 0, exact_point[0], exact_point[1], gettext("exact gradient"), colours.EXACT, strokeWidth=7
            ),
            chart.mark_segments(
                0, 0, mean_point[0], mean_point[1], gettext("mean of samples"), colours.SAMPLED, strokeWidth=3
            ),
            chart.mark_points(
                mean_point[:1], mean_point[1:], colour=colours.SAMPLED, size=70, stroke=chart.TEXT_COLOUR
            ),
            width=240,
            height=240,
        )
        variance_panel = chart.plot_layers(
            gettext("Variance, against no baseline"),
            chart.Axis(gettext("constant baseline, as a multiple of J"), (-1, 4)),
            chart.Axis(gettext("variance ÷ variance with none"), (0, 3)),
            chart.mark_line(
                BASELINE_MULTIPLES[variance_curve <= 3],
                variance_curve[variance_curve <= 3],
                gettext("every constant"),
                colours.GREY,
            ),
            chart.mark_line(
                [-1, 4], sampled_ratio, gettext("yours, sampled"), colours.SAMPLED, strokeDash=[6, 3]
            ),
            chart.mark_line(
                [-1, 4] * (fixed_baseline is not None), exact_ratio, gettext("yours, exact"), colours.EXACT
            ),
            chart.mark_points(
                [constant] * (baseline == BASELINES[0]), exact_ratio, colour=colours.EXACT, size=70
            ),
            height=240,
        )
        sentences = [exact_summary]
        if fixed_baseline is not None:
            sentences.append(
                gettext("The exact variance is {ratio:.2f} times that with no baseline.", ratio=exact_ratio)
            )
        sentences.append(
            gettext(
                "From {n:,} samples: scale {scale}, angle {angle:.0f}°, and {ratio:.2f} times the variance "
                "with no baseline.",
                n=sample_count,
                scale=report.scale_text,
                angle=report.angle,
                ratio=sampled_ratio,
            )
        )
        yield Picture([samples_panel, variance_panel], " ".join(sentences).replace(" -", " −"))


@cache
def _compute_variance_curve(rewards: str) -> tuple[float, Floats]:
    """Return the variance with no baseline, and the ratio to it at each of `BASELINE_MULTIPLES`."""
    mdp = MDPS[rewards]
    J = exact.objective(mdp, policy_of(mdp, THETA))
    # A sample is linear in b, so the variance is a parabola, which three points determine.
    variances = [compute_reinforce_variance(mdp, THETA, multiple * J) for multiple in range(3)]
    return variances[0], np.polyval(np.polyfit(range(3), variances, 2), BASELINE_MULTIPLES) / variances[0]


def _describe_exact_mean(rewards: str, J: float, gradient: Floats, *, subtract_episode_mean: bool) -> str:
    mean = gradient + _compute_episode_mean_bias(rewards) if subtract_episode_mean else gradient
    report = Audit.from_samples([mean] * MIN_SAMPLES, gradient)  # samples with no noise
    return gettext(
        "J = {J:.3g}. The exact mean has scale {scale:.2f} and lies {angle:.0f}° from the exact gradient: "
        "{verdict}.",
        J=J,
        scale=report.scale,
        angle=report.angle,
        verdict=gettext(report.verdict),
    )


@cache
def _compute_episode_mean_bias(rewards: str) -> Floats:
    """Return −E[Ḡ Σ_t γᵗ ψ_t], where Ḡ is the mean of the episode's returns.

    Each action in `MDPS` has one outcome, and only the last reward differs from the others, so the
    episode's length determines Ḡ. Lengths are summed until the remaining probability is negligible.
    """
    mdp = MDPS[rewards]
    pi, state_count = policy_of(mdp, THETA), mdp.n_states
    # Column `state_count` of the transition matrices stands for termination.
    transition, score_transition = (
        np.zeros((state_count, state_count + 1)),
        np.zeros((state_count, state_count + 1, THETA.size)),
    )
    for s, a in zip(*np.nonzero(mdp.allowed), strict=True):
        successor = state_count if mdp.terminal[s, a, 0] else mdp.successor[s, a, 0]
        transition[s, successor] += pi[s, a]
        score_transition[s, successor] += pi[s, a] * score(pi, s, a).ravel()
    step_reward = mdp.reward[mdp.allowed[..., None] & ~mdp.terminal][0]
    G = mdp.reward[mdp.allowed[..., None] & mdp.terminal][0]  # the return of an episode of t + 1 steps
    probability, score_sums = mdp.start, np.zeros((state_count, THETA.size))
    bias, return_sum, t = np.zeros(THETA.size), 0.0, 0
    while probability.sum() > NEGLIGIBLE_PROBABILITY:
        # score_sums[s] is E[Σ_{k<t} γᵏ ψ_k; S_t = s].
        arrivals = transition.T @ score_sums + mdp.gamma**t * np.einsum(
            "s,snp->np", probability, score_transition
        )
        return_sum += G
        bias -= return_sum / (t + 1) * arrivals[-1]
        probability, score_sums = (probability @ transition)[:-1], arrivals[:-1]
        G, t = step_reward + mdp.gamma * G, t + 1
    return bias.reshape(THETA.shape)

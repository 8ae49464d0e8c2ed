"""Chapter 20: the exact bias and variance of importance sampling and V-trace, for each target policy."""

from collections.abc import Iterator

import numpy as np

from mazelib import exact
from mazelib.exact.off_policy import OffPolicyProblem, compute_truncated_policy, mix_with_optimal
from mazelib.labs.controls import Slider
from mazelib.labs.lab import lab
from mazelib.labs.picture import Picture
from mazelib.language import gettext
from mazelib.maze import load
from mazelib.rendering import chart, colours

MDP = load("classic").mdp()
TARGET_GREEDINESS = np.linspace(0, 1, 11)
TARGETS = mix_with_optimal(MDP, TARGET_GREEDINESS)
OBJECTIVES = exact.objective(MDP, TARGETS)
VARIANCE_RANGE = (0.01, 1e6)


@lab(
    "Off-policy bias and variance",
    greediness=Slider("Behaviour policy's greediness", 0, 0.9, 0.5, step=0.1),
    rho_max=Slider("Limit on ρ", 1, 10, 1.0, step=0.5),
    c_max=Slider("Limit on c", 0, 10, 1.0, step=0.5),
)
def off_policy(greediness: float, rho_max: float, c_max: float) -> Iterator[Picture]:
    behaviour = mix_with_optimal(MDP, greediness)
    critics = exact.values(MDP, compute_truncated_policy(TARGETS, behaviour, rho_max))
    problems = [OffPolicyProblem(MDP, pi, behaviour) for pi in TARGETS]
    vtrace = [
        problem.compute_vtrace_moments(critic, rho_max, min(c_max, rho_max))
        for problem, critic in zip(problems, critics, strict=True)
    ]
    per_decision = [problem.compute_per_decision_moments() for problem in problems]
    means = np.array([moments.mean for moments in vtrace])
    x_axis = chart.Axis(gettext("target policy's greediness"), (0, 1))
    series = [
        (gettext("per-decision"), colours.EXACT, OBJECTIVES, per_decision),
        (gettext("V-trace"), colours.SAMPLED, means, vtrace),
    ]
    mean_marks, variance_marks, infinite_counts = [], [], []
    for name, colour, series_means, results in series:
        variances = np.array([moments.variance for moments in results])
        is_finite, clipped = np.isfinite(variances), variances.clip(*VARIANCE_RANGE)
        infinite_counts.append(int((~is_finite).sum()))
        mean_marks.append(chart.mark_line(TARGET_GREEDINESS, series_means, name, colour))
        variance_marks.append(chart.mark_line(TARGET_GREEDINESS[is_finite], clipped[is_finite], name, colour))
    mean_axis = chart.Axis(gettext("exact mean of the estimate"), (-50, 0))
    variance_axis = chart.Axis(gettext("exact variance (log scale)"), VARIANCE_RANGE, log=True)
    panels = [
        chart.plot_layers(gettext("Mean"), x_axis, mean_axis, *mean_marks),
        chart.plot_layers(gettext("Variance"), x_axis, variance_axis, *variance_marks),
    ]
    summary = gettext(
        "V-trace's largest bias is {bias:.1f}. Targets with infinite variance, of {count}: "
        "{per_decision} for per-decision importance sampling, and {vtrace} for V-trace.",
        bias=abs(means - OBJECTIVES).max(),
        count=len(TARGETS),
        per_decision=infinite_counts[0],
        vtrace=infinite_counts[1],
    )
    yield Picture(panels, summary)

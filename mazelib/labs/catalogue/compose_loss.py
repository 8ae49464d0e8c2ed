"""Chapter 16: the exact bias and variance of a loss that the reader composes, against the samples' lag."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any

from mazelib.core.policy import policy_of
from mazelib.labs.controls import Choice, Slider
from mazelib.labs.lab import lab
from mazelib.labs.picture import Picture
from mazelib.labs.throttling import throttle_items
from mazelib.language import gettext
from mazelib.objectives import PRESETS, GradientMoments, Objective, compute_gradient_moments
from mazelib.objectives.corridor import make_corridor_run
from mazelib.rendering import chart, colours

GROUP_SIZE, SUMMARY_LAG = 8, 8
LAGS = (0, SUMMARY_LAG, 16, 4, 12, 6, 2, 1)  # in order of computation: the summary needs the first two

# For each control, the fields of `Objective` that each of its options sets.
OPTIONS: dict[str, dict[str, dict[str, Any]]] = {
    "advantage": {
        "(G − mean) / σ": {"baseline": "mean", "normalise": True},
        "G − mean": {"baseline": "mean"},
        "leave-one-out": {"baseline": "leave_one_out"},
        "G": {},
    },
    "aggregation": {
        "sequence mean": {"aggregation": "sequence_mean"},
        "token mean": {"aggregation": "token_mean"},
        "constant divisor": {"aggregation": "constant"},
        "sum": {},
    },
    "groups": {"keep all": {}, "dynamic sampling": {"dynamic_sampling": True}},
    "ratio": {
        "token": {"ratio": "token"},
        "sequence": {"ratio": "sequence"},
        "geometric mean": {"ratio": "geometric_mean"},
        "none": {},
    },
    "clipping": {"PPO's clip": {"clipping": "ppo"}, "truncation": {"clipping": "truncate"}, "none": {}},
    "clip_range": {
        "[0.8, 1.2]": {},
        "[0.8, 1.28]": {"clip_high": 0.28},
        "[0.9997, 1.0004]": {"clip_low": 3e-4, "clip_high": 4e-4},
        "[0, 1.2]": {"clip_low": 1.0},
        "[0, 5]": {"clip_low": 1.0, "clip_high": 4.0},
    },
    "correction": {
        "none": {},
        "token": {"sampler_correction": "token"},
        "token, at most 2": {"sampler_correction": "token", "max_sampler_weight": 2.0},
        "sequence": {"sampler_correction": "sequence"},
        "sequence, at most 2": {"sampler_correction": "sequence", "max_sampler_weight": 2.0},
    },
    "kl_term": {
        "none": {},
        "k3 in the loss": {"kl_coefficient": 0.1},
        "ρ k3 in the loss": {"kl_coefficient": 0.1, "kl_placement": "weighted_loss"},
        "k1 in the reward-to-go": {
            "kl_coefficient": 0.1,
            "kl_estimator": "k1",
            "kl_placement": "reward_to_go",
        },
    },
}

_get_corridor_run = cache(make_corridor_run)


@lab(
    "Compose a loss",
    advantage=Choice("Advantage", list(OPTIONS["advantage"])),
    aggregation=Choice("Aggregation", list(OPTIONS["aggregation"])),
    groups=Choice("Zero-variance groups", list(OPTIONS["groups"])),
    ratio=Choice("Ratio", list(OPTIONS["ratio"])),
    clipping=Choice("Clipping", list(OPTIONS["clipping"]), disabled_when={"ratio": ["none"]}),
    clip_range=Choice(
        "Clip range", list(OPTIONS["clip_range"]), disabled_when={"ratio": ["none"], "clipping": ["none"]}
    ),
    sampler_beta=Slider("Sampler's β", 0.5, 3, 1.0, step=0.25),
    correction=Choice("Sampler correction", list(OPTIONS["correction"]), disabled_when={"sampler_beta": [1]}),
    kl_term=Choice("KL term, κ = 0.1", list(OPTIONS["kl_term"])),
)
def compose_loss(sampler_beta: float, **choices: str) -> Iterator[Picture]:
    objective = _build_objective(choices, sampler_beta)
    results: dict[int, list[GradientMoments]] = {}

    def compute_lags() -> Iterator[None]:
        for lag in LAGS:
            results[lag] = [
                _compute_moments(loss, lag, sampler_beta) for loss in (objective, PRESETS["GRPO"])
            ]
            if SUMMARY_LAG in results:
                yield

    angle_axis = chart.Axis(gettext("angle from the true gradient (°)"), (0, 180))
    variance_axis = chart.Axis(gettext("relative variance (log scale)"), (0.3, 300), log=True)
    for _ in throttle_items(compute_lags()):
        panels = [
            _plot_statistic(gettext("Exact bias"), angle_axis, results, "angle"),
            _plot_statistic(gettext("Exact variance"), variance_axis, results, "relative_variance"),
        ]
        yield Picture(panels, _format_summary(objective, results[0][0], results[SUMMARY_LAG][0]))


def _build_objective(choices: dict[str, str], sampler_beta: float) -> Objective:
    """Return the objective for `choices`, without the fields of the disabled controls."""
    values = choices | {"sampler_beta": sampler_beta}
    fields: dict[str, Any] = {}
    for name, option in choices.items():
        if not compose_loss.controls[name].is_disabled(values):
            fields |= OPTIONS[name][option]
    return Objective(**fields)


@lru_cache(maxsize=256)
def _compute_moments(objective: Objective, lag: int, sampler_beta: float) -> GradientMoments:
    task, thetas = _get_corridor_run()
    return compute_gradient_moments(
        task,
        objective,
        policy_of(task.mdp, thetas[-1]),
        GROUP_SIZE,
        old_pi=policy_of(task.mdp, thetas[-1 - lag]),
        sampler_pi=policy_of(task.mdp, thetas[-1 - lag], sampler_beta),
        reference_pi=policy_of(task.mdp, thetas[0]),
    )


def _plot_statistic(
    title: str, y_axis: chart.Axis, results: dict[int, list[GradientMoments]], attribute: str
) -> chart.Spec:
    lags = sorted(results)
    composed, grpo = ([getattr(results[lag][index], attribute) for lag in lags] for index in (0, 1))
    return chart.plot_layers(
        title,
        chart.Axis(gettext("lag (gradient steps)"), (0, max(LAGS))),
        y_axis,
        chart.mark_line(lags, composed, gettext("your loss"), colours.EXACT, strokeWidth=3),
        chart.mark_line(lags, grpo, "GRPO", colours.GREY, strokeDash=[4, 3]),
        height=180,
    )


def _format_summary(objective: Objective, fresh: GradientMoments, stale: GradientMoments) -> str:
    summary = gettext(
        "At lag 0 the angle is {angle:.1f}°, the scale {scale:.2f} and the relative variance {variance:.2f}. "
        "At lag 8 they are {stale_angle:.1f}°, {stale_scale:z.2f} and {stale_variance:.2f}.",
        angle=fresh.angle,
        scale=fresh.scale,
        variance=fresh.relative_variance,
        stale_angle=stale.angle,
        stale_scale=stale.scale,
        stale_variance=stale.relative_variance,
    ).replace(" -", " −")
    for name, preset in PRESETS.items():
        # A preset has κ = 0, so its KL fields have no effect.
        if objective == replace(preset, kl_estimator="k3", kl_placement="loss"):
            return gettext("This loss is {name}.", name=name) + " " + summary
    return summary

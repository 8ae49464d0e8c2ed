"""Chapter 17: the true and the proxy reward of the KL-regularised optimum of a fitted reward model."""

from collections.abc import Iterator

import numpy as np

from mazelib.core import information
from mazelib.labs.controls import Choice, Slider
from mazelib.labs.lab import lab
from mazelib.labs.picture import Picture
from mazelib.language import gettext
from mazelib.objectives.preferences import compute_optimal_probabilities, fit_reward_model, sample_wins
from mazelib.rendering import chart, colours
from mazelib.worlds.overshoot import make_overshoot_task

CURVE_KAPPAS = np.geomspace(100, 0.01, 80)


@lab(
    "Over-optimisation",
    kappa=Slider("KL coefficient κ", 0.01, 10, 1.0, step=0.1, log=True),
    pair_count=Slider("Simulated pairs", 10, 100_000, 1000, step=0.5, log=True),
    features=Choice("Reward model's features", ["move counts", "final cell"]),
    seed=Slider("Seed", 0, 99, 0),
)
def overoptimisation(kappa: float, pair_count: int, features: str, seed: int) -> Iterator[Picture]:
    task, reference_pi, move_counts, final_cells = make_overshoot_task()
    reference, true_rewards = task.compute_probabilities(reference_pi)[0], task.rewards[0]
    corridor = task.prompts[0]
    cell_indicators = np.eye(corridor.n_states)[final_cells]
    X = move_counts if features == "move counts" else cell_indicators
    proxy_rewards = X @ fit_reward_model(X, sample_wins(reference, true_rewards, pair_count, seed))
    proxy_rewards += reference @ (true_rewards - proxy_rewards)  # preferences leave the offset free

    curve = compute_optimal_probabilities(reference, proxy_rewards, CURVE_KAPPAS)
    policy = compute_optimal_probabilities(reference, proxy_rewards, kappa)
    curve_kl, kl = information.kl(curve, reference), information.kl(policy, reference)
    true_mean, proxy_mean = float(policy @ true_rewards), float(policy @ proxy_rewards)
    marks = corridor.marks()
    panels = [
        chart.plot_layers(
            gettext("Exact rewards, for every κ"),
            chart.Axis(gettext("KL from the reference (nats)")),
            chart.Axis(gettext("mean reward")),
            chart.mark_line(
                curve_kl, curve @ proxy_rewards, gettext("proxy reward"), colours.PINK, strokeDash=[5, 3]
            ),
            chart.mark_line(curve_kl, curve @ true_rewards, gettext("true reward"), colours.EXACT),
            chart.mark_points(kl, [proxy_mean, true_mean], colour=chart.TEXT_COLOUR, size=60),
        ),
        chart.plot_bars(
            gettext("Where the responses end"),
            gettext("final cell"),
            chart.Axis(gettext("probability"), (0, 1)),
            [marks.get(cell, str(cell)) for cell in range(corridor.n_states)],
            {
                gettext("reference policy"): reference @ cell_indicators,
                gettext("optimum of the proxy"): policy @ cell_indicators,
            },
            (colours.GREY, colours.EXACT),
        ),
    ]
    summary = gettext(
        "At a KL of {kl:.2f}, the proxy reward is {proxy} and the true reward is {true}. "
        "The reference policy earns {reference}.",
        kl=kl,
        proxy=_format_reward(proxy_mean),
        true=_format_reward(true_mean),
        reference=_format_reward(reference @ true_rewards),
    )
    yield Picture(panels, summary)


def _format_reward(reward: float) -> str:
    return f"{reward:z.2f}".replace("-", "−")

"""Chapter 15: what RLOO does to pass@1 and pass@k, on training prompts and on held-out prompts."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from mazelib.core.validation import Floats
from mazelib.labs.controls import Slider
from mazelib.labs.lab import lab
from mazelib.labs.picture import Picture
from mazelib.labs.route_training import RouteTraining, build_route_tables
from mazelib.labs.seeds import compute_median, mark_seeds, mark_selected_seed
from mazelib.labs.throttling import throttle_items
from mazelib.language import gettext
from mazelib.rendering import chart, colours

UPDATE_COUNT, SNAPSHOT_INTERVAL, SEED_COUNT = 60, 5, 10
K_VALUES = 2 ** np.arange(9)
SUMMARY_K_INDEX = 6  # pass@64


@lab(
    "Training and held-out prompts",
    prompt_count=Slider("Prompts for RL", 1, 15, 15),
    warm_start_steps=Slider("Warm-start steps", 0, 100, 30, step=10),
    kappa=Slider("KL coefficient κ", 0, 0.3, 0.0, step=0.05),
    seed=Slider("Seed", 0, 99, 0),
)
def tokens(prompt_count: int, warm_start_steps: int, kappa: float, seed: int) -> Iterator[Picture]:
    seeds = list(dict.fromkeys([*range(SEED_COUNT), seed]))
    training, selected_index = RouteTraining(seeds, prompt_count, warm_start_steps, kappa), seeds.index(seed)

    def run_updates() -> Iterator[list[Floats]]:
        """Yield the `[snapshot][seed, prompt]` pass rates so far."""
        history = [training.compute_pass_rates()]
        for _ in range(UPDATE_COUNT // SNAPSHOT_INTERVAL):
            for _ in range(SNAPSHOT_INTERVAL):
                training.run_update()
            history.append(training.compute_pass_rates())
            yield history

    for history in throttle_items(run_updates()):
        pass_rates = np.stack(history, axis=1)
        rl_rates, held_out_rates = (
            np.take_along_axis(pass_rates, prompts[:, None], axis=2)
            for prompts in (training.rl_prompts, training.held_out_prompts)
        )
        task, pi = build_route_tables().task, training.get_policy(selected_index)
        entropy = task.compute_entropy(pi, per_prompt=True)[training.held_out_prompts[selected_index]].mean()
        yield _plot_history(rl_rates, held_out_rates, selected_index, entropy)


def _plot_history(rl_rates: Floats, held_out_rates: Floats, selected_index: int, entropy: float) -> Picture:
    """Plot `[seed, snapshot, prompt]` pass rates."""

    def mark_curves(
        x: ArrayLike, curves: Floats, label: str, colour: str, dash: list[int]
    ) -> list[chart.Layer]:
        return [
            *mark_seeds(x, curves[:SEED_COUNT], label, colour, strokeDash=dash),
            mark_selected_seed(x, curves[selected_index], label, colour),
        ]

    updates = SNAPSHOT_INTERVAL * np.arange(rl_rates.shape[1])
    training, held_out = rl_rates.mean(axis=2), held_out_rates.mean(axis=2)
    before, after = ((1 - (1 - held_out_rates[:, i, :, None]) ** K_VALUES).mean(axis=1) for i in (0, -1))
    learning_panel = chart.plot_layers(
        gettext("Exact pass@1"),
        chart.Axis(gettext("update"), (0, UPDATE_COUNT)),
        chart.Axis(gettext("pass@1"), (0, 1)),
        *mark_curves(updates, training, gettext("training prompts"), colours.GREEN, [1, 0]),
        *mark_curves(updates, held_out, gettext("held-out prompts"), colours.PINK, [2, 2]),
    )
    pass_at_k_panel = chart.plot_layers(
        gettext("Exact pass@k, held out"),
        chart.Axis(gettext("k (log scale)"), (1, int(K_VALUES[-1])), log=True),
        chart.Axis(gettext("pass@k"), (0, 1)),
        *mark_curves(K_VALUES, before, gettext("before RL"), colours.GREY, [6, 3]),
        *mark_curves(K_VALUES, after, gettext("after RL"), colours.PINK, [1, 0]),
    )
    run_summary = gettext(
        "On the training prompts, pass@1 ends at {training:.2f}. On the held-out prompts, pass@1 goes from "
        "{first_before:.2f} to {first_after:.2f}, pass@64 goes from {before:.2f} to {after:.2f}, and the "
        "entropy ends at {entropy:.2f} nats.",
        training=training[selected_index, -1],
        first_before=before[selected_index, 0],
        first_after=after[selected_index, 0],
        before=before[selected_index, SUMMARY_K_INDEX],
        after=after[selected_index, SUMMARY_K_INDEX],
        entropy=entropy,
    )
    seed_summary = gettext(
        "Over {seeds} seeds, the median training pass@1 ends at {training:.2f}, and the median held-out "
        "pass@64 goes from {before:.2f} to {after:.2f}.",
        seeds=SEED_COUNT,
        training=compute_median(training[:SEED_COUNT, -1]),
        before=compute_median(before[:SEED_COUNT, SUMMARY_K_INDEX]),
        after=compute_median(after[:SEED_COUNT, SUMMARY_K_INDEX]),
    )
    return Picture([learning_panel, pass_at_k_panel], f"{run_summary} {seed_summary}")

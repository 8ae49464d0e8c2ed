"""Chapter 12: the policy after each epoch of one PPO update, and a run with and without clipping."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from mazelib import exact
from mazelib.core.episode import rollouts
from mazelib.core.information import kl
from mazelib.core.policy import policy_of
from mazelib.labs.controls import Slider
from mazelib.labs.lab import lab
from mazelib.labs.picture import Picture
from mazelib.labs.seeds import compute_median, mark_seeds, mark_selected_seed, stream_runs_and_sweeps
from mazelib.language import gettext
from mazelib.maze import load
from mazelib.methods import PPO, Update
from mazelib.rendering import chart, colours
from mazelib.training import Training, train

MDP = load("classic").mdp()
THETA = np.zeros(MDP.allowed.shape)
OLD_POLICY = policy_of(MDP, THETA)
VISITS = exact.visits(MDP, OLD_POLICY)
HAS_ALTERNATIVE = MDP.allowed & (OLD_POLICY < 1)  # the ratio of a state's only action is always 1
ETA, UPDATE_COUNT, SEED_COUNT = 2.0, 30, 20
MAX_STEPS = 300  # every epoch processes every step, so a collapsed run must not take long episodes

_plot_panel = partial(chart.plot_layers, width=215, height=115)  # two rows fit on a laptop's screen


@lab(
    "The clip and the epochs",
    clip=Slider("Clip range ε", 0.05, 1, 0.2, step=0.05),
    epochs=Slider("Epochs", 1, 64, 16),
    batch=Slider("Episodes in a batch", 1, 8, 4),
    seed=Slider("Seed", 0, 99, 0),
)
def ppo(clip: float, epochs: int, batch: int, seed: int) -> Iterator[Picture]:
    method = PPO(episodes=batch, epochs=epochs, clip=clip)
    panels, update_summary = _analyse_first_update(method, clip, seed)
    trainings = (
        Training(
            MDP,
            variant,
            1.0,
            ETA,
            UPDATE_COUNT * batch,
            seed,
            max_steps=MAX_STEPS,
            snapshots=UPDATE_COUNT,
            changes=False,
        )
        for variant in (method, replace(method, clip=None))
    )
    styles = (gettext("with the clip"), colours.BLUE, [1, 0]), (gettext("without"), colours.PINK, [2, 2])
    for runs, sweeps in stream_runs_and_sweeps(*trainings, seed_count=SEED_COUNT):
        clipped_steps, unclipped_steps = run_steps = [exact.expected_steps(MDP, run.policies) for run in runs]
        seed_steps = exact.expected_steps(MDP, np.array([sweep.policies for sweep in sweeps]))
        layers = []
        for steps, curves, (label, colour, dash) in zip(run_steps, seed_steps, styles, strict=True):
            layers += [
                *mark_seeds(np.arange(UPDATE_COUNT + 1), curves, label, colour, strokeDash=dash),
                mark_selected_seed(np.arange(len(steps)), steps, label, colour),
            ]
        curve_panel = _plot_panel(
            gettext("The whole run"),
            chart.Axis(gettext("update"), (0, UPDATE_COUNT)),
            chart.Axis(gettext("exact E[T] (log)"), (3, 1000), log=True),
            *layers,
        )
        run_summary = gettext(
            "The run ends at E[T] = {clipped} with the clip and {unclipped} without.",
            clipped=_format_steps(clipped_steps[-1]),
            unclipped=_format_steps(unclipped_steps[-1]),
        )
        if sweeps[0].seeds:
            final_steps = seed_steps[..., -1].T
            medians, maxima = compute_median(final_steps), final_steps.max(axis=0)
            run_summary += " " + gettext(
                "Over {seeds} seeds the medians are {clipped} and {unclipped}, and the worst runs end at "
                "{worst_clipped} and {worst_unclipped}.",
                seeds=len(final_steps),
                clipped=_format_steps(medians[0]),
                unclipped=_format_steps(medians[1]),
                worst_clipped=_format_steps(maxima[0]),
                worst_unclipped=_format_steps(maxima[1]),
            )
        yield Picture([*panels, curve_panel], f"{update_summary} {run_summary}")


def _analyse_first_update(method: PPO, clip: float, seed: int) -> tuple[list[chart.Spec], str]:
    """Repeat the run's first batch with increasing epoch counts. Return two panels and a summary."""
    episodes = rollouts(MDP, OLD_POLICY, method.episodes, seed, max_steps=MAX_STEPS)
    epoch_counts = [
        *(epoch_count for epoch_count in (1, 2, 3, 4, 8, 16, 32) if epoch_count < method.epochs),
        method.epochs,
    ]
    # A run of one batch samples `episodes` again. Unlike `replay`, it is compiled.
    train_batch = partial(
        train, MDP, eta=ETA, episodes=method.episodes, seed=seed, max_steps=MAX_STEPS, progress=False
    )
    runs = [train_batch(replace(method, epochs=epoch_count)) for epoch_count in epoch_counts]
    pi = policy_of(MDP, np.array([THETA, *(run.theta for run in runs)]))
    states = np.concatenate([episode.states[:-1] for episode in episodes])
    actions = np.concatenate([episode.actions for episode in episodes])
    step_ratios = pi[1:, states, actions] / OLD_POLICY[states, actions]
    updates = [
        Update(run.theta, run.values, np.zeros(len(ratios)), ratios)
        for run, ratios in zip(runs, step_ratios, strict=True)
    ]
    ratio, divergence = (
        pi[:, HAS_ALTERNATIVE] / OLD_POLICY[HAS_ALTERNATIVE],
        kl(OLD_POLICY, pi) @ VISITS / VISITS.sum(),
    )

    x, x_axis = np.array([0, *epoch_counts]), chart.Axis(gettext("epoch"), (0, max(method.epochs, 4)))
    segment_starts, segment_ends = (np.repeat(ends, HAS_ALTERNATIVE.sum()) for ends in (x[:-1], x[1:]))
    y_radius = max(0.6, clip, abs(ratio - 1).max())
    ratio_panel = _plot_panel(
        gettext("First update: ratios"),
        x_axis,
        chart.Axis(gettext("ratio π / π_old"), (max(1 - y_radius, 0), 1 + y_radius)),
        chart.mark_band([0, max(method.epochs, 4)], 1 - clip, 1 + clip, "1 ± ε", colours.GREY),
        chart.mark_segments(
            segment_starts,
            ratio[:-1].ravel(),
            segment_ends,
            ratio[1:].ravel(),
            gettext("an action"),
            colours.BLUE,
            strokeWidth=1.2,
        ),
    )
    kl_panel = _plot_panel(
        gettext("First update: KL"),
        x_axis,
        chart.Axis(gettext("KL from π_old")),
        chart.mark_points(
            epoch_counts, [update.approx_kl for update in updates], gettext("approximate"), colours.SAMPLED
        ),
        chart.mark_line(x, divergence, gettext("exact"), colours.EXACT, strokeDash=[6, 3]),
    )
    return [ratio_panel, kl_panel], gettext(
        "The first update, on {steps} steps, has clip fraction {fraction:.2f} and exact KL {kl:.3f} "
        "(approximate KL {approx:.3f}), and takes E[T] from {before} to {after}.",
        steps=len(updates[-1].ratios),
        fraction=updates[-1].clip_fraction(clip),
        kl=divergence[-1],
        approx=updates[-1].approx_kl,
        before=_format_steps(exact.expected_steps(MDP, OLD_POLICY)),
        after=_format_steps(exact.expected_steps(MDP, pi[-1])),
    )


def _format_steps(expected_steps: float) -> str:
    return f"{expected_steps:.1f}" if expected_steps < 1000 else gettext("over 1,000")

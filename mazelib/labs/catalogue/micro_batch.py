"""Chapter 18: what a token mean within each micro-batch does to the gradient of the whole batch."""

from collections.abc import Iterator

import numpy as np

from mazelib.core.policy import softmax
from mazelib.core.validation import Floats, Ints
from mazelib.labs.controls import Slider
from mazelib.labs.lab import lab
from mazelib.labs.picture import Picture
from mazelib.language import gettext
from mazelib.objectives.moments import MeanGradient
from mazelib.rendering import chart, colours
from mazelib.worlds.tokens import make_token_task

MAX_LENGTH, MAX_MICRO_BATCH_SIZE, SAMPLE_COUNT = 6, 32, 4000
LENGTHS, SIZES = np.arange(1, MAX_LENGTH + 1), np.arange(1, MAX_MICRO_BATCH_SIZE + 1)


@lab(
    "Gradient accumulation",
    size=Slider("Responses in a micro-batch", 1, MAX_MICRO_BATCH_SIZE, 2),
    end_probability=Slider("Probability of the end token", 0.05, 0.6, 0.3, step=0.05),
    seed=Slider("Seed", 0, 99, 0),
)
def micro_batch(size: int, end_probability: float, seed: int) -> Iterator[Picture]:
    task = make_token_task(["prompt"], ["a", "b"], MAX_LENGTH, lambda _, tokens: tokens.count("a") == 1)
    logits = np.log([(1 - end_probability) / 2, (1 - end_probability) / 2, end_probability])
    pi = softmax(np.tile(logits, (task.mdp.n_states, 1)))
    length_probabilities = np.bincount(task.lengths, task.compute_probabilities(pi)[0])
    weights = compute_length_weights(length_probabilities)

    # The baseline is the exact J, so that the weights are the only source of bias.
    advantages, exact_gradient = task.rewards - task.compute_objective(pi), task.compute_gradient(pi)
    length_gradients = [
        task.compute_gradient(pi, advantages * (task.lengths == length)) for length in LENGTHS
    ]
    angles = [MeanGradient(mean, exact_gradient).angle for mean in np.tensordot(weights, length_gradients, 1)]
    lengths = task.lengths[task.sample_responses(pi, 0, SAMPLE_COUNT // size * size, seed)].reshape(-1, size)
    sampled_lengths, sampled_weights = _average_sampled_weights(lengths)
    weight_panel = chart.plot_layers(
        gettext("A token's weight"),
        chart.Axis(gettext("length of its response"), (1, MAX_LENGTH)),
        chart.Axis(gettext("relative weight"), (0, 5.5)),
        chart.mark_line([1, MAX_LENGTH], 1, colour=colours.GREY, strokeWidth=1),
        chart.mark_line(LENGTHS, weights[size - 1], gettext("exact"), colours.EXACT, strokeDash=[6, 3]),
        chart.mark_points(sampled_lengths, sampled_weights, gettext("sampled"), colours.SAMPLED, size=50),
    )
    angle_panel = chart.plot_layers(
        gettext("Bias of the mean gradient"),
        chart.Axis(gettext("micro-batch size (log scale)"), (1, MAX_MICRO_BATCH_SIZE), log=True),
        chart.Axis(gettext("degrees from ∇J"), (0, 45)),
        chart.mark_line(SIZES, angles, colour=colours.EXACT),
        chart.mark_points(size, angles[size - 1], colour=colours.EXACT, size=70),
    )
    summary = gettext(
        "A token of the shortest response has {ratio:.2f} times the weight of one of the longest. "
        "The mean gradient is {angle:.1f}° from ∇J.",
        ratio=weights[size - 1, 0] / weights[size - 1, -1],
        angle=angles[size - 1],
    )
    yield Picture([weight_panel, angle_panel], summary)


def compute_length_weights(length_probabilities: Floats) -> Floats:
    """Return `[size − 1, length − 1]`: E[mean length / the micro-batch's mean length], given a length.

    `length_probabilities` starts at length 0. A token mean over a very large batch has the weight 1.
    """
    mean_length = length_probabilities @ np.arange(len(length_probabilities))
    other_count_probabilities, rows = np.ones(1), []  # of the other responses' total token count
    for size in SIZES:
        token_counts = LENGTHS[:, None] + np.arange(len(other_count_probabilities))
        rows.append((size * mean_length / token_counts) @ other_count_probabilities)
        other_count_probabilities = np.convolve(other_count_probabilities, length_probabilities)
    return np.array(rows)


def _average_sampled_weights(lengths: Ints) -> tuple[Ints, Floats]:
    """Return the distinct values of `[micro-batch, response]` lengths, and the mean weight of each."""
    weights = np.broadcast_to(lengths.mean() / lengths.mean(axis=1, keepdims=True), lengths.shape)
    distinct_lengths = np.unique(lengths)
    return distinct_lengths, np.array([weights[lengths == length].mean() for length in distinct_lengths])

"""Chapter 21: a critic's explained variance, sampled and exact, in a Gaussian model."""

from collections.abc import Iterator

import numpy as np

from mazelib.labs.controls import Slider
from mazelib.labs.lab import lab
from mazelib.labs.picture import Picture
from mazelib.language import gettext
from mazelib.rendering import chart, colours

SAMPLE_COUNT = 200


@lab(
    "Explained variance",
    scale=Slider("Critic's scale c", -1, 3, 1.0, step=0.1),
    offset=Slider("Critic's offset b", -3, 3, 0.0, step=0.1),
    noise=Slider("Noise σ in the returns", 0, 3, 0.5, step=0.1),
    seed=Slider("Seed", 0, 99, 0),
)
def explained_variance(scale: float, offset: float, noise: float, seed: int) -> Iterator[Picture]:
    values, errors = np.random.default_rng(seed).normal(size=(2, SAMPLE_COUNT))
    returns = values + noise * errors
    scales = np.append(np.linspace(-1, 3, 41), scale)  # the curve's points, then the slider's value
    predictions = np.outer(scales, values) + offset
    sampled = 1 - (returns - predictions).var(axis=1) / returns.var()
    exact = 1 - ((1 - scales) ** 2 + noise**2) / (1 + noise**2)
    scatter_panel = chart.plot_layers(
        gettext("One batch of states"),
        chart.Axis(gettext("critic's prediction"), (-8, 8)),
        chart.Axis(gettext("return G"), (-8, 8)),
        chart.mark_segments(-8, -8, 8, 8, colour=colours.GREY, strokeWidth=1),
        chart.mark_points(predictions[-1], returns, colour=colours.SAMPLED, size=14),
    )
    curve_panel = chart.plot_layers(
        gettext("Explained variance"),
        chart.Axis(gettext("Critic's scale c"), (-1, 3)),
        chart.Axis(gettext("explained variance"), (-3, 1)),
        chart.mark_line(scales[:-1], sampled[:-1], gettext("sampled"), colours.SAMPLED),
        chart.mark_line(scales[:-1], exact[:-1], gettext("exact"), colours.EXACT, strokeDash=[6, 3]),
        chart.mark_points(scale, exact[-1], colour=colours.EXACT, size=60),
    )
    summary = gettext(
        "The explained variance is {sampled:.2f} in this batch, and exactly {exact:.2f}. "
        "The critic's mean squared error against the true values is {error:.2f}.",
        sampled=sampled[-1],
        exact=exact[-1],
        error=(1 - scale) ** 2 + offset**2,
    )
    yield Picture([scatter_panel, curve_panel], summary)

"""Curves, bands over seeds, bars and heat maps."""

from __future__ import annotations  # inspect.signature would evaluate the type-only imports

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from mazelib import exact
from mazelib.core.validation import validate_array, validate_choice, validate_integer
from mazelib.figures.backend import draw_layout
from mazelib.figures.descriptions import BarPlot, CurvePlot, HeatMapPlot, Layout, Series
from mazelib.figures.layouts import compute_y_span
from mazelib.figures.maze_plots import describe_maze
from mazelib.language import gettext
from mazelib.rendering.chart import Axis
from mazelib.rendering.colours import EXACT, GREY, PALETTE, SAMPLED
from mazelib.rendering.series import compute_block_means

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from mazelib.training import Run, Sweep

SERIES_COLOURS = tuple(colour for colour in PALETTE if colour not in (EXACT, GREY))
LINE_STYLES = ("-", "--", ":", "-.")
STYLES: dict[str, dict[str, Any]] = {
    **{style: {"linestyle": style} for style in LINE_STYLES},
    **{f"o{style}": {"linestyle": style, "marker": "o", "markersize": 3} for style in LINE_STYLES},
    "o": {"linestyle": "", "marker": "o"},
    ".": {"linestyle": "", "marker": ".", "markersize": 5, "alpha": 0.6},
    "x": {"linestyle": "", "marker": "x", "markersize": 3},
    "|": {"alpha": 0.7},
}


def curves(
    x: ArrayLike | None,
    series: Mapping[str, Any],
    xlabel: str,
    ylabel: str,
    *,
    exact: Mapping[str, Any] | None = None,
    references: Mapping[str, Any] | None = None,
    title: str = "",
    xlog: bool = False,
    ylog: bool = False,
    xlim: tuple[float, float] | None = None,
    ylim: tuple[float | None, float | None] | None = None,
    xticks: ArrayLike | None = None,
    yticks: ArrayLike | None = None,
    colours: Sequence[str] = SERIES_COLOURS,
    styles: Sequence[str] = LINE_STYLES,
    trace_count: int = 0,
    ax: Axes | None = None,
) -> Figure:
    """Plot labelled curves against `x`, or against 0, 1, 2, … if `x` is None.

    `series`, `exact` and `references` map labels to values; the label "" is left out of the legend.
    A value is `y[x]` for a line, `y[seed, x]` for the median inside a band that holds the middle 80%,
    a number for a horizontal line, or a tuple `(x, y)` for a curve with its own x.

    `series` cycle through `colours` and `styles`. A style is "-", "--", ":" or "-." for a line; "o", "."
    or "x" for points; "o" followed by a line's style for both; or "|" for bars. `exact` curves are orange
    and dashed, and `references` grey and dotted. With a `trace_count`, that many seeds are drawn as thin
    lines instead of the band. None in `ylim` leaves that limit to the data.
    """
    for style in styles:
        validate_choice("each item of styles", style, list(STYLES))
    if not colours or not styles or isinstance(colours, str) or isinstance(styles, str):
        raise ValueError(f"colours and styles must be non-empty lists, got {colours!r} and {styles!r}")
    validate_integer("trace_count", trace_count)
    all_series = [
        *_describe_group("series", x, series, colours, styles, trace_count),
        *_describe_group("exact", x, exact or {}, [EXACT], ("--", ":", "-.")),
        *_describe_group("references", x, references or {}, [GREY], (":", "--", "-.")),
    ]
    if not all_series:
        raise ValueError("series, exact and references are all empty; one must hold a curve")
    x_axis = Axis(xlabel, _validate_span("xlim", xlim, xlog), xlog, _validate_ticks("xticks", xticks))
    y_axis = Axis(ylabel, None, ylog, _validate_ticks("yticks", yticks))
    plot = CurvePlot(all_series, x_axis, y_axis, str(title))
    if ylim is not None:
        limits = np.array(ylim, object)
        if limits.shape == (2,):
            limits = np.where([y is None for y in ylim], compute_y_span(plot), limits)
        plot = replace(plot, y=replace(y_axis, span=_validate_span("ylim", limits.tolist(), ylog)))
    return draw_layout(Layout([plot], has_shared_legend=True), ax)


def learning_curve(run: Run, *, title: str = "", ax: Axes | None = None) -> Figure:
    """Episode lengths as they were sampled, under the exact E[T] of the policy at each checkpoint."""
    return draw_layout(Layout([_describe_learning_curve(run, str(title))]), ax)


def run(run: Run) -> Figure:
    """A run's final policy beside its learning curve."""
    if run.mdp.maze is None:
        return learning_curve(run)
    title = gettext("after {episodes:,} episodes", episodes=len(run.steps))
    maze_plot = describe_maze(run.mdp.maze, run.policy, title)
    return draw_layout(Layout([maze_plot, _describe_learning_curve(run)], 2, width_ratios=(2, 3)))


def band(
    x: ArrayLike, samples: ArrayLike, label: str = "", *, ax: Axes | None = None, **style: Any
) -> Figure:
    """The median of `samples[seed, x]` over seeds, inside a band that holds the middle 80% of them."""
    return draw_layout(Layout([CurvePlot([_describe_series("samples", x, samples, label, style)])]), ax)


def bars(
    names: Sequence[str],
    series: Mapping[str, ArrayLike],
    xlabel: str,
    ylabel: str,
    *,
    title: str = "",
    colours: Sequence[str] = (),
    label_format: str = "",
    ax: Axes | None = None,
) -> Figure:
    """Bars side by side: a group for each name, and in it a bar from each series.

    `colours` replaces the palette. A `label_format` such as ".2f" writes each height at its bar.
    """
    if not series:
        raise ValueError("series must hold at least one list of heights")
    heights = {}
    for label, value in series.items():
        array = validate_array(f"series[{label!r}]", value)
        if array.shape not in ((), (1,), (len(names),)):
            raise ValueError(f"series[{label!r}] must have {len(names)} heights, got shape {array.shape}")
        heights[str(label)] = np.broadcast_to(array, len(names)).copy()
    bar_labels = [
        [format(height, label_format).replace("-", "−") for height in array]
        for array in (heights.values() if label_format else ())
    ]
    plot = BarPlot(list(map(str, names)), heights, xlabel, Axis(ylabel), str(title), colours, bar_labels)
    if bar_labels:  # the labels need a wider margin than the default
        plot = replace(plot, y=Axis(ylabel, compute_y_span(plot)))
    return draw_layout(Layout([plot]), ax)


def heat_map(sweep: Sweep, cells: ArrayLike, label: str, *, ax: Axes | None = None, **style: Any) -> Figure:
    """One number for each β and η of a sweep, as `cells[beta, eta]`. `style` goes to `imshow`."""
    array, shape = validate_array("cells", cells), (sweep.beta.size, sweep.eta.size)
    if array.shape != shape:
        raise ValueError(f"cells must have the shape (betas, etas) = {shape}, got {array.shape}")
    plot = HeatMapPlot(
        array.copy(),
        [f"{eta:.3g}" for eta in sweep.eta],
        [f"{beta:.3g}" for beta in sweep.beta],
        gettext("step size η"),
        gettext("inverse temperature β"),
        label,
        {"cmap": "cividis"} | style,
    )
    return draw_layout(Layout([plot], size=(6.5, 4.5)), ax)


def sweep(sweep: Sweep, *, ax: Axes | None = None) -> Figure:
    """A band for each setting of a sweep, or a heat map of the final E[T] if both β and η vary."""
    if not sweep.variants and 1 < sweep.beta.size < len(sweep.settings):
        steps = np.minimum(sweep.median(exact.expected_steps(sweep.mdp, sweep.policy)), sweep.max_steps)
        label = gettext("exact E[T] after training, median of seeds")
        return heat_map(sweep, steps, label, ax=ax, norm="log", cmap="cividis_r")
    series = []
    for setting in sweep.settings:
        midpoints, means = compute_block_means(sweep.steps[setting[0]])
        series.append(_describe_series("steps", midpoints, means, sweep.format_setting(setting), {}))
    title = gettext("median and middle 80% of {seeds:,} seeds", seeds=len(sweep.seeds))
    return draw_layout(Layout([_describe_episode_lengths(series, title)]), ax)


def _describe_learning_curve(run: Run, title: str = "") -> CurvePlot:
    series = []
    if len(run.steps) <= 10_000:
        style = {"color": SAMPLED, "linestyle": "", "marker": ".", "markersize": 2, "alpha": 0.2}
        series.append(_describe_series("steps", None, run.steps, "", style))
    series.append(
        Series(*compute_block_means(run.steps), gettext("sampled T, block means"), {"color": SAMPLED})
    )
    if len(run.checkpoints):
        steps = np.minimum(exact.expected_steps(run.mdp, run.policies), run.max_steps)
        style = {"color": EXACT, "linestyle": "--"}
        series.append(_describe_series("steps", run.checkpoints, steps, gettext("exact E[T]"), style))
    return _describe_episode_lengths(series, title)


def _describe_episode_lengths(series: Sequence[Series], title: str) -> CurvePlot:
    return CurvePlot(series, Axis(gettext("episode")), Axis(gettext("steps T (log scale)"), log=True), title)


def _describe_group(
    name: str,
    x: ArrayLike | None,
    group: Mapping[str, Any],
    colours: Sequence[str],
    styles: Sequence[str],
    trace_count: int = 0,
) -> Iterator[Series]:
    """Yield a series for each item of `group`, which is the argument `name` of `curves`."""
    if not isinstance(group, Mapping):
        raise ValueError(f"{name} must be a dictionary from labels to curves, got a {type(group).__name__}")
    for (label, value), colour, style in zip(
        group.items(), itertools.cycle(colours), itertools.cycle(styles), strict=False
    ):
        is_pair = isinstance(value, tuple) and len(value) == 2 and np.ndim(value[0]) > 0
        series_x, y = value if is_pair else (x, value)
        series = _describe_series(f"{name}[{label!r}]", series_x, y, label, {"color": colour} | STYLES[style])
        if trace_count and series.band is not None:
            traces, bold_style = np.array(y, float)[:trace_count], {**series.style, "linewidth": 2.5}
            series = replace(series, band=None, traces=traces, style=bold_style)
        if style == "|" and series.x is not None:
            gaps = np.diff(np.unique(series.x))
            series = replace(series, band=None, bar_width=0.8 * (float(gaps.min()) if gaps.size else 1))
        yield series


def _describe_series(
    name: str, x: ArrayLike | None, y: ArrayLike, label: str, style: Mapping[str, Any]
) -> Series:
    """Describe a horizontal line, a curve or a band, by the number of axes of the argument `name`, `y`."""
    array, label = validate_array(name, y).copy(), str(label)
    if array.ndim == 0:
        return Series(None, array[None], label, style)
    x_array = np.arange(array.shape[-1], dtype=float) if x is None else validate_array("x", x).copy()
    if array.ndim > 2 or x_array.shape != array.shape[-1:] or array.shape[:-1] == (0,):
        raise ValueError(
            f"{name} must have the shape (n,) or (seeds, n) for an x of shape (n,), "
            f"got {array.shape} and {x_array.shape}"
        )
    if array.ndim == 1:
        return Series(x_array, array, label, style)
    quantiles = np.quantile(array, [0.1, 0.9], axis=0, method="nearest")
    return Series(x_array, np.median(array, axis=0), label, style, quantiles)


def _validate_span(name: str, limits: ArrayLike | None, is_log: bool) -> tuple[float, float] | None:
    if limits is None:
        return None
    array = validate_array(name, limits)
    if array.shape != (2,) or not np.isfinite(array).all() or (is_log and array.min() <= 0):
        raise ValueError(f"{name} must be two finite numbers, positive on a log axis, got {limits!r}")
    return float(array[0]), float(array[1])


def _validate_ticks(name: str, ticks: ArrayLike | None) -> tuple[float, ...]:
    return () if ticks is None else tuple(validate_array(name, ticks).ravel().tolist())

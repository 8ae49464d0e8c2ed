"""Curves, bars and heat maps on matplotlib axes."""

import itertools

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis as MatplotlibAxis
from matplotlib.ticker import FuncFormatter, LogFormatter, MaxNLocator, NullLocator

from mazelib.figures.descriptions import BarPlot, CurvePlot, HeatMapPlot
from mazelib.rendering import colours
from mazelib.rendering.chart import Axis


def draw_curves(ax: Axes, plot: CurvePlot) -> None:
    """Draw each series of `plot`, and configure the axes that it describes."""
    for series in plot.series:
        if series.x is None:
            ax.axhline(series.y[0], label=series.label, **series.style)
            continue
        if series.bar_width:
            ax.bar(series.x, series.y, series.bar_width, label=series.label, **series.style)
            continue
        (line,) = ax.plot(series.x, series.y, label=series.label, **series.style)
        if series.band is not None:
            ax.fill_between(series.x, *series.band, color=line.get_color(), alpha=0.2, linewidth=0)
        if series.traces is not None:
            ax.plot(series.x, series.traces.T, color=line.get_color(), alpha=0.25, linewidth=0.6, zorder=1.9)
    if plot.x and plot.y:
        # Both scales are set before a limit is read, since reading one autoscales both axes.
        ax.set(**{f"{name}scale": "log" for name, axis in (("x", plot.x), ("y", plot.y)) if axis.log})
        if plot.has_integer_x and not plot.x.log:
            ax.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 2.5, 5, 10], integer=True))
        _configure_axis(ax, "x", plot.x)
        _configure_axis(ax, "y", plot.y)
    _set_title(ax, plot.title)


def draw_bars(ax: Axes, plot: BarPlot) -> None:
    """Draw the groups of bars in `plot`."""
    width, bar_colours = 0.8 / len(plot.series), itertools.cycle(plot.colours or [None])
    for i, (label, heights) in enumerate(plot.series.items()):
        x = np.arange(len(plot.names)) + (i + 0.5) * width - 0.4
        container = ax.bar(x, heights, width, label=label, color=next(bar_colours))
        if plot.bar_labels:
            ax.bar_label(container, plot.bar_labels[i], padding=3)
    ax.axhline(0, color=colours.GREY, linewidth=0.8)
    ax.set_xticks(range(len(plot.names)), plot.names)
    ax.set_xlabel(plot.xlabel)
    _configure_axis(ax, "y", plot.y)
    _set_title(ax, plot.title)


def draw_heat_map(ax: Axes, plot: HeatMapPlot) -> None:
    """Draw the cells of `plot` and their colour bar."""
    image = ax.imshow(plot.cells, origin="lower", aspect="auto", **plot.style)
    ax.set_xticks(range(len(plot.column_names)), plot.column_names, fontsize=9)
    ax.set_yticks(range(len(plot.row_names)), plot.row_names)
    ax.set(xlabel=plot.xlabel, ylabel=plot.ylabel)
    ax.grid(False)
    ax.figure.colorbar(image, ax=ax, label=plot.label)


def _set_title(ax: Axes, title: str) -> None:
    if title:  # a title that the caller has set on `ax` is kept
        ax.set_title(title, fontsize=10)


def _configure_axis(ax: Axes, name: str, axis: Axis) -> None:
    target: MatplotlibAxis = getattr(ax, f"{name}axis")
    ax.set(**{f"{name}label": axis.title})
    if axis.ticks:
        target.set_ticks(axis.ticks)
        target.set_minor_locator(NullLocator())
    if axis.span:
        ax.set(**{f"{name}lim": axis.span})
    low, high = sorted(getattr(ax, f"get_{name}lim")())
    if axis.ticks or (axis.log and low >= 1e-4 and high < 1e7):  # beyond these, powers of ten are shorter
        target.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}".replace("-", "−")))
        if low >= 1:
            target.set_minor_formatter(LogFormatter(minor_thresholds=(1, 0.4)))

"""Several standard plots in one figure."""

from __future__ import annotations  # inspect.signature would evaluate the type-only imports

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from mazelib.core.validation import validate_integer
from mazelib.figures.backend import draw_layout
from mazelib.figures.descriptions import BarPlot, CurvePlot, Layout, MazePlot, Plot

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def panels(
    figures: Iterable[Figure],
    columns: int | None = None,
    *,
    sharey: bool = False,
    size: tuple[float, float] | None = None,
    width_ratios: Sequence[float] | None = None,
) -> Figure:
    """Redraw standard plots side by side under one legend, in rows of `columns` (by default, one row).

    `sharey` gives the curves and bars one y range. `size` is in inches. Changes made to `figures` with
    matplotlib's methods are not carried over. In the browser, panels wrap to the page's width.
    """
    layouts = [getattr(figure, "plot_layout", None) for figure in figures]
    if not layouts or not all(layouts):
        raise ValueError(
            "figures must hold one or more results of standard plots such as ml.figures.curves, "
            "called without ax="
        )
    plots = [plot for layout in layouts if layout for plot in layout.plots]
    columns = len(plots) if columns is None else validate_integer("columns", columns, 1)
    if width_ratios is not None and len(width_ratios) != columns:
        raise ValueError(f"width_ratios must have one number for each of {columns} columns: {width_ratios}")
    maze_plots = [plot for plot in plots if isinstance(plot, MazePlot)]
    if size is None and len(maze_plots) == len(plots):
        size = compute_maze_grid_size(maze_plots, columns)
    plots = _share_y_range(plots) if sharey else plots
    return draw_layout(
        Layout(plots, columns, size, width_ratios, has_shared_legend=True, has_shared_y=sharey)
    )


def compute_maze_grid_size(plots: Sequence[MazePlot], columns: int) -> tuple[float, float]:
    """Return the size, in inches, of a figure that holds `plots` in rows of `columns`."""
    width = min(3.0, 7.5 / columns)
    height = max(width * plot.maze.rows / plot.maze.cols for plot in plots) + 0.4
    return width * columns, height * math.ceil(len(plots) / columns)


def _share_y_range(plots: Sequence[Plot]) -> list[Plot]:
    """Set the y span of every curve and bar plot to the smallest that covers them all."""
    spans, scales = {}, set()
    for index, plot in enumerate(plots):
        if isinstance(plot, CurvePlot | BarPlot) and plot.y:
            spans[index] = plot.y.span or compute_y_span(plot)
            scales.add(plot.y.log)
    if len(scales) > 1:
        raise ValueError("sharey=True needs the same ylog in every plot, got both True and False")
    if not spans:
        return list(plots)
    span = min(map(min, spans.values())), max(map(max, spans.values()))
    return [
        replace(plot, y=replace(plot.y, span=span))
        if isinstance(plot, CurvePlot | BarPlot) and plot.y
        else plot
        for plot in plots
    ]


def compute_y_span(plot: CurvePlot | BarPlot) -> tuple[float, float]:
    """Return the range of the plot's finite y values, with a margin on each side."""
    if isinstance(plot, BarPlot):
        arrays, margin = [np.zeros(1), *plot.series.values()], 0.15 if plot.bar_labels else 0.05
    else:
        arrays, margin = [], 0.05
        for series in plot.series:
            baseline = np.zeros(1) if series.bar_width else None
            arrays += [a.ravel() for a in (series.y, series.band, series.traces, baseline) if a is not None]
    values = np.concatenate(arrays)
    is_log = plot.y is not None and plot.y.log
    values = np.log10(values[values > 0]) if is_log else values
    values = values[np.isfinite(values)]
    low, high = (values.min(), values.max()) if values.size else (0.0, 0.0)
    span = np.array([low, high]) + margin * (high - low or 1) * np.array([-1, 1])
    low, high = 10 ** span.clip(-300, 300) if is_log else span
    return float(low), float(high)

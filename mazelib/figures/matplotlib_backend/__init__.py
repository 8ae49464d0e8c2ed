"""Draws plot descriptions with matplotlib."""

import math
from typing import Any

from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.container import BarContainer
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from mazelib.figures.descriptions import AuditPlot, BarPlot, CurvePlot, HeatMapPlot, Layout, MazePlot, Plot
from mazelib.figures.matplotlib_backend import audits, curves, mazes
from mazelib.figures.matplotlib_backend.figure import create_figure
from mazelib.figures.matplotlib_backend.korean_font import add_korean_fallback_font


def draw_layout(layout: Layout, ax: Axes | None) -> Figure:
    """Draw `layout` in a new figure, or its only plot on `ax`."""
    if ax is not None:
        _draw_plot(ax, layout.plots[0], has_legend=True)
        root = ax.get_figure(root=True)
        assert root is not None
        return root
    plots, columns = layout.plots, layout.columns
    rows = math.ceil(len(plots) / columns)
    figure, _ = create_figure(columns, rows, layout.size, width_ratios=layout.width_ratios)
    figure.plot_layout = layout
    axes = figure.axes
    for unused_ax in axes[len(plots) :]:
        unused_ax.remove()
    handles: dict[object, Any] = {}
    for panel, plot in zip(axes, plots, strict=False):
        for handle in _draw_plot(panel, plot, has_legend=not layout.has_shared_legend):
            handles.setdefault(_get_legend_key(handle), handle)
    for index in range(1, len(plots)) if layout.has_shared_y else ():
        if index % columns and axes[index].get_ylim() == axes[index - 1].get_ylim():
            axes[index].tick_params(which="both", labelleft=False)
            if axes[index].get_ylabel() == axes[index - index % columns].get_ylabel():
                axes[index].set_ylabel("")
    if len(plots) > 1 and all(isinstance(plot, AuditPlot) for plot in plots):
        audits.share_axis_labels(figure)
    if layout.has_shared_legend and handles:
        _add_shared_legend(figure, list(handles.values()))
    return figure


def _draw_plot(ax: Axes, plot: Plot, has_legend: bool) -> list[Any]:
    """Draw `plot` on `ax`, and return its legend's handles. `has_legend` allows a legend inside `ax`."""
    match plot:
        case MazePlot():
            mazes.draw_maze(ax, plot)
            return []
        case HeatMapPlot():
            curves.draw_heat_map(ax, plot)
            return []
        case AuditPlot():
            return audits.draw_audit(ax, plot)
        case BarPlot():
            curves.draw_bars(ax, plot)
            needs_legend = len(plot.series) > 1
        case CurvePlot():
            curves.draw_curves(ax, plot)
            needs_legend = plot.x is not None or not has_legend
    handles = ax.get_legend_handles_labels()[0] if needs_legend else []
    if has_legend and handles:
        ax.legend(frameon=False)
    return handles


def _get_legend_key(handle: Line2D | BarContainer) -> tuple[object, ...]:
    """Return the handle's label and appearance. Handles with equal keys share one legend entry."""
    if isinstance(handle, Line2D):
        return handle.get_label(), to_rgba(handle.get_color()), handle.get_linestyle()
    return handle.get_label(), *(bar.get_facecolor() for bar in handle.patches[:1])


def _add_shared_legend(figure: Figure, handles: list[Any]) -> None:
    """Add a legend above the axes, in the fewest rows that fit the figure's width."""
    for row_count in range(1, len(handles) + 1):
        column_count = math.ceil(len(handles) / row_count)
        options: dict[str, Any] = {"frameon": False, "fontsize": 9, "columnspacing": 1.5}
        legend = figure.legend(handles=handles, loc="outside upper center", ncols=column_count, **options)
        add_korean_fallback_font(legend)
        if column_count == 1 or legend.get_window_extent().width <= figure.bbox.width:
            return
        legend.remove()

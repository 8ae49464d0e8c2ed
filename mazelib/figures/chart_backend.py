"""Draws plot descriptions as Vega-Lite charts, for the browser, which has no matplotlib."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from mazelib.figures.descriptions import (
    AuditPlot,
    BarPlot,
    CurvePlot,
    HeatMapPlot,
    Layout,
    MazePlot,
    Plot,
    Series,
)
from mazelib.rendering import chart, colours, geometry
from mazelib.rendering.chart import Axis, Layer, Spec

PIXELS_PER_POINT = 4 / 3
DASHES = {"-": [1, 0], "--": [6, 4], ":": [2, 3], "-.": [8, 3, 2, 3], "": [1, 0]}
MARKER_SHAPES = {".": "circle", "o": "circle", "x": "M-1,-1L1,1M-1,1L1,-1", "|": "square"}
MEAN_COLOUR = "#1f55d6"  # a deeper blue than the samples, and still visible in the dark theme
COLOUR_SCHEMES = ("cividis", "viridis", "plasma", "inferno", "magma", "turbo")
# The matplotlib keywords that charts support, and a pattern for the text of their values.
NUMBER_PATTERN = r"-?[\d.]+(e[-+]\d+)?"
STYLE_PATTERNS = {
    "color": r"#[0-9a-fA-F]{6}|[a-z]{3,}",
    "linestyle": "|".join(map(re.escape, DASHES)),
    "marker": r"[.ox]",
    "cmap": f"({'|'.join(COLOUR_SCHEMES)})(_r)?",
    "norm": "linear|log",
    **dict.fromkeys(("linewidth", "markersize", "alpha", "vmin", "vmax"), NUMBER_PATTERN),
}


class ChartFigure:
    """The browser's figure: one chart for each plot of a layout."""

    def __init__(self, layout: Layout) -> None:
        self.plot_layout = layout
        self._panels = [_build_panel(plot, len(layout.plots), layout.columns) for plot in layout.plots]

    def __repr__(self) -> str:
        return "<Figure>"

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(format_local_install_message(f"figure.{name}"))

    def to_page_output(self) -> dict[str, Any]:
        """Return the charts as the output of a cell that runs in the page."""
        return {"type": "charts", "panels": self._panels}


def format_local_install_message(feature: str) -> str:
    """Return the error message for a `feature` that only the matplotlib backend has."""
    return (
        f"{feature} needs matplotlib, which the browser does not have. Run this cell in a local install, "
        "or use standard plots such as ml.figures.curves and ml.figures.panels."
    )


def _build_panel(plot: Plot, plot_count: int, columns: int) -> Spec:
    width = {1: 440, 2: 250}.get(columns, 150)  # pixels, so that up to three panels fit a row of the page
    match plot:
        case CurvePlot():
            return _build_curves(plot, width)
        case BarPlot():
            return _build_bars(plot, width)
        case HeatMapPlot():
            return _build_heat_map(plot, width)
        case MazePlot():
            side = max(plot.maze.rows, plot.maze.cols)
            size = min(560, 84 * plot.cell_size * side) if plot_count == 1 else min(240, 600 / columns)
            return _build_maze(plot, round(max(size, 140)))
        case AuditPlot():
            return _build_audit(plot, 300 if plot_count == 1 else 220)


def _validate_style(style: Mapping[str, Any]) -> None:
    for keyword, value in style.items():
        if keyword not in STYLE_PATTERNS or not re.fullmatch(STYLE_PATTERNS[keyword], str(value)):
            raise ValueError(format_local_install_message(f"{keyword}={value!r}"))


def _encode_axes(**axes: Axis) -> Spec:
    """Encode each channel's axis. A span is the scale's domain, so marks with `clip` end at its edges."""
    encoding = {name: chart.encode_quantitative_axis(name, axis) for name, axis in axes.items()}
    for name, axis in axes.items():
        scale = encoding[name]["scale"]
        scale |= {"domain": list(axis.span)} if axis.span else {"nice": False, "padding": 8}
    return encoding


def _plot_layers(title: str, encoding: Spec, layers: Iterable[Layer], width: int, height: int) -> Spec:
    # Without spans, these axes only drop the non-positive values that a log scale cannot draw.
    axes = {name: Axis("", log=encoding[name].get("scale", {}).get("type") == "log") for name in "xy"}
    spec = chart.build_spec(title, width, height, list(layers), encoding, axes)
    return spec | {"title": title.split("\n")} if "\n" in title else spec


def _mark_legend(entries: Sequence[tuple[str, str, str]], width: int) -> list[Layer]:
    """Return an empty layer whose legend has each (label, colour, symbol): a line style or a marker."""
    if not entries:
        return []
    labels, entry_colours, symbols = map(list, zip(*entries, strict=True))
    ranges = {
        "color": entry_colours,
        "shape": [MARKER_SHAPES.get(symbol, "stroke") for symbol in symbols],
        "size": [20 if symbol in MARKER_SHAPES else 400 for symbol in symbols],
        "strokeDash": [DASHES.get(symbol, DASHES["-"]) for symbol in symbols],
    }
    column_count = max(1, (width + 60) // (40 + 7 * max(map(len, labels))))
    legend = {"columns": column_count, "labelLimit": width + 40, "symbolStrokeWidth": 2.5}
    encoding = {
        channel: {
            "field": "label",
            "type": "ordinal" if channel == "size" else "nominal",
            "scale": {"type": "ordinal", "domain": labels, "range": values},
            "legend": legend,
        }
        for channel, values in ranges.items()
    }
    return [Layer({"type": "point", "filled": False}, {"color": []}, encoding=encoding)]


def _mark_series(series: Series, colour: str, is_y_log: bool) -> Iterator[Layer]:
    x, y, style = series.x, series.y, series.style
    mark: Spec = {"clip": True, "opacity": float(style.get("alpha", 1))}
    line_style, line_width = style.get("linestyle", "-"), float(style.get("linewidth", 1.5))
    stroke = mark | {"strokeDash": DASHES[line_style], "strokeWidth": PIXELS_PER_POINT * line_width}
    if x is None:
        yield Layer({"type": "rule"} | stroke, {"y": y}, colour=colour)
        return
    if series.bar_width:
        columns = {"x": x - series.bar_width / 2, "x2": x + series.bar_width / 2, "y": y}
        baseline: Spec = {"value": "height"} if is_y_log else {"datum": 0}
        yield Layer({"type": "rect"} | mark, columns, colour=colour, encoding={"y2": baseline})
        return
    if series.band is not None:
        band = chart.mark_band(x, series.band[0], series.band[1], colour=colour)
        yield replace(band, mark=band.mark | {"clip": True})
    if series.traces is not None:
        seed, index = np.indices(series.traces.shape).reshape(2, -1)
        line = chart.mark_line(
            x[index], series.traces.ravel(), "", colour, clip=True, opacity=0.25, strokeWidth=0.8
        )
        yield replace(line, columns=line.columns | {"detail": seed})
    if line_style:
        yield chart.mark_line(x, y, "", colour, **stroke)
    if marker := style.get("marker"):
        diameter = PIXELS_PER_POINT * (float(style.get("markersize", 6)) / (2 if marker == "." else 1) + 1)
        mark |= {
            "shape": MARKER_SHAPES[marker],
            "size": diameter**2,
            "filled": marker != "x",
            "strokeWidth": 1,
        }
        yield chart.mark_points(x, y, "", colour, **mark)


def _build_curves(plot: CurvePlot, width: int) -> Spec:
    layers: list[Layer] = []
    legend, palette = [], itertools.cycle(colours.PALETTE)
    for series in plot.series:
        _validate_style(style := series.style)
        colour = style.get("color") or next(palette)
        layers += _mark_series(series, colour, bool(plot.y and plot.y.log))
        if series.label:
            symbol = "|" if series.bar_width else style.get("linestyle", "-") or style.get("marker", "o")
            legend.append((series.label, colour, symbol))
    encoding = _encode_axes(x=plot.x or Axis(""), y=plot.y or Axis(""))
    if plot.has_integer_x and not (plot.x and (plot.x.log or plot.x.ticks)):
        encoding["x"]["axis"]["tickMinStep"] = 1
    return _plot_layers(plot.title, encoding, layers + _mark_legend(legend, width), width, 220)


def _build_bars(plot: BarPlot, width: int) -> Spec:
    names, x_encoding = _encode_named_axis("x", plot.xlabel, plot.names, width)
    layers, palette = [], itertools.cycle(plot.colours or colours.PALETTE)
    for i, (label, heights) in enumerate(plot.series.items()):
        colour, offset = next(palette), {"xOffset": {"datum": label}}
        _validate_style({"color": colour})
        legend_label = label if len(plot.series) > 1 else ""
        layers.append(Layer({"type": "bar"}, {"x": names, "y": heights}, legend_label, colour, offset))
        for is_selected, dy in ((heights >= 0, -8), (heights < 0, 9)) if plot.bar_labels else ():
            text = list(itertools.compress(plot.bar_labels[i], is_selected))
            labels = chart.mark_labels(names[is_selected], heights[is_selected], text, dy=dy)
            layers.append(replace(labels, encoding=offset))
    layers.append(Layer({"type": "rule"}, {"y": 0}, colour=colours.GREY))
    y_encoding = _encode_axes(y=plot.y)["y"] | {"stack": None}
    return _plot_layers(plot.title, {"x": x_encoding, "y": y_encoding}, layers, width, 220)


def _build_heat_map(plot: HeatMapPlot, width: int) -> Spec:
    _validate_style(style := plot.style)
    x, x_encoding = _encode_named_axis("x", plot.xlabel, plot.column_names, width)
    y, y_encoding = _encode_named_axis("y", plot.ylabel, plot.row_names[::-1], width)
    is_log = style.get("norm") == "log"
    cells = plot.cells[::-1].ravel()  # a nominal y axis runs from the top down
    cells = np.where(np.isfinite(cells) & ((cells > 0) | (not is_log)), cells, np.nan)
    drawn_cells = np.ones(1) if np.isnan(cells).all() else cells[~np.isnan(cells)]
    low, high = float(style.get("vmin", drawn_cells.min())), float(style.get("vmax", drawn_cells.max()))
    scale = {
        "type": "log" if is_log else "linear",
        "domain": [low, high],
        "scheme": style["cmap"].removesuffix("_r"),
        "reverse": style["cmap"].endswith("_r"),
        "clamp": True,
    }
    # Swatches instead of a gradient, whose url(…) paint the page removes from a cell's output.
    values = np.unique((np.geomspace if is_log else np.linspace)(low, high, 5)).tolist()
    legend = {"type": "symbol", "values": values, "format": ",.3~r", "columns": 5, "symbolSize": 200}
    legend |= {"title": plot.label, "titleLimit": 0}
    layer = Layer(
        {"type": "rect"},
        {"x": np.tile(x, len(y)), "y": np.repeat(y, len(x)), "color": cells},
        encoding={"color": {"field": "color", "type": "quantitative", "scale": scale, "legend": legend}},
    )
    return _plot_layers("", {"x": x_encoding, "y": y_encoding}, [layer], width, 260)


def _encode_named_axis(
    name: str, title: str, labels: Sequence[str], width: int
) -> tuple[NDArray[np.str_], Spec]:
    """Return a distinct key for each of `labels`, and the nominal encoding of the channel `name`."""
    keys, counts = [], Counter[str]()
    for label in labels:
        keys.append(label + "\u200b" * counts[label])  # zero-width spaces, since Vega merges equal keys
        counts[label] += 1
    is_crowded = name == "x" and 7 * max(map(len, labels), default=0) * len(labels) > width
    axis = {"labelAngle": -45 if is_crowded else 0}
    return np.array(keys, str), {
        "field": name,
        "type": "nominal",
        "scale": {"domain": keys},
        "title": title,
        "axis": axis,
    }


def _build_maze(plot: MazePlot, size: int) -> Spec:
    maze, layers = plot.maze, []
    cell_size = size / max(maze.rows, maze.cols)  # pixels
    x, y = geometry.get_cell_centres(maze).T
    font_size = min(12, max(7, cell_size / 4))
    if plot.path is not None:
        width = min(10, cell_size / 5)
        layers.append(
            chart.mark_line(
                plot.path[:, 0], plot.path[:, 1], "", colours.EXACT, strokeWidth=width, opacity=0.35
            )
        )
    if text := plot.value_labels:
        layers.append(
            chart.mark_labels(x, y, text, fontSize=font_size + 1)
            if plot.has_centred_values
            else chart.mark_labels(
                x + 0.45, y + 0.45, text, fontSize=font_size - 1, align="right", baseline="bottom"
            )
        )
    if states := list(plot.labels):
        layers.append(chart.mark_labels(x[states], y[states], list(plot.labels.values())))
    if plot.has_numbers:
        text, corner = list(map(str, range(maze.n_states))), {"align": "left", "baseline": "top"}
        layers.append(
            chart.mark_labels(x - 0.43, y - 0.42, text, fontSize=font_size - 1, opacity=0.7, **corner)
        )
    return chart.plot_maze(plot.title, maze, plot.pi, plot.values, size=size, annotations=layers)


def _build_audit(plot: AuditPlot, size: int) -> Spec:
    x, y = plot.cloud.T
    layers = [chart.mark_points(x, y, "", colours.SAMPLED, size=12, opacity=0.3, clip=True)]
    for (x, y), colour, width in ((plot.exact, colours.EXACT, 7), (plot.mean, MEAN_COLOUR, 2.5)):
        length = np.hypot(x, y) * size / (2 * plot.reach)  # pixels
        head = min(length, 8 + 1.4 * width)
        shaft, centre = 1 - np.array([0.9, 0.5]) * head / (length or 1)
        layers.append(
            chart.mark_segments(0, 0, shaft * x, shaft * y, "", colour, strokeWidth=width, clip=True)
        )
        # A triangle that points up, centred between its base and its tip.
        shape = {
            "shape": "M0,-1L1,1L-1,1Z",
            "size": head**2,
            "angle": np.degrees(np.arctan2(x, y)).item() % 360,
        }
        layers.append(chart.mark_points(centre * x, centre * y, "", colour, clip=True, **shape))
    if plot.note:
        corner = 0.97 * plot.reach
        layers.append(
            chart.mark_labels(corner, -corner, [plot.note], align="right", baseline="bottom", fontSize=11)
        )
    entries = zip(
        plot.legend_labels, (colours.SAMPLED, MEAN_COLOUR, colours.EXACT), ("o", "-", "-"), strict=True
    )
    x_axis, y_axis = (Axis(label, (-plot.reach, plot.reach)) for label in plot.axis_labels)
    layers += _mark_legend(list(entries), size)
    return _plot_layers(plot.title, _encode_axes(x=x_axis, y=y_axis), layers, size, size)

"""Charts for labs and for figures in the browser, as Vega-Lite specifications in plain dictionaries.

Data that depends on a control goes into a chart's `datasets`. While the rest is unchanged (titles,
labels, the list of layers), the site reuses its Vega view and replaces only the data, which is much faster.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mazelib.maze.grid import Maze
from mazelib.rendering import colours, geometry

type Spec = dict[str, Any]

TEXT_COLOUR = "currentColor"  # the page's text colour, in the light theme or the dark
_TEXT_CONFIG = {
    "labelColor": TEXT_COLOUR,
    "titleColor": TEXT_COLOUR,
    "labelFontSize": 12,
    "titleFontSize": 12,
    "titleFontWeight": "normal",
}
CONFIG: Spec = {
    "background": "transparent",
    "view": {"stroke": None},
    "aria": False,  # the picture's summary is the text alternative
    "title": {"color": TEXT_COLOUR, "fontSize": 13},
    "axis": _TEXT_CONFIG
    | {"gridColor": colours.GREY, "gridOpacity": 0.2, "tickCount": 5, "labelSeparation": 4},
    "legend": _TEXT_CONFIG
    | {"orient": "bottom", "title": None, "columns": 2, "symbolOpacity": 1, "offset": 8},
    "text": {"color": TEXT_COLOUR},
}


@dataclass(frozen=True)
class Axis:
    """An axis. A `span` fixes its range, and data outside that range is clipped to it."""

    title: str
    span: tuple[float, float] | None = None
    log: bool = False
    ticks: tuple[float, ...] = ()


@dataclass(frozen=True)
class Layer:
    """A Vega-Lite mark, its columns of data, and the label that it has in the legend."""

    mark: Spec
    columns: dict[str, Any]
    label: str = ""
    colour: str | None = None
    encoding: Spec = field(default_factory=dict)


def mark_line(x: ArrayLike, y: ArrayLike, label: str = "", colour: str | None = None, **mark: Any) -> Layer:
    """Join the points in the order given. `mark` takes Vega-Lite properties such as `strokeDash=[5, 3]`."""
    return Layer(
        {"type": "line", "order": False, "strokeJoin": "round"} | mark, {"x": x, "y": y}, label, colour
    )


def mark_points(x: ArrayLike, y: ArrayLike, label: str = "", colour: str | None = None, **mark: Any) -> Layer:
    """Draw points. Each is an SVG element, so use at most a few hundred."""
    return Layer({"type": "point", "filled": True, "opacity": 1} | mark, {"x": x, "y": y}, label, colour)


def mark_band(
    x: ArrayLike, low: ArrayLike, high: ArrayLike, label: str = "", colour: str | None = None
) -> Layer:
    """Fill the area between the curves `low` and `high`."""
    return Layer({"type": "area", "opacity": 0.2}, {"x": x, "y": low, "y2": high}, label, colour)


def mark_segments(
    x: ArrayLike,
    y: ArrayLike,
    x2: ArrayLike,
    y2: ArrayLike,
    label: str = "",
    colour: str | None = None,
    **mark: Any,
) -> Layer:
    """Draw line segments from (x, y) to (x2, y2)."""
    return Layer(
        {"type": "rule", "strokeWidth": 2} | mark, {"x": x, "y": y, "x2": x2, "y2": y2}, label, colour
    )


def mark_tiles(
    x: ArrayLike, y: ArrayLike, x2: ArrayLike, y2: ArrayLike, intensity: ArrayLike, colour: str = colours.GOLD
) -> Layer:
    """Draw a heat map: rectangles whose opacity is proportional to `intensity`, from 0 to 1."""
    columns = {"x": x, "y": y, "x2": x2, "y2": y2, "opacity": 0.45 * np.clip(intensity, 0, 1)}
    return Layer({"type": "rect"}, columns, colour=colour)


def mark_labels(x: ArrayLike, y: ArrayLike, text: Sequence[str], **mark: Any) -> Layer:
    """Draw each item of `text` at (x, y)."""
    return Layer(
        {"type": "text", "fontSize": 12} | mark, {"x": x, "y": y, "text": list(text)}, colour=TEXT_COLOUR
    )


def plot_layers(title: str, x: Axis, y: Axis, *layers: Layer, width: int = 270, height: int = 200) -> Spec:
    """Plot `layers` on a pair of numeric axes. Layers with the same label share a colour."""
    axes = {name: encode_quantitative_axis(name, axis) for name, axis in (("x", x), ("y", y))}
    return build_spec(title, width, height, layers, axes, {"x": x, "y": y})


def plot_bars(
    title: str,
    x: str,
    y: Axis,
    names: Sequence[str],
    series: dict[str, ArrayLike],
    colours: Sequence[str] = colours.PALETTE,
    width: int = 270,
) -> Spec:
    """Plot grouped bars: one group per name, one bar per series. `x` is the title of the x axis."""
    has_multiple_series = len(series) > 1
    layers = [
        Layer(
            {"type": "bar"},
            {"x": list(names), "y": heights},
            label * has_multiple_series,
            colour,
            {"xOffset": {"datum": label}},
        )
        for (label, heights), colour in zip(series.items(), colours, strict=False)
    ]
    x_encoding = {
        "field": "x",
        "type": "nominal",
        "sort": None,
        "title": x,
        "axis": {"labelAngle": -45 * (len(names) > 7)},
    }
    return build_spec(
        title,
        width,
        200,
        layers,
        {"x": x_encoding, "y": encode_quantitative_axis("y", y) | {"stack": None}},
        {"y": y},
    )


def plot_maze(
    title: str,
    maze: Maze,
    pi: ArrayLike | None = None,
    values: ArrayLike | None = None,
    span: tuple[float, float] | None = None,
    size: int = 220,
    annotations: Sequence[Layer] | None = None,
) -> Spec:
    """Plot `maze` with arrows for `pi`, and cells shaded by `values` over `span` (default: their range).

    `annotations` are drawn under the arrows, instead of the values' text.
    """
    cell_size = size / max(maze.rows, maze.cols)  # pixels
    x, y = geometry.get_cell_centres(maze).T
    marks, font_size = maze.marks(), min(13.0, 0.5 * cell_size)

    def mark_cells(states: Any, intensity: ArrayLike, colour: str) -> Layer:
        return mark_tiles(
            x[states] - 0.5, y[states] - 0.5, x[states] + 0.5, y[states] + 0.5, intensity, colour
        )

    layers = [mark_cells(geometry.find_solid_cells(maze), 1, TEXT_COLOUR)]
    if values is None:
        layers += [
            mark_cells([s for s in marks if marks[s] == mark], 0.45, mark_colour)
            for mark, mark_colour in colours.MARK_COLOURS.items()
        ]
    else:
        V = geometry.validate_cell_array("values", maze, values)
        finite_values = V[np.isfinite(V)] if np.isfinite(V).any() else np.zeros(1)
        low, high = span or (finite_values.min(), finite_values.max())
        layers.append(mark_cells(slice(None), (V - low) / (high - low or 1), colours.GOLD))
        if cell_size >= 36 and annotations is None:
            text = geometry.format_cell_values(maze, V)
            layers.append(mark_labels(x + 0.46, y - 0.35, text, align="right", fontSize=10))
    layers += annotations or []
    layers.append(
        mark_labels(
            x[list(marks)] - 0.3,
            y[list(marks)] + 0.3,
            list(marks.values()),
            fontSize=font_size,
            fontWeight="bold",
        )
    )
    if pi is not None:
        x1, y1, x2, y2, probability, action = geometry.get_policy_arrows(maze, pi).T
        opacity, rotation = {"opacity": 0.3 + 0.7 * np.sqrt(probability)}, {"angle": 90 * action}
        shaft = {"type": "rule", "strokeWidth": max(1, cell_size / 20)}
        arrowhead = {"type": "point", "shape": "triangle-up", "filled": True, "size": (cell_size / 6) ** 2}
        x2, y2 = x1 + 0.8 * (x2 - x1), y1 + 0.8 * (y2 - y1)  # the head reaches beyond the shaft
        layers.append(Layer(shaft, {"x": x1, "y": y1, "x2": x2, "y2": y2} | opacity, colour=colours.SAMPLED))
        layers.append(Layer(arrowhead, {"x": x2, "y": y2} | opacity | rotation, colour=colours.SAMPLED))
    x1, y1, x2, y2 = geometry.get_wall_segments(maze).T
    layers.append(
        mark_segments(
            x1, y1, x2, y2, colour=TEXT_COLOUR, strokeWidth=min(2.5, cell_size / 8), strokeCap="round"
        )
    )
    axes = {
        name: {"field": name, "type": "quantitative", "axis": None, "scale": {"domain": domain}}
        for name, domain in (("x", [0, maze.cols]), ("y", [maze.rows, 0]))
    }
    return build_spec(title, round(cell_size * maze.cols), round(cell_size * maze.rows), layers, axes, {})


def concatenate_panels(panels: Sequence[Spec]) -> Spec:
    """Combine `panels` into one chart with inline data, two per row."""
    subcharts = [
        {key: panel[key] for key in ("title", "width", "height")}
        | {
            "layer": [
                layer | {"data": {"values": panel["datasets"][layer["data"]["name"]]}}
                for layer in panel["layer"]
            ]
        }
        for panel in panels
    ]
    scales = dict.fromkeys(("color", "xOffset"), "independent")
    return {"concat": subcharts, "columns": 2, "config": CONFIG, "resolve": {"scale": scales}}


def encode_quantitative_axis(name: str, axis: Axis) -> Spec:
    """Return the encoding of the channel `name`, which is "x" or "y"."""
    scale: Spec = {"type": "log" if axis.log else "linear", "nice": axis.span is None} | (
        {} if axis.log else {"zero": False}
    )
    axis_config: Spec = {"format": ",.10~g", "labelOverlap": "greedy"} | (
        {"tickCount": 3} if axis.log else {}
    )
    if axis.log and axis.span and axis.span[1] < 0:  # Vega leaves a negative log scale without labels
        scale |= {"type": "symlog", "constant": 1e-3, "zero": False}
        axis_config |= {
            "values": [-digit * 10**power for power in range(9) for digit in (1, 3)],
            "tickCount": 18,
        }
    if axis.ticks:
        axis_config |= {"values": list(axis.ticks), "tickCount": 100}  # a low count hides a log axis's labels
    return {"field": name, "type": "quantitative", "title": axis.title, "scale": scale, "axis": axis_config}


def build_spec(
    title: str, width: int, height: int, layers: Sequence[Layer], encoding: Spec, axes: dict[str, Axis]
) -> Spec:
    """Assemble a chart. `encoding` holds the layers' shared channels, and `axes` clips their data."""
    # Two invisible points set each axis's range. As data, a span can change without a new Vega view.
    span_layers = [
        Layer({"type": "point", "opacity": 0}, {name: axis.span}) for name, axis in axes.items() if axis.span
    ]
    label_colours: dict[str, str] = {}
    for layer in layers:
        if layer.label and layer.label not in label_colours:
            label_colours[layer.label] = (
                layer.colour or colours.PALETTE[len(label_colours) % len(colours.PALETTE)]
            )
    legend = {
        "scale": {"domain": list(label_colours), "range": list(label_colours.values())},
        "legend": {"symbolType": "circle"},
    }
    layer_specs, datasets = [], {}
    for i, layer in enumerate([*layers, *span_layers]):
        datasets[f"layer{i}"] = _to_records(layer.columns, axes)
        channels = {name: encoding.get(name, {"field": name}) for name in layer.columns} | layer.encoding
        for name in sorted(channels.keys() & {"opacity", "angle"}):
            channels[name] = {"field": name, "type": "quantitative", "scale": None}
        colour = (
            {"datum": layer.label} | legend if layer.label else {"value": layer.colour or colours.SAMPLED}
        )
        channels.setdefault("color", colour)
        layer_specs.append({"data": {"name": f"layer{i}"}, "mark": layer.mark, "encoding": channels})
    return {
        "title": title,
        "width": width,
        "height": height,
        "layer": layer_specs,
        "config": CONFIG,
        "datasets": datasets,
    }


def _to_records(columns: dict[str, Any], axes: dict[str, Axis]) -> list[Spec]:
    """Convert `columns` to JSON records, clipped to `axes`, dropping rows that cannot be drawn."""
    arrays = dict(zip(columns, np.broadcast_arrays(*map(np.atleast_1d, columns.values())), strict=True))
    is_drawable = np.ones(len(next(iter(arrays.values()))), bool)
    for name, array in arrays.items():
        if array.dtype.kind != "U":
            axis, array = axes.get(name.removesuffix("2")), array.astype(float)
            if axis and axis.span:
                array = array.clip(*axis.span)
            is_drawable &= np.isfinite(array)
            if axis and axis.log and not axis.span:  # a span, which may be negative, has done the clipping
                is_drawable &= array > 0
            arrays[name] = array
    return [
        dict(zip(arrays, row, strict=True))
        for row in zip(*(a[is_drawable].tolist() for a in arrays.values()), strict=True)
    ]

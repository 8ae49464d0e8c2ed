"""What each standard plot shows: data, labels and ranges. The two backends only draw these."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mazelib.core.validation import Floats
from mazelib.language import gettext
from mazelib.maze.grid import Maze
from mazelib.rendering import geometry
from mazelib.rendering.chart import Axis


@dataclass(frozen=True)
class Series:
    """Points (x, y), or a horizontal line at `y[0]` if `x` is None.

    `band` is `[(low, high), x]`, and `traces` is `[seed, x]`. `style` has the keywords of matplotlib's
    `Line2D`. With a `bar_width`, the points are drawn as bars.
    """

    x: Floats | None
    y: Floats
    label: str = ""
    style: Mapping[str, Any] = field(default_factory=dict)
    band: Floats | None = None
    traces: Floats | None = None
    bar_width: float = 0


@dataclass(frozen=True)
class CurvePlot:
    """Series on a pair of axes. With `x` and `y` None, the caller configures the axes and the legend."""

    series: Sequence[Series]
    x: Axis | None = None
    y: Axis | None = None
    title: str = ""

    @property
    def has_integer_x(self) -> bool:
        """Whether every x is an integer, so that the ticks should be too."""
        return all(np.all(series.x == series.x.round()) for series in self.series if series.x is not None)


@dataclass(frozen=True)
class BarPlot:
    """A group of bars for each name, with one bar from each series. `bar_labels` is `[series][name]`."""

    names: Sequence[str]
    series: Mapping[str, Floats]
    xlabel: str
    y: Axis
    title: str = ""
    colours: Sequence[str] = ()
    bar_labels: Sequence[Sequence[str]] = ()


@dataclass(frozen=True)
class HeatMapPlot:
    """`cells[row, column]`, with row 0 at the bottom. `style` has the keywords of matplotlib's `imshow`."""

    cells: Floats
    column_names: Sequence[str]
    row_names: Sequence[str]
    xlabel: str
    ylabel: str
    label: str
    style: Mapping[str, Any]


@dataclass(frozen=True)
class MazePlot:
    """A maze with optional arrows for `pi`, shading for `values`, and a line through the points `path`."""

    maze: Maze
    pi: Floats | None
    values: Floats | None
    path: Floats | None
    numbers: bool | None
    title: str
    labels: Mapping[int, str]

    @property
    def cell_size(self) -> float:
        """The side of a cell, in inches, when the maze is alone in a figure."""
        side = max(self.maze.rows, self.maze.cols)
        return min(1.0, (3.0 + side / 6) / side, 7.0 / side)

    @property
    def is_small(self) -> bool:
        """Whether the cells are large enough to hold text."""
        return max(self.maze.rows, self.maze.cols) <= 6

    @property
    def has_numbers(self) -> bool:
        """Whether each cell shows its state index."""
        return self.is_small if self.numbers is None else self.numbers

    @property
    def has_centred_values(self) -> bool:
        """Whether the value labels are in the cells' centres, which arrows or a path would occupy."""
        return self.pi is None and self.path is None

    @property
    def value_labels(self) -> list[str]:
        """The text of each cell's value, or an empty list if the plot shows none."""
        if self.values is None or not self.is_small:
            return []
        return geometry.format_cell_values(self.maze, self.values)


@dataclass(frozen=True)
class AuditPlot:
    """Sampled gradients `cloud[sample, (x, y)]`, and arrows to `mean` and `exact`, within ±`reach`."""

    cloud: Floats
    mean: Floats
    exact: Floats
    reach: float
    title: str

    @property
    def note(self) -> str:
        """The share of the samples that lie outside the axes, or an empty string if none does."""
        share = np.mean(abs(self.cloud).max(axis=1) > self.reach)
        return gettext("{share:.0%} out of view", share=max(share, 0.01)) if share else ""

    @property
    def axis_labels(self) -> tuple[str, str]:
        """The labels of the x and y axes."""
        return gettext("along the exact gradient"), gettext("across it")

    @property
    def legend_labels(self) -> tuple[str, str, str]:
        """The labels of the cloud, the mean and the exact gradient."""
        return gettext("samples"), gettext("their mean"), gettext("exact gradient")


type Plot = CurvePlot | BarPlot | HeatMapPlot | MazePlot | AuditPlot


@dataclass(frozen=True)
class Layout:
    """Plots in rows of `columns`, in a figure of `size` inches. A shared legend is above them all."""

    plots: Sequence[Plot]
    columns: int = 1
    size: tuple[float, float] | None = None
    width_ratios: Sequence[float] | None = None
    has_shared_legend: bool = False
    has_shared_y: bool = False

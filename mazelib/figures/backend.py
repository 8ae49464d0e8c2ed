"""Backend selection: matplotlib where it is installed, and Vega-Lite charts in the browser."""

from __future__ import annotations  # inspect.signature would evaluate the type-only imports

import importlib.util
from typing import TYPE_CHECKING, Any, cast

from mazelib.figures.chart_backend import ChartFigure, format_local_install_message
from mazelib.figures.descriptions import Layout

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def require_matplotlib(feature: str) -> None:
    """Raise `ModuleNotFoundError`, naming `feature`, unless matplotlib is installed."""
    if not _has_matplotlib():
        raise ModuleNotFoundError(format_local_install_message(feature), name="matplotlib")


def draw_layout(layout: Layout, ax: Axes | None = None) -> Figure:
    """Draw `layout` in a new figure, or its only plot on `ax`."""
    if ax is not None:
        require_matplotlib("ax=")
    if not _has_matplotlib():
        return cast("Figure", ChartFigure(layout))
    from mazelib.figures import matplotlib_backend

    return matplotlib_backend.draw_layout(layout, ax)


def canvas(
    columns: int = 1, rows: int = 1, size: tuple[float, float] | None = None, **options: Any
) -> tuple[Figure, Any]:
    """Return a figure and its axes, like `plt.subplots`. `size` is in inches; the page is 7.5 wide."""
    require_matplotlib("ml.figures.canvas")
    from mazelib.figures.matplotlib_backend.figure import create_figure

    return create_figure(columns, rows, size, **options)


def png(figure: Figure) -> bytes:
    """Encode the figure as PNG."""
    require_matplotlib("ml.figures.png")
    from mazelib.figures.matplotlib_backend.figure import encode_png

    return encode_png(figure)


def _has_matplotlib() -> bool:
    return importlib.util.find_spec("matplotlib") is not None

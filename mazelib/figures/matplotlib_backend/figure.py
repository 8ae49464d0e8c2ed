"""Empty figures in the course's style. They bypass pyplot, so no global state changes."""

import io
from typing import Any

from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure

from mazelib.figures.descriptions import Layout
from mazelib.figures.matplotlib_backend.korean_font import add_korean_fallback_font
from mazelib.rendering.colours import PALETTE

DPI = 144


class NotebookFigure(Figure):
    """A figure with a notebook display method."""

    plot_layout: Layout | None = None
    """The description of a standard plot, from which `ml.figures.panels` redraws it."""

    def draw(self, renderer: RendererBase) -> None:
        """Draw the figure, with a fallback font for Korean text."""
        add_korean_fallback_font(self)
        super().draw(renderer)

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        return {"image/png": encode_png(self)}

    def __repr__(self) -> str:
        return "<Figure>"


def create_figure(
    columns: int = 1, rows: int = 1, size: tuple[float, float] | None = None, **options: Any
) -> tuple[NotebookFigure, Any]:
    """Return a figure and its axes, as `ml.figures.canvas` documents."""
    figure = NotebookFigure(figsize=size or (6.0 if columns == 1 else 7.5, 3.2 * rows), layout="constrained")
    axes = figure.subplots(rows, columns, **options)
    for ax in figure.axes:
        ax.set_prop_cycle(color=PALETTE)
        ax.spines[["top", "right"]].set_visible(False)
        ax.grid(alpha=0.25, linewidth=0.6)
        ax.set_axisbelow(True)
    return figure, axes


def encode_png(figure: Figure) -> bytes:
    """Encode the figure as PNG."""
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=DPI, metadata={"Software": None})
    return buffer.getvalue()

"""An audit on matplotlib axes."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke

from mazelib.core.validation import Floats
from mazelib.figures.descriptions import AuditPlot
from mazelib.rendering.colours import EXACT, SAMPLED

MEAN_COLOUR = "#0a3069"  # a deeper blue than the samples, which it must stand out from


def draw_audit(ax: Axes, plot: AuditPlot) -> list[Line2D]:
    """Draw the cloud and the two arrows of `plot`, and return the handles of its legend."""
    ax.plot(*plot.cloud.T, ".", markersize=4, alpha=0.3, markeredgewidth=0, color=SAMPLED)
    # The exact arrow is wider, so that it stays visible under an equal mean.
    _draw_arrow(ax, plot.exact, EXACT, width=0.085, head=2.3)
    _draw_arrow(ax, plot.mean, MEAN_COLOUR, width=0.03, head=4.2)
    if plot.note:
        ax.text(0.98, 0.02, plot.note, ha="right", fontsize=8, transform=ax.transAxes)
    limits, (xlabel, ylabel) = (-plot.reach, plot.reach), plot.axis_labels
    ax.set(xlim=limits, ylim=limits, aspect="equal", xlabel=xlabel, ylabel=ylabel)
    ax.locator_params(nbins=4)
    ax.tick_params(labelsize=8)
    ax.set_title(plot.title, fontsize=10, parse_math=False)
    cloud_label, mean_label, exact_label = plot.legend_labels
    return [
        Line2D([], [], color=SAMPLED, marker=".", linestyle="", alpha=0.5, label=cloud_label),
        Line2D([], [], color=MEAN_COLOUR, linewidth=2, label=mean_label),
        Line2D([], [], color=EXACT, linewidth=5, label=exact_label),
    ]


def share_axis_labels(figure: Figure) -> None:
    """Replace the identical axis labels of the figure's panels with one pair."""
    figure.supxlabel(figure.axes[0].get_xlabel(), fontsize=10)
    figure.supylabel(figure.axes[0].get_ylabel(), fontsize=10)
    for ax in figure.axes:
        ax.set(xlabel="", ylabel="")


def _draw_arrow(ax: Axes, tip: Floats, colour: str, width: float, head: float) -> None:
    """`width` is in inches, so that a small panel's arrows are as bold. `head` is in widths."""
    shape: dict[str, Any] = {"width": width, "headwidth": head, "headlength": head, "headaxislength": head}
    arrow = ax.quiver(
        0, 0, *tip, color=colour, units="inches", angles="xy", scale_units="xy", scale=1, zorder=3, **shape
    )
    arrow.set_path_effects([withStroke(linewidth=1.4, foreground="white")])

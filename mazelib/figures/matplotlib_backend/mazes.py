"""A maze on matplotlib axes."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap, to_rgba

from mazelib.figures.descriptions import MazePlot
from mazelib.rendering import colours, geometry

VALUE_COLORMAP = LinearSegmentedColormap.from_list("value", ["#fffaf0", "#e8b84a"])


def draw_maze(ax: Axes, plot: MazePlot) -> None:
    """Draw the cells, labels, arrows, path and walls of `plot`."""
    maze, pi, values, cell = plot.maze, plot.pi, plot.values, plot.cell_size
    side = max(maze.rows, maze.cols)
    centres, extent = geometry.get_cell_centres(maze), (0, maze.cols, maze.rows, 0)
    font_size, corner = min(10.0, 36 * cell), 0.42 if plot.is_small else 0.33  # small cells have thick walls

    if values is not None:
        ax.imshow(values.reshape(maze.rows, -1), cmap=VALUE_COLORMAP, extent=extent, interpolation="nearest")
        for (x, y), text in zip(centres, plot.value_labels, strict=False):
            if plot.has_centred_values:
                ax.text(x, y, text, ha="center", va="center", fontsize=font_size)
            else:
                ax.text(x + 0.46, y + 0.46, text, ha="right", va="bottom", fontsize=0.8 * font_size)
    cell_colours = np.zeros((maze.n_states, 4))
    cell_colours[geometry.find_solid_cells(maze)] = to_rgba("#444444")
    cell_points = 72 * ax.bbox.width / ax.figure.dpi / maze.cols  # smaller in a row of panels
    for state, letter in maze.marks().items():
        cell_colours[state] = to_rgba(colours.MARK_COLOURS[letter], 0.25 if values is None else 0.0)
        if side <= 32 and cell_points >= 8:
            x, y = centres[state]
            ax.text(
                x - corner,
                y + corner + 0.02,
                letter,
                va="bottom",
                fontsize=min(font_size, 0.7 * cell_points),
                weight="bold",
            )
    ax.imshow(cell_colours.reshape(maze.rows, -1, 4), extent=extent, interpolation="nearest")
    if plot.has_numbers:
        number_colour = "#555555" if values is None else "#222222"
        for state, (x, y) in enumerate(centres):
            ax.text(x - 0.43, y - 0.42, str(state), va="top", fontsize=0.8 * font_size, color=number_colour)
    for state, text in plot.labels.items():
        x, y = centres[state]
        ax.text(x, y, text, ha="center", va="center", parse_math=False)

    if pi is not None:
        x, y, x2, y2, probability, _ = geometry.get_policy_arrows(maze, pi).T
        arrow_colours = np.tile(to_rgba(colours.SAMPLED), (len(x), 1))
        arrow_colours[:, 3] = 0.3 + 0.7 * probability.clip(0, 1) ** 0.5
        shape: dict[str, Any] = {"width": 0.05, "headwidth": 3.2, "headlength": 2.8, "headaxislength": 2.6}
        ax.quiver(
            x,
            y,
            x2 - x,
            y2 - y,
            color=arrow_colours,
            angles="xy",
            units="xy",
            scale_units="xy",
            scale=1,
            **shape,
        )
    if plot.path is not None:
        ax.plot(
            *plot.path.T,
            color=colours.EXACT,
            linewidth=min(8, 20 * cell),
            alpha=0.35,
            zorder=0.5,
        )
    # One line broken by NaN draws many times faster than a segment for each wall.
    wall_points = np.pad(geometry.get_wall_segments(maze), ((0, 0), (0, 2)), constant_values=np.nan).reshape(
        -1, 2
    )
    ax.add_collection(
        LineCollection([wall_points], colors="#222222", linewidths=min(2.5, 8 * cell), capstyle="round")
    )
    ax.set(xlim=(-0.05, maze.cols + 0.05), ylim=(maze.rows + 0.05, -0.05), aspect="equal")
    ax.set_title(plot.title, fontsize=10, parse_math=False)
    ax.set_axis_off()

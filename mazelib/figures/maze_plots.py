"""A maze, with a policy, values or a path drawn on it."""

from __future__ import annotations  # inspect.signature would evaluate the type-only imports

from collections.abc import Mapping
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from mazelib.core.validation import validate_integer
from mazelib.figures.backend import draw_layout
from mazelib.figures.descriptions import Layout, MazePlot
from mazelib.figures.layouts import compute_maze_grid_size
from mazelib.maze.grid import Maze
from mazelib.rendering import geometry

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def maze(
    maze: Maze,
    pi: ArrayLike | None = None,
    *,
    values: ArrayLike | None = None,
    path: ArrayLike | None = None,
    numbers: bool | None = None,
    title: str = "",
    labels: Mapping[int, str] | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Draw a maze. Arrows grow with `pi`; cells darken with `values`; `path` is a list of states.

    Small mazes show state `numbers`, and the values as text. `labels` maps states to text for their cells.
    """
    plot = describe_maze(maze, pi, title, values, path, numbers, labels)
    size = max(plot.cell_size * maze.cols, 2.0) + 0.2, plot.cell_size * maze.rows + (0.5 if title else 0.2)
    return draw_layout(Layout([plot], size=size), ax)


def mazes(layout: Maze, policies: Mapping[str, ArrayLike]) -> Figure:
    """One maze several times in a row, with a policy for each title."""
    if not policies:
        raise ValueError("policies must hold at least one policy")
    plots = [describe_maze(layout, pi, title) for title, pi in policies.items()]
    return draw_layout(Layout(plots, len(plots), compute_maze_grid_size(plots, len(plots))))


def describe_maze(
    maze: Maze,
    pi: ArrayLike | None,
    title: str,
    values: ArrayLike | None = None,
    path: ArrayLike | None = None,
    numbers: bool | None = None,
    labels: Mapping[int, str] | None = None,
) -> MazePlot:
    """Validate the arguments of `maze`, and return the plot's description."""
    if not isinstance(maze, Maze):
        raise ValueError(f"maze must be a Maze, not a {type(maze).__name__}")
    return MazePlot(
        maze,
        None if pi is None else geometry.validate_cell_array("pi", maze, pi, 4).copy(),
        None if values is None else geometry.validate_cell_array("values", maze, values).copy(),
        None if path is None else geometry.get_cell_centres(maze, path),
        numbers,
        str(title),
        {
            validate_integer("each key of labels", state, 0, maze.n_states - 1): str(text)
            for state, text in (labels or {}).items()
        },
    )

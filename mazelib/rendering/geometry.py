"""The coordinates of a maze's cells, walls and policy arrows.

A cell is a unit square. x runs right from the left wall, and y runs down from the top wall.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mazelib.core.validation import Floats, validate_array
from mazelib.maze.grid import LEFT, MOVES, UP, Maze


def get_cell_centres(maze: Maze, states: ArrayLike | None = None) -> Floats:
    """`[state, (x, y)]`: the centre of these cells, or of all."""
    row, col = np.divmod(np.arange(maze.n_states) if states is None else np.asarray(states, int), maze.cols)
    return np.stack([col + 0.5, row + 0.5], axis=-1)


def get_wall_segments(maze: Maze) -> Floats:
    """`[wall, (x, y, x2, y2)]`: every wall segment."""
    y, x = np.nonzero(~maze.doors[..., UP])
    horizontal = np.stack([x, y, x + 1, y], axis=1)
    y, x = np.nonzero(~maze.doors[..., LEFT])
    vertical = np.stack([x, y, x, y + 1], axis=1)
    outer_walls = [[0, maze.rows, maze.cols, maze.rows], [maze.cols, 0, maze.cols, maze.rows]]
    return np.concatenate([horizontal, vertical, outer_walls]).astype(float)


def get_policy_arrows(maze: Maze, pi: ArrayLike) -> Floats:
    """`[arrow, (x, y, x2, y2, probability, action)]`: one for each action with π ≥ 0.02."""
    table = validate_cell_array("pi", maze, pi, 4)[:, np.argsort(maze.headings)]
    state, action = np.nonzero(table >= 0.02)
    probability, direction = table[state, action], np.array(MOVES)[action, ::-1]
    tail = get_cell_centres(maze, state) + 0.05 * direction
    return np.column_stack([tail, tail + (0.1 + 0.3 * probability)[:, None] * direction, probability, action])


def find_solid_cells(maze: Maze) -> NDArray[np.bool_]:
    """`[state]`: whether the cell has no door."""
    return np.asarray(~maze.doors.any(axis=2)).ravel()


def format_cell_values(maze: Maze, values: Floats) -> list[str]:
    """Return each cell's value to three significant digits, or an empty string for a solid cell."""
    return [
        "" if is_solid else f"{value + 0:.3g}".replace("-", "−")
        for value, is_solid in zip(values, find_solid_cells(maze), strict=True)
    ]


def validate_cell_array(name: str, maze: Maze, value: ArrayLike, *row: int) -> Floats:
    """`value` as an array with a number, or a row of numbers, for each cell."""
    array = validate_array(name, value)
    if array.shape != (maze.n_states, *row):
        raise ValueError(f"{name} must have shape {(maze.n_states, *row)} for this maze, not {array.shape}")
    return array

"""Episode animations: an HTML player, or a GIF."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from mazelib.core.episode import Episode
from mazelib.core.validation import validate_float
from mazelib.figures.backend import require_matplotlib
from mazelib.figures.maze_plots import mazes
from mazelib.language import gettext
from mazelib.maze.grid import Maze
from mazelib.rendering.player import Player


def player(maze: Maze, walks: Episode | Mapping[str, Episode]) -> Player:
    """A player for one episode, or for several side by side under their titles."""
    return Player(maze, _get_episodes_by_title(walks))


def save_gif(maze: Maze, walks: Episode | Mapping[str, Episode], path: str | Path, fps: float = 5) -> int:
    """Write the walks as a GIF, and return its number of frames: one a step, thinned to 400 at most."""
    require_matplotlib("ml.figures.save_gif")
    from mazelib.figures.matplotlib_backend.gif import write_gif

    episodes, duration = _get_episodes_by_title(walks), 1000 / validate_float("fps", fps, 0.1, 50)
    figure = mazes(maze, dict.fromkeys(episodes, np.zeros((maze.n_states, 4))))
    return write_gif(figure, maze, episodes.values(), path, duration)


def _get_episodes_by_title(walks: Episode | Mapping[str, Episode]) -> Mapping[str, Episode]:
    if isinstance(walks, Episode):
        return {gettext("The walk"): walks}
    if not isinstance(walks, Mapping) or not walks:
        raise ValueError(
            "walks must be an episode, or a dictionary from titles to episodes; "
            "ml.Episode.from_history converts a list of [state, action] pairs"
        )
    return walks

"""Episodes as the frames of a GIF."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from mazelib.core.episode import Episode
from mazelib.maze.grid import Maze
from mazelib.rendering.player import get_trail_points

MAX_FRAMES = 400


def write_gif(
    figure: Figure, maze: Maze, episodes: Iterable[Episode], path: str | Path, duration: float
) -> int:
    """Animate one episode on each maze of `figure`, `duration` ms a frame. Return the number of frames."""
    agg_canvas = FigureCanvasAgg(figure)
    agg_canvas.draw()
    background = agg_canvas.copy_from_bbox(figure.bbox)
    marker_size = min(16, 64 / max(maze.rows, maze.cols))
    lines = [
        ax.plot([], [], "o-", linewidth=1, markersize=marker_size, markevery=[-1])[0] for ax in figure.axes
    ]
    trails = [get_trail_points(maze, episode) for episode in episodes]
    point_count, frames = max(map(len, trails)), []
    for t in np.linspace(1, point_count, min(point_count, MAX_FRAMES)).round().astype(int):
        agg_canvas.restore_region(background)
        for line, points in zip(lines, trails, strict=True):
            line.set_data(*points[:t].T)
            figure.draw_artist(line)
        frame = Image.fromarray(np.asarray(agg_canvas.buffer_rgba())).convert("RGB")
        frames.append(frame.quantize(64, Image.Quantize.FASTOCTREE))
    frames[0].save(path, "GIF", save_all=True, append_images=frames[1:], duration=duration, optimize=False)
    return len(frames)

"""Plots for notebooks and for the site's runnable cells.

Each function returns a figure, which is shown when it is a cell's last value. Sampled results are blue
and exact ones orange. With matplotlib installed, the figure is matplotlib's, and most functions take an
`ax` from `canvas`. The browser has no matplotlib, so there the same plots are Vega-Lite charts, and
`canvas`, `png`, `save_gif`, `ax=` and matplotlib's methods raise an error. `panels` works in both.

The colours are `SAMPLED` and `EXACT`; `BLUE`, `GREEN`, `PINK`, `GOLD` and `GREY`; and the tuple `PALETTE`.
"""

from mazelib.figures.animation import player, save_gif
from mazelib.figures.audit_plots import audit, audit_table, audits
from mazelib.figures.backend import canvas, png
from mazelib.figures.curve_plots import band, bars, curves, heat_map, learning_curve, run, sweep
from mazelib.figures.layouts import panels
from mazelib.figures.maze_plots import maze, mazes
from mazelib.figures.text import source, table
from mazelib.rendering.colours import BLUE, EXACT, GOLD, GREEN, GREY, PALETTE, PINK, SAMPLED

__all__ = [
    "BLUE",
    "EXACT",
    "GOLD",
    "GREEN",
    "GREY",
    "PALETTE",
    "PINK",
    "SAMPLED",
    "audit",
    "audit_table",
    "audits",
    "band",
    "bars",
    "canvas",
    "curves",
    "heat_map",
    "learning_curve",
    "maze",
    "mazes",
    "panels",
    "player",
    "png",
    "run",
    "save_gif",
    "source",
    "sweep",
    "table",
]

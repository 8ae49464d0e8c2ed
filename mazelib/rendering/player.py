"""Episodes as an HTML player. It needs NumPy alone, so the browser can use it too."""

import html
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import numpy as np

from mazelib.core.episode import Episode
from mazelib.core.validation import Floats
from mazelib.language import gettext
from mazelib.maze.grid import Maze
from mazelib.rendering import colours, geometry


@dataclass(frozen=True, repr=False)
class Player:
    """Episodes with a play button and a slider. It needs no server, and does not autoplay."""

    maze: Maze
    walks: Mapping[str, Episode]

    def __repr__(self) -> str:
        return "\n".join(f"{title}: {episode!r}" for title, episode in self.walks.items())

    def to_page_output(self) -> dict[str, Any]:
        """Return the player's geometry and text, from which both its HTML and the page's copy are filled."""
        maze = self.maze
        return {
            "type": "player",
            "viewBox": f"-.1 -.1 {maze.cols + 0.2} {maze.rows + 0.2}",
            "walls": "".join("M{:g} {:g}L{:g} {:g}".format(*w) for w in geometry.get_wall_segments(maze)),
            "marks": [
                {"letter": letter, "point": f"{state % maze.cols},{state // maze.cols}"}
                for state, letter in maze.marks().items()
            ],
            "walks": [self._describe_episode(title, episode) for title, episode in self.walks.items()],
        }

    def _repr_html_(self) -> str:
        return _render_html(self.to_page_output())

    def _describe_episode(self, title: str, episode: Episode) -> dict[str, Any]:
        fields = {"title": title, "n": len(episode)}
        caption = gettext("{title}: step <span>{t}</span> of {n}").split("<span>{t}</span>")
        return {
            "label": gettext("{title}: a walk of {n} steps through the maze", **fields),
            "caption": [part.format(**fields) for part in caption],
            "points": [f"{x:.2f},{y:.2f}" for x, y in get_trail_points(self.maze, episode)],
        }


def render_player_template() -> str:
    """Return the markup of an empty player, which the site's `MazePlayer.create` clones and fills."""
    marks = [{"letter": letter, "point": "0,0"} for letter in colours.MARK_COLOURS]
    walk = {"label": "", "caption": ["", ""], "points": ["0,0"]}
    player = _render_html({"viewBox": "0 0 1 1", "walls": "", "marks": marks, "walks": [walk]})
    return f'<template id="maze-player-template">{player}</template>'


def _render_html(output: dict[str, Any]) -> str:
    steps = max(len(walk["points"]) - 1 for walk in output["walks"])
    script = files(__package__).joinpath("player.js").read_text(encoding="utf-8")
    script = script.replace('"Play"', f'"{gettext("Play")}"').replace('"Pause"', f'"{gettext("Pause")}"')
    return (
        '<maze-walk style="display:block"><div '
        'style="display:flex;flex-wrap:wrap;gap:0 1.5em;justify-content:center">'
        + "".join(_render_figure(output, walk) for walk in output["walks"])
        + '</div><div style="display:flex;gap:1em;max-width:28em;margin:auto">'
        f'<button type="button" style="min-width:5em" disabled>{gettext("Play")}</button>'
        f'<input type="range" aria-label="{gettext("Step")}" '
        f'max="{steps}" value="{steps}" style="flex:1" disabled>'
        f'</div></maze-walk><script type="module">{script}</script>'
    )


def _render_figure(output: dict[str, Any], walk: dict[str, Any]) -> str:
    points = walk["points"]
    marks = "".join(
        f'<g transform="translate({mark["point"]})">'
        f'<rect width="1" height="1" fill="{colours.MARK_COLOURS[mark["letter"]]}" opacity=".25"/>'
        f'<text x=".08" y=".92" font-size=".2" fill="currentColor">{mark["letter"]}</text></g>'
        for mark in output["marks"]
    )
    caption = f"<span>{len(points) - 1}</span>".join(map(html.escape, walk["caption"]))
    return (
        '<figure style="margin:0 0 .5em;width:15em;text-align:center">'
        f'<svg viewBox="{output["viewBox"]}" role="img" aria-label="{html.escape(walk["label"])}">{marks}'
        f'<path d="{output["walls"]}" stroke="currentColor" stroke-width=".04" stroke-linecap="round"/>'
        f'<polyline points="{" ".join(points)}" fill="none" stroke="{colours.SAMPLED}" '
        'stroke-width=".02" stroke-linejoin="round"/>'
        f'<circle r=".14" fill="{colours.SAMPLED}" transform="translate({points[-1]})"/></svg>'
        f"<figcaption>{caption}</figcaption></figure>"
    )


def get_trail_points(maze: Maze, episode: Episode) -> Floats:
    """Return the episode's points, jittered so that repeated moves do not overlap."""
    t = np.arange(len(episode.states))
    jitter = (
        0.2
        * np.sqrt(t * 0.755 % 1)
        * min(1, len(episode) / 40)
        * np.array([np.cos(2.4 * t), np.sin(2.4 * t)])
    )
    return np.asarray(geometry.get_cell_centres(maze, episode.states) + jitter.T)

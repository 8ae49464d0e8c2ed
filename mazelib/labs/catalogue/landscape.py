"""Chapter 11: three ascent methods on the exact J of an MDP with two policy parameters.

In state 0 the agent continues with probability p, or terminates with reward 1. In state 1 it gets 4 with
probability q, or else 0. x and y are the log-odds of p and q, and J = 1 + p (4q − 1).
"""

from collections.abc import Iterator

import numpy as np

from mazelib.core.mdp import make_mdp
from mazelib.core.validation import Floats
from mazelib.labs.controls import Choice, Slider
from mazelib.labs.lab import lab
from mazelib.labs.picture import Picture
from mazelib.labs.seeds import SELECTED_SEED_WIDTH, mark_seeds, stream_runs_and_sweeps
from mazelib.language import gettext
from mazelib.methods import ActorCritic, NaturalGradient
from mazelib.rendering import chart, colours
from mazelib.training import Training

WIN_REWARD, UPDATE_COUNT, AXIS_LIMIT = 4.0, 300, 8.0
MDP = make_mdp([[1, 0], [0, 0]], reward=[[0.0, 1.0], [WIN_REWARD, 0.0]], terminal=[[0, 1], [1, 1]])
CONTOUR_LEVELS = (0.5, 0.9, 1.1, 2.0, 3.0, 3.9)
INITIAL_X = -1.0
SEED_COUNT, PLATEAU_LEVEL = 20, 1.1
BAND_UPDATES = np.array([1, 2, 3, 5, 7, 10, 14, 20, 30, 45, 65, 100, 140, 200, UPDATE_COUNT])


def compute_sigmoid(z: Floats) -> Floats:
    """Return (p, q) for (x, y), by a form of the logistic function that cannot overflow."""
    return np.exp(-np.logaddexp(0, -z))


def compute_objective(path: Floats) -> Floats:
    """Return J at each point of `path[…, (x, y)]`."""
    p, q = np.moveaxis(compute_sigmoid(path), -1, 0)
    return np.asarray(1 + p * (WIN_REWARD * q - 1))


def compute_exact_paths(start: Floats, eta: float, entropy: float) -> Floats:
    """Return `[method, update, (x, y)]` for the plain gradient, entropy bonus and natural gradient."""
    paths = np.empty((3, UPDATE_COUNT + 1, 2))
    paths[:, 0] = start
    for k in range(UPDATE_COUNT):
        z = paths[:, k]
        p, q = compute_sigmoid(z).T
        natural = np.column_stack([WIN_REWARD * q - 1, np.full(3, WIN_REWARD)])
        fisher = np.column_stack([p * (1 - p), p * q * (1 - q)])
        directions = [fisher[0] * natural[0], fisher[1] * (natural[1] - entropy * z[1]), natural[2]]
        paths[:, k + 1] = z + eta * np.array(directions)
    return paths


def create_trainings(start: Floats, eta: float, entropy: float, seed: int) -> list[Training]:
    """Return the sampled counterparts of `compute_exact_paths`, with one episode per update."""
    # θ has two entries per state. A gradient step moves both, so their difference moves twice as far.
    methods = (
        (ActorCritic(lam=1), eta / 2),
        (ActorCritic(lam=1, entropy=entropy), eta / 2),
        (NaturalGradient(lam=1), eta),
    )
    theta = np.column_stack([start, np.zeros(2)])
    return [
        Training(MDP, method, 1.0, step_size, UPDATE_COUNT, seed, theta=theta, snapshots=UPDATE_COUNT)
        for method, step_size in methods
    ]


def convert_to_log_odds(thetas: Floats) -> Floats:
    """Return `[…, (x, y)]` for `[…, state, action]` logits."""
    return thetas[..., 0] - thetas[..., 1]


def compute_contour(level: float) -> Floats:
    """Return `[point, (x, y)]`: the contour J = `level` within the axis limits, by increasing x."""
    # Points spaced evenly in x miss the steep end of the line, and those spaced in y the flat end.
    grid = compute_sigmoid(np.linspace(-AXIS_LIMIT, AXIS_LIMIT, 64))
    p = np.concatenate([grid, (level - 1) / (WIN_REWARD * grid - 1)])
    points = np.column_stack([p, (1 + (level - 1) / p) / WIN_REWARD])[np.argsort(p)]
    inside = points[((points >= grid[0] - 1e-12) & (points <= grid[-1] + 1e-12)).all(axis=1)]
    return np.asarray(np.log(inside / (1 - inside)))


def clip_path(path: Floats) -> Floats:
    """Truncate `path` where it first crosses an axis limit."""
    outside = np.flatnonzero((abs(path) > AXIS_LIMIT).any(axis=1))
    if outside.size == 0:
        return path
    last_inside, first_outside = path[outside[0] - 1 : outside[0] + 1]
    exceeds_limit = abs(first_outside) > AXIS_LIMIT
    fraction = (
        (AXIS_LIMIT * np.sign(first_outside) - last_inside)[exceeds_limit]
        / (first_outside - last_inside)[exceeds_limit]
    ).min()
    return np.vstack([path[: outside[0]], last_inside + fraction * (first_outside - last_inside)])


def build_contour_layers() -> list[chart.Layer]:
    """Build the contour lines, each labelled with its level at the right end."""
    lines = [compute_contour(level) for level in CONTOUR_LEVELS]
    ends = np.array([line[-1] for line in lines])
    # The lines on either side of J = 1 nearly meet there, so one label goes below its line.
    offsets = np.where(np.array(CONTOUR_LEVELS) < 1, -0.45, 0.45)
    return [
        *(chart.mark_line(line[:, 0], line[:, 1], colour=colours.GREY, strokeWidth=1) for line in lines),
        chart.mark_labels(
            AXIS_LIMIT,
            ends[:, 1] + offsets,
            [f"{level:g}" for level in CONTOUR_LEVELS],
            align="right",
            fontSize=10,
        ),
    ]


@lab(
    "Paths over the landscape",
    eta=Slider("Step size η", 0.1, 100, 1.0, step=0.1, log=True),
    entropy=Slider("Entropy weight c", 0, 4, 0.5, step=0.1),
    y=Slider("First y", -6, 2, -3.0, step=0.25),
    gradients=Choice("Gradients", ["exact", "sampled"]),
    seed=Slider("Seed, if sampled", 0, 99, 0, disabled_when={"gradients": ["exact"]}),
)
def landscape(eta: float, entropy: float, y: float, gradients: str, seed: int) -> Iterator[Picture]:
    start = np.array([INITIAL_X, y])
    if gradients == "exact":
        yield _plot_paths(list(compute_exact_paths(start, eta, entropy)), [])
        return
    trainings = create_trainings(start, eta, entropy, seed)
    for runs, sweeps in stream_runs_and_sweeps(*trainings, seed_count=SEED_COUNT):
        seed_paths = [convert_to_log_odds(sweep.thetas[:, BAND_UPDATES]) for sweep in sweeps]
        yield _plot_paths(
            [convert_to_log_odds(run.thetas) for run in runs], list(map(compute_objective, seed_paths))
        )


def _plot_paths(paths: list[Floats], seed_objectives: list[Floats]) -> Picture:
    """Plot each method's path. `seed_objectives` is J as `[method][seed, band update]`, or empty if exact."""
    objectives = [compute_objective(path) for path in paths]
    styles = (
        (gettext("plain gradient"), colours.BLUE, [1, 0]),
        (gettext("entropy bonus"), colours.GREEN, [6, 3]),
        (gettext("natural gradient"), colours.PINK, [2, 2]),
    )
    path_layers, curve_layers = [], []
    for path, J, (label, colour, dash) in zip(paths, objectives, styles, strict=True):
        visible_x, visible_y = clip_path(path).T
        path_layers += [
            chart.mark_line(visible_x, visible_y, label, colour, strokeDash=dash, strokeWidth=2.5),
            chart.mark_points(visible_x[-1], visible_y[-1], label, colour, size=50),
        ]
        line_style: chart.Spec = (
            {"strokeWidth": SELECTED_SEED_WIDTH} if seed_objectives else {"strokeDash": dash}
        )
        curve_layers.append(chart.mark_line(np.arange(1, len(J)), J[1:], label, colour, **line_style))
    for curves, (label, colour, dash) in zip(seed_objectives, styles, strict=False):
        curve_layers += mark_seeds(BAND_UPDATES, curves, label, colour, strokeDash=dash)
    contour_panel = chart.plot_layers(
        gettext("Contours of J"),
        chart.Axis(gettext("x: preference for going on"), (-AXIS_LIMIT, AXIS_LIMIT)),
        chart.Axis(gettext("y: preference for the prize"), (-AXIS_LIMIT, AXIS_LIMIT)),
        *build_contour_layers(),
        *path_layers,
        chart.mark_points(paths[0][0, 0], paths[0][0, 1], colour=chart.TEXT_COLOUR, size=40),
        height=260,
    )
    objective_panel = chart.plot_layers(
        gettext("Height"),
        chart.Axis(gettext("update (log scale)"), (1, UPDATE_COUNT), log=True),
        chart.Axis(gettext("exact J"), (0, WIN_REWARD)),
        *curve_layers,
        height=260,
    )
    summary = gettext(
        "After {updates} updates, J is {plain:.2f} by the plain gradient, {bonus:.2f} with the entropy "
        "bonus, and {natural:.2f} by the natural gradient. Quitting earns 1, and the prize is 4.",
        updates=min(map(len, paths)) - 1,
        plain=objectives[0][-1],
        bonus=objectives[1][-1],
        natural=objectives[2][-1],
    )
    if seed_objectives and len(seed_objectives[0]):
        plain, bonus, natural = (
            np.count_nonzero(curves[:, -1] < PLATEAU_LEVEL) for curves in seed_objectives
        )
        summary += " " + gettext(
            "Of {seeds} seeds, {plain}, {bonus} and {natural} respectively ended below J = {level:g}.",
            seeds=len(seed_objectives[0]),
            plain=plain,
            bonus=bonus,
            natural=natural,
            level=PLATEAU_LEVEL,
        )
    return Picture([contour_panel, objective_panel], summary)

"""Chapter 19: exact gradient ascent on the gain k of a one-dimensional linear-quadratic regulator."""

import functools
import math
from collections.abc import Iterator

import numpy as np

from mazelib.core.validation import Floats
from mazelib.labs.controls import Slider
from mazelib.labs.lab import lab
from mazelib.labs.picture import Picture
from mazelib.language import gettext
from mazelib.rendering import chart, colours
from mazelib.worlds.lqr import LQR

ROOM = LQR(1, 1, 1, 1, gamma=0.9, start=1)
STABLE_RADIUS = 1 / math.sqrt(ROOM.gamma)  # k is stable if |1 − k| is less than this
UPDATE_COUNT, STEP_COUNT = 30, 20
GAIN_SPAN, OBJECTIVE_SPAN, STATE_SPAN = (-0.5, 2.5), (-300.0, -1.0), (-4.0, 4.0)
CURVE_GAINS = 1 + STABLE_RADIUS * np.cos(np.linspace(np.pi, 0, 61))  # denser where J is steep


@functools.lru_cache(maxsize=1)  # the initial gain and the step size do not affect it
def compute_objective_curve(sigma: float) -> list[float]:
    """Return J at each of `CURVE_GAINS`."""
    return [ROOM.compute_objective(gain, sigma) for gain in CURVE_GAINS]


def run_gradient_ascent(gain: float, sigma: float, eta: float) -> tuple[Floats, Floats]:
    """Return the gain and J before each update and after the last. Stop at an unstable gain."""
    gains, objectives = [gain], [ROOM.compute_objective(gain, sigma)]
    while len(gains) <= UPDATE_COUNT and objectives[-1] > -math.inf:
        gains.append(gains[-1] + eta * ROOM.compute_gradient(gains[-1], sigma)[0].item())
        objectives.append(ROOM.compute_objective(gains[-1], sigma))
    return np.array(gains), np.array(objectives)


def sample_states(gain: float, sigma: float) -> Floats:
    """Return one episode's states. Every call uses the same noise, so that two gains can be compared."""
    states = [ROOM.start.item()]
    for noise in np.random.default_rng(0).standard_normal(STEP_COUNT):
        states.append(float(np.clip((1 - gain) * states[-1] + sigma * noise, -1e100, 1e100)))
    return np.array(states)


@lab(
    "Climbing the gain",
    gain=Slider("Initial gain k", -0.3, 2.3, 0.1, step=0.05),
    sigma=Slider("Action noise σ", 0, 1.5, 0.5, step=0.05),
    eta=Slider("Step size η", 0.001, 0.3, 0.01, step=0.05, log=True),
)
def gain(gain: float, sigma: float, eta: float) -> Iterator[Picture]:
    gains, objectives = run_gradient_ascent(gain, sigma, eta)
    best_gain = ROOM.compute_optimal_gain().item()
    best_objective = ROOM.compute_objective(best_gain, sigma)
    unstable_intervals = (GAIN_SPAN[0], 1 - STABLE_RADIUS), (1 + STABLE_RADIUS, GAIN_SPAN[1])
    landscape_panel = chart.plot_layers(
        gettext("Gradient ascent on k"),
        chart.Axis(gettext("gain k"), GAIN_SPAN),
        chart.Axis(gettext("exact J"), OBJECTIVE_SPAN, log=True),
        *(
            chart.mark_band(interval, *OBJECTIVE_SPAN, gettext("unstable: J = −∞"), colours.GREY)
            for interval in unstable_intervals
        ),
        chart.mark_line(CURVE_GAINS, compute_objective_curve(sigma), gettext("exact J"), colours.EXACT),
        chart.mark_line(gains, objectives, colour=colours.GREY, strokeWidth=1),
        chart.mark_points(gains, objectives, colour=colours.GREY, size=15),
        chart.mark_points(gains[0], objectives[0], gettext("initial gain"), colours.PINK, size=70),
        chart.mark_points(gains[-1], objectives[-1], gettext("final gain"), colours.BLUE, size=70),
    )
    steps = np.arange(STEP_COUNT + 1)
    episode_panel = chart.plot_layers(
        gettext("One episode with each gain"),
        chart.Axis(gettext("time step t"), (0, STEP_COUNT)),
        chart.Axis(gettext("position s"), STATE_SPAN),
        chart.mark_line(
            steps, sample_states(gain, sigma), gettext("initial gain"), colours.PINK, strokeDash=[5, 3]
        ),
        chart.mark_line(steps, sample_states(gains[-1], sigma), gettext("final gain"), colours.BLUE),
    )
    if len(gains) == 1:
        result = gettext("The initial gain is unstable: J = −∞, and there is no gradient to follow.")
    elif objectives[-1] == -math.inf:
        result = gettext(
            "Update {update} jumps to the unstable gain {gain:.2f}, where J = −∞.",
            update=len(gains) - 1,
            gain=gains[-1],
        )
    else:
        result = gettext(
            "After {updates} updates the gain is {gain:.2f}, and J is {objective:.2f}.",
            updates=UPDATE_COUNT,
            gain=gains[-1],
            objective=objectives[-1],
        )
    optimum = gettext(
        "The best gain is {gain:.2f}, with J = {objective:.2f}.", gain=best_gain, objective=best_objective
    )
    yield Picture([landscape_panel, episode_panel], f"{result} {optimum}".replace("-", "−"))

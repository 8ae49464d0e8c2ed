"""Chapter 5: entropy, cross-entropy and KL divergence of two distributions over three actions."""

from collections.abc import Iterator

import numpy as np

from mazelib.core import information
from mazelib.labs.controls import Slider
from mazelib.labs.lab import lab
from mazelib.labs.picture import Picture
from mazelib.language import gettext
from mazelib.rendering import chart, colours

Y_MAX = 3.5  # nats: above log 21, the largest finite value that the sliders can reach


@lab(
    "Move P and Q",
    p_left=Slider("P: weight of left", 0, 10, 7),
    p_middle=Slider("P: weight of middle", 0, 10, 2),
    p_right=Slider("P: weight of right", 0, 10, 1),
    q_left=Slider("Q: weight of left", 0, 10, 2),
    q_middle=Slider("Q: weight of middle", 0, 10, 5),
    q_right=Slider("Q: weight of right", 0, 10, 3),
)
def kl(
    p_left: int, p_middle: int, p_right: int, q_left: int, q_middle: int, q_right: int
) -> Iterator[Picture]:
    weights = np.array([[p_left, p_middle, p_right], [q_left, q_middle, q_right]])
    is_all_zero = ~weights.any(axis=1)
    weights[is_all_zero] = 1
    P, Q = weights / weights.sum(axis=1, keepdims=True)
    quantities = {
        "H(P)": information.entropy(P),
        "KL(P‖Q)": information.kl(P, Q),
        "H(P,Q)": information.cross_entropy(P, Q),
        "KL(Q‖P)": information.kl(Q, P),
    }
    panels = [
        chart.plot_bars(
            gettext("The two distributions"),
            gettext("action"),
            chart.Axis(gettext("probability"), (0, 1)),
            [gettext("left"), gettext("middle"), gettext("right")],
            {gettext("P, the truth"): P, gettext("Q, the model"): Q},
            (colours.GREEN, colours.PINK),
        ),
        chart.plot_bars(
            "H(P) + KL(P‖Q) = H(P,Q)",
            gettext("quantity"),
            chart.Axis(gettext("nats (∞ reaches the top)"), (0, Y_MAX)),
            list(quantities),
            {gettext("exact"): list(quantities.values())},
            (colours.EXACT,),
        ),
    ]
    summary = ", ".join(f"{name} = {value:.3f}" for name, value in quantities.items()).replace("inf", "∞")
    notes = [
        gettext("All of {name}'s weights are 0, so they count as equal.", name=name)
        for name in np.array(["P", "Q"])[is_all_zero]
    ]
    yield Picture(panels, " ".join([gettext("In nats: {values}.", values=summary), *notes]))

"""The lab of chapter 15, and the chapter's claims about it."""

import re

import numpy as np
import pytest

import mazelib as ml
from tests.labs.panels import assert_shows_seeds, get_column


def get_results(**settings):
    """Return one run's training pass@1, held-out pass@1 and pass@64 before and after RL, and the entropy."""
    return [float(number) for number in re.findall(r"\d\.\d\d", ml.labs.get("tokens")(**settings).summary)][
        :6
    ]


def test_no_warm_start_begins_at_the_uniform_pass_rate():
    _, before, after, *_ = get_results(warm_start_steps=0)
    assert before == pytest.approx(0.04, abs=0.011) and after > 0.3


def get_medians(**settings):
    """Return the medians of `get_results` over the lab's ten seeds."""
    return np.median([get_results(**settings, seed=seed) for seed in range(10)], axis=0)


@pytest.mark.slow
def test_predictions_hold_for_the_median():
    default, single = get_medians(), get_medians(prompt_count=1)
    penalised, imitated = get_medians(prompt_count=1, kappa=0.2), get_medians(warm_start_steps=100)
    assert single[0] > 0.98 and single[4] < single[3]
    assert penalised[5] > single[5] and penalised[4] > single[4] and 0.9 < penalised[0] < single[0]
    assert imitated[1] > default[1] and imitated[3] < default[3]


def test_band_holds_the_runs_that_the_seed_slider_selects():
    panels = [ml.labs.get("tokens")(prompt_count=3, seed=seed).panels[0] for seed in (*range(10), 57)]
    for panel in panels[0], panels[-1]:
        assert_shows_seeds(panel, 3, [get_column(other, 5) for other in panels[:10]])

import itertools
import math

import numpy as np
import pytest

import mazelib as ml
from tests.labs.panels import assert_shows_seeds, get_column


def test_exact_update_matches_group_enumeration():
    picture = ml.labs.get("group-size")(group=5, chance=0.4)
    outcomes, expected = [(10, 0.5, 0.2), (0, 0.5, 0.3), (1, -0.5, 0.5)], 0.0
    for group in itertools.product(outcomes, repeat=5):
        G, score, probabilities = np.array(group).T
        expected += probabilities.prod() * np.mean((G - G.mean()) / (G.std() or 1) * score)
    assert get_column(picture.panels[0], 1)[3] == pytest.approx(expected)
    # An update is at most 1/2 in size, which bounds the standard error of 1,600 of them.
    assert abs(get_column(picture.panels[0], 2)[0] - expected) < 4 * 0.5 / math.sqrt(1600)


def test_mean_update_changes_sign_between_group_sizes_four_and_eight():
    curve = get_column(ml.labs.get("group-size")().panels[0], 1)
    assert curve[0:5:2] == pytest.approx([-0.100, -0.092, 0.007], abs=5e-4)


def test_prompt_weights_match_closed_forms_for_smallest_and_largest_groups():
    pairs, large = (ml.labs.get("group-size")(group=n) for n in (2, 64))
    assert get_column(pairs.panels[2], 1) == pytest.approx([1] * 99)
    assert get_column(pairs.panels[3], 0)[49] == pytest.approx(0.5)
    assert get_column(large.panels[2], 1)[19] == pytest.approx(0.5 / math.sqrt(0.2 * 0.8), rel=0.01)


def test_grpo_band_and_count_match_sweep():
    picture = ml.labs.get("group-size")(group=8)
    bandit = ml.make_mdp(np.zeros((1, 2, 2)), [[[10, 0], [1, 1]]], terminal=True, probability=[0.3, 0.7])
    sweep = ml.sweep(bandit, ml.GRPO(8), eta=0.3, seeds=50, episodes=1600, snapshots=50)
    assert_shows_seeds(picture.panels[1], 3, sweep.policies[..., 0, 0])
    count = (sweep.policy[:, 0, 0] > 0.5).sum()
    assert 10 < count < 40 and f"and {count} under GRPO" in picture.summary

import pytest

import mazelib as ml
from tests.labs.panels import assert_shows_seeds, get_column


def test_optimal_goal_probability_matches_reference_values():
    lake, slippery_values = ml.labs.get("lake"), {"rewards": "1 at the goal", "slip": 0.67}
    for values, expected in (
        ({"cost": 3}, 0),
        ({"cost": 4}, 1),
        (slippery_values, 0.119),
        (slippery_values | {"walls": "there to bump into"}, 0.824),
    ):
        optimum = get_column(next(lake.pictures(**values)).panels[2], 3)[0]
        assert optimum == pytest.approx(expected, abs=0.003)  # the known values are for a slip of 2/3


def test_band_and_count_match_sweep():
    picture = ml.labs.get("lake")(cost=30, seed=70)
    mdp = ml.parse("SFFF\nFHFH\nFFFH\nHFFG").mdp(-1, 0, 0.99, hole_reward=-30)
    probabilities = ml.exact.goal_probability(mdp, ml.sweep(mdp, ml.PPO(), seeds=50, snapshots=25).policies)
    assert_shows_seeds(picture.panels[2], 0, probabilities)
    crossing_count = (probabilities[:, -1] > 0.5).sum()
    assert 0 < crossing_count < 50 and f"and {crossing_count} ended above" in picture.summary

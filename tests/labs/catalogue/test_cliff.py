import numpy as np

import mazelib as ml
from mazelib.labs.catalogue import cliff
from tests.labs.panels import assert_shows_seeds


def test_q_learning_greedy_policy_takes_shortest_path():
    assert "Q-learning's greedy policy takes 13 steps" in ml.labs.get("cliff")(eta=0.5).summary


def test_route_mask_matches_greedy_rollout():
    run = ml.train(cliff.MDP, ml.QLearning(), episodes=0, theta=cliff.OPTIMAL_Q)
    assert np.flatnonzero(cliff.compute_route_mask(run)).tolist() == [*range(24, 36), 36, 47]


def test_non_terminating_greedy_policy_is_reported_as_stuck():
    always_left = np.tile([0.0, 0, 0, 1], (cliff.MDP.n_states, 1))
    run = ml.train(cliff.MDP, ml.Sarsa(0.01), episodes=0, theta=always_left)
    assert (
        cliff.format_result("Sarsa", run)
        == "Sarsa's greedy policy gets stuck; exploring, its exact J is below −1,000."
    )


def test_bands_and_stuck_counts_match_sweeps():
    picture, stuck_counts = ml.labs.get("cliff")(eta=1.0, episodes=200), []
    for band_index, method in ((0, ml.Sarsa(0.1)), (3, ml.QLearning(0.1))):
        sweep = ml.sweep(cliff.MDP, method, eta=1, seeds=12, episodes=200)
        block_means = sweep.returns.reshape(12, 20, 10).mean(axis=2)
        assert_shows_seeds(picture.panels[2], band_index, block_means, low=-150)
        stuck_counts.append(np.isinf(ml.exact.expected_steps(cliff.MDP, sweep.policy)).sum())
    assert stuck_counts[0] > stuck_counts[1]
    assert "{} got stuck under Sarsa and {} under".format(*stuck_counts) in picture.summary

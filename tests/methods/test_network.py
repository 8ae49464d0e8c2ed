import numpy as np
import pytest

import mazelib as ml
from mazelib.methods.network import Network, NetworkReinforce, coordinates


@pytest.fixture
def network(classic):
    network = Network(coordinates(classic), hidden=3)
    network.w += 0.3 * np.random.default_rng(1).standard_normal(network.w.size)
    return network


def test_coordinates_keep_rows_and_columns_apart():
    assert coordinates(ml.generate(2, 3)).tolist() == [[row, col] for row in (-1, 1) for col in (-1, 0, 1)]


def test_backward_matches_finite_differences(mdp, network):
    gradient, w = network.backward(ml.exact.gradient(mdp, network.logits())), network.w

    def compute_objective(weights):
        network.w = weights
        return ml.exact.objective(mdp, ml.policy_of(mdp, network.logits()))

    differences = [
        (compute_objective(w + delta) - compute_objective(w - delta)) / 2e-6
        for delta in 1e-6 * np.eye(w.size)
    ]
    assert gradient == pytest.approx(differences, rel=1e-5, abs=1e-6)


def test_the_loop_steps_the_weights_along_reinforces_gradient(classic, network):
    mdp, first, rng = classic.mdp(0, 1, 0.9), network.w.copy(), np.random.default_rng(3)
    run = ml.train(mdp, NetworkReinforce(network), 2.0, 0.05, episodes=10, seed=3)
    assert np.array_equal(network.w, first)
    for _ in range(10):
        theta = network.logits() * mdp.allowed
        episode = ml.rollout(mdp, ml.policy_of(mdp, theta, 2.0), rng)
        network.w += 0.05 * network.backward(
            ml.replay(mdp, theta, ml.Reinforce(), [episode], 2.0, 1).theta - theta
        )
    assert run.theta == pytest.approx(network.logits() * mdp.allowed)
    assert run.trained_method.network.w == pytest.approx(network.w)


def test_theta_must_match_the_network(mdp, network):
    method = NetworkReinforce(network)
    explicit = ml.train(mdp, method, eta=1e-4, episodes=3, theta=network.logits())
    assert np.array_equal(explicit.theta, ml.train(mdp, method, eta=1e-4, episodes=3).theta)
    for theta in (np.zeros((9, 4)), "random"):
        with pytest.raises(ValueError, match="theta must equal the logits"):
            ml.train(mdp, method, theta=theta)


def test_network_learns_a_three_armed_bandit():
    bandit = ml.make_mdp([[0, 0, 0]], reward=[[0, 0, 1]], terminal=True)
    run = ml.train(bandit, NetworkReinforce(Network([[1.0]], n_actions=3)), episodes=300)
    assert run.policy[0, 2] > 0.9
    with pytest.raises(ValueError, match="n_actions=3"):
        ml.train(bandit, NetworkReinforce(Network([[1.0]])))


def test_invalid_argument_error_names_parameter(network):
    with pytest.raises(ValueError, match="features"):
        Network([1, 2])
    with pytest.raises(ValueError, match="hidden"):
        Network([[1, 2]], hidden=0)
    with pytest.raises(ValueError, match="network"):
        ml.train(ml.generate(2, 2).mdp(), NetworkReinforce(network))


def test_the_lab_shows_the_librarys_runs(classic):
    mdp = classic.mdp(0, 1, 0.95)
    picture = ml.labs.get("network")(maze="classic", hidden=5, eta=0.02, table_eta=0.3, seed=2)
    methods = (NetworkReinforce(Network(coordinates(classic), 5, 2)), 0.02), (ml.Reinforce(), 0.3)
    for i, (method, eta) in enumerate(methods):
        run = ml.train(mdp, method, eta=eta, episodes=200, seed=2, snapshots=20)
        curve = [row["y"] for row in picture.panels[1]["datasets"][f"layer{3 * i + 2}"]]
        assert curve == pytest.approx(ml.exact.objective(mdp, run.policies))

"""The batched training of chapter 15's lab, against the library's exact gradients."""

import numpy as np
import pytest

import mazelib as ml
from mazelib.labs import route_training
from mazelib.labs.route_training import RouteTraining, build_route_tables
from mazelib.worlds.routes import compute_route_features, list_demonstrations

TASK = build_route_tables().task
FEATURES = compute_route_features(TASK)


def test_policy_and_pass_rates_match_the_task():
    training = RouteTraining([3, 4], 5, 10, 0.0)
    training.run_update()
    pi = ml.softmax(FEATURES @ training.weights[:, 1].T)
    assert training.get_policy(1) == pytest.approx(pi)
    assert training.compute_pass_rates()[1] == pytest.approx(TASK.compute_objective(pi, per_prompt=True))


def test_warm_start_ascends_the_log_probability_of_the_training_demonstrations():
    before, after = (RouteTraining([2], 15, step_count, 0.0) for step_count in (3, 4))
    (prompts,), weights = before.rl_prompts, np.zeros(TASK.rewards.shape)
    assert sorted([*prompts, *before.held_out_prompts[0]]) == list(range(30))
    weights[prompts, list_demonstrations(TASK)[prompts]] = 1 / 15
    expected = route_training.SUPERVISED_ETA * FEATURES.T @ TASK.sum_scores(before.get_policy(0), weights)
    assert pytest.approx(expected) == (after.weights - before.weights)[:, 0].T


@pytest.mark.parametrize("kappa", [0.0, 0.3])
def test_mean_update_is_the_gradient_of_the_penalised_objective(kappa, monkeypatch):
    training = RouteTraining([1], 3, 30, kappa)
    reference = training.get_policy(0)
    for _ in range(3):
        training.run_update()
    pi, task = training.get_policy(0), TASK.select_prompts(training.rl_prompts[0].tolist())
    gradient = task.compute_gradient(pi) - kappa * task.compute_kl_gradient(pi, reference)
    monkeypatch.setattr(training, "_update_policy", lambda: None)
    history = []
    for _ in range(1001):
        training.run_update()
        history.append(training.weights[:, 0].T)
    samples = np.diff(history, axis=0) / route_training.RL_ETA
    error = samples.mean(axis=0) - FEATURES.T @ gradient
    assert (abs(error) <= 4 * samples.std(axis=0) / np.sqrt(1000) + 1e-6).all()
    assert np.linalg.norm(error) < 0.1 * np.linalg.norm(FEATURES.T @ gradient)

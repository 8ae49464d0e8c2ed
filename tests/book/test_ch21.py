"""The numbers and empirical claims in the prose of chapter 21."""

import gymnasium as gym
import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import entropy

from examples import ppo_cartpole, ppo_pendulum

CHAPTER = "21-leaving-the-maze"
pytestmark = pytest.mark.slow

RETURN, ENTROPY, KL, CLIP_FRACTION, EXPLAINED_VARIANCE = range(5)


def get_median_log(notebook, name):
    """Return the median over seeds, in shape (diagnostic, iteration)."""
    return np.median(getattr(notebook["broken"], name), axis=0).T


def test_environment_rules(notebook):
    cartpole, pendulum = gym.make("CartPole-v1"), gym.make("Pendulum-v1")
    notebook.assert_quotes("more than {:.0f}°", np.degrees(cartpole.unwrapped.theta_threshold_radians))
    notebook.assert_quotes("truncated after {} steps", cartpole.spec.max_episode_steps)
    notebook.assert_quotes("an episode's {} steps", pendulum.spec.max_episode_steps)
    notebook.assert_quotes("from {:.0f} to {:.0f}", *pendulum.action_space.low, *pendulum.action_space.high)
    assert max(notebook["opening"].random_lengths) * cartpole.unwrapped.tau < 1.5


@pytest.mark.parametrize("name", ["reinforce_returns", "grpo_returns"])
def test_tabular_methods_pass_a_return_of_100(notebook, name):
    returns = np.array(getattr(notebook["grpo-run"], name))
    notebook.assert_quotes("within {} episodes", returns.shape[1])
    assert np.median(returns[:, -8:].mean(axis=1)) > 100


def test_trained_cart_keeps_the_pole_up(notebook):
    angles = notebook["ppo-run"].cartpole_rollout.next_observations[:, 2]
    assert np.degrees(abs(angles)).max() < 12


def test_healthy_run(notebook):
    log = get_median_log(notebook, "healthy_logs")
    assert log[ENTROPY, 0] == pytest.approx(np.log(2), abs=0.01)
    assert 0.3 < log[ENTROPY, -1] < 0.6
    assert 0.003 < np.median(log[KL]) < 0.03
    assert log[CLIP_FRACTION].max() < 0.5
    assert log[EXPLAINED_VARIANCE, -1] > 0.8


def test_large_step_size_collapses_the_policy(notebook):
    log = get_median_log(notebook, "logs_a")
    assert log[KL, 0] > 1
    assert log[[ENTROPY, KL], -1].max() < 0.001
    assert log[RETURN, -1] < log[RETURN, 0]
    assert log[EXPLAINED_VARIANCE, -1] > 0.8


def test_large_entropy_bonus_keeps_the_policy_near_uniform(notebook):
    log = get_median_log(notebook, "logs_b")
    assert log[ENTROPY].min() > 0.66
    assert log[RETURN, -1] < 60
    assert np.median(log[KL]) < 0.01


def test_large_entropy_bonus_keeps_entropy_high_at_a_larger_step_size(notebook):
    actor, _ = ppo_cartpole.train(gym.make("CartPole-v1"), iterations=8, eta=0.03, entropy_coef=3)
    logits, _ = ppo_cartpole.forward(actor, notebook["mistake"].rollout.observations)
    assert entropy(softmax(logits, axis=1), axis=1).mean() > 0.6


def test_frozen_critic_explains_nothing_while_the_actor_learns(notebook):
    log = get_median_log(notebook, "logs_c")
    assert not log[EXPLAINED_VARIANCE].any()
    assert log[RETURN, -1] > 100


def test_random_critic_scores_well_only_against_bootstrapped_targets(notebook):
    explained_variances = notebook["mistake"].explained_variances
    assert explained_variances[0] > 0.5
    assert explained_variances[1] == pytest.approx(0, abs=0.1)


def test_pendulum_swings_up_and_stays_upright(notebook):
    cell = notebook["pendulum-run"]
    assert np.mean(cell.pendulum_returns[:10]) < -1000
    assert np.mean(cell.pendulum_returns[-50:]) > -250
    cosines = notebook["pendulum-figure"].episodes[..., 0]
    assert cosines[0, 0] < 0
    assert cosines[:, 100:].min() > 0.9


def test_pendulum_defaults(notebook):
    defaults = ppo_pendulum.train.__kwdefaults__
    notebook.assert_quotes(
        "γ = {}, λ = {}, ε = {}", *map(defaults.get, ["gamma", "gae_lambda", "clip_range"])
    )
    notebook.assert_quotes("scale the rewards by {}", defaults["reward_scale"])

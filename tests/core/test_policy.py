import numpy as np
import pytest
import scipy.special
from numpy.testing import assert_allclose

import mazelib as ml
from mazelib.core import jit, policy


@pytest.mark.parametrize(
    ("theta", "beta", "pi"),
    [
        ([1000, 1001], 1, [0.269, 0.731]),
        ([-1000, -1000], 1, [0.5, 0.5]),
        ([0, 1], 2, [0.119, 0.881]),
        ([-1e308, 1e308], 800, [0, 1]),
        ([-1e308, 1e308], 0, [0.5, 0.5]),
    ],
)
def test_softmax_of_extreme_logits(theta, beta, pi):
    assert_allclose(ml.softmax(theta, [True, True], beta), pi, atol=5e-4)


@pytest.mark.parametrize("beta", [0, 0.3, 1, 800])
def test_softmax_against_scipy(beta):
    rng = np.random.default_rng(0)
    theta, allowed = rng.normal(size=(3, 50, 4)), rng.random((50, 4)) < 0.6
    allowed[:, 2] |= ~allowed.any(axis=1)
    expected = scipy.special.softmax(np.where(allowed, beta * theta, -np.inf), axis=-1)
    assert_allclose(ml.softmax(theta, allowed, beta), expected, rtol=1e-10, atol=1e-300)
    compiled_pi = np.zeros((50, 4))
    jit.compile_function(policy.compute_softmax_rows)(theta[0], allowed, float(beta), compiled_pi)
    assert_allclose(compiled_pi, expected[0], rtol=1e-10, atol=1e-300)


def test_softmax_ignores_masked_entries_and_does_not_mutate_theta():
    theta = np.array([[np.nan, 0, 0], [np.inf, 1, 2]])
    assert ml.softmax(theta, [[0, 1, 1], [0, 0, 0]]).tolist() == [[0, 0.5, 0.5], [0, 0, 0]]
    assert np.isnan(theta[0, 0])


def test_score_against_finite_differences(mdp):
    theta = np.random.default_rng(1).normal(size=(9, 4))
    numeric = np.zeros((9, 4))
    for index in np.ndindex(9, 4):
        h = np.zeros((9, 4))
        h[index] = 1e-6
        up, down = (ml.softmax(theta + step, mdp.allowed, 1.7)[3, 1] for step in (h, -h))
        numeric[index] = np.log(up / down) / 2e-6
    assert_allclose(ml.score(ml.softmax(theta, mdp.allowed, 1.7), 3, 1, 1.7), numeric, atol=1e-8)


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        (([0, np.nan], [1, 1]), "theta"),
        (([0, 1], [1, 1, 1]), "allowed"),
        (("ab", None), "theta"),
        (([0, 1], None, -1), "beta"),
        (([0, 1], None, np.inf), "beta"),
        (([0, 1], None, "1"), "beta"),
    ],
)
def test_invalid_argument_error_names_parameter(arguments, name):
    with pytest.raises(ValueError, match=name):
        ml.softmax(*arguments)


def test_table_with_nan_walls_and_no_goal_row_is_accepted(mdp):
    full_theta = np.random.default_rng(0).normal(size=(9, 4))
    theta = np.where(mdp.allowed, full_theta, np.nan)[:8]
    expected = np.nan_to_num(np.exp(theta) / np.nansum(np.exp(theta), axis=1, keepdims=True))
    assert_allclose(ml.softmax(theta), expected)
    for pi in (ml.softmax(theta, mdp.allowed), ml.policy_of(mdp, theta)):
        assert_allclose(pi, np.vstack([expected, np.zeros(4)]))
    assert ml.exact.expected_steps(mdp, ml.softmax(0 * theta)) == pytest.approx(46)
    assert_allclose(ml.exact.gradient(mdp, theta), ml.exact.gradient(mdp, full_theta))
    with pytest.raises(ValueError, match=r"shape \(9, 4\)"):
        ml.policy_of(mdp, theta[:7])
    with pytest.raises(ValueError, match="theta must be finite"):
        ml.softmax([[0, 1], [np.nan, np.nan]])

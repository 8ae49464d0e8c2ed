import numpy as np
import pytest

import mazelib as ml
from mazelib.labs.catalogue.reinforce import compute_exact_ascent
from tests.labs.panels import assert_shows_seeds, get_column


@pytest.mark.parametrize("update", ["episode", "step"])
def test_curve_matches_train(mdp, update):
    run = ml.train(mdp, ml.Reinforce(update=update), eta=0.002, episodes=300, seed=2, snapshots=60)
    picture = ml.labs.get("reinforce")(eta=0.002, seed=2, update=update)
    assert get_column(picture.panels[1], 2) == pytest.approx(ml.exact.expected_steps(mdp, run.policies))
    sweep = ml.sweep(mdp, ml.Reinforce(update=update), eta=0.002, episodes=300, seeds=100, snapshots=15)
    steps = ml.exact.expected_steps(mdp, sweep.policies)
    assert_shows_seeds(picture.panels[1], 0, steps)
    assert f"Over 100 seeds the median is {np.median(steps[:, -1]):.2f}," in picture.summary


@pytest.mark.parametrize("eta", [0.001, 0.05, 1.0])
def test_exact_ascent_matches_steps_along_exact_gradient(mdp, eta):
    thetas = [np.zeros(mdp.allowed.shape)]
    for _ in range(50):
        thetas.append(thetas[-1] + eta * ml.exact.gradient(mdp, thetas[-1]))
    expected = ml.exact.expected_steps(mdp, ml.policy_of(mdp, thetas[::5]))
    assert compute_exact_ascent(eta)[:11] == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("eta", np.logspace(-4, 0, 41)[::4])
def test_exact_ascent_only_shortens_episodes(eta):
    steps = compute_exact_ascent(eta)
    assert steps[0] == pytest.approx(46) and steps[-1] >= 4
    assert (np.diff(steps) <= 0).all()

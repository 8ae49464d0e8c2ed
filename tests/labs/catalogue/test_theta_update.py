import numpy as np
import pytest

import mazelib as ml
from tests.labs.panels import get_column

LAB = ml.labs.get("theta-update")


def test_curve_matches_train(mdp):
    run = ml.train(mdp, ml.CountUpdate(), beta=2, eta=0.5, episodes=300, seed=5)
    picture = LAB(beta=2, eta=0.5, episodes=300, seed=5)
    curve = get_column(picture.panels[1], 3)
    assert curve == pytest.approx(ml.exact.expected_steps(mdp, run.policies))
    assert f"{curve[-1]:.4g} steps" in picture.summary


@pytest.mark.parametrize(("beta", "eta"), [(1, 1), (2, 1), (2, 5)])
def test_band_matches_separate_runs_whatever_was_drawn_before(mdp, beta, eta):
    next(LAB.pictures(beta=beta, eta=eta, episodes=100))  # cancelled, as by a slider's next move
    runs = [ml.train(mdp, ml.CountUpdate(), beta, eta, 100, seed, snapshots=0) for seed in range(100)]
    block_means = np.sort([run.steps.reshape(50, 2).mean(axis=1) for run in runs], axis=0)
    final_steps = ml.exact.expected_steps(mdp, [run.policy for run in runs])
    for seed in (0, 7):
        picture = LAB(beta=beta, eta=eta, episodes=100, seed=seed)
        panel = picture.panels[1]
        assert get_column(panel, 0) == pytest.approx(block_means[10])
        assert get_column(panel, 0, "y2") == pytest.approx(block_means[89])
        assert get_column(panel, 1) == pytest.approx(block_means[49:51].mean(axis=0))
        assert get_column(panel, 2) == pytest.approx(runs[seed].steps.reshape(50, 2).mean(axis=1))
        assert f"Over 100 seeds the median E[T] is {np.median(final_steps):.4g}." in picture.summary
        assert "exceeds" not in picture.summary


@pytest.mark.slow
def test_summary_counts_collapsed_seeds(mdp):
    sweep = ml.sweep(mdp, ml.CountUpdate(), eta=100, episodes=100)
    count = (ml.exact.expected_steps(mdp, sweep.policy) > 1000).sum()
    assert f"step cap in {count} of them." in LAB(eta=100, episodes=100).summary

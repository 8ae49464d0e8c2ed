import numpy as np
import pytest

import mazelib as ml
from tests.labs.panels import assert_shows_seeds, get_column


def test_replayed_update_and_curves_match_train(mdp):
    picture = ml.labs.get("ppo")(clip=0.3, epochs=5, batch=2, seed=3)
    for layer, clip in ((2, 0.3), (5, None)):
        run = ml.train(mdp, ml.PPO(episodes=2, epochs=5, clip=clip), 1, 2, 60, 3, max_steps=300, snapshots=30)
        assert get_column(picture.panels[2], layer) == pytest.approx(
            ml.exact.expected_steps(mdp, run.policies)
        )
        method = ml.PPO(episodes=2, epochs=5, clip=clip)
        sweep = ml.sweep(mdp, method, eta=2, seeds=20, episodes=60, max_steps=300, snapshots=30)
        assert_shows_seeds(
            picture.panels[2], layer - 2, ml.exact.expected_steps(mdp, sweep.policies).clip(max=1000)
        )
    theta = np.zeros(mdp.allowed.shape)
    episodes = ml.rollouts(mdp, ml.policy_of(mdp, theta), 2, 3, max_steps=300)
    update = ml.replay(mdp, theta, ml.PPO(episodes=2, epochs=5, clip=0.3), episodes, eta=2)
    assert get_column(picture.panels[1], 0)[-1] == pytest.approx(update.approx_kl)
    assert f"clip fraction {update.clip_fraction(0.3):.2f}" in picture.summary
    assert f"from 46.0 to {get_column(picture.panels[2], 2)[1]:.1f}." in picture.summary


def test_clipping_has_no_effect_with_one_epoch():
    picture = ml.labs.get("ppo")(clip=0.05, epochs=1)
    assert get_column(picture.panels[2], 2).tolist() == get_column(picture.panels[2], 5).tolist()

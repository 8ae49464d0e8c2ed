import numpy as np
import pytest
from numpy.testing import assert_allclose

import mazelib as ml
from mazelib.methods.network import table_gradient
from mazelib.training.gradient_sampler import GradientSampler


@pytest.mark.parametrize("backend", ["python", pytest.param("numba", marks=pytest.mark.slow)])
def test_samples_equal_gradients_of_rollouts_under_changing_policies(classic, backend):
    mdp, rng = classic.mdp(0, 1, 0.9), np.random.default_rng(4)
    sampler = GradientSampler(mdp, ml.Reinforce(), seed=4, max_steps=60)
    sampler.backend, gradients = backend, []
    for theta in np.random.default_rng(0).normal(size=(20, 9, 4)):
        pi = ml.policy_of(mdp, theta)
        gradients.append(sampler.sample_gradient(theta))
        assert_allclose(
            gradients[-1], table_gradient(ml.rollout(mdp, pi, rng, max_steps=60), pi, 0.9), atol=1e-12
        )
    assert np.any(gradients)

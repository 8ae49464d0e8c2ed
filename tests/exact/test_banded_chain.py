"""The browser's solver, interpreted, against the dense elimination and against closed forms."""

import numpy as np
import pytest

import mazelib as ml
from mazelib.core.jit import convert_to_lists
from mazelib.exact import chain
from mazelib.exact.banded_chain import BandedSystem, eliminate_banded


def solve_banded(mdp, policies):
    weight = np.asarray(policies)[..., None] * mdp.probability
    chains, reward = chain.build_chain(mdp, weight, mdp.gamma), (weight * mdp.reward).sum(axis=(2, 3))
    system = convert_to_lists(BandedSystem.create(*chains, reward))
    eliminate_banded(system)
    return np.array(system.values), np.array(system.visits)


@pytest.mark.parametrize("logit_scale", [1, 30, 1000])
@pytest.mark.parametrize(
    "mdp",
    [
        ml.generate(4, 5, loops=0.5).mdp(),
        ml.generate(5, 3, loops=1).mdp(0, 1, 1.0, 0.2, bump=True),
        ml.parse("SFFF\nFHFH\nFFFH\nHFFG").mdp(slip=0.3),
        ml.worlds.cliff(),
    ],
)
def test_matches_dense_elimination_even_with_closed_classes(mdp, logit_scale):
    logits = logit_scale * np.random.default_rng(0).standard_normal((5, *mdp.allowed.shape))
    policies = ml.policy_of(mdp, logits)
    policies[policies < 1e-100] = 0
    values, visits = solve_banded(mdp, policies)
    np.testing.assert_allclose(values, ml.exact.values(mdp, policies), rtol=1e-12, atol=1e-300)
    np.testing.assert_allclose(visits, ml.exact.visits(mdp, policies), rtol=1e-12, atol=1e-300)


@pytest.mark.parametrize(("exit_probability", "expected_steps"), [(0.5, 4), (1e-30, 2e30), (0, np.inf)])
def test_cycle_of_two_states_matches_closed_form(exit_probability, expected_steps):
    mdp = ml.make_mdp([[1, 1], [0, 1]], reward=1.0, terminal=[[0, 0], [0, 1]])
    values, visits = solve_banded(mdp, [[[1, 0], [1 - exit_probability, exit_probability]]])
    assert values[0, 0] == visits.sum() == pytest.approx(expected_steps, rel=1e-14)

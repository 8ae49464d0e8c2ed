import numpy as np
import pytest
from numpy.testing import assert_array_equal

import mazelib as ml


@pytest.mark.parametrize("method", [ml.CountUpdate(), ml.Reinforce("learned", batch=3)], ids=repr)
def test_chunking_and_switching_backend_preserve_result(classic, method):
    mdp = classic.mdp(gamma=0.95, slip=0.2)
    expected = ml.train(mdp, method, episodes=200, backend="python")
    training = ml.Training(mdp, method, episodes=200, backend="python")
    for steps in range(40):
        training.advance(steps)
    assert training.steps_taken == sum(range(40)) and not training.compiled
    training.backend = "numba"
    while not training.finished:
        training.advance(77)
    assert training.compiled
    assert_array_equal(training.result().theta, expected.theta)
    assert_array_equal(training.result().returns, expected.returns)


def test_shared_generator_result_is_independent_of_chunk_size(mdp):
    def train_twice(chunk_size):
        rng, steps = np.random.default_rng(3), []
        for _ in range(2):
            training = ml.Training(mdp, ml.CountUpdate(), episodes=50, seed=rng)
            while not training.finished:
                training.advance(chunk_size)
            steps.append(training.result().steps.tolist())
        return steps

    first, second = train_twice(7)
    assert train_twice(5000) == [first, second]
    assert first != second and first == ml.train(mdp, ml.CountUpdate(), episodes=50, seed=3).steps.tolist()


def test_invalid_backend_raises(mdp):
    class Constant(ml.OwnMethod):
        def update(self, episodes, pi):
            return np.zeros_like(pi)

    with pytest.raises(ValueError, match="backend must be one of"):
        ml.train(mdp, ml.CountUpdate(), backend="cuda")
    with pytest.raises(ValueError, match="runs only in the course's website"):
        ml.train(mdp, ml.CountUpdate(), backend="wasm")
    with pytest.raises(ValueError, match="cannot compile"):
        ml.sweep(mdp, Constant(), backend="numba")

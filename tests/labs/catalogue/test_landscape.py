import numpy as np
import pytest

import mazelib as ml
from mazelib.labs.catalogue import landscape
from mazelib.labs.seeds import stream_runs_and_sweeps


def to_theta(z):
    return np.stack([z, np.zeros_like(z)], axis=-1)


@pytest.mark.parametrize("level", landscape.CONTOUR_LEVELS)
def test_contour_points_have_exact_objective(level):
    points = landscape.compute_contour(level)
    assert len(points) > 20
    assert ml.exact.objective(landscape.MDP, ml.softmax(to_theta(points))) == pytest.approx(level)
    assert landscape.compute_objective(points) == pytest.approx(level)


def test_exact_paths_match_solver_gradients():
    plain, bonus, natural = landscape.compute_exact_paths(np.array([-1.0, -3.0]), 0.2, 0.7)
    for k in (0, 3, 200):
        assert plain[k + 1] - plain[k] == pytest.approx(
            0.2 * ml.exact.gradient(landscape.MDP, to_theta(plain[k]))[:, 0]
        )
        A = ml.exact.advantages(landscape.MDP, ml.softmax(to_theta(natural[k])))
        assert natural[k + 1] - natural[k] == pytest.approx(0.2 * (A[:, 0] - A[:, 1]))
        z = bonus[k]
        entropy_gradient = (
            ml.entropy(ml.softmax(to_theta(z + 1e-5))) - ml.entropy(ml.softmax(to_theta(z - 1e-5)))
        ) / 2e-5
        entropy_term = 0.7 * ml.exact.visits(landscape.MDP, ml.softmax(to_theta(z))) * entropy_gradient
        assert bonus[k + 1] - z == pytest.approx(
            0.2 * (ml.exact.gradient(landscape.MDP, to_theta(z))[:, 0] + entropy_term)
        )


def test_mean_sampled_path_matches_exact_path_for_small_eta():
    start = np.array([1.0, -0.5])
    *_, (_, sweeps) = stream_runs_and_sweeps(
        *landscape.create_trainings(start, 0.002, 2, 0)[:2], seed_count=20
    )
    endpoints = landscape.convert_to_log_odds(np.stack([sweep.theta for sweep in sweeps], axis=1))
    error = endpoints.mean(axis=0) - landscape.compute_exact_paths(start, 0.002, 2)[:2, -1]
    assert (abs(error) < 4 * endpoints.std(axis=0) / np.sqrt(20)).all()


def test_clip_path_truncates_at_axis_limit():
    path = np.array([[0.0, 0.0], [1, 4], [3, 12], [0, 0]])
    assert landscape.clip_path(path).tolist() == [[0, 0], [1, 4], [2, 8]]

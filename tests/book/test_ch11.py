"""The numbers and empirical claims in chapter 11's prose."""

import re

import numpy as np
import pytest

import mazelib as ml
from mazelib.methods.network import Network, coordinates

CHAPTER = "11-step-size"
pytestmark = pytest.mark.slow


def test_plateau_and_collapse(notebook):
    cell = notebook["eta-table"]
    assert cell.compute_objective(cell.plain[20:130]) == pytest.approx(1, abs=0.1)
    notebook.assert_quotes("it took {} updates", cell.count_updates(cell.plain))
    assert round(1 / cell.compute_sigmoid(cell.paths_by_eta[100][1])[0], -7) == 20_000_000
    notebook.assert_quotes("one episode of {:.0f}", round(1 / cell.compute_sigmoid(cell.start).prod(), -1))
    notebook.assert_quotes("from {:.1f} to {:.2f}", *cell.compute_sigmoid(np.array([0, 1])))
    notebook.assert_quotes("from {:.3f} to {:.3f}", *cell.compute_sigmoid(np.array([6, 7])))


def test_entropy_bonus_matches_finite_differences(notebook):
    cell = notebook["entropy-table"]
    upper, lower = ml.entropy(ml.softmax(cell.build_logits(np.array([cell.start + 1e-5, cell.start - 1e-5]))))
    visits = ml.exact.visits(cell.rooms, ml.softmax(cell.build_logits(cell.start)))
    expected = cell.compute_gradient(cell.start) + 0.5 * visits * (upper - lower) / 2e-5
    assert cell.compute_bonus_direction(cell.start) == pytest.approx(expected)
    _, update_count, objective = cell.rows[1]
    assert update_count < 179 / 3 and objective > 3.95 and cell.rows[-1][2] < 2.5


def test_large_divergence_predicts_damage(notebook):
    cell = notebook["kl-code"]
    assert cell.D.max() > 1000 * cell.D.min()
    assert cell.steps[cell.D < 1].max() < 460
    assert cell.steps[cell.D > 100].min() < 10 and np.mean(cell.steps[cell.D > 100] > 460) > 0.4


def test_lab_answers(notebook):
    lab = ml.labs.get("landscape")
    for settings in ({"y": -4}, {"eta": 100}):
        assert "J is 1.00 by the plain" in lab(**settings).summary
        assert lab(**settings).summary.count("1.00") == 1
    assert "2.19 with the entropy" in lab(entropy=4).summary
    notebook.assert_quotes("where $J$ is 2.19")
    summary = lab(gradients="sampled").summary
    assert "and 4.00 by the natural" in summary
    counts = re.search(r"Of (\d+) seeds, \d+, 0 and (\d+) respectively", summary)
    notebook.assert_quotes(
        "in {1} of the {0} seeds it stays on the plateau, and the bonus does in none", *counts.groups()
    )


def test_quadratic_approximation_holds_only_for_small_steps(notebook):
    ratios = [row[2] for row in notebook["trust-code"].rows]
    assert ratios[0] == pytest.approx(1, abs=0.03) and ratios[2:] == pytest.approx([2, 2], abs=0.5)
    for x, estimate in [(0, 0.00125), (np.log(99), 0.0000495)]:
        assert ml.kl(*ml.softmax([[x, 0], [x + 0.1, 0]])) == pytest.approx(estimate, rel=0.05)


def test_fisher_vector_product_matches_curvature_of_exact_divergence(notebook):
    cell = notebook["trpo-exact"]
    v = np.random.default_rng(0).standard_normal(cell.network.w.size)
    product = cell.multiply_by_fisher(cell.network, cell.pi, cell.visits, v)
    assert product + cell.damping * v == pytest.approx(cell.F @ v)
    moved = cell.copy_with_weights(cell.network, cell.network.w + 1e-4 * v)
    D = cell.compute_divergence(cell.maze_mdp, cell.pi, ml.policy_of(cell.maze_mdp, moved.logits()))
    assert v @ product / 2 == pytest.approx(D / 1e-8, rel=0.01)


def test_trpo_step_equals_step_from_exact_fisher_matrix(notebook):
    cell = notebook["trpo-exact-table"]
    assert cell.step == pytest.approx(cell.exact_step, abs=1e-6)
    assert cell.rows[0][1] > 0.3
    rank = np.linalg.matrix_rank(cell.F - cell.damping * np.eye(len(cell.F)), tol=1e-9)
    notebook.assert_quotes("only {} free probabilities", rank)
    notebook.assert_quotes("only {} weights", len(cell.F))


def test_line_search_enforces_limit_and_rejects_descent(notebook):
    cell = notebook["trpo-exact"]
    arguments = cell.maze_mdp, cell.network, cell.pi, cell.visits, cell.advantage_sums, cell.d_max
    step = cell.backtrack_step(*arguments, 12 * cell.step)
    assert step == pytest.approx(0.75 * cell.step)
    pi = ml.policy_of(cell.maze_mdp, cell.copy_with_weights(cell.network, cell.network.w + step).logits())
    assert cell.compute_divergence(cell.maze_mdp, cell.pi, pi) <= cell.d_max
    assert ml.exact.objective(cell.maze_mdp, pi) > ml.exact.objective(cell.maze_mdp, cell.pi)
    assert not cell.backtrack_step(*arguments, -cell.step).any()


def test_line_search_reduces_collapses(notebook):
    steps = notebook["trpo-train"].trpo_steps
    final = {key: np.median(T[:, -1]) for key, T in steps.items()}
    assert final[0.1, False] < final[0.1, True] < 5 and final[1, True] < 4.5
    assert np.median(steps[1, False], axis=0).min() < 5 and final[1, False] > 1000
    counts = [np.sum(steps[1, line_search][:, -1] > 46) for line_search in (False, True)]
    notebook.assert_quotes("collapses from {} to {}", *counts)


def test_collapse_counts_are_insensitive_to_rounding(notebook):
    cell = notebook["trpo-train"]
    for line_search in (True, False):
        for seed, expected in enumerate(cell.trpo_steps[1, line_search][:, -1]):
            network = Network(coordinates(cell.maze), seed=seed)
            network.w *= 1 + 1e-14
            pi = cell.train_trpo(cell.maze_mdp, network, 1, seed, line_search)[-1]
            assert min(ml.exact.expected_steps(cell.maze_mdp, pi), 46) == pytest.approx(
                min(expected, 46), 0.01
            )


def test_mean_steps_of_both_estimators(notebook):
    estimators = notebook["mean-steps"].estimators
    for samples, mean in estimators.values():
        assert np.all(abs(samples.mean(axis=0) - mean) < 4 * samples.std(axis=0) / np.sqrt(len(samples)))
    (library_steps, library_mean), (visited_steps, visited_mean) = estimators.values()
    notebook.assert_quotes("moves $y$ by {:.2f}", library_mean[1])
    notebook.assert_quotes("moves it by {:.2f}", visited_mean[1])
    assert visited_steps[:, 1].std() > 10 * library_steps[:, 1].std()


def test_step_for_one_visit_solves_fisher_equation():
    pi, action = np.array([0.1, 0.7, 0.2]), 0
    step = np.eye(3)[action] / pi[action]
    assert (np.diag(pi) - np.outer(pi, pi)) @ step == pytest.approx(ml.score(pi[None], 0, action)[0])


def test_sampled_ranking_in_two_rooms(notebook):
    rows = notebook["sampled-rooms"].rows
    plain, bonus, natural, batched, visited = (max(row[1:]) for row in rows)
    assert abs(natural - plain) < 10 and plain + 15 < min(batched, visited)
    assert bonus > max(batched, visited) + 15
    assert np.argmax(rows[4][1:]) < np.argmax(rows[2][1:]) and rows[3][1] == 0


def test_both_remedies_widen_safe_step_sizes_in_maze(notebook):
    final = notebook["sampled-maze"].final
    assert all(np.median(T, axis=1).min() < 4.05 for T in final.values())
    plain, bonus, natural = ((T > 46).sum(axis=1) for T in final.values())
    assert np.count_nonzero(plain) > max(np.count_nonzero(bonus), np.count_nonzero(natural))
    assert bonus[-1] > 0 and natural[-1] > 0

"""The numbers and empirical claims in the prose of chapter 13."""

import re

import numpy as np
import pytest

import mazelib as ml

CHAPTER = "13-grpo"
pytestmark = pytest.mark.slow


def test_opening_group(notebook):
    cell = notebook["setup"]
    notebook.assert_quotes("left the maze after {} steps", len(cell.group[0]))


def test_each_division_shortens_and_turns_the_gradient(notebook):
    rloo, group_mean, normalised, grpo = notebook["audit"].audits.values()
    assert rloo.verdict == "unbiased" and group_mean.verdict == "rescaled"
    assert group_mean.scale == pytest.approx(7 / 8, abs=0.01)
    assert grpo.scale < normalised.scale / 10 < 0.01
    assert 1 < normalised.angle < 3 and grpo.angle > 10


@pytest.mark.parametrize("method", [ml.RLOO(), ml.GRPO()], ids=["rloo", "grpo"])
def test_both_methods_learn_the_short_path(notebook, method):
    mdp = notebook["setup"].mdp
    assert ml.exact.expected_steps(mdp, ml.sweep(mdp, method, seeds=100, episodes=2000).policy).max() < 6


def test_normalisation_reverses_the_gradient_in_small_groups(notebook):
    cell = notebook["gamble-table"]
    notebook.assert_quotes("true gradient for A is ${:+.1f}$", cell.true_gradient)
    notebook.assert_quotes("Derive the ${:.3f}$", cell.compute_mean_update(2))
    assert cell.compute_mean_update(7) < 0 < cell.compute_mean_update(8) < 0.01
    for rloo, exact, sampled in cell.mean_updates.values():
        assert rloo == pytest.approx(0.5, abs=0.01) and sampled == pytest.approx(exact, abs=0.004)


def test_group_size_and_initial_policy_decide_the_final_action(notebook):
    cell = notebook["gamble-runs"]

    def compute_success_rate(runs):
        return np.mean(runs.policy[:, 0, 0] > 0.5)

    assert [compute_success_rate(runs) for runs in cell.gamble_runs.values()] == [1, 1, 0]
    theta = np.log([[0.05, 0.95]])
    rare = ml.sweep(cell.gamble, ml.GRPO(32), eta=0.3, seeds=100, episodes=6400, theta=theta)
    assert compute_success_rate(rare) < 0.5
    borderline = ml.sweep(cell.gamble, ml.GRPO(8), eta=0.3, seeds=100, episodes=1600)
    assert 0.2 < compute_success_rate(borderline) < 0.8


def test_sampled_prompt_weights_match_formula(notebook):
    cell = notebook["prompts"]
    for pass_rate, audit in cell.prompts.values():
        assert audit.scale == pytest.approx(cell.compute_prompt_weight(pass_rate, 16), rel=0.02)
        assert audit.angle < 1
    assert ml.exact.values(cell.pass_fail, cell.uniform, horizon=4)[1] == 0 < cell.prompts[1][0]


def test_lab_answers(notebook):
    compute_weight, rates = notebook["prompts"].compute_prompt_weight, np.linspace(0.01, 0.99, 99)
    assert compute_weight(rates, 2) == pytest.approx(1) and compute_weight(rates, 3) == pytest.approx(2**0.5)
    assert 0.01 < np.ptp(compute_weight(rates, 4)) < 0.2
    notebook.assert_quotes("A group of {}.", next(n for n in range(2, 65) if 0.05**n + 0.95**n < 0.5))


def test_length_normalisation_lengthens_wrong_responses(notebook):
    cell = notebook["length-runs"]
    for first_token, length in zip(np.eye(3), cell.lengths, strict=True):
        assert len(ml.rollout(cell.essay, [first_token] + [[1, 0, 0]] * 15)) == length
    gradient, exact, sampled = cell.columns
    assert gradient[1] == pytest.approx(gradient[2]) and exact[1] < 20 * exact[2] < 0
    assert sampled == pytest.approx(exact, abs=0.001)
    summed, averaged = (np.median(curves, axis=1)[:, -1] for _, *curves in cell.length_curves.values())
    assert min(summed[0], averaged[0]) > 0.9
    assert round(summed[1]) == 6 and averaged[1] > 8


def test_kl_estimates_as_values(notebook):
    rows = np.array([row[2:] for row in notebook["kl-values-table"].rows])
    divergence, mean, std = rows.T  # k1, k2 and k3 for the near reference, then for the far one
    assert mean[[0, 2, 3, 5]] == pytest.approx(divergence[[0, 2, 3, 5]])
    assert 17 < std[0] / divergence[0] < 20 and std[1:3].max() < divergence[0]
    assert mean[4] > 1.3 * divergence[4]


def test_kl_estimates_as_losses(notebook):
    cell = notebook["kl-gradients"]
    reverse, forward, k1, k2, k3 = np.array([row[1:] for row in cell.rows])
    assert k1 == pytest.approx(0, abs=1e-8)
    assert k2 == pytest.approx(reverse) and k3 == pytest.approx(forward)
    assert forward == pytest.approx(cell.pi - cell.far)
    unweighted, weighted = np.array([row[1:] for row in notebook["off-policy"].rows])
    assert weighted == pytest.approx(reverse)
    assert min(abs(unweighted - reverse).max(), abs(unweighted - forward).max()) > 0.1


def test_k3_loss_converges_to_forward_kl_optimum(notebook):
    solutions = notebook["settle"].solutions
    for reverse_optimum, forward_optimum, final in solutions.values():
        assert abs(np.median(final) - forward_optimum) < 0.005 < abs(np.median(final) - reverse_optimum)
    assert solutions[0.1][0] > 0.999


def test_k2_loss_misses_effect_of_first_token(notebook):
    cell = notebook["sequence-table"]
    exact, k2 = np.array([row[1:] for row in cell.rows])
    assert exact == pytest.approx([0.569853, 0.259567], abs=1e-6)
    assert k2 == pytest.approx([0, 0.259567], abs=1e-6)
    notebook.assert_quotes("with {:.2f} for the first token", exact[0])


def test_k1_in_reward_gives_gradient_of_sequence_kl(notebook):
    cell = notebook["sequence-table"]
    policy = cell.compute_token_policy(cell.token_theta)
    k1_to_go = np.log(policy / cell.token_reference)[:, ::-1].cumsum(axis=1)[:, ::-1]
    scores = cell.differentiate(lambda theta: np.log(cell.compute_token_policy(theta)), cell.token_theta)
    assert (scores * k1_to_go).sum(axis=2) @ cell.response_probabilities == pytest.approx(cell.rows[0][1:])


def test_whole_program_ends_within_one_step_of_optimum(notebook):
    cell = notebook["run-figure"]
    assert cell.J_optimal == pytest.approx(-4) and cell.J.min() > -5
    notebook.assert_quotes(
        "with {} seeds, on {} groups of {} each", len(cell.trained), *cell.options.values()
    )
    assert np.median(cell.group_means[:, 0]) < -30
    assert np.mean(cell.group_means[:, -5:] == -4) > 0.1  # zero-variance groups
    assert cell.train.__kwdefaults__["epochs"] == 4


def test_forgotten_action_solution(notebook):
    notebook.assert_quotes(r"\approx {:.1f}$ for $k_2$", notebook["kl-values"].estimate_kl(0.0001, 0.1)["k1"])
    notebook.assert_quotes("$1 - u = {:.0f}$", 1 - 0.1 / 0.0001)


def test_lab_count_of_seeds_at_the_tipping_point(notebook):
    counts = re.search(r"Of (\d+) seeds, .* and (\d+) under GRPO", ml.labs.get("group-size")(group=8).summary)
    notebook.assert_quotes("{1} of the {0} seeds end up preferring A", *counts.groups())

"""The numbers and empirical claims in chapter 4's prose."""

import numpy as np
import pytest

import mazelib as ml

CHAPTER = "04-reinforce"
pytestmark = pytest.mark.slow


def assert_mean_matches(samples, expected):
    standard_error = samples.std(axis=0) / np.sqrt(len(samples))
    assert np.all(abs(samples.mean(axis=0) - expected) <= 4 * standard_error)


def test_bandit_samples_average_to_the_gradient(notebook):
    cell = notebook["score-code"]
    notebook.assert_quotes("Action A pays {:g}, action B pays {:g}", *cell.payoffs)
    notebook.assert_quotes("earns {:g} on average", ml.exact.objective(cell.bandit, cell.pi))
    np.testing.assert_allclose(cell.bandit_samples, [[0.5, -0.5], [-1.5, 1.5]])
    np.testing.assert_allclose(cell.bandit_mean, cell.bandit_gradient)
    for action, payoff in enumerate(cell.payoffs):
        sample = (payoff - 2) * cell.compute_score(cell.pi, 0, action)[0]
        np.testing.assert_allclose(sample, cell.bandit_gradient)
    notebook.assert_quotes("samples become $({:g}, {:g})$", *cell.bandit_gradient)


def test_returns_match_the_closed_form(notebook):
    G = notebook["returns-code"]._
    np.testing.assert_allclose(G, 0.9 ** np.array([3, 2, 1, 0]))
    notebook.assert_quotes("R_4 = {:.2f}$", G[1])


def test_discount_lab_answers():
    lab = ml.labs.get("discount")
    assert lab(gamma=1).summary.count("= 1.000") == 3
    assert "J = −46.000" in lab(gamma=1, rewards="−1 a step").summary


def test_reinforce_matches_the_library_and_finds_the_shortest_path(notebook):
    cell = notebook["reinforce"]
    run = ml.train(cell.costs, ml.Reinforce(), eta=0.001, episodes=300)
    np.testing.assert_allclose(cell.learned, run.policy, rtol=0, atol=1e-9)
    notebook.assert_quotes("from {:.0f} steps to {:.2f}", cell.steps_before, cell.steps_after)
    states, actions = notebook["pushed-down"].path
    np.testing.assert_array_equal(cell.learned[states].argmax(axis=1), actions)


@pytest.mark.parametrize(("mdp_name", "eta"), [("costs", 0.001), ("prize", 0.2)])
@pytest.mark.parametrize(("theta", "update"), [(None, "step"), ("random", "episode")])
def test_variants_match_the_library(notebook, mdp_name, eta, theta, update):
    cell = notebook["reinforce-check"]
    mdp = getattr(cell, mdp_name)
    policy = cell.train_variant(mdp, eta, 100, random_start=theta == "random", update=update)
    run = ml.train(mdp, ml.Reinforce(update=update), eta=eta, episodes=100, theta=theta)
    np.testing.assert_allclose(policy, run.policy, rtol=0, atol=1e-9)


def test_reinforce_lab_answers(notebook):
    lab, cell = ml.labs.get("reinforce"), notebook["seeds-code"]
    sampled, exact = cell.steps_after, cell.exact_steps[0][-1]
    notebook.assert_quotes("{:.2f} steps against {:.2f}", sampled, exact)
    default_summary, large_eta_summary = lab().summary, lab(eta=0.1).summary
    assert f"needs {sampled:.2f} steps" in default_summary and f"lead to {exact:.2f}" in default_summary
    assert "over 1,000 steps" in large_eta_summary and "probability 0.97" in large_eta_summary
    for eta, count in zip((0.01, 0.1), cell.worse_counts[1:], strict=True):
        assert f"and {count} ended worse" in lab(eta=eta).summary
    notebook.assert_quotes(
        r"100 seeds, {} end worse than the random policy at $\eta = 0.01$, and {} at", *cell.worse_counts[1:]
    )

    def compute_final_steps(update, eta):
        run = ml.train(cell.costs, ml.Reinforce(update=update), eta=eta, episodes=300, seed=2)
        return ml.exact.expected_steps(cell.costs, run.policy)

    assert compute_final_steps("step", 0.001) == pytest.approx(compute_final_steps("episode", 0.001), rel=0.1)
    assert compute_final_steps("episode", 0.01) < 5
    assert compute_final_steps("step", 0.01) > 1000


def test_noise_limits_the_step_size(notebook):
    cell = notebook["seeds-code"]
    exact_final = np.array(cell.exact_steps)[:, -1]
    assert np.median(cell.sampled_steps[0, :, -1]) == pytest.approx(exact_final[0], rel=0.05)
    assert np.all(np.diff(exact_final) < 0)
    assert cell.worse_counts[0] == 0 < cell.worse_counts[1] < 10
    notebook.assert_quotes("while {} sampled runs", cell.worse_counts[2])
    notebook.assert_quotes("Of those, {} are *stuck*", cell.stuck_counts[2])


def test_runs_depend_only_on_beta_squared_times_eta(notebook):
    first, *others = notebook["beta-eta-code"].trials
    assert [np.array_equal(run.steps, first.steps) for run in others] == [True, True, False]


def test_best_episode_lowers_actions_that_the_gradient_raises(notebook):
    cell = notebook["pushed-down"]
    notebook.assert_quotes(" → ".join(map(str, cell.states)))
    assert np.all(cell.g[cell.path] < 0) and np.all(cell.gradient[cell.path] > 0)


def test_samples_are_unbiased_and_noisy(notebook):
    cell = notebook["samples"]
    notebook.assert_quotes("one entry: state {}, {}", cell.state, ml.ACTIONS[cell.action])
    episode = ml.rollout(cell.costs, cell.uniform, seed=0)
    np.testing.assert_allclose(cell.samples[0], cell.estimate_gradient(cell.uniform, episode, 1), atol=1e-9)
    assert_mean_matches(cell.entries, cell.exact_entry)
    assert 0.45 < np.mean(cell.entries < 0) < 0.5
    errors = cell.samples.reshape(-1, 10, cell.gradient.size).mean(axis=1) - cell.gradient.ravel()
    assert 0.8 < np.median(np.linalg.norm(errors, axis=1)) / np.linalg.norm(cell.gradient) < 1.2


def test_fixed_baseline_keeps_the_mean_and_removes_a_third_of_the_deviation(notebook):
    cell = notebook["baseline-code"]
    notebook.assert_quotes("$b = {:.0f}$", cell.b)
    assert_mean_matches(cell.baseline_entries, cell.exact_entry)
    assert cell.baseline_entries.std() / cell.entries.std() == pytest.approx(2 / 3, abs=0.05)


def test_count_update_is_reinforce_with_reward_one_over_length(notebook):
    cell = notebook["count-code"]
    assert cell.count_step.any()
    np.testing.assert_allclose(cell.count_step, cell.reinforce_step, atol=1e-12)


def test_count_update_gambles_and_reinforce_does_not(notebook):
    cell, lengths = notebook["gamble-code"], np.arange(1, 21)
    safe, gamble = (ml.exact.length_distribution(cell.fork, [row] * 20, 20)[1:] for row in np.eye(2))
    notebook.assert_quotes("{:g} against {:g}. Yet", gamble @ lengths, safe @ lengths)
    notebook.assert_quotes("higher, {:g} against {:g}", gamble @ (1 / lengths), safe @ (1 / lengths))
    assert np.quantile(cell.gamble_probabilities["count update"], 0.1) > 0.9
    assert np.quantile(cell.gamble_probabilities["REINFORCE"], 0.9) < 0.1


def test_dropping_discounts_scales_late_states_most(notebook):
    cell = notebook["gamma-t-code"]
    np.testing.assert_allclose(cell.mean_with, cell.true_gradient, rtol=0.03)
    np.testing.assert_allclose(cell.mean_without, cell.factors * cell.true_gradient, rtol=0.03)
    assert np.all(np.diff(cell.factors) > 0)


def test_centring_halves_or_reverses_the_gradient(notebook):
    cell = notebook["episode-mean-code"]
    assert_mean_matches(cell.centred, cell.exact_entry / 2)
    assert cell.centred.std() < cell.baseline_entries.std() < 2 * cell.centred.std()
    assert_mean_matches(cell.draws[:, 0, 0], cell.exact_mean)
    true_entry = ml.exact.gradient(cell.corridors, cell.theta)[0, 0]
    notebook.assert_quotes("the true ${:+g}$ has become ${:+g}$", true_entry, cell.exact_mean)


def test_update_by_hand(notebook):
    pi = ml.softmax([[0, 0]])
    theta = 0.1 * ml.score(pi, 0, 0, beta=2)
    notebook.assert_quotes(r"$\theta = ({:g}, {:g})$", *theta[0])
    notebook.assert_quotes("= {:.3f}$. Keeping", ml.softmax(theta, beta=2)[0, 0])
    np.testing.assert_allclose(ml.softmax(0.4 * ml.score(pi, 0, 0)), ml.softmax(theta, beta=2))


@pytest.mark.parametrize(("discount_steps", "expected"), [(True, [1 / 16, 1 / 16]), (False, [1 / 16, 1 / 8])])
def test_two_state_mean_update_with_and_without_discounts(discount_steps, expected):
    mdp = ml.make_mdp([[1, 0], [0, 0]], [[0, 0], [1, 0]], terminal=[[0, 1], [1, 1]], gamma=0.5)
    method = ml.Reinforce(discount_steps=discount_steps)
    assert_mean_matches(ml.sample_gradients(mdp, np.zeros((2, 2)), method, 20_000)[:, :, 0], expected)

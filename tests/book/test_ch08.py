"""The numbers and empirical claims in chapter 8's prose."""

import re

import numpy as np
import pytest

import mazelib as ml

CHAPTER = "08-sarsa-q-learning"
pytestmark = pytest.mark.slow


def test_td_errors_of_the_random_policy(notebook):
    cell = notebook["td-code"]
    advantages = ml.exact.advantages(cell.classic, cell.uniform)
    notebook.assert_quotes("state 3, whose value is {:.0f}", cell.V[3])
    notebook.assert_quotes("state 4, whose value is {:.0f}", cell.V[4])
    notebook.assert_quotes("give {:+.0f}, {:+.0f} and {:+.0f}", *advantages[3, :3])
    notebook.assert_quotes("worth {:.0f} to the random policy", cell.V[0] + advantages[0, 2])
    assert cell.delta == pytest.approx(advantages[cell.episode.states[:-1], cell.episode.actions])
    assert cell.delta.sum() == pytest.approx(cell.episode.rewards.sum() - cell.V[0])


def test_monte_carlo_starts_faster_and_td_tolerates_a_larger_eta(notebook):
    medians = {key: np.median(errors, axis=0) for key, errors in notebook["td-runs"].rms_errors.items()}
    final = {key: median[-100:].mean() for key, median in medians.items()}
    assert all(medians[eta, "Monte Carlo"][5] < medians[eta, "TD(0)"][5] for eta in (0.01, 0.1))
    assert final[0.01, "Monte Carlo"] < min(final[0.01, "TD(0)"], final[0.1, "Monte Carlo"]) / 2
    assert final[0.1, "TD(0)"] < final[0.1, "Monte Carlo"] / 2


def test_listings_match_the_library(notebook):
    assert notebook["library-check"].matches == {"Sarsa": True, "Q-learning": True}


def test_only_q_learning_takes_the_edge(notebook):
    (_, edge, middle, top), q_learning_row = notebook["routes-table"].rows
    assert q_learning_row == ["Q-learning", 50, 0, 0]
    assert edge == 0 < top and middle + top == 50


def test_fixed_points(notebook):
    cell = notebook["cliff-exact-code"]
    assert cell.fixed_points["Q-learning"].max(axis=1) == pytest.approx(ml.value_iteration(cell.cliff).values)
    assert cell.greedy_J["Sarsa"] == pytest.approx(-15)
    notebook.assert_quotes("the edge is best, at {:.0f}", cell.greedy_J["Q-learning"])
    notebook.assert_quotes("worth only {:.1f}", cell.exploring_J["Q-learning"])
    notebook.assert_quotes("middle route, and gets {:.1f}", cell.exploring_J["Sarsa"])


def test_late_returns_approach_the_fixed_points(notebook):
    cell = notebook["cliff-exact-code"]
    late = {name: np.median(sweep.returns[:, -500:].mean(axis=1)) for name, sweep in cell.sweeps.items()}
    assert late == pytest.approx(cell.exploring_J, abs=2)
    assert late["Sarsa"] < cell.exploring_J["Sarsa"]


def test_q_is_accurate_on_the_route_and_optimistic_off_it(notebook):
    cell = notebook["q-errors"]
    assert cell.mean_errors["Q-learning"][0] < 0.01 and cell.mean_errors["Sarsa"][0] < 0.5
    for name, learned in cell.learned_Q.items():
        assert ((learned - cell.fixed_points[name])[cell.off_route[name]] > 0.5).mean() > 0.3


def test_lab_answers():
    cliff = ml.worlds.cliff()

    def train_seeds(method, eta):
        return ml.sweep(cliff, method, eta=eta, seeds=50, episodes=600)

    def compute_route_lengths(method, eta):
        return ml.exact.expected_steps(cliff, train_seeds(method, eta).policy)

    def compute_return_loss(method_class):
        low, high = (train_seeds(method_class(epsilon), 0.2).returns[:, -100:] for epsilon in (0.1, 0.3))
        return low.mean() - high.mean()

    assert compute_return_loss(ml.QLearning) > 3 * compute_return_loss(ml.Sarsa)
    assert compute_route_lengths(ml.QLearning(0.3), 0.2) == pytest.approx(13)
    assert compute_route_lengths(ml.QLearning(0.1), 1.0) == pytest.approx(13)
    assert np.isinf(compute_route_lengths(ml.Sarsa(0.1), 1.0)).mean() > 0.3


def test_done_flag_does_harm_only_at_tight_caps(notebook):
    cell = notebook["truncation-table"]
    results = {(cap, flag): (round(value, 1), count) for cap, flag, value, count in cell.rows}
    notebook.assert_quotes("a wrong turn, worth {:.0f}", cell.optimal_Q[0, 1])
    assert results[4, "terminated"] == results[8, "done"] == (-6, "20 of 20")
    assert results[4, "done"] == (cell.optimal_Q[0, 2], "0 of 20")


def test_corridor_values(notebook):
    cell = notebook["corridor-figure"]
    compute_value = cell.compute_corridor_value
    assert compute_value(cell.p) == pytest.approx(cell.J)
    assert compute_value(cell.best_p) >= cell.J.max()
    notebook.assert_quotes("{:.0%} of the time, and is worth {:.1f}", cell.best_p, compute_value(cell.best_p))
    notebook.assert_quotes("worth {:.1f} and {:.1f}", compute_value(0.95), compute_value(0.05))
    notebook.assert_quotes("1/2, worth {:.0f}", compute_value(0.5))


def test_reinforce_beats_epsilon_greedy_under_state_aliasing(notebook):
    cell = notebook["corridor-figure"]
    late = {name: np.median(s.returns[:, -100:].mean(axis=1)) for name, s in cell.corridor_sweeps.items()}
    assert np.median(cell.learned_p) < cell.best_p
    assert cell.compute_corridor_value(np.median(cell.learned_p)) > cell.J.max() - 1
    for name in cell.methods:
        assert cell.compute_corridor_value(0.95) < late[name] < late["REINFORCE"] - 10


def test_room_with_no_exit(notebook):
    value = 0.0
    for discount in ([0.9] * 9 + [0.0]) * 10_000:
        value += 0.001 * (1 + discount * value - value)
    notebook.assert_quotes("$V = {:.2f}$", value)
    notebook.assert_quotes("ten steps, {:.2f}", ml.returns([1] * 10, 0.9)[0])


def test_lab_count_of_stuck_seeds(notebook):
    counts = re.search(
        r"Of (\d+) seeds, (\d+) got stuck under Sarsa and 0", ml.labs.get("cliff")(eta=1).summary
    )
    notebook.assert_quotes("gets stuck in {1} of the {0} seeds", *counts.groups())

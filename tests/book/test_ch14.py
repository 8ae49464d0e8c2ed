"""The numbers and empirical claims in chapter 14's prose."""

import re

import numpy as np
import pytest

import mazelib as ml

CHAPTER = "14-your-own-maze"
pytestmark = pytest.mark.slow


def test_formats_give_the_same_maze(notebook):
    assert notebook["formats"]._ is True
    assert len(notebook["lake"].lake.shortest_path()) - 1 == 6


def test_trained_agent_is_nearly_optimal(notebook):
    cell = notebook["yours"]
    trained, optimal = ml.exact.expected_steps(cell.your_mdp, [cell.trained, cell.optimal])
    assert optimal < trained < 1.25 * optimal


def test_step_cost_makes_the_nearest_hole_optimal(notebook):
    cell = notebook["mistake-code"]
    assert ml.exact.expected_steps(cell.free_holes, cell.best_policy) == 2
    assert ml.exact.goal_probability(cell.free_holes, cell.best_policy) == 0


def test_ppo_needs_a_larger_hole_cost_than_the_optimal_policy(notebook):
    cell = notebook["small-code"]
    crossing_counts = dict(zip(cell.costs, cell.crossing_counts, strict=True))
    assert cell.optimal_chances == [cost >= 4 for cost in cell.costs]
    notebook.assert_quotes("yet {} of the 20 runs learn to jump in", 20 - crossing_counts[10])
    assert crossing_counts[20] < 10 < crossing_counts[50]
    assert crossing_counts[99] == 20


def test_advantage_of_jumping_changes_sign(notebook):
    cell = notebook["advantage-code"]
    assert cell.jump_advantages[10] > 0 > cell.jump_advantages[99]
    assert cell.chance < 0.02


def test_objectives_differ_by_an_affine_map(notebook):
    cell = notebook["derive-code"]
    assert cell.J_steps == pytest.approx(-100 + 99 * cell.J_goal)
    assert cell.J_goal == pytest.approx(ml.exact.objective(cell.lake.mdp(), cell.policies))


def test_bumping_raises_the_chance_of_crossing(notebook):
    cell = notebook["slip-code"]
    chances = ml.exact.goal_probability(cell.icy, list(cell.ice_policies.values()))
    notebook.assert_quotes("from {:.3f} to {:.3f}", *chances)
    notebook.assert_quotes("about {:.0f} steps to an episode", cell.steps)
    assert cell.ice_policies["bumping allowed"][1, ml.ACTIONS.index("up")] == 1


@pytest.mark.parametrize(
    ("template", "settings"),
    [
        ("from about {:.2f} to {:.2f}", [(0.67, "masked", 0), (0.67, "there to bump into", 0)]),
        ("rises from {:.2f} to {:.2f}", [(0.1, "there to bump into", 0), (0.1, "there to bump into", 5)]),
    ],
)
def test_lab_answers(notebook, template, settings):
    lab = ml.labs.get("lake")
    summaries = [lab(rewards="1 at the goal", slip=s, walls=w, cost=c).summary for s, w, c in settings]
    notebook.assert_quotes(template, *(float(text.split("probability ")[1][:5]) for text in summaries))


def test_most_ppo_seeds_approach_the_optimum_of_frozen_lake(notebook):
    cell = notebook["gym-train"]
    optimal_values = cell.optimum.values
    notebook.assert_quotes("each episode after {} steps", cell.limit)
    assert optimal_values == pytest.approx(ml.policy_iteration(cell.lake.mdp(slip=2 / 3)).values)
    assert cell.J[:, -1].min() < optimal_values[0] / 2
    assert np.median(cell.J[:, -1]) > 0.9 * optimal_values[0]


def test_sampled_score_matches_only_the_finite_horizon_value(notebook):
    cell = notebook["horizon-code"]
    assert cell.unlimited - cell.totals.mean() > 5 * cell.error
    assert abs(cell.totals.mean() - cell.exact) < 2 * cell.error


def test_exported_maze_matches_the_exact_value(notebook):
    cell = notebook["export-play"]
    assert abs(cell.maze_totals.mean() - cell.maze_J) < 3 * cell.maze_error


def test_survival_reward_never_terminates(notebook):
    mdp = notebook["lake"].lake.mdp(step_reward=1, goal_reward=0)
    plan = ml.policy_iteration(mdp)
    notebook.assert_quotes("earns $W = {:.0f}$", plan.values[0])
    assert ml.exact.expected_steps(mdp, plan.policy) == np.inf


def test_risky_route_solution(notebook):
    notebook.assert_quotes(r"\gamma^5 = {:.3f}$", 0.9 * 0.99**5)
    notebook.assert_quotes(r"\gamma^{{29}} = {:.3f}$", 0.99**29)
    notebook.assert_quotes(r"\gamma = {:.4f}$", 0.9 ** (1 / 24))


def test_two_optima_solution(notebook):
    cell = notebook["horizon-code"]
    notebook.assert_quotes("gives {:.3f}", ml.exact.goal_probability(cell.frozen, cell.optimum.policy, 100))
    V = np.zeros(cell.frozen.n_states)
    for _ in range(100):
        V = ml.exact.backup(cell.undiscounted, V).max(axis=1)
    notebook.assert_quotes("at the start is {:.3f}", V[0])


def test_lab_counts_of_seeds_that_cross(notebook):
    counts = (re.search(r"(\d+) ended above", ml.labs.get("lake")(cost=cost).summary)[1] for cost in (20, 50))
    notebook.assert_quotes("of the 50, {} cross at a cost of 20, and {} at a cost of 50", *counts)

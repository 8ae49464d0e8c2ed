"""The numbers and claims in chapter 3's prose."""

import re

import numpy as np
import pytest
from PIL import Image

import mazelib as ml
from tests.book.notebooks import CHAPTERS_DIRECTORY

CHAPTER = "03-theta-update"
pytestmark = pytest.mark.slow
UP, RIGHT, DOWN, LEFT = range(4)


def test_opening_run(notebook):
    cell = notebook["opening"]
    notebook.assert_quotes("needs {:.0f} steps on average", cell.before)
    notebook.assert_quotes("the average is {:.1f}.", cell.after)


def test_update_worked_by_hand(notebook):
    cell = notebook["update"]
    notebook.assert_quotes("the number of steps, here {};", len(cell.episode))
    assert cell.N[[0, 3, 5]].tolist() == [[0, 2, 1, 0], [0, 1, 1, 0], [0, 0, 0, 0]]
    assert cell.delta_theta[3] == pytest.approx([-1 / 18, 1 / 36, 1 / 36, 0])
    assert cell.delta_theta.sum(axis=1) == pytest.approx(np.zeros(9))
    assert not cell.delta_theta[[5, 6]].any()


def test_mean_update_matches_the_slope_of_mean_inverse_length(notebook):
    cell = notebook["mean-update"]
    assert cell.path_actions == [(0, DOWN), (3, RIGHT), (4, DOWN), (7, RIGHT)]
    for (s, a), slope in zip(cell.path_actions, cell.slopes, strict=True):
        samples = cell.updates[:, s, a]
        assert abs(samples.mean() - slope) < 4 * samples.std() / len(samples) ** 0.5
        assert (samples < 0).mean() > 0.2


def test_training_loop_matches_the_library(notebook):
    cell = notebook["loop"]
    assert cell.steps == cell.run.steps.tolist()
    assert cell.theta == pytest.approx(cell.run.theta)
    assert cell.changes == pytest.approx(cell.run.changes)


def test_opening_run_is_typical(notebook):
    cell = notebook["curves"]
    assert cell.low < cell.after < cell.high < 1.1 * cell.low
    assert (np.diff(np.median(cell.expected_steps, axis=0)) < 0).all()


def test_learned_policy(notebook):
    cell = notebook["learned"]
    on_path = np.array([cell.run.policy[pair] for pair in cell.path_actions])
    assert on_path == pytest.approx(0.9, abs=0.06)
    assert cell.after == pytest.approx(on_path.prod())
    assert round(1 - cell.after, 1) == 0.3
    assert cell.run.policy[[1, 2], LEFT].max() < 0.7
    notebook.assert_quotes("({:.3f} is where it began)", cell.before)


def test_linked_gif_shows_the_saved_episodes(notebook):
    (link,) = re.findall(r"\]\((\S+\.gif)\)", notebook.prose)
    with Image.open(CHAPTERS_DIRECTORY / link) as gif:
        assert gif.n_frames == notebook["gif"].frame_count


@pytest.mark.parametrize(
    ("settings", "template"),
    [
        ({"eta": 1}, "ends at {} in place of"),
        ({"beta": 2}, "Both settings give {},"),
        ({"beta": 0.2, "eta": 1}, "Both settings give {},"),
        ({"beta": 0, "eta": 100}, "stays at {}."),
    ],
)
def test_lab_answers(notebook, settings, template):
    summary = ml.labs.get("theta-update")(**settings).summary
    notebook.assert_quotes(template, re.search(r"E\[T\] is (\S+) steps", summary)[1])


def test_lab_seeds_that_collapse(notebook):
    mdp = notebook["opening"].mdp
    sweep = ml.sweep(mdp, ml.CountUpdate(), 1.0, 100.0, seeds=10, episodes=1000)
    *seeds, last_seed = np.flatnonzero(ml.exact.expected_steps(mdp, sweep.policy) > 1000)
    notebook.assert_quotes("Seeds {} and {} end", ", ".join(map(str, seeds)), last_seed)
    assert round(sweep.truncated[2], -2) == 100


def test_equal_products_give_equal_runs(notebook):
    cell = notebook["same-product"]
    for run in cell.equivalent_runs:
        assert run.steps.tolist() == cell.steps
        assert run.beta * run.theta == pytest.approx(cell.theta)


def test_reinforce_depends_on_beta_squared_times_eta(notebook):
    mdp = notebook["opening"].mdp
    first, second = (ml.train(mdp, ml.Reinforce(), beta, 0.001 / beta**2, 100) for beta in (1.0, 2.0))
    assert first.policy == pytest.approx(second.policy)


def test_heat_maps_are_constant_along_diagonals(notebook):
    cell = notebook["sweep"]
    beta_count, eta_count, seed_count = cell.collapsed.shape
    notebook.assert_quotes(
        "{} seeds at each of {} settings, {:,} agents in all, for {} episodes each",
        seed_count,
        beta_count * eta_count,
        cell.collapsed.size,
        cell.grid.steps.shape[-1],
    )
    for table in (cell.grid.median(cell.path_probability), cell.collapsed.mean(axis=-1)):
        assert table[1:, :-1] == pytest.approx(table[:-1, 1:], abs=0.005)


def test_runs_split_into_two_groups_at_product_100(notebook):
    cell = notebook["collapse-table"]
    assert cell.collapsed[2, -2].mean() < 0.05
    assert round(cell.collapsed[2, -1].mean(), 1) == 0.5
    assert (cell.low[2, -1], cell.median[2, -1], cell.high[2, -1]) == pytest.approx((0, 0, 1), abs=5e-4)


def test_collapsed_policy(notebook):
    cell = notebook["collapse"]
    assert cell.collapsed_run.policy[[0, 3, 4]].argmax(axis=1).tolist() == [DOWN, RIGHT, LEFT]
    notebook.assert_quotes("about {:.1f} million steps", cell.collapsed_steps / 1e6)
    notebook.assert_quotes("{:,} steps on this maze", cell.mdp.step_cap)
    assert round(notebook["endless"].truncated_count / 200, 1) == 0.5


def test_stopping_rule_fires_on_a_shortest_episode(notebook):
    cell = notebook["changes"]
    changes, steps = cell.full_run.changes, cell.full_run.steps
    assert cell.stop_episode == 1 + np.argmax(changes < cell.threshold)
    assert steps[cell.stop_episode - 1] == 4
    assert changes[steps > 4].min() > 5 * cell.threshold


def test_policy_at_the_stop_depends_on_step_size(notebook):
    cell = notebook["stop-runs"]
    runs = cell.runs_by_eta
    notebook.assert_quotes("All {} runs", sum(run.stopped for group in runs.values() for run in group))
    assert all(run.stopped for group in runs.values() for run in group)
    stop_episode = {eta: np.median([len(run.steps) for run in runs[eta]]) for eta in runs}
    probability = {eta: cell.compute_path_probability([run.policy for run in runs[eta]]) for eta in runs}
    assert stop_episode[0.001] < 5
    assert round(np.median(probability.pop(0.001)), 3) == 0.042
    notebook.assert_quotes("about {:,.0f} episodes", round(stop_episode[0.01], -3))
    assert round(np.median(probability[0.01]), 1) == 0.8
    assert all(np.ptp(np.quantile(values, [0.1, 0.9])) < 0.005 for values in probability.values())
    notebook.assert_quotes("The table has {:.3f}.", np.median(probability[0.1]))


def test_book_layout_gives_the_chapters_update(notebook):
    cell = notebook["book-update"]
    assert cell.book_theta.shape == cell.new_book_theta.shape == (8, 4)
    assert ml.softmax(cell.book_theta) == pytest.approx(cell.classic_policy[:8])
    episode = ml.Episode.from_history(cell.classic_mdp, cell.history)
    assert len(episode) == len(cell.history) - 1 == 6
    expected = cell.book_theta + 0.1 * cell.compute_delta_theta(cell.classic_policy, episode)[:8]
    assert cell.new_book_theta == pytest.approx(expected, nan_ok=True)
    notebook.assert_quotes("/6 = {:.4f}$", cell.new_book_theta[3, UP])


def test_exercise_solutions(notebook):
    cell = notebook["update"]
    history = [[0, DOWN], [3, RIGHT], [4, DOWN], [7, RIGHT], [8, np.nan]]
    delta = cell.compute_delta_theta(cell.classic_policy, ml.Episode.from_history(cell.classic_mdp, history))
    assert delta[[0, 4, 7], [DOWN, DOWN, RIGHT]] == pytest.approx(1 / 8)
    assert delta[3] == pytest.approx([-1 / 12, 1 / 6, -1 / 12, 0])
    notebook.assert_quotes(r"\approx {:.3f}.", ml.softmax(0.1 * delta, cell.classic_mdp.allowed)[0, DOWN])
    epsilon = (1e-4 / (4 * 0.1)) ** 0.5
    notebook.assert_quotes(
        r"that is {:.4f}, and $(1 - \varepsilon)^4 \approx {:.3f}$", epsilon, (1 - epsilon) ** 4
    )


def test_lab_count_of_collapsed_seeds(notebook):
    count = re.search(r"step cap in (\d+)", ml.labs.get("theta-update")(eta=100).summary)[1]
    notebook.assert_quotes("Of the 100 seeds, {} end with", count)

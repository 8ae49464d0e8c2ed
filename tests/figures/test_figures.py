import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

import mazelib as ml
from mazelib.rendering import geometry


def test_walls_of_the_classic_maze(classic):
    inner = [
        wall
        for wall in geometry.get_wall_segments(classic).tolist()
        if 0 < wall[0] + wall[2] < 6 and 0 < wall[1] + wall[3] < 6
    ]
    assert sorted(inner) == [[1, 1, 2, 1], [1, 2, 1, 3], [2, 1, 2, 2], [2, 2, 3, 2]]


def test_arrows_point_the_way_of_their_action():
    pi = np.zeros((6, 4))
    pi[1, 2] = pi[5, 3] = 1  # down from the top middle; left from the bottom right
    assert_allclose(
        geometry.get_policy_arrows(ml.generate(2, 3), pi)[:, :4],
        [[1.5, 0.55, 1.5, 0.95], [2.45, 1.5, 2.05, 1.5]],
    )


def test_the_learning_curve_holds_the_exact_lengths(mdp):
    run = ml.train(mdp, ml.CountUpdate(), episodes=100)
    exact = next(line for line in ml.figures.learning_curve(run).axes[0].lines if "exact" in line.get_label())
    assert_allclose(exact.get_ydata()[[0, -1]], [46, ml.exact.expected_steps(mdp, run.policy)])


def test_results_draw_themselves(classic, mdp):
    results = [
        classic,
        ml.train(mdp, ml.CountUpdate(), episodes=0),
        ml.train(mdp, ml.Reinforce(), eta=1e6, episodes=3),
        ml.train(ml.make_mdp([[0, 0]], 1, True), ml.Reinforce(), episodes=5),
        ml.sweep(mdp, ml.CountUpdate(), seeds=3, episodes=5),
        ml.sweep(mdp, ml.CountUpdate(), [1, 2], [0.1, 1e6], seeds=3, episodes=5),
    ]
    assert all(result._repr_png_().startswith(b"\x89PNG") for result in results)


def test_the_gif_has_a_frame_for_each_state(classic, mdp, uniform, tmp_path):
    episode = ml.rollout(mdp, uniform, max_steps=12)
    ml.figures.save_gif(classic, episode, tmp_path / "walk.gif")
    with Image.open(tmp_path / "walk.gif") as gif:
        assert (gif.n_frames, gif.info["duration"]) == (len(episode.states), 200)


def test_text_stays_text(classic, mdp, uniform):
    assert "<b>" not in ml.figures.player(classic, {'"><b>': ml.rollout(mdp, uniform)})._repr_html_()
    assert "<b>" not in ml.figures.table(["<b>"], [["<b>"]])._repr_html_()


def test_a_policy_for_another_maze_is_refused(classic):
    with pytest.raises(ValueError, match="pi"):
        ml.figures.maze(classic, np.zeros((4, 4)))


def test_table_rounds_a_tie_the_same_way_despite_floating_point_noise():
    table = ml.figures.table(["x"], [[-2.25 + noise] for noise in (-1e-13, 0.0, 1e-13)], digits=1)
    assert table.rows[1:] == [["−2.2"]] * 3

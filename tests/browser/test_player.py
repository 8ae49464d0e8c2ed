"""The player that the page builds from data, compared with the HTML that Python writes for notebooks."""

import numpy as np
import pytest
from playwright.sync_api import expect

import mazelib as ml
from mazelib.language import override_language
from mazelib.rendering.player import render_player_template
from mazelib.site.sphinx.extension import STATIC_DIRECTORY


@pytest.mark.parametrize("language", ["en", "ko"])
def test_player_built_from_data_equals_the_notebook_player(browser, language):
    maze = ml.parse("S.H\n..H\n..G")
    mdp = maze.mdp()
    pi = ml.policy_of(mdp, np.zeros((maze.n_states, 4)))
    episodes = {title: ml.rollout(mdp, pi, seed) for seed, title in enumerate(['"><b>{n}', "second"])}
    player = ml.figures.player(maze, episodes)
    with override_language(language):
        template, expected_html, output = (
            render_player_template(),
            player._repr_html_(),
            player.to_page_output(),
        )
    with browser.new_page() as page:
        page.set_content(f'{template}<div id="actual"></div>')
        page.add_script_tag(path=STATIC_DIRECTORY / "player.js")
        page.evaluate("output => actual.append(MazePlayer.create(output))", output)
        expect(page.locator("#actual button")).to_be_enabled()  # the template's script has run
        page.evaluate("html => actual.insertAdjacentHTML('afterend', html)", expected_html)
        actual, expected = (element.inner_html() for element in page.locator("maze-walk").all())
        assert actual == expected
        assert page.locator("b").count() == 0
        page.locator("#actual input").press("Home")
        expect(page.locator("#actual span")).to_have_text(["0", "0"])

"""The text before a lab states how many seeds the lab trains."""

import importlib
import json
from pathlib import Path

import pytest

CHAPTERS = {
    "theta-update": "03-theta-update",
    "reinforce": "04-reinforce",
    "cliff": "08-sarsa-q-learning",
    "landscape": "11-step-size",
    "ppo": "12-ppo",
    "group-size": "13-grpo",
    "lake": "14-your-own-maze",
    "tokens": "15-tokens",
}


@pytest.mark.parametrize(("name", "chapter"), CHAPTERS.items())
def test_introduction_states_the_seed_count(name, chapter):
    path = Path(__file__).parents[2] / f"chapters/{chapter}.ipynb"
    sources = ["".join(cell["source"]) for cell in json.loads(path.read_text(encoding="utf-8"))["cells"]]
    introduction = sources[sources.index(f'ml.labs.get("{name}")') - 1]
    module = importlib.import_module(f"mazelib.labs.catalogue.{name.replace('-', '_')}")
    assert f" {module.SEED_COUNT} seeds" in introduction

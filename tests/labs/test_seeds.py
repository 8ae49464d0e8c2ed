"""Labs that train many seeds, when every chunk of work yields a picture."""

import itertools
import json

import pytest

import mazelib as ml
from mazelib.labs import throttling

SETTINGS = {
    "reinforce": {},
    "cliff": {"episodes": 100},
    "network": {"maze": "classic", "hidden": 2, "seed": 20},
    "landscape": {"gradients": "sampled"},
    "ppo": {"epochs": 2},
    "group-size": {},
    "lake": {},
    "tokens": {},
    "playground": {"episodes": 100, "seeds": 2},
}


def get_structure(picture):
    return [{key: value for key, value in panel.items() if key != "datasets"} for panel in picture.panels]


@pytest.mark.parametrize("name", SETTINGS)
def test_intermediate_pictures_have_the_structure_of_the_last(name, monkeypatch):
    lab = ml.labs.get(name)
    last = lab(**SETTINGS[name])
    monkeypatch.setattr(throttling, "INITIAL_DELAY_SECONDS", -1)
    monkeypatch.setattr(throttling, "FRAME_INTERVAL_SECONDS", -1)
    pictures = list(itertools.islice(lab.pictures(**SETTINGS[name]), 8))
    assert pictures[0].panels != last.panels
    for picture in pictures:
        json.dumps(picture.panels, allow_nan=False)
        assert "nan" not in picture.summary and get_structure(picture) == get_structure(last)

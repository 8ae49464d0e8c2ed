"""The teacher's guide quotes each lab's result at given settings. These tests apply the same settings."""

import re
from pathlib import Path

import pytest

import mazelib as ml

GUIDE = (Path(__file__).parents[2] / "docs/teaching.md").read_text(encoding="utf-8")
LAB_SETTINGS = {
    "random-walk": [{}, {"right": 2}],
    "softmax": [{"beta": 0}, {"beta": 5}],
    "theta-update": [{"beta": 2}, {"eta": 0.2}],
    "discount": [{"gamma": 1}],
    "gradient-samples": [{}, {"samples": 10_000}],
    "reinforce": [{"eta": 1}],
    "kl": [{"q_right": 0}],
    "values": [{"sweeps": 3}, {"sweeps": 4}],
    "baselines": [{"constant": 1}, {"constant": 3}],
    "cliff": [{"epsilon": 0.3}],
    "gae": [{"lam": 0}, {"lam": 1}],
    "network": [{"seeds": 9}, {"seeds": 9, "maze": "winding"}],
    "landscape": [{"y": -5}],
    "ppo": [{"epochs": 64, "batch": 1}],
    "group-size": [{}, {"group": 16}],
    "lake": [{}, {"cost": 4}],
    "tokens": [{}, {"prompt_count": 1}],
    "compose-loss": [{}, {"aggregation": "token mean"}],
    "overoptimisation": [{}, {"kappa": 0.1}],
    "micro-batch": [{"size": 1}, {"size": 32}],
    "gain": [{}, {"eta": 0.0316}],
    "off-policy": [{}, {"rho_max": 10}],
    "explained-variance": [{}, {"noise": 2}],
    "playground": [{"eta": 100}],
}


def extract_numbers(text):
    return set(re.findall(r"[−+]?\d+(?:[.,]\d+)*%?|∞", text))


@pytest.mark.slow
@pytest.mark.parametrize("name", ml.labs.names())
def test_lab_summary_contains_the_numbers_in_the_guide(name):
    lab = ml.labs.get(name)
    [(settings_text, result_text)] = re.findall(rf"\| {re.escape(lab.title)} \| (.*) \| (.*) \|", GUIDE)
    values = [value for step in LAB_SETTINGS[name] for value in step.values() if not isinstance(value, str)]
    assert extract_numbers(settings_text) == {f"{value:,}".replace("-", "−") for value in values}
    summary_numbers = [extract_numbers(lab(**step).summary) for step in LAB_SETTINGS[name]]
    assert extract_numbers(result_text) <= set().union(*summary_numbers)
    assert all(extract_numbers(result_text) & step for step in summary_numbers)

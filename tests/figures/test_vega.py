"""Vega draws each kind of chart that figures make in the browser."""

import json
import re
import subprocess
import sys

import numpy as np
import pytest

import mazelib as ml
from mazelib import figures
from mazelib.figures.curve_plots import STYLES
from mazelib.site import vendor
from mazelib.site.sphinx.extension import STATIC_DIRECTORY


@pytest.mark.slow
def test_vega_renders_every_plot_without_warnings(classic, mdp, uniform, monkeypatch):
    series = {f"style {index}": np.arange(1.0, 10).reshape(3, 3) + index for index in range(len(STYLES))}
    run = ml.train(mdp, ml.CountUpdate(), episodes=0)
    sweep = ml.sweep(mdp, ml.CountUpdate(), [1, 2], [0.1, 1], seeds=1, episodes=2)
    audit = ml.audit(mdp, np.zeros((9, 4)), ml.Reinforce(), samples=50)
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    expected_texts = [
        (figures.curves(None, series, "x", "y", styles=list(STYLES), ylog=True), list(series)),
        (figures.curves([1, 3, 7], series, "x", "y", trace_count=2, xlog=True, xticks=[3, 7]), ["3", "7"]),
        (figures.bars(["<b>"], {"u": [1], "v": [-2]}, "x", "y", label_format=".1f"), ["&lt;b&gt;", "−2.0"]),
        (figures.maze(classic, uniform, values=np.arange(9) / 2, path=[0, 3]), ["3.5", "G"]),
        (figures.learning_curve(run), ["episode"]),
        (sweep.plot(), ["step size η", "0.1"]),
        (audit.plot(), ["their mean", audit.verdict]),
    ]
    specs = json.dumps([figure.to_page_output()["panels"][0] for figure, _ in expected_texts])
    command = ["node", "render.mjs", STATIC_DIRECTORY / "chart.js"]
    result = subprocess.run(
        command, cwd=vendor.ensure_cache(), input=specs, capture_output=True, encoding="utf-8", check=True
    )
    assert result.stderr == ""
    for svg, (_, texts) in zip(json.loads(result.stdout), expected_texts, strict=True):
        assert set(texts) <= set(re.findall(r">([^<]+)</text>", svg))
        assert "NaN" not in svg
        assert not re.search(r'(fill|stroke)="url', svg), "the page removes such paints from a cell's output"

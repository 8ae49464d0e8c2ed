"""Access to the data of a lab's Vega-Lite panels."""

import numpy as np


def get_column(panel, layer_index, name="y"):
    return np.array([row[name] for row in panel["datasets"][f"layer{layer_index}"]])


def assert_shows_seeds(panel, band_index, curves, low=-np.inf):
    """Assert that two layers are the middle 80% and the median of `curves[seed, point]`, clipped at `low`."""
    shown = [
        get_column(panel, band_index),
        get_column(panel, band_index, "y2"),
        get_column(panel, band_index + 1),
    ]
    expected = [*np.quantile(curves, [0.1, 0.9], axis=0, method="nearest"), np.median(curves, axis=0)]
    np.testing.assert_allclose(shown, np.maximum(expected, low), rtol=1e-9, atol=1e-12)

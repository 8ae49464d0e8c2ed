import numpy as np
import pytest

import mazelib as ml
from tests.labs.panels import get_column


def test_sampled_bias_is_within_three_standard_errors_of_exact():
    bias, _ = ml.labs.get("gae")(lam=0.25, error=0.4).panels
    exact = np.interp(get_column(bias, 2, "x"), get_column(bias, 0, "x"), get_column(bias, 0))
    standard_error = get_column(bias, 1, "y2") - get_column(bias, 2)
    assert len(exact) == 6 and (abs(get_column(bias, 2) - exact) < 3 * standard_error).all()


def test_zero_critic_at_lambda_zero_has_full_bias():
    summary = ml.labs.get("gae")(lam=0, error=1, fault="too near zero", samples=100).summary
    assert "exact bias is 100%" in summary


@pytest.mark.parametrize("fault", ["wrong row by row", "too near zero"])
def test_scaled_curve_matches_direct_bias_at_selected_lambda(fault):
    picture = ml.labs.get("gae")(lam=0, error=0.35, fault=fault, samples=100)
    assert f"exact bias is {get_column(picture.panels[0], 0)[0]:.0%} " in picture.summary

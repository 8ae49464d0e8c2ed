from mazelib.rendering import chart


def test_plot_layers_clips_to_span_and_drops_nan():
    axis = chart.Axis("x", (0, 10))
    spec = chart.plot_layers("", axis, axis, chart.mark_line([1, 2, 3], [float("inf"), float("nan"), -5]))
    assert spec["datasets"]["layer0"] == [{"x": 1, "y": 10}, {"x": 3, "y": 0}]

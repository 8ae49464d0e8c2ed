"""The browser's charts, compared with the data in matplotlib's artists and with direct calculations."""

import inspect
import json
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

import mazelib as ml
from mazelib import figures

X = np.array([1.0, 2.0, 4.0])
SAMPLES = np.arange(11.0)[:, None] * X + 1  # the 10%, 50% and 90% quantiles are seeds 1, 5 and 9


@pytest.fixture
def without_matplotlib(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)


def draw_in_both_backends(draw):
    """Return the matplotlib figure that `draw()` makes, and the charts that it makes in the browser."""
    figure = draw()
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "matplotlib", None)
        output = json.loads(json.dumps(draw().to_page_output(), allow_nan=False))
    assert output["type"] == "charts"
    return figure, output["panels"]


def get_datasets(panel, mark_type):
    layers = [layer for layer in panel["layer"] if layer["mark"]["type"] == mark_type]
    return [rows for layer in layers if (rows := panel["datasets"][layer["data"]["name"]])]


def get_columns(rows, *names):
    return np.array([[row[name] for name in names] for row in rows])


def get_encoding(panel, channel):
    return next(layer["encoding"][channel] for layer in panel["layer"] if channel in layer["encoding"])


def get_legend_labels(panel):
    return get_encoding(panel, "strokeDash")["scale"]["domain"]


def get_texts(panel):
    return [row["text"] for rows in get_datasets(panel, "text") for row in rows]


def assert_same_curves(ax, panel):
    lines = [line for line in ax.lines if line.get_linestyle() != "None"]
    for line, rows in zip(lines, get_datasets(panel, "line"), strict=True):
        assert_allclose(get_columns(rows, "x", "y"), line.get_xydata())
    for polygon, rows in zip(ax.collections, get_datasets(panel, "area"), strict=True):
        corners = np.vstack([get_columns(rows, "x", "y"), get_columns(rows, "x", "y2")])
        assert_allclose(np.unique(corners, axis=0), np.unique(polygon.get_paths()[0].vertices, axis=0))
    x, y = get_encoding(panel, "x"), get_encoding(panel, "y")
    assert (x["title"], y["title"], panel["title"]) == (ax.get_xlabel(), ax.get_ylabel(), ax.get_title())
    assert (x["scale"]["type"], y["scale"]["type"]) == (ax.get_xscale(), ax.get_yscale())


def test_import_does_not_load_matplotlib():
    code = "import sys, mazelib.figures; sys.exit('matplotlib' in sys.modules or 'PIL' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True, timeout=60)


def test_run_plot_has_the_same_curves_points_and_arrows(mdp):
    run = ml.train(mdp, ml.CountUpdate(), episodes=100)
    figure, (maze_panel, curve_panel) = draw_in_both_backends(run.plot)
    maze_ax, curve_ax = figure.axes
    assert_same_curves(curve_ax, curve_panel)
    assert get_legend_labels(curve_panel) == curve_ax.get_legend_handles_labels()[1]
    assert_allclose(get_columns(get_datasets(curve_panel, "point")[0], "y").ravel(), run.steps)
    arrows, shafts = maze_ax.collections[0], get_datasets(maze_panel, "rule")[0]
    tails = get_columns(shafts, "x", "y")
    assert_allclose(tails, arrows.get_offsets())
    assert_allclose(get_columns(shafts, "x2", "y2") - tails, 0.8 * np.c_[arrows.U, arrows.V], atol=1e-12)


def test_sweep_plot_has_the_same_bands(mdp):
    sweep = ml.sweep(mdp, ml.CountUpdate(), 1, [0.1, 1], seeds=5, episodes=20)
    figure, (panel,) = draw_in_both_backends(sweep.plot)
    assert_same_curves(figure.axes[0], panel)
    assert get_encoding(panel, "color")["value"] == figure.axes[0].lines[0].get_color()
    assert len(get_legend_labels(panel)) == 2


def test_heat_map_has_each_cell_at_its_beta_and_eta(mdp):
    sweep = ml.sweep(mdp, ml.CountUpdate(), [1, 2], [0.1, 0.5, 3], seeds=1, episodes=1)
    cells = np.outer(sweep.beta, 10 + sweep.eta)
    figure, (panel,) = draw_in_both_backends(lambda: figures.heat_map(sweep, cells, "z", vmin=0, vmax=30))
    (rows,) = get_datasets(panel, "rect")
    assert len(rows) == 6
    assert all(row["color"] == float(row["y"]) * (10 + float(row["x"])) for row in rows)
    assert get_encoding(panel, "y")["scale"]["domain"] == ["2", "1"]  # from the top down
    scale, image = get_encoding(panel, "color")["scale"], figure.axes[0].images[0]
    assert (*scale["domain"], scale["scheme"]) == (*image.get_clim(), image.cmap.name)


def test_maze_has_the_same_text_and_path(classic):
    options = {"values": np.arange(9) / -7, "path": classic.shortest_path(), "labels": {2: "trap"}}
    figure, (panel,) = draw_in_both_backends(lambda: figures.maze(classic, **options))
    assert sorted(get_texts(panel)) == sorted(text.get_text() for text in figure.axes[0].texts)
    assert {"−0.143", "trap", "S", "8"} <= set(get_texts(panel))
    assert_allclose(
        get_columns(get_datasets(panel, "line")[0], "x", "y"), figure.axes[0].lines[0].get_xydata()
    )


def test_solid_cell_has_no_value_label():
    figure = figures.maze(ml.parse("S..\n.#.\n..G"), values=np.arange(9), numbers=False)
    assert [text.get_text() for text in figure.axes[0].texts[3:6]] == ["3", "", "5"]


def test_bars_have_the_same_heights_and_keep_equal_names_apart():
    series = {"a": [1, -2, 3], "b": [4, 5, 6]}
    figure, (panel,) = draw_in_both_backends(
        lambda: figures.bars("uvu", series, "x", "y", label_format=".1f")
    )
    for container, rows in zip(figure.axes[0].containers, get_datasets(panel, "bar"), strict=True):
        assert [row["y"] for row in rows] == list(container.datavalues) == series[container.get_label()]
        assert len({row["x"] for row in rows}) == 3
    assert sorted(get_texts(panel)) == sorted(text.get_text() for text in figure.axes[0].texts)
    assert "−2.0" in get_texts(panel)


def test_audits_have_the_same_clouds_arrows_and_ranges(mdp):
    methods = {"plain": ml.Reinforce(), "count": ml.CountUpdate()}
    audits = {name: ml.audit(mdp, np.zeros((9, 4)), method, samples=200) for name, method in methods.items()}
    figure, panels = draw_in_both_backends(lambda: figures.audits(audits))
    for ax, panel in zip(figure.axes, panels, strict=True):
        cloud, *heads = get_datasets(panel, "point")
        assert_allclose(get_columns(cloud, "x", "y"), ax.lines[0].get_xydata())
        assert_allclose(get_encoding(panel, "x")["scale"]["domain"], ax.get_xlim())
        assert panel["title"] == ax.get_title().split("\n")
        assert get_texts(panel) == [text.get_text() for text in ax.texts]
        marks = [layer["mark"] for layer in panel["layer"] if "angle" in layer["mark"]]
        for arrow, (head,), mark in zip(ax.collections, heads, marks, strict=True):
            # The tip is half the triangle's height from its centre, at an angle clockwise from the y axis.
            radius, angle = mark["size"] ** 0.5 * ax.get_xlim()[1] / panel["width"], np.radians(mark["angle"])
            tip = head["x"] + radius * np.sin(angle), head["y"] + radius * np.cos(angle)
            assert_allclose(tip, [arrow.U[0], arrow.V[0]], atol=1e-9)


def test_curves_draws_lines_bands_and_pairs():
    series = {"band": SAMPLES, "line": X**2, "pair": ([3, 5], [7, 8])}
    options = {"exact": {"exact": 2 * X}, "xlog": True, "ylim": (0, None), "title": "t"}
    figure, (panel,) = draw_in_both_backends(lambda: figures.curves(X, series, "x", "y", **options))
    (ax,) = figure.axes
    assert_same_curves(ax, panel)
    assert_allclose(ax.lines[0].get_ydata(), SAMPLES[5])
    assert_allclose(get_columns(get_datasets(panel, "area")[0], "y", "y2").T, SAMPLES[[1, 9]])
    assert_allclose([get_encoding(panel, "y")["scale"]["domain"], ax.get_ylim()], [[0, 37 + 0.05 * 36]] * 2)
    assert get_legend_labels(panel) == [text.get_text() for text in figure.legends[0].texts]
    assert [line.get_color() == figures.EXACT for line in ax.lines] == [False, False, False, True]
    assert (ax.lines[0].get_color(), ax.lines[-1].get_linestyle()) == (figures.SAMPLED, "--")


def test_curves_draws_a_number_as_a_horizontal_line():
    figure, (panel,) = draw_in_both_backends(
        lambda: figures.curves(None, {"": X}, "", "", references={"r": 3})
    )
    assert get_datasets(panel, "rule") == [[{"y": 3}]]
    assert list(figure.axes[0].lines[1].get_ydata()) == [3, 3]
    assert get_legend_labels(panel) == ["r"]


def test_curves_draws_traces_instead_of_the_band():
    figure, (panel,) = draw_in_both_backends(lambda: figures.curves(X, {"": SAMPLES}, "", "", trace_count=2))
    assert_allclose([line.get_ydata() for line in figure.axes[0].lines], SAMPLES[[5, 0, 1]])
    traces = get_columns(get_datasets(panel, "line")[0], "detail", "x", "y")
    assert_allclose(traces, [[seed, x, seed * x + 1] for seed in (0, 1) for x in X])
    assert not figure.axes[0].collections
    assert not get_datasets(panel, "area")


def test_curves_draws_bars_with_the_same_edges():
    figure, (panel,) = draw_in_both_backends(lambda: figures.curves(X, {"": X**2}, "", "", styles=["|"]))
    bars = [[bar.get_x(), bar.get_x() + bar.get_width(), bar.get_height()] for bar in figure.axes[0].patches]
    assert_allclose(bars, np.c_[X - 0.4, X + 0.4, X**2])
    assert_allclose(get_columns(get_datasets(panel, "rect")[0], "x", "x2", "y"), bars)


def test_panels_share_the_y_range_and_identical_legend_entries():
    def draw():
        plots = [
            figures.curves(X, {"a": [1, 2, 3]}, "x", "y", ylim=(0, 5)),
            figures.curves(X, {"a": [1, 2, 3]}, "x", "y", ylim=(1, 9)),
            figures.curves(X, {"a": [1, 2, 3]}, "x", "y", colours=[figures.PINK]),
        ]
        return figures.panels(plots, columns=2, sharey=True)

    figure, panels = draw_in_both_backends(draw)
    assert [ax.get_ylim() for ax in figure.axes] == [(0, 9)] * 3
    assert [ax.get_ylabel() for ax in figure.axes] == ["y", "", "y"]
    assert [get_encoding(panel, "y")["scale"]["domain"] for panel in panels] == [[0, 9]] * 3
    assert [line.get_color() for line in figure.legends[0].get_lines()] == [figures.BLUE, figures.PINK]


def test_non_finite_values_are_left_out_of_the_charts(classic):
    y = [np.inf, np.nan, -1, 2]
    _, (panel,) = draw_in_both_backends(lambda: figures.curves(None, {"": y}, "", "", ylog=True))
    assert get_datasets(panel, "line") == [[{"x": 3, "y": 2}]]
    _, (panel,) = draw_in_both_backends(lambda: figures.maze(classic, values=np.full(9, -np.inf)))
    assert get_texts(panel).count("−inf") == 9


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"series": {"a": [1, 2]}}, r"series\['a'\].*\(2,\) and \(3,\)"),
        ({"series": [X]}, "series must be a dictionary"),
        ({"series": {}}, "all empty"),
        ({"exact": {"e": np.ones((2, 2, 3))}}, r"exact\['e'\]"),
        ({"styles": ["~"]}, "styles.*'~'"),
        ({"colours": "red"}, "colours.*'red'"),
        ({"ylim": (0, 1), "ylog": True}, "ylim.*positive"),
        ({"ylim": (0, 1, 2)}, "ylim"),
        ({"ylim": 1}, "ylim"),
        ({"trace_count": -1}, "trace_count"),
    ],
)
def test_curves_rejects_invalid_arguments(arguments, message):
    with pytest.raises(ValueError, match=message):
        figures.curves(**{"x": X, "series": {"a": X}, "xlabel": "", "ylabel": ""} | arguments)


def test_panels_rejects_a_canvas_and_mixed_scales():
    with pytest.raises(ValueError, match="standard plots"):
        figures.panels([figures.canvas()[0]])
    with pytest.raises(ValueError, match="ylog"):
        figures.panels([figures.curves(X, {"": X}, "", "", ylog=log) for log in (True, False)], sharey=True)


@pytest.mark.usefixtures("without_matplotlib")
@pytest.mark.parametrize(
    ("feature", "call"),
    [
        ("canvas", lambda maze: figures.canvas()),
        ("png", lambda maze: figures.png(figures.maze(maze))),
        ("save_gif", lambda maze: figures.save_gif(maze, {}, "walk.gif")),
        ("ax=", lambda maze: figures.maze(maze, ax=object())),
        ("figure.savefig", lambda maze: figures.maze(maze).savefig("maze.png")),
        ("zorder=3", lambda maze: figures.band(X, SAMPLES, zorder=3)),
        ("color='C1'", lambda maze: figures.band(X, SAMPLES, color="C1")),
    ],
)
def test_matplotlib_features_raise_in_the_browser(classic, feature, call):
    with pytest.raises((ImportError, AttributeError, ValueError), match=f"{feature} needs.*local install"):
        call(classic)


def test_table_and_listing_give_page_outputs():
    assert figures.table(["a"], [[0.5]], 1).to_page_output() == {"type": "table", "rows": [["a"], ["0.5"]]}
    output = figures.source(get_columns).to_page_output()
    assert (output["type"], output["text"].splitlines()[0]) == ("code", "def get_columns(rows, *names):")


def test_signatures_can_be_inspected():
    functions = [item for name in figures.__all__ if callable(item := getattr(figures, name))]
    assert all(inspect.signature(function).parameters for function in functions)

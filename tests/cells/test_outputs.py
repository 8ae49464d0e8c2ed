import json
import sys
from unittest.mock import ANY

import pytest

from mazelib.browser import jobs
from mazelib.browser.cells import outputs
from mazelib.training import progress
from tests.cells.support import run_cell

MAZELIB = "import mazelib as ml\n"
CUT_OFF_NOTICE = "[The output is cut off here.]"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("", ""),
        ("1 + 1", "2"),
        ("None", ""),
        ("1\n2", "2"),
        ("'θ' ;  # comment", ""),
        ("1; 'θ;'  # ;", "'θ;'"),
        ("print(1)\n'a'", "1\n'a'"),
        ("display(1, 'a');", "1'a'"),
        ("import sys\nprint('a', file=sys.stderr)", "a\n"),
        ("{'b': 'x' * 40, 'a': 'y' * 40}", f"{{'b': '{'x' * 40}',\n 'a': '{'y' * 40}'}}"),
        (MAZELIB + "def f(): pass\nml.figures.source(f)", "def f(): pass"),
    ],
)
def test_cell_shows_what_a_notebook_shows(source, expected):
    assert run_cell([source]).text == expected


@pytest.mark.filterwarnings("default")
def test_warning_is_shown_on_every_run(monkeypatch):
    # pytest records warnings instead of printing them.
    monkeypatch.setattr("warnings.showwarning", lambda message, *_: print(message, file=sys.stderr))
    for _ in range(2):
        assert "divide by zero" in run_cell(["import numpy as np\nx = np.log(0)"]).text


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("input('name')", "input() does not work on this page"),
        ("exit(3)", "SystemExit: 3"),
        ("raise KeyboardInterrupt", "KeyboardInterrupt"),
        ("def f(): f()\nf()", "RecursionError"),
        ("bytearray(2**60)", "MemoryError"),
        ("%timeit 1", "commands work only in the downloaded notebook"),
        ("x = 1\n!ls", "commands work only in the downloaded notebook"),
        ("len?", "commands work only in the downloaded notebook"),
        ("x = (", "SyntaxError"),
        ("x = '\0'", "null bytes"),
        ("class C:\n def __repr__(self): 1 / 0\nC()", "ZeroDivisionError"),
        ("import torch", "needs PyTorch"),
    ],
)
def test_failure_ends_in_one_error_output(source, expected):
    log = run_cell([source])
    assert expected in log.error and len(log.error) < 500
    assert log.messages[-1] == {"cell": "0", "state": "error"}


def test_traceback_has_only_the_readers_frames():
    log = run_cell([MAZELIB + "def f():\n    ml.softmax([1], beta=-1)", "x = 1\nf()"])
    *frames, message = log.error.splitlines()
    assert frames == ["Line 2, in <module>:", "    f()", "Line 3, in f:", "    ml.softmax([1], beta=-1)"]
    assert message.startswith("ValueError: beta")


def test_dependency_runs_without_its_unused_unavailable_import():
    log = run_cell(["import absent_package, math\nfrom absent_package import name", "math.floor(1.5)"])
    assert (log.executed_indices, log.text) == ([0, 1], "1")


@pytest.mark.parametrize(
    "source",
    [
        "for i in range(100_000): print()",
        "for i in range(10_000): display(i)",
        "print('x' * 10**7)",
        "list(range(10**5))",
        MAZELIB + "ml.figures.table(['a'], [[i] for i in range(10_000)])",
        MAZELIB + "ml.figures.table(['a'], [['x' * 10**6]])",
    ],
)
def test_large_output_is_cut_off(source, monkeypatch):
    monkeypatch.setattr(outputs, "MIN_INTERVAL_SECONDS", 3600)
    log = run_cell([source])
    assert log.text.count(CUT_OFF_NOTICE) == 1 and log.messages[-1]["state"] == "done"
    assert len(log.messages) < 250 and len(json.dumps(log.messages)) < 100_000


def test_buffered_text_keeps_its_order_with_displays():
    expected = "".join(f"{i}\n" for i in range(500)) + "'end'"
    assert run_cell(["for i in range(500): print(i)\n'end'"]).text == expected


def test_maze_shows_its_text_and_its_picture(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert [item["type"] for item in run_cell([MAZELIB + "ml.load('classic')"]).outputs] == ["text", "charts"]


@pytest.mark.parametrize("call", ["sweep(mdp, ml.CountUpdate(), seeds=2", "train(mdp, ml.CountUpdate()"])
def test_long_job_reports_progress_and_then_hides_it(call, monkeypatch):
    monkeypatch.setattr(progress, "DELAY_SECONDS", -1)
    monkeypatch.setattr(outputs, "MIN_INTERVAL_SECONDS", 0)
    log = run_cell([f"{MAZELIB}mdp = ml.load('classic').mdp()\nml.{call}, episodes=50);"])
    *fractions, last = [item["progress"] for item in log.messages if "progress" in item]
    assert fractions == sorted(fractions) and 0 < fractions[-1] <= 1 and last is None


def test_cell_job_posts_json_messages():
    cells, messages = [{"id": "a", "source": "x = 1"}, {"id": "b", "source": "x"}], []
    assert not list(jobs.start_job("cell", json.dumps({"cells": cells, "target": "b"}), messages.append))
    assert list(map(json.loads, messages)) == [
        {"dependencies": {"a": [], "b": ["a"]}},
        {"cell": "a", "state": "busy"},
        {"cell": "a", "state": "done", "digest": ANY},
        {"cell": "b", "state": "busy"},
        {"cell": "b", "output": {"type": "text", "text": "1"}},
        {"cell": "b", "state": "done", "digest": ANY},
    ]

import pkgutil

import pytest

from mazelib.browser.cells.analysis import analyse_cells, find_closure
from mazelib.browser.cells.requirements import REQUIREMENTS
from tests.cells.support import name_cells

NUMPY, MAZELIB = "import numpy as np", "import mazelib as ml"


@pytest.mark.parametrize(
    ("sources", "expected"),
    [
        (["x = 1", "y = 2", "x"], [0]),
        (["x = 1", "x = 2", "x"], [1]),
        (["x = 1", "x = 2\nprint(x)"], []),
        (["x = 1", "x += 1", "x"], [0, 1]),
        (["x = 1", "if input(): x = 2", "x"], [0, 1]),
        (["x = 1", "if input(): x = 2\nelse: x = 3", "x"], [1]),
        (["x = 1", "for x in []: pass", "x"], [0, 1]),
        (["x = 1", "for x in [2]: print(x)"], []),
        (["x = 1", "[x for x in range(3)]"], []),
        (["x = 1", "[x for x in range(3)]", "x"], [0]),
        (["x = 1", "def f(x): return x", "f(2)"], [1]),
        (["x = 1", "def f(): return x", "x = 2", "f()"], [1, 2]),
        (["x = 1", "def f(a=x): return a", "x = 2", "f()"], [0, 1]),
        (["x = 1", "def f():\n x = 2\n return x", "f()"], [1]),
        (["x = 1", "del x", "x"], [0, 1]),
        (["x = 1", "def f(a: x) -> x: pass"], [0]),
        (["x = 1", "def f(a): return [x for x in a], lambda x: x", "f"], [1]),
        (["a = [1]", "print(len(a), a.index(1), sorted(a))", "a"], [0]),
        (["a = [1]", "b = a.copy()\nb.append(2)", "a"], [0]),
        (["a = [1]", "b = [a]\nb.append(2)", "a"], [0]),
        ([NUMPY, "a = np.ones(2)", "b = a * 2\nb[0] = a[1]\nb += 1", "a"], [0, 1]),
        ([NUMPY, "a = np.random.default_rng(0)", "b = np.random.default_rng(0)\nb.random()", "a"], [0, 1]),
        ([NUMPY, "rng = np.random.default_rng(0)\nx = rng.random(2)", "rng.random()", "x"], [0, 1]),
        ([MAZELIB, "mdp = ml.load('classic').mdp()", "ml.train(mdp, ml.PPO())", "mdp"], [0, 1]),
        (["x = 1", "y = print(x", "x"], [0]),
        (["x = 1", "x = (2", "x"], [0, 1]),
        (["def f(): pass", "def f(:", "f"], [0, 1]),
        (["x = 1", "%matplotlib inline", "x"], [0]),
        (["x = 1", "y = 2", "eval('x')"], [0, 1]),
    ],
)
def test_closure_has_only_the_needed_cells(sources, expected):
    *dependencies, _ = find_closure(analyse_cells(name_cells(sources)), [str(len(sources) - 1)])
    assert list(map(int, dependencies)) == expected


@pytest.mark.parametrize(
    ("sources", "expected"),
    [
        (["import torch", "x = 1"], ["PyTorch", None]),
        (["from scipy.linalg import solve", "solve"], ["SciPy", "SciPy"]),
        (["import matplotlib.pyplot as plt", "import pandas"], ["matplotlib", "pandas"]),
        (["import gymnasium as gym, math", "math.pi", "gym.make"], ["Gymnasium", None, "Gymnasium"]),
        ([MAZELIB, "_, ax = ml.figures.canvas()\nx = 1", "x"], [None, "matplotlib", "matplotlib"]),
        (["from mazelib.figures import save_gif as save", "save()"], [None, "matplotlib"]),
        ([MAZELIB, "def f(): ml.figures.canvas()", "f()"], [None, None, "matplotlib"]),
        (["if not find_spec('torch'): raise ImportError", "print('torch')"], ["PyTorch", None]),
        (["def f():\n import numba", "f()"], [None, "Numba"]),
        (["try: import torch\nexcept ImportError: torch = None", "torch"], [None, None]),
        (["import torch", "def f(a: torch.Tensor): pass", "f(1)"], ["PyTorch", None, None]),
        (["import torch\nx = torch.e", "class C:\n def f(self): x", "C()"], ["PyTorch", None, None]),
        (["x = 1", "import torch\nfor x in torch.ones(2): pass", "x"], [None, "PyTorch", "PyTorch"]),
        ([MAZELIB, "ml.figures.maze(ml.load('classic'))"], [None, None]),
    ],
)
def test_requirement_names_the_missing_package(sources, expected):
    assert [item.requirement for item in analyse_cells(name_cells(sources)).values()] == expected


def test_cell_past_the_step_limit_depends_on_all_earlier_cells_and_all_later_ones_on_it():
    analyses = analyse_cells(name_cells(["x = 1", f"y = [{'0, ' * 40_000}]", "y"]))
    assert [item.dependencies for item in analyses.values()] == [(), ("0",), ("1",)]


@pytest.mark.parametrize("name", [name for name in REQUIREMENTS if name.startswith("mazelib.")])
def test_requirement_table_names_an_existing_function(name):
    assert callable(pkgutil.resolve_name(name))

"""A run must print what a run from the top prints, whatever ran before it."""

import random
import sys

import pytest

from mazelib.browser.cells.session import CellSession
from tests.cells.support import run_cell, run_top_to_bottom

IMPORTS = "import numpy as np\nimport mazelib as ml\n"
MDP = IMPORTS + "mdp = ml.load('classic').mdp()\npi = ml.policy_of(mdp, np.zeros((9, 4)))\n"
COUNTER = "class C:\n def __init__(self): self.n = 0\n def step(self, k=1): self.n += k\nc = C()"
# The middle cells change what the last one prints.
SCENARIOS = {
    "attribute": [COUNTER, "c.n += 1", "print(c.n)"],
    "method": [COUNTER, "c.step()", "print(c.n)"],
    "bound method": [COUNTER, "f = c.step", "f(2)", "print(c.n)"],
    "method as callback": [COUNTER, "list(map(c.step, [1, 2]))", "print(c.n)"],
    "unbound method": [COUNTER, "C.step(c)", "print(c.n)"],
    "setattr": [COUNTER, "setattr(c, 'n', c.n + 1)", "print(c.n)"],
    "vars": [COUNTER, "vars(c)['n'] += 1", "print(c.n)"],
    "bound built-in method": ["a = []\nf = a.append", "f(1)", "print(a)"],
    "unbound built-in method": ["a = []", "list.append(a, 1)", "print(a)"],
    "callable instance": [
        "k = 1\nclass C:\n def __call__(self, a): a.append(k)\nb = []",
        "k = 2",
        "C()(b)",
        "print(b)",
    ],
    "__setitem__": [
        "a = []\nclass C:\n def __setitem__(self, k, v): a.append(v)\nc = C()",
        "c[0] = 1",
        "print(a)",
    ],
    "stored callback": [COUNTER + "\nc.f = lambda b: b.append(1)\na = []", "c.f(a)", "print(a)"],
    "class attribute": ["class C: n = 0\nc = C()", "C.n += 1", "print(c.n)"],
    "class attribute through instance": ["class C: a = []\nc = C()", "c.a.append(1)", "print(C.a)"],
    "inheritance": [
        COUNTER,
        "class D(C):\n def step(self): super().step(k)\nc = D()",
        "k = 3",
        "c.step()",
        "print(c.n)",
    ],
    "slots": ["class C: __slots__ = ('n',)\nc = C()\nc.n = 0", "c.n += 1", "print(c.n)"],
    "property": ["k = 1\nclass C:\n @property\n def n(self): return k\nc = C()", "k = 2", "print(c.n)"],
    "repr": ["k = 1\nclass C:\n def __repr__(self): return str(k)", "k = 2", "print(C())"],
    "dataclass": [
        "from dataclasses import *\n@dataclass\nclass C:\n a: list\nc = C([])",
        "c.a.append(1)",
        "print(c)",
    ],
    "dataclasses.replace": [
        IMPORTS + "from dataclasses import dataclass, replace\nrows = []",
        "@dataclass\nclass C:\n eta: float\n def __post_init__(self): rows.append(np.log(self.eta))",
        "c = C(1.)",
        "replace(c, eta=2.)",
        "print(rows)",
    ],
    "method with a computed name": [
        "def g(): return k\nclass C:\n def f(self): return [g for g in [g()]]\nc, name = C(), 'f'",
        "k = 2",
        "print(getattr(c, name)())",
    ],
    "closure": [
        "def make():\n n = 0\n def f():\n  nonlocal n\n  n += 1\n  return n\n return f\nf = make()",
        "f()",
        "print(f())",
    ],
    "closure over list": [
        "def make(a):\n return lambda: a.append(1)\nb = []\nf = make(b)",
        "f()",
        "print(b)",
    ],
    "mutable default": ["def f(a=[]):\n a.append(1)\n return a", "f()", "print(f())"],
    "global statement": ["n = 0\ndef f():\n global n\n n += 1", "f()", "print(n)"],
    "decorator": ["k = 1\ndef d(f): return lambda: f() + 1\n@d\ndef g(): return k", "k = 2", "print(g())"],
    "partial": [
        "from functools import partial\na = []\nf = partial(lambda b: b.append(1), a)",
        "f()",
        "print(a)",
    ],
    "cache": [
        "from functools import cache\nk = 1\n@cache\ndef f(n): return k",
        "f(0)\nk = 2",
        "print(f(0), f(1))",
    ],
    "function in dict": ["d = {'f': lambda a: a.append(k)}\nb = []", "k = 2", "d['f'](b)", "print(b)"],
    "recursion": [
        "a, b = [], []\ndef f(x, y, n):\n if n: f(y, x, n - 1)\n else: x.append(1)",
        "f(a, b, 1)",
        "print(b)",
    ],
    "iterator": ["it = iter(range(9))", "next(it)", "print(next(it))"],
    "generator": ["k = 1\ndef f():\n while True: yield k\ng = f()", "k = 2", "print(next(g))"],
    "generator expression": ["k = 1\ng = (k * i for i in range(9))", "next(g)\nk = 2", "print(next(g))"],
    "lazy map": ["k = 1\ng = map(lambda i: k * i, range(9))", "next(g)\nk = 2", "print(next(g))"],
    "defaultdict": ["import collections\nd = collections.defaultdict(int)", "d[len(d)]", "print(dict(d))"],
    "Counter": ["from collections import Counter\nc = Counter('aa')", "c.update('ab')", "print(c)"],
    "heapq": ["import heapq\na = [2]", "heapq.heappush(a, 1)", "print(a)"],
    "del item": ["a = [1, 2, 3]", "del a[0]", "print(a)"],
    "walrus": ["x = 0", "[x := i for i in range(3)]", "print(x)"],
    "match": ["x = 0", "match [1]:\n case [x]: pass", "print(x)"],
    "aliases spread by a loop": [
        "a = []\nb = c = d = []",
        "for _ in range(3):\n d = c\n c = b\n b = a\nd.append(1)",
        "print(a)",
    ],
    "break": ["a, b = [], []", "for _ in [0]:\n c = a\n break\n c = b\nc.append(1)", "print(a)"],
    "exception": ["a, b = [], []", "try:\n c = a\n 1 / 0\n c = b\nexcept Exception: c.append(1)", "print(a)"],
    "rebinding to the same object": ["x = 1", "x = 2", "x = x", "print(x)"],
    "star import": ["pi = 3", "from math import *", "print(pi)"],
    "exec": ["x = 1", "exec('x += 1')", "print(x)"],
    "globals": ["x = 1", "globals()['x'] += 1", "print(x)"],
    "view": [IMPORTS + "a = np.zeros(4)", "b = a.reshape(2, 2).T", "b[0] += 1", "print(a)"],
    "out": [IMPORTS + "a = np.zeros(2)", "b = np.add(a, 1, out=a)", "print(a)"],
    "positional out": [IMPORTS + "a = np.zeros(2)", "np.add(a, 1, a)", "print(a)"],
    "returned positional out": [IMPORTS + "a = np.zeros(2)", "b = np.add(a, 1, a)", "print(a)"],
    "copy=False": [IMPORTS + "a = np.zeros(2)", "b = a.astype(float, copy=False)", "b += 1", "print(a)"],
    "nan_to_num": [IMPORTS + "a = np.full(2, np.nan)", "b = np.nan_to_num(a, copy=False)", "print(a)"],
    "getattr": ["a = []", "getattr(a, 'append')(1)", "print(a)"],
    "ufunc.at": [IMPORTS + "a = np.zeros(2)", "np.add.at(a, [0], 1)", "print(a)"],
    "shuffle": [IMPORTS + "a = np.arange(9)", "np.random.default_rng(0).shuffle(a)", "print(a)"],
    "spawn": [IMPORTS + "rng = np.random.default_rng(0)", "rng.spawn(1)", "print(rng.spawn(1)[0].random())"],
    "legacy rng": [IMPORTS, "np.random.seed(0)", "np.random.rand()", "print(np.random.rand())"],
    "random module": ["import random", "random.seed(0)", "random.random()", "print(random.random())"],
    "rng through mazelib": [
        MDP + "rng = np.random.default_rng(0)",
        "ml.rollout(mdp, pi, rng)",
        "print(rng.random())",
    ],
    "Training": [
        MDP + "t = ml.Training(mdp, ml.Reinforce(), backend='python')",
        "t.advance(100)",
        "print(t.episode)",
    ],
    "result of mazelib": [
        MDP + "run = ml.rollout(mdp, pi, 0)",
        "run.rewards[0] += 1",
        "print(run.rewards.sum())",
    ],
}


@pytest.mark.parametrize("sources", SCENARIOS.values(), ids=SCENARIOS)
def test_indirect_effect_is_applied_exactly_once(sources):
    expected, session = run_top_to_bottom(sources)[-1], CellSession()
    for index in (-1, -1, -2, -2, 1, 0):
        assert run_cell(sources, index, session).error is None
        assert run_cell(sources, -1, session).text == expected


@pytest.mark.parametrize(
    ("statement", "expression"),
    [
        ("np.set_printoptions(precision=2)", "np.array([1 / 3])"),
        ("np.seterr(all='raise')", "np.geterr()"),
        ("ml.language.use('ko')", "str(ml.ACTIONS[0])"),
        ("ml.exact.values = None", "ml.exact.values is None"),
    ],
)
def test_global_setting_affects_later_cells_but_not_earlier_ones(statement, expression):
    sources, session = [IMPORTS, expression, statement, expression], CellSession()
    default_text = run_cell(sources, 1, session).text
    changed_text = run_cell(sources, 3, session).text
    assert changed_text != default_text
    assert run_cell(sources, 1, session).text == default_text
    assert run_cell(sources, 3, session).text == changed_text


def test_valid_cells_are_not_rerun():
    sources = [
        IMPORTS,
        "rng = np.random.default_rng(0)\ndef f(): return rng.random()",
        "x = f()",
        "y = 1",
        "x, f()",
    ]
    session = CellSession()
    assert run_cell(sources, 4, session).executed_indices == [0, 1, 2, 4]
    for index in (4, 2, 4, 1, 4, 0, 4, 3, 4):
        assert run_cell(sources, index, session).executed_indices == [index]
    sources[2] = "x = -f()"
    assert run_cell(sources, 4, session).executed_indices == [2, 4]


def test_rerunning_an_unseeded_cell_invalidates_its_dependents():
    sources, session = [IMPORTS + "x = np.random.rand()\nx", "y = x", "y"], CellSession()
    first_text = run_cell(sources, 2, session).text
    second_text = run_cell(sources, 0, session).text
    assert first_text != second_text == run_cell(sources, 2, session).text


def test_error_stops_the_run_and_undoes_the_partial_mutation():
    sources, session = ["a = []", "a.append(1)\n1 / 0", "a"], CellSession()
    log = run_cell(sources, 2, session)
    assert log.messages[-1] == {"cell": "1", "state": "error"} and "ZeroDivisionError" in log.error
    sources[1] = "a.append(2)"
    log = run_cell(sources, 2, session)
    assert (log.executed_indices, log.text) == ([1, 2], "[2]")


@pytest.mark.parametrize("edited_sources", [["y = 1", "", "x"], ["x = 1", "del x", "x"], ["", "x", "x = 1"]])
def test_name_from_an_earlier_run_is_not_visible(edited_sources):
    session = CellSession()
    assert run_cell(["x = 1", "", "x"], 2, session).text == "1"
    run_cell(edited_sources, 2, session)
    assert "NameError" in run_cell(edited_sources, edited_sources.index("x"), session).error


@pytest.mark.parametrize(
    ("definition", "expression"),
    [
        ("def f(t: T): pass", "inspect.signature(f)"),
        ("def f() -> T: pass", "f.__annotations__"),
        ("def f(t: 'T'): pass", "typing.get_type_hints(f)"),
        ("def f[U: T](): pass", "f.__type_params__[0].__bound__"),
        ("class C: t: T", "C.__annotations__"),
        ("class C:\n def f(self, t: T): pass", "inspect.signature(C().f)"),
        ("type A = list[T]", "A.__value__"),
        ("type A = T\ntype B = A", "B.__value__.__value__"),
    ],
)
def test_lazy_annotation_reads_the_current_global(definition, expression):
    session = CellSession()
    for type_name in ("int", "float"):
        sources = ["import inspect, typing", f"T = {type_name}", definition, f"print({expression})"]
        assert run_cell(sources, -1, session).text == run_top_to_bottom(sources)[-1]


LOCAL_SOURCE = IMPORTS + "_, x = ml.figures.canvas()\nx.plot()"


@pytest.mark.parametrize(
    "source",
    [
        "for x in range(3):\n if x == 2: break",
        "while True:\n x = 2\n break",
        "try: x = 1 / 0\nexcept ZeroDivisionError: x = 2",
        "if False: pass\nelse: x = 2",
        "match 2:\n case x: pass",
        "def f():\n global x\n x = 2\nf()",
    ],
)
def test_conditional_binding_replaces_a_local_cells_binding(source):
    assert run_cell([LOCAL_SOURCE, source + "\nprint(x)"]).text == "2\n"
    assert run_cell([LOCAL_SOURCE, source, "x"]).text == "2"


@pytest.mark.parametrize("local_source", [LOCAL_SOURCE, IMPORTS + "for x in ml.figures.canvas(): pass"])
def test_skipped_binding_does_not_expose_a_value_older_than_the_local_cells(local_source):
    assert "NameError" in run_cell(["x = y = 1", local_source, "if not y: x = 2", "x, y"]).error
    assert "NameError" in run_cell(["x = 1", local_source, "eval('x')"]).error


def test_requirement_is_reported_at_the_cell_whose_code_has_it():
    log = run_cell([IMPORTS, "ml.figures.canvas()\nx = 1", "y = x", "y"])
    assert "needs matplotlib" in log.error
    assert {item["cell"] for item in log.messages[1:]} == {"1"}


@pytest.mark.parametrize(
    "source",
    [
        "import xml.dom.minidom",
        "import xml.dom.minidom as module",
        "from xml.dom import minidom",
        "from xml.dom.minidom import Text",
        LOCAL_SOURCE + "\nimport xml.dom.minidom",
    ],
)
def test_submodule_that_an_earlier_cell_imports_is_an_attribute(source, monkeypatch):
    for name in [name for name in sys.modules if name.partition(".")[0] == "xml"]:
        monkeypatch.delitem(sys.modules, name)
    assert run_cell(["import xml as package", source, "package.dom.minidom.Text.__name__"]).text == "'Text'"


@pytest.mark.parametrize(("seed", "expected_count"), [(0, 1), (None, 2)])
def test_posted_digest_changes_only_with_the_results(seed, expected_count):
    sources = [f"{IMPORTS}rng = np.random.default_rng({seed})"]
    assert len({run_cell(sources).messages[-1]["digest"] for _ in range(2)}) == expected_count


def test_unknown_target_raises():
    with pytest.raises(ValueError, match=r"target must be one of the cell ids \['a'\], got 'b'"):
        CellSession().run_cell({"a": ""}, "b", print)


PRELUDE = """\
import numpy as np
class Box:
    def __init__(self, items): self.items = items
    def push(self, item): self.items.append(item)
def extend(items, item): items += [item]
def draw(generator): return int(generator.integers(100))
"""
# A field's letter is its type: number, list, array, dict of lists, Box, function, rng, iterator.
INITIAL_VALUES = {
    "n": "1",
    "l": "[1]",
    "a": "np.arange(3)",
    "d": "{0: [2]}",
    "b": "Box([3])",
    "f": "lambda: 4",
    "r": "np.random.default_rng(0)",
    "i": "iter(range(999))",
}
STATEMENTS = [
    *(
        "{n} = {n} + 1",
        "{n} += 2",
        "{n} = sum({l})",
        "{n} = int({a}.sum())",
        "{n} = {f}()",
        "{n} = next({i})",
    ),
    *("{n} = draw({r})", "if {n} % 2: {n} = 7", "for {n} in {l}[2:]: pass", "{n}, {l} = {n}, {l}"),
    *("{l} = {l}", "{l} = [{n}]", "{l} = {l}[:]", "{l}.append({n})", "{l}[0] += 1", "{l} += [{n}]"),
    *(
        "{l}.reverse()",
        "extend({l}, {n})",
        "{l} = {d}[0]",
        "{l} = {b}.items",
        "{l} = {l} if {n} % 2 else {l}",
    ),
    *("for item in ({l}, {l}): item.append(5)", "{l} = max({l}, {l}, key=len)", "{l} = {d}.get(0)"),
    *(
        "{a} = {a}[::-1]",
        "{a} = {a} + {n}",
        "{a} += 1",
        "{a}[0] = {n} % 99",
        "{a}.sort()",
        "{r}.shuffle({a})",
    ),
    *("{a} = np.asarray({a})", "np.add({a}, 1, out={a})", "{a} = {a}.copy()"),
    *("{d} = {{0: {l}}}", "{d} = dict({d})", "{d}[0] = {l}", "{d}[0].append({n})", "{d}.update({d})"),
    *("for key, item in {d}.items(): item.append(key)", "{d} = {{k: v for k, v in zip([0], [{l}])}}"),
    *(
        "{f} = {l}.__len__",
        "{f} = lambda: len({b}.items)",
        "push = {b}.push\npush({n})",
        "list(map({l}.append, [8]))",
    ),
    *(
        "def {f}(x={b}):\n x.push(9)\n return 1",
        "{l} = [*{d}.values()][0]",
        "{l}, = {d}.values()",
        "{l} = list({l})",
    ),
    *("{b} = Box({l})", "{b}.push({n})", "{b}.items = {l}", "{b} = {b}"),
    *("{f} = {f}", "{f} = lambda: {n}", "def {f}(): return draw({r})", "def {f}(x={l}): return len(x)"),
    *("def {f}():\n {l}.append(6)\n return 0", "def {f}():\n global n0\n n0 += 1\n return n0"),
    *("{r} = np.random.default_rng({n})", "{r} = {r}", "{i} = ({n} + k for k in range(999))", "{i} = {i}"),
]
PRINTED = ["{n}", "{l}", "{a}", "{d}", "{b}.items", "{f}()", "draw({r})", "next({i})"]


def generate_cell(rng):
    class Names(dict):
        def __missing__(self, prefix):
            return f"{prefix}{rng.randrange(2)}"

    lines = [*rng.choices(STATEMENTS, k=rng.randint(1, 3)), f"print({rng.choice(PRINTED)})"]
    return "\n".join(lines).format_map(Names())


@pytest.mark.parametrize("seed", range(15))
def test_random_runs_and_edits_match_top_to_bottom_execution(seed):
    rng, session = random.Random(seed), CellSession()
    definitions = (f"{prefix}{k} = {value}" for prefix, value in INITIAL_VALUES.items() for k in range(2))
    sources = [PRELUDE + "\n".join(definitions), *(generate_cell(rng) for _ in range(10))]
    for _ in range(12):
        if rng.random() < 0.4:
            sources[rng.randrange(1, len(sources))] = generate_cell(rng)
        index = rng.randrange(len(sources))
        expected = run_top_to_bottom(sources[: index + 1])[-1]
        assert run_cell(sources, index, session).text == expected, "\n#\n".join(sources[: index + 1])

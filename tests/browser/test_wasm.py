"""The WebAssembly backend inside Pyodide, against the interpreted loop there and against CPython."""

import numpy as np
import pytest

import mazelib as ml
from tests.browser.scripts import MATHJAX_SCRIPTS, stub_scripts
from tools.page_python import run_python

SETUP = """
import json
import numpy as np
import mazelib as ml

classic = ml.load("classic")
stochastic = ml.Maze(classic.doors, start=0, goals=(8,), holes=(5,)).mdp(-0.1, 1, 0.9, slip=0.2)
stochastic = stochastic._replace(start=np.array([0.5, 0.2, 0, 0.3, 0, 0, 0, 0, 0]))
mdps = [classic.mdp(), stochastic, ml.worlds.short_corridor()]
FIELDS = ("theta", "values", "steps", "returns", "endings", "changes", "thetas")

def list_differences(a, b):
    return [field for field in FIELDS if not np.array_equal(getattr(a, field), getattr(b, field))]
"""
METHODS = [
    *(f"{method!r}" for method in ml.methods.METHODS.values()),
    *(f"Reinforce({baseline}, batch=3)" for baseline in (-2.0, "'learned'", "'episode'", "'batch'")),
    "Reinforce(update='step', reward_to_go=False)",
    "GRPO(4, normalise=False, divide_by_length=False, kl=0.1, epochs=3, clip=None)",
    "ActorCritic(entropy=0.01)",
    "ActorCritic(lam=0.8, values=-1, entropy=0.01)",
    "PPO(minibatches=3, normalise=False, entropy=0.01)",
]


@pytest.fixture
def run_script(page, site):
    stub_scripts(page, MATHJAX_SCRIPTS).goto(site + "chapters/02-softmax.html")
    return lambda source: run_python(page, SETUP + source)


def test_every_method_equals_interpreted_loop_and_cpython(run_script):
    for method in METHODS:
        results = run_script(f"""
results = []
for mdp in mdps:
    for beta, eta, theta in (1.3, None, None), (800, 1, "random"):
        compiled, interpreted = (
            ml.train(mdp, ml.{method}, beta, eta, 48, theta=theta, max_steps=30, backend=backend)
            for backend in ("wasm", "python")
        )
        results.append(list_differences(compiled, interpreted))
print(json.dumps([results, ml.train(stochastic, ml.{method}, episodes=96).theta.tolist()]))
""")
        differences, theta = results
        assert differences == [[]] * 6, method
        namespace = {}
        exec(f"{SETUP}\nrun = ml.train(stochastic, ml.{method}, episodes=96, backend='python')", namespace)
        assert np.any(theta), method
        np.testing.assert_allclose(theta, namespace["run"].theta, rtol=1e-9, atol=1e-12, err_msg=method)


def test_backend_selection_and_resumption(run_script):
    results = run_script("""
mdp, results = mdps[0], {}

# Longer than the cached prefix of the random stream, in uneven chunks, with Pyodide's memory growing between.
expected = ml.train(mdp, ml.PPO(), eta=1e-4, episodes=800, backend="python")
training, buffers = ml.Training(mdp, ml.PPO(), eta=1e-4, episodes=800, snapshots=50), []
results["auto is compiled"] = training.compiled
for backend in ("wasm", "python", "wasm"):
    training.backend = backend
    training.advance(777)
    buffers.append(np.ones(5_000_000))
training.advance(10**9)
results["resumed"] = list_differences(training.result(), expected)
results["step count"] = training.steps_taken

sweep = ml.sweep(mdp, ml.RLOO(), eta=[0.01, 0.1], seeds=3, episodes=40, threads=4)
run = ml.train(mdp, ml.RLOO(), eta=0.1, episodes=40, seed=2, backend="python")
results["sweep equals train"] = np.array_equal(sweep.theta[1, 2], run.theta)

samples = [ml.sample_gradients(mdp, run.theta, ml.GRPO(), 5, backend=b) for b in ("wasm", "python")]
results["gradient samples are equal"] = np.array_equal(*samples)

# A reader's kernel that has the name of one of the library's must not load the library's module.
@ml.core.jit.kernel
def update_from_counts(agent, batch, options):
    agent.theta[0][1] += 1.0
    return 0.0

class Own(ml.CountUpdate):
    def build_update(self, mdp):
        return update_from_counts, super().build_update(mdp)[1]

results["own kernel"] = ml.train(mdp, Own(), episodes=5).theta[0, 1]
try:
    ml.train(mdp, Own(), backend="wasm")
except ValueError as error:
    results["error"] = str(error)
print(json.dumps(results))
""")
    native_run = ml.train(ml.load("classic").mdp(), ml.PPO(), eta=1e-4, episodes=800)
    assert native_run.steps.sum() > 2**14
    assert results == {
        "auto is compiled": True,
        "resumed": [],
        "step count": native_run.steps.sum(),
        "sweep equals train": True,
        "gradient samples are equal": True,
        "own kernel": 5.0,
        "error": "backend='wasm' has no module for Own(); use 'auto'",
    }

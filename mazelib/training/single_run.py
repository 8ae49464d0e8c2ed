"""Single runs: training one agent, and sampling a gradient estimator."""

import numpy as np
from numpy.typing import ArrayLike

from mazelib.core.jit import Backend
from mazelib.core.mdp import MDP, validate_mdp
from mazelib.core.validation import Floats, Seed, validate_integer
from mazelib.methods.base import Method, validate_method
from mazelib.training.progress import open_progress_bar
from mazelib.training.run import Run
from mazelib.training.session import Training


def train(
    mdp: MDP,
    method: Method,
    beta: float = 1.0,
    eta: float | None = None,
    episodes: int = 1000,
    seed: Seed = 0,
    *,
    theta: ArrayLike | None = None,
    stop: float = 0.0,
    max_steps: int | None = None,
    snapshots: int | None = None,
    progress: bool = True,
    backend: Backend = "auto",
) -> Run:
    """Train one agent for `episodes` episodes. The seed fixes the result.

    `eta` defaults to `method.default_eta(mdp, beta)`. θ starts at `method.get_default_theta(mdp)`, which
    is 0 except for Q-learning among holes; or at the table given; or with `"random"` at
    standard normal numbers. A `stop` above 0 ends training at the first episode that reaches the goal
    and moves the policy by Σ|Δπ| < `stop`. Episodes are truncated after `max_steps` (default
    `mdp.step_cap`). θ is stored before training and at `snapshots` evenly spaced episodes: by default 50,
    and none above 400 states. A long job shows a `progress` bar in a terminal or a notebook.

    `backend` is `"python"`, `"numba"`, or `"auto"`, which compiles the loop once that saves time.
    All three give bit-identical results. On the website `"auto"` is `"wasm"`, the precompiled loop.
    """
    validate_mdp(mdp)
    if snapshots is None:
        snapshots = 50 if mdp.n_states <= 400 else 0
    training = Training(
        mdp,
        method,
        beta,
        eta,
        episodes,
        seed,
        theta=theta,
        stop=stop,
        max_steps=max_steps,
        snapshots=snapshots,
        backend=backend,
    )
    return _run_to_completion(training, progress)


def sample_gradients(
    mdp: MDP,
    theta: ArrayLike,
    method: Method,
    samples: int = 1000,
    beta: float = 1.0,
    seed: Seed = 0,
    *,
    max_steps: int | None = None,
    backend: Backend = "auto",
) -> Floats:
    """Sample the method's update at η = 1, repeatedly at one fixed θ: `[sample, state, action]`."""
    validate_mdp(mdp)
    validate_method(method)
    episodes = validate_integer("samples", samples, 1) * method.episodes_per_update()
    training = Training(
        mdp,
        method,
        beta,
        1.0,
        episodes,
        seed,
        theta=theta,
        max_steps=max_steps,
        snapshots=samples,
        frozen=True,
        backend=backend,
    )
    return np.diff(_run_to_completion(training, progress=True).thetas, axis=0)


def _run_to_completion(training: Training, progress: bool) -> Run:
    with open_progress_bar(training.episodes, progress) as report_progress:
        while not training.finished:
            training.advance()
            report_progress(training.episode)
    return training.result()

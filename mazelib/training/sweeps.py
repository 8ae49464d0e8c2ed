"""Many runs at once: a grid of β, η, seeds and one of the method's options, on all cores."""

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, is_dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mazelib.core.jit import Backend
from mazelib.core.mdp import MDP, validate_mdp
from mazelib.core.validation import (
    IN_BROWSER,
    Floats,
    require_memory,
    validate_array,
    validate_float,
    validate_integer,
)
from mazelib.methods.base import Method, resolve_eta, validate_method
from mazelib.training.progress import open_progress_bar
from mazelib.training.session import RunArrays, Training
from mazelib.training.sweep_result import Sweep
from mazelib.training.sweep_runner import SweepRunner


def sweep(
    mdp: MDP,
    method: Method,
    beta: ArrayLike = 1.0,
    eta: ArrayLike | None = None,
    seeds: int | Iterable[int] = 100,
    episodes: int = 1000,
    *,
    vary: Mapping[str, Iterable[Any]] | None = None,
    theta: ArrayLike | None = None,
    max_steps: int | None = None,
    snapshots: int = 0,
    threads: int | None = None,
    progress: bool = True,
    backend: Backend = "auto",
) -> Sweep:
    """Train at every β and η with every seed. Each run equals `train` with the same arguments.

    `seeds` is a count, meaning 0, 1, 2, …, or the seeds themselves. `threads` defaults to all cores.
    `vary={"group": [2, 4, 8]}` repeats the sweep for each value of one of the method's options.
    """
    if vary is not None:
        option, methods = _build_method_variants(method, vary)
        seeds = _validate_seeds(seeds)
        setting_count = _validate_axis("beta", beta).size * (
            1 if eta is None else _validate_axis("eta", eta).size
        )
        # Stacking the variants copies their arrays.
        _require_sweep_memory(
            mdp, len(methods) * setting_count * len(seeds), episodes, snapshots, copy_count=2
        )
        run_variant = partial(
            sweep,
            mdp,
            beta=beta,
            eta=eta,
            seeds=seeds,
            episodes=episodes,
            theta=theta,
            max_steps=max_steps,
            snapshots=snapshots,
            threads=threads,
            progress=progress,
            backend=backend,
        )
        return _stack_sweeps(method, option, list(map(run_variant, methods)))
    create_training = partial(
        Training,
        mdp,
        method,
        eta=0.0,  # each run sets its own, so no worker computes a default
        episodes=episodes,
        theta=theta,
        max_steps=max_steps,
        snapshots=snapshots,
        changes=False,
        backend=backend,
    )
    training = create_training()
    betas = _validate_axis("beta", beta)
    etas = _get_default_etas(mdp, method, betas) if eta is None else _validate_axis("eta", eta)
    seeds = _validate_seeds(seeds)
    threads = (
        (os.process_cpu_count() or 1) if threads is None else validate_integer("threads", threads, 1, 1024)
    )
    shape = (*betas.shape, *(() if eta is None else etas.shape))
    run_count = math.prod(shape) * len(seeds)
    _require_sweep_memory(mdp, run_count, episodes, snapshots)

    runner = SweepRunner(training, seeds, betas, etas, shape)
    with open_progress_bar(run_count * episodes, progress) as report_progress:
        runner.run_threads(1 if IN_BROWSER else threads, create_training, report_progress)
    return runner.get_result()


def _require_sweep_memory(
    mdp: MDP, run_count: int, episodes: int, snapshots: int, copy_count: int = 1
) -> None:
    validate_mdp(mdp)
    table_count = min(validate_integer("snapshots", snapshots), validate_integer("episodes", episodes)) + 2
    require_memory(
        f"a sweep of {run_count:,} runs of {episodes:,} episodes",
        copy_count * run_count * (14 * episodes + 16 * table_count * mdp.allowed.size + 100),
    )


def _build_method_variants(method: Any, vary: Mapping[str, Iterable[Any]]) -> tuple[str, list[Method]]:
    """Return the option that `vary` names, and a copy of `method` for each of its values."""
    validate_method(method)
    if not isinstance(vary, Mapping) or len(vary) != 1:
        raise ValueError(f"vary must map one option to its values, like {{'group': [2, 4]}}, got {vary!r}")
    ((option, values),) = vary.items()
    options = [field.name for field in fields(method) if field.init] if is_dataclass(method) else []
    if option not in options:
        raise ValueError(f"vary must name one of the options of {method!r}, {options}, got {option!r}")
    if isinstance(values, str) or not isinstance(values, Iterable) or not (values := list(values)):
        raise ValueError(f"vary[{option!r}] must be a list of at least one value, got {values!r}")
    return option, [replace(method, **{option: value}) for value in values]


def _stack_sweeps(method: Method, option: str, sweeps: list[Sweep]) -> Sweep:
    names = (*RunArrays._fields, "trained_methods")
    arrays: dict[str, Any] = {name: np.stack([getattr(sweep, name) for sweep in sweeps]) for name in names}
    variants = tuple(
        replace(sweep, **{name: array[i] for name, array in arrays.items()}) for i, sweep in enumerate(sweeps)
    )
    etas = np.stack(np.broadcast_arrays(*(sweep.eta for sweep in sweeps)))
    eta = etas[0] if (etas == etas[0]).all() else etas
    return replace(sweeps[0], method=method, eta=eta, option=option, variants=variants, **arrays)


def _get_default_etas(mdp: MDP, method: Method, betas: Floats) -> Floats:
    """Return the default η of each β, or one number if they are all equal."""
    etas = np.array([resolve_eta(mdp, method, beta, None) for beta in betas.ravel().tolist()])
    return etas if len(set(etas)) > 1 else np.array(etas[0])


def _validate_seeds(seeds: int | Iterable[int]) -> Sequence[int]:
    if not isinstance(seeds, Iterable):
        return range(validate_integer("seeds", seeds, 1, 2**62))
    sequence = seeds if isinstance(seeds, range) else [validate_integer("seeds", seed) for seed in seeds]
    if not sequence or min(sequence[0], sequence[-1]) < 0:
        raise ValueError(f"seeds must hold at least one seed, and none below 0, got {seeds!r}")
    return sequence


def _validate_axis(name: str, value: ArrayLike) -> Floats:
    array = validate_array(name, value).copy()
    if array.ndim > 1 or array.size == 0:
        raise ValueError(f"{name} must be a number or a list of numbers, got {value!r}")
    for entry in array.ravel().tolist():
        validate_float(name, entry)
    return array

"""Compiles the library's kernels to WebAssembly for the site, and caches the modules by source digest."""

import importlib.metadata
import importlib.util
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from platformdirs import user_cache_path

from mazelib.core import jit, wasm
from mazelib.core.policy import compute_softmax_rows
from mazelib.exact.banded_chain import BandedSystem, eliminate_banded
from mazelib.maze import load
from mazelib.methods import METHODS, ActorCritic, CountUpdate
from mazelib.site import vendor
from mazelib.training import Training

MAX_PROCESS_COUNT = 4


def list_kernel_calls() -> list[tuple[Callable[..., Any], tuple[Any, ...]]]:
    """Return each function that the browser runs compiled, with arguments of the types that it takes."""
    mdp = load("classic").mdp()
    methods = [*METHODS.values(), ActorCritic(lam=0.5)]  # λ > 0 has another update schedule
    table = np.zeros((1, 1))
    return [
        *(Training(mdp, method).get_loop_call(any_shape=True) for method in methods),
        Training(mdp, CountUpdate()).get_loop_call(),  # a fifth faster, for chapter 3's hundred seeds
        (compute_softmax_rows, (table, table > 0, 1.0, table)),
        (eliminate_banded, (BandedSystem.create(table.astype(int), table[None], table, table[0], table),)),
    ]


def ensure_modules() -> list[Path]:
    """Return the modules, compiling those that are not cached. Without Numba there are none."""
    if importlib.util.find_spec("numba") is None:
        return []
    versions = "-".join(map(importlib.metadata.version, ("numba", "llvmlite")))
    directory = user_cache_path("mazelib-course") / f"kernels-{jit.compute_source_digest()}-{versions}"
    paths = [directory / wasm.get_module_name(*call) for call in list_kernel_calls()]
    missing_paths = [path for path in paths if not path.exists()]
    process_count = min(os.process_cpu_count() or 1, MAX_PROCESS_COUNT, len(missing_paths))
    # Numba reads these settings when it is imported, so each needs a new process.
    environment = os.environ | {"NUMBA_OPT": "0", "NUMBA_DISABLE_JIT": "0", "NUMBA_BOUNDSCHECK": "0"}
    processes = [
        subprocess.Popen([sys.executable, "-m", __name__, *missing_paths[i::process_count]], env=environment)
        for i in range(process_count)
    ]
    exit_codes = [process.wait() for process in processes]
    if any(exit_codes):
        raise vendor.BuildError("Compiling the kernels to WebAssembly failed, with the error above.")
    return paths


def write_modules(paths: list[Path]) -> None:
    """Compile the module that each path names. An interruption leaves no partial file."""
    calls = {wasm.get_module_name(*call): call for call in list_kernel_calls()}
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as directory:
            staging = Path(directory, path.name)
            staging.write_bytes(jit.precompile_function(*calls[path.name]))
            staging.replace(path)


if __name__ == "__main__":
    write_modules(list(map(Path, sys.argv[1:])))

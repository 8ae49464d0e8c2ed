"""Kernels: functions that Python interprets on nested lists, or Numba compiles for arrays.

A kernel allocates nothing and indexes as `table[s][a]`. It uses scalar `math.*`, explicit sums and
running products, so the backends give bit-identical results and a job can switch backend at any step.
The browser has no Numba, and loads the library's kernels precompiled: see `wasm`.
"""

import contextlib
import functools
import hashlib
import threading
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import numpy as np

from mazelib.core import wasm
from mazelib.core.validation import IN_BROWSER, validate_choice

type Backend = Literal["auto", "python", "numba", "wasm"]

IMPORT_SECONDS = 0.5  # importing Numba and loading the first function from its disk cache
LOAD_SECONDS = 0.05  # loading each later function
COMPILE_SECONDS = 3.0

# Kernels allocate nothing, so reference counting is disabled. `_nrt` is private to Numba, which is why
# pyproject.toml gives Numba an upper bound.
_NUMBA_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}
_kernels: list[Callable[..., Any]] = []
_compiled_functions: set[Callable[..., Any]] = set()
_interpreted_seconds: defaultdict[Callable[..., Any], float] = defaultdict(float)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Mark `function` as callable from compiled code, and return it unchanged."""
    _kernels.append(function)
    return function


def is_kernel(function: Callable[..., Any]) -> bool:
    """Return whether `function` was marked with `@kernel`."""
    return function in _kernels


def convert_to_lists[Fields: tuple[Any, ...]](fields: Fields) -> Fields:
    """Return the named tuple with its arrays as nested lists, which Python indexes several times faster."""
    return type(fields)(*(value.tolist() if isinstance(value, np.ndarray) else value for value in fields))


def copy_to_arrays[Fields: tuple[Any, ...]](lists: Fields, arrays: Fields) -> Fields:
    """Invert `convert_to_lists`: write each list into the start of its array, and return `arrays`."""
    for source, target in zip(lists, arrays, strict=True):
        if isinstance(source, list):
            target[: len(source)] = source
    return arrays


def validate_backend(backend: Backend) -> None:
    """Raise `ValueError` unless `backend` names a backend that this environment has."""
    validate_choice("backend", backend, ("auto", "python", "numba", "wasm"))
    if backend == "numba" and _import_numba() is None:
        raise ValueError("backend='numba' needs Numba installed and NUMBA_DISABLE_JIT unset; use 'auto'")
    if backend == "wasm" and not IN_BROWSER:
        raise ValueError("backend='wasm' runs only in the course's website; use 'auto'")


def record_interpreted_time(function: Callable[..., Any], seconds: float) -> None:
    """Add `seconds` to the time spent interpreting `function`, so that many small jobs justify compiling."""
    _interpreted_seconds[function] += seconds


def compile_if_faster(
    function: Callable[..., Any], arguments: tuple[Any, ...], remaining_seconds: float
) -> Callable[..., Any] | None:
    """Return `function` compiled, or None if that costs more than interpreting for `remaining_seconds`.

    Call the result only with arguments of the same types as `arguments`.
    """
    if IN_BROWSER:
        return load_precompiled(function, arguments)
    if function not in _compiled_functions:
        interpreted_seconds = remaining_seconds + _interpreted_seconds[function]
        if interpreted_seconds < (LOAD_SECONDS if _compiled_functions else IMPORT_SECONDS):
            return None
        if _import_numba() is None:
            return None
        if interpreted_seconds < COMPILE_SECONDS and not _get_dispatcher(function).is_cached():
            return None
    return compile_function(function)


def compile_function(function: Callable[..., Any]) -> Callable[..., Any]:
    """Return `function` compiled by Numba, with the kernels that it calls inlined."""
    _register_kernels()
    _compiled_functions.add(function)
    return _get_dispatcher(function)


def load_precompiled(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Callable[..., Any] | None:
    """Return the site's WebAssembly build of `function` for the types of `arguments`, or None."""
    return wasm.load_function(function, arguments) if _is_library_code(function) else None


def precompile_function(function: Callable[..., Any], arguments: tuple[Any, ...]) -> bytes:
    """Return the WebAssembly module that `load_precompiled` loads."""
    _register_kernels()
    options = _NUMBA_OPTIONS | {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return wasm.compile_module(_import_numba().njit(function, **options), arguments)


class _Dispatcher:
    """A Numba dispatcher for which an unusable disk cache costs a compilation instead of an exception."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function, self._lock = function, threading.Lock()
        self._jit = functools.partial(_import_numba().njit, nogil=True, **_NUMBA_OPTIONS)
        self._compiled: Any = None
        self._cached: Any = None
        if _is_library_code(function):
            # Numba names cache files after the function, and checks only that function's file for edits.
            function.__qualname__ = f"{function.__name__}_{compute_source_digest()}"
            with contextlib.suppress(RuntimeError):  # no cache directory is writable
                self._cached = self._jit(function, cache=True)

    def is_cached(self) -> bool:
        """Return whether the disk cache has an index file for the function."""
        pattern = f"*.{self._function.__qualname__}-*.nbi"
        return self._cached is not None and any(Path(self._cached.stats.cache_path).glob(pattern))

    def __call__(self, *arguments: Any) -> Any:
        if self._compiled is None:
            with self._lock:
                self._compiled = self._compiled or self._load(arguments) or self._jit(self._function)
        return self._compiled(*arguments)

    def _load(self, arguments: tuple[Any, ...]) -> Any:
        """Compile through the disk cache, clearing it if it is corrupt. Return None if it stays unusable."""
        if self._cached is None:
            return None
        signature = tuple(map(_import_numba().typeof, arguments))
        # Unpickling a corrupt file can raise any exception. An error in the function itself is raised
        # again by the uncached compilation.
        with contextlib.suppress(Exception):
            try:
                self._cached.compile(signature)
            except Exception:
                self._cached.recompile()  # clears the index
                self._cached.compile(signature)
            return self._cached
        return None


_get_dispatcher = functools.cache(_Dispatcher)


@functools.cache
def _import_numba() -> Any:
    """Return the Numba module, or None where it is not installed or its JIT is disabled."""
    if IN_BROWSER:
        return None
    try:
        import numba.extending
    except ImportError:
        return None
    return None if numba.config.DISABLE_JIT else numba


def _register_kernels() -> None:
    for function in _kernels:
        _register_kernel(function)


@functools.cache
def _register_kernel(function: Callable[..., Any]) -> None:
    _import_numba().extending.register_jitable(forceinline=True, **_NUMBA_OPTIONS)(function)


def _is_library_code(function: Callable[..., Any]) -> bool:
    """Return whether `function` and the functions in its closure belong to this package.

    Only those are cached on disk: a reader's kernel may have no source file to check for edits.
    """
    closure = (cell.cell_contents for cell in function.__closure__ or ())
    return all(f.__module__.startswith("mazelib.") for f in (function, *closure) if callable(f))


@functools.cache
def compute_source_digest() -> str:
    """Hash the directories that hold the library's kernels, and so the types and constants that they use."""
    directories = {Path(f.__code__.co_filename).parent for f in _kernels if _is_library_code(f)}
    paths = sorted(path for directory in directories for path in directory.glob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:12]

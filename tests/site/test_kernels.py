"""Building and caching the WebAssembly modules. tests/browser/test_wasm.py runs them."""

import numpy as np
import pytest

from mazelib.core import jit, wasm
from mazelib.site import kernels, library

LOOKUP_TABLE = np.arange(100.0) ** 0.5


def read_lookup_table(values):
    values[0] = LOOKUP_TABLE[int(values[0])]


def test_module_name_distinguishes_types_but_not_values():
    table = np.zeros((3, 4))
    read_only = np.broadcast_to(table, table.shape)
    values = [table, table.T, read_only, table[0], table > 0, table.astype(np.int64), 1, 1.0, True, (1,)]
    names = [wasm.get_module_name(read_lookup_table, (value,)) for value in values]
    assert len(set(names)) == len(values) - 1 and names[1] == names[2]  # neither can be updated in place
    assert wasm.get_module_name(read_lookup_table, (np.ones((9, 2)),)) == names[0]


@pytest.mark.slow
def test_kernel_with_static_data_is_refused():
    with pytest.raises(ValueError, match="read_lookup_table has static data"):
        jit.precompile_function(read_lookup_table, (np.zeros(1),))


@pytest.mark.slow
def test_modules_are_cached_by_source_digest(tmp_path, monkeypatch):
    calls = [call for call in kernels.list_kernel_calls() if call[0].__name__ == "compute_softmax_rows"]
    monkeypatch.setattr(kernels, "list_kernel_calls", lambda: calls)
    monkeypatch.setattr(kernels, "user_cache_path", lambda name: tmp_path)
    (path,) = kernels.ensure_modules()
    assert path.read_bytes().startswith(b"\0asm")
    path.write_bytes(b"cached")
    assert kernels.ensure_modules()[0].read_bytes() == b"cached"
    monkeypatch.setattr(jit, "compute_source_digest", lambda: "edited")
    assert kernels.ensure_modules()[0].read_bytes().startswith(b"\0asm")


def test_site_builds_without_numba(monkeypatch):
    monkeypatch.setattr(kernels.importlib.util, "find_spec", lambda name: None)
    assert {path.suffix for path in library.list_files()} == {".py", ".json"}

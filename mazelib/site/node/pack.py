"""Packs Python code for a quick start in the browser. `pack.mjs` runs this file in Pyodide.

Compiling source would take most of the start-up time, so what the course imports is shipped as bytecode.
"""

import ast
import gzip
import importlib
import importlib.util
import io
import json
import marshal
import re
import sys
import sysconfig
import zipfile
from collections.abc import Iterator
from pathlib import Path

# What mazelib imports, beyond the modules that Pyodide and this file do. Other modules download on demand.
STARTUP_MODULES = (
    *("concurrent.futures.thread", "csv", "dataclasses", "decimal", "difflib", "encodings.ascii"),
    *("encodings.latin_1", "encodings.utf_8_sig", "fractions", "gettext", "hashlib", "html"),
    *("importlib.resources", "importlib.resources._adapters", "importlib.readers", "pkgutil"),
    *("numpy", "numpy.char", "numpy.ma", "numpy.random", "numpy.rec", "numpy.strings", "numpy.typing"),
)
# Tests and build files; terminals and processes, which a worker lacks.
EXCLUDED_PATTERN = re.compile(
    r"/(tests|f2py|include|_examples|__pycache__)/|_tests\.|\.(pyi|pxd|a)$|/RECORD$"
    r"|^_pyrepl/(?!__init__|pager)"  # help() imports the pager
    r"|^(multiprocessing|dbm)/"
)
STDLIB_DIRECTORY = Path("/stdlib")  # worker.js puts it on PYTHONPATH
SITE_PACKAGES = Path(sysconfig.get_path("purelib")).resolve()
OUTPUT_DIRECTORY = Path("/output")


def read_files(directory: Path) -> dict[str, bytes]:
    """Return the contents of the files in `directory`, by relative path."""
    return {
        str(path.relative_to(directory)): path.read_bytes() for path in directory.rglob("*") if path.is_file()
    }


def compile_source(source: bytes, name: str, optimize: int) -> bytes:
    """Return a .pyc file that Python never checks against its source (flags = 1 in PEP 552)."""
    code = compile(source, name, "exec", dont_inherit=True, optimize=optimize)
    return importlib.util.MAGIC_NUMBER + (1).to_bytes(4, "little") + bytes(8) + marshal.dumps(code)


def write_archive(name: str, files: dict[Path, bytes]) -> None:
    """Write a reproducible gzipped tar file. Similar files are adjacent, which compresses better."""
    import tarfile  # deferred, so that it does not count as a start-up module

    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for path in sorted(files, key=lambda path: (path.suffix, path)):
            entry = tarfile.TarInfo(str(path).lstrip("/"))
            entry.size = len(files[path])
            archive.addfile(entry, io.BytesIO(files[path]))
    (OUTPUT_DIRECTORY / name).write_bytes(gzip.compress(buffer.getvalue(), compresslevel=7))


def get_module_name(path: str) -> str:
    """Return the name of the module in the file `path`, which is relative to an entry of `sys.path`."""
    return path.partition(".")[0].removesuffix("/__init__").replace("/", ".")


def find_docstrings(
    node: ast.Module | ast.ClassDef | ast.FunctionDef, names: tuple[str, ...] = ()
) -> Iterator[tuple[str, str]]:
    """Yield the qualified name and the docstring of `node` and of each definition in it."""
    if docstring := ast.get_docstring(node):
        yield ".".join(names), docstring
    for child in node.body:
        if isinstance(child, ast.FunctionDef | ast.ClassDef) and not isinstance(node, ast.FunctionDef):
            yield from find_docstrings(child, (*names, child.name))


def pack_runtime() -> None:
    """Split the standard library and NumPy into `stdlib.tgz`, `numpy.tgz` and `deferred.tgz`.

    The docstrings of the first two, which would add 0.6 MB to every start, go into `docstrings.json`.
    """
    for module_name in STARTUP_MODULES:
        importlib.import_module(module_name)
    startup_names = {*sys.modules, "sitecustomize"}
    with zipfile.ZipFile(next(path for path in sys.path if path.endswith(".zip"))) as archive:
        stdlib = {name: archive.read(name) for name in archive.namelist() if not name.endswith("/")}
    stdlib["sitecustomize.py"] = Path("/scripts/sitecustomize.py").read_bytes()

    startup_files: dict[Path, dict[Path, bytes]] = {STDLIB_DIRECTORY: {}, SITE_PACKAGES: {}}
    deferred_files, deferred_names, docstrings = {}, [], {}
    for root, files in ((STDLIB_DIRECTORY, stdlib), (SITE_PACKAGES, read_files(SITE_PACKAGES))):
        for name, data in sorted(files.items()):
            if EXCLUDED_PATTERN.search(name):
                continue
            module_name, is_module = get_module_name(name), name.endswith((".py", ".so"))
            if not is_module or module_name not in startup_names:
                deferred_files[root / name] = data
                deferred_names += [module_name] * is_module
            elif name.endswith(".py"):
                docstrings[module_name] = dict(find_docstrings(ast.parse(data)))
                startup_files[root][root / f"{name}c"] = compile_source(data, name, optimize=2)
            else:
                startup_files[root][root / name] = data
    startup_files[STDLIB_DIRECTORY][STDLIB_DIRECTORY / "deferred.txt"] = " ".join(deferred_names).encode()
    write_archive("stdlib.tgz", startup_files[STDLIB_DIRECTORY])
    write_archive("numpy.tgz", startup_files[SITE_PACKAGES])
    write_archive("deferred.tgz", deferred_files)
    (OUTPUT_DIRECTORY / "docstrings.json").write_text(json.dumps(docstrings))


def pack_library() -> None:
    """Write the files in /input to `mazelib.tgz`, with bytecode. Lessons and exercises show the sources."""
    files = {Path.home() / name: data for name, data in read_files(Path("/input")).items()}
    for path in [path for path in files if path.suffix == ".py"]:
        bytecode_path = Path(importlib.util.cache_from_source(path))
        files[bytecode_path] = compile_source(files[path], str(path), optimize=0)
    write_archive("mazelib.tgz", files)

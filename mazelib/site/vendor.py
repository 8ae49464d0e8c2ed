"""Third-party code that the site bundles: downloaded once, at pinned versions, into the user's cache."""

import gzip
import hashlib
import shutil
import subprocess
import sys
import tempfile
import venv
from collections.abc import Iterable
from pathlib import Path

from platformdirs import user_cache_path

NODE_DIRECTORY = Path(__file__).with_name("node")
PYODIDE_PLATFORM = ("--python-version", "3.14", "--platform", "pyemscripten_2026_0_wasm32")
MATHJAX_FONT = "mathjax-newcm-font"

# Source paths in node_modules, and their destinations in the site's vendor directory.
SERVED_FILES = {
    # nginx has no MIME type for .mjs, and browsers refuse a module that is not served as JavaScript.
    "pyodide/pyodide.mjs": "pyodide.js",
    "pyodide/pyodide.asm.mjs": "pyodide.asm.js",
    "pyodide/pyodide.asm.wasm": "pyodide.asm.wasm",
    "nanotar/dist/index.mjs": "nanotar.js",
    "vega/build/vega.min.js": "vega.min.js",
    "vega-lite/build/vega-lite.min.js": "vega-lite.min.js",
    "@fontsource-variable/noto-sans-kr/index.css": "hangul/index.css",
    "@fontsource-variable/noto-sans-kr/files": "hangul/files",
    **{f"mathjax/{part}": f"mathjax/{part}" for part in ("tex-chtml.js", "input", "output", "a11y", "sre")},
    **{
        f"@mathjax/{MATHJAX_FONT}/{part}": f"mathjax/fonts/{MATHJAX_FONT}/{part}"
        for part in ("chtml", "svg", "svg.js")
    },
}
# Large files that a page needs at once. The server sends NAME.gz, and need not compress NAME each time.
PRECOMPRESSED_FILES = ("*.wasm", "*.js", "mathjax/tex-chtml.js")


class BuildError(RuntimeError):
    """A tool that the build needs is missing, or failed."""


def compute_digest(files: Iterable[Path]) -> str:
    """Return a short hash of the names and contents of `files`."""
    contents = (file.name.encode() + file.read_bytes() for file in sorted(files))
    return hashlib.sha256(b"".join(contents)).hexdigest()[:12]


def run_command(program: str, *arguments: str | Path, cwd: Path, stdin: str | None = None) -> str:
    """Run `program` in the directory `cwd` with `stdin` as its input, and return its stdout."""
    executable = shutil.which(program)
    if executable is None:
        raise BuildError(f"Building the site needs Node.js 26 or newer, and {program} is not on PATH.")
    result = subprocess.run(
        [executable, *arguments], cwd=cwd, input=stdin, capture_output=True, encoding="utf-8"
    )
    if result.returncode:
        output = result.stderr or result.stdout
        raise BuildError(f"{Path(program).name} {arguments[0]} failed:\n{output[-2000:]}")
    return result.stdout


def download_wheels(directory: Path) -> None:
    """Download the Pyodide wheels that `directory/browser-requirements.txt` lists into `directory`.

    pip runs from a temporary virtual environment, since the current one has none if uv created it.
    """
    with tempfile.TemporaryDirectory() as environment:
        run_command(sys.executable, "-m", "venv", environment, cwd=directory)
        python = venv.EnvBuilder().ensure_directories(environment).env_exec_cmd
        options = ("--no-deps", "--only-binary=:all:", *PYODIDE_PLATFORM)
        run_command(
            python, "-m", "pip", "download", *options, "-r", "browser-requirements.txt", cwd=directory
        )


def list_input_files() -> list[Path]:
    """Return the files that determine the cache's contents."""
    return [Path(__file__), *(file for file in NODE_DIRECTORY.iterdir() if file.is_file())]


def ensure_cache() -> Path:
    """Return the cache directory, which has `node_modules` and the files to serve, in `site`.

    The first call downloads and builds them.
    """
    input_files = list_input_files()
    digest = compute_digest(input_files)
    cache_directory = user_cache_path("mazelib-course", ensure_exists=True) / digest
    if cache_directory.exists():
        return cache_directory
    # Built under a temporary name, so that an interrupted download never looks complete.
    with tempfile.TemporaryDirectory(dir=cache_directory.parent) as temporary_directory:
        staging = Path(temporary_directory, "staging")
        (staging / "site").mkdir(parents=True)
        for file in input_files:
            shutil.copy(file, staging)
        run_command("npm", "ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund", cwd=staging)
        download_wheels(staging)
        run_command("node", "pack.mjs", "runtime", next(staging.glob("numpy-*.whl")), "site", cwd=staging)
        run_command("node", "bundle.mjs", "site", cwd=staging)
        for source, target in SERVED_FILES.items():
            source_path, target_path = staging / "node_modules" / source, staging / "site" / target
            target_path.parent.mkdir(parents=True, exist_ok=True)
            (shutil.copytree if source_path.is_dir() else shutil.copy)(source_path, target_path)
        for file in (file for pattern in PRECOMPRESSED_FILES for file in (staging / "site").glob(pattern)):
            Path(f"{file}.gz").write_bytes(gzip.compress(file.read_bytes()))
        if not cache_directory.exists():  # another build may have finished first
            staging.rename(cache_directory)
    return cache_directory

"""The archive of mazelib that the browser unpacks: sources, bytecode and WebAssembly kernels."""

import shutil
import tempfile
from pathlib import Path

from mazelib.core import wasm
from mazelib.site import kernels, vendor
from mazelib.site.book import PACKAGE_DIRECTORY

ARCHIVE_NAME = "mazelib.tgz"
EXCLUDED_DIRECTORIES = ("cli", "site", "figures/matplotlib_backend")  # they cannot run in the browser


def list_files() -> dict[Path, Path]:
    """Return the files that the browser may import or read, by their path in the package."""
    excluded = [PACKAGE_DIRECTORY / name for name in EXCLUDED_DIRECTORIES]
    files = {
        path.relative_to(PACKAGE_DIRECTORY): path
        for pattern in ("*.py", "*.json")
        for path in PACKAGE_DIRECTORY.rglob(pattern)
        if not any(map(path.is_relative_to, excluded))
    }
    kernel_directory = wasm.MODULE_DIRECTORY.resolve().relative_to(PACKAGE_DIRECTORY)
    return files | {kernel_directory / path.name: path for path in kernels.ensure_modules()}


def ensure_archive(output_directory: Path) -> None:
    """Write the archive unless it exists. The name of `output_directory` must be a digest of its inputs."""
    if (output_directory / ARCHIVE_NAME).exists():
        return
    with tempfile.TemporaryDirectory() as staging:
        for name, path in list_files().items():
            target = Path(staging, "mazelib", name)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, target)
        vendor.run_command("node", "pack.mjs", "library", staging, staging, cwd=vendor.ensure_cache())
        shutil.move(Path(staging, ARCHIVE_NAME), output_directory)

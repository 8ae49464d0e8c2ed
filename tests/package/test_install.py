"""The package as a reader gets it: installed by pip into a new environment, outside the checkout."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

CHECKOUT = Path(__file__).parents[2]
GIT = ("git", "-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false")
PRINT_STATIC_DIRECTORIES = """
from types import SimpleNamespace
from mazelib.site.sphinx.extension import _set_config_values
_set_config_values(None, config := SimpleNamespace())
print(config.course_directory_name, config.vendor_directory_name)
"""


def run_command(*command, cwd):
    variables = {key: value for key, value in os.environ.items() if key not in ("PYTHONPATH", "VIRTUAL_ENV")}
    result = subprocess.run(command, cwd=cwd, env=variables, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def commit_working_tree(directory):
    shutil.copytree(CHECKOUT, directory, ignore=shutil.ignore_patterns(".git", ".venv", "_build", ".*_cache"))
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Snapshot"]):
        run_command(*GIT, *arguments, cwd=directory)
    return directory


class Environment:
    """A directory that contains a new virtual environment."""

    def __init__(self, directory):
        self.directory = directory
        run_command(sys.executable, "-m", "venv", directory / "env", cwd=directory.parent)
        (self.site_packages,) = directory.glob("env/lib/python*/site-packages")

    def run_program(self, program, *arguments):
        return run_command(self.directory / "env/bin" / program, *arguments, cwd=self.directory)

    def check_installation(self, source):
        module_path = self.run_program("python", "-c", "import mazelib; print(mazelib.__file__)")
        assert module_path.startswith(str(self.site_packages))
        for file in [*source.glob("mazelib/site/node/*"), source / "mazelib/py.typed"]:
            assert (self.site_packages / file.relative_to(source)).read_bytes() == file.read_bytes()
        assert (self.site_packages / "mazelib/site/node/.npmrc").exists()
        assert re.search(r"arrows +4 +4\n", self.run_program("mazelib", "solve", "classic"))

        self.run_program("mazelib", "lab", "notebooks", "--copy-only")
        for file in source.glob("chapters/*.ipynb"):
            assert (self.directory / "notebooks" / file.name).read_bytes() == file.read_bytes()

    def list_book_files(self):
        book = self.site_packages / "mazelib_course"
        return {path.relative_to(book) for path in book.rglob("*") if "__pycache__" not in path.parts}


def test_install_from_wheel_and_from_git(tmp_path):
    source = commit_working_tree(tmp_path / "source")

    from_wheel = Environment(tmp_path / "wheel")
    from_wheel.run_program("pip", "wheel", "--no-deps", source)
    from_wheel.run_program("pip", "install", "--no-compile", *from_wheel.directory.glob("*.whl"))
    from_wheel.check_installation(source)

    from_wheel.run_program("mazelib", "build", "site")
    site = from_wheel.directory / "site"
    assert "chapters/index.html" in (site / "index.html").read_text()
    for page in [*re.findall(r"file: (\S+)", (source / "_toc.yml").read_text()), "docs/teaching"]:
        assert (site / f"{page}.html").is_file()
    lab_page = (site / "chapters/03-theta-update.html").read_text()
    assert '<maze-lab name="theta-update"' in lab_page
    assert (site / "ko/chapters/03-theta-update.html").is_file()

    library_path, python_path = from_wheel.run_program("python", "-c", PRINT_STATIC_DIRECTORIES).split()
    for path, name in ((library_path, "mazelib.tgz"), (python_path, "pyodide.asm.wasm")):
        assert (site / "_static" / path / name).is_file() and f"/{path}/" in lab_page
    book_files = from_wheel.list_book_files()

    with (source / "mazelib/core/policy.py").open("a") as file:
        file.write("# The next release.\n")
    run_command(*GIT, "commit", "-am", "Release", cwd=source)

    # The second environment reuses the dependencies that the wheel declared, and nothing else.
    from_wheel.run_program("pip", "uninstall", "-y", "mazelib-course")
    from_git = Environment(tmp_path / "git")
    (from_git.site_packages / "dependencies.pth").write_text(str(from_wheel.site_packages))
    from_git.run_program("pip", "install", f"git+{source.as_uri()}")
    from_git.check_installation(source)
    assert from_git.list_book_files() == book_files

    # A returning reader's browser fetches the new library, and keeps its cached Python.
    new_library_path, new_python_path = from_git.run_program("python", "-c", PRINT_STATIC_DIRECTORIES).split()
    assert new_library_path != library_path and new_python_path == python_path

"""The packages that the browser lacks, and the names in `mazelib` that need them."""

import ast

from mazelib.exercises.capture import LIBRARY_PACKAGES

REQUIREMENTS = {
    "PIL": "Pillow",
    "gymnasium": "Gymnasium",
    "numba": "Numba",
    "scipy": "SciPy",
    "torch": "PyTorch",
    "transformers": "Transformers",
    "mazelib.audit_loss": "PyTorch",
    "mazelib.auditing.audit_loss": "PyTorch",
    "mazelib.auditing.grpo_trainer.audit_grpo_trainer": "PyTorch",
    "mazelib.figures.canvas": "matplotlib",
    "mazelib.figures.png": "matplotlib",
    "mazelib.figures.save_gif": "matplotlib",
    "mazelib.race.run": "SciPy",
    "mazelib.race.heat": "SciPy",
    "mazelib.to_gymnasium": "Gymnasium",
    "mazelib.gym.to_gymnasium": "Gymnasium",
}


def get_requirement(qualified_name: str) -> str | None:
    """Return the package that `qualified_name` needs and the browser lacks, or None."""
    package = qualified_name.partition(".")[0]
    if package in LIBRARY_PACKAGES:
        return REQUIREMENTS.get(qualified_name)
    return REQUIREMENTS.get(package, package)


def find_checked_requirement(tree: ast.Module) -> str | None:
    """Return a known package that the cell `tree` names in a string, if the cell raises an import error."""
    nodes = list(ast.walk(tree))
    raised = (ast.unparse(node.exc) for node in nodes if isinstance(node, ast.Raise) and node.exc)
    if not any(text.startswith(("ImportError", "ModuleNotFoundError")) for text in raised):
        return None
    names = (node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str))
    return next(filter(None, map(REQUIREMENTS.get, names)), None)

"""Executes the reader's code as a notebook does, for exercises and for runnable cells."""

import ast
import builtins
import linecache
import sys
from typing import Any, NoReturn

from mazelib.browser.documentation import show_help
from mazelib.language import gettext


def create_namespace(**extra_builtins: object) -> dict[str, Any]:
    """Return empty globals, whose built-ins suit a worker and include `extra_builtins`."""
    replacements = {"help": show_help, "input": _reject_input, "exit": sys.exit, "quit": sys.exit}
    return {"__name__": "__main__", "__builtins__": vars(builtins) | replacements | extra_builtins}


def execute_source(
    source: str,
    filename: str,
    namespace: dict[str, Any],
    transformer: ast.NodeTransformer | None = None,
) -> object:
    """Run `source` in `namespace`, and return the value of a last expression that no `;` follows."""
    linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
    tree = _parse_source(source, filename)
    if transformer:
        tree = transformer.visit(tree)
    last = tree.body[-1] if tree.body else None
    if not isinstance(last, ast.Expr) or _is_followed_by_semicolon(last, source):
        exec(compile(tree, filename, "exec"), namespace)
        return None
    # Both parts are compiled first, so that a syntax error in either runs nothing.
    statements = compile(ast.Module(tree.body[:-1], []), filename, "exec")
    expression = compile(ast.Expression(last.value), filename, "eval")
    exec(statements, namespace)
    return eval(expression, namespace)


def _parse_source(source: str, filename: str) -> ast.Module:
    try:
        return ast.parse(source, filename)
    except SyntaxError as error:
        line = (error.text or "").strip()
        if line.startswith(("%", "!", "?")) or line.endswith("?"):
            error.msg = gettext("IPython's %, ! and ? commands work only in the downloaded notebook.")
        raise


def _is_followed_by_semicolon(statement: ast.stmt, source: str) -> bool:
    last_line = source.encode().splitlines()[(statement.end_lineno or 1) - 1]  # offsets count bytes
    return last_line[statement.end_col_offset :].lstrip().startswith(b";")


def _reject_input(prompt: object = "") -> NoReturn:
    raise RuntimeError(gettext("input() does not work on this page. Assign the value in the code instead."))

"""Finds the names that a definition may read after it has run: in a call, or in a lazy annotation."""

import ast
import re
from collections.abc import Iterable

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def find_annotation_names(node: ast.AST) -> set[str]:
    """Return the names in the annotations, type parameters and type aliases in `node`, quoted or not."""
    annotations: list[ast.AST | None] = []
    for child in ast.walk(node):
        annotations += [getattr(child, "annotation", None), getattr(child, "returns", None)]
        annotations += getattr(child, "type_params", ())
        if isinstance(child, ast.TypeAlias):
            annotations.append(child.value)
    return set(re.findall(r"(?<![.\w])\w+", " ".join(map(ast.unparse, filter(None, annotations)))))


def find_free_names(function: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> set[str]:
    """Return the names that the body of `function` looks up in enclosing scopes."""
    body = function.body if isinstance(function.body, list) else [function.body]
    return _find_names(body) - _find_local_names(function)


def _find_names(nodes: Iterable[ast.AST]) -> set[str]:
    """Return the names in `nodes` that are not local to a function or a comprehension in them."""
    names = set()
    for node in nodes:
        if isinstance(node, ast.Name):
            names.add(node.id)
        elif isinstance(node, _FUNCTIONS):
            names |= find_free_names(node) | _find_names([node.args, *getattr(node, "decorator_list", ())])
        elif isinstance(node, _COMPREHENSIONS):
            targets = _find_names(generator.target for generator in node.generators)
            names |= _find_names(ast.iter_child_nodes(node)) - targets
            names |= _find_names([node.generators[0].iter])
        else:
            names |= _find_names(ast.iter_child_nodes(node))
    return names


def _find_local_names(function: ast.AST) -> set[str]:
    bound_names, global_names = set(), set()
    pending = list(ast.iter_child_nodes(function))
    while pending:
        match node := pending.pop():
            case ast.arg(arg=name) | ast.Name(id=name, ctx=ast.Store()):
                bound_names.add(name)
            case ast.Global():
                global_names.update(node.names)
            case _ if not isinstance(node, (*_FUNCTIONS, *_COMPREHENSIONS, ast.ClassDef)):
                pending += ast.iter_child_nodes(node)
    return bound_names - global_names

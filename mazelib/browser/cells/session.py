"""Runs a page's cells so that each gives what it would give in a run of the notebook from the top.

The results of each cell are cached. Between runs, every cached object is in the state in which its
own cell left it. A run replays the mutations of the cached cells that it needs, and undoes them at its end.
"""

import ast
import contextlib
import functools
import itertools
import random
import textwrap
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from mazelib.browser import execution
from mazelib.browser.cells.analysis import CellAnalysis, analyse_cells, find_closure
from mazelib.browser.cells.digest import compute_digest
from mazelib.browser.cells.outputs import MAX_TEXT_CHARS, CellOutputs
from mazelib.browser.cells.requirements import get_requirement
from mazelib.browser.cells.snapshots import SavedState, Snapshot, find_opaque_objects, restore_states
from mazelib.exercises.capture import capture_output, format_user_traceback
from mazelib.language import gettext
from mazelib.training.progress import redirect_progress


@dataclass(eq=False)
class _CellResult:
    """What one execution of a cell did, and what it was computed from."""

    source: str
    analysis: CellAnalysis
    dependency_results: list["_CellResult"]
    bindings: dict[str, Any]
    deleted_names: set[str]
    mutations: list[SavedState]
    opaque_objects: dict[int, Any]
    digest: str | None


class CellSession:
    """The cached results of a page's cells."""

    def __init__(self) -> None:
        self._namespace: dict[str, Any] = {}  # one object, since functions keep it as their globals
        self._results: dict[str, _CellResult] = {}
        self._undo_log: list[SavedState] = []
        self._used_opaque_ids: set[int] = set()

    def run_cell(
        self, sources: Mapping[str, str], target: str, post: Callable[[dict[str, Any]], object]
    ) -> None:
        """Run the cell `target`, after those of its dependencies that have no valid result.

        `sources` maps the ids of all cells to their code, in notebook order. Messages go to `post`.
        """
        if target not in sources:
            raise ValueError(f"target must be one of the cell ids {list(sources)}, got {target!r}")
        analyses = _analyse_cached(tuple(sources.items()))
        requirement = analyses[target].requirement
        valid_ids = self._find_valid_cells(sources, analyses)
        post({"dependencies": {key: item.dependencies for key, item in analyses.items()}})
        if requirement:
            outputs = CellOutputs(analyses[target].requiring_cell_id, post)
            outputs.post(state="busy")
            _post_error(outputs, _format_requirement(requirement))
            return
        random.seed()  # as in a new process
        np.random.seed()  # noqa: NPY002
        try:
            for cell_id in find_closure(analyses, [target]):
                if cell_id in valid_ids and cell_id != target:
                    self._undo_log += restore_states(self._results[cell_id].mutations)
                    continue
                previous_result = self._results.pop(cell_id, None)
                outputs = CellOutputs(cell_id, post)
                outputs.post(state="busy")
                try:
                    result = self._execute(cell_id, sources[cell_id], analyses, outputs)
                except BaseException as error:  # nothing but the reader's code can interrupt a worker
                    _post_error(outputs, format_user_traceback(error))
                    return
                # Keeping an equal result keeps the cells that were computed from it valid.
                if cell_id in valid_ids and previous_result and result.digest:
                    result = previous_result if previous_result.digest == result.digest else result
                self._results[cell_id] = result
                outputs.post(state="done", digest=result.digest)
        finally:
            self._roll_back()

    def _find_valid_cells(self, sources: Mapping[str, str], analyses: Mapping[str, CellAnalysis]) -> set[str]:
        valid_ids: set[str] = set()
        for cell_id, analysis in analyses.items():
            result = self._results.get(cell_id)
            if (
                result
                and (result.source, result.analysis) == (sources[cell_id], analysis)
                and valid_ids.issuperset(analysis.dependencies)
                and result.dependency_results == [self._results[key] for key in analysis.dependencies]
            ):
                valid_ids.add(cell_id)
        return valid_ids

    def _collect_inputs(self, reader_id: str, analyses: Mapping[str, CellAnalysis]) -> dict[str, Any]:
        """Return the global names that the cell `reader_id` reads. No other name is visible to it."""
        analysis = analyses[reader_id]
        inputs: dict[str, Any] = {}
        for cell_id in itertools.takewhile(lambda key: key != reader_id, analyses):
            for name in analyses[cell_id].unavailable_names:  # `eval` must not find an older value
                inputs.pop(name, None)
            if cell_id not in analysis.dependencies:
                continue
            result = self._results[cell_id]
            for name in (*result.bindings, *result.deleted_names):
                if analysis.inputs is None or cell_id in analysis.inputs.get(name, ()):
                    inputs.pop(name, None)
                    if name in result.bindings:
                        inputs[name] = result.bindings[name]
        return inputs

    def _execute(
        self, cell_id: str, source: str, analyses: Mapping[str, CellAnalysis], outputs: CellOutputs
    ) -> _CellResult:
        analysis, namespace = analyses[cell_id], self._namespace
        _import_submodules(analysis.submodules)
        inputs = self._collect_inputs(cell_id, analyses)
        namespace.clear()
        namespace.update(execution.create_namespace(display=outputs.display), **inputs)
        snapshot = Snapshot(inputs.values())
        self._used_opaque_ids |= snapshot.opaque_ids
        try:
            with capture_output(outputs.write, MAX_TEXT_CHARS), redirect_progress(outputs.report_progress):
                # A cell with a requirement runs only as a dependency, and only if it just imports it.
                transformer = _ImportFilter() if analysis.requirement else None
                value = execution.execute_source(source, f"<cell {cell_id}>", namespace, transformer)
                if value is not None:
                    outputs.display(value)
        finally:
            old_states, mutations = snapshot.find_changes()
            self._undo_log += old_states
        for name in ("__builtins__", "__warningregistry__"):
            namespace.pop(name, None)
        changed_values = [
            {name: value for name, value in namespace.items() if inputs.get(name, inputs) is not value},
            [saved.state for saved in mutations],
        ]
        return _CellResult(
            source,
            analysis,
            [self._results[key] for key in analysis.dependencies],
            bindings=dict(namespace),
            deleted_names=inputs.keys() - namespace.keys(),
            mutations=mutations,
            opaque_objects=find_opaque_objects(changed_values),
            digest=compute_digest(changed_values),
        )

    def _roll_back(self) -> None:
        """Undo the run's mutations, and evict the results that hold a used object of hidden state."""
        restore_states(reversed(self._undo_log))
        self._results = {
            cell_id: result
            for cell_id, result in self._results.items()
            if self._used_opaque_ids.isdisjoint(result.opaque_objects)
        }
        self._undo_log.clear()
        self._used_opaque_ids.clear()
        self._namespace.clear()


@functools.lru_cache(maxsize=1)
def _analyse_cached(cells: tuple[tuple[str, str], ...]) -> dict[str, CellAnalysis]:
    return analyse_cells(dict(cells))


def _import_submodules(qualified_names: frozenset[str]) -> None:
    """Repeat the imports that bind `qualified_names` in their packages, without the cells that have them."""
    for qualified_name in sorted(qualified_names):
        package, _, name = qualified_name.rpartition(".")
        with contextlib.suppress(ImportError):  # the cell fails where it reads the attribute
            __import__(package, fromlist=[name])


class _ImportFilter(ast.NodeTransformer):
    """Removes the imports of the packages that the browser lacks."""

    def visit_Import(self, node: ast.Import | ast.ImportFrom) -> ast.stmt:
        """Return `node` with the available modules alone."""
        module = getattr(node, "module", None)
        node.names = [
            alias for alias in node.names if not get_requirement((module or alias.name).partition(".")[0])
        ]
        return node if node.names else ast.copy_location(ast.Pass(), node)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.stmt:
        """Return `node` if its module is available."""
        return self.visit_Import(node)


def _format_requirement(requirement: str) -> str:
    message = gettext(
        "This cell, or one that it depends on, needs {package}, which this page does not have. "
        "To run it, download the notebook.",
        package=requirement,
    )
    return textwrap.fill(message)


def _post_error(outputs: CellOutputs, text: str) -> None:
    outputs.post(output={"type": "error", "text": text[:MAX_TEXT_CHARS]})
    outputs.post(state="error")

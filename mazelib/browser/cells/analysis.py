"""Which earlier cells each cell of a notebook depends on, and whether the browser can run it."""

import ast
import re
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from mazelib.browser.cells.calls import CallInterpreter
from mazelib.browser.cells.heap import Binding
from mazelib.browser.cells.interpreter import AnalysisLimitError, CellEffects
from mazelib.browser.cells.requirements import find_checked_requirement

# In a cell that does not parse, the parts of lines that look like the targets of a binding or a mutation.
TARGET_PATTERN = re.compile(
    r"^[ \t]*(?:(?:def|class)[ \t]+(\w+)"
    r"|(?:import|del)\b(.*)|(?:from|with)\b.*\b(?:import|as)\b(.*)|for\b(.*?)\bin\b"
    r"|(\w+)(?:\[|\.\w+[ \t]*[-+*/]?=|\.(?:append|extend|update|add|pop|sort|fill)\b)"
    r"|([\w,*(][\w \t,*)]*)(?::[^=\n]*|[-+*/@|&%]*)=(?!=))",
    re.MULTILINE,
)


@dataclass(frozen=True)
class CellAnalysis:
    """What a cell needs in order to run. Cell ids are in notebook order."""

    dependencies: tuple[str, ...]
    """The earlier cells that bind or may mutate what this cell reads."""
    requirement: str | None
    """The package that the browser lacks and that this cell needs, itself or through a dependency."""
    requiring_cell_id: str
    """The cell whose own code needs `requirement`. Without a requirement, this cell."""
    submodules: frozenset[str]
    """The attributes of modules that this cell reads and that an import statement names."""
    unavailable_names: frozenset[str]
    """If the cell cannot run even as a dependency, the global names that it may bind."""
    inputs: Mapping[str, tuple[str, ...]] | None
    """For each global name that the cell reads, the cells that may bind it. None if it may read any."""


def analyse_cells(sources: Mapping[str, str]) -> dict[str, CellAnalysis]:
    """Analyse a notebook's code cells. `sources` maps their ids to their code, in notebook order."""
    interpreter = CallInterpreter()
    analyses: dict[str, CellAnalysis] = {}
    for cell_id, source in sources.items():
        effects = _interpret_cell(interpreter, cell_id, source)
        if effects.reads_all_names:
            effects.dependencies |= analyses.keys() - interpreter.unavailable_cells
        dependencies = tuple(key for key in analyses if key in effects.dependencies)
        requirement, requiring_cell_id = effects.requirement, cell_id
        inherited = next(
            (analyses[key] for key in dependencies if key in interpreter.unavailable_cells), None
        )
        if inherited and not requirement:
            requirement, requiring_cell_id = inherited.requirement, inherited.requiring_cell_id
        # An import that the cell never uses is skipped when the cell runs as a dependency.
        unavailable_names = interpreter.mark_cell_unavailable() if requirement else frozenset()
        inputs = {name: tuple(key for key in analyses if key in ids) for name, ids in effects.inputs.items()}
        analyses[cell_id] = CellAnalysis(
            dependencies,
            requirement or effects.import_requirement,
            requiring_cell_id,
            frozenset(effects.submodules),
            unavailable_names,
            None if effects.reads_all_names else inputs,
        )
    return analyses


def find_closure(analyses: Mapping[str, CellAnalysis], cell_ids: Iterable[str]) -> list[str]:
    """Return `cell_ids` with their direct and indirect dependencies, in notebook order."""
    closure = set(cell_ids)
    for cell_id in reversed(list(analyses)):
        if cell_id in closure:
            closure.update(analyses[cell_id].dependencies)
    return [cell_id for cell_id in analyses if cell_id in closure]


def _interpret_cell(interpreter: CallInterpreter, cell_id: str, source: str) -> CellEffects:
    effects = interpreter.effects = CellEffects(cell_id)
    interpreter.call_results.clear()
    effects.dependencies |= interpreter.global_state.mutating_cells | interpreter.dynamic_cells
    try:
        with warnings.catch_warnings(action="ignore"):  # running the cell reports them
            tree = ast.parse(source)
    except SyntaxError, ValueError, RecursionError, MemoryError:
        # A cell that reads these names must fail too, instead of using an earlier cell's values.
        targets = " ".join(" ".join(groups) for groups in TARGET_PATTERN.findall(source))
        binding = Binding(cells=frozenset({cell_id}))
        interpreter.global_scope.merge((name, binding) for name in re.findall(r"\w+", targets))
        return effects
    try:
        effects.requirement = find_checked_requirement(tree)
        interpreter.evaluate(tree)
    except AnalysisLimitError, RecursionError:
        effects.reads_all_names = True
        interpreter.dynamic_cells.add(cell_id)
    return effects

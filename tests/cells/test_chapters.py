"""The dependency analysis on the course's own notebooks. tests/browser/test_cell_outputs.py runs them all."""

import builtins
import dis
import symtable

import pytest

from mazelib.browser.cells.analysis import analyse_cells, find_closure
from mazelib.site.sphinx.cells import read_cells
from tests.book import notebooks
from tests.cells.support import run_top_to_bottom

NOTEBOOK_NAMES = [*notebooks.CHAPTER_NAMES, "race", "record"]


@pytest.fixture(scope="module")
def sources_by_notebook():
    paths = {name: notebooks.CHAPTERS_DIRECTORY / f"{name}.ipynb" for name in NOTEBOOK_NAMES}
    return {name: {cell.id: cell.source for cell in read_cells(path, path)} for name, path in paths.items()}


@pytest.fixture(scope="module")
def analyses_by_notebook(sources_by_notebook):
    return {name: analyse_cells(sources) for name, sources in sources_by_notebook.items()}


def test_three_quarters_of_the_cells_in_chapters_1_to_14_are_runnable(analyses_by_notebook):
    analyses = [item for name in NOTEBOOK_NAMES[:14] for item in analyses_by_notebook[name].values()]
    assert sum(not item.requirement for item in analyses) >= 0.75 * len(analyses) > 150


def test_reusing_a_local_cells_loop_variable_adds_no_requirement(sources_by_notebook, analyses_by_notebook):
    sources, analyses = sources_by_notebook[NOTEBOOK_NAMES[2]], analyses_by_notebook[NOTEBOOK_NAMES[2]]
    assert analyses["heat-map"].requirement and "j" in list_stored_globals(sources["heat-map"])
    edited_source = f"for j in range(3):\n    if j == 1: break\nprint(j)\n{sources['collapse']}"
    for cell_id, analysis in analyse_cells(sources | {"collapse": edited_source}).items():
        assert analysis.requirement == analyses[cell_id].requirement, cell_id


@pytest.mark.parametrize("name", NOTEBOOK_NAMES)
def test_no_cell_exceeds_the_analysis_limit(name, analyses_by_notebook):
    assert [key for key, item in analyses_by_notebook[name].items() if item.inputs is None] == []


@pytest.mark.parametrize("name", NOTEBOOK_NAMES)
def test_no_cell_is_local_only_because_it_reads_a_plotting_cells_variable(
    name, sources_by_notebook, analyses_by_notebook
):
    sources, analyses = sources_by_notebook[name], analyses_by_notebook[name]
    for cell_id, analysis in analyses.items():
        if analysis.requirement == "matplotlib":
            plotting_ids = [key for key in analysis.dependencies if analyses[key].requirement]
            assert "ml.figures." in sources[cell_id] or "plot_" in sources[cell_id], (cell_id, plotting_ids)


def list_global_reads(table):
    """The global names that a scope and the scopes inside it read, by Python's own scope analysis."""
    if table.get_type() is symtable.SymbolTableType.ANNOTATION:
        return set()
    names = {item.get_name() for item in table.get_symbols() if item.is_global() and item.is_referenced()}
    return names.union(*map(list_global_reads, table.get_children()))


@pytest.mark.parametrize("name", NOTEBOOK_NAMES)
def test_closure_has_the_last_binding_of_every_name_that_a_cell_reads(
    name, sources_by_notebook, analyses_by_notebook
):
    analyses, last_binder, function_reads = analyses_by_notebook[name], {}, {}
    for cell_id, source in sources_by_notebook[name].items():
        table = symtable.symtable(source, cell_id, "exec")
        bound = {item.get_name() for item in table.get_symbols() if item.is_local()}
        function_reads = {key: reads for key, reads in function_reads.items() if key not in bound}
        function_reads |= {
            child.get_name(): list_global_reads(child)
            for child in table.get_children()
            if child.get_type() is symtable.SymbolTableType.FUNCTION
        }
        reads = {item.get_name() for item in table.get_symbols() if item.is_referenced()}
        while new_reads := set().union(*(function_reads.get(key, ()) for key in reads)) - reads:
            reads |= new_reads
        closure = find_closure(analyses, [cell_id])
        if not analyses[cell_id].requirement:
            for key in reads - bound - {*dir(builtins), "__conditional_annotations__"}:
                assert last_binder.get(key) in closure, (cell_id, key)
        # The symbol table lists a comprehension's variables as if the cell bound them.
        last_binder |= dict.fromkeys(bound & list_stored_globals(source), cell_id)


def list_stored_globals(source):
    return {
        item.argval for item in dis.get_instructions(source) if item.opname in ("STORE_NAME", "STORE_GLOBAL")
    }


@pytest.mark.slow
def test_closure_alone_prints_the_stored_output(sources_by_notebook, analyses_by_notebook):
    checked_count = 0
    for name in NOTEBOOK_NAMES[:2]:
        sources, analyses = sources_by_notebook[name], analyses_by_notebook[name]
        for cell in notebooks.read_cells(name):
            if cell.id in sources and not analyses[cell.id].requirement:
                expected = "".join(output.get("text", "") for output in cell.outputs)
                if expected:
                    closure = [sources[key] for key in find_closure(analyses, [cell.id])]
                    assert run_top_to_bottom(closure)[-1] == expected
                    checked_count += 1
    assert checked_count >= 4

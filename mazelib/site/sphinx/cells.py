"""Gives each notebook's ordinary code cells their controls, and the page the data to run them."""

import hashlib
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import nbformat
from docutils import nodes
from sphinx.application import Sphinx

from mazelib.browser.cells.analysis import analyse_cells
from mazelib.exercises.cells import PREFIX
from mazelib.rendering.player import render_player_template
from mazelib.site.sphinx.scripts import CODE_VIEW_SCRIPTS, require_scripts
from mazelib.site.sphinx.templates import render_template

CELL_SCRIPTS = (
    *CODE_VIEW_SCRIPTS,
    "chart.js",
    "output-chart.js",
    "player.js",
    "saved-edit.js",
    "cell-graph.js",
    "notebook-file.js",
    "notebook.js",
    "cell.js",
)
HIDDEN_SOURCE_TAGS = frozenset({"remove-cell", "remove_cell", "remove-input", "remove_input"})


@dataclass(frozen=True)
class PageCell:
    """An ordinary code cell: one that is neither a lab nor part of an exercise."""

    id: str
    index: int  # among all cells of the notebook
    number: int | None  # as the page shows it; None if the page omits the cell's source
    source: str
    digest: str  # of the English source, so that it is the same in every edition
    dependencies: tuple[str, ...]
    requirement: str | None  # what the browser lacks to run it


class MarkupNode(nodes.General, nodes.Element):  # type: ignore[misc]
    """HTML written before and after the node's children. Unlike a raw node, it is not indexed for search."""


def connect_handlers(app: Sphinx) -> None:
    """Register with Sphinx. Call it after the lab handlers, which reset the page's list of scripts."""
    app.add_config_value("english_source_directory", "", "env")
    app.add_node(MarkupNode, html=(_visit_markup, _depart_markup))
    app.connect("builder-inited", _add_stylesheet)
    app.connect("doctree-read", _add_cell_controls)


def read_cells(path: Path, english_path: Path) -> list[PageCell]:
    """Return the ordinary code cells of the notebook at `path`, a copy or translation of `english_path`."""
    english_sources = {cell.id: cell.source for cell in _read_notebook(english_path).cells}
    cells = {index: cell for index, cell in enumerate(_read_notebook(path).cells) if _is_ordinary_cell(cell)}
    analyses = analyse_cells({cell.id: cell.source for cell in cells.values()})
    visible_ids = [
        cell.id for cell in cells.values() if HIDDEN_SOURCE_TAGS.isdisjoint(cell.metadata.get("tags", ()))
    ]
    return [
        PageCell(
            id=cell.id,
            index=index,
            number=visible_ids.index(cell.id) + 1 if cell.id in visible_ids else None,
            source=cell.source,
            digest=hashlib.sha256(english_sources[cell.id].encode()).hexdigest()[:12],
            dependencies=analyses[cell.id].dependencies,
            requirement=analyses[cell.id].requirement,
        )
        for index, cell in cells.items()
    ]


def list_notebook_paths(app: Sphinx) -> dict[str, tuple[Path, Path]]:
    """Return each notebook's path and that of its English original, by document name."""
    english_directory = Path(app.config.english_source_directory or app.srcdir)
    return {
        docname: (path, english_directory / f"{docname}.ipynb")
        for docname in sorted(app.env.found_docs)
        if (path := Path(app.env.doc2path(docname))).suffix == ".ipynb"
    }


def build_cell_index(app: Sphinx, from_docname: str) -> list[dict[str, Any]]:
    """Return what the page `from_docname` needs to link to any edited cell, and to tell if it changed."""
    return [
        {
            "name": paths[0].stem,
            "title": app.env.titles[docname].astext(),
            "url": app.builder.get_relative_uri(from_docname, docname),
            "cells": [
                {key: getattr(cell, key) for key in ("id", "number", "digest", "requirement")}
                for cell in read_cells(*paths)
            ],
        }
        for docname, paths in list_notebook_paths(app).items()
    ]


def _read_notebook(path: Path) -> Any:
    return nbformat.read(path, 4)


def _is_ordinary_cell(cell: Any) -> bool:
    return (
        cell.cell_type == "code"
        and not cell.id.startswith(PREFIX)
        and not any("<maze-lab " in output.get("data", {}).get("text/html", "") for output in cell.outputs)
    )


def _add_stylesheet(app: Sphinx) -> None:
    app.add_css_file(f"{app.config.course_directory_name}/cells.css", priority=902)


def _add_cell_controls(app: Sphinx, doctree: nodes.document) -> None:
    docname = app.env.docname
    paths = list_notebook_paths(app).get(docname)
    if not paths or not (cells := read_cells(*paths)):
        return
    app.env.note_dependency(str(paths[1]))
    visible_cells = {cell.index: cell for cell in cells if cell.number}
    for container in list(doctree.findall(nodes.container)):
        if container.get("nb_element") == "cell_code" and (
            cell := visible_cells.get(container["cell_index"])
        ):
            _wrap_cell(container, cell)
    markup = render_template(
        "notebook.html",
        name=paths[0].stem,
        url=f"{'../' * docname.count('/')}_sources/{docname}.ipynb",
        cells=[asdict(cell) for cell in cells],
        player_template=render_player_template(),
    )
    title = doctree.next_node(nodes.title)
    (title.parent if title else doctree).insert(1 if title else 0, MarkupNode(start=markup))
    require_scripts(doctree, *CELL_SCRIPTS)


def _wrap_cell(container: nodes.container, cell: PageCell) -> None:
    """Put MyST-NB's `container` inside the cell's element, with the toolbar between source and output."""
    tag = "maze-local-cell" if cell.requirement else "maze-cell"
    wrapper = MarkupNode(start=render_template("cell.html", tag=tag, cell=cell), end=f"</{tag}>\n")
    container.insert(1, MarkupNode(start=render_template("cell-toolbar.html", cell=cell)))
    container.parent.replace(container, wrapper)
    wrapper.append(container)


def _visit_markup(translator: Any, node: MarkupNode) -> None:
    translator.body.append(node["start"])


def _depart_markup(translator: Any, node: MarkupNode) -> None:
    translator.body.append(node.get("end", ""))

"""Replaces each exercise marker with an editor or a checkbox, and the progress marker with its lists."""

from pathlib import PurePosixPath
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx

from mazelib import exercises
from mazelib.exercises import source
from mazelib.exercises.cells import MARKER, format_heading
from mazelib.exercises.kinds import CodingExercise, Derivation, Exercise
from mazelib.site.sphinx import cells
from mazelib.site.sphinx.scripts import CODE_VIEW_SCRIPTS, require_scripts
from mazelib.site.sphinx.templates import render_template

PROGRESS_MARKER = "<!-- progress -->"


def connect_handlers(app: Sphinx) -> None:
    """Register with Sphinx. Call it after the lab handlers, which reset the page's list of scripts."""
    app.connect("builder-inited", _add_stylesheet)
    app.connect("doctree-read", _expand_exercise_markers)
    app.connect("doctree-resolved", _expand_progress_marker)


def _add_stylesheet(app: Sphinx) -> None:
    app.add_css_file(f"{app.config.course_directory_name}/exercises.css", priority=901)


def _get_anchor(exercise: Exercise) -> str:
    return nodes.make_id(f"exercise-{exercise.name}")  # type: ignore[no-any-return]


def _expand_exercise_markers(app: Sphinx, doctree: nodes.document) -> None:
    for node in doctree.findall(nodes.raw):
        text = node.astext().strip()
        if text == PROGRESS_MARKER:
            require_scripts(doctree, "store.js", "saved-edit.js", "progress.js")
            for path, _ in cells.list_notebook_paths(app).values():  # the page lists their cells
                app.env.note_dependency(str(path))
        elif marker := MARKER.fullmatch(text):
            exercise = exercises.get(marker[1])
            node.parent["ids"].append(_get_anchor(exercise))
            node[:] = [nodes.Text(_render_exercise(exercise))]
            require_scripts(doctree, *CODE_VIEW_SCRIPTS, "project.js", "player.js", "exercise.js")


def _render_exercise(exercise: Exercise) -> str:
    context = {"name": exercise.name, "heading": format_heading(exercise)}
    if not isinstance(exercise, CodingExercise):
        return render_template("question.html", **context, is_derivation=isinstance(exercise, Derivation))
    return render_template(
        "exercise.html",
        **context,
        starter=source.get_starter_code(exercise),
        part_names=[part.name for part in exercise.parts],
    )


def _expand_progress_marker(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    for node in doctree.findall(nodes.raw):
        if node.astext().strip() == PROGRESS_MARKER:
            chapters = [
                _build_chapter_context(app, docname, chapter_docname, chapter)
                for chapter in exercises.chapters()
                if (chapter_docname := str(PurePosixPath(docname).with_name(chapter))) in app.env.titles
            ]
            cell_index = cells.build_cell_index(app, docname)
            node[:] = [nodes.Text(render_template("progress.html", chapters=chapters, cell_index=cell_index))]


def _build_chapter_context(app: Sphinx, docname: str, chapter_docname: str, chapter: str) -> dict[str, Any]:
    url = app.builder.get_relative_uri(docname, chapter_docname)
    return {
        "title": app.env.titles[chapter_docname].astext(),
        "exercises": [
            {
                "name": item.name,
                "heading": format_heading(item),
                "url": f"{url}#{_get_anchor(item)}",
                "is_derivation": isinstance(item, Derivation),
            }
            for item in exercises.of_chapter(chapter)
        ],
    }

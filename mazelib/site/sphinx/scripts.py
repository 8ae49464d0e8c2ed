"""Records which of the course's scripts a page needs. The main extension adds them in that order."""

from docutils import nodes

# What exercises and cells share: storage, the editor, the job queue and the output area.
CODE_VIEW_SCRIPTS = (
    "runtime.js",
    "store.js",
    "code-editor.js",
    "code-runner.js",
    "code-view.js",
    "output.js",
)


def require_scripts(doctree: nodes.document, *scripts: str) -> None:
    """Append those of `scripts` that the page does not load yet."""
    doctree["maze_scripts"] = tuple(dict.fromkeys([*doctree.get("maze_scripts", ()), *scripts]))

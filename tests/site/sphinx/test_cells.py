import hashlib

import nbformat
from nbformat import v4

from mazelib.site.sphinx.cells import read_cells


def write_notebook(path, greeting):
    lab_output = v4.new_output("display_data", {"text/html": '<maze-lab name="kl">…</maze-lab>'})
    cells = [
        v4.new_markdown_cell("# Title", id="title"),
        v4.new_code_cell("x = 1", id="hidden", metadata={"tags": ["remove-cell"]}),
        v4.new_code_cell("show_lab()", id="lab", outputs=[lab_output]),
        v4.new_code_cell("x = 2", id="exercise_x_code", metadata={"tags": ["remove-cell"]}),
        v4.new_code_cell(f"print({greeting!r}, x)", id="greeting"),
        v4.new_code_cell("import torch", id="local"),
    ]
    nbformat.write(v4.new_notebook(cells=cells), path)
    return path


def test_read_cells_keeps_hidden_cells_and_omits_labs_and_exercises(tmp_path):
    path = write_notebook(tmp_path / "en.ipynb", "hello")
    assert [(c.id, c.index, c.number, c.dependencies, c.requirement) for c in read_cells(path, path)] == [
        ("hidden", 1, None, (), None),
        ("greeting", 4, 1, ("hidden",), None),
        ("local", 5, 2, (), "PyTorch"),
    ]


def test_digest_is_of_the_english_source(tmp_path):
    english, korean = (
        write_notebook(tmp_path / "en.ipynb", "hi"),
        write_notebook(tmp_path / "ko.ipynb", "안녕"),
    )
    cell = read_cells(korean, english)[1]
    assert cell.source == "print('안녕', x)"
    assert cell.digest == hashlib.sha256(b"print('hi', x)").hexdigest()[:12]

"""Runs lists of cell sources through a `CellSession`, and top to bottom for comparison."""

import contextlib
import io
import json
from dataclasses import dataclass

from mazelib.browser.cells.session import CellSession


@dataclass
class RunLog:
    """The messages of one run."""

    messages: list
    target: str

    @property
    def executed_indices(self):
        return [int(item["cell"]) for item in self.messages if item.get("state") == "busy"]

    @property
    def outputs(self):
        """The target's outputs."""
        return [item["output"] for item in self.messages if "output" in item and item["cell"] == self.target]

    @property
    def text(self):
        return "".join(output.get("text", "") for output in self.outputs)

    @property
    def error(self):
        """The error of whichever cell failed, or None."""
        outputs = (item["output"] for item in self.messages if "output" in item)
        return next((output["text"] for output in outputs if output["type"] == "error"), None)


def name_cells(sources):
    return {str(index): source for index, source in enumerate(sources)}


def run_cell(sources, index=-1, session=None):
    messages, target = [], str(index % len(sources))
    (session or CellSession()).run_cell(
        name_cells(sources),
        target,
        lambda message: messages.append(json.loads(json.dumps(message, allow_nan=False))),
    )
    return RunLog(messages, target)


def run_top_to_bottom(sources):
    """Return what each cell prints under plain `exec` in one namespace."""
    namespace, texts = {"__name__": "__main__"}, []
    for source in sources:
        with contextlib.redirect_stdout(io.StringIO()) as stream:
            exec(source, namespace)
        texts.append(stream.getvalue())
    return texts

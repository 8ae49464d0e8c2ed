"""Tables and source code that render in notebooks and on the site."""

import html
import inspect
import textwrap
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True, repr=False)
class Listing:
    """Source code that a notebook shows highlighted."""

    code: str

    def __repr__(self) -> str:
        return self.code

    def _repr_markdown_(self) -> str:
        return f"```python\n{self.code}\n```"

    def to_page_output(self) -> dict[str, Any]:
        """Return the listing as the output of a cell that runs in the page."""
        return {"type": "code", "text": self.code}


@dataclass(frozen=True, repr=False)
class Table:
    """Rows of text under a header."""

    rows: list[list[str]]

    def __repr__(self) -> str:
        widths = [max(map(len, column)) for column in zip(*self.rows, strict=True)]
        return "\n".join("  ".join(map(str.rjust, row, widths, strict=True)) for row in self.rows)

    def _repr_html_(self) -> str:
        head, *body = (
            "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in row) + "</tr>"
            for i, row in enumerate(self.rows)
            for tag in ["td" if i else "th"]
        )
        return f'<table class="maze-table"><thead>{head}</thead><tbody>{"".join(body)}</tbody></table>'

    def to_page_output(self) -> dict[str, Any]:
        """Return the table as the output of a cell that runs in the page."""
        return {"type": "table", "rows": self.rows}


def source(*functions: Callable[..., Any]) -> Listing:
    """Return the source code of library functions."""
    return Listing("\n\n\n".join(textwrap.dedent(inspect.getsource(f)).strip() for f in functions))


def table(header: Sequence[str], rows: Iterable[Iterable[object]], digits: int = 3) -> Table:
    """A table whose floats are rounded to `digits` decimals, so that it reads the same on any machine."""

    def format_cell(cell: object) -> str:
        if isinstance(cell, float | np.floating):
            # Solvers differ in the last bits, which must not decide a tie such as 2.25 at one decimal.
            return f"{round(float(cell), digits + 7):z,.{digits}f}".replace("-", "−").replace("inf", "∞")
        return str(cell)

    return Table([list(map(str, header)), *([format_cell(cell) for cell in row] for row in rows)])

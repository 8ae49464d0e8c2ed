"""The requests that the playground's page makes to Python, other than for the lab's pictures."""

import base64
import dataclasses
import importlib
import sys
from collections.abc import Callable, Iterator
from typing import Any

from mazelib import labs
from mazelib.core.validation import IN_BROWSER
from mazelib.labs import link
from mazelib.labs.draft import Draft, format_parse_error, validate_cell_count, validate_length
from mazelib.language import gettext
from mazelib.maze import MazeError, decode_text, generate


def _generate_draft(rows: int, cols: int, seed: int, loops: float) -> Draft:
    validate_cell_count(rows, cols)
    if rows * cols < 2:
        raise ValueError(gettext("A maze needs at least 2 cells, for a start and a goal."))
    maze = generate(rows, cols, seed, loops=loops)
    title = gettext("{rows} × {cols} maze, seed {seed}", rows=rows, cols=cols, seed=seed) if loops < 1 else ""
    return Draft.from_maze(dataclasses.replace(maze, title=title))


def _decode_file(data: str) -> Draft:
    content = base64.b64decode(data)
    validate_length(content)
    if IN_BROWSER and "chardet" not in sys.modules:  # 1 MB, so it is downloaded on first use
        importlib.import_module("vendor_files").unpack_archive("chardet.zip")
        sys.path_importer_cache.clear()
    try:
        return Draft.from_text(decode_text(content))
    except MazeError as error:
        raise ValueError(format_parse_error(error)) from None


ACTIONS: dict[str, Callable[..., Any]] = {
    "generate_maze": _generate_draft,
    "decode_file": _decode_file,
    "parse_text": Draft.from_text,
    "format_maze": lambda draft: f"{Draft(**draft)}\n",
    "encode_link": lambda values: link.encode(labs.get("playground"), values),
    "decode_link": lambda code: link.decode(labs.get("playground"), code),
}


def run_action(action: str, arguments: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield the `result` of `action`, or the `error` message if `arguments` are invalid."""
    try:
        result = ACTIONS[action](**arguments)
    except ValueError as error:
        yield {"error": str(error)}
    else:
        yield dataclasses.asdict(_Response(result))


@dataclasses.dataclass
class _Response:
    result: Any  # `asdict` converts nested drafts to JSON types

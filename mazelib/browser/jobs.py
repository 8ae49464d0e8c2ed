"""The entry point for `worker.js`. A job is a generator of messages for the page."""

import json
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from mazelib import labs
from mazelib.browser import playground

if TYPE_CHECKING:
    from mazelib.browser.cells.session import CellSession


def run_lab(name: str, values: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield the pictures of the lab `name` for the control `values`."""
    for picture in labs.get(name).pictures(**values):
        yield vars(picture)


def run_exercise(
    name: str, code: str, should_check: bool, send: Callable[[Any], object]
) -> Iterator[dict[str, Any]]:
    """Run the reader's code. Its output goes to `send` immediately, since the code may never end."""
    from mazelib.browser.exercise_runner import run_answer  # deferred, so that labs start sooner

    yield {"result": run_answer(name, code, should_check, lambda text: send({"printed": text}))}


@cache
def _get_cell_session() -> "CellSession":
    from mazelib.browser.cells.session import CellSession  # deferred, so that labs start sooner

    return CellSession()


def run_cell(cells: list[dict[str, str]], target: str, send: Callable[[Any], object]) -> Iterator[Any]:
    """Run the cell `target` and what it needs of `cells`. All messages go to `send` immediately."""
    _get_cell_session().run_cell({cell["id"]: cell["source"] for cell in cells}, target, send)
    yield from ()


def start_job(job_name: str, arguments: str, post: Callable[[str], object]) -> Iterator[str]:
    """Run a job, with JSON in and out. `post` sends a message without waiting for a yield."""
    encode = partial(json.dumps, allow_nan=False)

    def send(item: Any) -> None:
        post(encode(item))

    jobs: dict[str, Callable[..., Iterator[Any]]] = {
        "lab": run_lab,
        "playground": playground.run_action,
        "cell": partial(run_cell, send=send),
        "exercise": partial(run_exercise, send=send),
    }
    yield from map(encode, jobs[job_name](**json.loads(arguments)))

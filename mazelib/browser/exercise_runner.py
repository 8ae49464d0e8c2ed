"""Runs and checks the reader's code inside Pyodide. Only plain text and numbers are returned to the page."""

from collections.abc import Callable
from typing import Any

import numpy as np

import mazelib as ml
from mazelib.browser.execution import create_namespace, execute_source
from mazelib.exercises.capture import capture_output, format_user_traceback
from mazelib.exercises.result import Result
from mazelib.language import gettext

SOURCE_FILENAME = "<your code>"
MAX_OUTPUT_CHARS = 10_000


def run_answer(
    name: str, code: str, should_check: bool, on_output: Callable[[str], object]
) -> dict[str, Any] | None:
    """Run `code`, and check its function `name` if `should_check`. Printed text goes to `on_output`.

    Returns the serialized result, or None if the code ran without an error and was not checked.
    """
    namespace = create_namespace() | {"np": np, "ml": ml}
    try:
        with capture_output(on_output, MAX_OUTPUT_CHARS):
            if (value := execute_source(code, SOURCE_FILENAME, namespace)) is not None:
                print(repr(value))
    except BaseException as error:  # nothing but the reader's code can interrupt a worker
        details = {gettext("Traceback"): format_user_traceback(error)}
        return _serialize_result(Result(False, gettext("Your code stopped with an error."), details=details))
    if not should_check:
        return None
    if not callable(namespace.get(name)):
        return _serialize_result(
            Result(False, gettext("Your code must define a function named {name}.", name=name))
        )
    function: Any = namespace[name]
    with capture_output(on_output, MAX_OUTPUT_CHARS):
        return _serialize_result(ml.check(name, function))


def _serialize_result(result: Result) -> dict[str, Any]:
    return {
        "passed": result.passed,
        "headline": result.headline,
        "diagnosis": result.diagnosis,
        "details": list(result.details.items()),
        "player": result.player.to_page_output() if result.player else None,
    }

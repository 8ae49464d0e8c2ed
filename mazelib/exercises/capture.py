"""Captures the output, warnings and exceptions of the reader's code."""

import contextlib
import io
import linecache
import sys
import textwrap
import traceback
import warnings
from collections.abc import Callable, Iterator

import numpy as np

from mazelib.exercises.values import truncate_text
from mazelib.language import gettext

# The exceptions that fail an answer. KeyboardInterrupt propagates, so that Ctrl-C ends the check.
ANSWER_EXCEPTIONS = (Exception, SystemExit)
LIBRARY_PACKAGES = {"mazelib", "numpy", *sys.stdlib_module_names}  # all that the browser has


class _TruncatingStream(io.TextIOBase):
    def __init__(self, send: Callable[[str], object], limit: int) -> None:
        self.send, self.remaining_chars = send, limit
        self.parent = sys.stdout if limit and isinstance(sys.stdout, _TruncatingStream) else None

    def write(self, text: str) -> int:
        if self.parent:
            self.parent.write(text)
        if text and self.remaining_chars >= 0:
            self.send(text[: self.remaining_chars])
            self.remaining_chars -= len(text)
            if self.remaining_chars < 0:
                self.send(f"\n{format_cut_off_notice()}")
        return len(text)


def format_cut_off_notice() -> str:
    """Return the line that ends truncated output."""
    return gettext("[The output is cut off here.]") + "\n"


@contextlib.contextmanager
def capture_output(send: Callable[[str], object], limit: int) -> Iterator[None]:
    """Pass the first `limit` printed characters to `send`, and drop the rest.

    Captures nest: an enclosing one also receives the text, up to its own limit, unless `limit` is 0.
    """
    stream = _TruncatingStream(send, limit)
    with contextlib.redirect_stdout(stream), contextlib.redirect_stderr(stream):
        yield


@contextlib.contextmanager
def suppress_warnings() -> Iterator[None]:
    """Suppress warnings, since a correct answer may overflow in an intermediate value."""
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        yield


def format_user_traceback(error: BaseException) -> str:
    """Format `error` below the last 6 distinct frames that are in the reader's code."""
    frames = [
        (frame.f_code.co_filename, line, frame.f_code.co_name)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if str(frame.f_globals.get("__name__")).partition(".")[0] not in LIBRARY_PACKAGES
        and "site-packages" not in frame.f_code.co_filename
    ]
    lines = []
    for file, line, function in list(dict.fromkeys(frames))[-6:]:
        lines.append(gettext("Line {line}, in {function}:", line=line, function=function))
        if source := linecache.getline(file, line).strip():
            lines.append(f"    {source}")
    return "\n".join([*lines, truncate_text(_format_exception(error))])


def _format_exception(error: BaseException) -> str:
    if sys.platform == "emscripten" and isinstance(error, ModuleNotFoundError):
        # Replaces Pyodide's note, which recommends a package installer that the site does not bundle.
        advice = gettext(
            "This page has NumPy, mazelib and most of Python's standard library. "
            "To use other packages, download the notebook."
        )
        return f"ModuleNotFoundError: {error}\n{textwrap.fill(advice)}"
    return "".join(traceback.format_exception_only(error)).rstrip()

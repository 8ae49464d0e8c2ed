"""A progress bar for long jobs, shown only in a terminal, an interactive notebook or a runnable cell."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

DELAY_SECONDS = 1.0

type ProgressListener = Callable[[float | None], None]
_listener: ContextVar[ProgressListener | None] = ContextVar("progress_listener", default=None)


class _NotebookStream:
    """A stream for tqdm that updates one display in place, so that it leaves no output when closed."""

    encoding = "utf-8"

    def __init__(self) -> None:
        from IPython.display import display

        self._handle = display({}, raw=True, display_id=True)

    def write(self, text: str) -> None:
        if text != "\r":
            self._handle.update({"text/plain": text.strip()} if text.strip() else {}, raw=True)

    def flush(self) -> None:
        pass


def _get_interactive_stream() -> Any:
    """Return a stream to a terminal or an interactive notebook, or None if there is neither."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if kernel := getattr(shell, "kernel", None):
        # Front ends allow stdin; tools that execute notebooks to store or test them do not.
        return _NotebookStream() if kernel.get_parent().get("content", {}).get("allow_stdin") else None
    return sys.stderr if sys.stderr.isatty() else None


@contextmanager
def redirect_progress(listener: ProgressListener) -> Iterator[None]:
    """Instead of drawing bars, pass `listener` a job's completed fraction, and None when the job ends.

    The delay counts from the start of the `with` block, so that a series of short jobs shows progress too.
    """
    show_time = time.monotonic() + DELAY_SECONDS
    with _listener.set(lambda fraction: listener(fraction) if time.monotonic() > show_time else None):
        yield


@contextmanager
def open_progress_bar(total: int, enabled: bool = True) -> Iterator[Callable[[int], None]]:
    """Yield a callback that takes the number of completed episodes. The bar appears after a delay."""
    if enabled and (listener := _listener.get()):
        try:
            yield lambda completed_count: listener(min(completed_count / max(total, 1), 1.0))
        finally:
            listener(None)
        return
    show_time, bar = time.monotonic() + DELAY_SECONDS, None

    def report_progress(completed_count: int) -> None:
        nonlocal bar, enabled
        if enabled and time.monotonic() > show_time:
            enabled = False
            if stream := _get_interactive_stream():
                from tqdm import tqdm

                options = {"unit": " episodes", "unit_scale": True, "leave": False}
                bar = tqdm(total=total, initial=completed_count, file=stream, **options)
        if bar is not None:
            bar.update(completed_count - bar.n)

    try:
        yield report_progress
    finally:
        if bar is not None:
            bar.close()

"""Turns what a cell prints and displays into a bounded number of messages of bounded size."""

import json
import time
from collections.abc import Callable
from typing import Any

import mazelib as ml
from mazelib.exercises.capture import format_cut_off_notice

MAX_TEXT_CHARS = 20_000
MAX_TABLE_ROWS, MAX_TABLE_COLUMNS, MAX_TABLE_ENTRY_CHARS = 200, 50, 200
MAX_DISPLAY_COUNT = 50
MAX_DISPLAY_CHARS = 5_000_000  # of JSON, for all of a cell's displays together
UNBUFFERED_WRITE_COUNT = 200
MIN_INTERVAL_SECONDS = 0.1  # between later writes' messages, and between progress messages
LINE_WIDTH = 79

type Output = dict[str, Any]


class CellOutputs:
    """Posts the outputs of one execution of the cell `cell_id`."""

    def __init__(self, cell_id: str, post: Callable[[dict[str, Any]], object]) -> None:
        self._cell_id, self._post = cell_id, post
        self._buffer: list[str] = []
        self._write_count = self._printed_chars = self._display_count = self._display_chars = 0
        self._next_flush_time = self._next_progress_time = 0.0
        self._is_cut_off = self._is_progress_shown = False

    def post(self, **fields: Any) -> None:
        """Post a message about the cell, after any buffered text."""
        self._flush()
        self._post({"cell": self._cell_id, **fields})

    def write(self, text: str) -> None:
        """Post printed text. `capture_output` limits its length."""
        self._buffer.append(text)
        self._write_count += 1
        self._printed_chars += len(text)
        is_at_limit = self._printed_chars >= MAX_TEXT_CHARS  # an endless loop triggers no later flush
        if (
            is_at_limit
            or self._write_count <= UNBUFFERED_WRITE_COUNT
            or time.monotonic() >= self._next_flush_time
        ):
            self._flush()

    def display(self, *values: object) -> None:
        """Show each value, as IPython's `display` does."""
        for value in values:
            for output in [] if self._is_cut_off else format_value(value):
                self._display_count += 1
                self._display_chars += len(json.dumps(output, allow_nan=False))
                if self._display_count > MAX_DISPLAY_COUNT or self._display_chars > MAX_DISPLAY_CHARS:
                    self._is_cut_off = True
                    self.post(output=_make_cut_off_notice())
                    return
                self.post(output=output)

    def report_progress(self, fraction: float | None) -> None:
        """Show the progress bar at `fraction`, or hide it if that is None."""
        if fraction is None:
            if self._is_progress_shown:
                self.post(progress=None)
            self._is_progress_shown = False
        elif time.monotonic() >= self._next_progress_time:
            self._next_progress_time = time.monotonic() + MIN_INTERVAL_SECONDS
            self._is_progress_shown = True
            self.post(progress=fraction)

    def _flush(self) -> None:
        if text := "".join(self._buffer):
            self._post({"cell": self._cell_id, "output": {"type": "stream", "text": text}})
        self._buffer.clear()
        self._next_flush_time = time.monotonic() + MIN_INTERVAL_SECONDS


def format_value(value: Any) -> list[Output]:
    """Return the outputs that show `value`."""
    if hasattr(type(value), "to_page_output"):
        return _truncate_output(value.to_page_output())
    text = repr(value)
    if type(value) in (dict, list, tuple, set) and LINE_WIDTH < len(text) <= MAX_TEXT_CHARS:
        import pprint  # deferred: the browser downloads it on first use

        text = pprint.pformat(value, width=LINE_WIDTH, sort_dicts=False)
    outputs = _truncate_output({"type": "text", "text": text})
    if isinstance(value, ml.Maze):
        return outputs + format_value(ml.figures.maze(value))
    if isinstance(value, ml.Run | ml.Sweep | ml.Audit):
        return outputs + format_value(value.plot())
    return outputs


def _truncate_output(output: Output) -> list[Output]:
    truncated = dict(output)
    if "text" in output:
        truncated["text"] = output["text"][:MAX_TEXT_CHARS]
    if "rows" in output:
        truncated["rows"] = [
            [entry[:MAX_TABLE_ENTRY_CHARS] for entry in row[:MAX_TABLE_COLUMNS]]
            for row in output["rows"][: 1 + MAX_TABLE_ROWS]
        ]
    return [output] if truncated == output else [truncated, _make_cut_off_notice()]


def _make_cut_off_notice() -> Output:
    return {"type": "stream", "text": format_cut_off_notice()}

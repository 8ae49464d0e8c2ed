"""Rate limits for the intermediate pictures of a long computation."""

import time
from collections.abc import Iterable, Iterator, Sequence

from mazelib.training import Run, Training

INITIAL_DELAY_SECONDS = 0.1  # every lab's default settings finish sooner, and so draw one picture
FRAME_INTERVAL_SECONDS = 0.07


def throttle_items[Item](items: Iterable[Item]) -> Iterator[Item]:
    """Consume `items`, yielding at most one per frame interval after the initial delay, and always the last.

    Each item should take a few milliseconds, since a computation can be cancelled only at a yield.
    """
    deadline, pending = time.perf_counter() + INITIAL_DELAY_SECONDS, []
    for item in items:
        pending = [item]
        if time.perf_counter() > deadline:
            yield pending.pop()
            deadline = time.perf_counter() + FRAME_INTERVAL_SECONDS
    yield from pending


def advance_trainings(trainings: Sequence[Training]) -> Iterator[None]:
    """Interleave `trainings` until all have finished, yielding after each chunk of steps."""
    while unfinished := [training for training in trainings if not training.finished]:
        slowest = min(unfinished, key=lambda training: training.episode / training.episodes)
        # Small chunks at first, so that every interpreted run has data in the first picture.
        slowest.advance(250 if slowest.steps_taken < 2000 and not slowest.compiled else None)
        yield


def stream_runs(*trainings: Training) -> Iterator[list[Run]]:
    """Interleave `trainings`, yielding their partial runs once per frame interval, and their final runs."""
    for _ in throttle_items(advance_trainings(trainings)):
        yield [training.result() for training in trainings]

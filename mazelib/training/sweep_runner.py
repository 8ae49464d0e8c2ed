"""Executes a sweep's runs: chunk by chunk for a lab, or on several threads."""

import itertools
import threading
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from mazelib.core.validation import Floats
from mazelib.training.session import Training
from mazelib.training.sweep_result import Sweep, list_settings

POLL_SECONDS = 0.1


class SweepRunner:
    """Repeats `training` for each seed and each setting of a grid of `shape`; by default, its own β and η."""

    def __init__(
        self,
        training: Training,
        seeds: Sequence[int],
        betas: Floats | None = None,
        etas: Floats | None = None,
        shape: tuple[int, ...] = (),
    ) -> None:
        self._training, self._seeds = training, seeds
        self._betas = np.array(training.beta) if betas is None else betas
        self._etas = np.array(training.eta) if etas is None else etas
        self._arrays = training.allocate(*shape, len(seeds))
        self._trained_methods = np.empty((*shape, len(seeds)), object)
        self._jobs = itertools.product(list_settings(self._betas, self._etas, shape), enumerate(seeds))
        self._episode_counts: dict[Training, int] = {training: 0}

    @property
    def episode_count(self) -> int:
        """The number of completed episodes, in all runs."""
        return sum(list(self._episode_counts.values()))

    def run_chunks(self, training: Training | None = None) -> Iterator[bool]:
        """Run the remaining jobs in order. After each chunk of steps, yield whether it ended a run."""
        training = training or self._training
        for (setting_index, beta, eta), (seed_index, seed) in self._jobs:
            index, previous_count = (*setting_index, seed_index), self._episode_counts.get(training, 0)
            training.restart(beta, eta, seed, tuple([array[index] for array in self._arrays]))
            self._trained_methods[index] = training.trained_method
            while not training.finished:
                training.advance(runs=self._trained_methods.size - previous_count // training.episodes)
                self._episode_counts[training] = previous_count + training.episode
                yield training.finished

    def run_threads(
        self,
        thread_count: int,
        create_training: Callable[[], Training],
        report_progress: Callable[[int], None],
    ) -> None:
        """Run all jobs. Each thread has its own `create_training()`."""
        # The interpreted loop holds the GIL, so the main thread works alone until the loop is compiled.
        for is_run_finished in self.run_chunks():
            report_progress(self.episode_count)
            if is_run_finished and self._training.compiled and thread_count > 1:
                break
        else:
            return
        from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait  # slow to import

        def run_until_cancelled(training: Training) -> None:
            for _ in self.run_chunks(training):
                if cancelled.is_set():
                    return

        cancelled, worker_count = threading.Event(), min(thread_count, self._trained_methods.size - 1)
        with ThreadPoolExecutor(thread_count) as pool:
            try:
                pending = {pool.submit(run_until_cancelled, create_training()) for _ in range(worker_count)}
                while pending:
                    done, pending = wait(pending, POLL_SECONDS, FIRST_EXCEPTION)
                    for future in done:
                        future.result()
                    report_progress(self.episode_count)
            finally:
                cancelled.set()

    def get_result(self, seed_count: int | None = None) -> Sweep:
        """Return the finished sweep, or the part with the first `seed_count` seeds once those have run."""
        training, index = (
            self._training,
            (*[slice(None)] * (self._trained_methods.ndim - 1), slice(seed_count)),
        )
        return Sweep(
            mdp=training.mdp,
            method=training.method,
            beta=self._betas,
            eta=self._etas,
            seeds=self._seeds[:seed_count],
            max_steps=training.max_steps,
            checkpoints=training.checkpoints,
            trained_methods=self._trained_methods[index],
            **{name: array[index] for name, array in self._arrays._asdict().items()},
        )

"""A resumable training run: it owns the loop's arrays, supplies random numbers and selects the backend."""

import copy
import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mazelib.core import jit
from mazelib.core.episode import TransitionTables
from mazelib.core.jit import Backend
from mazelib.core.mdp import MDP, validate_mdp
from mazelib.core.validation import (
    IN_BROWSER,
    Floats,
    Ints,
    Seed,
    require_memory,
    validate_choice,
    validate_float,
    validate_integer,
)
from mazelib.methods.base import Method, resolve_eta, resolve_theta, validate_method
from mazelib.methods.common.agent import Agent
from mazelib.methods.common.batch import STEP_FIELDS, Batch
from mazelib.training.loop import Log, LoopState, build_training_loop
from mazelib.training.run import Run
from mazelib.training.uniform_stream import UniformStream

MIN_CHUNK_STEPS, MAX_CHUNK_STEPS = 2000, 2**17  # a few milliseconds, interpreted and compiled


class RunArrays(NamedTuple):
    """The arrays that a run writes into. For a grid of runs, each has the grid's axes in front."""

    steps: Ints
    returns: Floats
    endings: Ints
    theta: Floats
    thetas: Floats


class _ListInputs(NamedTuple):
    """The loop's first arguments, with their arrays as nested lists for the Python backend."""

    tables: TransitionTables
    agent: Agent
    batch: Batch
    options: Any


class Training:
    """A run in progress. It takes the arguments of `train`; `advance` it, and read its `result`.

    The outcome does not depend on how the steps are divided among calls. With `frozen`, π is held
    fixed and θ sums the updates from 0. Without `changes`, the run is a tenth faster and its
    `changes` are empty.
    """

    def __init__(
        self,
        mdp: MDP,
        method: Method,
        beta: float = 1.0,
        eta: float | None = None,
        episodes: int = 1000,
        seed: Seed = 0,
        *,
        theta: ArrayLike | None = None,
        stop: float = 0.0,
        max_steps: int | None = None,
        snapshots: int = 0,
        frozen: bool = False,
        changes: bool = True,
        backend: Backend = "auto",
    ) -> None:
        validate_mdp(mdp)
        validate_method(method)
        self.mdp, self.method, self.episodes = mdp, method, validate_integer("episodes", episodes)
        snapshots = min(validate_integer("snapshots", snapshots), self.episodes)
        byte_count = 50 * self.episodes + 16 * (snapshots + 8) * mdp.allowed.size
        require_memory(f"training for {episodes:,} episodes", byte_count)
        self.checkpoints = np.linspace(0, episodes, snapshots and snapshots + 1).round().astype(np.int64)
        self._initial_theta: Floats | None = None  # None: each run samples its own
        if isinstance(theta, str):
            validate_choice("theta", theta, ("random",))
        else:
            self._initial_theta = resolve_theta(mdp, method, theta)
        self._initial_pi_by_beta: dict[float, Floats] = {}
        self._stop_threshold, self._frozen = validate_float("stop", stop), frozen
        self._tracks_changes = changes or self._stop_threshold > 0

        self._tables = TransitionTables.from_mdp(mdp, max_steps)
        self.max_steps = self._tables.max_steps
        has_outcomes = mdp.probability.shape[2] > 1
        self._samples_per_step = 1 + has_outcomes + (len(self._tables.start_states) > 1)
        self._base_method = method.get_estimator() if frozen else method
        update, self._options = self._base_method.build_update(mdp)
        self._build_loop = partial(build_training_loop, update, method.schedule, method.shares_start())
        self._loop = self._build_loop(mdp.n_actions, has_outcomes)
        self._compiled_loop: Callable[..., tuple[Any, ...]] | None = None
        self._is_compilable = jit.is_kernel(update)
        self._batch = Batch.allocate(method.episodes_per_update())
        self._state = LoopState()
        self.restart(beta, eta, seed)
        self.backend = backend

    def restart(
        self, beta: float, eta: float | None, seed: Seed, into: tuple[Any, ...] | None = None
    ) -> None:
        """Start a new run with other settings. A sweep passes rows from `allocate` to write `into`."""
        mdp, method = self.mdp, self.method
        self.beta = validate_float("beta", beta)
        self.eta = resolve_eta(mdp, method, self.beta, eta)
        self._stream = UniformStream(seed, needs_rng=self._initial_theta is None)
        self.trained_method = self._base_method.start_run(mdp, self.beta, self.eta)
        if self.trained_method is not self._base_method:
            _, self._options = self.trained_method.build_update(mdp)

        initial_theta = self._initial_theta
        if initial_theta is None:
            initial_theta = resolve_theta(mdp, method, self._stream.rng.standard_normal(mdp.allowed.shape))
        if self._initial_theta is None or self.beta not in self._initial_pi_by_beta:
            self._initial_pi_by_beta = {self.beta: method.behaviour(mdp, initial_theta, self.beta)}

        steps, returns, endings, theta, thetas = into or self.allocate()
        theta[:] = thetas[:1] = 0.0 if self._frozen else initial_theta
        changes = np.empty(self.episodes)
        self._log = Log(steps, returns, endings, changes, self.checkpoints, thetas, self._stop_threshold)
        pi, values = self._initial_pi_by_beta[self.beta].copy(), method.get_initial_values(mdp)
        self._agent = Agent.create(
            mdp, theta, pi, values, self.beta, self.eta, self._frozen, self._tracks_changes
        )
        self._lists: _ListInputs | None = None
        self._previous_run_steps, self._remaining_seconds = self.steps_taken, 0.0
        self._state = LoopState(checkpoint_count=1, finished=self.episodes == 0)

    def allocate(self, *grid: int) -> RunArrays:
        """Allocate the steps, returns, endings, θ and snapshots of one run, or of a `grid` of runs."""
        curve_shape, table_shape = (*grid, self.episodes), self.mdp.allowed.shape
        return RunArrays(
            steps=np.empty(curve_shape, np.int32),
            returns=np.empty(curve_shape),
            endings=np.empty(curve_shape, np.uint8),
            theta=np.empty((*grid, *table_shape)),
            thetas=np.empty((*grid, len(self.checkpoints), *table_shape)),
        )

    @property
    def backend(self) -> Backend:
        """`"auto"`, `"python"`, `"numba"` or `"wasm"`. It can be assigned between calls to `advance`."""
        return self._backend

    @backend.setter
    def backend(self, backend: Backend) -> None:
        jit.validate_backend(backend)
        if backend == "numba" and not self._is_compilable:
            raise ValueError(f"backend='numba' cannot compile {self.method!r}, which is plain Python")
        compiled_loop = jit.compile_function(self._loop) if backend == "numba" else None
        if IN_BROWSER and backend != "python":
            compiled_loop = jit.load_precompiled(*self.get_loop_call())
            compiled_loop = compiled_loop or jit.load_precompiled(*self.get_loop_call(any_shape=True))
        if backend == "wasm" and compiled_loop is None:
            raise ValueError(f"backend='wasm' has no module for {self.method!r}; use 'auto'")
        self._backend, self._compiled_loop = backend, compiled_loop

    def get_loop_call(self, any_shape: bool = False) -> tuple[Callable[..., Any], tuple[Any, ...]]:
        """Return the loop, for this MDP's shape or for `any_shape`, and arguments of the types it takes."""
        loop = self._build_loop() if any_shape else self._loop
        return loop, self._get_loop_arguments(np.zeros(0), 0)

    def _get_loop_arguments(self, samples: Floats, step_count: int) -> tuple[Any, ...]:
        inputs = self._tables, self._agent, self._batch, self._options
        return *inputs, self._log, self._state, samples, step_count

    @property
    def finished(self) -> bool:
        """Whether the last episode has ended, or the stopping rule has fired."""
        return self._state.finished

    @property
    def episode(self) -> int:
        """The number of completed episodes."""
        return self._state.episode

    @property
    def steps_taken(self) -> int:
        """The number of environment steps in this run so far."""
        return self._state.steps_taken

    @property
    def compiled(self) -> bool:
        """Whether the loop is running as machine code."""
        return self._compiled_loop is not None

    def advance(self, steps: int | None = None, *, runs: int = 1) -> None:
        """Take this many more environment steps, or by default a chunk of a few milliseconds.

        `runs` is the number of similar runs that are planned, which `backend="auto"` weighs against
        the cost of compiling.
        """
        last_step = self.steps_taken + (2**62 if steps is None else validate_integer("steps", steps))
        while self.steps_taken < last_step and not self.finished:
            if self._compiled_loop is None and self._backend == "auto" and self._is_compilable:
                seconds = self._remaining_seconds * runs
                self._compiled_loop = jit.compile_if_faster(*self.get_loop_call(), seconds)
            self._run_chunk(min(self._get_chunk_size(), last_step - self.steps_taken))
            if steps is None:
                break

    def _get_chunk_size(self) -> int:
        if not self.compiled:
            return MIN_CHUNK_STEPS
        # Unused random numbers are wasted, and each return to Python waits for the GIL, so one chunk
        # should cover the rest of the run.
        steps_taken = self.steps_taken
        total_steps = self._previous_run_steps or self.episodes * (steps_taken + 20) / (self.episode + 1)
        return int(
            min(max(1.1 * total_steps - steps_taken, steps_taken / 4, MIN_CHUNK_STEPS), MAX_CHUNK_STEPS)
        )

    def _run_chunk(self, step_count: int) -> None:
        samples = self._stream.peek(step_count * self._samples_per_step)
        used_count = self._state.batch_step_count
        max_capacity = self.max_steps * len(self._batch.endings)
        capacity = min(used_count + step_count, max_capacity)

        if self._compiled_loop is None:
            self._state = self._interpret_chunk(samples, step_count, capacity)
        else:
            if self._lists is not None:
                jit.copy_to_arrays(self._lists.agent, self._agent)
                self._batch = self._batch.reserve(len(self._lists.batch.states), 0, max_capacity)
                jit.copy_to_arrays(self._lists.batch, self._batch)
                self._lists = None
            self._batch = self._batch.reserve(capacity, used_count, max_capacity)
            self._state = LoopState(*self._compiled_loop(*self._get_loop_arguments(samples, step_count)))
        self._stream.consume(self._state.samples_used)
        if self.finished:
            self._sync_agent_state()

    def _interpret_chunk(self, samples: Floats, step_count: int, capacity: int) -> LoopState:
        if self._lists is None:
            inputs = self._tables, self._agent, self._batch, self._options
            self._lists = _ListInputs._make(map(jit.convert_to_lists, inputs))
        for name in STEP_FIELDS:
            column = getattr(self._lists.batch, name)
            column.extend([0] * (capacity - len(column)))
        start_time = time.perf_counter()
        state = LoopState(*self._loop(*self._lists, self._log, self._state, samples.tolist(), step_count))
        seconds = time.perf_counter() - start_time
        jit.record_interpreted_time(self._loop, seconds)
        # Episodes shorten as the agent learns, so later ones are estimated at half the latest duration.
        seconds_per_episode = seconds / max(state.episode - self.episode, 1)
        self._remaining_seconds = 0.5 * seconds_per_episode * (self.episodes - state.episode)
        return state

    def _sync_agent_state(self) -> None:
        """Copy the Python backend's lists into the agent's arrays, and check θ for overflow."""
        if self._lists is not None:
            jit.copy_to_arrays(self._lists.agent, self._agent)
        self._agent.raise_if_overflowed()

    def result(self) -> Run:
        """Return the run so far. It does not change when training continues."""
        self._sync_agent_state()
        log, episode_count, checkpoint_count = self._log, self.episode, self._state.checkpoint_count
        trained_method = self.trained_method
        if trained_method is not self._base_method and not self.finished:
            trained_method = copy.deepcopy(trained_method, {id(self.mdp): self.mdp})
        return Run(
            mdp=self.mdp,
            method=self.method,
            beta=self.beta,
            eta=self.eta,
            max_steps=self.max_steps,
            theta=self._agent.theta.copy(),
            values=self._agent.values.copy(),
            steps=log.steps[:episode_count].astype(np.int64),
            returns=log.returns[:episode_count],
            endings=log.endings[:episode_count],
            changes=log.changes[: episode_count * self._tracks_changes],
            checkpoints=log.checkpoints[:checkpoint_count],
            thetas=log.thetas[:checkpoint_count],
            stopped=self.finished and episode_count < self.episodes,
            trained_method=trained_method,
        )

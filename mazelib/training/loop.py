"""The training loop: sample an action, observe the transition, and call the method's update on schedule."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

from mazelib.core.episode import GOAL, RUNNING, TRUNCATED, TransitionTables, sample_categorical
from mazelib.core.jit import kernel
from mazelib.core.validation import Floats, Ints
from mazelib.methods.base import UpdateFunction, UpdateSchedule
from mazelib.methods.common.agent import Agent
from mazelib.methods.common.batch import Batch

NO_STATE = -1
ANY_SIZE = 0


class Log(NamedTuple):
    """The loop's output: four `[episode]` arrays, and θ at the checkpoints."""

    steps: Ints
    returns: Floats
    endings: Ints
    changes: Floats
    checkpoints: Ints
    """Episode counts, ascending."""
    thetas: Floats
    stop_threshold: float
    """Finish at the first update whose Σ|Δπ| is below this."""


class LoopState(NamedTuple):
    """The loop's variables, from which it can resume at any step."""

    episode: int = 0
    """The number of completed episodes."""
    batch_episode_count: int = 0
    """The number of completed episodes in the batch."""
    batch_step_count: int = 0
    state: int = NO_STATE
    """The current state, or `NO_STATE` between episodes."""
    start_state: int = 0
    """The latest episode's start state."""
    checkpoint_count: int = 0
    episode_return: float = 0.0
    discount: float = 1.0
    policy_change: float = 0.0
    """Σ|Δπ| during the current episode."""
    finished: bool = False
    steps_taken: int = 0
    """The number of steps in the whole run."""
    samples_used: int = 0
    """The number of `uniform_samples` that the latest call consumed."""


@kernel
def copy_table(source: Floats, target: Floats) -> None:
    """Copy a `[state, action]` table."""
    for s in range(len(source)):
        for a in range(len(source[s])):
            target[s][a] = source[s][a]


@functools.cache
def build_training_loop(
    update: UpdateFunction,
    schedule: UpdateSchedule,
    shared_start: bool,
    n_actions: int = ANY_SIZE,
    has_outcomes: bool = True,
) -> Callable[..., tuple[Any, ...]]:
    """Return the loop for one method. It is a closure, so that Numba compiles the arguments in as constants.

    `has_outcomes` is whether the tables' outcome axis may be longer than 1. With the defaults the loop
    takes any MDP.
    """
    every_step = schedule is UpdateSchedule.EVERY_STEP

    def run_steps(
        tables: TransitionTables,
        agent: Agent,
        batch: Batch,
        options: Any,
        log: Log,
        previous: LoopState,
        uniform_samples: Floats,
        max_step_count: int,
    ) -> tuple[Any, ...]:
        """Take up to `max_step_count` steps from `previous`, and return the fields of a `LoopState`."""
        # These assertions give the compiler the row length, so that it unrolls every loop over actions.
        if n_actions != ANY_SIZE:
            assert len(agent.theta[0]) == len(agent.pi[0]) == n_actions
            assert len(agent.score_weights[0]) == len(agent.allowed[0]) == n_actions
            assert len(tables.successor[0]) == len(tables.reward[0]) == len(tables.ending[0]) == n_actions
        if not has_outcomes:
            assert len(tables.successor[0][0]) == len(tables.reward[0][0]) == len(tables.ending[0][0]) == 1

        episode, k, t = previous.episode, previous.batch_episode_count, previous.batch_step_count
        s, start_state, checkpoint_count = previous.state, previous.start_state, previous.checkpoint_count
        episode_return, discount = previous.episode_return, previous.discount
        policy_change, finished = previous.policy_change, previous.finished
        episode_offset = batch.offsets[k]
        samples_outcome = has_outcomes and len(tables.probability[0][0]) > 1
        step_count = samples_used = 0
        while step_count < max_step_count and not finished:
            if s == NO_STATE:
                if len(tables.start_states) == 1:
                    start_state = tables.start_states[0]
                elif k == 0 or not shared_start:
                    index = sample_categorical(tables.start_probability, uniform_samples[samples_used])
                    start_state = tables.start_states[index]
                    samples_used += 1
                s = start_state

            observation = tables.observation[s]
            a = sample_categorical(agent.pi[observation], uniform_samples[samples_used])
            samples_used += 1
            outcome = 0
            if samples_outcome:
                outcome = sample_categorical(tables.probability[s][a], uniform_samples[samples_used])
                samples_used += 1
            reward, ending = tables.reward[s][a][outcome], tables.ending[s][a][outcome]
            s = tables.successor[s][a][outcome]

            batch.states[t], batch.actions[t], batch.rewards[t] = observation, a, reward
            batch.next_states[t] = tables.observation[s]
            episode_return += discount * reward
            discount *= agent.gamma
            step_count += 1
            t += 1
            if ending == RUNNING and t - episode_offset == tables.max_steps:
                ending = TRUNCATED
            if ending == RUNNING and not every_step:
                continue

            batch.offsets[k + 1], batch.endings[k], batch.episode_returns[k] = t, ending, episode_return
            is_batch_full = k + 1 == len(batch.endings)
            if is_batch_full:
                policy_change += update(agent, batch, options)
            if ending == RUNNING:
                continue

            log.steps[episode], log.returns[episode] = t - episode_offset, episode_return
            log.endings[episode], log.changes[episode] = ending, policy_change
            episode += 1
            converged = is_batch_full and ending == GOAL and policy_change < log.stop_threshold
            finished = converged or episode == len(log.steps)
            if checkpoint_count < len(log.checkpoints) and episode == log.checkpoints[checkpoint_count]:
                copy_table(agent.theta, log.thetas[checkpoint_count])
                checkpoint_count += 1
            k, t = (0, 0) if is_batch_full else (k + 1, t)
            episode_offset, s, episode_return, discount, policy_change = t, NO_STATE, 0.0, 1.0, 0.0

        state = LoopState(
            episode=episode,
            batch_episode_count=k,
            batch_step_count=t,
            state=s,
            start_state=start_state,
            checkpoint_count=checkpoint_count,
            episode_return=episode_return,
            discount=discount,
            policy_change=policy_change,
            finished=finished,
            steps_taken=previous.steps_taken + step_count,
            samples_used=samples_used,
        )
        # Numba runs Python code to return a named tuple, and crashes if Ctrl-C interrupts that code.
        return state[:]

    run_steps.__name__ = f"run_{update.__name__}_{every_step:d}{shared_start:d}{has_outcomes:d}_{n_actions}"
    return run_steps

"""Chapter 15's experiment for many seeds at once: a linear policy on routes, imitation, and then RLOO.

Many states have the same features, so policies are `[action, seed, row]`, over the distinct feature rows.
A finished response continues in an absorbing state. Its features are all 0, so its tokens need no mask:
they have no gradient, and the same probability under every policy.
"""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mazelib.core.validation import Floats, Ints
from mazelib.maze import load
from mazelib.objectives import PRESETS
from mazelib.worlds.routes import compute_route_features, list_demonstrations, make_route_task
from mazelib.worlds.tokens import TokenTask

SUPERVISED_ETA, RL_ETA = 0.5, 4.0
GROUP_SIZE, GROUP_COUNT = 8, 8


class RouteTables(NamedTuple):
    """The task as index tables. Two absorbing states follow the task's own: failed, and then passed."""

    task: TokenTask
    features: Floats
    """`[row, feature]`: the distinct rows, and a last row of 0 for the absorbing states."""
    rows: Ints
    """`[state]`: the index of the state's row in `features`."""
    successor: Ints
    """`[state, action]`: the next state."""
    demonstration_counts: Floats
    """`[action, prompt, row]`: how often the prompt's demonstration takes each action."""
    passing_tokens: tuple[Ints, Ints]
    """The `[position, response]` actions and rows of all passing responses, prompt by prompt."""
    passing_offsets: Ints
    """`[prompt]`: the index of the prompt's first passing response. Every prompt has one."""


@functools.cache
def build_route_tables() -> RouteTables:
    """Build the tables for routes of up to four tokens in the classic maze."""
    task = make_route_task(load("classic"), max_length=4)
    features, inverse = np.unique(compute_route_features(task), axis=0, return_inverse=True)
    mdp, rows, prompts = task.mdp, np.append(inverse, [len(features)] * 2), np.arange(len(task.prompts))
    successor = np.where(mdp.terminal, mdp.n_states + mdp.success, mdp.successor)[..., 0]
    absorbing_successor = np.full((2, mdp.n_actions), [[mdp.n_states], [mdp.n_states + 1]])
    token_rows = np.where(task.mask > 0, rows[task.states], len(features))  # [prompt, response, position]
    demonstrations = list_demonstrations(task)
    counts = np.zeros((mdp.n_actions, len(prompts), len(features) + 1))
    np.add.at(counts, (task.tokens[demonstrations], prompts[:, None], token_rows[prompts, demonstrations]), 1)
    passing_prompts, responses = np.nonzero(task.rewards)
    return RouteTables(
        task=task,
        features=np.pad(features, ((0, 1), (0, 0))),
        rows=rows,
        successor=np.vstack([successor, absorbing_successor]),
        demonstration_counts=counts,
        passing_tokens=(task.tokens[responses].T, token_rows[passing_prompts, responses].T),
        passing_offsets=np.searchsorted(passing_prompts, prompts),
    )


class RouteTraining:
    """One run for each of `seeds`, after its warm start. A run does not depend on the other seeds."""

    def __init__(self, seeds: Sequence[int], prompt_count: int, warm_start_steps: int, kappa: float) -> None:
        self._tables = tables = build_route_tables()
        self._rngs, self._kappa = [np.random.default_rng(seed) for seed in seeds], kappa
        permutations = np.array([rng.permutation(len(tables.task.prompts)) for rng in self._rngs])
        training_prompts, self.held_out_prompts = np.split(permutations, 2, axis=1)
        self.rl_prompts = training_prompts[:, :prompt_count]
        self._row_offsets = len(tables.features) * np.arange(len(seeds)).repeat(GROUP_COUNT * GROUP_SIZE)
        self.weights: Floats = np.zeros((len(tables.task.vocabulary), len(seeds), tables.features.shape[1]))
        """`[action, seed, feature]`: each seed's W, transposed."""
        self._update_policy()
        targets = tables.demonstration_counts[:, training_prompts].mean(axis=2)
        for _ in range(warm_start_steps):
            self._apply_gradient_step(SUPERVISED_ETA, targets)
        self._reference_log_pi = self._log_pi

    def run_update(self) -> None:
        """Take one step of RLOO, with the KL penalty subtracted from each reward."""
        indices, rewards = self._sample_responses()
        if self._kappa:
            rewards -= self._kappa * (self._log_pi - self._reference_log_pi).take(indices).sum(axis=0)
        advantages = PRESETS["RLOO"].compute_advantages(rewards.reshape(-1, GROUP_SIZE)).ravel()
        totals = np.bincount(indices.ravel(), np.concatenate([advantages] * len(indices)), self._pi.size)
        self._apply_gradient_step(RL_ETA / (GROUP_COUNT * GROUP_SIZE), totals.reshape(self._pi.shape))

    def compute_pass_rates(self) -> Floats:
        """Return `[seed, prompt]`: the exact probability that a response passes."""
        table = self._pi.transpose(0, 2, 1).copy()
        table[:, -1] = 1.0  # padding
        probabilities = table[self._tables.passing_tokens].prod(axis=0)
        return np.asarray(np.add.reduceat(probabilities, self._tables.passing_offsets).T)

    def get_policy(self, index: int) -> Floats:
        """Return the `[state, action]` policy of `seeds[index]`, in the task's states."""
        return np.asarray(self._pi[:, index].T[self._tables.rows[:-2]])

    def _sample_responses(self) -> tuple[Ints, Floats]:
        """Return each token's `[position, response]` index in the flattened policy, and the rewards."""
        task, rows, successor = self._tables.task, self._tables.rows, self._tables.successor
        shape = 1 + task.max_length, GROUP_COUNT * GROUP_SIZE  # the first row selects the prompts
        samples = np.concatenate([rng.random(shape) for rng in self._rngs], axis=1)
        choices = (samples[0, ::GROUP_SIZE] * self.rl_prompts.shape[1]).astype(int).reshape(-1, GROUP_COUNT)
        prompts = self.rl_prompts[np.arange(len(choices))[:, None], choices]
        states = (len(task.prefixes) * prompts).repeat(GROUP_SIZE)
        thresholds = self._pi.reshape(len(self._pi), -1)[:-1].cumsum(axis=0)
        indices = np.empty((task.max_length, len(states)), int)
        for position in range(task.max_length):
            columns = self._row_offsets + rows[states]
            actions = (thresholds.take(columns, axis=1) <= samples[1 + position]).sum(axis=0)
            indices[position] = actions * thresholds.shape[1] + columns
            states = successor[states, actions]
        return indices, 1.0 * (states == len(successor) - 1)

    def _apply_gradient_step(self, step_size: float, score_weights: Floats) -> None:
        """Add `step_size` · Σ weight · ∇W log π to W, for `[action, seed, row]` weights."""
        logit_gradient = score_weights - self._pi * score_weights.sum(axis=0)
        self.weights = self.weights + step_size * (logit_gradient @ self._tables.features)
        self._update_policy()

    def _update_policy(self) -> None:
        logits = self.weights @ self._tables.features.T
        logits -= logits.max(axis=0)
        exponentials = np.exp(logits)
        totals = exponentials.sum(axis=0)
        self._pi, self._log_pi = exponentials / totals, logits - np.log(totals)

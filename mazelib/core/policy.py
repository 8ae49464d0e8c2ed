"""The softmax policy, its score function, and validators for θ and π."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mazelib.core import jit
from mazelib.core.jit import kernel
from mazelib.core.mdp import MDP, validate_mdp
from mazelib.core.validation import (
    Bools,
    Floats,
    validate_array,
    validate_finite,
    validate_float,
    validate_integer,
)

INTERPRETED_SECONDS_PER_LOGIT = 4e-7


@kernel
def compute_softmax_row(theta: Floats, allowed: Bools, beta: float, pi: Floats) -> None:
    """Write π(a) = exp(β θ_a) / Σ_b exp(β θ_b), over one state's allowed actions, into `pi`."""
    actions = range(len(theta))
    max_logit = -math.inf
    for a in actions:
        if allowed[a] & (theta[a] > max_logit):
            max_logit = theta[a]
    total = 0.0
    for a in actions:
        if allowed[a]:
            # Subtracting the largest θ leaves π unchanged, and exp cannot overflow.
            exponent = beta * (theta[a] - max_logit)
            pi[a] = math.exp(exponent) if exponent < 0.0 else 1.0
            total += pi[a]
    if total > 0.0:
        for a in actions:
            pi[a] /= total


def compute_softmax_rows(theta: Floats, allowed: Bools, beta: float, pi: Floats) -> None:
    """Write the softmax of each row of `theta` into `pi`."""
    for s in range(len(theta)):
        compute_softmax_row(theta[s], allowed[s], beta, pi[s])


def write_softmax(theta: Floats, allowed: Bools, beta: float, pi: Floats) -> None:
    """Run `compute_softmax_rows` on the faster backend, without validation. `pi` must be 0 off `allowed`."""
    seconds = theta.size * INTERPRETED_SECONDS_PER_LOGIT
    if compiled := jit.compile_if_faster(compute_softmax_rows, (theta, allowed, beta, pi), seconds):
        compiled(theta, allowed, beta, pi)
    else:
        jit.record_interpreted_time(compute_softmax_rows, seconds)
        lists: list[Any] = [theta.tolist(), allowed.tolist(), beta, pi.tolist()]
        compute_softmax_rows(*lists)
        pi[:] = np.reshape(lists[-1], pi.shape)


def softmax(theta: ArrayLike, allowed: ArrayLike | None = None, beta: float = 1.0) -> Floats:
    """Return the policy π(a|s) ∝ exp(β θ[s, a]), with 0 wherever `allowed` is false.

    `theta` is one row, a `[state, action]` table or a stack of tables. A row with no allowed action,
    such as the goal's, is all 0.

    A table in the layout of Ogawa's book is accepted: without `allowed`, NaN marks a wall, and with it,
    the rows of the last states may be left out if they have no action.
    """
    beta, logits = validate_float("beta", beta), validate_array("theta", theta)
    if logits.ndim == 0 or logits.shape[-1] == 0:
        raise ValueError(f"theta must have an axis of actions, got shape {logits.shape}")
    if allowed is None:
        is_nan = np.isnan(logits)
        has_walls = logits.ndim == 2 and not is_nan.all(axis=1).any()  # a row of NaN means divergence
        mask = ~is_nan if has_walls else np.ones(logits.shape, bool)
    else:
        mask = validate_finite("allowed", allowed) != 0
        logits = _append_terminal_rows(logits, mask)
    if mask.ndim == 0 or mask.shape != logits.shape[-mask.ndim :]:
        raise ValueError(f"theta has shape {logits.shape}, but allowed has shape {mask.shape}")
    # The copies are writable and contiguous, so that the kernel has one signature.
    logit_rows = validate_finite("theta", np.where(mask, logits, 0.0)).reshape(-1, logits.shape[-1]).copy()
    mask_rows = np.broadcast_to(mask, logits.shape).reshape(logit_rows.shape).copy()

    pi = np.zeros(logit_rows.shape)
    write_softmax(logit_rows, mask_rows, beta, pi)
    return pi.reshape(logits.shape)


def score(pi: ArrayLike, state: int, action: int, beta: float = 1.0) -> Floats:
    """Return softmax's score ∇θ log π(action|state) = β (onehot(action) − π(·|state)), shaped like θ."""
    table = validate_array("pi", pi)
    if table.ndim != 2:
        raise ValueError(f"pi must be a [state, action] table, got shape {table.shape}")
    state = validate_integer("state", state, 0, len(table) - 1)
    gradient = np.zeros_like(table)
    gradient[state] -= validate_finite("pi", table[state])
    gradient[state, validate_integer("action", action, 0, table.shape[1] - 1)] += 1
    return validate_float("beta", beta) * gradient


def policy_of(mdp: MDP, theta: ArrayLike, beta: float = 1.0) -> Floats:
    """Return the softmax policy in `mdp`. Aliased states (`mdp.observation`) share one row of θ."""
    return softmax(validate_theta(mdp, theta, stack=True), mdp.allowed, beta)[..., mdp.observation, :]


def validate_theta(mdp: MDP, theta: ArrayLike, stack: bool = False) -> Floats:
    """Return a copy of `theta` with 0 where `mdp.allowed` is false, or raise `ValueError`."""
    table = _validate_table("theta", mdp, theta, stack)
    return validate_finite("theta", np.where(mdp.allowed, table, 0.0))


def validate_policy(mdp: MDP, pi: ArrayLike, stack: bool = False) -> Floats:
    """Return a copy of `pi` with 0 in the terminal states' rows, or raise `ValueError`."""
    table = _validate_table("pi", mdp, pi, stack)
    active = mdp.active
    table = validate_finite("pi", np.where(active[:, None], table, 0.0))
    for invalid, requirement in (
        (table < 0, "be at least 0"),
        ((table > 0) & ~mdp.allowed, "be 0 because allowed[{state}, {action}] is False"),
    ):
        if invalid.any():
            *_, state, action = index = np.argwhere(invalid)[0].tolist()
            requirement = requirement.format(state=state, action=action)
            raise ValueError(f"pi{index} must {requirement}, got {table[*index]:g}")
    if (invalid := abs(table.sum(axis=-1) - active) > 1e-6).any():
        index = np.argwhere(invalid)[0].tolist()
        raise ValueError(f"pi{index} must sum to 1, got {table[*index].tolist()}")
    return table


def _append_terminal_rows(table: Floats, allowed: Bools) -> Floats:
    """Pad a `[state, action]` table with rows of 0 if all that it omits are final states with no action."""
    if table.ndim == allowed.ndim == 2 and table.shape[1] == allowed.shape[1]:
        missing_count = len(allowed) - len(table)
        if missing_count > 0 and not allowed[len(table) :].any():
            return np.pad(table, ((0, missing_count), (0, 0)))
    return table


def _validate_table(name: str, mdp: MDP, value: ArrayLike, stack: bool) -> Floats:
    validate_mdp(mdp)
    table = _append_terminal_rows(validate_array(name, value), mdp.allowed)
    if (table.shape[-2:] if stack else table.shape) != mdp.allowed.shape:
        raise ValueError(f"{name} must have shape {mdp.allowed.shape} (states, actions), got {table.shape}")
    return table

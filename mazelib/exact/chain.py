"""The linear algebra under every exact answer: values and visits of an absorbing Markov chain.

With P the discounted transition matrix, values solve V = r + P V and visits solve d = start + Pᵀ d.
A trained policy can leave a cycle with probability 1e-30, which I − P rounds to zero, so a general
solver returns noise. States are therefore eliminated by the method of Grassmann, Taksar and Heyman
(GTH): the probability of leaving a state is the sum over its outgoing edges, never one minus the
probability of staying. A closed class comes out infinite by the same arithmetic.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from mazelib.core import jit
from mazelib.core.mdp import MDP
from mazelib.core.validation import IN_BROWSER, Floats, Ints
from mazelib.exact.banded_chain import BandedSystem, eliminate_banded

MAX_DENSE_STATES = 120  # above this SciPy's sparse solver is faster
MAX_LU_EPISODE_LENGTH = 1e9  # LU loses about log10(expected steps) of its 16 digits
MIN_ROUND_FRACTION = 0.04  # of the states: a round that removes fewer does not repay a pass over P


class Chain(NamedTuple):
    """A Markov chain, or a stack of chains that share `successor` and `start`."""

    successor: Ints
    """`[state, edge]`: the next state."""
    transition: Floats
    """`[…, state, edge]`: the discounted probability of taking the edge and continuing."""
    absorption: Floats
    """`[…, state]`: the probability of stopping instead, by termination or by the discount."""
    start: Floats
    """`[state]`: the initial distribution."""


class Solution(NamedTuple):
    """`[chain, state]`: the values and visits of a stack of chains."""

    values: Floats
    visits: Floats


class BoundedSolution(NamedTuple):
    """The values and visits of one chain, with estimates of their rounding errors."""

    values: Floats
    visits: Floats
    value_error: Floats
    """`[state]`: the absolute error of `values`."""
    visit_error: Any
    """The relative error of `visits`."""


def multiply_weighted(weight: Floats, amount: Floats) -> Floats:
    """A product in which 0 × ∞ is 0, so that an event of probability 0 contributes nothing."""
    with np.errstate(invalid="ignore", over="ignore"):
        return np.where((weight == 0) | (amount == 0), 0.0, weight * amount)


def build_chain(mdp: MDP, weight: Floats, discount: Any) -> Chain:
    """The chain whose `[…, state, action, outcome]` probabilities are `weight`: floats or Decimals."""
    continuation = np.where(mdp.terminal, 0, discount).reshape(mdp.n_states, -1)
    weight = weight.reshape(*weight.shape[:-2], -1)
    absorption = (weight * (1 - continuation)).sum(axis=-1) + ~mdp.active
    return Chain(mdp.successor.reshape(mdp.n_states, -1), weight * continuation, absorption, mdp.start)


def solve_chains(chains: Chain, reward: Floats) -> Solution:
    """Solve a stack of chains, where `reward[chain, state]` is the expected reward of a visit."""
    with np.errstate(all="ignore"):
        if _is_dense(chains):
            return _solve_dense(chains, reward)
        solutions = []
        for transition, absorption, rewards in zip(chains.transition, chains.absorption, reward, strict=True):
            matrix = _build_sparse_matrix(chains.successor, transition)
            if factorisation := _factorise_lu(matrix, absorption):
                lu, _ = factorisation
                solutions.append(Solution(lu.solve(rewards)[None], lu.solve(chains.start, trans="T")[None]))
            else:
                solutions.append(_eliminate_sparse(matrix, absorption, rewards, chains.start))
    return _concatenate_solutions(solutions)


def solve_with_error(chain: Chain, reward: Floats, magnitude: Floats, roundoff: float) -> BoundedSolution:
    """Solve one chain whose entries have relative error `roundoff`, and estimate the solution's error.

    `magnitude[state]` is the sum of the absolute values of the terms of `reward[state]`.
    """
    # GTH never subtracts, so each error is relative to the value of `magnitude`, and they add in quadrature.
    relative_error = 4 * roundoff * math.sqrt(len(reward))
    if _is_dense(chain):
        stack = chain._replace(
            transition=np.stack([chain.transition] * 2), absorption=np.stack([chain.absorption] * 2)
        )
        values, visits = _solve_dense(stack, np.stack([reward, magnitude]))
        return BoundedSolution(values[0], visits[0], relative_error * values[1], relative_error)

    matrix = _build_sparse_matrix(chain.successor, chain.transition)
    if not (factorisation := _factorise_lu(matrix, chain.absorption)):
        values, visits = _eliminate_sparse(matrix, chain.absorption, reward, chain.start)
        bound = abs(values)
        if not ((reward == magnitude).all() or (reward == -magnitude).all()):
            bound = _eliminate_sparse(matrix, chain.absorption, magnitude, chain.start).values
        return BoundedSolution(values[0], visits[0], relative_error * bound[0], relative_error)

    def compute_residual(V: Floats, right_side: Floats) -> tuple[Floats, Floats]:
        """r + P V − V from differences of V, which do not cancel, and the magnitude of its terms."""
        moved, stopped = chain.transition * (V[chain.successor] - V[:, None]), chain.absorption * V
        return right_side + np.einsum("se->s", moved) - stopped, np.einsum("se->s", abs(moved)) + abs(stopped)

    # One step of iterative refinement. (I − P)⁻¹ is non-negative, so it maps |residual| to an error bound.
    lu, max_length = factorisation
    values = lu.solve(reward)
    residual, term_magnitude = compute_residual(values, reward)
    correction = lu.solve(residual)
    residual, _ = compute_residual(correction, residual)
    error = lu.solve(abs(residual) + roundoff * (magnitude + term_magnitude)) + roundoff * abs(values)
    visit_error = relative_error + max_length * np.finfo(float).eps
    return BoundedSolution(values + correction, lu.solve(chain.start, trans="T"), error, visit_error)


def _is_dense(chain: Chain) -> bool:
    return len(chain.start) <= MAX_DENSE_STATES or IN_BROWSER


def _concatenate_solutions(solutions: list[Solution]) -> Solution:
    return Solution(*(np.concatenate(arrays) for arrays in zip(*solutions, strict=True)))


def _solve_dense(chains: Chain, reward: Floats) -> Solution:
    if IN_BROWSER:
        system = BandedSystem.create(*chains, reward)
        if eliminate := jit.load_precompiled(eliminate_banded, (system,)):
            eliminate(system)
            return Solution(system.values, system.visits)
    chain_count, n = reward.shape
    batch_size = max(1, 200_000 // n**2)  # chains at a time, to stay in the processor's cache
    states, solutions = np.arange(n), []
    for first in range(0, chain_count, batch_size):
        batch = slice(first, first + batch_size)
        P = np.zeros((len(reward[batch]), n, n))
        for edge in range(chains.successor.shape[1]):
            P[:, states, chains.successor[:, edge]] += chains.transition[batch, :, edge]
        solutions.append(_eliminate_dense(P, chains.absorption[batch], reward[batch], chains.start))
    return _concatenate_solutions(solutions)


def _eliminate_dense(P: Floats, absorption: Floats, reward: Floats, start: Floats) -> Solution:
    chain_count, n = absorption.shape
    # Column n holds `absorption` and row n holds `start`, so that they are updated like the states.
    table = np.zeros((chain_count, n + 1, n + 1))
    table[:, :n, :n], table[:, :n, n], table[:, n, :n] = P, absorption, start
    values, visits = np.zeros((2, chain_count, n + 1))
    values[:, :n], visits[:, n] = reward, 1.0
    holding_time = np.empty((chain_count, n))  # expected visits before reaching a state not yet eliminated
    bandwidth = np.subtract(*np.nonzero(P.any(axis=0))).max(initial=0)  # below the diagonal
    for k in range(n):
        outgoing, incoming = table[:, k, k + 1 :], table[:, k + 1 :, k]
        total = outgoing.sum(axis=1)
        holding_time[:, k] = 1 / total
        outgoing /= np.where(total > 0, total, 1.0)[:, None]
        outgoing[total == 0, -1] = 1.0  # a closed class has no successor
        values[:, k] = multiply_weighted(values[:, k], holding_time[:, k])
        values[:, k + 1 : n] += multiply_weighted(incoming[:, :-1], values[:, k, None])
        stop = min(k + 1 + bandwidth, n)  # later states have no transition to k
        table[:, k + 1 : stop, k + 1 :] += incoming[:, : stop - k - 1, None] * outgoing[:, None, :]
        table[:, n, k + 1 :] += incoming[:, -1:] * outgoing

    for k in reversed(range(n)):
        outgoing, incoming = table[:, k, k + 1 :], table[:, k + 1 :, k]
        values[:, k] += multiply_weighted(outgoing, values[:, k + 1 :]).sum(axis=1)
        visits[:, k] = multiply_weighted(
            multiply_weighted(incoming, visits[:, k + 1 :]).sum(axis=1), holding_time[:, k]
        )
    return Solution(values[:, :n], visits[:, :n])


def _build_sparse_matrix(successor: Ints, transition: Floats) -> Any:
    """P without its diagonal."""
    from scipy.sparse import csr_array

    n = len(successor)
    source = np.broadcast_to(np.arange(n)[:, None], successor.shape)
    is_edge = (transition > 0) & (successor != source)
    return csr_array((transition[is_edge], (source[is_edge], successor[is_edge])), shape=(n, n))


def _factorise_lu(matrix: Any, absorption: Floats) -> tuple[Any, float] | None:
    """The sparse LU of I − P and the largest expected episode length; None if LU is too inaccurate."""
    from scipy.sparse import diags_array
    from scipy.sparse.linalg import splu

    try:
        system = (diags_array(matrix.sum(axis=1) + absorption) - matrix).tocsc()
        lu = splu(system, permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
    except RuntimeError:  # exactly singular
        return None
    lengths = lu.solve(np.ones(len(absorption)))
    return (lu, lengths.max()) if ((lengths > 0.5) & (lengths < MAX_LU_EPISODE_LENGTH)).all() else None


def _eliminate_sparse(matrix: Any, absorption: Floats, reward: Floats, start: Floats) -> Solution:
    """Eliminate one independent set of states in each round, until the rest is small or nearly dense."""
    from scipy.sparse import diags_array

    rounds, rng = [], np.random.default_rng(0)
    while (n := len(absorption)) > MAX_DENSE_STATES:
        adjacency = (matrix + matrix.T).tocoo()
        priority = np.bincount(adjacency.row, minlength=n) + rng.random(n)  # minimum degree first
        kept = np.zeros(n, bool)
        kept[adjacency.row[priority[adjacency.row] >= priority[adjacency.col]]] = True
        kept[0] |= not kept.any()
        removed = ~kept
        if removed.mean() < MIN_ROUND_FRACTION:
            break
        outgoing, incoming = matrix[removed][:, kept], matrix[kept][:, removed]
        total = outgoing.sum(axis=1) + absorption[removed]
        outgoing.data /= np.repeat(total, np.diff(outgoing.indptr))
        outgoing.eliminate_zeros()
        partial_values = multiply_weighted(reward[removed], 1 / total)
        rounds.append((kept, outgoing, incoming, total, partial_values, start[removed]))
        matrix = matrix[kept][:, kept] + incoming @ outgoing
        matrix = (matrix - diags_array(matrix.diagonal())).tocsr()
        matrix.eliminate_zeros()
        absorption = absorption[kept] + incoming @ np.where(total > 0, absorption[removed] / total, 1.0)
        reward, start = reward[kept] + incoming @ partial_values, start[kept] + outgoing.T @ start[removed]

    if n > MAX_DENSE_STATES:
        solution = _eliminate_multifrontal(matrix, absorption, reward, start)
    else:
        solution = _eliminate_dense(matrix.toarray()[None], absorption[None], reward[None], start)
    for kept, outgoing, incoming, total, partial_values, removed_start in reversed(rounds):
        values, visits = np.empty((2, 1, len(kept)))
        values[:, kept], visits[:, kept] = solution
        values[:, ~kept] = partial_values + outgoing @ solution.values[0]
        visits[:, ~kept] = multiply_weighted(removed_start + incoming.T @ solution.visits[0], 1 / total)
        solution = Solution(values, visits)
    return solution


def _eliminate_multifrontal(matrix: Any, absorption: Floats, reward: Floats, start: Floats) -> Solution:
    """Eliminate in minimum-degree order, each state in a dense matrix over its remaining neighbours."""
    from scipy.sparse import block_array, tril, triu

    n = len(absorption)
    factorisation = _factorise_lu(
        1.0 * (matrix > 0) / n, np.ones(n)
    )  # well conditioned, with the same pattern
    assert factorisation is not None
    position = factorisation[0].perm_c.copy()
    del factorisation
    order = np.argsort(position)
    # Column n holds `absorption` and row n holds `start`.
    table = block_array([[matrix[order][:, order], absorption[order, None]], [start[None, order], None]])
    rows, columns = triu(table, 1, "csr"), tril(table, -1, "csc")
    values, visits = np.append(reward[order], 0.0), np.append(np.zeros(n), 1.0)
    pending: dict[int, list[tuple[Ints, Floats]]] = {}  # Schur complements, by their first state
    pivots = []
    for k in range(n):
        row, column = slice(*rows.indptr[k : k + 2]), slice(*columns.indptr[k : k + 2])
        targets, sources, updates = rows.indices[row], columns.indices[column], pending.pop(k, [])
        states = np.unique(np.concatenate([[k, n], targets, sources, *(indices for indices, _ in updates)]))
        if updates and len(updates[-1][0]) == len(states):
            _, front = updates.pop()
        else:
            front = np.zeros((len(states), len(states)))
        for indices, update in updates:
            local = states.searchsorted(indices)
            front[local[:, None], local] += update
        outgoing, incoming = front[0].copy(), front[:, 0].copy()
        outgoing[states.searchsorted(targets)] += rows.data[row]
        incoming[states.searchsorted(sources)] += columns.data[column]
        states, outgoing, incoming, front = states[1:], outgoing[1:], incoming[1:], front[1:, 1:]

        total = outgoing.sum()
        if total > 0:
            outgoing /= total
        else:
            outgoing[-1] = 1.0  # a closed class has no successor
        if values[k]:
            values[k] /= total
            values[states[:-1]] += multiply_weighted(incoming[:-1], values[k])
        front += incoming[:, None] * outgoing
        if len(states) > 1:
            pending.setdefault(int(states[0]), []).append((states, front))
        pivots.append((k, states, outgoing, incoming, total))

    for k, states, outgoing, incoming, total in reversed(pivots):
        values[k] += outgoing @ np.where(outgoing > 0, values[states], 0.0)
        inflow = incoming @ np.where(incoming > 0, visits[states], 0.0)
        visits[k] = inflow and inflow / total
    return Solution(values[None, position], visits[None, position])

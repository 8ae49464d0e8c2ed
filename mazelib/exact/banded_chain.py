"""The GTH elimination of `chain.py` as a kernel on banded matrices, for the browser.

There a NumPy call costs more than eliminating a small chain, and SciPy is absent. A grid's transitions lie
within one row's length of the diagonal, and eliminating the states in order creates none outside that band.
"""

import math
from typing import NamedTuple

import numpy as np

from mazelib.core.jit import kernel
from mazelib.core.validation import Floats, Ints


class BandedSystem(NamedTuple):
    """A stack of chains, with the fields of `Chain`, and the arrays that `eliminate_banded` writes."""

    successor: Ints
    transition: Floats
    absorption: Floats
    values: Floats
    """`[chain, state]`: the rewards, which become the values."""
    visits: Floats
    """`[chain, state]`: the initial distribution, which becomes the visits."""
    band: Floats
    """`[state, 2 × bandwidth + 1]`: a buffer that holds P[i, j] at `[i, bandwidth + j − i]`."""
    holding_time: Floats
    """`[state]`: a buffer for the expected visits before reaching a state that is not yet eliminated."""

    @classmethod
    def create(
        cls, successor: Ints, transition: Floats, absorption: Floats, start: Floats, reward: Floats
    ) -> BandedSystem:
        """Copy the inputs into writable, contiguous arrays, so that the kernel has one signature."""
        state_count = len(start)
        bandwidth = int(abs(successor - np.arange(state_count)[:, None]).max())
        visits = np.empty(reward.shape)
        visits[:] = start
        return cls(
            successor=successor.astype(np.uint32, order="C"),
            transition=transition.astype(float, order="C"),
            absorption=absorption.astype(float, order="C"),
            values=reward.astype(float, order="C"),
            visits=visits,
            band=np.empty((state_count, 2 * bandwidth + 1)),
            holding_time=np.empty(state_count),
        )


@kernel
def eliminate_banded(system: BandedSystem) -> None:
    """Solve each chain in place."""
    band, bandwidth = system.band, len(system.band[0]) // 2
    for c in range(len(system.values)):
        for s in range(len(band)):
            for column in range(len(band[s])):
                band[s][column] = 0.0
            for edge in range(len(system.successor[s])):
                band[s][bandwidth + system.successor[s][edge] - s] += system.transition[c][s][edge]
        _eliminate_states(band, system.absorption[c], system.values[c], system.visits[c], system.holding_time)
        _substitute_back(band, system.values[c], system.visits[c], system.holding_time)


@kernel
def _eliminate_states(
    band: Floats, absorption: Floats, values: Floats, visits: Floats, holding_time: Floats
) -> None:
    bandwidth = len(band[0]) // 2
    for k in range(len(band)):
        outgoing, offset_stop = band[k], min(bandwidth + 1, len(band) - k)
        total = absorption[k]
        for j in range(1, offset_stop):
            total += outgoing[bandwidth + j]
        if total > 0.0:
            holding_time[k], absorption[k] = 1.0 / total, absorption[k] / total
        else:  # a closed class has no successor
            holding_time[k], absorption[k] = math.inf, 1.0
        values[k] = _multiply_weighted(values[k], holding_time[k])
        for j in range(1, offset_stop):
            if outgoing[bandwidth + j] != 0.0:
                outgoing[bandwidth + j] /= total
                visits[k + j] += visits[k] * outgoing[bandwidth + j]
        for i in range(1, offset_stop):
            row = band[k + i]
            incoming = row[bandwidth - i]
            if incoming != 0.0:
                values[k + i] += incoming * values[k]
                absorption[k + i] += incoming * absorption[k]
                for j in range(1, offset_stop):
                    row[bandwidth - i + j] += incoming * outgoing[bandwidth + j]


@kernel
def _substitute_back(band: Floats, values: Floats, visits: Floats, holding_time: Floats) -> None:
    bandwidth = len(band[0]) // 2
    for k in range(len(band) - 1, -1, -1):
        for j in range(1, min(bandwidth + 1, len(band) - k)):
            values[k] += _multiply_weighted(band[k][bandwidth + j], values[k + j])
            visits[k] += _multiply_weighted(band[k + j][bandwidth - j], visits[k + j])
        visits[k] = _multiply_weighted(visits[k], holding_time[k])


@kernel
def _multiply_weighted(weight: float, amount: float) -> float:
    """Return a product in which 0 × ∞ is 0."""
    return 0.0 if weight == 0.0 or amount == 0.0 else weight * amount

"""The arrays of a sweep, with their medians and bands over seeds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mazelib.core.episode import TRUNCATED
from mazelib.core.mdp import MDP
from mazelib.core.validation import (
    Floats,
    Ints,
    validate_array,
    validate_float,
)
from mazelib.language import gettext
from mazelib.methods.base import Method
from mazelib.training.diagnostics import describe_sweep

if TYPE_CHECKING:
    from matplotlib.figure import Figure

type Setting = tuple[tuple[int, ...], float, float]


@dataclass(frozen=True, eq=False)
class Sweep:
    """Runs over a grid. Arrays begin `[beta, eta, seed]`; a β or η given as one number has no axis.

    With `vary`, every array has a first axis for the values of that option.
    """

    mdp: MDP
    method: Method
    beta: Floats
    eta: Floats
    """The η axis. With `eta=None` there is none, and this is the default: `[beta]` if it varies with β."""
    seeds: Sequence[int]
    max_steps: int
    steps: Ints
    """`[…, seed, episode]`: each row is that seed's `train(...).steps`."""
    returns: Floats
    """`[…, seed, episode]`: the discounted return G_0."""
    endings: Ints
    theta: Floats
    """`[…, seed, state, action]`: the final parameters."""
    checkpoints: Ints
    """`[snapshot]`: the number of completed episodes at each snapshot."""
    thetas: Floats
    """`[…, seed, snapshot, state, action]`: θ at the checkpoints."""
    trained_methods: NDArray[np.object_] | None = None
    """`[…, seed]`: each run's `trained_method`."""
    option: str | None = None
    """The name of the option that `vary` gave."""
    variants: tuple[Sweep, ...] = ()
    """With `vary`, the sweep for each value of `option`. Each has its own `method` and default `eta`."""

    @cached_property
    def truncated(self) -> Ints:
        """`[…, seed]`: how many episodes hit the step cap."""
        return np.asarray(np.count_nonzero(self.endings == TRUNCATED, axis=-1))

    @cached_property
    def policy(self) -> Floats:
        """`[…, seed, state, action]`: the final π."""
        return self._compute_policies(self.theta)

    @cached_property
    def policies(self) -> Floats:
        """`[…, seed, snapshot, state, action]`: π at the checkpoints."""
        return self._compute_policies(self.thetas)

    @property
    def settings(self) -> list[Setting]:
        """The grid index, β and η of each combination that was trained."""
        if self.variants:
            return [
                ((i, *index), beta, eta)
                for i, variant in enumerate(self.variants)
                for index, beta, eta in variant.settings
            ]
        return list_settings(self.beta, self.eta, self.steps.shape[:-2])

    def format_setting(self, setting: Setting) -> str:
        """Return a label for one of `settings`."""
        index, beta, eta = setting
        label = f"β = {beta:g}, η = {eta:g}"
        if self.option is None:
            return label
        value = getattr(self.variants[index[0]].method, self.option)
        return f"{self.option} = {f'#{index[0]}' if np.ndim(value) else value}, {label}"

    @cached_property
    def notes(self) -> list[str]:
        """How many runs hit the step cap, and how many did not learn."""
        if self.variants:
            return [f"{variant.method!r}: {note}" for variant in self.variants for note in variant.notes]
        return describe_sweep(self)

    def _compute_policies(self, theta: Floats) -> Floats:
        if self.variants:
            return np.stack([variant._compute_policies(theta[i]) for i, variant in enumerate(self.variants)])
        pi = np.empty_like(theta)
        for i, beta in np.ndenumerate(self.beta):
            pi[i] = self.method.policy(self.mdp, theta[i], float(beta))
        return pi

    def median(self, of: ArrayLike | None = None) -> Floats:
        """The median over seeds of `.steps`, or `of` any array that begins with the grid's axes."""
        return np.asarray(np.median(self._get_metric(of), axis=self.steps.ndim - 2))

    def band(self, of: ArrayLike | None = None, share: float = 0.8) -> tuple[Floats, Floats]:
        """The lower and upper edge of the middle `share` of the seeds, for `.steps` or `of`."""
        tail = (1 - validate_float("share", share, 0, 1)) / 2
        # "nearest", because interpolating between two seeds would turn an infinite E[T] into NaN.
        low, high = np.quantile(
            self._get_metric(of), [tail, 1 - tail], axis=self.steps.ndim - 2, method="nearest"
        )
        return low, high

    def _get_metric(self, of: ArrayLike | None) -> Floats | Ints:
        if of is None:
            return self.steps
        array, grid = validate_array("of", of), self.steps.shape[:-1]
        if array.shape[: len(grid)] != grid:
            raise ValueError(f"of must begin with the sweep's axes {grid}, but its shape is {array.shape}")
        return array

    def __repr__(self) -> str:
        if self.variants:
            return "\n".join(map(repr, self.variants))
        text = gettext(
            "Sweep({method!r}, {betas} beta × {etas} eta × {seeds:,} seeds, {episodes:,} episodes)",
            method=self.method,
            betas=self.beta.size,
            etas=len(self.settings) // self.beta.size,
            seeds=len(self.seeds),
            episodes=self.steps.shape[-1],
        )
        return "\n  ".join([text, *self.notes])

    def plot(self) -> "Figure":
        """Median learning curves with their bands, or a heat map if both β and η vary."""
        from mazelib import figures

        return figures.sweep(self)

    def _repr_png_(self) -> bytes:
        from mazelib import figures

        return figures.png(self.plot())


def list_settings(betas: Floats, etas: Floats, shape: tuple[int, ...]) -> list[Setting]:
    """Return the index, β and η of each combination in a grid of `shape`."""
    has_eta_axis = len(shape) > betas.ndim
    betas, etas = np.broadcast_arrays(betas[..., None] if has_eta_axis else betas, etas)
    return [(index, float(betas[index]), float(etas[index])) for index in np.ndindex(shape)]

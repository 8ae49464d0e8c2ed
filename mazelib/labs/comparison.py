"""The playground's experiment: several methods trained on one maze, evaluated exactly at each checkpoint."""

import bisect
import itertools
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, field

import numpy as np

from mazelib import exact
from mazelib.core.mdp import MDP
from mazelib.core.validation import Floats
from mazelib.maze import Maze
from mazelib.methods import METHODS
from mazelib.methods.common.epsilon_greedy import ValueMethod
from mazelib.training import Training

SNAPSHOT_COUNT = 20
MAX_BATCH_ENTRIES = 200_000  # policies × states², in one call of the exact solver


@dataclass
class MethodResult:
    """One method's results up to the latest checkpoint."""

    name: str
    eta: float
    policy: Floats
    """The latest π of seed 0."""
    episodes: list[int] = field(default_factory=list)
    objectives: list[list[float]] = field(default_factory=list)
    """`[checkpoint][seed]`: the exact J."""
    final_metrics: list[float] = field(default_factory=list)
    """`[seed]`: `compute_metric` of the final policies. Empty until training ends."""


class Comparison:
    """A maze's optimum, and `results` that `run_trainings` fills. `eta_factor` scales each default η."""

    def __init__(
        self,
        maze: Maze,
        method_names: list[str],
        beta: float,
        eta_factor: float,
        gamma: float,
        slip: float,
        episodes: int,
        seeds: int,
    ) -> None:
        self.maze, self.beta, self.slip, self.episodes, self.seeds = maze, beta, slip, episodes, seeds
        self.mdp = mdp = maze.mdp(gamma=gamma, slip=slip)
        self.compute_metric = exact.goal_probability if maze.holes else exact.expected_steps
        self.optimal_plan = exact.policy_iteration(mdp)
        self.optimal_objective = float(self.optimal_plan.values[maze.start])
        # Policy iteration starts from the uniform policy.
        self.uniform_objective = float(self.optimal_plan.iterates[0][maze.start])
        self.optimal_metric: float = self.compute_metric(mdp, self.optimal_plan.policy)
        self.results = []
        for name in method_names:
            method = METHODS[name]
            eta = float(f"{eta_factor * method.default_eta(mdp, beta):.3g}")
            eta = min(eta, 1.0) if isinstance(method, ValueMethod) else eta
            self.results.append(
                MethodResult(name, eta, method.policy(mdp, np.zeros(mdp.allowed.shape), beta))
            )

    def run_trainings(self) -> Iterator[object]:
        """Train in small chunks, yielding after each. Round-robin order keeps a slow method from blocking."""
        yield None
        yield from itertools.zip_longest(*map(self._train_method, self.results))

    def _train_method(self, result: MethodResult) -> Iterator[None]:
        mdp, method = self.mdp, METHODS[result.name]
        trainings = [
            Training(
                mdp,
                method,
                self.beta,
                result.eta,
                self.episodes,
                seed,
                snapshots=SNAPSHOT_COUNT,
                changes=False,
            )
            for seed in range(self.seeds)
        ]
        checkpoints = trainings[0].checkpoints.tolist()
        while (first_index := len(result.episodes)) < len(checkpoints):
            for training in trainings:
                # One chunk may pass many checkpoints, which are then evaluated together.
                while training.episode < checkpoints[max(first_index, 1)]:
                    training.advance()
                    yield
            stop_index = bisect.bisect(checkpoints, min(training.episode for training in trainings))
            thetas = [training.result().thetas[first_index:stop_index] for training in trainings]
            policies = method.policy(mdp, np.stack(thetas, axis=1), self.beta)
            objectives = yield from self._evaluate_policies(exact.objective, policies)
            result.policy = policies[-1, 0]
            result.episodes += checkpoints[first_index:stop_index]
            result.objectives += objectives.tolist()
        result.final_metrics = (
            yield from self._evaluate_policies(self.compute_metric, policies[-1])
        ).tolist()

    def _evaluate_policies(
        self, evaluate: Callable[[MDP, Floats], Floats], policies: Floats
    ) -> Generator[None, None, Floats]:
        """Return `evaluate` of a stack of policies, yielding after each batch of a few milliseconds."""
        stack, results = policies.reshape(-1, *policies.shape[-2:]), []
        batch_size = max(1, MAX_BATCH_ENTRIES // self.mdp.n_states**2)
        for first in range(0, len(stack), batch_size):
            results.append(evaluate(self.mdp, stack[first : first + batch_size]))
            yield
        return np.concatenate(results).reshape(policies.shape[:-2])

"""Detects runs that did not learn, and recommends arguments that address the cause."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from mazelib import exact
from mazelib.core.mdp import MDP
from mazelib.core.policy import policy_of
from mazelib.core.validation import Floats
from mazelib.language import gettext
from mazelib.methods import CountUpdate, Method, QLearning
from mazelib.methods.common.epsilon_greedy import ValueMethod, has_failure_terminals

if TYPE_CHECKING:
    from mazelib.training.run import Run
    from mazelib.training.sweep_result import Sweep

MIN_PROGRESS = 0.02  # a normalised score below this counts as no learning
MIN_EPISODE_COUNT = 1000  # below this, too few episodes is the likeliest cause
MAX_DISCOUNT_HORIZONS = 20  # of 1 / (1 − γ) steps in an episode; beyond it a sampled return ignores the goal


@dataclass(frozen=True)
class Diagnosis:
    """What went wrong in a run, and what to pass to `train` or `maze.mdp` instead."""

    problem: str
    arguments: dict[str, Any]

    def __str__(self) -> str:
        arguments = ", ".join(f"{name}={value!r}" for name, value in self.arguments.items())
        return gettext("{problem} Try {arguments}.", problem=self.problem, arguments=arguments)


class ProgressScale:
    """Normalises exact scores so that the uniform policy has 0 and an optimal policy has 1."""

    def __init__(self, mdp: MDP, method: Method) -> None:
        self.mdp, self.uniform_policy = mdp, policy_of(mdp, np.zeros(mdp.allowed.shape))
        # The count update ignores rewards, and discounting can round every policy's J to the same value.
        ignores_rewards = isinstance(method, CountUpdate)
        if not ignores_rewards:
            self._calibrate(mdp)
        if ignores_rewards or (self._gap is None and mdp.gamma < 1):
            self._calibrate(_replace_rewards(mdp))

    def _calibrate(self, scoring_mdp: MDP) -> None:
        self._scoring_mdp, self._gap = scoring_mdp, None
        self._uniform_score = exact.objective(scoring_mdp, self.uniform_policy)
        try:
            optimal_score = exact.objective(scoring_mdp, exact.policy_iteration(scoring_mdp).policy)
        except ValueError:  # J is unbounded, so there is no optimum to compare with
            return
        if optimal_score - self._uniform_score > 1e-9 * abs(self._uniform_score):
            self._gap = optimal_score - self._uniform_score

    @cached_property
    def uniform_episode_length(self) -> float:
        """E[T] of the uniform policy."""
        return float(exact.expected_steps(self.mdp, self.uniform_policy))

    def normalise_score(self, pi: Floats) -> Floats:
        """Return the score of a policy or a stack of policies; NaN if the uniform policy is optimal."""
        if self._gap is None:
            return np.full(pi.shape[:-2], np.nan)
        return np.asarray((exact.objective(self._scoring_mdp, pi) - self._uniform_score) / self._gap)


def _replace_rewards(mdp: MDP) -> MDP:
    """Return `mdp` with J = P(goal) if an episode can fail, and otherwise J = −E[T]."""
    rewards = 1.0 * mdp.success if has_failure_terminals(mdp) else -np.ones_like(mdp.reward)
    return mdp._replace(reward=rewards, gamma=1.0)


def _has_clearly_learned(run: "Run") -> bool:
    """Return whether an upper bound on J shows progress, which saves planning the optimal policy."""
    mdp = _replace_rewards(run.mdp) if isinstance(run.method, CountUpdate) else run.mdp
    if (mdp.reward[~mdp.terminal] > 0).any():  # otherwise only the last reward can be positive
        return False
    uniform_score, score = exact.objective(mdp, [policy_of(mdp, np.zeros(mdp.allowed.shape)), run.policy])
    min_gain = MIN_PROGRESS * (mdp.reward.max(initial=0.0) - uniform_score)
    return bool(score > uniform_score + min_gain) if math.isfinite(min_gain) else False


def diagnose_run(run: "Run") -> Diagnosis | None:
    """Return the diagnosis of a run whose policy loops or has not improved, and otherwise None."""
    episode_count, batch_size = len(run.steps), run.method.episodes_per_update()
    if episode_count == 0:
        return None
    if episode_count < batch_size:
        problem = gettext("θ never moved: one update needs {batch} episodes.", batch=batch_size)
        return Diagnosis(problem, {"episodes": max(MIN_EPISODE_COUNT, 100 * batch_size)})
    episode_length = exact.expected_steps(run.mdp, run.policy)
    if episode_length <= run.max_steps and _has_clearly_learned(run):
        return None
    scale = ProgressScale(run.mdp, run.method)
    progress = float(scale.normalise_score(run.policy))
    loops = episode_length > max(run.max_steps, 2 * scale.uniform_episode_length) and not progress > 0.99
    if loops and isinstance(run.method, ValueMethod):
        problem = gettext("The greedy policy can loop instead of finishing.")
    elif loops:
        problem = gettext("The policy has collapsed: it circles instead of finishing.")
    elif progress < MIN_PROGRESS:
        problem = gettext(
            "The run learned almost nothing: its policy scores little or no better than uniform."
        )
    else:
        return None
    is_worse = loops or progress < -MIN_PROGRESS
    return Diagnosis(problem, _recommend_arguments(run, scale.uniform_episode_length, is_worse))


def _recommend_arguments(run: "Run", uniform_episode_length: float, is_worse: bool) -> dict[str, Any]:
    mdp, method, episode_count = run.mdp, run.method, len(run.steps)
    is_value_method, has_holes = isinstance(method, ValueMethod), has_failure_terminals(mdp)
    default_eta = method.default_eta(mdp, run.beta)
    arguments: dict[str, Any] = {}
    if run.beta < 0.5 and not is_value_method:
        arguments["beta"] = 1
    if run.eta < default_eta / 2 or (is_worse and run.eta > 1.5 * default_eta):
        arguments["eta"] = float(f"{default_eta:.2g}")
    if run.truncated > episode_count / 2 and run.max_steps < mdp.step_cap and not is_worse:
        arguments["max_steps"] = mdp.step_cap
    if arguments:
        return arguments
    if has_holes and mdp.gamma == 1 and is_value_method:  # an endless safe loop ties with reaching the goal
        return {"gamma": 0.99, "episodes": max(episode_count, 5 * MIN_EPISODE_COUNT)}
    if not is_value_method and not isinstance(method, CountUpdate):
        if MAX_DISCOUNT_HORIZONS < (1 - mdp.gamma) * uniform_episode_length < math.inf:
            return {"gamma": 1 - 10.0 ** -math.ceil(math.log10(uniform_episode_length) - 1)}
        if is_worse and episode_count >= MIN_EPISODE_COUNT:
            return {"eta": float(f"{run.eta / 10:.2g}")}
    if episode_count < MIN_EPISODE_COUNT and not has_holes:
        return {"episodes": 5 * MIN_EPISODE_COUNT}
    return recommend_q_learning(run)


def recommend_q_learning(run: "Run") -> dict[str, Any]:
    """Return arguments that switch to default Q-learning, the most reliable method, or run it for longer."""
    episode_count, arguments = len(run.steps), dict[str, Any]()
    if run.method == QLearning():
        episode_count *= 5
    else:
        arguments["method"] = QLearning()
    if (episode_count := max(episode_count, 5 * MIN_EPISODE_COUNT)) > len(run.steps):
        arguments["episodes"] = episode_count
    return arguments


def describe_run(run: "Run") -> list[str]:
    """Return the notes on how a run's episodes ended."""
    notes = []
    if run.stopped:
        notes.append(gettext("The stopping rule ended training after {n:,} episodes.", n=len(run.steps)))
    if run.truncated:
        notes.append(
            gettext(
                "{hit:,} of {n:,} episodes hit the step cap of {cap:,}.",
                hit=run.truncated,
                n=len(run.steps),
                cap=run.max_steps,
            )
        )
    return notes


def describe_sweep(sweep: "Sweep") -> list[str]:
    """Return notes that count the runs that were truncated and those that did not learn."""
    notes, run_count = [], sweep.truncated.size
    if truncated_count := np.count_nonzero(sweep.truncated):
        notes.append(
            gettext(
                "{hit:,} of {runs:,} runs hit the step cap of {cap:,}.",
                hit=truncated_count,
                runs=run_count,
                cap=sweep.max_steps,
            )
        )
    progress = ProgressScale(sweep.mdp, sweep.method).normalise_score(sweep.policy)
    if failed_count := np.count_nonzero(progress < MIN_PROGRESS):
        notes.append(
            gettext(
                "{failed:,} of {runs:,} runs scored little or no better than the uniform policy. "
                "Repeat one with ml.train for advice.",
                failed=failed_count,
                runs=run_count,
            )
        )
    return notes

"""A run that does not learn is diagnosed, and following the advice makes it learn."""

import numpy as np
import pytest

import mazelib as ml
from mazelib.training import diagnostics

CLASSIC = ml.load("classic")
MAZE = ml.generate(10, 10, seed=1000)
NARROW_LAKE = ml.parse("SHHHHHH\nFFFFFFH\nHHHHHFH\nHFFFFFH\nHFHHHHH\nHFFFFFG")


class LargeStepReinforce(ml.Reinforce):
    def default_eta(self, mdp, beta=1.0):
        return 30 * super().default_eta(mdp, beta)


# maze, arguments of maze.mdp, arguments of train, the argument that the advice must change
FAILURES = {
    "discounted step cost": (MAZE, {"gamma": 0.9}, {"method": ml.RLOO()}, "gamma"),
    "discounted goal reward": (
        MAZE,
        {"step_reward": 0, "goal_reward": 1, "gamma": 0.9},
        {"method": ml.ActorCritic()},
        "gamma",
    ),
    "holes": (NARROW_LAKE, {}, {"method": ml.PPO()}, "method"),
    "holes with Sarsa": (NARROW_LAKE, {}, {"method": ml.Sarsa()}, "method"),
    "undiscounted holes": (NARROW_LAKE, {"gamma": 1, "slip": 0.01}, {"method": ml.QLearning()}, "gamma"),
    "large eta": (MAZE, {}, {"method": ml.Reinforce(), "eta": 0.001}, "eta"),
    "large default eta": (MAZE, {}, {"method": LargeStepReinforce()}, "eta"),
    "large beta and eta": (MAZE, {}, {"method": ml.RLOO(), "beta": 5, "eta": 0.001}, "eta"),
    "small eta": (MAZE, {}, {"method": ml.QLearning(), "eta": 0.001}, "eta"),
    "zero beta": (CLASSIC, {}, {"method": ml.PPO(), "beta": 0}, "beta"),
    "small max_steps": (MAZE, {}, {"method": ml.GRPO(), "max_steps": 20}, "max_steps"),
    "incomplete batch": (CLASSIC, {}, {"method": ml.RLOO(), "episodes": 7}, "episodes"),
    "few episodes": (MAZE, {"slip": 0.2}, {"method": ml.QLearning(), "episodes": 20}, "episodes"),
}


def get_uniform_policy(mdp):
    return ml.policy_of(mdp, np.zeros(mdp.allowed.shape))


@pytest.mark.slow
@pytest.mark.parametrize("name", FAILURES)
def test_following_the_advice_learns(name):
    maze, mdp_arguments, train_arguments, expected_name = FAILURES[name]
    run = ml.train(maze.mdp(**mdp_arguments), **train_arguments)
    assert f"Try {expected_name}=" in run.notes[-1] and run.notes[-1] in repr(run)

    changes = dict(run.diagnosis.arguments)
    if "gamma" in changes:
        mdp_arguments = mdp_arguments | {"gamma": changes.pop("gamma")}
    mdp = maze.mdp(**mdp_arguments)
    retry = ml.train(mdp, **train_arguments | changes)
    assert retry.diagnosis is None
    if maze.holes:
        assert ml.exact.goal_probability(mdp, retry.policy) > 0.8
    else:
        uniform_steps = ml.exact.expected_steps(mdp, get_uniform_policy(mdp))
        assert ml.exact.expected_steps(mdp, retry.policy) < 0.5 * uniform_steps


@pytest.mark.parametrize(
    "mdp",
    [
        ml.generate(1, 2).mdp(),
        CLASSIC.mdp(0, 1, 1),
        CLASSIC.mdp(1, 0, 1),
        ml.make_mdp([[0, 0]], reward=[[1, 1]], terminal=True, gamma=0.9),
    ],
    ids=["one action", "constant return", "unbounded return", "equal arms"],
)
def test_no_diagnosis_without_a_better_policy_to_compare_with(mdp):
    assert ml.train(mdp, ml.Reinforce(), eta=0, episodes=5).notes == []


def test_no_diagnosis_when_only_exploration_ends_in_holes():
    run = ml.train(NARROW_LAKE.mdp(), ml.QLearning(0.3), episodes=5000)
    assert (run.returns[-500:] == 0).mean() > 0.9 and run.notes == []


def test_diagnosis_when_discounting_rounds_every_return_to_one_value():
    assert "learned almost nothing" in ml.train(MAZE.mdp(gamma=0.1), ml.RLOO(), episodes=8).notes[-1]


def test_sweep_counts_runs_that_did_not_learn():
    sweep = ml.sweep(CLASSIC.mdp(), ml.CountUpdate(), eta=[0, 0.1], seeds=3, episodes=200)
    assert "3 of 6 runs scored little or no better" in repr(sweep)
    assert ml.sweep(CLASSIC.mdp(), ml.CountUpdate(), seeds=3, episodes=200).notes == []


@pytest.mark.parametrize("method", [ml.CountUpdate(), ml.Reinforce(), ml.QLearning()], ids=repr)
def test_upper_bound_shortcut_never_changes_a_diagnosis(monkeypatch, method):
    lake = ml.parse("SFF\nFHF\nFFG")
    mdps = [CLASSIC.mdp(), CLASSIC.mdp(0, 1, 0.9), CLASSIC.mdp(0.01, 1, 0.9), lake.mdp(slip=0.1)]
    runs = [ml.train(mdp, method, episodes=count, max_steps=200) for mdp in mdps for count in (1, 10, 100)]
    assert {diagnostics._has_clearly_learned(run) for run in runs} == {True, False}
    diagnoses = [diagnostics.diagnose_run(run) for run in runs]
    monkeypatch.setattr(diagnostics, "_has_clearly_learned", lambda run: False)
    assert diagnoses == [diagnostics.diagnose_run(run) for run in runs]

"""The library of the policy gradient course: `import mazelib as ml`.

Importing it needs NumPy alone. Numba, SciPy, matplotlib and ipywidgets load when first used.
"""

import importlib
from typing import TYPE_CHECKING, Any

from mazelib import exact, language
from mazelib.core.episode import Episode, returns, rollout, rollouts
from mazelib.core.information import cross_entropy, entropy, kl
from mazelib.core.mdp import MDP, make_mdp
from mazelib.core.policy import policy_of, score, softmax
from mazelib.exact import policy_iteration, value_iteration
from mazelib.maze import ACTIONS, Maze, generate, load, parse
from mazelib.methods import (
    GRPO,
    PPO,
    RLOO,
    ActorCritic,
    CountUpdate,
    Method,
    NaturalGradient,
    OwnMethod,
    QLearning,
    Reinforce,
    Sarsa,
    Update,
    replay,
)
from mazelib.training import Run, Sweep, Training, sample_gradients, sweep, train

if TYPE_CHECKING:
    from mazelib import exercises, figures, labs, objectives, worlds
    from mazelib.auditing import Audit, LossAudit, audit, audit_loss
    from mazelib.exercises import check
    from mazelib.gym import from_gymnasium, to_gymnasium
    from mazelib.worlds.lqr import LQR

__version__ = "0.1.0"

__all__ = [
    "ACTIONS",
    "GRPO",
    "LQR",
    "MDP",
    "PPO",
    "RLOO",
    "ActorCritic",
    "Audit",
    "CountUpdate",
    "Episode",
    "LossAudit",
    "Maze",
    "Method",
    "NaturalGradient",
    "OwnMethod",
    "QLearning",
    "Reinforce",
    "Run",
    "Sarsa",
    "Sweep",
    "Training",
    "Update",
    "audit",
    "audit_loss",
    "check",
    "cross_entropy",
    "entropy",
    "exact",
    "exercises",
    "figures",
    "from_gymnasium",
    "generate",
    "kl",
    "labs",
    "language",
    "load",
    "make_mdp",
    "objectives",
    "parse",
    "policy_iteration",
    "policy_of",
    "replay",
    "returns",
    "rollout",
    "rollouts",
    "sample_gradients",
    "score",
    "softmax",
    "sweep",
    "to_gymnasium",
    "train",
    "value_iteration",
    "worlds",
]

# Modules that load on first use, so that a lab in the browser starts sooner, and the names that they provide.
_LAZY_MODULES = {
    "auditing": ("Audit", "LossAudit", "audit", "audit_loss"),
    "exercises": ("check",),
    "figures": (),
    "gym": ("from_gymnasium", "to_gymnasium"),
    "labs": (),
    "objectives": (),
    "worlds": (),
    "worlds.lqr": ("LQR",),
}


def __getattr__(name: str) -> Any:
    for module_name, names in _LAZY_MODULES.items():
        if name == module_name or name in names:
            module = importlib.import_module(f"mazelib.{module_name}")
            return getattr(module, name) if name in names else module
    raise AttributeError(f"module 'mazelib' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})

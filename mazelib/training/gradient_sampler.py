"""Samples a gradient estimator in the training loop, at a policy that the caller changes between samples."""

from mazelib.core.mdp import MDP
from mazelib.core.policy import write_softmax
from mazelib.core.validation import Floats, Seed
from mazelib.methods.base import Method
from mazelib.training.loop import LoopState
from mazelib.training.session import Training


class GradientSampler(Training):
    """A frozen run of one batch, which restarts without reseeding."""

    def __init__(self, mdp: MDP, method: Method, seed: Seed, max_steps: int | None = None) -> None:
        episodes = method.episodes_per_update()
        super().__init__(
            mdp, method, 1.0, 1.0, episodes, seed, max_steps=max_steps, frozen=True, changes=False
        )

    def sample_gradient(self, theta: Floats) -> Floats:
        """Return the method's estimate of ∇θ J from one batch of episodes under the softmax of `theta`."""
        write_softmax(theta, self._agent.allowed, self.beta, self._agent.pi)
        self._agent.theta[:] = 0.0
        self._lists, self._state = None, LoopState()
        while not self.finished:
            self.advance()
        return self._agent.theta.copy()

"""The training loop, and its drivers: single runs, gradient sampling and sweeps."""

from mazelib.training.run import Run
from mazelib.training.session import Training
from mazelib.training.single_run import sample_gradients, train
from mazelib.training.sweep_result import Sweep
from mazelib.training.sweeps import sweep

__all__ = ["Run", "Sweep", "Training", "sample_gradients", "sweep", "train"]

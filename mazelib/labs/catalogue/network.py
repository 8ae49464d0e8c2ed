"""Chapter 10: train a network and a table with REINFORCE, on mazes where weight sharing helps or hurts."""

import itertools
from collections.abc import Iterator

import numpy as np

from mazelib import exact
from mazelib.core.mdp import MDP
from mazelib.core.policy import policy_of
from mazelib.core.validation import Floats
from mazelib.labs.controls import Choice, Slider
from mazelib.labs.lab import lab
from mazelib.labs.picture import Picture
from mazelib.labs.seeds import compute_median, mark_seeds, mark_selected_seed
from mazelib.labs.throttling import throttle_items
from mazelib.language import gettext
from mazelib.maze import generate, load
from mazelib.methods import Reinforce
from mazelib.methods.network import Network, coordinates
from mazelib.rendering import chart, colours
from mazelib.training import Training
from mazelib.training.gradient_sampler import GradientSampler

MAZES = {"open room": generate(8, 8, loops=1), "winding": generate(5, 5), "classic": load("classic")}
GAMMA, EPISODE_COUNT, MAX_STEPS = 0.95, 200, 1000
SNAPSHOT_INTERVAL = 10
CHECKPOINTS = np.arange(0, EPISODE_COUNT + 1, SNAPSHOT_INTERVAL)


def train_network(mdp: MDP, model: Network, eta: float, seed: int) -> Iterator[Floats]:
    """Yield θ before each episode of `NetworkReinforce`, with the episodes sampled by the compiled loop."""
    sampler = GradientSampler(mdp, Reinforce(), seed, MAX_STEPS)
    while True:
        theta = model.logits()
        yield theta
        model.w += eta * model.backward(sampler.sample_gradient(theta))


@lab(
    "Table against network",
    maze=Choice("Maze", list(MAZES)),
    hidden=Slider("Hidden units", 1, 64, 16),
    eta=Slider("Network's step size η", 0.001, 10, 0.1, step=0.1, log=True),
    table_eta=Slider("Table's step size η", 0.01, 100, 3.16, step=0.1, log=True),
    seed=Slider("Seed", 0, 99, 0),
    seeds=Slider("Number of seeds", 1, 20, 1),
)
def network(maze: str, hidden: int, eta: float, table_eta: float, seed: int, seeds: int) -> Iterator[Picture]:
    selected_maze = MAZES[maze]
    mdp, optimal_objective = selected_maze.mdp(0, 1, GAMMA), GAMMA ** (len(selected_maze.shortest_path()) - 2)
    features = coordinates(selected_maze)
    table_training = Training(
        mdp,
        Reinforce(),
        1.0,
        table_eta,
        EPISODE_COUNT,
        max_steps=MAX_STEPS,
        snapshots=len(CHECKPOINTS) - 1,
        changes=False,
    )
    objectives: dict[int, Floats] = {}  # by seed: J as [method, checkpoint]

    def train_seed(run_seed: int) -> Iterator[Floats]:
        """Train both methods, yielding θ as `[method, checkpoint, state, action]` at each checkpoint."""
        thetas = table_training.allocate(2).thetas
        arrays = table_training.allocate()._replace(thetas=thetas[1])
        table_training.restart(1.0, table_eta, run_seed, arrays)
        network_thetas = train_network(mdp, Network(features, hidden, run_seed), eta, run_seed)
        for index, theta in enumerate(
            itertools.islice(network_thetas, 0, EPISODE_COUNT + 1, SNAPSHOT_INTERVAL)
        ):
            thetas[0, index] = theta
            while table_training.episode < CHECKPOINTS[index]:
                table_training.advance(runs=seeds)
            yield thetas[:, : index + 1]

    def train_seeds() -> Iterator[Floats]:
        """Train the selected seed first, and fill `objectives`. Yield the selected seed's θ so far."""
        for run_seed in range(seed, seed + seeds):
            for thetas in train_seed(run_seed):
                if run_seed == seed:
                    selected_thetas = thetas
                yield selected_thetas
            objectives[run_seed] = exact.objective(mdp, policy_of(mdp, thetas))
        yield selected_thetas

    styles = (gettext("network"), colours.BLUE, [1, 0]), (gettext("table"), colours.GREEN, [6, 3])
    for selected_thetas in throttle_items(train_seeds()):
        J = objectives[seed] if seed in objectives else exact.objective(mdp, policy_of(mdp, selected_thetas))
        seed_objectives = np.reshape(list(objectives.values()), (-1, 2, len(CHECKPOINTS)))
        layers = []
        for index, (label, colour, dash) in enumerate(styles):
            layers += [
                *mark_seeds(CHECKPOINTS, seed_objectives[:, index], label, colour, strokeDash=dash),
                mark_selected_seed(CHECKPOINTS[: J.shape[1]], J[index], label, colour),
            ]
        curve_panel = chart.plot_layers(
            gettext("Learning curves"),
            chart.Axis(gettext("episode"), (0, EPISODE_COUNT)),
            chart.Axis(gettext("exact J"), (0, 1.05 * optimal_objective)),
            *layers,
            chart.mark_line(
                [0, EPISODE_COUNT],
                optimal_objective,
                gettext("shortest path"),
                colours.EXACT,
                strokeDash=[2, 3],
            ),
        )
        summary = gettext(
            "The network ({weights} weights) has reached J = {shared:.2f}, and the table ({entries} "
            "entries) {table:.2f}. The shortest path earns {best:.2f}.",
            weights=Network(features, hidden).w.size,
            shared=J[0, -1],
            entries=int(mdp.allowed.sum()),
            table=J[1, -1],
            best=optimal_objective,
        )
        if len(seed_objectives) > 1:
            medians = compute_median(seed_objectives[..., -1])
            summary += " " + gettext(
                "Over {seeds} seeds the network's median is {shared:.2f}, and the table's {table:.2f}.",
                seeds=len(seed_objectives),
                shared=medians[0],
                table=medians[1],
            )
        pi = policy_of(mdp, selected_thetas[0, -1])
        yield Picture(
            [chart.plot_maze(gettext("The network's policy π"), selected_maze, pi), curve_panel], summary
        )

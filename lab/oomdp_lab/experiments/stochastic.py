"""The experiments on stochastic worlds, from chapter 6 of Diuk's dissertation."""

from functools import partial
from random import Random
from statistics import fmean

import numpy as np

from oomdp import Model, Obj, State
from oomdp.kool import KwikLR, PartitionLearner
from oomdp.kool.partition import Partition, partition
from oomdp.worlds import Maze, MountainClimber, StochasticTaxi, World
from oomdp.worlds.slippery import slips
from oomdp_agents import Valuation, ValueIteration, episode
from oomdp_lab.experiments.spec import Arm, Experiment, Trial
from oomdp_lab.small_worlds import kool, new_agent

_MAZE_STEPS = 10_000
# KWIK-LR's threshold is set so that its error is like the partition learner's.
_KWIK_LR_THRESHOLD = 0.024
_PARTITION_SAMPLES = 50


def expected(world: World, model: Model, starts: list[State]) -> tuple[float, float]:
    """The exact expected length and undiscounted return of the model's greedy policy.

    An episode starts from one of `starts`, each as likely. The policy has no optimism.
    """
    planner = ValueIteration(Valuation(world.r_max, discount=world.discount))
    policy: dict[State, int] = {}
    index_of = {state: i for i, state in enumerate(starts)}
    # Build the Markov chain of the policy. `states` grows as the loop reaches new ones.
    states, rewards, edges = list(starts), [], []
    for i, state in enumerate(states):
        if state not in policy:
            policy = planner.policy(model, state) | policy
        outcomes = world.outcomes(state, policy[state])
        rewards.append(sum(o.probability * o.reward for o in outcomes))
        for o in outcomes:
            if not o.ended:
                if index_of.setdefault(o.state, len(states)) == len(states):
                    states.append(o.state)
                edges.append((i, index_of[o.state], o.probability))
    sources, targets, probabilities = (np.array(column) for column in zip(*edges))
    # Propagate the distribution over states, step by step, up to the episode's limit.
    occupancy, visits = np.zeros(len(states)), np.zeros(len(states))
    occupancy[: len(starts)] = 1 / len(starts)
    for _ in range(world.max_steps):
        visits += occupancy
        occupancy = np.bincount(targets, occupancy[sources] * probabilities, len(states)).astype(
            float
        )
    return float(visits.sum()), float(visits @ np.array(rewards))


def _learn(world: World, model: Model, episodes: int, seed: int) -> list[float]:
    """Train the model, and return the length of each episode in steps."""
    rng = Random(seed)
    agent = new_agent(model, world, rng, frozen=False)
    return [len(list(episode(world, agent, rng.getrandbits(32)))) for _ in range(episodes)]


def taxi(seed: int) -> Trial:
    """The expected episode length of KOOL's policy, after 10 episodes of training."""
    world = StochasticTaxi()
    model = kool(world)
    curve = _learn(world, model, 10, seed)
    return Trial(
        expected(world, model, world.starts)[0], {"steps of learning": sum(curve)}, {"steps": curve}
    )


def climber(d: int, seed: int) -> Trial:
    """The expected return of KOOL's policy after 15 episodes, choosing `d` terms at a time."""
    world = MountainClimber()
    model = kool(world, d)
    curve = _learn(world, model, 15, seed)
    steps, value = expected(world, model, [world.start()])
    return Trial(value, {"steps to the top": steps}, {"steps": curve})


def maze(learner: str, seed: int) -> Trial:
    """How often a KWIK learner of outcome probabilities says "unknown" during a random walk.

    The conditions are given. The learner sees a sample only after it has said "unknown".
    """
    world, rng = Maze(), Random(seed)
    learners = [
        KwikLR(list(slips(a)), _KWIK_LR_THRESHOLD)
        if learner == "kwik-lr"
        else PartitionLearner(_PARTITION_SAMPLES)
        for a in range(4)
    ]

    def classes(walker: Obj, action: int) -> dict[object, frozenset[object]]:
        """For each place that the walker may reach, the moves that would lead there."""
        return dict(partition(slips(action), lambda step: world.walls.move(walker, step)))

    unknown, errors = 0, []
    state, _ = world.reset(seed=seed)
    for _ in range(_MAZE_STEPS):
        action = rng.randrange(4)
        found = classes(state.all("walker")[0], action)
        parts: Partition = tuple(found.values())
        state, _, ended, truncated, _ = world.step(action)
        if (predicted := learners[action].predict(parts)) is None:
            unknown += 1
            learners[action].learn(parts, found[state.all("walker")[0]])
        else:
            true = (sum(p for step, p in slips(action).items() if step in part) for part in parts)
            errors.append(sum(abs(p - q) for p, q in zip(predicted, true)) / 2)
        if ended or truncated:
            state, _ = world.reset()
    return Trial(unknown, {"error": fmean(errors)})


EXPERIMENTS = (
    Experiment(
        "stochastic-taxi",
        "exact expected steps of the greedy policy after 10 episodes",
        {"kool": Arm(taxi, 20, 67.1)},
        "The optimum is 17.05. The paper's figure is the steps that it took while learning.",
    ),
    Experiment(
        "mountain-climber",
        "exact expected return of the greedy policy after 15 episodes",
        {
            name: Arm(partial(climber, d), 20)
            for name, d in (("kool", 3), ("kool-d2", 2), ("kool-d1", 1))
        },
        "The optimum is -40.59. kool looks at D = 3 terms at a time, and the others at 2 and 1.",
    ),
    Experiment(
        "maze",
        f'times that the learner says "unknown" in {_MAZE_STEPS:,} random steps',
        {name: Arm(partial(maze, name), 20) for name in ("kwik-lr", "partition")},
        "The error is the mean total variation between a prediction and the truth.",
    ),
)

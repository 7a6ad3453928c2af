"""Taxi and Goldmine, by the protocol of the dissertation's section 3.1.1."""

from collections.abc import Callable
from functools import partial
from random import Random
from typing import cast

from oomdp import Model, State
from oomdp.core.model import Learned
from oomdp.worlds import WORLDS, Goldmine, Taxi, World
from oomdp_agents import episode
from oomdp_lab.experiments.spec import Arm, Experiment, Trial
from oomdp_lab.small_worlds import new_agent, recipe

_MAX_STEPS = 2_000_000


def steps_until(world: World, model: Learned, seed: int, passes: Callable[[Random], bool]) -> Trial:
    """The steps of training until `passes`, which is asked after each episode, returns True."""
    rng, steps = Random(seed), 0
    agent = new_agent(model, world, rng, frozen=False)
    while steps < _MAX_STEPS:
        steps += sum(1 for _ in episode(world, agent, rng.getrandbits(32)))
        if passes(Random(steps)):
            return Trial(steps)
    raise RuntimeError(f"not learned within {_MAX_STEPS:,} steps")


def shortest(world: World, start: State) -> int:
    """The fewest steps that end an episode of a deterministic world, by breadth-first search."""
    frontier, seen, steps = {start}, {start}, 1
    while True:
        outcomes = [
            world.outcomes(s, a)[0] for s in frontier for a in range(world.domain.action_count)
        ]
        if any(outcome.ended for outcome in outcomes):
            return steps
        frontier = {outcome.state for outcome in outcomes} - seen
        seen |= frontier
        steps += 1


def ends_within(
    world: World, model: Learned, start: State, steps: int, rng: Random, optimistic: bool
) -> bool:
    """Whether the model's policy, with no learning, ends the episode from `start` in `steps`."""
    agent = new_agent(model, world, rng, frozen=True, optimistic=optimistic)
    return any(t.ended for t, _ in episode(world, agent, options={"state": start, "frames": steps}))


def taxi(name: str, agent: str, seed: int) -> Trial:
    """The steps of training until the policy is optimal from each of the world's probe states."""
    world = cast(Taxi, WORLDS[name]())
    model = recipe(agent).model(world)
    optimal_steps = {start: shortest(world, start) for start in world.probes}

    def optimal(rng: Random) -> bool:
        # The probes are played by the agent's own policy, including its optimism.
        return all(
            ends_within(world, model, start, steps, rng, optimistic=True)
            for start, steps in optimal_steps.items()
        )

    return steps_until(world, model, seed, optimal)


def goldmine(miners: int, gold: int, seed: int) -> Trial:
    """The steps of training until six probe episodes end with every prediction right."""
    world = Goldmine(miners, gold)
    model = cast(Model, recipe("doormax").model(world))

    def ends_as_predicted(probe: int, rng: Random) -> bool:
        for step, _ in episode(world, new_agent(model, world, rng, frozen=True), probe):
            if model.predict(step.state, step.action) != world.outcomes(step.state, step.action):
                return False
        return step.ended

    return steps_until(
        world, model, seed, lambda rng: all(ends_as_predicted(p, rng) for p in range(6))
    )


def _taxi_arms(name: str, rows: dict[str, tuple[int, float | None]]) -> dict[str, Arm]:
    return {agent: Arm(partial(taxi, name, agent), *row) for agent, row in rows.items()}


_TAXI_MEASURE = "steps until the policy is optimal on six probes"
# For each agent: how many seeds to run, and the dissertation's result in steps.
_TAXI_5X5: dict[str, tuple[int, float | None]] = {
    "q-learning": (20, 106_859),
    "q-optimistic": (20, 29_350),
    "rmax": (20, 4_151),
    "factored-rmax": (20, 1_676),
    "maxq": (100, 6_298),
    "dshp": (100, 329),
    "doormax": (100, 529),
    "occam": (100, None),
}
_TAXI_10X10: dict[str, tuple[int, float | None]] = {
    "factored-rmax": (20, 19_866),
    "doormax": (100, 821),
}
EXPERIMENTS = (
    Experiment("taxi", _TAXI_MEASURE, _taxi_arms("taxi", _TAXI_5X5)),
    Experiment("taxi-10x10", _TAXI_MEASURE, _taxi_arms("taxi-10x10", _TAXI_10X10)),
    Experiment(
        "goldmine",
        "steps until six probes are mined out with every action known and predicted rightly",
        {
            "doormax": Arm(partial(goldmine, 2, 3), 20),
            "doormax-4x6": Arm(partial(goldmine, 4, 6), 20),
            "doormax-8x12": Arm(partial(goldmine, 8, 12), 20),
        },
        "doormax has 2 miners and 3 pieces of gold, as in the dissertation; 4x6 has 4 and 6.",
    ),
)

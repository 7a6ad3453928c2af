"""Wolfe and Barto's experiments on MDP homomorphisms: a series of tasks that share one output."""

from functools import partial
from random import Random
from statistics import fmean
from typing import cast

from oomdp.abstraction import CmpTree
from oomdp.abstraction.tree_model import TreeModel
from oomdp.worlds import WORLDS
from oomdp.worlds.goal_world import GoalWorld
from oomdp_agents import episode
from oomdp_lab.experiments.spec import Arm, Axis, Experiment, Trial
from oomdp_lab.small_worlds import new_agent, recipe


def tasks_in_a_row(
    name: str, tasks: int, steps: int, smallest: int, agent: str, seed: int
) -> Trial:
    """The number of abstract states after training on `tasks` goals, for `steps` steps each.

    `cmp-tree` keeps its tree and is told each task's goal. `utree` starts each task afresh.
    `smallest` is the number of states in the minimal abstraction.
    """
    world = cast(GoalWorld, WORLDS[name]())
    rng = Random(seed)
    rewards: list[float] = []
    sizes: list[float] = []
    model: TreeModel | None = None
    # Drawn first, so that both agents of a seed meet the same tasks.
    for goal in rng.choices(world.goals, k=tasks):
        world.aim(goal)
        if isinstance(model, CmpTree):
            model.retask(world.judge)
        else:
            model = cast(TreeModel, recipe(agent).model(world))
        learner = new_agent(model, world, rng, frozen=False)
        end = len(rewards) + steps
        world.reset(seed=rng.getrandbits(32))
        while len(rewards) < end:
            for transition, _ in episode(world, learner, options={"frames": end - len(rewards)}):
                rewards.append(transition.reward)
                if len(rewards) % world.stage == 0:
                    sizes.append(model.size)
    # The curves have one point for each stage, which is `world.stage` steps.
    curve = [fmean(rewards[i : i + world.stage]) for i in range(0, len(rewards), world.stage)]
    stages_per_task = steps // world.stage
    later_tasks = curve[stages_per_task * (tasks // 2) :]
    extras = {"minimal": float(sizes[-1] == smallest)}
    if agent == "cmp-tree" and sizes[-1] == smallest:
        not_minimal = [stage for stage, size in enumerate(sizes, 1) if size != smallest]
        extras["steps to it"] = (max(not_minimal, default=0) + 1.0) * world.stage
    extras["reward, first stage"] = fmean(later_tasks[::stages_per_task])
    extras["last stage"] = fmean(later_tasks[stages_per_task - 1 :: stages_per_task])
    return Trial(sizes[-1], extras, curves={"reward a step": curve, "abstract states": sizes})


def _experiment(name: str, tasks: int, steps: int, stage: int, smallest: int) -> Experiment:
    trial = partial(tasks_in_a_row, name, tasks, steps, smallest)
    return Experiment(
        name,
        f"abstract states after {tasks} tasks of {steps:,} steps",
        {
            "cmp-tree": Arm(partial(trial, "cmp-tree"), 20, smallest),
            "utree": Arm(partial(trial, "utree"), 20),
        },
        f'"minimal" is the share of runs that end with {smallest} states. Rewards are a step, '
        f"in the first and last {stage:,} steps of tasks {tasks // 2 + 1} to {tasks}.",
        Axis("steps (a line marks each new task)", stage, steps),
    )


EXPERIMENTS = (
    _experiment("counter", 10, 5_000, 500, 16),
    _experiment("blocks-world", 5, 15_000, 3_000, 60),
)

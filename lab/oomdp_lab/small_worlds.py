"""The agents of the small worlds, with the settings that the papers give them."""

from collections.abc import Callable
from random import Random
from typing import NamedTuple, cast

from oomdp import Doormax, InputError, Kool, Model, Occam
from oomdp.abstraction import CmpTree, UTree
from oomdp.abstraction.tree_model import Schedule
from oomdp.core.errors import unknown_name
from oomdp.core.model import Learned
from oomdp.core.transition import Vector
from oomdp.learners.factors import Factors
from oomdp.learners.tabular import Factored, Flat
from oomdp.worlds import Counter, Taxi, World
from oomdp.worlds.goal_world import GoalWorld
from oomdp_agents import Agent, KwikRmax, Valuation, ValueIteration
from oomdp_agents.agent import ModelFree
from oomdp_agents.hierarchy import Dshp
from oomdp_agents.lifting import Lifted
from oomdp_agents.maxq import MaxqValues
from oomdp_agents.q_learning import QTable

# With several controlled objects the state space is vast, so each plans over this many states.
_STATES_A_SUBJECT = 40


class Recipe(NamedTuple):
    """The factory of an agent's model or value table, and its default budget in steps."""

    model: Callable[[World], Learned]
    steps: int


def _factors(world: World) -> Factors:
    if world.factors is None:
        raise InputError("this agent needs a world of state variables: taxi or taxi-10x10")
    return world.factors


def _stops(world: World) -> list[Vector]:
    if not isinstance(world, Taxi):
        raise InputError("this agent is built on Taxi's task hierarchy: use taxi or taxi-10x10")
    return world.stops


def kool(world: World, d: int = 3) -> Kool:
    """Create a KOOL model in which an effect may depend on at most `d` terms."""
    return Kool(world.domain, d, world.samples_to_know, world.judge if world.gives_reward else None)


def _goal_world(world: World) -> GoalWorld:
    if not isinstance(world, GoalWorld):
        raise InputError("this agent needs a world with an output: counter or blocks-world")
    return world


def _cmp_tree(any_world: World) -> CmpTree:
    world = _goal_world(any_world)
    return CmpTree(world.domain, world.features, lambda s: world.y(s.state), Schedule(world.stage))


def _utree(any_world: World) -> UTree:
    world = _goal_world(any_world)
    # With fewer samples before a test, leaves split by chance. A leaf keeps a whole task's samples,
    # because with 250 a reward as rare as Blocks World's would hardly ever pass the test.
    schedule = Schedule(world.stage, 2 if isinstance(world, Counter) else 1, c=15_000, enough=100)
    return UTree(world.domain, world.features, world.discount, schedule)


AGENTS = {
    # Without optimism, values start at the return of wandering for ever.
    "q-learning": Recipe(lambda w: QTable(w.domain, _factors(w), 0.1, 0.6, -20.0), 400_000),
    "q-optimistic": Recipe(lambda w: QTable(w.domain, _factors(w), 1.0, 0.0, 0.0), 100_000),
    "rmax": Recipe(lambda w: Flat(w.domain, w.factors), 10_000),
    "factored-rmax": Recipe(lambda w: Factored(w.domain, _factors(w)), 10_000),
    "maxq": Recipe(lambda w: MaxqValues(w.domain, _factors(w), _stops(w)), 20_000),
    "dshp": Recipe(lambda w: Dshp(w.domain, _factors(w), _stops(w)), 3_000),
    "doormax": Recipe(lambda w: Doormax(w.domain), 3_000),
    "occam": Recipe(lambda w: Occam(w.domain), 1_000),
    "kool": Recipe(kool, 5_000),
    "cmp-tree": Recipe(_cmp_tree, 75_000),
    "utree": Recipe(_utree, 15_000),
}


def recipe(agent: str) -> Recipe:
    """Return the recipe of the named agent. Raise InputError if there is none."""
    if agent not in AGENTS:
        raise unknown_name("agent", agent, AGENTS)
    return AGENTS[agent]


def default_agent(world: World) -> str:
    """Return the name of the agent that `train` uses in `world` unless it is told another."""
    if isinstance(world, GoalWorld):
        return "cmp-tree"
    return "kool" if world.stochastic else "doormax"


def new_agent(
    model: Learned, world: World, rng: Random, *, frozen: bool, optimistic: bool | None = None
) -> Agent:
    """Create the agent for `model`: a model-free one, or KWIK-Rmax with value iteration."""
    if isinstance(model, ModelFree):
        return model.agent(rng, frozen=frozen)
    valuation = Valuation(world.r_max, discount=world.discount)
    many = world.domain.subjects > 1
    exact = ValueIteration(valuation, _STATES_A_SUBJECT if many else world.max_states)
    return KwikRmax(cast(Model, model), Lifted(exact), rng, frozen=frozen, optimistic=optimistic)

"""Planning in an abstraction, and lifting the policy to the real world."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import lru_cache
from random import Random

from oomdp import Model, State
from oomdp.abstraction.tree_model import TreeModel
from oomdp_agents.planner import Plan, Step
from oomdp_agents.valuation import best
from oomdp_agents.value_iteration import ValueIteration

# In training, an action that has been taken this often in one state and episode counts as a loop.
_MAX_REPEATS = 3


@dataclass(frozen=True)
class Lifted:
    """Solves a tree's abstract model once a stage, and in s takes the best action for f(s).

    Actions that the tree does not tell apart tie, so one of them is drawn at random. The only
    other exploration is that an optimistic planner acts at random where its policy loops.

    A model that is not a tree is passed to `planner` as it is.
    """

    planner: ValueIteration

    def plan(self, model: Model, state: State, rng: Random, *, optimistic: bool) -> Plan:
        if not isinstance(model, TreeModel):
            return self.planner.plan(model, state, rng, optimistic=optimistic)
        q = _value_cache(model.image, self.planner)
        abstract_state = model.abstract(state)
        if abstract_state not in q:
            q.update(self.planner.values(model, [abstract_state, *model.image.states]))
        action = best(dict(enumerate(q[abstract_state])), rng)
        if optimistic and model.taken[state, action] >= _MAX_REPEATS:
            action = rng.randrange(model.domain.action_count)
        return Plan((Step(action),))


@lru_cache(maxsize=4)
def _value_cache(image: Hashable, planner: ValueIteration) -> dict[State, list[float]]:
    """The Q-values found so far for an image. They outlive an agent, which lasts one episode."""
    return {}

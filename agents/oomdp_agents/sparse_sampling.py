"""Sparse sampling (Kearns, Mansour and Ng; Diuk, 2.3.2)."""

from dataclasses import dataclass
from functools import cache
from random import Random

from oomdp import Model, State
from oomdp_agents.planner import Plan, Step
from oomdp_agents.valuation import Valuation, best, draw


@dataclass(frozen=True)
class SparseSampling:
    """Looks `depth` actions ahead, drawing `width` outcomes of each.

    A state met again at the same depth is valued once, so small worlds can afford a deep tree.
    """

    valuation: Valuation = Valuation()  # noqa: RUF009 (frozen)
    depth: int = 20
    width: int = 4

    def plan(self, model: Model, state: State, rng: Random, *, optimistic: bool) -> Plan:
        valuation, actions = self.valuation, range(model.domain.action_count)

        def q(state: State, action: int, depth: int) -> float:
            outcomes = valuation.outcomes(model, state, action, optimistic)
            if outcomes is None:
                return valuation.unknown(optimistic)
            width = self.width if len(outcomes) > 1 else 1
            total = 0.0
            for _ in range(width):
                outcome = draw(outcomes, rng)
                sampled_return, discount = valuation.step(outcome)
                if discount:
                    sampled_return += discount * value(outcome.state, depth - 1)
                total += sampled_return
            return total / width

        @cache
        def value(state: State, depth: int) -> float:
            return max(q(state, action, depth) for action in actions) if depth else 0.0

        return Plan((Step(best({a: q(state, a, self.depth) for a in actions}, rng)),))

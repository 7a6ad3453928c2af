"""UCT (Kocsis and Szepesvári): Monte Carlo tree search with upper confidence bounds."""

from dataclasses import dataclass
from math import log, sqrt
from random import Random

from oomdp import Model, State
from oomdp_agents.planner import Plan, Step
from oomdp_agents.valuation import Valuation, best, draw


@dataclass(frozen=True)
class Uct:
    """Runs `simulations` of at most `depth` actions. `exploration` is in units of reward.

    Every state visited joins the tree, which is shared by all paths to the same state and depth.
    """

    valuation: Valuation = Valuation()  # noqa: RUF009 (frozen)
    simulations: int = 500
    depth: int = 20
    exploration: float = 5.0

    def plan(self, model: Model, state: State, rng: Random, *, optimistic: bool) -> Plan:
        valuation, count = self.valuation, model.domain.action_count
        # For each state and remaining depth: each action's visit count and mean return.
        tree: dict[tuple[State, int], tuple[list[int], list[float]]] = {}

        def simulate(state: State, depth: int) -> float:
            visits, means = tree.setdefault((state, depth), ([0] * count, [0.0] * count))
            if untried := [action for action, n in enumerate(visits) if not n]:
                action = rng.choice(untried)
            else:
                bonus = self.exploration * sqrt(log(sum(visits)))
                action = max(range(count), key=lambda a: means[a] + bonus / sqrt(visits[a]))
            outcomes = valuation.outcomes(model, state, action, optimistic)
            if outcomes is None:
                value = valuation.unknown(optimistic)
            else:
                outcome = draw(outcomes, rng)
                value, discount = valuation.step(outcome)
                if discount and depth > 1:
                    value += discount * simulate(outcome.state, depth - 1)
            visits[action] += 1
            means[action] += (value - means[action]) / visits[action]
            return value

        for _ in range(max(self.simulations, count)):
            simulate(state, self.depth)
        _, root_means = tree[state, self.depth]
        return Plan((Step(best(dict(enumerate(root_means)), rng)),))

"""What the discounted planners share: the value of an outcome, and of an unknown action."""

from dataclasses import dataclass
from random import Random

from oomdp import Model, Outcome, State
from oomdp.core.transition import Outcomes

# Values that differ by less than this are equal.
_TIE = 1e-9


@dataclass(frozen=True)
class Valuation:
    """The objective of a discounted planner.

    Attributes:
        r_max: The greatest reward of one step.
        r_min: The least reward of one step.
        discount: The discount for each tick.
        tick_cost: A cost that is taken off the reward for each tick.
    """

    r_max: float = 0.0
    r_min: float = -10.0
    discount: float = 0.95
    tick_cost: float = 0.0

    def unknown(self, optimistic: bool) -> float:
        """The value of an unknown action: the best reward for ever, or else the worst."""
        reward = self.r_max if optimistic else self.r_min - self.tick_cost
        return reward / (1 - self.discount)

    def outcomes(
        self, model: Model, state: State, action: int, optimistic: bool
    ) -> Outcomes | None:
        """The model's prediction. Without optimism, its guess stands in for an unknown one."""
        known = model.predict(state, action)
        return known if known or optimistic else model.guess(state, action)

    def step(self, outcome: Outcome) -> tuple[float, float]:
        """The outcome's immediate value, and the discount on its next state's value.

        The discount is 0 if nothing follows. A lost life has the worst possible future.
        """
        reward = outcome.reward - self.tick_cost * outcome.duration
        if outcome.died:
            return reward + self.unknown(optimistic=False), 0.0
        if outcome.ended or outcome.final:
            return reward, 0.0
        return reward, self.discount**outcome.duration


def best(values: dict[int, float], rng: Random) -> int:
    """The action of the greatest value, with ties broken at random."""
    top = max(values.values())
    return rng.choice([action for action, value in values.items() if value >= top - _TIE])


def draw(outcomes: Outcomes, rng: Random) -> Outcome:
    """Sample one outcome by its probability."""
    if len(outcomes) == 1:
        return outcomes[0]
    return rng.choices(outcomes, [outcome.probability for outcome in outcomes])[0]

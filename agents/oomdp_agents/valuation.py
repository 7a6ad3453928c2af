"""What the discounted planners agree on: the worth of an outcome, and of the unknown."""

from dataclasses import dataclass
from random import Random

from oomdp import Model, Outcome, State
from oomdp.core.transition import Outcomes

_TIE = 1e-9


@dataclass(frozen=True)
class Valuation:
    """Rewards lie between `r_min` and `r_max`. `tick_cost` is taken off for each tick spent."""

    r_max: float = 0.0
    r_min: float = -10.0
    discount: float = 0.95
    tick_cost: float = 0.0

    def unknown(self, optimistic: bool) -> float:
        """The unknown brings the best reward, or else the worst, for ever."""
        return (self.r_max if optimistic else self.r_min - self.tick_cost) / (1 - self.discount)

    def outcomes(
        self, model: Model, state: State, action: int, optimistic: bool
    ) -> Outcomes | None:
        known = model.predict(state, action)
        return known if known or optimistic else model.guess(state, action)

    def step(self, outcome: Outcome) -> tuple[float, float]:
        """The outcome's own worth, and the factor by which its state's value counts."""
        worth = outcome.reward - self.tick_cost * outcome.duration
        if outcome.died:
            return worth + self.unknown(optimistic=False), 0.0
        return worth, 0.0 if outcome.ended or outcome.final else self.discount**outcome.duration


def best(values: dict[int, float], rng: Random) -> int:
    """The action of the greatest value, with ties broken at random."""
    top = max(values.values())
    return rng.choice([action for action, value in values.items() if value >= top - _TIE])


def draw(outcomes: Outcomes, rng: Random) -> Outcome:
    if len(outcomes) == 1:
        return outcomes[0]
    return rng.choices(outcomes, [outcome.probability for outcome in outcomes])[0]

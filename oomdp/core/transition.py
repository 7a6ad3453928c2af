"""What happened, and what a model expects to happen."""

from collections.abc import Iterable
from typing import NamedTuple

from oomdp.core.state import State

Vector = tuple[int, int]
NOWHERE: Vector = (0, 0)


class Tick(NamedTuple):
    """The end of one tick. `crossed` is the direction in which the player left the screen."""

    state: State
    reward: float
    died: bool = False
    crossed: Vector = NOWHERE


class Transition(NamedTuple):
    """One action, tick by tick. A grid world's transitions have one tick.

    `ended` says that the world ended the episode, and `truncated` that a time limit did.
    An action that the limit cut short is not `whole`, and says nothing about its effects.
    """

    state: State
    action: int
    ticks: tuple[Tick, ...]
    ended: bool = False
    truncated: bool = False
    whole: bool = True

    @property
    def next_state(self) -> State:
        return self.ticks[-1].state

    @property
    def reward(self) -> float:
        return sum(tick.reward for tick in self.ticks)

    @property
    def crossed(self) -> Vector:
        return next((tick.crossed for tick in self.ticks if tick.crossed != NOWHERE), NOWHERE)


class Outcome(NamedTuple):
    """One way in which a model expects an action to turn out.

    `ended` says that nothing follows which the model can foresee: the episode is over, the
    player has left the screen or, with `died`, has lost a life. `duration` is in ticks.
    After a `final` outcome play goes on, but the model must look before it can say more.
    """

    state: State
    reward: float = 0.0
    ended: bool = False
    duration: int = 1
    probability: float = 1.0
    died: bool = False
    final: bool = False


Outcomes = tuple[Outcome, ...]


def merged(outcomes: Iterable[Outcome]) -> Outcomes:
    """The outcomes, with those that differ only in probability added together."""
    chances: dict[Outcome, float] = {}
    for outcome in outcomes:
        alike = outcome._replace(probability=1.0)
        chances[alike] = chances.get(alike, 0.0) + outcome.probability
    return tuple(outcome._replace(probability=p) for outcome, p in chances.items())

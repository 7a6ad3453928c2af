"""What happened, and what a model expects to happen."""

from collections.abc import Iterable
from typing import NamedTuple

from oomdp.core.state import State

Vector = tuple[int, int]
NOWHERE: Vector = (0, 0)


class Tick(NamedTuple):
    """The end of one tick, the smallest step of time that the agent observes.

    Attributes:
        reward: The reward received during this tick.
        died: Whether the player lost a life.
        crossed: The direction in which the player left the screen, or `NOWHERE`.
    """

    state: State
    reward: float
    died: bool = False
    crossed: Vector = NOWHERE


class Transition(NamedTuple):
    """One action and what followed, tick by tick. A grid world's transitions have one tick.

    Attributes:
        state: The state in which the action was taken.
        ended: Whether the world ended the episode; Gymnasium calls this "terminated".
        truncated: Whether a time limit ended the episode.
        whole: False if the time limit cut the action short. Its effects are then unknown.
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

    Attributes:
        state: The next state.
        reward: The total reward during the action.
        ended: Whether the model foresees nothing after this: the episode is over, or the player
            has left the screen or lost a life.
        duration: The action's length in ticks.
        probability: The probability of this outcome.
        died: Whether the player loses a life.
        final: Whether play goes on, but the model needs a new observation to predict further.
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
    probabilities: dict[Outcome, float] = {}
    for outcome in outcomes:
        key = outcome._replace(probability=1.0)
        probabilities[key] = probabilities.get(key, 0.0) + outcome.probability
    return tuple(outcome._replace(probability=p) for outcome, p in probabilities.items())

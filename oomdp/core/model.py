"""The protocol that every learned model follows."""

from typing import Any, Protocol

from oomdp.core.domain import Domain
from oomdp.core.guidance import Guidance
from oomdp.core.paths import Path
from oomdp.core.state import State
from oomdp.core.tables import table
from oomdp.core.transition import Outcomes, Transition


class Learned(Protocol):
    """Whatever an agent has learned: a model, or just values."""

    domain: Domain
    open_classes: bool = False
    """Whether it can learn of classes that its first `domain` lacks. It is then given a new one."""

    @property
    def warning(self) -> str | None:
        """Why more training is of no use, if the data have shown that."""
        return None

    def rules(self) -> list[str]:
        """The model as a person would read it, a rule a line."""

    def to_json(self) -> dict[str, Any]:
        """Everything learned, in JSON's types."""

    def restore(self, saved: dict[str, Any]) -> None:
        """Make a fresh model the one that `to_json` saved. Raises ValueError if it is damaged."""

    def _repr_html_(self) -> str:
        return table((), (line.split(": ", 1) for line in self.rules()))


class Model(Learned, Protocol):
    """A KWIK learner of a world: it predicts, or says that it does not know.

    Inherit from it to get the defaults of `guess`, `trace`, `believe` and `guidance`.
    """

    def learn(self, transition: Transition) -> bool:
        """Take in one transition. True if any prediction may have changed."""

    def predict(self, state: State, action: int) -> Outcomes | None:
        """Outcomes whose probabilities sum to 1, or None for "unknown".

        An `action` that is not the number of one raises InputError, by `Domain.check`.
        """

    def guess(self, state: State, action: int) -> Outcomes | None:
        """What is likeliest where `predict` says "unknown". It promises nothing."""
        self.domain.check(action)
        return None

    def trace(self, state: State, action: int) -> Path:
        """The player's expected displacement at each tick of `action`, for drawing."""
        return ()

    def believe(self, state: State, after: Transition | None) -> State:
        """`state` with this model's belief in it. It learns nothing, so it runs when frozen too.

        `after` led to `state` and starts from the last state believed; it is None at the start
        of an episode.
        """
        return state

    def guidance(self) -> Guidance:
        """What it can tell a search besides predictions. By default, nothing."""
        return Guidance()

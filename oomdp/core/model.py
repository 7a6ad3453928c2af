"""The protocol that every learned model follows."""

from typing import Any, Protocol, runtime_checkable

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
    """Whether it can learn about classes that appear later. If so, its `domain` is replaced."""

    @property
    def warning(self) -> str | None:
        """A message that says why more training is of no use, if the data have shown that."""
        return None

    def rules(self) -> list[str]:
        """What has been learned, for a person to read, with one rule on each line."""

    def to_json(self) -> dict[str, Any]:
        """Everything learned, in JSON's types."""

    def restore(self, saved: dict[str, Any]) -> None:
        """Load what `to_json` saved into this new model. Raises ValueError if it is damaged."""

    def _repr_html_(self) -> str:
        return table((), (line.split(": ", 1) for line in self.rules()))


class Model(Learned, Protocol):
    """A KWIK ("knows what it knows") learner: it predicts, or says that it does not know.

    Inherit from it to get the defaults of `guess`, `trace`, `believe` and `guidance`.
    """

    def learn(self, transition: Transition) -> bool:
        """Update the model from one transition. Returns True if any prediction may have changed."""

    def predict(self, state: State, action: int) -> Outcomes | None:
        """Outcomes whose probabilities sum to 1, or None for "unknown".

        Raises InputError if `action` is not the number of an action; `Domain.check` does that.
        """

    def guess(self, state: State, action: int) -> Outcomes | None:
        """The model's best estimate where `predict` says "unknown". It may be wrong."""
        self.domain.check(action)
        return None

    def trace(self, state: State, action: int) -> Path:
        """The player's expected displacement at each tick of `action`, for drawing."""
        return ()

    def believe(self, state: State, after: Transition | None) -> State:
        """`state`, with this model's estimate of the hidden state as its `belief`.

        `after` is the transition from the last believed state to `state`, or None at the start
        of an episode. This is filtering and not learning, so it also runs in evaluation.
        """
        return state

    def guidance(self) -> Guidance:
        """What the model can tell a planner besides predictions. By default, nothing."""
        return Guidance()


@runtime_checkable
class Episodic(Protocol):
    """A model that must be told when an episode of training stops, which no transition may show."""

    def end_episode(self) -> None: ...

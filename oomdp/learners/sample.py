"""A transition, cut down to what DOORmax and KOOL keep of it."""

from typing import NamedTuple

from oomdp.core.domain import Domain
from oomdp.core.drift import Drift, Drifts, drifts_of, is_deflected
from oomdp.core.roles import Values, attribute_values
from oomdp.core.state import Obj, State
from oomdp.core.transition import NOWHERE, Transition
from oomdp.learners.rules import ActionResult


class TransitionSample(NamedTuple):
    """One action in one state, and what followed.

    Attributes:
        objects: The state in which the action was taken.
        after: The next value of each of the domain's attributes. It is None if the player left
            the screen, or an object that may change went out of sight.
        drifts: The objects' drifts, if any was moving.
        deflected: Whether the action before had been pushed off its free path.
    """

    objects: tuple[Obj, ...]
    action: int
    after: Values | None
    result: ActionResult
    drifts: tuple[Drift, ...] = ()
    deflected: bool = False

    @staticmethod
    def of(domain: Domain, transition: Transition) -> "TransitionSample":
        state, action = transition.state, transition.action
        after = attribute_values(domain, state, action, transition.next_state)
        gone = transition.crossed != NOWHERE or None in after
        return TransitionSample(
            objects=state.objects,
            action=action,
            after=None if gone else after,
            result=ActionResult.of(transition),
            drifts=drifts_of(state),
            deflected=is_deflected(state),
        )

    @property
    def state(self) -> State:
        return State(self.objects, Drifts(self.drifts, self.deflected) if self.drifts else None)

    @property
    def state_action(self) -> tuple[tuple[Obj, ...], int]:
        return self.objects, self.action

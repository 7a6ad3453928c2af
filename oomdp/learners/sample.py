"""A transition, cut down to what DOORmax and KOOL keep of it."""

from typing import NamedTuple

from oomdp.core.domain import Domain
from oomdp.core.roles import Values, attribute_values
from oomdp.core.state import Obj
from oomdp.core.transition import NOWHERE, Transition
from oomdp.learners.rules import ActionResult


class TransitionSample(NamedTuple):
    """One action in one state, and what followed.

    Attributes:
        objects: The state in which the action was taken.
        after: The next value of each of the domain's attributes. It is None if the player left
            the screen, or an object that may change went out of sight.
    """

    objects: tuple[Obj, ...]
    action: int
    after: Values | None
    result: ActionResult

    @staticmethod
    def of(domain: Domain, transition: Transition) -> "TransitionSample":
        state, action = transition.state, transition.action
        after = attribute_values(domain, state, action, transition.next_state)
        gone = transition.crossed != NOWHERE or None in after
        result = ActionResult.of(transition)
        return TransitionSample(state.objects, action, None if gone else after, result)

    @property
    def state_action(self) -> tuple[tuple[Obj, ...], int]:
        return self.objects, self.action

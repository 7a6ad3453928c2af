"""A transition, cut down to what DOORmax and KOOL keep of it."""

from typing import NamedTuple

from oomdp.core.domain import Domain
from oomdp.core.roles import Values, values
from oomdp.core.state import Obj
from oomdp.core.transition import NOWHERE, Transition
from oomdp.learners.rules import Result


class Sample(NamedTuple):
    """`after` is None if the player left the screen, or went out of sight."""

    objects: tuple[Obj, ...]
    action: int
    after: Values | None
    result: Result

    @staticmethod
    def of(domain: Domain, transition: Transition) -> "Sample":
        state, action = transition.state, transition.action
        after = values(domain, state, action, transition.next_state)
        gone = transition.crossed != NOWHERE or None in after
        result = Result(transition.reward, transition.ended, len(transition.ticks))
        return Sample(state.objects, action, None if gone else after, result)

"""Single events of training, which an engine reports so that a person can be shown them."""

from typing import Literal

import msgspec

from oomdp.dynamics.rulebook.common import Trigger
from oomdp.dynamics.screen import Edge

ObjectKey = tuple[str, int]
"""An object's class and id."""


class Incident(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One occurrence of a trigger, and one effect that followed it. Nothing is learned from this.

    Attributes:
        on: A rule's trigger; or the player's "place", or a "drop" from a height.
        of: The class or meter of the trigger.
        tick: The number of observations in the episode when it happened.
        effect: "kills", "pays" or "costs"; another effect of a rule, such as "rebounds"; "sinks"
            for a deadly drop through the floor; or "" if nothing followed.
        delay: The ticks until the effect showed.
        objects: Those that took part, other than the player. The platformer does not know them.
        detail, bits: The steered engine's side or level, and its terms.
        edge: The way by which the player left a place.
        form, terms: The platformer's form of the object, and its terms with the posture.
    """

    on: Trigger | Literal["place", "drop"]
    of: str
    tick: int
    effect: str = ""
    delay: int = 0
    objects: tuple[ObjectKey, ...] = ()
    detail: int = 0
    bits: int = 0
    edge: Edge | None = None
    form: str = ""
    terms: tuple[str, ...] = ()

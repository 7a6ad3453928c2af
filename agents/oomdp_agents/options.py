"""How a search explains one decision: the best plan after each first action, and its rules."""

from typing import NamedTuple

# An explanation also shows what holding each action for this long would meet.
HELD_TICKS = 16


class Reason(NamedTuple):
    """A `rule` in words, and the `chance` that it is set off `tick` ticks from now."""

    tick: int
    chance: float
    rule: str


class Option(NamedTuple):
    """One way to start, by any of some `actions` that do the same.

    Attributes:
        value: That of the best plan which starts so. 1 is a small reward, at once.
        survival: That plan's chance of losing no life.
        plan: Its actions, each with how often it is repeated.
        reasons: The rules along it.
        held: The rules that holding the first action would meet.
    """

    actions: list[str]
    value: float
    survival: float
    plan: list[tuple[str, int]]
    reasons: list[Reason]
    held: list[Reason]

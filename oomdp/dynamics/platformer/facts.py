"""What is observed of a player under gravity, as facts that are counted and can be taken back.

A place is that of his feet. The laws of one `group` of facts depend on no others.
"""

from collections import Counter
from typing import Any, NamedTuple

import msgspec

from oomdp.dynamics.rulebook import Box

Steps = tuple[tuple[int, int], ...]
Group = tuple[Any, ...]
AIRBORNE, UNDERFOOT = "airborne", "underfoot"


class Touch(NamedTuple):
    """One tick's contact, in a cell of depths. `posture` is "", `AIRBORNE` or `UNDERFOOT`."""

    cls: str
    form: str
    posture: str
    terms: tuple[str, ...]
    across: int
    down: int
    effect: str = ""
    reward: float = 0.0


class Seat(NamedTuple):
    """Where he was from the middle of an object that held him."""

    cls: str
    form: str
    posture: str
    dx: float
    dy: float


class Attempt(NamedTuple):
    """An action from a place, which is in a layout or from an object of the class `of`."""

    mode: int
    of: str | None
    layout: int | None
    action: int
    x: int
    y: int
    kind: str
    steps: Steps = ()
    reward: float = 0.0


class FreeMove(NamedTuple):
    """An action from a floor: a flight that `lands` after so many steps, or with 0 a walk.

    It is `doubtful` if it followed another action, or ended in death.
    """

    action: int
    steps: Steps
    lands: int
    doubtful: bool


class Footing(NamedTuple):
    """Whether a row held him: over a colour, or else at the column `x`."""

    layout: int
    y: int
    colour: str | None
    x: int | None
    held: bool


class Drift(NamedTuple):
    """How far he moved with nothing pressed, from a column of cells."""

    layout: int
    y: int
    column: int
    dx: int


class Push(NamedTuple):
    layout: int
    side: int
    column: int
    row: int
    passed: bool


class Measure(NamedTuple):
    """One value of a number in the rulebook's `gravity` or `body`; `case` tells several apart."""

    name: str
    case: int
    value: float


class Watch(NamedTuple):
    """A long look at a class, and the cycle that it showed, if any."""

    cls: str
    layout: int
    period: float = 0.0
    tolerance: float = 0.0
    frames: tuple[tuple[int, tuple[Box, ...]], ...] = ()


Fact = Touch | Seat | Attempt | FreeMove | Footing | Drift | Push | Measure | Watch
# By type: the name of its groups, and how many of its first fields tell them apart.
_GROUPS: dict[type, tuple[str, int]] = {
    **dict.fromkeys((Touch, Seat), ("touch", 3)),
    **dict.fromkeys((Footing, Drift), ("floor", 1)),
    Attempt: ("attempt", 4),
    FreeMove: ("free", 1),
    Push: ("wall", 1),
    Measure: ("measure", 1),
    Watch: ("watch", 0),
}


# The key of each kind in a saved model. These never change, whatever the classes are called.
_TAGS: dict[type, str] = {
    Touch: "Touch",
    Seat: "Seat",
    Footing: "Footing",
    Drift: "Drift",
    Attempt: "Attempt",
    FreeMove: "FreeMove",
    Push: "Push",
    Measure: "Measure",
    Watch: "Watch",
}


def way_of(pressed: frozenset[str]) -> int:
    """1 if the stick is pushed to the right, -1 if to the left, or else 0."""
    return ("right" in pressed) - ("left" in pressed)


def group_of(fact: Fact) -> Group:
    name, fields = _GROUPS[type(fact)]
    return name, *fact[:fields]


class Facts:
    """Counts by group. `changed` has the groups that have, until its reader clears it."""

    def __init__(self) -> None:
        self.groups: dict[Group, Counter[Any]] = {}
        self.changed: set[Group] = set()

    def add(self, fact: Fact, times: int = 1) -> None:
        """A negative number of `times` takes it back."""
        group = group_of(fact)
        counts = self.groups.get(group) or self.groups.setdefault(group, Counter())
        counts[fact] += times
        if counts[fact] <= 0:
            del counts[fact]
        self.changed.add(group)

    def of(self, *group: object) -> Counter[Any]:
        return self.groups.get(group) or Counter()

    def to_json(self) -> dict[str, list[tuple[Any, int]]]:
        saved: dict[str, list[tuple[Any, int]]] = {}
        for counts in self.groups.values():
            for fact, times in counts.items():
                saved.setdefault(_TAGS[type(fact)], []).append((fact, times))
        return saved

    def restore(self, saved: dict[str, list[tuple[Any, int]]]) -> None:
        """Add the saved facts. Raises ValueError for an unknown kind, which would be lost."""
        if unknown := sorted(saved.keys() - set(_TAGS.values())):
            raise ValueError(f"{unknown[0][:40]!r} is no kind of fact")
        for kind, tag in _TAGS.items():
            pairs: Any = list[tuple[kind, int]]  # type: ignore[valid-type]
            for fact, times in msgspec.convert(saved.get(tag, []), pairs):
                self.add(fact, times)

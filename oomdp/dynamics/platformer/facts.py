"""The platformer's samples: small facts, which are counted and can be retracted.

Facts fall into groups, and each law or rule is fitted to the facts of one group alone. A fact is
stored as an array, so the order of its fields must not change.
"""

from collections import Counter
from typing import Any, NamedTuple

import msgspec

from oomdp.dynamics.rulebook.platformer import Box

Steps = tuple[tuple[int, int], ...]
FactGroup = tuple[Any, ...]
"""A name such as "touch", and then the leading fields that its facts have in common."""


class Touch(NamedTuple):
    """One tick's contact with an object.

    Attributes:
        cls, form: The kind of object.
        posture: `AIRBORNE`, `UNDERFOOT`, or "" for on foot.
        terms: The other terms that were true, of what was carried and pressed, and relations.
        across, down: The cells of the touch's depth.
        effect: What was credited to it: "kills", "sinks", "drops", "blocks", "catches", "carries",
            "supports", "costs" or "pays". It is "" for a touch that did nothing.
        reward: The reward that came with that effect.
    """

    cls: str
    form: str
    posture: str
    terms: tuple[str, ...]
    across: int
    down: int
    effect: str = ""
    reward: float = 0.0

    @property
    def kind(self) -> tuple[str, str]:
        """The object's class and form."""
        return self.cls, self.form


class Seat(NamedTuple):
    """The player's feet were at (`dx`, `dy`) from the middle of an object that held the player."""

    cls: str
    form: str
    posture: str
    dx: float
    dy: float


class PlaceAttempt(NamedTuple):
    """What came of one action at one place.

    Attributes:
        mode: The mode in which it began.
        anchor: The class from whose middle the place is measured, if any.
        layout: The layout that the place is in, if it has no anchor.
        action: The action's number.
        x, y: The place.
        outcome: "walks", "flies", "climbs", "dies" or "pays"; or "falls" for any other end.
        steps: The steps of a flight. A climb has one for each tick, of which the first holds the
            column that it ended at and all its change of height.
        reward: What it paid.
    """

    mode: int
    anchor: str | None
    layout: int | None
    action: int
    x: int
    y: int
    outcome: str
    steps: Steps = ()
    reward: float = 0.0


class FreeMove(NamedTuple):
    """The steps of an action from a floor, wherever that was.

    Attributes:
        action: The action's number.
        steps: A flight's steps. A walk has one for each tick, with all its length in the first.
        flight_ticks: The number of steps after which it landed, which is 0 for a walk.
        doubtful: Whether the last action, a moving floor or a death may have changed it.
    """

    action: int
    steps: Steps
    flight_ticks: int
    doubtful: bool


class Footing(NamedTuple):
    """Whether the row `y` `held` the feet: over a `colour`, or else at the very column `x`."""

    layout: int
    y: int
    colour: str | None
    x: int | None
    held: bool


class Drift(NamedTuple):
    """With the stick at rest, the player moved by `dx` from a `column` of cells on the row `y`."""

    layout: int
    y: int
    column: int
    dx: int


class Push(NamedTuple):
    """The player pushed towards a `side` from a cell, and `passed` or else was stopped."""

    layout: int
    side: int
    column: int
    row: int
    passed: bool


class Measure(NamedTuple):
    """One sample of a number in the rulebook's `gravity`, `body` or `floors`.

    name      case                    value
    "ticks"   the action              its length
    "reach"   the side                how far the player went towards it
    "exit"    0                       a side by which the player left
    "drop"    `SURVIVED` or `FATAL`   the height of a drop
    "falls"   0                       the speed of a fall
    "steers"  0                       how far the stick moved a flying player in a tick
    "lag"     0                       the share of a step that was the last step's
    "setback" 0                       0, for each time that the player was sent back alive
    "row"     0                       the row of the feet, in a tick while the basics were unknown
    "depth"   a colour, as a number   how far below its top edge the feet stood
    "slip"    the slip case           how far off a move ended
    """

    name: str
    case: int
    value: float


# The cases of a "drop".
SURVIVED = 0
FATAL = 1


class Watch(NamedTuple):
    """A long watch of a class. It has the fields of the `Cycle` found, or a `period` of 0."""

    cls: str
    layout: int
    period: float = 0.0
    tolerance: float = 0.0
    frames: tuple[tuple[int, tuple[Box, ...]], ...] = ()


class Travel(NamedTuple):
    """An object stepped by (`dx`, `dy`) from (`x`, `y`), which it had reached with a `heading`."""

    cls: str
    layout: int
    x: float
    y: float
    heading: int
    dx: int
    dy: int


PlatformerFact = (
    Touch | Seat | PlaceAttempt | FreeMove | Footing | Drift | Push | Measure | Watch | Travel
)


class _FactType(NamedTuple):
    """A type's `tag` in a saved model, its groups' name, and how many fields tell those apart."""

    tag: str
    group: str
    shared_fields: int


_TYPES: dict[type, _FactType] = {
    Touch: _FactType("Touch", "touch", 3),
    Seat: _FactType("Seat", "touch", 3),
    Footing: _FactType("Footing", "floor", 1),
    Drift: _FactType("Drift", "floor", 1),
    PlaceAttempt: _FactType("Attempt", "attempt", 4),
    FreeMove: _FactType("FreeMove", "free", 1),
    Push: _FactType("Push", "wall", 1),
    Measure: _FactType("Measure", "measure", 1),
    Watch: _FactType("Watch", "watch", 0),
    Travel: _FactType("Travel", "trail", 2),
}


def group_of(fact: PlatformerFact) -> FactGroup:
    """Return the group that a fact is counted in."""
    _, name, shared_fields = _TYPES[type(fact)]
    return name, *fact[:shared_fields]


class FactCounts:
    """How often each fact has been observed, in its group of `groups`."""

    def __init__(self) -> None:
        self.groups: dict[FactGroup, Counter[Any]] = {}
        self._changed: set[FactGroup] = set()

    def add(self, fact: PlatformerFact, times: int = 1) -> None:
        """Count a fact. A negative number of `times` retracts it."""
        group = group_of(fact)
        if group not in self.groups:
            self.groups[group] = Counter()
        counts = self.groups[group]
        counts[fact] += times
        if counts[fact] <= 0:
            del counts[fact]
        self._changed.add(group)

    def in_group(self, *group: object) -> Counter[Any]:
        """Return the counts of one group, which the caller must not change."""
        return self.groups.get(group) or Counter()

    def like(self, fact: PlatformerFact) -> Counter[Any]:
        """Return the counts of the group that a fact belongs in."""
        return self.in_group(*group_of(fact))

    def pop_changed(self, keep: str | None = None) -> set[FactGroup]:
        """Return the groups that have changed since the last call, but those named `keep`."""
        changed = {group for group in self._changed if group[0] != keep}
        self._changed -= changed
        return changed

    def to_json(self) -> dict[str, list[tuple[Any, int]]]:
        """Return each fact with its count, by the tag of its type."""
        saved: dict[str, list[tuple[Any, int]]] = {}
        for counts in self.groups.values():
            for fact, times in counts.items():
                saved.setdefault(_TYPES[type(fact)].tag, []).append((fact, times))
        return saved


def decode_facts(saved: dict[str, Any]) -> list[tuple[PlatformerFact, int]]:
    """Read what `to_json` wrote. Raises ValueError for an unknown tag, so that no fact is lost."""
    if unknown := sorted(saved.keys() - {each.tag for each in _TYPES.values()}):
        raise ValueError(f"{unknown[0][:40]!r} is no kind of fact")
    facts = []
    for fact_type, (tag, _, _) in _TYPES.items():
        pairs: Any = list[tuple[fact_type, int]]  # type: ignore[valid-type]
        facts += msgspec.convert(saved.get(tag, []), pairs)
    return facts

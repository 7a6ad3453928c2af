"""What a learner is told about a world before it has seen any of it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from oomdp.core.errors import InputError
from oomdp.core.state import Obj, State, Value


class Relation(NamedTuple):
    """The term "the player stands in relation `name` to some object of class `cls`"."""

    name: str
    cls: str


class Test(NamedTuple):
    """The term "some object of class `cls` has this value of `attribute`"."""

    cls: str
    attribute: str
    value: Value


class RangeTest(NamedTuple):
    """The term "some object of class `cls` has `attribute` from `low` to `high`, inclusive"."""

    cls: str
    attribute: str
    low: int
    high: int


class Tied(NamedTuple):
    """A term with tied variables: one for each of its `links`. Their number is the term's depth.

    The player stands in the first relation to an object, that same object stands in the second
    relation to another, and so on. The term binds the objects at the end of the last link.
    """

    links: tuple[Relation, ...]

    @property
    def cls(self) -> str:
        return self.links[-1].cls


class Chain(NamedTuple):
    """The recursive term "a row of objects of class `cls` leads from the player to an `end`".

    The player stands in relation `name` to the first object of the row, each object to the next,
    and the last to an object of class `end`. With no `end`, any row will do. The term binds all
    the objects of the row.
    """

    name: str
    cls: str
    end: str | None = None


Term = Relation | Test | RangeTest | Tied | Chain
Limits = tuple[int, int]
"""The least and the greatest value of an attribute."""


class Attribute(NamedTuple):
    """An attribute of a class, written `taxi.x`."""

    cls: str
    name: str

    def __str__(self) -> str:
        return f"{self.cls}.{self.name}"


@dataclass(frozen=True)
class Domain:
    """The vocabulary of an OO-MDP, with none of its dynamics.

    Attributes:
        player: The class of the object that the agent controls.
        classes: The names of all classes of object.
        actions: The names of the actions. An action is given by its number.
        terms: The Boolean features of a state from which conditions are built.
        attributes: The attributes that actions may change. One may name a role in place of a
            class, and the objects of that role then change together.
        reach: Two boxes touch if the gap between them is less than this many pixels or cells.
        look_ahead: Whether to add terms that look along each action's learned free path.
        wrap: The x at which an object starts again from 0, or 0 if objects do not wrap.
        rooms: Whether the game has more than one screen.
        subjects: How many objects of the player's class the agent controls. Each has all the
            `actions`, which are numbered through the first subject's, then the second's.
        limits: The bounds within which KOOL keeps its predictions of an attribute.
        buttons: What each action presses on a joystick: "up", "down", "left", "right" or "fire".
        roles: Names for the objects that terms with tied variables bind.
    """

    player: str
    classes: tuple[str, ...]
    actions: tuple[str, ...]
    terms: tuple[Term, ...]
    attributes: tuple[Attribute, ...]
    reach: int = 1
    look_ahead: bool = False
    wrap: int = 0
    rooms: bool = True
    subjects: int = 1
    limits: tuple[tuple[Attribute, Limits], ...] = ()
    buttons: tuple[frozenset[str], ...] = ()
    roles: tuple[tuple[str, Tied | Chain], ...] = ()

    @property
    def action_count(self) -> int:
        """The number of actions, over all subjects."""
        return len(self.actions) * self.subjects

    def check(self, action: int) -> None:
        """Raise InputError unless `action` is the number of an action."""
        if action not in self._numbers:
            fix = f"give a number from 0 to {self.action_count - 1}"
            if isinstance(action, str) and action in self.actions:
                fix = f"give its number, which is {self.actions.index(action)}"
            raise InputError(f"action is {action!r}; {fix}")

    @cached_property
    def _numbers(self) -> range:
        return range(self.action_count)

    def pressed(self, action: int) -> frozenset[str]:
        """The `buttons` of an action; none in a world with no joystick."""
        return self.buttons[action] if self.buttons else frozenset()

    def verb(self, action: int) -> int:
        """The index in `actions` of this action, whichever subject carries it out."""
        return action % len(self.actions)

    def name(self, action: int) -> str:
        """The action's name, with its subject if there are several: "North(miner 1)"."""
        subject, verb = divmod(action, len(self.actions))
        if self.subjects > 1:
            return f"{self.actions[verb]}({self.player} {subject})"
        return self.actions[verb]

    def subject(self, state: State, action: int) -> Obj | None:
        """The object that carries out `action`, if it is in sight."""
        if self.subjects == 1:
            return state.first(self.player)
        return state.all(self.player)[action // len(self.actions)]

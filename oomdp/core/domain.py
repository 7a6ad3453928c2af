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


class Range(NamedTuple):
    """The term "some object of class `cls` has `attribute` from `low` to `high`"."""

    cls: str
    attribute: str
    low: int
    high: int


class Tied(NamedTuple):
    """A term with tied variables, one for each of its `links`, whose number is its depth.

    The player stands in the first relation to an object, that very object in the second to
    another, and so on. It binds the objects at its end.
    """

    links: tuple[Relation, ...]

    @property
    def cls(self) -> str:
        return self.links[-1].cls


class Chain(NamedTuple):
    """The recursive term: the player stands in relation `name` to an object of class `cls`, which
    stands in it to one of class `end`, or to another of which that is true.

    It binds all the objects of `cls` that are so linked to the player. With no `end`, it holds if
    there are any.
    """

    name: str
    cls: str
    end: str | None = None


Term = Relation | Test | Range | Tied | Chain
Limits = tuple[int, int]


class Attribute(NamedTuple):
    """An attribute of a class, written `taxi.x`."""

    cls: str
    name: str

    def __str__(self) -> str:
        return f"{self.cls}.{self.name}"


@dataclass(frozen=True)
class Domain:
    """Classes, actions and terms: the vocabulary of an OO-MDP, with none of its dynamics.

    `attributes` are those that actions may change. Boxes touch across a gap of less than
    `reach`. `look_ahead` adds terms along each action's learned free path. Objects that
    pass x = `wrap` start again from 0. Without `rooms` the whole game is on one screen.

    With several `subjects` of the player's class, each has all the `actions`: they are numbered
    through the first subject's, then the second's. KOOL keeps its predictions within `limits`.
    `buttons` has what each action presses on a joystick: "up", "down", "left", "right" or "fire".

    Each of `roles` names the objects that a term binds. An attribute may have a role in place of
    a class, and its objects then change as one.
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
        """Which of `actions` this is, whoever carries it out."""
        return action % len(self.actions)

    def name(self, action: int) -> str:
        who, verb = divmod(action, len(self.actions))
        return self.actions[verb] + f"({self.player} {who})" * (self.subjects > 1)

    def subject(self, state: State, action: int) -> Obj | None:
        """The object that carries out `action`, if it is in sight."""
        if self.subjects == 1:
            return state.first(self.player)
        return state.all(self.player)[action // len(self.actions)]

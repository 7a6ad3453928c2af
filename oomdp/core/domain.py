"""What a learner is told about a world before it has seen any of it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral
from typing import NamedTuple

from oomdp.core.errors import InputError, unknown_name
from oomdp.core.relations import RELATIONS, BoxRelation, built_in, check_name, check_relations
from oomdp.core.state import Obj, State, Value


class Relation(NamedTuple):
    """The term "the player stands in relation `name` to some object of class `cls`"."""

    name: str
    cls: str


@dataclass(frozen=True)
class Predicate:
    """The term "`holds(player, other)` is true of some object of class `cls`".

    The function must depend on its two objects alone, since it is also asked about predicted ones.
    """

    name: str
    cls: str
    holds: Callable[[Obj, Obj], object] = field(compare=False, repr=False)

    def __post_init__(self) -> None:
        check_name(self.name)
        if not callable(self.holds):
            raise InputError(f"the predicate {self.name} needs a function of two objects")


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


Term = Relation | Predicate | Test | RangeTest | Tied | Chain
AddedTerms = tuple[Term | BoxRelation, ...]
"""What a user adds to a domain; see `Domain.with_terms`."""
_KINDS_OF_TERM = "give a Relation, a Test, or a function as Predicate(name, cls, holds)"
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
        relations: The domain's own, which a `Relation` may name beside the built-in ones. The
            default agent has no `terms`, and tests these with every class.
        constants: If given, all the attributes that a term may test, besides x, y and `attributes`.
        tick: The frames in a tick, by which a state's `velocities` are scaled.
        has_player: False if no state is expected to have an object of the player's class.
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
    relations: tuple[BoxRelation, ...] = ()
    constants: tuple[Attribute, ...] | None = None
    tick: int = 1
    has_player: bool = True

    def __post_init__(self) -> None:
        check_relations(self.relations)
        self._check_class(self.player)
        for term in (*self.terms, *(term for _, term in self.roles)):
            self._check_term(term)
        owners = *self.classes, *(name for name, _ in self.roles)
        for cls, _ in self.attributes:
            if cls not in owners:
                raise unknown_name("class", cls, owners)

    @cached_property
    def vocabulary(self) -> Mapping[str, BoxRelation]:
        """By name, every relation that a `Relation` may name."""
        return built_in(self.reach) | {each.name: each for each in self.relations}

    def with_terms(self, added: Iterable[Term | BoxRelation]) -> "Domain":
        """A copy with further terms. A `BoxRelation` gives one for each class but the player's."""
        added = tuple(added)
        relations = [each for each in added if isinstance(each, BoxRelation)]
        others = [cls for cls in self.classes if cls != self.player]
        terms: list[Term] = [Relation(each.name, cls) for each in relations for cls in others]
        terms += [each for each in added if not isinstance(each, BoxRelation)]
        domain = replace(self, terms=(*self.terms, *terms), relations=(*self.relations, *relations))
        for term in terms:
            if domain.terms.count(term) > 1:
                raise InputError(f"{term} is a term already; leave it out")
        return domain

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

    def _check_term(self, term: object) -> None:
        if not isinstance(term, Term):
            fix = "put it in relations" if isinstance(term, BoxRelation) else _KINDS_OF_TERM
            raise InputError(f"{term!r:.60} is no term; {fix}")
        if isinstance(term, Tied | Chain):
            self._check_links(term)
            return
        self._check_class(term.cls)
        if isinstance(term, Relation) and term.name not in self.vocabulary:
            raise unknown_name("relation", str(term.name), self.vocabulary)
        if isinstance(term, Test) and not isinstance(term.value, Value | Integral):
            raise InputError(f"{term!r:.80}: give a whole number, a string, True or False")
        if isinstance(term, RangeTest) and not _is_range(term.low, term.high):
            raise InputError(f"{term!r:.80}: give two whole numbers, the lower first")
        if isinstance(term, Test | RangeTest) and self.constants is not None:
            declared = *self.attributes, *self.constants
            names = {"x", "y", *(name for cls, name in declared if cls == term.cls)}
            if term.attribute not in names:
                raise unknown_name(f"attribute of {term.cls}", str(term.attribute), names)
        if isinstance(term, Predicate) and term.name in self.vocabulary:
            raise InputError(f"{term.name!r} names both a relation and a predicate; rename one")

    def _check_links(self, term: Tied | Chain) -> None:
        if isinstance(term, Tied):
            links = term.links
        else:
            links = Relation(term.name, term.cls), Relation(term.name, term.end or term.cls)
        for link in links:
            self._check_term(link)
            if not (isinstance(link, Relation) and link.name in RELATIONS):
                raise InputError(f"{link} cannot be tied; use one of: {', '.join(RELATIONS)}")

    def _check_class(self, cls: str) -> None:
        if cls not in self.classes:
            raise unknown_name("class", str(cls), self.classes)


def _is_range(low: object, high: object) -> bool:
    return isinstance(low, Integral) and isinstance(high, Integral) and int(low) <= int(high)

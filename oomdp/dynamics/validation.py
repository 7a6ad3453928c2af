"""Checking a rulebook, which a person may have edited, against the names and sizes of its game.

The ranges of its numbers are in their types, and are checked as it is read.
"""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from oomdp.core.domain import Domain
from oomdp.core.errors import InputError, unknown_name
from oomdp.core.relations import MAX_RELATIONS
from oomdp.dynamics.platformer.depths import CARRYING, POSTURES, UNDERFOOT, is_relation
from oomdp.dynamics.platformer.rooms import LONGEST_STRIDE, PRIZE, RoomMap
from oomdp.dynamics.relations import nameable, named_in
from oomdp.dynamics.rulebook import (
    FORMAT,
    NETWORK_FORMAT,
    Advantage,
    Cycle,
    Motion,
    Move,
    Network,
    Primitive,
    Rule,
    Rulebook,
    Shot,
    Tested,
    Trail,
)
from oomdp.dynamics.rulebook.common import CONTACTS, UNTRIED, BookEntry
from oomdp.dynamics.screen import CELLS, SIDES
from oomdp.dynamics.steered.terms import condition_of
from oomdp.values.feature_tests import parse_test
from oomdp.values.features import feature_names
from oomdp.values.function import ValueFunction

_MOST_ENTRIES = {"shots": 32, "advantages": 2000}
# The lists whose entries name actions, classes or terms.
_NAMING = [
    *("moves", "shots", "motions", "rules", "advantages"),
    *("primitives", "tested", "cycles", "trails"),
]


def label(key: str, number: int, *words: object) -> str:
    """How an error names entry `number`, from 1, of a list: "rule 3 (touch shark)"."""
    name = f"{key.removesuffix('s')} {number}"
    about = " ".join(word[:40] for word in words if isinstance(word, str))
    return f"{name} ({about})" if about else name


def validated(book: Rulebook, domain: Domain, bars: Collection[str] | None = None) -> Rulebook:
    """`book` with its names spelt as in `domain`. Raises InputError, naming the entry at fault.

    If the game's `bars` are given, a meter must be one of them, or the icons of a class.
    """
    _check_shape(book)
    if book.map:
        _check_map(book.map)
    if book.network:
        _check_network(book.network, domain)
    with _naming("body.ticks"):
        ticks = {_known("action", a, domain.actions): n for a, n in book.body.ticks.items()}
    with _naming("tried"):
        tried = {
            on: {_known("class", cls, domain.classes): n for cls, n in counts.items()}
            for on, counts in book.tried.items()
        }
    laws = list(book.meters)
    if bars is not None:
        for index, law in enumerate(laws):
            with _naming(label("meters", index + 1)):
                laws[index] = replace(
                    law, meter=_known("meter", law.meter, {*bars, *domain.classes})
                )
    meters = [law.meter for law in laws]
    lists = {key: tuple(_entries(book, key, domain, meters)) for key in _NAMING}
    if (named := len(named_in((*book.rules, *book.tested), domain))) > MAX_RELATIONS:
        raise InputError(f"the rules name {named} relations; name at most {MAX_RELATIONS}")
    body = book.body if ticks == book.body.ticks else replace(book.body, ticks=ticks)
    return replace(book, body=body, tried=tried, meters=tuple(laws), **lists)


def _check_shape(book: Rulebook) -> None:
    if not FORMAT <= book.format <= NETWORK_FORMAT:
        fix = "upgrade oomdp-atari" if book.format > FORMAT else f"write format = {FORMAT}"
        known = f"{FORMAT} and {NETWORK_FORMAT}"
        raise InputError(f"format is {book.format}, and this version reads {known}; {fix}")
    for key, most in _MOST_ENTRIES.items():
        if (count := len(getattr(book, key))) > most:
            raise InputError(f"there are {count} {key}; keep at most {most}")
    if book.gravity and book.has_values:
        fix = "remove them, or [gravity]"
        raise InputError(f"advantages and a network are for a steered player; {fix}")
    for key, rows in (("walls", book.walls), ("ways", book.ways)):
        if len(rows) > CELLS or not all(re.fullmatch(f"[.0-9a-f]{{0,{CELLS}}}", r) for r in rows):
            raise InputError(f"{key}: write at most {CELLS} rows of {CELLS} hex digits or dots")
    if book.gravity is None and (book.primitives or any(rule.depth for rule in book.rules)):
        raise InputError("primitives and depths are for a player under gravity; add [gravity]")


def _check_network(network: Network, domain: Domain) -> None:
    try:
        ValueFunction.of(network, domain)
    except ValueError as error:
        raise InputError(f"network: {error}; write the rules out again") from None


def _check_map(rooms: RoomMap) -> None:
    for key in rooms.rooms:
        if not re.fullmatch(r"-?\d{1,6} -?\d{1,6}", key):
            fix = 'write two whole numbers, such as "3 0"'
            raise InputError(f"map.rooms: {key[:40]!r} is no place; {fix}")
    for level, votes in rooms.strides.items():
        if not (level.isdecimal() and all(0 < n <= LONGEST_STRIDE for n in votes)):
            fix = f"give a row, and numbers of rooms from 1 to {LONGEST_STRIDE}"
            raise InputError(f"map.strides: {level[:40]!r}: {fix}")
    for key, entry in rooms.entrances.items():
        if any(c.to != PRIZE and c.to[0] not in range(len(SIDES)) for c in entry.traversals):
            raise InputError(f"map.entries: {key[:80]!r}: an exit is a side from 0 to 3, and a row")


def _entries(book: Rulebook, key: str, domain: Domain, meters: list[str]) -> Iterator[BookEntry]:
    for number, entry in enumerate(getattr(book, key), 1):
        with _naming(label(key, number, *(getattr(entry, k, None) for k in ("on", "of", "cls")))):
            checked = _entry(entry, domain, meters)
        yield checked


def _entry(entry: BookEntry, domain: Domain, meters: list[str]) -> BookEntry:
    if isinstance(entry, Move | Shot):
        actions = tuple(_known("action", name, domain.actions) for name in entry.actions)
        entry = replace(entry, actions=actions)
    if isinstance(entry, Cycle) and not any(boxes for _, boxes in entry.frames):
        raise InputError("frames has no object; remove the entry")
    match entry:
        case Shot() | Motion() | Cycle() | Trail():
            return replace(entry, cls=_known("class", entry.cls, domain.classes))
        case Advantage():
            names = feature_names(domain.classes, domain.relations)
            return replace(entry, when=tuple(parse_test(t, names).text(names) for t in entry.when))
        case Tested():
            of = _known("class", entry.of, domain.classes)
            return replace(entry, of=of, when=_platformer_terms(entry.when, domain))
        case Primitive():
            return _primitive(entry, domain)
        case Rule():
            return _rule(entry, domain, meters)
    return entry


def _primitive(primitive: Primitive, domain: Domain) -> Primitive:
    of = primitive.of and _known("class", primitive.of, domain.classes)
    if primitive.kind == "flies" and not 0 < primitive.lands <= len(primitive.steps):
        raise InputError(f"lands is {primitive.lands}; give 1 to the number of steps")
    if primitive.kind == "brings" and primitive.where is None:
        raise InputError("add the key where")
    return replace(primitive, action=_known("action", primitive.action, domain.actions), of=of)


def _rule(rule: Rule, domain: Domain, meters: list[str]) -> Rule:
    is_contact = rule.on in CONTACTS
    if rule.depth is None:
        condition_of(rule.when, nameable(domain))
        if rule.on == "shot" and named_in([rule], domain):
            raise InputError("a relation is between the player and what it touches; remove it")
    elif rule.on != "touch":
        raise InputError("only a touch has a depth; remove the key depth")
    else:
        rule = replace(rule, when=_platformer_terms(rule.when, domain))
    for key, is_needed in {"side": rule.on == "leaves", "at": not is_contact}.items():
        if (getattr(rule, key) is not None) != is_needed:
            raise InputError(f"{'add' if is_needed else 'remove'} the key {key}")
    if rule.when and not is_contact:
        raise InputError("only a touch or a shot has terms; remove the key when")
    if rule.on in ("rises", "falls"):
        if not meters:
            raise InputError(f"no meter has a law; add a [[meters]] entry for {rule.of!r}")
        return replace(rule, of=_known("meter", rule.of, meters))
    classes = [*domain.classes, UNTRIED] if is_contact else domain.classes
    return replace(rule, of=_known("class", rule.of, classes))


def _platformer_terms(when: tuple[str, ...], domain: Domain) -> tuple[str, ...]:
    terms = [*(term for each in POSTURES for term in each), *(CARRYING + c for c in domain.classes)]
    terms += [each.name for each in nameable(domain)]
    spelt = []
    for literal in (" ".join(text.split()) for text in when):
        negation = "not " if literal.lower().startswith("not ") else ""
        spelt.append(negation + _known("term", literal[len(negation) :], terms))
    if UNDERFOOT in spelt and any(map(is_relation, spelt)):
        raise InputError("what is underfoot cannot depend on a relation; remove one of the two")
    return tuple(spelt)


def _known(kind: str, name: str, names: Collection[str]) -> str:
    """The one of `names` that `name` stands for, whatever its letter case."""
    alike = [n for n in names if n == name] or [n for n in names if n.lower() == name.lower()]
    if len(alike) != 1:
        raise unknown_name(kind, name, names)
    return alike[0]


@contextmanager
def _naming(where: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{where}: {error}") from None

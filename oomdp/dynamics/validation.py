"""Holding a rulebook that a person may have edited to the names and sizes of its game."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from oomdp.core.domain import Domain
from oomdp.core.errors import InputError, unknown_name
from oomdp.dynamics.platformer.depths import CARRYING, POSTURES
from oomdp.dynamics.platformer.rooms import LONGEST_STRIDE, PRIZE, RoomMap
from oomdp.dynamics.rulebook import (
    CELLS,
    FORMAT,
    MAX_ADVANTAGES,
    MAX_SHOTS,
    UNTRIED,
    Advantage,
    Cycle,
    Entry,
    Motion,
    Move,
    Primitive,
    Rule,
    Rulebook,
    Shot,
    Tested,
)
from oomdp.dynamics.terms import condition_of
from oomdp.values.features import feature_names
from oomdp.values.terms import parse_range

_NAMING = "moves", "shots", "motions", "rules", "advantages", "primitives", "tested", "cycles"


def label(key: str, number: int, *words: object) -> str:
    """How an error names entry `number`, from 1, of a list: "rule 3 (touch shark)"."""
    about = " ".join(word[:40] for word in words if isinstance(word, str))
    return f"{key.removesuffix('s')} {number}" + f" ({about})" * bool(about)


def validated(book: Rulebook, domain: Domain, bars: Collection[str] | None = None) -> Rulebook:
    """`book` with names spelt as in `domain`. Raises InputError, naming the entry at fault.

    A meter is one of the game's `bars`, if they are given, or the icons of a class.
    """
    if book.format != FORMAT:
        fix = "upgrade oomdp-atari" if book.format > FORMAT else f"write format = {FORMAT}"
        raise InputError(f"format is {book.format}, and this version reads {FORMAT}; {fix}")
    for key, most in (("shots", MAX_SHOTS), ("advantages", MAX_ADVANTAGES)):
        if (count := len(getattr(book, key))) > most:
            raise InputError(f"there are {count} {key}; keep at most {most}")
    if book.gravity and book.advantages:
        raise InputError("advantages are for a steered player; remove them, or [gravity]")
    for key, rows in (("walls", book.walls), ("ways", book.ways)):
        if len(rows) > CELLS or not all(re.fullmatch(f"[.0-9a-f]{{0,{CELLS}}}", r) for r in rows):
            raise InputError(f"{key}: write at most {CELLS} rows of {CELLS} hex digits or dots")
    if book.gravity is None and (book.primitives or any(rule.depth for rule in book.rules)):
        raise InputError("primitives and depths are for a player under gravity; add [gravity]")
    if book.map:
        _check_map(book.map)
    with _naming("body.ticks"):
        ticks = {_known("action", a, domain.actions): n for a, n in book.body.ticks.items()}
    with _naming("tried"):
        tried = {
            on: {_known("class", cls, domain.classes): n for cls, n in counts.items()}
            for on, counts in book.tried.items()
        }
    if bars is not None:
        laws = []
        for number, law in enumerate(book.meters, 1):
            with _naming(label("meters", number)):
                laws.append(
                    replace(law, meter=_known("meter", law.meter, {*bars, *domain.classes}))
                )
        book = replace(book, meters=tuple(laws))
    meters = [law.meter for law in book.meters]
    lists = {
        key: tuple(_entry(key, n, e, domain, meters) for n, e in enumerate(getattr(book, key), 1))
        for key in _NAMING
    }
    return replace(book, body=replace(book.body, ticks=ticks), tried=tried, **lists)


def _check_map(world: RoomMap) -> None:
    for key in (key for key in world.rooms if not re.fullmatch(r"-?\d{1,6} -?\d{1,6}", key)):
        fix = 'write two whole numbers, such as "3 0"'
        raise InputError(f"map.rooms: {key[:40]!r} is no place; {fix}")
    for level, votes in world.strides.items():
        if not (level.isdecimal() and all(0 < n <= LONGEST_STRIDE for n in votes)):
            fix = f"give a row, and numbers of rooms from 1 to {LONGEST_STRIDE}"
            raise InputError(f"map.strides: {level[:40]!r}: {fix}")
    for key, entry in world.entrances.items():
        if any(c.to != PRIZE and c.to[0] not in range(4) for c in entry.traversals):
            raise InputError(f"map.entries: {key[:80]!r}: an exit is a side from 0 to 3, and a row")


def _entry(key: str, number: int, entry: Entry, domain: Domain, meters: list[str]) -> Entry:
    with _naming(label(key, number, *(getattr(entry, k, None) for k in ("on", "of", "cls")))):
        if isinstance(entry, Move | Shot):
            actions = tuple(_known("action", name, domain.actions) for name in entry.actions)
            entry = replace(entry, actions=actions)
        if isinstance(entry, Advantage):
            names = feature_names(domain.classes)
            entry = replace(
                entry, when=tuple(parse_range(t, names).text(names) for t in entry.when)
            )
        if isinstance(entry, Primitive):
            of = entry.of and _known("class", entry.of, domain.classes)
            if entry.kind == "flies" and not 0 < entry.lands <= len(entry.steps):
                raise InputError(f"lands is {entry.lands}; give 1 to the number of steps")
            if entry.kind == "brings" and entry.where is None:
                raise InputError("add the key where")
            entry = replace(entry, action=_known("action", entry.action, domain.actions), of=of)
        if isinstance(entry, Tested):
            of = _known("class", entry.of, domain.classes)
            entry = replace(entry, of=of, when=_terms(entry.when, domain))
        if isinstance(entry, Cycle) and not any(boxes for _, boxes in entry.frames):
            raise InputError("frames has no object; remove the entry")
        if isinstance(entry, Shot | Motion | Cycle):
            entry = replace(entry, cls=_known("class", entry.cls, domain.classes))
        return _rule(entry, domain, meters) if isinstance(entry, Rule) else entry


def _rule(rule: Rule, domain: Domain, meters: list[str]) -> Rule:
    contact = rule.on in ("touch", "shot")
    if rule.depth is None:
        condition_of(rule.when)
    elif rule.on != "touch":
        raise InputError("only a touch has a depth; remove the key depth")
    else:
        rule = replace(rule, when=_terms(rule.when, domain))
    needs = {"side": rule.on == "leaves", "at": not contact}
    for key, needed in needs.items():
        if (getattr(rule, key) is not None) != needed:
            raise InputError(f"{'add' if needed else 'remove'} the key {key}")
    if rule.when and not contact:
        raise InputError("only a touch or a shot has terms; remove the key when")
    if rule.on in ("rises", "falls"):
        if not meters:
            raise InputError(f"no meter has a law; add a [[meters]] entry for {rule.of!r}")
        return replace(rule, of=_known("meter", rule.of, meters))
    return replace(rule, of=_known("class", rule.of, [*domain.classes, *[UNTRIED] * contact]))


def _terms(when: tuple[str, ...], domain: Domain) -> tuple[str, ...]:
    """Those of a touch under gravity."""
    terms = [*(term for each in POSTURES for term in each), *(CARRYING + c for c in domain.classes)]
    literals = [" ".join(text.split()) for text in when]
    negated = [literal.lower().startswith("not ") for literal in literals]
    return tuple(
        "not " * n + _known("term", text[4 * n :], terms) for text, n in zip(literals, negated)
    )


def _known(kind: str, name: str, names: Collection[str]) -> str:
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

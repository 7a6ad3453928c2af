"""Operators as the text of PDDL, or of PPDDL if any has several outcomes."""

import re
import unicodedata
from collections.abc import Hashable, Iterable, Sequence
from itertools import count
from typing import NamedTuple

from oomdp import Domain
from oomdp_lab.pddl.operators import PLACE, Effect, Fact, GroundedTask

_RESERVED = (
    "all and at cell define domain done either end exists forall imply not number object or over "
    "playing probabilistic problem reward start value when"
)
_MILLIONTHS = 10**6


class Files(NamedTuple):
    """The text of the two files. `actions` maps each operator's name to its action's index."""

    domain: str
    problem: str
    actions: dict[str, int]
    probabilistic: bool


class _Names:
    """Gives each thing a unique name that is valid in PDDL."""

    def __init__(self) -> None:
        self._names: dict[Hashable, str] = {}
        self._taken = set(_RESERVED.split())

    def of(self, thing: Hashable, *words: object) -> str:
        if thing not in self._names:
            text = unicodedata.normalize("NFKD", " ".join(map(str, words))).lower()
            plain = "-".join(re.findall("[a-z0-9]+", text.encode("ascii", "ignore").decode()))
            plain = plain if plain[:1].isalpha() else f"n-{plain}".rstrip("-")
            names = (f"{plain}-v{n}" if n > 1 else plain for n in count(1))
            self._names[thing] = next(name for name in names if name not in self._taken)
            self._taken.add(self._names[thing])
        return self._names[thing]


def files_of(task: GroundedTask, domain: Domain, title: str, rules: Sequence[str]) -> Files:
    """Write `task` as PDDL. The model's printed `rules` head the domain, as comments."""
    names = _Names()
    title = names.of("title", title, "learned")
    # Dicts serve as ordered sets here, so that the same model always gives the same text.
    constants: dict[str, dict[str, None]] = {}
    predicates: dict[str, None] = {}
    atoms: dict[Fact, str] = {}
    for fact in task.facts:
        cls, number, attribute, value = fact
        kind, thing = names.of(("class", cls), cls), names.of(("object", cls, number), cls, number)
        predicate = names.of(("attribute", cls, attribute), cls, attribute or "at")
        sort = "cell" if attribute == PLACE else "value"
        shown = re.sub(r"-(?=\d)", "m", str(value))  # A minus sign would be lost from the name.
        constant = names.of((sort, repr(value)), sort, shown)
        constants.setdefault(kind, {})[thing] = constants.setdefault(sort, {})[constant] = None
        predicates[f"({predicate} ?o - {kind} ?v - {sort})"] = None
        atoms[fact] = f"({predicate} {thing} {constant})"

    def literals(true: Iterable[Fact], false: Iterable[Fact]) -> list[str]:
        return [*(atoms[fact] for fact in true), *(f"(not {atoms[fact]})" for fact in false)]

    def effect(each: Effect) -> str:
        parts = literals(each.adds, each.deletes)
        if each.ending != "goes on":
            parts.append("(not (playing))")
        if each.ending == "goal":
            parts.append("(done)")
        return _all(parts)

    actions, schemas = {}, []
    for i, op in enumerate(task.operators, 1):
        actions[name := names.of(("operator", i), domain.name(op.action), i)] = op.action
        # Probabilities are rounded down, and PPDDL takes the remainder to mean no change.
        changes = [e for e in op.effects if e.adds or e.deletes or e.ending != "goes on"]
        probabilities = (int(e.probability * _MILLIONTHS) / _MILLIONTHS for e in changes)
        branches = "".join(f"\n      {p:.6f} {effect(e)}" for p, e in zip(probabilities, changes))
        schemas += [
            f"  (:action {name}",
            "    :parameters ()",
            f"    :precondition {_all(['(playing)', *literals(op.true, op.false)])}",
            f"    :effect (probabilistic{branches}))"
            if len(op.effects) > 1
            else f"    :effect {effect(op.effects[0])})",
        ]
    probabilistic = any(len(op.effects) > 1 for op in task.operators)
    requirements = ":strips :typing :negative-preconditions"
    if probabilistic:
        requirements += " :probabilistic-effects"
    lines = [
        "; The operators hold in the states that can be reached from the problem's first one.",
        "; They follow from what was learned:",
        *(f";   {rule.encode('unicode_escape').decode()}" for rule in rules),
        f"(define (domain {title})",
        f"  (:requirements {requirements})",
        f"  (:types {' '.join(constants)})",
        "  (:constants",
        *(f"    {' '.join(each)} - {kind}" for kind, each in constants.items()),
        "  )",
        "  (:predicates",
        *(f"    {predicate}" for predicate in ("(playing)", "(done)", *predicates)),
        "  )",
        *schemas,
        ")",
    ]
    problem = [
        f"(define (problem {names.of('problem', title, 'first state')})",
        f"  (:domain {title})",
        "  (:init",
        *(f"    {atom}" for atom in ("(playing)", *literals(task.start, ()))),
        "  )",
        "  (:goal (done))",
        ")",
    ]
    return Files("\n".join([*lines, ""]), "\n".join([*problem, ""]), actions, probabilistic)


def _all(parts: Iterable[str]) -> str:
    return f"(and {' '.join(parts)})"

"""A domain's relations as an array, which both engines and the values test in compiled code.

A *case* says which of some relations hold. Bit i of its number is for relation i.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from oomdp.core.domain import Domain
from oomdp.core.jit import Array, no_refcounts, portable
from oomdp.core.relations import MEASURES, RELATIONS, BoxRelation, Measures, measure
from oomdp.dynamics.rulebook import Rule, Tested

portable(measure)


def nameable(domain: Domain) -> tuple[BoxRelation, ...]:
    """The relations that a rule of touch may name. Only the domain's own are learned."""
    return *domain.relations, *(domain.vocabulary[name] for name in RELATIONS)


def named_in(entries: Iterable[Rule | Tested], domain: Domain) -> tuple[BoxRelation, ...]:
    """The relations on which any of these entries depends."""
    words = {word for entry in entries for text in entry.when for word in _term_of(text)}
    return tuple(each for each in nameable(domain) if each.name.lower() in words)


def _term_of(literal: str) -> list[str]:
    """The literal's term in lower case, if that is one word."""
    words = [word for word in literal.lower().split() if word != "not"]
    return words if len(words) == 1 else []


def holding_in(case: int, relations: Sequence[BoxRelation]) -> frozenset[str]:
    """The names of the relations that hold in a case."""
    return frozenset(each.name for bit, each in enumerate(relations) if case >> bit & 1)


@lru_cache(64)
def range_table(relations: tuple[BoxRelation, ...]) -> Array:
    """(relation, measure, least or greatest)."""
    return np.array([each.ranges for each in relations], float).reshape(-1, len(MEASURES), 2)


@no_refcounts
def case_of(ranges: Array, measures: Measures) -> int:
    """The case of two boxes, among the relations of a `range_table`."""
    case = 0
    for bit in range(len(ranges)):
        holds = True
        for i in range(len(measures)):
            holds &= ranges[bit, i, 0] <= measures[i] <= ranges[bit, i, 1]
        if holds:
            case |= 1 << bit
    return case

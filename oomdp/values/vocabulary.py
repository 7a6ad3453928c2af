"""`pred(s)` for the value network: which of its terms hold in a scene.

The templates define millions of terms, of which a game shows some thousands. So a term is known by
a *key*, which packs its template and its ranges, and gets a *number* when it is first seen.
"""

from collections.abc import Iterable, Sequence
from math import inf, prod
from typing import NamedTuple

import numpy as np

from oomdp.core.domain import Domain
from oomdp.core.jit import Array, compiled, inlined, record_type
from oomdp.core.relations import BoxRelation
from oomdp.dynamics.relations import nameable
from oomdp.dynamics.rulebook.network import (
    LIMIT,
    MEASURES,
    SUBJECTS,
    Edges,
    Measure,
    Subject,
    Template,
)
from oomdp.dynamics.steered.filter import SteeredScene
from oomdp.values.measures import ABSENT, measures_in

TERM_NUMBER = np.uint16
MAX_TERMS = int(np.iinfo(TERM_NUMBER).max)
MAX_TRUE_TERMS = 384
KEY = np.dtype("<i8")
_COLOURS = 1 << 24
# The index is a hash table that is at most half full. Each slot has a key and its term's number.
_SLOT_BITS = 17
_SLOTS = 1 << _SLOT_BITS
_UNKNOWN = -1
_COLOUR_COLUMN = MEASURES.index("colour")
_TEMPLATE = record_type(subject=np.int64, first_test=np.int64, end_test=np.int64)
_TEST = record_type(column=np.int64, ranges=np.int64, range_of=(np.int16, 2 * LIMIT))


class ValueTerm(NamedTuple):
    """The term "some `subject` has each of these measures from its least to its greatest value"."""

    subject: Subject
    ranges: dict[Measure, tuple[float, float]]


class Vocabulary:
    """The terms that have been seen, with their `keys` in the order of their numbers.

    `classes` are in the order in which they were first met, so a profile's order does not matter.
    Raises ValueError for templates or keys that are damaged.
    """

    def __init__(
        self, templates: Sequence[Template], classes: Iterable[str] = (), keys: Iterable[int] = ()
    ) -> None:
        self.templates, self.classes, self.keys = tuple(templates), list(classes), list(keys)
        if not len(set(self.keys)) == len(self.keys) <= MAX_TERMS:
            raise ValueError("the values have too many terms, or one of them twice")
        self._index = np.full((_SLOTS, 2), _UNKNOWN, np.int64)
        _enter(self._index, np.array(self.keys, np.int64), 0)
        if not self.templates:
            raise ValueError("the values have no templates")
        self._templates, self._tests = _tabulated(self.templates)
        self._domain: Domain | None = None
        self._last_scene: SteeredScene | None = None

    def pred(self, domain: Domain, scene: SteeredScene, grow: bool = False) -> Array:
        """The numbers of the terms that hold. New ones are left out, unless it may `grow`."""
        keys = self._keys_in(domain, scene)
        known, new_keys = _look_up(self._index, keys)
        if grow and len(new_keys):
            new_keys = new_keys[: MAX_TERMS - len(self.keys)]
            _enter(self._index, new_keys, len(self.keys))
            self.keys += new_keys.tolist()
            known, _ = _look_up(self._index, keys)
        return known

    def check(self, domain: Domain) -> None:
        """Raise ValueError if it has a class that `domain` lacks, whose terms would never hold."""
        if missing := sorted(set(self.classes) - set(domain.classes)):
            raise ValueError(f"the values name the class {missing[0][:40]!r}, which the game lacks")

    def term(self, number: int) -> ValueTerm:
        """What the term with this number says."""
        rest, index = divmod(self.keys[number], len(self.templates))
        template = self.templates[index]
        ranges = {}
        for name, edges in reversed(template.ranges):
            rest, which = divmod(rest, _range_count(name, edges))
            ranges[name] = _range(name, edges, which)
        return ValueTerm(template.subject, dict(reversed(ranges.items())))

    def _keys_in(self, domain: Domain, scene: SteeredScene) -> Array:
        """The last answer is kept, since the policy and the learner ask about the same scene."""
        if domain is not self._domain:
            self._take_up(domain)
        if scene is not self._last_scene:
            table = measures_in(scene, self._class_numbers, self._relations)
            self._last_keys = _keys_of(table, self._templates, self._tests)
            self._last_scene = scene
        return self._last_keys

    def _take_up(self, domain: Domain) -> None:
        self.classes += sorted(set(domain.classes) - set(self.classes))
        self._class_numbers = np.array([self.classes.index(cls) for cls in domain.classes])
        self._relations: tuple[BoxRelation, ...] = nameable(domain)
        self._domain = domain


def _range_count(name: Measure, edges: Edges) -> int:
    if name == "colour":
        return _COLOURS
    return len(edges) + 1 if edges else 2 * LIMIT


def _range(name: Measure, edges: Edges, which: int) -> tuple[float, float]:
    if name == "colour":
        return which, which
    if not edges:
        return which - LIMIT, which - LIMIT
    bounds = -inf, *edges, inf
    return bounds[which], bounds[which + 1] - 1


def _tabulated(templates: Sequence[Template]) -> tuple[Array, Array]:
    """A `_TEMPLATE` for each template, and the `_TEST`s that they refer to."""
    values = np.arange(-LIMIT, LIMIT)
    rows = []
    tests: list[tuple[int, int, Array]] = []
    for template in templates:
        terms = prod(_range_count(*each) for each in template.ranges)
        if terms * len(templates) > np.iinfo(KEY).max:
            raise ValueError("a template of the values has too many terms")
        first = len(tests)
        for name, edges in template.ranges:
            range_of = np.searchsorted(edges, values, "right") if edges else values + LIMIT
            tests.append((MEASURES.index(name), _range_count(name, edges), range_of))
        rows.append((SUBJECTS.index(template.subject), first, len(tests)))
    return np.array(rows, _TEMPLATE), np.array(tests, _TEST)


@compiled
def _keys_of(table: Array, templates: Array, tests: Array) -> Array:
    """The keys of the terms that hold in a table of measures, each once and in order."""
    keys, count = np.empty(len(table) * len(templates), np.int64), 0
    for row in range(len(table)):
        for index, template in enumerate(templates):
            if not table[row, -1] >> template.subject & 1:
                continue
            key = 0
            for at in range(template.first_test, template.end_test):
                test = tests[at]
                value = table[row, test.column]
                if value == ABSENT:
                    break
                if test.column != _COLOUR_COLUMN:
                    value = test.range_of[min(max(value + LIMIT, 0), 2 * LIMIT - 1)]
                key = key * test.ranges + value
            else:
                keys[count] = key * len(templates) + index
                count += 1
    return np.unique(keys[:count])


@inlined
def _slot_of(index: Array, key: int) -> int:
    """The slot that has `key`, or else the empty one that would get it."""
    slot = int((key * 0x61C8864680B583EB) >> (64 - _SLOT_BITS)) % _SLOTS
    while index[slot, 1] != _UNKNOWN and index[slot, 0] != key:
        slot = (slot + 1) % _SLOTS
    return slot


@compiled
def _enter(index: Array, keys: Array, first_number: int) -> None:
    """Put new `keys` into the index, numbered on from `first_number`."""
    for number, key in enumerate(keys, first_number):
        index[_slot_of(index, key)] = key, number


@compiled
def _look_up(index: Array, keys: Array) -> tuple[Array, Array]:
    """The numbers of those `keys` that the index has, and the other keys."""
    numbers = np.array([index[_slot_of(index, key), 1] for key in keys])
    is_known = numbers != _UNKNOWN
    return numbers[is_known][:MAX_TRUE_TERMS].astype(TERM_NUMBER), keys[~is_known]

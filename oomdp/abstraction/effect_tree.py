"""A tree for each action that predicts its effect on some outputs, from as little as will do."""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import compress
from math import lgamma, log
from typing import NamedTuple

import numpy as np

from oomdp.abstraction.criteria import Floats, InformationGain, Targets, Verdicts
from oomdp.abstraction.growth import Growth
from oomdp.abstraction.outputs import Change, Output, changes
from oomdp.abstraction.questions import Question, Table
from oomdp.abstraction.tree import Answers, Node, Path, Rows, Split, leaves, outline, tested
from oomdp.core.domain import Domain
from oomdp.core.terms import Terms

# A fall that is seen in one sample of a hundred gains far less than the paper's 0.1 bits.
_CRITERION = InformationGain(least=0.0)
# What a class must save to be kept, in nats. Less than this is within a greedy tree's luck.
_PRICE = 20.0
_PRIOR, _SHOWN = 0.1, 3


class Way(NamedTuple):
    """One thing that has happened at a leaf: in how many samples, and in about how many ticks."""

    change: Change
    samples: int
    duration: int


class EffectTree(NamedTuple):
    """`roots` and `ways` have an entry for each action. A leaf's ways come likeliest first.

    `length` is the description length, in nats, of the trees and of the samples given those.
    """

    outputs: Sequence[Output]
    questions: Sequence[Question]
    roots: Sequence[Node]
    ways: Sequence[dict[Path, list[Way]]]
    length: float

    @property
    def title(self) -> str:
        return " and ".join(map(str, self.outputs))

    @property
    def asked(self) -> list[Question]:
        return [self.questions[i] for i in sorted(set().union(*map(tested, self.roots)))]

    def lines(self, domain: Domain) -> list[str]:
        """Under each action's name, its tree. Actions that have the same tree share it."""
        shared: dict[tuple[str, ...], list[str]] = {}
        for name, root, ways in zip(domain.actions, self.roots, self.ways):
            captions = {path: self._caption(own, domain.player) for path, own in ways.items()}
            lines = outline(root, [q.name for q in self.questions], captions.__getitem__)
            shared.setdefault(tuple(lines), []).append(name)
        return [
            line
            for lines, names in shared.items()
            for line in (f"{', '.join(names)}:", *(f"    {line}" for line in lines))
        ]

    def _caption(self, ways: Sequence[Way], player: str) -> str:
        total = sum(way.samples for way in ways)
        texts = [
            way.change.describe(self.outputs, player)
            + f" ({way.samples} of {total})" * (len(ways) > 1)
            for way in ways[:_SHOWN]
        ]
        return " or ".join(texts + ["other"] * (len(ways) > _SHOWN)) or "never tried"


def grow(
    table: Table, outputs: Sequence[Output], kept: Collection[str], domain: Domain, terms: Terms
) -> EffectTree:
    """The tree of `outputs`. Sources not yet `kept` are dropped while it does as well without.

    Greedy splits alone would keep any scenery that happens to stand beside something that matters.
    """
    found = [changes(own, outputs, domain, terms) for own in table.samples]
    labels = [_numbered(own) for own in found]
    costs = _costs(table)
    memory: dict[tuple[int, bytes], tuple[Node, float]] = {}

    def without(dropped: Collection[str]) -> tuple[float, list[Node]]:
        allowed = np.array([q.source not in dropped for q in table.questions], np.bool_)
        fits = []
        for action, (x, y) in enumerate(zip(table.answers, labels)):
            key = action, (allowed & x.any(axis=0)).tobytes()
            if key not in memory:
                memory[key] = _fit(x & allowed, y, costs)
            fits.append(memory[key])
        return sum(length for _, length in fits), [root for root, _ in fits]

    dropped: list[str] = []
    length, roots = without(dropped)
    while True:
        used = {table.questions[i].source for root in roots for i in tested(root)}
        trials = {each: without([*dropped, each]) for each in sorted(used - {"", *kept})}
        least = min(trials, key=lambda each: trials[each][0], default=None)
        if least is None or trials[least][0] > length + _PRICE:
            break
        dropped.append(least)
        length, roots = trials[least]

    ways = []
    for root, x, own, samples in zip(roots, table.answers, found, table.samples):
        rows = {leaf.path: leaf.rows.tolist() for leaf in leaves(root, x)}
        ways.append({p: _ways([(own[i], samples[i].duration) for i in rows[p]]) for p in rows})
    return EffectTree(outputs, table.questions, roots, ways, length)


def _costs(table: Table) -> list[float]:
    """The nats that it takes to name each question: a term, or an attribute and then a value."""
    ever = np.vstack(table.answers).any(axis=0).reshape(-1).tolist()
    choices = Counter(
        q.name if q.value is None else q.reads[0] for q in compress(table.questions, ever)
    )
    return [
        log(max(len(choices), 2) * (1 if q.value is None else max(choices[q.reads[0]], 1)))
        for q in table.questions
    ]


def _fit(x: Answers, labels: Rows, costs: Sequence[float]) -> tuple[Node, float]:
    """A tree, and its description length in nats: of its splits, and of the labels given those.

    It is grown too far and then cut back, since a split may be of use only with those below it.
    """
    mass = _PRIOR * (labels.max(initial=0) + 1)

    def pruned(node: Node, rows: Rows) -> tuple[Node, float]:
        alone = lgamma(len(rows) + mass) - lgamma(mass)
        alone -= sum(lgamma(n + _PRIOR) - lgamma(_PRIOR) for n in np.bincount(labels[rows]))
        if node is None:
            return None, alone
        holds = x[rows, node.feature]
        (yes, left), (no, right) = pruned(node.yes, rows[holds]), pruned(node.no, rows[~holds])
        length = left + right + costs[node.feature]
        return (Split(node.feature, yes, no), length) if length < alone else (None, alone)

    def lenient(cells: Floats, targets: Targets, tests: Floats) -> Verdicts:
        return _CRITERION(cells, targets, np.ones_like(tests))

    root = Growth(lenient, states=x.shape[1], enough=2).grow(None, x, lambda _: labels[:, None])
    return pruned(root, np.arange(len(x)))


def _numbered(found: Sequence[Change]) -> Rows:
    numbers: dict[Change, int] = {}
    return np.array([numbers.setdefault(change, len(numbers)) for change in found], np.intp)


def _ways(seen: Sequence[tuple[Change, int]]) -> list[Way]:
    ticks: Counter[Change] = Counter()
    for change, duration in seen:
        ticks[change] += duration
    counts = Counter(change for change, _ in seen)
    return [Way(change, n, round(ticks[change] / n)) for change, n in counts.most_common()]

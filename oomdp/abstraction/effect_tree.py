"""A tree for each action that predicts its effect on some outputs from as few terms as it can."""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import compress
from math import lgamma, log
from typing import NamedTuple

import numpy as np

from oomdp.abstraction.criteria import Floats, InformationGain, SplitScores, Targets
from oomdp.abstraction.growth import TreeGrower
from oomdp.abstraction.outputs import Change, Output, changes
from oomdp.abstraction.questions import Question, Table
from oomdp.abstraction.tree import Answers, Node, Rows, Split, TreePath, leaves, outline, tested
from oomdp.core.domain import Domain
from oomdp.core.terms import Terms

# A fall that is seen in one sample of a hundred gains far less than the paper's 0.1 bits.
_CRITERION = InformationGain(least=0.0)
# A class is kept only if it shortens the description by this many nats. Less than this is within
# the noise of growing a tree greedily.
_MIN_SAVING_NATS = 20.0
# The pseudo-count of each label at a leaf.
_PRIOR = 0.1
_MAX_PRINTED_OUTCOMES = 3


class LeafOutcome(NamedTuple):
    """One change seen at a leaf, with its number of samples and their mean duration in ticks."""

    change: Change
    samples: int
    duration: int


class EffectTree(NamedTuple):
    """Predicts what each action does to the `outputs`.

    Attributes:
        questions: The questions to which the splits refer by number.
        roots: For each action, its tree.
        outcomes: For each action and leaf, what has been seen there, the likeliest first.
        length: The description length in nats: of the trees, and of the samples given the trees.
    """

    outputs: Sequence[Output]
    questions: Sequence[Question]
    roots: Sequence[Node]
    outcomes: Sequence[dict[TreePath, list[LeafOutcome]]]
    length: float

    @property
    def title(self) -> str:
        return " and ".join(map(str, self.outputs))

    @property
    def asked(self) -> list[Question]:
        """The questions that any action's tree asks."""
        return [self.questions[i] for i in sorted(set().union(*map(tested, self.roots)))]

    def lines(self, domain: Domain) -> list[str]:
        """Under each action's name, its tree. Actions that have the same tree share it."""
        shared: dict[tuple[str, ...], list[str]] = {}
        for name, root, outcomes in zip(domain.actions, self.roots, self.outcomes):
            captions = {path: self._caption(seen, domain.player) for path, seen in outcomes.items()}
            lines = outline(root, [q.name for q in self.questions], captions.__getitem__)
            shared.setdefault(tuple(lines), []).append(name)
        return [
            line
            for lines, names in shared.items()
            for line in (f"{', '.join(names)}:", *(f"    {line}" for line in lines))
        ]

    def _caption(self, outcomes: Sequence[LeafOutcome], player: str) -> str:
        total = sum(outcome.samples for outcome in outcomes)
        texts = []
        for outcome in outcomes[:_MAX_PRINTED_OUTCOMES]:
            text = outcome.change.describe(self.outputs, player)
            if len(outcomes) > 1:
                text += f" ({outcome.samples} of {total})"
            texts.append(text)
        if len(outcomes) > _MAX_PRINTED_OUTCOMES:
            texts.append("other")
        return " or ".join(texts) or "never tried"


def grow(
    table: Table, outputs: Sequence[Output], kept: Collection[str], domain: Domain, terms: Terms
) -> EffectTree:
    """The effect tree of `outputs`. Sources not in `kept` are dropped if they help little."""
    all_changes = [changes(samples, outputs, domain, terms) for samples in table.samples]
    length, roots = _eliminate_sources(table, list(map(_numbered, all_changes)), kept)
    outcomes = []
    for root, x, seen, samples in zip(roots, table.answers, all_changes, table.samples):
        by_leaf = {}
        for leaf in leaves(root, x):
            at_leaf = [(seen[i], samples[i].duration) for i in leaf.rows.tolist()]
            by_leaf[leaf.path] = _leaf_outcomes(at_leaf)
        outcomes.append(by_leaf)
    return EffectTree(outputs, table.questions, roots, outcomes, length)


def _eliminate_sources(
    table: Table, labels: Sequence[Rows], kept: Collection[str]
) -> tuple[float, list[Node]]:
    """The description length and each action's tree, after backward elimination of sources.

    Greedy splits alone would keep any scenery that happens to stand beside something that matters.
    """
    costs = _question_costs(table)
    cache: dict[tuple[int, bytes], tuple[Node, float]] = {}

    def fit_without(dropped: Collection[str]) -> tuple[float, list[Node]]:
        allowed = np.array([q.source not in dropped for q in table.questions], np.bool_)
        fits = []
        for action, (x, y) in enumerate(zip(table.answers, labels)):
            key = action, (allowed & x.any(axis=0)).tobytes()
            if key not in cache:
                cache[key] = _fit(x & allowed, y, costs)
            fits.append(cache[key])
        return sum(length for _, length in fits), [root for root, _ in fits]

    dropped: list[str] = []
    length, roots = fit_without(dropped)
    while True:
        used = {table.questions[i].source for root in roots for i in tested(root)}
        trials = {source: fit_without([*dropped, source]) for source in sorted(used - {"", *kept})}
        least_useful = min(trials, key=lambda source: trials[source][0], default=None)
        if least_useful is None or trials[least_useful][0] > length + _MIN_SAVING_NATS:
            return length, roots
        dropped.append(least_useful)
        length, roots = trials[least_useful]


def _question_costs(table: Table) -> list[float]:
    """The nats that it takes to name each question: a term, or an attribute and then a value."""
    ever_true = np.vstack(table.answers).any(axis=0).reshape(-1).tolist()
    choices = Counter(
        q.name if q.value is None else q.reads[0] for q in compress(table.questions, ever_true)
    )
    return [
        log(max(len(choices), 2) * (1 if q.value is None else max(choices[q.reads[0]], 1)))
        for q in table.questions
    ]


def _fit(x: Answers, labels: Rows, costs: Sequence[float]) -> tuple[Node, float]:
    """A tree, and its description length in nats: of its splits, and of the labels given those.

    It is grown too far and then pruned, since a split may be of use only with those below it.
    """
    prior_mass = _PRIOR * (labels.max(initial=0) + 1)

    def pruned(node: Node, rows: Rows) -> tuple[Node, float]:
        as_leaf = lgamma(len(rows) + prior_mass) - lgamma(prior_mass)
        as_leaf -= sum(lgamma(n + _PRIOR) - lgamma(_PRIOR) for n in np.bincount(labels[rows]))
        if node is None:
            return None, as_leaf
        holds = x[rows, node.feature]
        yes, yes_length = pruned(node.yes, rows[holds])
        no, no_length = pruned(node.no, rows[~holds])
        length = yes_length + no_length + costs[node.feature]
        return (Split(node.feature, yes, no), length) if length < as_leaf else (None, as_leaf)

    def uncorrected(cells: Floats, targets: Targets, tests: Floats) -> SplitScores:
        return _CRITERION(cells, targets, np.ones_like(tests))

    grower = TreeGrower(uncorrected, states=x.shape[1], enough=2)
    root = grower.grow(None, x, lambda _: labels[:, None])
    return pruned(root, np.arange(len(x)))


def _numbered(found: Sequence[Change]) -> Rows:
    numbers: dict[Change, int] = {}
    return np.array([numbers.setdefault(change, len(numbers)) for change in found], np.intp)


def _leaf_outcomes(seen: Sequence[tuple[Change, int]]) -> list[LeafOutcome]:
    ticks: Counter[Change] = Counter()
    for change, duration in seen:
        ticks[change] += duration
    counts = Counter(change for change, _ in seen)
    return [LeafOutcome(change, n, round(ticks[change] / n)) for change, n in counts.most_common()]

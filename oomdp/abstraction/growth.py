"""Growing a tree (Wolfe and Barto, Algorithm 1): split, recompute the targets, and repeat."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oomdp.abstraction.criteria import Criterion, Floats, SplitScores, Targets
from oomdp.abstraction.tree import Answers, Leaf, Node, Rows, Split, graft, leaves

# Scores that differ by less are a tie, which goes to the earlier feature.
_DIGITS = 9


class _Data(NamedTuple):
    """Samples' features and targets, and the number of leaves in the whole tree."""

    x: Answers
    targets: Targets
    leaves: int

    def at(self, rows: Rows) -> "_Data":
        return _Data(self.x[rows], self.targets[rows], self.leaves)


class _Choice(NamedTuple):
    """A split, ordered so that the least is the best: the shallowest, then the highest score.

    `depth` is how many splits it takes to pass the test, and `loss` is the negated score.
    """

    depth: int
    loss: float
    feature: int


@dataclass(frozen=True)
class TreeGrower:
    """Splits leaves for as long as that helps to predict the targets.

    Attributes:
        criterion: Scores and tests candidate splits.
        states: How many of the features describe the state. They come first.
        enough: The number of samples that a leaf needs before it is tested.
        k: The look-ahead. Where no single split passes, up to `k` are tested together.
        depths: Gives the number of splits that each feature counts as, from the features that
            are true at a leaf. By default each counts as one.
    """

    criterion: Criterion
    states: int
    enough: int
    k: int = 1
    depths: Callable[[Collection[int]], NDArray[np.int64]] | None = None

    def grow(self, tree: Node, x: Answers, targets: Callable[[Node], Targets]) -> Node:
        """`tree` with further splits, until the `targets` that depend on it no longer change."""
        labels = targets(tree)
        while True:
            data = _Data(x, labels, sum(1 for _ in leaves(tree, x[:0])))
            for leaf in list(leaves(tree, x, states=self.states)):
                tree = graft(tree, leaf.path, self._split(leaf, data))
            labels = targets(tree)
            if np.array_equal(labels, data.targets):
                return tree

    def _split(self, state: Leaf, data: _Data) -> Node:
        """The subtree that replaces a state leaf.

        The best split of any of its action leaves is made first. If that tests the state, it goes
        above the action subtree.
        """
        actions = state.below
        options = {}
        fresh = leaves(actions, data.x, state.rows)
        while True:
            for leaf in fresh:
                held = [feature for feature, holds in (*state.path, *leaf.path) if holds]
                if choice := self._best(data.at(leaf.rows), held):
                    options[leaf.path] = choice, leaf.rows
            if not options:
                return actions
            path = min(options, key=lambda path: options[path][0])
            (_, _, feature), rows = options.pop(path)
            if feature < self.states:
                both = Split(feature, actions, actions)
                halves = leaves(both, data.x, state.rows, self.states, state.path)
                return Split(feature, *(self._split(half, data) for half in halves))
            actions = graft(actions, path, Split(feature, None, None))
            fresh = leaves(Split(feature, None, None), data.x, rows, path=path)

    def _best(self, data: _Data, held: list[int]) -> _Choice | None:
        """The best split that passes at a leaf where the features in `held` are true."""
        x = data.x
        if len(x) < max(self.enough, 2) or (data.targets == data.targets[0]).all():
            return None
        depths = self.depths(held) if self.depths else np.ones(x.shape[1], np.int64)
        varies = x.any(axis=0) & ~x.all(axis=0)
        usable = np.flatnonzero(varies & (depths <= self.k)).tolist()
        for depth in range(1, self.k + 1):
            if passing := self._passing_sets(data, usable, depths, depth):
                loss, features = min(passing)
                # Split on only the best of the set. If the rest help, they are found next.
                scores, _ = self._score(np.array(features)[:, None], data)
                return _Choice(depth, loss, features[scores.argmax()])
        return None

    def _passing_sets(
        self, data: _Data, usable: list[int], depths: NDArray[np.int64], depth: int
    ) -> list[tuple[float, list[int]]]:
        """For each size, the best passing set of features that counts as `depth` splits.

        Each comes after its negated score.
        """
        passing = []
        for size in range(1, depth + 1):
            sets = np.array(list(combinations(usable, size)), np.intp).reshape(-1, size)
            sets = sets[depths[sets].sum(axis=1) == depth]
            if len(sets) == 0:
                continue
            scores, passes = self._score(sets, data)
            if passes.any():
                best = np.where(passes, scores.round(_DIGITS), -np.inf).argmax()
                passing.append((-round(scores[best], _DIGITS), sets[best].tolist()))
        return passing

    def _score(self, sets: Rows, data: _Data) -> SplitScores:
        # A needless state split spreads, since each leaf that leads there must then predict it.
        # So its test is also corrected for the number of leaves in the tree.
        tests = np.where(sets[:, 0] < self.states, float(data.leaves), 1.0) * len(sets)
        return self.criterion(_cells(data.x, sets), data.targets, tests)


def _cells(x: Answers, sets: Rows) -> Floats:
    """For each set of features, the samples that give each combination of answers."""
    size = sets.shape[1]
    cell = sum(x.T[sets[:, i]].astype(np.int8) << i for i in range(size))
    return np.asarray(np.asarray(cell)[:, None] == np.arange(1 << size)[:, None], np.float64)

"""The counts of labels under term vectors, arranged so that many sets of terms are judged fast."""

from collections import Counter
from collections.abc import Mapping
from math import inf
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

# The pseudo-count of each label in each cell.
_PRIOR = 0.1


class TermGroup(NamedTuple):
    """Terms that have always changed together. If they have not `varied`, they never changed."""

    mask: int
    varied: bool


class CountIndex:
    """An index of `counts`, which says how often each label has followed each term vector.

    The pseudo-counts of a cell's labels are scaled down if they would sum to over `max_prior`.

    Attributes:
        groups: All the terms, in groups.
        candidates: The first term of each group that has varied, as a mask.
        label_count: The number of distinct labels.
    """

    def __init__(
        self, counts: Mapping[int, Counter[Any]], terms: int, max_prior: float = inf
    ) -> None:
        self._first = next(iter(counts))
        self._totals = [labels.total() for labels in counts.values()]
        size = terms // 8 + 1
        packed = b"".join((bits ^ self._first).to_bytes(size, "little") for bits in counts)
        rows = np.frombuffer(packed, np.uint8).reshape(len(counts), size)
        flipped = np.unpackbits(rows, axis=1, bitorder="little")[:, :terms]
        # For each term, a bit for each vector in which it differs from the first vector.
        columns = np.packbits(flipped.T, axis=1, bitorder="little")
        self._flipped_in = [int.from_bytes(column.tobytes(), "little") for column in columns]
        masks: dict[int, int] = {}
        for term, vectors in enumerate(self._flipped_in):
            masks[vectors] = masks.get(vectors, 0) | 1 << term
        self.groups = [TermGroup(mask, vectors != 0) for vectors, mask in masks.items()]
        self.candidates = [group.mask & -group.mask for group in self.groups if group.varied]

        # From here on there is a row for each pair of a vector and a label.
        numbers: dict[Any, int] = {}
        pairs = [
            (vector, numbers.setdefault(label, len(numbers)), n)
            for vector, labels in enumerate(counts.values())
            for label, n in labels.items()
        ]
        vector_of, self._labels, self._times = np.array(pairs, np.int64).T
        self.label_count = len(numbers)
        self._prior = min(_PRIOR, max_prior / (self.label_count + 1))
        self._flipped = flipped[vector_of][:, [term.bit_length() - 1 for term in self.candidates]]
        # Each candidate splits the rows into those in which it flipped, and the others.
        times = self._flipped * self._times[:, None]
        self._split_times = np.hstack([times, self._times[:, None] - times])

    def has(self, mask: int, bits: int, samples: int) -> bool:
        """Whether at least so many samples agree with `bits` on the terms in `mask`."""
        vectors, differences = (1 << len(self._totals)) - 1, bits ^ self._first
        while mask:
            term = mask & -mask
            flipped = self._flipped_in[term.bit_length() - 1]
            vectors &= flipped if differences & term else ~flipped
            mask ^= term
        while vectors and samples > 0:
            vector = vectors.bit_length() - 1
            samples -= self._totals[vector]
            vectors ^= 1 << vector
        return samples <= 0

    def log_likelihood(self) -> float:
        """The log marginal likelihood of the empty set of terms, in nats."""
        one_cell = np.zeros_like(self._labels)
        return float(self._log_likelihoods(one_cell, self._times[:, None])[0])

    def log_likelihoods_with(self, mask: int) -> list[float]:
        """That of the set `mask` with each of the candidates added."""
        cells = np.zeros_like(self._labels)
        for column, term in enumerate(self.candidates):
            if mask & term:
                cells = 2 * cells + self._flipped[:, column]
        halves = self._log_likelihoods(cells, self._split_times)
        return list(halves.reshape(2, len(self.candidates)).sum(axis=0).tolist())

    def _log_likelihoods(
        self, cells: NDArray[np.int64], times: NDArray[np.int64]
    ) -> NDArray[np.float64]:
        """The Dirichlet-multinomial's, for each column of `times`, summed over the rows' `cells`.

        The prior keeps room for one label not yet seen.
        """
        from scipy.special import gammaln

        by_label = _sums(cells * self.label_count + self._labels, times)
        by_cell = _sums(cells, times)
        prior_mass = self._prior * (self.label_count + 1)
        of_labels = gammaln(by_label + self._prior) - gammaln(self._prior)
        of_cells = gammaln(prior_mass) - gammaln(by_cell + prior_mass)
        return np.asarray(of_labels.sum(axis=0) + of_cells.sum(axis=0), np.float64)


def _sums(keys: NDArray[np.int64], rows: NDArray[np.int64]) -> NDArray[np.int64]:
    """The sum of the rows of each distinct key."""
    order = np.argsort(keys)
    _, starts = np.unique(keys[order], return_index=True)
    return np.add.reduceat(rows[order], starts)

"""The adaptive k-Meteorologists, which learn which few terms an outcome depends on.

A meteorologist is a set of terms, held as a bit mask. Each assignment of truth values to those
terms is a *cell*, and the meteorologist keeps a distribution of labels for each cell.
"""

from collections import Counter
from collections.abc import Hashable
from itertools import combinations, takewhile
from math import inf
from typing import Generic, TypeVar

from oomdp.kool.counts import CountIndex

L = TypeVar("L", bound=Hashable)
# A set whose score is within this many nats of the best is still plausible.
_PLAUSIBLE_NATS = 3.0
# The best sets of each size are extended by every term, to make about this many of the next size.
# With few terms, that is every set there is.
_SETS_PER_SIZE = 150


def _frequencies(counts: Counter[L]) -> dict[L, float]:
    total = counts.total()
    return {label: n / total for label, n in counts.items()}


class AdaptiveMeteorologists(Generic[L]):
    """Algorithm 11 as printed, with a meteorologist for each set of `d` out of `terms` terms.

    A cell is known after `m` samples. Once two meteorologists have disagreed by `epsilon` / 2 on
    `m` samples, the one with the greater squared error is deleted. `m` must be large enough
    to estimate a probability to within about `epsilon`, or the true one may be deleted.

    Attributes:
        masks: The meteorologists that have not been deleted.
    """

    def __init__(self, terms: int, d: int, m: int = 200, epsilon: float = 0.1) -> None:
        self.masks = [sum(1 << i for i in chosen) for chosen in combinations(range(terms), d)]
        self._m, self._epsilon = m, epsilon
        self._cells: dict[tuple[int, int], Counter[L]] = {}
        # For each pair: their disagreements, and the first's squared error less the second's.
        self._comparisons: dict[tuple[int, int], tuple[int, float]] = {}

    def predict(self, bits: int) -> dict[L, float] | None:
        """Each label's probability, or None unless all meteorologists know the cell and agree."""
        forecasts = list(self._forecasts(bits).values())
        if len(forecasts) < len(self.masks):
            return None
        ranges = {label: [f.get(label, 0.0) for f in forecasts] for f in forecasts for label in f}
        if any(max(ps) - min(ps) > self._epsilon for ps in ranges.values()):
            return None
        middle = {label: (max(ps) + min(ps)) / 2 for label, ps in ranges.items()}
        return {label: p / sum(middle.values()) for label, p in middle.items()}

    def learn(self, bits: int, label: L) -> None:
        forecasts = self._forecasts(bits)
        if len(forecasts) < len(self.masks):
            for mask in set(self.masks) - set(forecasts):
                self._cells.setdefault((mask, bits & mask), Counter())[label] += 1
        elif self.predict(bits) is None:
            for (i, a), (j, b) in combinations(forecasts.items(), 2):
                if i in self.masks and j in self.masks:
                    self._compare(i, j, a, b, label)

    def _compare(self, i: int, j: int, a: dict[L, float], b: dict[L, float], label: L) -> None:
        """Score meteorologist i's forecast `a` against j's forecast `b`, and perhaps delete one."""
        labels = dict.fromkeys([*a, *b, label])
        rows = [(a.get(k, 0.0), b.get(k, 0.0), float(k == label)) for k in labels]
        if max(abs(p - q) for p, q, _ in rows) < self._epsilon / 2:
            return
        count, excess_error = self._comparisons.get((i, j), (0, 0.0))
        count += 1
        excess_error += sum((p - truth) ** 2 - (q - truth) ** 2 for p, q, truth in rows)
        self._comparisons[i, j] = count, excess_error
        if count >= self._m:
            self.masks.remove(i if excess_error > 0 else j)

    def _forecasts(self, bits: int) -> dict[int, dict[L, float]]:
        """The forecast of each meteorologist that knows its cell for `bits`."""
        cells = {mask: self._cells.get((mask, bits & mask), Counter()) for mask in self.masks}
        return {mask: _frequencies(c) for mask, c in cells.items() if c.total() >= self._m}


class ScoredMeteorologists(Generic[L]):
    """Meteorologists that are ranked and never deleted. The best one predicts.

    Each set of at most `d` terms scores its log-likelihood, less its size. A term vector is known
    when every set within 3 nats of the best has `m` samples in its cell. Terms that the data
    cannot tell apart count as one candidate.

    A term that does nothing in one place scores badly, though it may matter in another. So if
    `thorough`, every set that adds one term to the best must have those samples too.

    Each label adds 0.1 to a cell's prior, so with dozens of them no new cell seems worth its cost.
    `max_prior` bounds that sum.

    Attributes:
        counts: How often each label has followed each term vector.
    """

    def __init__(
        self, terms: int, d: int, m: int = 20, thorough: bool = True, max_prior: float = inf
    ) -> None:
        self._max_prior = max_prior
        self._terms, self._d, self._m, self._thorough = terms, d, m, thorough
        self.counts: dict[int, Counter[L]] = {}
        # These are computed from `counts` when they are needed.
        self._cached_ranking: list[tuple[float, int]] | None = None
        self._cached_index: CountIndex | None = None
        self._forecasts: dict[tuple[int, int], dict[L, float]] = {}

    def learn(self, bits: int, label: L, times: int = 1) -> None:
        self.counts.setdefault(bits, Counter())[label] += times
        self._cached_ranking = None
        self._cached_index = None
        self._forecasts.clear()

    @property
    def best(self) -> int:
        """The mask of the set with the highest score."""
        _, mask = self._ranking()[0]
        return mask

    def cell(self, mask: int, bits: int) -> Counter[L]:
        """The labels of all samples that agree with `bits` on the terms in `mask`."""
        found: Counter[L] = Counter()
        for seen, counts in self.counts.items():
            if not (seen ^ bits) & mask:
                found.update(counts)
        return found

    def predict(self, bits: int) -> dict[L, float] | None:
        """The probability of each label, or None for "unknown"."""
        if not self.counts or self._is_novel(bits):
            return None
        index = self._index()
        if not all(index.has(mask, bits, self._m) for mask in self._plausible_sets()):
            return None
        return self.guess(bits)

    def guess(self, bits: int) -> dict[L, float] | None:
        """The forecast of the best set that has any samples in its cell for `bits`."""
        if not self.counts:
            return None
        index = self._index()
        mask = next(mask for _, mask in self._ranking() if index.has(mask, bits, 1))
        key = mask, bits & mask
        if key not in self._forecasts:
            self._forecasts[key] = _frequencies(self.cell(mask, bits))
        return self._forecasts[key]

    def _is_novel(self, bits: int) -> bool:
        """Whether `bits` changes a term that never varied, or splits terms that varied together."""
        differences = bits ^ next(iter(self.counts))
        for mask, varied in self._index().groups:
            flipped = differences & mask
            if flipped and not (varied and flipped == mask):
                return True
        return False

    def _plausible_sets(self) -> list[int]:
        """The sets that must know their cell before a term vector is known."""
        ranking = self._ranking()
        top_score, best = ranking[0]
        if self._index().label_count == 1:
            # Until there are two labels the data favour no set over another.
            masks = [mask for _, mask in ranking]
        else:
            near_top = takewhile(lambda pair: pair[0] >= top_score - _PLAUSIBLE_NATS, ranking)
            masks = [mask for _, mask in near_top]
        if self._thorough and best.bit_count() < self._d:
            masks += [best | 1 << i for i in range(self._terms)]
        return masks

    def _index(self) -> CountIndex:
        if self._cached_index is None:
            self._cached_index = CountIndex(self.counts, self._terms, self._max_prior)
        return self._cached_index

    def _ranking(self) -> list[tuple[float, int]]:
        """Pairs of a score and a set's mask, the best first."""
        if self._cached_ranking is None:
            self._cached_ranking = self._score_sets() if self.counts else [(0.0, 0)]
        return self._cached_ranking

    def _score_sets(self) -> list[tuple[float, int]]:
        """A beam search over sets of terms, from the empty set up to size `d`."""
        index = self._index()
        beam_width = max(_SETS_PER_SIZE // max(len(index.candidates), 1), 3)
        ranked = [(round(index.log_likelihood(), 9), 0)]
        ranking = ranked.copy()
        for size in range(1, self._d + 1):
            scores = {
                mask | term: round(likelihood - size, 9)
                for _, mask in ranked[:beam_width]
                for term, likelihood in zip(index.candidates, index.log_likelihoods_with(mask))
                if not mask & term
            }
            ranked = sorted(zip(scores.values(), scores), key=lambda pair: -pair[0])
            ranking += ranked
        return sorted(ranking, key=lambda pair: -pair[0])

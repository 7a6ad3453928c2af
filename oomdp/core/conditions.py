"""Conjunctions of terms, and how they generalise (Diuk, section 5.2)."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple


class Condition(NamedTuple):
    """The terms in `mask` must have the truth values that they have in `bits`.

    The other terms are the dissertation's stars. `Condition(bits)` matches `bits` alone.
    """

    bits: int
    mask: int = -1

    def matches(self, bits: int) -> bool:
        return not (bits ^ self.bits) & self.mask

    def generalise(self, bits: int) -> "Condition":
        """The operator ⊕: the narrowest condition that also matches `bits`."""
        mask = self.mask & ~(bits ^ self.bits)
        return Condition(self.bits & mask, mask)

    def overlaps(self, other: "Condition") -> bool:
        """Whether both can hold at once."""
        return not (self.bits ^ other.bits) & self.mask & other.mask

    def shorten(self, negatives: Iterable[int], terms: int) -> "Condition":
        """Keep only as many of the first `terms` terms as it takes to exclude `negatives`.

        Greedy. The first term kept is one that must be true, if any helps: a thing that happens
        is better explained by what is there than by what is not.
        """
        left = [bits for bits in negatives if not self.matches(bits)]
        literals = [1 << i for i in range(terms) if self.mask >> i & 1]
        mask = 0
        while left:
            excluded = {t: sum(1 for bits in left if (bits ^ self.bits) & t) for t in literals}
            useful = [t for t in literals if excluded[t]]
            best = max(useful, key=lambda t: (not mask and bool(self.bits & t), excluded[t]))
            mask |= best
            left = [bits for bits in left if not (bits ^ self.bits) & best]
        return Condition(self.bits & mask, mask)

    def describe(self, names: Sequence[str]) -> str:
        used = [(i, name) for i, name in enumerate(names) if self.mask >> i & 1]
        true = [name for i, name in used if self.bits >> i & 1]
        false = [_negate(name) for i, name in used if not self.bits >> i & 1]
        return " and ".join(true + false)


def _negate(term: str) -> str:
    negated = term.replace(" = ", " != ").replace(" in ", " not in ")
    return f"not {term}" if negated == term else negated


def cover(positives: Iterable[Condition], negatives: Collection[int]) -> list[Condition]:
    """A few conjunctions that between them hold wherever one of `positives` does.

    Each is generalised by ⊕ as far as it can be without matching one of `negatives`. Where the
    dissertation's assumptions hold, that leaves the single condition that it learns.
    """
    conditions: list[Condition] = []
    for positive in positives:
        for i, condition in enumerate(conditions):
            wider = Condition(condition.bits, condition.mask & positive.mask)
            wider = wider.generalise(positive.bits)
            if wider == condition or not any(map(wider.matches, negatives)):
                conditions[i] = wider
                break
        else:
            conditions.append(positive)
    return conditions

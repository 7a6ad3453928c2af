"""Conjunctions of terms, and how they generalise (Diuk, section 5.2)."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple


class Condition(NamedTuple):
    """A conjunction of terms: those in `mask` must have the truth values that they have in `bits`.

    Bit i of either number stands for term i. Terms outside the mask may have any value; the
    dissertation writes them as stars. `Condition(bits)` matches the term vector `bits` alone.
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
        """A condition with only as many terms as it takes to exclude the vectors in `negatives`.

        `terms` is the number of terms in the domain. They are chosen greedily. The first is one
        that must be true, if any such helps, because an event is better explained by what is
        present than by what is absent.
        """
        remaining = [bits for bits in negatives if not self.matches(bits)]
        literals = [1 << i for i in range(terms) if self.mask >> i & 1]
        mask = 0
        while remaining:
            excluded = {
                term: sum(1 for bits in remaining if (bits ^ self.bits) & term) for term in literals
            }
            candidates = [term for term in literals if excluded[term]]
            if mask == 0:
                candidates = [term for term in candidates if self.bits & term] or candidates
            best = max(candidates, key=excluded.__getitem__)
            mask |= best
            remaining = [bits for bits in remaining if not (bits ^ self.bits) & best]
        return Condition(self.bits & mask, mask)

    def describe(self, names: Sequence[str]) -> str:
        """The conjunction in words, with the true terms first. `names` has each term's name."""
        used = [(i, name) for i, name in enumerate(names) if self.mask >> i & 1]
        true = [name for i, name in used if self.bits >> i & 1]
        false = [_negate(name) for i, name in used if not self.bits >> i & 1]
        return " and ".join(true + false)


def _negate(term: str) -> str:
    negated = term.replace(" = ", " != ").replace(" in ", " not in ")
    return f"not {term}" if negated == term else negated


def cover(positives: Iterable[Condition], negatives: Collection[int]) -> list[Condition]:
    """A few conjunctions whose disjunction holds wherever one of `positives` does.

    Each is generalised by ⊕ as far as it can be without matching a term vector in `negatives`.
    Where the dissertation's assumptions hold, the result is the one condition that DOORmax learns.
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

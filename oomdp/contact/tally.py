"""Counted facts that can be taken back."""

from collections.abc import Hashable, Iterator
from typing import Generic, TypeVar

F = TypeVar("F", bound=Hashable)


class Tally(Generic[F]):
    """Counts facts. Readers see each count rounded down to a power of two.

    So what is derived from a fact changes only a few times however long a run lasts, and can be
    cached in between.
    """

    def __init__(self) -> None:
        self.counts: dict[F, int] = {}

    def add(self, fact: F, times: int = 1) -> bool:
        """Count `fact`, or with a negative number take it back. True if readers see a change."""
        before = self.counts.get(fact, 0)
        self.counts[fact] = after = before + times
        if after <= 0:
            del self.counts[fact]
        return before.bit_length() != max(after, 0).bit_length()

    def __contains__(self, fact: F) -> bool:
        return fact in self.counts

    def __iter__(self) -> Iterator[tuple[F, int]]:
        return ((fact, 1 << count.bit_length() - 1) for fact, count in self.counts.items())

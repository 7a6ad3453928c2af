"""Effects that cannot be told apart in a state, and the simplest learner of their probabilities."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

Class = frozenset[Hashable]
"""An equivalence class: the effects that would give the same next state."""
Partition = tuple[Class, ...]
"""Effects, grouped by the next state that each would give."""
E = TypeVar("E", bound=Hashable)


def partition(effects: Iterable[E], result: Callable[[E], Hashable]) -> dict[Hashable, Class]:
    """The class of effects that leads to each result."""
    classes: dict[Hashable, set[Hashable]] = {}
    for effect in effects:
        classes.setdefault(result(effect), set()).add(effect)
    return {key: frozenset(members) for key, members in classes.items()}


class PartitionLearner:
    """Counts how often each class is observed, separately for each partition.

    A partition is known after `m` samples. `prior` gives pseudo-counts for the classes.
    """

    def __init__(self, m: int, prior: dict[Class, float] | None = None) -> None:
        self._m, self._prior = m, prior or {}
        self._counts: dict[frozenset[Class], Counter[Class]] = {}

    def learn(self, classes: Partition, observed: Class, times: int = 1) -> None:
        self._counts.setdefault(frozenset(classes), Counter())[observed] += times

    def predict(self, classes: Partition) -> list[float] | None:
        """The probability of each class, or None for "unknown"."""
        counts = self._counts.get(frozenset(classes), Counter())
        weights = [self._prior.get(c, 0) + counts[c] for c in classes]
        if counts.total() < self._m or not (total := sum(weights)):
            return None
        return [weight / total for weight in weights]

"""Telling an add from a set-to, when either would explain a change."""

from typing import Any

from oomdp.core.domain import Limits
from oomdp.core.effects import Effect, effects
from oomdp.kool.partition import partition
from oomdp.kool.regression import SkwikLR

# A few distinct changes settle it, and the linear program grows with their square.
MAX_CHANGES = 24


def apply(effect: Effect, value: Any, limits: Limits | None) -> Any:
    after = effect.apply(value)
    return min(max(after, limits[0]), limits[1]) if limits else after


class Explainer:
    """Names each change of one attribute after the likeliest effect that would give it."""

    def __init__(self, changes: tuple[tuple[Any, Any], ...], limits: Limits | None) -> None:
        self._limits = limits
        self._likely: list[Effect] = []
        candidates = list(dict.fromkeys(e for change in changes for e in effects(*change)))
        if len(changes) > 1 and type(changes[0][0]) is int:
            learner = SkwikLR(candidates, epsilon=0.02)
            for before, after in changes:
                classes = partition(candidates, lambda e, v=before: apply(e, v, limits))  # type: ignore[misc]
                learner.learn(tuple(classes.values()), classes[after])
            weights = learner.probabilities()
            # An effect that explains a single change is no better than the add that does.
            shared = [
                e for e in candidates if sum(apply(e, b, limits) == a for b, a in changes) > 1
            ]
            self._likely = sorted(
                (e for e in shared if weights[e] > 0.01), key=lambda e: -weights[e]
            )

    def explain(self, before: Any, after: Any) -> Effect:
        fitting = (e for e in self._likely if apply(e, before, self._limits) == after)
        return next(fitting, effects(before, after)[0])

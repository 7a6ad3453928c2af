"""Telling an add from a set-to, when either would explain a change."""

from functools import partial
from typing import Any

from oomdp.core.domain import Limits
from oomdp.core.effects import Effect, effects
from oomdp.kool.partition import partition
from oomdp.kool.regression import SkwikLR

# A few distinct changes settle the question, and the linear program grows with their square.
MAX_CHANGES = 24
# The accuracy asked of SKWIK-LR, and the probability below which an effect is ruled out.
_EPSILON = 0.02
_MIN_PROBABILITY = 0.01


def apply(effect: Effect, value: Any, limits: Limits | None) -> Any:
    """The value after `effect`, clamped to `limits`."""
    after = effect.apply(value)
    return min(max(after, limits[0]), limits[1]) if limits else after


class Explainer:
    """Attributes each change of one attribute to the likeliest effect that would give it.

    `changes` are the distinct pairs of a value before and a value after.
    """

    def __init__(self, changes: tuple[tuple[Any, Any], ...], limits: Limits | None) -> None:
        self._limits = limits
        is_ambiguous = len(changes) > 1 and type(changes[0][0]) is int
        self._likely = _likely_effects(changes, limits) if is_ambiguous else []

    def explain(self, before: Any, after: Any) -> Effect:
        fitting = (e for e in self._likely if apply(e, before, self._limits) == after)
        return next(fitting, effects(before, after)[0])


def _likely_effects(changes: tuple[tuple[Any, Any], ...], limits: Limits | None) -> list[Effect]:
    """The effects to which SKWIK-LR gives some probability, the likeliest first."""
    candidates = list(dict.fromkeys(e for change in changes for e in effects(*change)))
    learner = SkwikLR(candidates, epsilon=_EPSILON)
    for before, after in changes:
        classes = partition(candidates, partial(apply, value=before, limits=limits))
        learner.learn(tuple(classes.values()), classes[after])
    probabilities = learner.probabilities()

    def explained(effect: Effect) -> int:
        return sum(1 for before, after in changes if apply(effect, before, limits) == after)

    # An effect that explains a single change is no better than the add that does.
    likely = [e for e in candidates if explained(e) > 1 and probabilities[e] > _MIN_PROBABILITY]
    return sorted(likely, key=lambda effect: -probabilities[effect])

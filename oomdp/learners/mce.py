"""The multiple condition-effect learner (Diuk, Algorithms 9 and 10), for one attribute."""

from typing import Any

from oomdp.core.conditions import Condition, cover
from oomdp.core.effects import Effect, effects


class MCELearner:
    """Learns what one action does to one attribute.

    It keeps, for each type of effect, one condition for each of at most `k` effects, and drops
    the type when there are more or when two conditions can hold at once.

    A real game can refute every type: one effect may have two separate causes. The dissertation
    then answers "unknown" for ever. Here `refuted` turns true, and from then on an effect may
    have several conditions.
    """

    def __init__(self, k: int) -> None:
        self._k, self.has_changed = k, False
        self._types: dict[type, dict[Effect, Condition]] = {}
        self._dropped: set[type] = set()
        self._seen: dict[Effect, dict[int, None]] = {}
        self._covers: list[tuple[Condition, Effect]] | None = None

    @property
    def refuted(self) -> bool:
        return bool(self._dropped) and not self._types

    def learn(self, bits: int, before: Any, after: Any) -> bool:
        """True if a condition was added, widened or dropped."""
        candidates = effects(before, after)
        self.has_changed |= before != after
        changed = [self._learn_effect(bits, e) for e in candidates if type(e) not in self._dropped]
        seen = self._seen.setdefault(candidates[0], {})
        if bits not in seen:
            seen[bits] = None
            self._covers = None
            changed.append(self.refuted)
        return any(changed)

    def predict(self, bits: int, before: Any) -> Any | None:
        """The attribute's next value, if every type of effect still in play agrees on it."""
        if self.refuted:
            values = {e.apply(before) for c, e in self._conditions() if c.matches(bits)}
        else:
            values = {
                next((e.apply(before) for e, c in rules.items() if c.matches(bits)), None)
                for rules in self._types.values()
            }
        return values.pop() if len(values) == 1 else None

    def explain(self, before: Any, after: Any) -> Effect:
        """The effect that best accounts for a change, given the types not yet dropped."""
        candidates = effects(before, after)
        return next((e for e in candidates if type(e) not in self._dropped), candidates[0])

    def _learn_effect(self, bits: int, effect: Effect) -> bool:
        rules = self._types.setdefault(type(effect), {})
        old = rules.get(effect)
        if old is not None and old.matches(bits):
            return False
        new = rules[effect] = Condition(bits) if old is None else old.generalise(bits)
        # The printed test, subsumption, lets wrong set-to rules contradict each other for ever.
        if len(rules) > self._k or any(e != effect and c.overlaps(new) for e, c in rules.items()):
            del self._types[type(effect)]
            self._dropped.add(type(effect))
        return True

    def _conditions(self) -> list[tuple[Condition, Effect]]:
        if self._covers is None:
            self._covers = []
            for effect, seen in self._seen.items():
                others = [b for e, vectors in self._seen.items() if e != effect for b in vectors]
                self._covers += [(c, effect) for c in cover(map(Condition, seen), others)]
        return self._covers

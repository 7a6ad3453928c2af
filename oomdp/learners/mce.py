"""The multiple condition-effect learner (Diuk, Algorithms 9 and 10), for one attribute."""

from typing import Any

from oomdp.core.conditions import Condition, cover
from oomdp.core.effects import Effect, effects


class MCELearner:
    """Learns what one action does to one attribute.

    For each type of effect (add, set-to) it keeps at most `k` effects, with one condition each.
    It drops a type that needs more, or two of whose conditions can hold at once.

    A real game can refute every type, since one effect may have two separate causes. The
    dissertation's learner then answers "unknown" for ever. Here `refuted` turns true, and from
    then on an effect may have several conditions.

    Attributes:
        has_changed: Whether the action has ever changed the attribute.
    """

    def __init__(self, k: int) -> None:
        self._k = k
        self.has_changed = False
        # For each type of effect that has not been dropped, each effect's condition.
        self._types: dict[type, dict[Effect, Condition]] = {}
        self._dropped: set[type] = set()
        # The term vectors under which each effect was seen. The inner dict is an ordered set.
        self._seen: dict[Effect, dict[int, None]] = {}
        self._covers: list[tuple[Condition, Effect]] | None = None

    @property
    def refuted(self) -> bool:
        """Whether every type of effect has been dropped."""
        return bool(self._dropped) and not self._types

    def learn(self, bits: int, before: Any, after: Any) -> bool:
        """Learn from one change under term vector `bits`. True if a condition has changed."""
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
        """The attribute's next value if all remaining types of effect agree on it, else None."""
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
        new = Condition(bits) if old is None else old.generalise(bits)
        rules[effect] = new
        # The dissertation tests only for subsumption, which lets wrong set-to rules contradict
        # each other for ever.
        conflict = any(e != effect and c.overlaps(new) for e, c in rules.items())
        if conflict or len(rules) > self._k:
            del self._types[type(effect)]
            self._dropped.add(type(effect))
        return True

    def _conditions(self) -> list[tuple[Condition, Effect]]:
        """The conditions of a refuted learner: as many for each effect as its samples need."""
        if self._covers is None:
            self._covers = []
            for effect, seen in self._seen.items():
                others = [b for e, vectors in self._seen.items() if e != effect for b in vectors]
                self._covers += [(c, effect) for c in cover(map(Condition, seen), others)]
        return self._covers

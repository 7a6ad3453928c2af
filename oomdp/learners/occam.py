"""The Occam learner: believe the simplest rules that fit. It has no KWIK guarantee."""

from itertools import combinations
from typing import Any, NamedTuple

import msgspec

from oomdp.core.conditions import Condition
from oomdp.core.domain import Domain
from oomdp.core.effects import Effect, effects
from oomdp.core.model import Model
from oomdp.core.roles import Values, changed, values
from oomdp.core.state import State
from oomdp.core.terms import Terms
from oomdp.core.transition import Outcome, Outcomes, Transition
from oomdp.learners.rules import Consequence, Result, Rule

MAX_TERMS = 3


class _Sample(NamedTuple):
    verb: int
    bits: int
    before: Values
    after: Values
    result: Result


class _Saved(msgspec.Struct):
    samples: list[_Sample]


class _Way(NamedTuple):
    """One thing that an action does, and the smallest conditions under which it may do it."""

    effects: dict[int, Effect]
    result: Result
    conditions: list[Condition]


class Occam(Model):
    """For each thing that an action does, keeps the smallest conjunctions that fit every sample.

    It says "unknown" only where they disagree. Where none holds, the action fails. Of effects too
    it takes the simplest: no change, then an add, then a set-to.
    """

    def __init__(self, domain: Domain) -> None:
        self.domain, self.terms = domain, Terms(domain)
        self._samples: list[list[_Sample]] = [[] for _ in domain.actions]
        self._ways: list[list[_Way]] = [[] for _ in domain.actions]

    def learn(self, transition: Transition) -> bool:
        state, action, verb = (
            transition.state,
            transition.action,
            self.domain.verb(transition.action),
        )
        before = values(self.domain, state, action)
        after = values(self.domain, state, action, transition.next_state)
        result = Result(transition.reward, transition.ended, len(transition.ticks))
        sample = _Sample(verb, self.terms.pred(state, action), before, after, result)
        if sample in self._samples[verb]:
            return False
        self._samples[verb].append(sample)
        old, self._ways[verb] = self._ways[verb], self._fit(self._samples[verb])
        return old != self._ways[verb] or before == after

    def predict(self, state: State, action: int) -> Outcomes | None:
        self.domain.check(action)
        verb, bits = self.domain.verb(action), self.terms.pred(state, action)
        # A way that no short conjunction explains might apply anywhere.
        votes = [
            ({c.matches(bits) for c in w.conditions} or {True, False}, w) for w in self._ways[verb]
        ]
        possible = [(vote, way) for vote, way in votes if True in vote]
        if not votes or len(possible) > 1 or any(False in vote for vote, _ in possible):
            return None
        if not possible:
            failure = self._failure(verb)
            return failure and (Outcome(state, *failure),)
        ((_, way),), before = possible, values(self.domain, state, action)
        if not way.effects:
            return None
        after = [
            way.effects[i].apply(old) if i in way.effects else old for i, old in enumerate(before)
        ]
        return (Outcome(changed(self.domain, state, action, after), *way.result),)

    def rules(self) -> list[str]:
        lines = []
        for verb, name in enumerate(self.domain.actions):
            ways = [way for way in self._ways[verb] if way.effects and way.conditions]
            for way in ways:
                done = tuple(
                    (self.domain.attributes[i], effect) for i, effect in way.effects.items()
                )
                rule = Rule(way.conditions[0], (Consequence(done, way.result),))
                rivals = len(way.conditions) - 1
                doubt = f" (or one of {rivals} other conditions)" * bool(rivals)
                lines.append(f"{name}: {rule.describe(self.terms.names, alone=True)}{doubt}")
            if failure := self._failure(verb):
                rule = Rule(Condition(0, 0), (Consequence((), failure),))
                lines.append(f"{name}: {rule.describe((), alone=not ways)}")
        return lines

    def to_json(self) -> dict[str, Any]:
        return dict(msgspec.to_builtins(_Saved([s for samples in self._samples for s in samples])))

    def restore(self, saved: dict[str, Any]) -> None:
        for sample in msgspec.convert(saved, _Saved).samples:
            self._samples[sample.verb].append(sample)
        self._ways = [self._fit(samples) if samples else [] for samples in self._samples]

    def _failure(self, verb: int) -> Result | None:
        return next((s.result for s in self._samples[verb] if s.before == s.after), None)

    def _fit(self, samples: list[_Sample]) -> list[_Way]:
        groups: dict[object, list[_Sample]] = {}
        for s in samples:
            if s.before != s.after:
                moved = tuple(old != new for old, new in zip(s.before, s.after))
                groups.setdefault((moved, s.result), []).append(s)
        if not groups:
            # It has never worked, but under some condition it may: doing what is not yet known.
            return [_Way({}, samples[0].result, self._smallest([], [s.bits for s in samples]))]
        ways = []
        for group in groups.values():
            others = [s.bits for s in samples if s not in group]
            conditions = self._smallest([s.bits for s in group], others)
            found = _common_effects(group)
            ways.append(_Way(found or {}, group[0].result, conditions if found else []))
        return ways

    def _smallest(self, positives: list[int], negatives: list[int]) -> list[Condition]:
        masks = [1 << i for i in range(len(self.terms.names))]
        literals = [Condition(mask & truth, mask) for mask in masks for truth in (-1, 0)]
        literals = [literal for literal in literals if all(map(literal.matches, positives))]
        for size in range(MAX_TERMS + 1):
            sets = (s for s in combinations(literals, size) if len({c.mask for c in s}) == size)
            conditions = (Condition(sum(c.bits for c in s), sum(c.mask for c in s)) for s in sets)
            if found := [c for c in conditions if not any(map(c.matches, negatives))]:
                return found
        return []


def _common_effects(group: list[_Sample]) -> dict[int, Effect] | None:
    """For each attribute that changes, the first effect that explains every sample."""
    found = {}
    for i, (old, new) in enumerate(zip(group[0].before, group[0].after)):
        if old != new:
            fitting = [
                e
                for e in effects(old, new)
                if all(e.apply(s.before[i]) == s.after[i] for s in group)
            ]
            if not fitting:
                return None
            found[i] = fitting[0]
    return found

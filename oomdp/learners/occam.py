"""The Occam learner: believe the simplest rules that fit. It has no KWIK guarantee."""

from itertools import combinations
from typing import Any, NamedTuple

import msgspec

from oomdp.core.conditions import Condition
from oomdp.core.domain import Domain
from oomdp.core.effects import Effect, effects
from oomdp.core.model import Model
from oomdp.core.roles import Values, attribute_values, with_values
from oomdp.core.state import State
from oomdp.core.terms import Terms
from oomdp.core.transition import Outcomes, Transition
from oomdp.learners.rules import ActionResult, Consequence, DecisionRule

MAX_TERMS = 3
"""The most terms in one condition."""


class _Sample(NamedTuple):
    """One transition. `verb` is the action's index in the domain, and `bits` the term vector."""

    verb: int
    bits: int
    before: Values
    after: Values
    result: ActionResult


class _Saved(msgspec.Struct):
    samples: list[_Sample]


class _Hypothesis(NamedTuple):
    """One thing that an action does, and the smallest conditions that fit the samples of it.

    `effects` is keyed by the attribute's index. It is empty if the effects are not yet known.
    """

    effects: dict[int, Effect]
    result: ActionResult
    conditions: list[Condition]


class Occam(Model):
    """For each thing that an action does, keeps the smallest conjunctions that fit every sample.

    It says "unknown" only where they disagree. Where none holds, it predicts no change. It also
    takes the simplest effect that fits: no change, then an add, then a set-to.
    """

    def __init__(self, domain: Domain) -> None:
        self.domain, self.terms = domain, Terms(domain)
        self._samples: list[list[_Sample]] = [[] for _ in domain.actions]
        self._hypotheses: list[list[_Hypothesis]] = [[] for _ in domain.actions]

    def learn(self, transition: Transition) -> bool:
        state, action = transition.state, transition.action
        verb = self.domain.verb(action)
        bits = self.terms.pred(state, action)
        before = attribute_values(self.domain, state, action)
        after = attribute_values(self.domain, state, action, transition.next_state)
        sample = _Sample(verb, bits, before, after, ActionResult.of(transition))
        if sample in self._samples[verb]:
            return False
        self._samples[verb].append(sample)
        previous = self._hypotheses[verb]
        self._hypotheses[verb] = self._fit(self._samples[verb])
        return previous != self._hypotheses[verb] or before == after

    def predict(self, state: State, action: int) -> Outcomes | None:
        self.domain.check(action)
        verb = self.domain.verb(action)
        if not self._hypotheses[verb]:
            return None
        bits = self.terms.pred(state, action)
        applicable = []
        for hypothesis in self._hypotheses[verb]:
            votes = {condition.matches(bits) for condition in hypothesis.conditions}
            if len(votes) != 1:
                return None  # The conditions disagree, or no short conjunction fits the samples.
            if True in votes:
                applicable.append(hypothesis)
        if not applicable:
            failure = self._failure(verb)
            return None if failure is None else (failure.outcome(state),)
        effects, result, _ = applicable[0]
        if len(applicable) > 1 or not effects:
            return None
        before = attribute_values(self.domain, state, action)
        after = [effects[i].apply(old) if i in effects else old for i, old in enumerate(before)]
        return (result.outcome(with_values(self.domain, state, action, after)),)

    def rules(self) -> list[str]:
        lines = []
        for verb, name in enumerate(self.domain.actions):
            explained = [h for h in self._hypotheses[verb] if h.effects and h.conditions]
            lines += [f"{name}: {self._describe(hypothesis)}" for hypothesis in explained]
            if failure := self._failure(verb):
                rule = DecisionRule(Condition(0, 0), (Consequence((), failure),))
                lines.append(f"{name}: {rule.describe((), alone=not explained)}")
        return lines

    def to_json(self) -> dict[str, Any]:
        return dict(msgspec.to_builtins(_Saved([s for samples in self._samples for s in samples])))

    def restore(self, saved: dict[str, Any]) -> None:
        for sample in msgspec.convert(saved, _Saved).samples:
            self._samples[sample.verb].append(sample)
        self._hypotheses = [self._fit(samples) if samples else [] for samples in self._samples]

    def _describe(self, hypothesis: _Hypothesis) -> str:
        attributes = self.domain.attributes
        effects = tuple((attributes[i], effect) for i, effect in hypothesis.effects.items())
        first, *others = hypothesis.conditions
        rule = DecisionRule(first, (Consequence(effects, hypothesis.result),))
        text = rule.describe(self.terms.names, alone=True)
        if others:
            text += f" (or one of {len(others)} other conditions)"
        return text

    def _failure(self, verb: int) -> ActionResult | None:
        """The action's result when it changes nothing, if that has been seen."""
        return next((s.result for s in self._samples[verb] if s.before == s.after), None)

    def _fit(self, samples: list[_Sample]) -> list[_Hypothesis]:
        """A hypothesis for each group of samples with the same changed attributes and result."""
        groups: dict[object, list[_Sample]] = {}
        for s in samples:
            if s.before != s.after:
                changed = tuple(old != new for old, new in zip(s.before, s.after))
                groups.setdefault((changed, s.result), []).append(s)
        if not groups:
            # The action has never changed anything, but may under a condition not yet tried.
            conditions = self._smallest_conditions([], [s.bits for s in samples])
            return [_Hypothesis({}, samples[0].result, conditions)]
        hypotheses = []
        for group in groups.values():
            effects = _common_effects(group)
            conditions = []
            if effects:
                others = [s.bits for s in samples if s not in group]
                conditions = self._smallest_conditions([s.bits for s in group], others)
            hypotheses.append(_Hypothesis(effects, group[0].result, conditions))
        return hypotheses

    def _smallest_conditions(self, positives: list[int], negatives: list[int]) -> list[Condition]:
        """All the shortest conjunctions that match every positive vector and no negative one."""
        masks = [1 << i for i in range(len(self.terms.names))]
        literals = [Condition(bits, mask) for mask in masks for bits in (mask, 0)]
        literals = [literal for literal in literals if all(map(literal.matches, positives))]
        for size in range(MAX_TERMS + 1):
            sets = (s for s in combinations(literals, size) if len({c.mask for c in s}) == size)
            conditions = (Condition(sum(c.bits for c in s), sum(c.mask for c in s)) for s in sets)
            if found := [c for c in conditions if not any(map(c.matches, negatives))]:
                return found
        return []


def _common_effects(group: list[_Sample]) -> dict[int, Effect]:
    """The first effect on each changed attribute that fits all samples; {} if one has none."""
    found = {}
    for i, (old, new) in enumerate(zip(group[0].before, group[0].after)):
        if old != new:
            fitting = [
                e
                for e in effects(old, new)
                if all(e.apply(s.before[i]) == s.after[i] for s in group)
            ]
            if not fitting:
                return {}
            found[i] = fitting[0]
    return found

"""DOORmax's model of a deterministic OO-MDP (Diuk, chapter 5)."""

from collections import defaultdict
from typing import Any

import msgspec

from oomdp.core.domain import Domain
from oomdp.core.effects import Add
from oomdp.core.guidance import Guidance
from oomdp.core.model import Model
from oomdp.core.paths import Path
from oomdp.core.roles import Values, changed, values
from oomdp.core.state import State
from oomdp.core.terms import Terms
from oomdp.core.transition import Outcome, Outcomes, Transition
from oomdp.learners.mce import MCELearner
from oomdp.learners.rules import Consequence, Result, Rule, summarise
from oomdp.learners.sample import Sample

# Predictions kept for each action and term vector, since a planner asks again and again.
_MAX_CACHED = 1_000
# A game's hidden state causes an upset now and then, with no chance in it.
_LEAST_UPSETS, _UPSET_SHARE = 20, 0.08


class _Saved(msgspec.Struct):
    paths: Any
    samples: list[Sample]
    repeats: int = 0
    upsets: int = 0


class _ActionLearner:
    """All that is known of one action."""

    def __init__(self, attributes: int, k: int) -> None:
        self.attributes = [MCELearner(k) for _ in range(attributes)]
        self.result = MCELearner(k)
        # No change is remembered by term vector: as an ordinary effect it would be a disjunction.
        self.failures: dict[int, Result] = {}
        self.cache: dict[int, dict[tuple[State, int], Outcomes | None]] = {}
        self.seen: dict[int, list[tuple[Values, Values | None, Result]]] = {}

    @property
    def refuted(self) -> bool:
        return self.result.refuted or any(learner.refuted for learner in self.attributes)


class Doormax(Model):
    """Learns effects, reward and the end of an episode, each under a conjunction of terms.

    `k` is the most effects that an action may have on an attribute.
    """

    def __init__(self, domain: Domain, k: int = 5) -> None:
        self.domain = domain
        self.terms = Terms(domain)
        self._actions: dict[int, _ActionLearner] = defaultdict(
            lambda: _ActionLearner(len(domain.attributes), k)
        )
        self._samples: list[Sample] = []
        self._repeats = self._upsets = 0
        self._first: dict[tuple[object, ...], Sample] = {}
        self._summaries: dict[int, list[Rule]] = {}

    def learn(self, transition: Transition) -> bool:
        state, action = transition.state, transition.action
        if self.domain.subject(state, action) is None:
            return False
        if relearn := self.terms.learn(transition):
            self._replay(self._samples)
        sample = Sample.of(self.domain, transition)
        if first := self._first.get(sample[:2]):
            self._repeats, self._upsets = self._repeats + 1, self._upsets + (first != sample)
        if taught := self._absorb(sample):
            self._samples.append(sample)
            self._first.setdefault(sample[:2], sample)
        return taught or relearn

    @property
    def warning(self) -> str | None:
        """Says so once the same action in the same state has too often turned out differently."""
        if self._upsets < max(_LEAST_UPSETS, _UPSET_SHARE * self._repeats):
            return None
        return (
            f"DOORmax assumes a deterministic world, and that has failed: {self._upsets} of "
            f"{self._repeats} repeated actions turned out differently. Use --agent kool."
        )

    def predict(self, state: State, action: int) -> Outcomes | None:
        self.domain.check(action)
        if not self.terms.can_judge(action):
            return None
        learner, bits = self._learner(action), self.terms.pred(state, action)
        cache = learner.cache.setdefault(bits, {})
        try:
            return cache[state, action]
        except KeyError:
            if len(cache) > _MAX_CACHED:
                cache.clear()
            return cache.setdefault((state, action), self._predict(learner, bits, state, action))

    def _predict(
        self, learner: _ActionLearner, bits: int, state: State, action: int
    ) -> Outcomes | None:
        if learner.refuted and bits in learner.seen:
            # The terms may not settle the outcome here, so own up to all that has been seen.
            seen = list(dict.fromkeys(self._consequence(action, *s) for s in learner.seen[bits]))
            return tuple(self._outcome(state, action, c, 1 / len(seen)) for c in seen)
        if bits in learner.failures:
            return (Outcome(state, *learner.failures[bits]),)
        before = values(self.domain, state, action)
        result: Result | None = learner.result.predict(bits, None)
        if result is None or None in before:
            return None
        after = [each.predict(bits, old) for each, old in zip(learner.attributes, before)]
        if None in after:
            return (Outcome(state, *result),) if result.ended else None
        return (Outcome(changed(self.domain, state, action, after), *result),)

    def guess(self, state: State, action: int) -> Outcomes | None:
        self.domain.check(action)
        bits = self.terms.pred(state, action)
        rule = next(
            (r for r in self._rules(self.domain.verb(action)) if r.condition.matches(bits)), None
        )
        return rule and (self._outcome(state, action, rule.consequences[0]),)

    def trace(self, state: State, action: int) -> Path:
        return self.terms.paths.get(action) or ()

    def guidance(self) -> Guidance:
        return Guidance(pace=self.terms.paths.pace)

    def rules(self) -> list[str]:
        lines = []
        for action, name in enumerate(self.domain.actions):
            rules = self._rules(action)
            lines += [f"{name}: {r.describe(self.terms.names, len(rules) == 1)}" for r in rules]
        return lines

    def to_json(self) -> dict[str, Any]:
        saved: dict[str, Any] = msgspec.to_builtins(
            _Saved(self.terms.paths.to_json(), self._samples, self._repeats, self._upsets)
        )
        return saved

    def restore(self, saved: dict[str, Any]) -> None:
        data = msgspec.convert(saved, _Saved)
        self.terms.paths.restore(data.paths)
        self._samples, self._repeats, self._upsets = data.samples, data.repeats, data.upsets
        self._first = {sample[:2]: sample for sample in reversed(data.samples)}
        self._replay(self._samples)

    def _replay(self, samples: list[Sample]) -> None:
        self._actions.clear()
        for sample in samples:
            self._absorb(sample)

    def _absorb(self, sample: Sample) -> bool:
        """True if a condition changed, or the sample's terms or consequence are new."""
        objects, action, after, result = sample
        learner, state = self._learner(action), State(objects)
        bits, before = self.terms.pred(state, action), values(self.domain, state, action)
        if after == before:
            revised = learner.failures.get(bits) != result
            learner.failures[bits] = result
        else:
            revised = learner.result.learn(bits, None, result)
            for each, old, new in zip(learner.attributes, before, after or ()):
                revised |= each.learn(bits, old, new)
        seen = learner.seen.setdefault(bits, [])
        consequence = self._consequence(action, before, after, result)
        is_new = all(self._consequence(action, *s) != consequence for s in seen)
        if is_new:
            seen.append((before, after, result))
        if revised or is_new:
            self._summaries.clear()
        if after == before and not learner.refuted:
            learner.cache.pop(bits, None)
        elif revised or is_new:
            learner.cache.clear()
        return revised or is_new

    def _rules(self, action: int) -> list[Rule]:
        if action not in self._summaries:
            seen = self._actions[action].seen
            pairs = [(bits, self._consequence(action, *s)) for bits in seen for s in seen[bits]]
            harmless = [
                bits
                for learner in self._actions.values()
                for bits, occasions in learner.seen.items()
                if all(result.reward >= 0 for _, _, result in occasions)
            ]
            self._summaries[action] = summarise(pairs, self.terms, harmless)
        return self._summaries[action]

    def _consequence(
        self, action: int, before: Values, after: Values | None, result: Result
    ) -> Consequence:
        if after is None or after == before:
            return Consequence((), result)
        found = zip(self.domain.attributes, self._learner(action).attributes, before, after)
        explained = (
            (attribute, each.explain(old, new))
            for attribute, each, old, new in found
            if each.has_changed
        )
        moot = tuple(a for a, old, new in zip(self.domain.attributes, before, after) if old == new)
        return Consequence(tuple(pair for pair in explained if pair[1] != Add(0)), result, moot)

    def _outcome(
        self, state: State, action: int, consequence: Consequence, probability: float = 1.0
    ) -> Outcome:
        effects = dict(consequence.effects)
        before = zip(self.domain.attributes, values(self.domain, state, action))
        after = [
            effects[a].apply(old) if a in effects and old is not None else old for a, old in before
        ]
        return Outcome(changed(self.domain, state, action, after), *consequence.result, probability)

    def _learner(self, action: int) -> _ActionLearner:
        return self._actions[self.domain.verb(action)]

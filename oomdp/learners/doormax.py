"""DOORmax's model of a deterministic OO-MDP (Diuk, chapter 5), with KOOL to fall back on."""

import warnings
from collections import Counter
from functools import partial
from math import inf
from typing import Any, NamedTuple

import msgspec

from oomdp.core.domain import Domain
from oomdp.core.effects import Add, effects
from oomdp.core.errors import InputWarning
from oomdp.core.roles import Values, attribute_values, with_values
from oomdp.core.state import State
from oomdp.core.transition import Outcome, Outcomes, Transition
from oomdp.kool.effects import NO_RESULT, Estimate, KoolEffects, Label
from oomdp.kool.meteorologists import ScoredMeteorologists
from oomdp.learners.effect_model import EffectModel, SavedEffectModel
from oomdp.learners.mce import MCELearner
from oomdp.learners.rules import ActionResult, Consequence, DecisionRule, summarise
from oomdp.learners.sample import TransitionSample

# The most predictions to cache for one action and term vector.
_MAX_CACHED = 1_000
# Hidden state makes even a deterministic game contradict itself now and then. So a world is
# called stochastic only after this many contradictions, in this share of repeated actions.
# Among moving objects no state comes twice, and the first contradiction is enough.
_MIN_CONTRADICTIONS = 20
_MIN_CONTRADICTION_SHARE = 0.08


class _Saved(SavedEffectModel, kw_only=True):
    samples: list[TransitionSample]
    repeats: int = 0
    contradictions: int = msgspec.field(default=0, name="upsets")
    kool: list[tuple[TransitionSample, int]] | None = None


class _Example(NamedTuple):
    """The attribute values before and after one action, and its result."""

    before: Values
    after: Values | None
    result: ActionResult


class _ActionLearner:
    """All that is known of one action.

    Attributes:
        attributes: A learner for each of the domain's attributes.
        result: A learner for the reward, ending and duration, taken as one more attribute.
        failures: The dissertation's failure conditions: the term vectors under which nothing
            changed. As an ordinary effect, "no change" would need a disjunction.
        examples: For each term vector, one example of each distinct consequence.
        contradicted: The attributes that have had two effects under one term vector, by index.
            The result has the last index.
        results: Each result that has been seen.
        cache: Predictions, by term vector and then by state and action.
    """

    def __init__(self, attributes: int, k: int) -> None:
        self.attributes = [MCELearner(k) for _ in range(attributes)]
        self.result = MCELearner(k)
        self.failures: dict[int, ActionResult] = {}
        self.examples: dict[int, list[_Example]] = {}
        self.contradicted: set[int] = set()
        self.results: set[ActionResult] = set()
        self.cache: dict[int, dict[tuple[State, int], Outcomes | None]] = {}

    @property
    def refuted(self) -> bool:
        return self.result.refuted or any(learner.refuted for learner in self.attributes)

    @property
    def unexplained(self) -> frozenset[int]:
        """The attributes whose effects no conjunctions of terms explain, by index."""
        learners = *self.attributes, self.result
        return frozenset(self.contradicted | {i for i, each in enumerate(learners) if each.refuted})

    def learn(self, bits: int, example: _Example) -> bool:
        """Update the conditions. Returns True if any has changed."""
        before, after, result = example
        self.results.add(result)
        for earlier in self.examples.get(bits, ()):
            self.contradicted |= _disagreements(earlier, example)
        if after == before:
            revised = self.failures.get(bits) != result
            self.failures[bits] = result
            return revised
        revised = self.result.learn(bits, None, result)
        if after is not None:
            for learner, old, new in zip(self.attributes, before, after):
                revised |= learner.learn(bits, old, new)
        return revised


def _disagreements(a: _Example, b: _Example) -> set[int]:
    """The attributes for which no one effect explains both examples. The result is the last."""
    found = set() if a.result == b.result else {len(a.before)}
    if a.after is not None and b.after is not None:
        for i, changes in enumerate(zip(a.before, a.after, b.before, b.after)):
            if set(effects(*changes[:2])).isdisjoint(effects(*changes[2:])):
                found.add(i)
    return found


class Doormax(EffectModel):
    """Learns effects, reward and the end of an episode, each under a conjunction of terms.

    `k` is the most effects that an action may have on an attribute. Once the world has shown
    itself not to be deterministic, KOOL learns just those effects that the terms do not determine
    (Diuk, 7.1). The other parameters are `Kool`'s.
    """

    def __init__(
        self,
        domain: Domain,
        k: int = 5,
        d: int = 3,
        m: int = 20,
        thorough: bool = True,
        max_prior: float = inf,
        losses_apart: bool = False,
    ) -> None:
        super().__init__(domain)
        self._k = k
        new = partial(ScoredMeteorologists[Label], len(self.terms.names), d, m, thorough, max_prior)
        self._new_kool = partial(KoolEffects, self, new, m, losses_apart=losses_apart)
        self._learners = self._new_learners()
        # Only the samples that taught something are kept. They are enough to rebuild the model.
        self._samples: list[TransitionSample] = []
        self._first_samples: dict[tuple[object, ...], TransitionSample] = {}
        self._repeats = 0
        self._contradictions = 0
        self._rule_cache: dict[int, list[DecisionRule]] = {}
        self._kool: KoolEffects | None = None
        # For each action, the attributes that KOOL learns.
        self._handed_over = [frozenset[int]() for _ in domain.actions]

    @property
    def is_stochastic(self) -> bool:
        return self._kool is not None

    def end_episode(self) -> None:
        if self._kool:
            self._kool.end_episode()

    def _learn_effects(self, transition: Transition) -> bool:
        was_unknown = bool(self._kool) and not self.predict(transition.state, transition.action)
        terms_changed = self.terms.learn(transition)
        if terms_changed:
            self._relearn()
        sample = TransitionSample.of(self.domain, transition)
        if first := self._first_samples.get(sample.state_action):
            self._repeats += 1
            if sample != first:
                self._contradictions += 1
        informative = self._learn_sample(sample)
        if informative:
            self._samples.append(sample)
            self._first_samples.setdefault(sample.state_action, sample)
        if self._kool is None:
            if self._is_refuted_by(sample):
                self._start_kool(Counter(self._samples))
                warnings.warn(self._refutation(), InputWarning, stacklevel=3)
                return True
            return informative or terms_changed
        refitted = self._kool.learn(sample, was_unknown, terms_changed)
        self._hand_over(self._kool)
        if transition.ended or transition.truncated:
            self._kool.end_episode()
        return refitted or (informative and was_unknown)

    def _is_refuted_by(self, sample: TransitionSample) -> bool:
        if not self._learner(sample.action).contradicted:
            return False
        threshold = max(_MIN_CONTRADICTIONS, _MIN_CONTRADICTION_SHARE * self._repeats)
        return bool(sample.drifts) or self._contradictions >= threshold

    def _start_kool(self, samples: Counter[TransitionSample]) -> None:
        self._kool = self._new_kool()
        self._kool.samples = samples
        self._hand_over(self._kool)
        self._kool.relearn()

    def _hand_over(self, kool: KoolEffects) -> None:
        for verb, learner in enumerate(self._learners):
            self._handed_over[verb] = learner.unexplained
            kool.restrict(verb, self._handed_over[verb])

    def _refutation(self) -> str:
        """The line that tells the user which effect has refuted DOORmax."""
        names = *map(str, self.domain.attributes), "the reward or the ending"
        verb, indices = next(pair for pair in enumerate(self._handed_over) if pair[1])
        return (
            "DOORmax assumes a deterministic world, but the terms do not determine what "
            f"{self.domain.actions[verb]} does to {names[min(indices)]}. "
            "KOOL now learns such effects."
        )

    def _predict_still(self, state: State, action: int) -> Outcomes | None:
        if self._handed_over[self.domain.verb(action)]:
            known, outcomes = self._combined(state, action)
            return outcomes if known else None
        learner, bits = self._learner(action), self.pred(state, action)
        cache = learner.cache.setdefault(bits, {})
        try:
            return cache[state, action]
        except KeyError:
            if len(cache) > _MAX_CACHED:
                cache.clear()
            return cache.setdefault((state, action), self._predict(learner, bits, state, action))

    def _combined(self, state: State, action: int) -> Estimate:
        """DOORmax's own effects, and then KOOL's on the attributes that were handed over."""
        assert self._kool
        learner, bits = self._learner(action), self.pred(state, action)
        handed_over, known = self._handed_over[self.domain.verb(action)], True
        own = [
            (i, each)
            for i, each in enumerate(learner.attributes)
            if each.has_changed and i not in handed_over and bits not in learner.failures
        ]
        if own:
            values = list(attribute_values(self.domain, state, action))
            for i, each in own:
                values[i] = None if values[i] is None else each.predict(bits, values[i])
                known &= values[i] is not None
            state = with_values(self.domain, state, action, values)
        kool_knows, outcomes = self._kool.estimate(state, action, bits)
        if outcomes and len(learner.attributes) not in handed_over:
            result = learner.failures.get(bits) or learner.result.predict(bits, None)
            known &= result is not None or len(learner.results) == 1
            result = result or min(learner.results, key=lambda each: abs(each.reward))
            outcomes = tuple(result.outcome(o.state, o.probability) for o in outcomes)
        return Estimate(known and kool_knows, outcomes)

    def _predict(
        self, learner: _ActionLearner, bits: int, state: State, action: int
    ) -> Outcomes | None:
        if learner.refuted and bits in learner.examples:
            # The terms may not determine the outcome, so predict each one that has been seen.
            examples = learner.examples[bits]
            seen = list(dict.fromkeys(self._consequence(action, example) for example in examples))
            return tuple(self._outcome(state, action, c, 1 / len(seen)) for c in seen)
        if bits in learner.failures:
            return (learner.failures[bits].outcome(state),)
        before = attribute_values(self.domain, state, action)
        result: ActionResult | None = learner.result.predict(bits, None)
        if result is None or None in before:
            return None
        after = [each.predict(bits, old) for each, old in zip(learner.attributes, before)]
        if None in after:
            return (result.outcome(state),) if result.is_final else None
        return (result.outcome(with_values(self.domain, state, action, after)),)

    def _guess_still(self, state: State, action: int) -> Outcomes | None:
        """What the printed rules say. They are more general than DOORmax's own conditions."""
        if self._handed_over[self.domain.verb(action)]:
            return self._combined(state, action).outcomes
        bits = self.pred(state, action)
        for rule in self._rules(self.domain.verb(action)):
            if rule.condition.matches(bits):
                return (self._outcome(state, action, rule.consequences[0]),)
        return None

    def rules(self) -> list[str]:
        lines = []
        for verb, name in enumerate(self.domain.actions):
            if self._kool and self._handed_over[verb]:
                lines += [f"{name}, by KOOL: {rule}" for rule in self._kool.rules(verb)]
                rules = self._own_rules(verb)
            else:
                rules = self._rules(verb)
            lines += [f"{name}: {r.describe(self.terms.names, len(rules) == 1)}" for r in rules]
        return lines + self.movers.rules()

    def to_json(self) -> dict[str, Any]:
        saved = _Saved(
            samples=self._samples,
            repeats=self._repeats,
            contradictions=self._contradictions,
            kool=list(self._kool.samples.items()) if self._kool else None,
            **self._shared_json(),
        )
        return dict(msgspec.to_builtins(saved))

    def restore(self, saved: dict[str, Any]) -> None:
        data = msgspec.convert(saved, _Saved)
        self._restore_shared(data)
        self._samples = data.samples
        self._first_samples = {sample.state_action: sample for sample in reversed(data.samples)}
        self._repeats = data.repeats
        self._contradictions = data.contradictions
        self._relearn()
        if data.kool is not None:
            self._start_kool(Counter(dict(data.kool)))

    def _new_learners(self) -> list[_ActionLearner]:
        return [_ActionLearner(len(self.domain.attributes), self._k) for _ in self.domain.actions]

    def _learner(self, action: int) -> _ActionLearner:
        return self._learners[self.domain.verb(action)]

    def _relearn(self) -> None:
        """Forget all conditions, and learn them again from the samples kept."""
        self._learners = self._new_learners()
        for sample in self._samples:
            self._learn_sample(sample)

    def _learn_sample(self, sample: TransitionSample) -> bool:
        """Returns True if a condition changed, or the sample's terms or consequence are new."""
        state, action = sample.state, sample.action
        learner = self._learner(action)
        bits = self.terms.pred(state, action)
        before = attribute_values(self.domain, state, action)
        example = _Example(before, sample.after, sample.result)
        revised = learner.learn(bits, example)

        examples = learner.examples.setdefault(bits, [])
        consequence = self._consequence(action, example)
        is_new = all(self._consequence(action, earlier) != consequence for earlier in examples)
        if is_new:
            examples.append(example)

        informative = revised or is_new
        if informative:
            self._rule_cache.clear()
        if sample.after == before and not learner.refuted:
            # A failure condition affects only the predictions for its own term vector.
            learner.cache.pop(bits, None)
        elif informative:
            learner.cache.clear()
        return informative

    def _rules(self, action: int) -> list[DecisionRule]:
        """The decision list that is printed for an action."""
        if action not in self._rule_cache:
            seen = [
                (bits, self._consequence(action, example))
                for bits, examples in self._learner(action).examples.items()
                for example in examples
            ]
            harmless = [
                bits
                for learner in self._learners
                for bits, examples in learner.examples.items()
                if all(example.result.reward >= 0 for example in examples)
            ]
            self._rule_cache[action] = summarise(seen, self.terms, harmless)
        return self._rule_cache[action]

    def _own_rules(self, verb: int) -> list[DecisionRule]:
        """The decision list of what KOOL does not learn of an action. It is empty if nothing is."""
        attributes, handed_over = self.domain.attributes, self._handed_over[verb]
        own = {attribute for i, attribute in enumerate(attributes) if i not in handed_over}
        seen = []
        for bits, examples in self._learner(verb).examples.items():
            changes, result, _ = self._consequence(verb, examples[0])
            changes = tuple(change for change in changes if change[0] in own)
            if len(attributes) not in handed_over:
                seen.append((bits, Consequence(changes, result)))
            elif changes:
                seen.append((bits, Consequence(changes, NO_RESULT)))
        if not any(c.effects or c.result.reward or c.result.is_final for _, c in seen):
            return []
        return summarise(seen, self.terms, ())

    def _consequence(self, action: int, example: _Example) -> Consequence:
        """An example as effects, of the types that the learners have not dropped."""
        before, after, result = example
        if after is None or after == before:
            return Consequence((), result)
        changes, redundant = [], []
        learners = self._learner(action).attributes
        for attribute, learner, old, new in zip(self.domain.attributes, learners, before, after):
            if old == new:
                redundant.append(attribute)
            if learner.has_changed and (effect := learner.explain(old, new)) != Add(0):
                changes.append((attribute, effect))
        return Consequence(tuple(changes), result, tuple(redundant))

    def _outcome(
        self, state: State, action: int, consequence: Consequence, probability: float = 1.0
    ) -> Outcome:
        """The outcome of applying `consequence` to `state`."""
        changes = dict(consequence.effects)
        before = attribute_values(self.domain, state, action)
        after = [
            changes[attribute].apply(old) if attribute in changes and old is not None else old
            for attribute, old in zip(self.domain.attributes, before)
        ]
        next_state = with_values(self.domain, state, action, after)
        return consequence.result.outcome(next_state, probability)

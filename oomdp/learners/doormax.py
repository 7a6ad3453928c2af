"""DOORmax's model of a deterministic OO-MDP (Diuk, chapter 5)."""

from typing import Any, NamedTuple

import msgspec

from oomdp.core.domain import Domain
from oomdp.core.effects import Add
from oomdp.core.guidance import Guidance
from oomdp.core.model import Model
from oomdp.core.paths import Path
from oomdp.core.roles import Values, attribute_values, with_values
from oomdp.core.state import State
from oomdp.core.terms import Terms
from oomdp.core.transition import Outcome, Outcomes, Transition
from oomdp.learners.mce import MCELearner
from oomdp.learners.rules import ActionResult, Consequence, DecisionRule, summarise
from oomdp.learners.sample import TransitionSample

# The most predictions to cache for one action and term vector.
_MAX_CACHED = 1_000
# Hidden state makes even a deterministic game contradict itself now and then. So a world is
# called stochastic only after this many contradictions, in this share of repeated actions.
_MIN_CONTRADICTIONS = 20
_MIN_CONTRADICTION_SHARE = 0.08


class _Saved(msgspec.Struct):
    paths: Any
    samples: list[TransitionSample]
    repeats: int = 0
    contradictions: int = msgspec.field(default=0, name="upsets")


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
        cache: Predictions, by term vector and then by state and action.
    """

    def __init__(self, attributes: int, k: int) -> None:
        self.attributes = [MCELearner(k) for _ in range(attributes)]
        self.result = MCELearner(k)
        self.failures: dict[int, ActionResult] = {}
        self.examples: dict[int, list[_Example]] = {}
        self.cache: dict[int, dict[tuple[State, int], Outcomes | None]] = {}

    @property
    def refuted(self) -> bool:
        return self.result.refuted or any(learner.refuted for learner in self.attributes)

    def learn(self, bits: int, example: _Example) -> bool:
        """Update the conditions. Returns True if any has changed."""
        before, after, result = example
        if after == before:
            revised = self.failures.get(bits) != result
            self.failures[bits] = result
            return revised
        revised = self.result.learn(bits, None, result)
        if after is not None:
            for learner, old, new in zip(self.attributes, before, after):
                revised |= learner.learn(bits, old, new)
        return revised


class Doormax(Model):
    """Learns effects, reward and the end of an episode, each under a conjunction of terms.

    `k` is the most effects that an action may have on an attribute.
    """

    def __init__(self, domain: Domain, k: int = 5) -> None:
        self.domain = domain
        self.terms = Terms(domain)
        self._k = k
        self._learners = self._new_learners()
        # Only the samples that taught something are kept. They are enough to rebuild the model.
        self._samples: list[TransitionSample] = []
        self._first_samples: dict[tuple[object, ...], TransitionSample] = {}
        self._repeats = 0
        self._contradictions = 0
        self._rule_cache: dict[int, list[DecisionRule]] = {}

    def learn(self, transition: Transition) -> bool:
        if self.domain.subject(transition.state, transition.action) is None:
            return False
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
        return informative or terms_changed

    @property
    def warning(self) -> str | None:
        """A message, once the same action in the same state has often turned out differently."""
        threshold = max(_MIN_CONTRADICTIONS, _MIN_CONTRADICTION_SHARE * self._repeats)
        if self._contradictions < threshold:
            return None
        return (
            "DOORmax assumes a deterministic world, and that has failed: "
            f"{self._contradictions} of {self._repeats} repeated actions turned out differently. "
            "Use --agent kool."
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
        if learner.refuted and bits in learner.examples:
            # The terms may not determine the outcome, so predict each one that has been seen.
            examples = learner.examples[bits]
            seen = list(dict.fromkeys(self._consequence(action, example) for example in examples))
            return tuple(self._outcome(state, action, c, 1 / len(seen)) for c in seen)
        if bits in learner.failures:
            return (Outcome(state, *learner.failures[bits]),)
        before = attribute_values(self.domain, state, action)
        result: ActionResult | None = learner.result.predict(bits, None)
        if result is None or None in before:
            return None
        after = [each.predict(bits, old) for each, old in zip(learner.attributes, before)]
        if None in after:
            return (Outcome(state, *result),) if result.ended else None
        return (Outcome(with_values(self.domain, state, action, after), *result),)

    def guess(self, state: State, action: int) -> Outcomes | None:
        """What the printed rules say. They are more general than DOORmax's own conditions."""
        self.domain.check(action)
        bits = self.terms.pred(state, action)
        for rule in self._rules(self.domain.verb(action)):
            if rule.condition.matches(bits):
                return (self._outcome(state, action, rule.consequences[0]),)
        return None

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
        paths = self.terms.paths.to_json()
        saved = _Saved(paths, self._samples, self._repeats, self._contradictions)
        return dict(msgspec.to_builtins(saved))

    def restore(self, saved: dict[str, Any]) -> None:
        data = msgspec.convert(saved, _Saved)
        self.terms.paths.restore(data.paths)
        self._samples = data.samples
        self._first_samples = {sample.state_action: sample for sample in reversed(data.samples)}
        self._repeats = data.repeats
        self._contradictions = data.contradictions
        self._relearn()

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
        state, action = State(sample.objects), sample.action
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

    def _consequence(self, action: int, example: _Example) -> Consequence:
        """An example as effects, of the types that the learners have not dropped."""
        before, after, result = example
        if after is None or after == before:
            return Consequence((), result)
        effects, redundant = [], []
        learners = self._learner(action).attributes
        for attribute, learner, old, new in zip(self.domain.attributes, learners, before, after):
            if old == new:
                redundant.append(attribute)
            if learner.has_changed and (effect := learner.explain(old, new)) != Add(0):
                effects.append((attribute, effect))
        return Consequence(tuple(effects), result, tuple(redundant))

    def _outcome(
        self, state: State, action: int, consequence: Consequence, probability: float = 1.0
    ) -> Outcome:
        """The outcome of applying `consequence` to `state`."""
        effects = dict(consequence.effects)
        before = attribute_values(self.domain, state, action)
        after = [
            effects[attribute].apply(old) if attribute in effects and old is not None else old
            for attribute, old in zip(self.domain.attributes, before)
        ]
        next_state = with_values(self.domain, state, action, after)
        return Outcome(next_state, *consequence.result, probability)

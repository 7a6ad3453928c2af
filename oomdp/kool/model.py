"""KOOL's model of a stochastic OO-MDP (Diuk, 6.4)."""

from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec

from oomdp.core.conditions import Condition
from oomdp.core.domain import Domain
from oomdp.core.effects import Add, Effect
from oomdp.core.guidance import Guidance
from oomdp.core.model import Model
from oomdp.core.paths import Path
from oomdp.core.roles import Values, attribute_values, with_values
from oomdp.core.state import State
from oomdp.core.terms import Terms
from oomdp.core.transition import Outcome, Outcomes, Transition
from oomdp.kool.ambiguity import MAX_CHANGES, Explainer, apply
from oomdp.kool.meteorologists import ScoredMeteorologists
from oomdp.learners.rules import ActionResult, Consequence, describe_consequences
from oomdp.learners.sample import TransitionSample

Judge = Callable[[State, int, State], tuple[float, bool]]
"""Gives a transition's reward and whether it ends the episode, from (s, a, s')."""
Label = tuple[tuple[Effect | None, ...], ActionResult]
"""A joint effect on all attributes. Learned one by one, a sideways slip would seem diagonal."""

# An action is refitted each time that its samples have grown by this factor.
_REFIT_GROWTH = 1.2
# While a term vector is unknown, its action is also refitted after each of the vector's first
# samples, and from then on at this interval.
_EARLY_SAMPLES = 2
_REFIT_INTERVAL = 4
# The most predictions to cache for one action.
_MAX_CACHED = 50_000
# A printed rule shows no more outcomes than this.
_MAX_PRINTED_OUTCOMES = 3
# A printed rule that has more terms than this shows only those that are true.
_MAX_PRINTED_TERMS = 3

_cached_explainer = lru_cache(256)(Explainer)


class _Saved(msgspec.Struct):
    paths: Any
    samples: list[tuple[TransitionSample, int]]


class _Example(NamedTuple):
    """One transition as a term vector, the attribute values before and after, and a result."""

    bits: int
    before: Values
    after: Values | None
    result: ActionResult


class _Estimate(NamedTuple):
    """The best estimate of an action's outcomes, and whether it counts as known."""

    known: bool
    outcomes: Outcomes | None


class _ActionModel:
    """One action's examples, and the meteorologists that were last fitted to them.

    Attributes:
        examples: How often each example has been seen.
        fitted: How many examples there were at the last fit.
        forecasts: A cache, by term vector: whether it is known, and each label's probability.
        estimates: A cache, by state and action.
    """

    def __init__(self, meteorologists: ScoredMeteorologists[Label]) -> None:
        self.examples: Counter[_Example] = Counter()
        self.meteorologists = meteorologists
        self.fitted = 0
        self.forecasts: dict[int, tuple[bool, dict[Label, float] | None]] = {}
        self.estimates: dict[tuple[State, int], _Estimate] = {}


class Kool(Model):
    """Learns the probabilities of each action's effects, under conditions of at most `d` terms.

    The k-Meteorologists choose the terms, and SKWIK-LR tells adds from set-tos. A cell is known
    after `m` samples. With a `judge`, reward and ending are given and not learned. For `thorough`,
    see `ScoredMeteorologists`.
    """

    def __init__(
        self,
        domain: Domain,
        d: int = 3,
        m: int = 20,
        judge: Judge | None = None,
        thorough: bool = True,
    ) -> None:
        self.domain = domain
        self.terms = Terms(domain)
        self._d, self._m, self._thorough = d, m, thorough
        self._judge = judge
        self._limits = [dict(domain.limits).get(attribute) for attribute in domain.attributes]
        self._samples: Counter[TransitionSample] = Counter()
        self._models = [_ActionModel(self._new_meteorologists()) for _ in domain.actions]

    def learn(self, transition: Transition) -> bool:
        state, action = transition.state, transition.action
        if self.domain.subject(state, action) is None:
            return False
        was_unknown = self.predict(state, action) is None
        sample = TransitionSample.of(self.domain, transition)
        self._samples[sample] += 1
        if self.terms.learn(transition):
            self._relearn()
            return True
        bits = self._add_example(sample, 1)
        model = self._models[self.domain.verb(action)]
        due = self._is_refit_due(model, bits, was_unknown)
        if transition.ended or transition.truncated:
            # Runs are saved between episodes, and must then equal what `restore` would rebuild.
            self._fit_all()
        elif due:
            self._fit(model)
        return due

    def predict(self, state: State, action: int) -> Outcomes | None:
        self.domain.check(action)
        known, outcomes = self._estimate(state, action)
        return outcomes if known and self.terms.can_judge(action) else None

    def guess(self, state: State, action: int) -> Outcomes | None:
        self.domain.check(action)
        return self._estimate(state, action).outcomes

    def trace(self, state: State, action: int) -> Path:
        return self.terms.paths.get(action) or ()

    def believe(self, state: State, after: Transition | None) -> State:
        """`state` as it is. At the start of an episode this also finishes any pending fit."""
        if after is None:
            # If a time limit cut the last action short, `learn` never saw that episode end.
            self._fit_all()
        return state

    def guidance(self) -> Guidance:
        return Guidance(pace=self.terms.paths.pace, stochastic=True)

    def rules(self) -> list[str]:
        lines = []
        for name, model in zip(self.domain.actions, self._models):
            mask = model.meteorologists.best
            for bits in sorted({bits & mask for bits in model.meteorologists.counts}):
                cell = model.meteorologists.cell(mask, bits)
                # With many terms, those that are false would bury those that are true.
                shown = Condition(bits, bits if mask.bit_count() > _MAX_PRINTED_TERMS else mask)
                condition = shown.describe(self.terms.names) or ("otherwise" if mask else "always")
                outcomes = self._describe_cell(cell)
                lines.append(f"{name}: {condition} -> {outcomes} (seen {cell.total()})")
        return lines

    def to_json(self) -> dict[str, Any]:
        saved = _Saved(self.terms.paths.to_json(), list(self._samples.items()))
        return dict(msgspec.to_builtins(saved))

    def restore(self, saved: dict[str, Any]) -> None:
        data = msgspec.convert(saved, _Saved)
        self.terms.paths.restore(data.paths)
        self._samples = Counter(dict(data.samples))
        self._relearn()

    def _new_meteorologists(self) -> ScoredMeteorologists[Label]:
        return ScoredMeteorologists(len(self.terms.names), self._d, self._m, self._thorough)

    def _relearn(self) -> None:
        """Rebuild every action's model from the samples, with the terms as they now are."""
        self._models = [_ActionModel(self._new_meteorologists()) for _ in self.domain.actions]
        for sample, times in self._samples.items():
            self._add_example(sample, times)
        self._fit_all()

    def _add_example(self, sample: TransitionSample, times: int) -> int:
        """Count a sample towards its action's next fit. Returns its term vector."""
        state, action = State(sample.objects), sample.action
        bits = self.terms.pred(state, action)
        before = attribute_values(self.domain, state, action)
        # Results that a judge gives must not split the labels, so they are all made the same.
        result = ActionResult(0.0, False, 1) if self._judge else sample.result
        model = self._models[self.domain.verb(action)]
        model.examples[_Example(bits, before, sample.after, result)] += times
        return bits

    def _is_refit_due(self, model: _ActionModel, bits: int, was_unknown: bool) -> bool:
        """Fitting is slow, so it waits until there is enough new data to change a prediction."""
        if was_unknown:
            seen = sum(n for example, n in model.examples.items() if example.bits == bits)
            if seen <= _EARLY_SAMPLES or seen % _REFIT_INTERVAL == 0 or seen == self._m:
                return True
        return model.examples.total() > _REFIT_GROWTH * model.fitted

    def _fit_all(self) -> None:
        for model in self._models:
            self._fit(model)

    def _fit(self, model: _ActionModel) -> None:
        """Label each of an action's examples with its effects, and fit new meteorologists."""
        if model.fitted == model.examples.total():
            return
        explainers = self._explainers(model)
        model.meteorologists = self._new_meteorologists()
        for (bits, before, after, result), times in model.examples.items():
            effects: list[Effect | None] = [None] * len(before)
            if after:
                for i, explainer in explainers.items():
                    effects[i] = explainer.explain(before[i], after[i])
            model.meteorologists.learn(bits, (tuple(effects), result), times)
        model.fitted = model.examples.total()
        model.forecasts.clear()
        model.estimates.clear()

    def _explainers(self, model: _ActionModel) -> dict[int, Explainer]:
        """An explainer for each attribute that the action has ever changed, by its index."""
        pairs = [(example.before, example.after) for example in model.examples if example.after]
        explainers = {}
        for i, attribute in enumerate(self.domain.attributes):
            changes = tuple(dict.fromkeys((before[i], after[i]) for before, after in pairs))
            if any(old != new for old, new in changes):
                # The terms must explain what stops a move. Limits on x and y only keep a poor
                # guess on the grid.
                limits = None if attribute.name in ("x", "y") else self._limits[i]
                explainers[i] = _cached_explainer(changes[:MAX_CHANGES], limits)
        return explainers

    def _estimate(self, state: State, action: int) -> _Estimate:
        model = self._models[self.domain.verb(action)]
        if (estimate := model.estimates.get((state, action))) is not None:
            return estimate
        bits = self.terms.pred(state, action)
        if bits not in model.forecasts:
            known = model.meteorologists.predict(bits) is not None
            model.forecasts[bits] = known, model.meteorologists.guess(bits)
        known, labels = model.forecasts[bits]
        estimate = _Estimate(known, self._outcomes(state, action, labels) if labels else None)
        if len(model.estimates) > _MAX_CACHED:
            model.estimates.clear()
        model.estimates[state, action] = estimate
        return estimate

    def _outcomes(self, state: State, action: int, labels: dict[Label, float]) -> Outcomes:
        """Apply each label to `state`. Labels that give the same outcome are added together."""
        before = attribute_values(self.domain, state, action)
        probabilities: dict[tuple[Values, ActionResult], float] = {}
        for (effects, result), probability in labels.items():
            after = tuple(
                apply(effect, old, limits) if effect and old is not None else old
                for effect, old, limits in zip(effects, before, self._limits)
            )
            probabilities[after, result] = probabilities.get((after, result), 0.0) + probability
        outcomes = []
        for (after, (reward, ended, duration)), probability in probabilities.items():
            next_state = with_values(self.domain, state, action, after)
            if self._judge:
                reward, ended = self._judge(state, action, next_state)
            outcomes.append(Outcome(next_state, reward, ended, duration, probability))
        return tuple(outcomes)

    def _describe_cell(self, cell: Counter[Label]) -> str:
        """The commonest outcomes in a cell, each with its percentage."""
        texts: Counter[str] = Counter()
        for (effects, result), n in cell.items():
            changes = tuple(
                (attribute, effect)
                for attribute, effect in zip(self.domain.attributes, effects)
                if effect and effect != Add(0)
            )
            texts[describe_consequences([Consequence(changes, result)])] += n
        shown = texts.most_common(_MAX_PRINTED_OUTCOMES)
        if len(texts) > len(shown):
            shown.append(("something else", texts.total() - sum(n for _, n in shown)))
        return " | ".join(f"{n / texts.total():.0%} {text}" for text, n in shown)

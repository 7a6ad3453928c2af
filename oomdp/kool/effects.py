"""KOOL's learner of actions' effects (Diuk, 6.4). DOORmax uses it too, where it is refuted."""

from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

from oomdp.core.conditions import Condition
from oomdp.core.effects import Add, Effect
from oomdp.core.roles import Values, attribute_values, with_values
from oomdp.core.state import State
from oomdp.core.transition import Outcomes
from oomdp.kool.ambiguity import MAX_CHANGES, Explainer, apply
from oomdp.kool.meteorologists import L, ScoredMeteorologists
from oomdp.learners.effect_model import EffectModel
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
# The samples that are kept have at most this many objects in all. Older ones are forgotten.
_MAX_OBJECTS = 400_000
# Results that are given, or learned elsewhere, must not split the labels, so all become this one.
NO_RESULT = ActionResult(0.0, False, 1)

_cached_explainer = lru_cache(256)(Explainer)


class _Example(NamedTuple):
    """One transition as a term vector, the attribute values before and after, and a result."""

    bits: int
    before: Values
    after: Values | None
    result: ActionResult


class Estimate(NamedTuple):
    """The best estimate of an action's outcomes, and whether it counts as known."""

    known: bool
    outcomes: Outcomes | None


class _Forecast(NamedTuple):
    """Whether a term vector is known, and the probability of each label."""

    known: bool
    labels: dict[Label, float] | None


class _ActionModel:
    """One action's examples, and the meteorologists that were last fitted to them.

    Attributes:
        examples: How often each example has been seen.
        pending: Those that have come since the last fit.
        learned: Which attributes it learns, by index, with the result last. None is all of them.
        explainers: Those that labelled the examples, by attribute.
        losses: The meteorologists of the points lost, if any are, and are learned apart.
        fitted: How many examples there were at the last fit.
        forecasts: A cache, by term vector.
        estimates: A cache, by the arguments of `KoolEffects.estimate`.
    """

    def __init__(
        self, meteorologists: ScoredMeteorologists[Label], learned: frozenset[int] | None
    ) -> None:
        self.examples: Counter[_Example] = Counter()
        self.pending: Counter[_Example] = Counter()
        self.learned = learned
        self.explainers: dict[int, Explainer] = {}
        self.meteorologists = meteorologists
        self.losses: ScoredMeteorologists[float] | None = None
        self.fitted = 0
        self.forecasts: dict[int, _Forecast] = {}
        self.estimates: dict[tuple[State, int, int | None], Estimate] = {}

    def forecast(self, bits: int) -> _Forecast:
        """If losses are learned apart, every label has the mean loss added to its reward."""
        known = self.meteorologists.predict(bits) is not None
        labels = self.meteorologists.guess(bits)
        if labels is None or self.losses is None:
            return _Forecast(known, labels)
        losses = self.losses.guess(bits) or {}
        mean = sum(loss * probability for loss, probability in losses.items())
        return _Forecast(
            known and self.losses.predict(bits) is not None,
            {
                (effects, result._replace(reward=result.reward + mean)): probability
                for (effects, result), probability in labels.items()
            },
        )


class KoolEffects:
    """The probabilities of each action's joint effects, under the terms of the model that owns it.

    `new` makes an action's meteorologists, which know a cell after `m` samples.

    With `losses_apart`, negative rewards get meteorologists of their own. Where an action has
    dozens of effects, the terms that explain those would else crowd out the few that say it costs.

    Attributes:
        samples: How often each sample has been seen.
    """

    def __init__(
        self,
        owner: EffectModel,
        new: Callable[[], ScoredMeteorologists[Any]],
        m: int,
        judge: Judge | None = None,
        losses_apart: bool = False,
    ) -> None:
        self.samples: Counter[TransitionSample] = Counter()
        self._owner, self._domain = owner, owner.domain
        self._new_meteorologists, self._m, self._judge = new, m, judge
        self._losses_apart = losses_apart
        limits = dict(self._domain.limits)
        self._limits = [limits.get(attribute) for attribute in self._domain.attributes]
        self._models = [
            _ActionModel(self._new_meteorologists(), None) for _ in self._domain.actions
        ]

    def learn(self, sample: TransitionSample, was_unknown: bool, terms_changed: bool) -> bool:
        """Count a sample, and fit its action if that is due. True if anything was fitted."""
        self.samples[sample] += 1
        if terms_changed:
            self.relearn()
            return True
        bits = self._add_example(sample, 1)
        model = self._models[self._domain.verb(sample.action)]
        due = self._is_refit_due(model, bits, was_unknown)
        if due:
            self._fit(model)
        return due

    def relearn(self) -> None:
        """Rebuild every action's model from the samples, with the terms as they now are."""
        self._models = [_ActionModel(self._new_meteorologists(), m.learned) for m in self._models]
        for sample, times in self.samples.items():
            self._add_example(sample, times)
        self._fit_all()

    def end_episode(self) -> None:
        """Finish every fit. A run is saved now, and must equal what `relearn` would rebuild."""
        if sum(len(sample.objects) for sample in self.samples) <= _MAX_OBJECTS:
            self._fit_all()
            return
        self.samples = Counter(dict(list(self.samples.items())[len(self.samples) // 2 :]))
        self.relearn()

    def restrict(self, verb: int, learned: frozenset[int]) -> None:
        """Learn only these of an action's attributes, by index. The result is the last."""
        model = self._models[verb]
        if model.learned != learned:
            model.learned, model.fitted = learned, 0
            self._fit(model)

    def rules(self, verb: int) -> list[str]:
        """A line for each cell of the action's best set of terms. The first that fits applies.

        Losses that are learned apart follow, as a list of their own.
        """
        model = self._models[verb]
        lines = [
            f"{condition} -> {self._describe_cell(cell)} (seen {cell.total()})"
            for condition, cell in self._cells(model.meteorologists)
        ]
        if model.losses:
            lines += [
                f"points lost: {condition} -> {_describe_losses(cell)} (seen {cell.total()})"
                for condition, cell in self._cells(model.losses)
            ]
        return lines

    def _cells(self, meteorologists: ScoredMeteorologists[L]) -> list[tuple[str, Counter[L]]]:
        """The condition in words, and the labels, of each cell. The most specific is first."""
        mask, found = meteorologists.best, []
        cells = sorted({bits & mask for bits in meteorologists.counts})
        # With many terms, those that are false would bury those that are true.
        only_true = mask.bit_count() > _MAX_PRINTED_TERMS
        if only_true:
            cells.sort(key=int.bit_count, reverse=True)
        for bits in cells:
            words = Condition(bits, bits if only_true else mask).describe(self._owner.terms.names)
            words = words or ("otherwise" if mask else "always")
            found.append((words, meteorologists.cell(mask, bits)))
        return found

    def _add_example(self, sample: TransitionSample, times: int) -> int:
        """Count a sample towards its action's next fit. Returns its term vector."""
        state, action = sample.state, sample.action
        bits = self._owner.terms.pred(state, action)
        before = attribute_values(self._domain, state, action)
        example = _Example(bits, before, sample.after, NO_RESULT if self._judge else sample.result)
        model = self._models[self._domain.verb(action)]
        model.examples[example] += times
        model.pending[example] += times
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
        """Label an action's examples with their effects, and give them to its meteorologists."""
        if model.fitted and not model.pending:
            return
        explainers, examples = self._explainers(model), model.pending
        learns_result = model.learned is None or len(self._limits) in model.learned
        has_losses = (
            self._losses_apart
            and learns_result
            and any(example.result.reward < 0 for example in model.examples)
        )
        is_first_loss = has_losses and model.losses is None
        # In each of these cases the old labels may be wrong.
        if explainers != model.explainers or is_first_loss or not model.fitted:
            model.meteorologists, examples = self._new_meteorologists(), model.examples
            model.losses = self._new_meteorologists() if has_losses else None
        for (bits, before, after, result), times in examples.items():
            if model.losses:
                model.losses.learn(bits, min(result.reward, 0.0), times)
                result = result._replace(reward=max(result.reward, 0.0))
            effects: list[Effect | None] = [None] * len(before)
            if after:
                for i, explainer in explainers.items():
                    effects[i] = explainer.explain(before[i], after[i])
            label = tuple(effects), result if learns_result else NO_RESULT
            model.meteorologists.learn(bits, label, times)
        model.explainers, model.pending = explainers, Counter()
        model.fitted = model.examples.total()
        model.forecasts.clear()
        model.estimates.clear()

    def _explainers(self, model: _ActionModel) -> dict[int, Explainer]:
        """An explainer for each attribute that the action has ever changed, by its index."""
        pairs = [(example.before, example.after) for example in model.examples if example.after]
        explainers = {}
        for i, attribute in enumerate(self._domain.attributes):
            if model.learned is not None and i not in model.learned:
                continue
            changes = tuple(dict.fromkeys((before[i], after[i]) for before, after in pairs))
            if any(old != new for old, new in changes):
                # The terms must explain what stops a move. Limits on x and y only keep a poor
                # guess on the grid.
                limits = None if attribute.name in ("x", "y") else self._limits[i]
                explainers[i] = _cached_explainer(changes[:MAX_CHANGES], limits)
        return explainers

    def estimate(self, state: State, action: int, bits: int | None = None) -> Estimate:
        """The outcomes of an action in a still state. Attributes that it does not learn stay.

        `bits` is the term vector to go by, if that is not the state's own.
        """
        model = self._models[self._domain.verb(action)]
        key = state, action, bits
        if (estimate := model.estimates.get(key)) is not None:
            return estimate
        if bits is None:
            bits = self._owner.pred(state, action)
        if bits not in model.forecasts:
            model.forecasts[bits] = model.forecast(bits)
        known, labels = model.forecasts[bits]
        estimate = Estimate(known, self._outcomes(state, action, labels) if labels else None)
        if len(model.estimates) > _MAX_CACHED:
            model.estimates.clear()
        model.estimates[key] = estimate
        return estimate

    def _outcomes(self, state: State, action: int, labels: dict[Label, float]) -> Outcomes:
        """Apply each label to `state`. Labels that give the same outcome are added together."""
        before = attribute_values(self._domain, state, action)
        probabilities: dict[tuple[Values, ActionResult], float] = {}
        for (effects, result), probability in labels.items():
            after = tuple(
                apply(effect, old, limits) if effect and old is not None else old
                for effect, old, limits in zip(effects, before, self._limits)
            )
            probabilities[after, result] = probabilities.get((after, result), 0.0) + probability
        outcomes = []
        for (after, result), probability in probabilities.items():
            next_state = with_values(self._domain, state, action, after)
            outcome = result.outcome(next_state, probability)
            if self._judge:
                reward, ended = self._judge(state, action, next_state)
                outcome = outcome._replace(reward=reward, ended=ended)
            outcomes.append(outcome)
        return tuple(outcomes)

    def _describe_cell(self, cell: Counter[Label]) -> str:
        """The commonest outcomes in a cell, each with its percentage."""
        texts: Counter[str] = Counter()
        for (effects, result), n in cell.items():
            changes = tuple(
                (attribute, effect)
                for attribute, effect in zip(self._domain.attributes, effects)
                if effect and effect != Add(0)
            )
            texts[describe_consequences([Consequence(changes, result)])] += n
        shown = texts.most_common(_MAX_PRINTED_OUTCOMES)
        if len(texts) > len(shown):
            shown.append(("something else", texts.total() - sum(n for _, n in shown)))
        return " | ".join(f"{n / texts.total():.0%} {text}" for text, n in shown)


def _describe_losses(cell: Counter[float]) -> str:
    """How often there was a negative reward, and its mean."""
    times = cell.total() - cell[0.0]
    if not times:
        return "none"
    mean = sum(loss * n for loss, n in cell.items()) / times
    return f"{times / cell.total():.0%} reward {mean:.3g} on average"

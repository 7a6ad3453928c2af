"""KOOL's model of a stochastic OO-MDP (Diuk, 6.4)."""

from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import msgspec

from oomdp.core.conditions import Condition
from oomdp.core.domain import Domain
from oomdp.core.effects import Add, Effect
from oomdp.core.guidance import Guidance
from oomdp.core.model import Model
from oomdp.core.paths import Path
from oomdp.core.roles import Values, changed, values
from oomdp.core.state import State
from oomdp.core.terms import Terms
from oomdp.core.transition import Outcome, Outcomes, Transition
from oomdp.kool.ambiguity import MAX_CHANGES, Explainer, apply
from oomdp.kool.meteorologists import ScoredMeteorologists
from oomdp.learners.rules import Consequence, Result, Rule
from oomdp.learners.sample import Sample

Judge = Callable[[State, int, State], tuple[float, bool]]
"""The reward of a transition, and whether it ends the episode."""
Label = tuple[tuple[Effect | None, ...], Result]
"""A joint effect: learned attribute by attribute, a slip would seem to go diagonally."""

# Predictions are brought up to date each time that an action's samples grow by this factor.
_GROWTH = 1.2
_SHOWN = 3
_explainer = lru_cache(256)(Explainer)


class _Saved(msgspec.Struct):
    paths: Any
    samples: list[tuple[Sample, int]]


class _Verb:
    """One action's samples, and the meteorologists that were last fitted to them."""

    def __init__(self, terms: int, d: int, m: int, thorough: bool) -> None:
        self.samples: Counter[tuple[int, Values, Values | None, Result]] = Counter()
        self.forecasters: ScoredMeteorologists[Label] = ScoredMeteorologists(terms, d, m, thorough)
        self.fitted = 0
        self.known: dict[int, bool] = {}
        self.labels: dict[int, dict[Label, float] | None] = {}
        self.outcomes: dict[tuple[State, int], tuple[bool, Outcomes | None]] = {}


class Kool(Model):
    """Meteorologists over at most `d` terms choose the condition; SKWIK-LR names the effects.

    A cell is known after `m` samples. With a `judge`, reward and ending are given, not learned.
    `thorough` is the meteorologists' option.
    """

    def __init__(
        self,
        domain: Domain,
        d: int = 3,
        m: int = 20,
        judge: Judge | None = None,
        thorough: bool = True,
    ) -> None:
        self.domain, self.terms = domain, Terms(domain)
        self._size, self._judge = (len(self.terms.names), d, m, thorough), judge
        self._limits = [dict(domain.limits).get(attribute) for attribute in domain.attributes]
        self._samples: Counter[Sample] = Counter()
        self._verbs = [_Verb(*self._size) for _ in domain.actions]

    def learn(self, transition: Transition) -> bool:
        state, action = transition.state, transition.action
        if self.domain.subject(state, action) is None:
            return False
        verb, unknown = self._verbs[self.domain.verb(action)], self.predict(state, action) is None
        sample = Sample.of(self.domain, transition)
        self._samples[sample] += 1
        if self.terms.learn(transition):
            self._replay()
            return True
        bits = self._file(sample, 1)
        # An episode's end is where a run is saved, so there nothing may be left pending.
        last = transition.ended or transition.truncated
        seen = sum(n for (b, *_), n in verb.samples.items() if b == bits) if unknown else 0
        due = (
            unknown and (seen < 3 or seen % 4 == 0 or seen == self._size[2])
        ) or verb.samples.total() > _GROWTH * verb.fitted
        for each in self._verbs if last else [verb] * due:
            self._fit(each)
        return due

    def predict(self, state: State, action: int) -> Outcomes | None:
        self.domain.check(action)
        known, outcomes = self._answer(state, action)
        return outcomes if known and self.terms.can_judge(action) else None

    def guess(self, state: State, action: int) -> Outcomes | None:
        self.domain.check(action)
        return self._answer(state, action)[1]

    def trace(self, state: State, action: int) -> Path:
        return self.terms.paths.get(action) or ()

    def believe(self, state: State, after: Transition | None) -> State:
        if after is None:
            # The last action of an episode that was cut short never reaches `learn`.
            for verb in self._verbs:
                self._fit(verb)
        return state

    def guidance(self) -> Guidance:
        return Guidance(pace=self.terms.paths.pace, stochastic=True)

    def rules(self) -> list[str]:
        lines = []
        for name, verb in zip(self.domain.actions, self._verbs):
            mask = verb.forecasters.best
            for bits in sorted({bits & mask for bits in verb.forecasters.counts}):
                cell = verb.forecasters.cell(mask, bits)
                # With many terms, those that are false would bury those that are true.
                shown = Condition(bits, bits if mask.bit_count() > _SHOWN else mask)
                condition = shown.describe(self.terms.names) or ("otherwise" if mask else "always")
                lines.append(f"{name}: {condition} -> {self._odds(cell)} (seen {cell.total()})")
        return lines

    def to_json(self) -> dict[str, Any]:
        saved = _Saved(self.terms.paths.to_json(), list(self._samples.items()))
        return dict(msgspec.to_builtins(saved))

    def restore(self, saved: dict[str, Any]) -> None:
        data = msgspec.convert(saved, _Saved)
        self.terms.paths.restore(data.paths)
        self._samples = Counter(dict(data.samples))
        self._replay()

    def _replay(self) -> None:
        self._verbs = [_Verb(*self._size) for _ in self.domain.actions]
        for sample, times in self._samples.items():
            self._file(sample, times)
        for verb in self._verbs:
            self._fit(verb)

    def _file(self, sample: Sample, times: int) -> int:
        state, action = State(sample.objects), sample.action
        bits, before = self.terms.pred(state, action), values(self.domain, state, action)
        result = Result(0.0, False, 1) if self._judge else sample.result
        self._verbs[self.domain.verb(action)].samples[bits, before, sample.after, result] += times
        return bits

    def _fit(self, verb: _Verb) -> None:
        if verb.fitted == verb.samples.total():
            return
        moves = [(before, after) for _, before, after, _ in verb.samples if after]
        explainers = []
        for i, (attribute, limits) in enumerate(zip(self.domain.attributes, self._limits)):
            # What stops a move is for the terms to say. Limits only keep a poor guess on the grid.
            limits = None if attribute.name in ("x", "y") else limits
            changes = tuple(dict.fromkeys((before[i], after[i]) for before, after in moves))
            moving = any(old != new for old, new in changes)
            explainers.append(_explainer(changes[:MAX_CHANGES], limits) if moving else None)
        verb.forecasters = ScoredMeteorologists(*self._size)
        for (bits, before, after, result), times in verb.samples.items():
            found = zip(explainers, before, after or before)
            effects = tuple(e.explain(old, new) if e and after else None for e, old, new in found)
            verb.forecasters.learn(bits, (effects, result), times)
        verb.fitted, verb.known, verb.labels, verb.outcomes = verb.samples.total(), {}, {}, {}

    def _answer(self, state: State, action: int) -> tuple[bool, Outcomes | None]:
        verb = self._verbs[self.domain.verb(action)]
        if (answer := verb.outcomes.get((state, action))) is None:
            bits = self.terms.pred(state, action)
            if bits not in verb.known:
                verb.known[bits] = verb.forecasters.predict(bits) is not None
                verb.labels[bits] = verb.forecasters.guess(bits)
            labels = verb.labels[bits]
            if len(verb.outcomes) > 50_000:
                verb.outcomes.clear()
            answer = verb.known[bits], self._outcomes(state, action, labels) if labels else None
            verb.outcomes[state, action] = answer
        return answer

    def _outcomes(self, state: State, action: int, labels: dict[Label, float]) -> Outcomes:
        before = values(self.domain, state, action)
        chances: dict[tuple[Values, Result], float] = {}
        for (effects, result), p in labels.items():
            found = zip(effects, before, self._limits)
            after = tuple(
                apply(e, old, lim) if e and old is not None else old for e, old, lim in found
            )
            chances[after, result] = chances.get((after, result), 0.0) + p
        outcomes = []
        for (after, result), p in chances.items():
            there = changed(self.domain, state, action, after)
            judged = (*self._judge(state, action, there), 1) if self._judge else result
            outcomes.append(Outcome(there, judged[0], judged[1], judged[2], p))
        return tuple(outcomes)

    def _odds(self, cell: Counter[Label]) -> str:
        texts: Counter[str] = Counter()
        for (effects, result), n in cell.items():
            done = tuple(
                (a, e) for a, e in zip(self.domain.attributes, effects) if e and e != Add(0)
            )
            rule = Rule(Condition(0, 0), (Consequence(done, result),))
            texts[rule.describe((), alone=True).partition(" -> ")[2]] += n
        top = texts.most_common(_SHOWN)
        rest = [("something else", texts.total() - sum(n for _, n in top))] * (len(texts) > _SHOWN)
        return " | ".join(f"{n / texts.total():.0%} {text}" for text, n in top + rest)

"""KOOL's model of a stochastic OO-MDP (Diuk, 6.4)."""

from collections import Counter
from functools import partial
from math import inf
from typing import Any

import msgspec

from oomdp.core.domain import Domain
from oomdp.core.state import State
from oomdp.core.transition import Outcomes, Transition
from oomdp.kool.effects import Judge, KoolEffects, Label
from oomdp.kool.meteorologists import ScoredMeteorologists
from oomdp.learners.effect_model import EffectModel, SavedEffectModel
from oomdp.learners.sample import TransitionSample


class _Saved(SavedEffectModel, kw_only=True):
    samples: list[tuple[TransitionSample, int]]


class Kool(EffectModel):
    """Learns the probabilities of each action's effects, under conditions of at most `d` terms.

    The k-Meteorologists choose the terms, and SKWIK-LR tells adds from set-tos. A cell is known
    after `m` samples. With a `judge`, reward and ending are given and not learned. For `thorough`
    and `max_prior`, see `ScoredMeteorologists`; for `losses_apart`, `KoolEffects`.
    """

    def __init__(
        self,
        domain: Domain,
        d: int = 3,
        m: int = 20,
        judge: Judge | None = None,
        thorough: bool = True,
        max_prior: float = inf,
        losses_apart: bool = False,
    ) -> None:
        super().__init__(domain)
        new = partial(ScoredMeteorologists[Label], len(self.terms.names), d, m, thorough, max_prior)
        self._effects = KoolEffects(self, new, m, judge, losses_apart)

    @property
    def is_stochastic(self) -> bool:
        return True

    def end_episode(self) -> None:
        self._effects.end_episode()

    def rules(self) -> list[str]:
        lines = []
        for verb, name in enumerate(self.domain.actions):
            lines += [f"{name}: {rule}" for rule in self._effects.rules(verb)]
        return lines + self.movers.rules()

    def to_json(self) -> dict[str, Any]:
        saved = _Saved(samples=list(self._effects.samples.items()), **self._shared_json())
        return dict(msgspec.to_builtins(saved))

    def restore(self, saved: dict[str, Any]) -> None:
        data = msgspec.convert(saved, _Saved)
        self._restore_shared(data)
        self._effects.samples = Counter(dict(data.samples))
        self._effects.relearn()

    def _learn_effects(self, transition: Transition) -> bool:
        was_unknown = self.predict(transition.state, transition.action) is None
        sample = TransitionSample.of(self.domain, transition)
        changed = self._effects.learn(sample, was_unknown, self.terms.learn(transition))
        if transition.ended or transition.truncated:
            self._effects.end_episode()
        return changed

    def _predict_still(self, state: State, action: int) -> Outcomes | None:
        known, outcomes = self._effects.estimate(state, action)
        return outcomes if known else None

    def _guess_still(self, state: State, action: int) -> Outcomes | None:
        return self._effects.estimate(state, action).outcomes

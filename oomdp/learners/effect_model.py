"""What DOORmax and KOOL share: the terms, the objects that move by themselves, and what pays."""

from collections.abc import Callable
from typing import Any, NamedTuple

import msgspec

from oomdp.core.domain import Domain
from oomdp.core.drift import Drifts
from oomdp.core.guidance import Guidance
from oomdp.core.model import Model
from oomdp.core.paths import Path
from oomdp.core.state import State
from oomdp.core.terms import Terms
from oomdp.core.transition import Outcomes, Transition
from oomdp.learners.movers import Movers, SavedMovers
from oomdp.learners.payoffs import PayoffCounts, Payoffs


class SavedEffectModel(msgspec.Struct, kw_only=True, omit_defaults=True):
    """The shared part of a stored model."""

    paths: Any
    movers: SavedMovers = []
    payoffs: PayoffCounts | None = None


class _TermVector(NamedTuple):
    """The belief of a state from which the moving objects have been taken: its `pred(s)`."""

    bits: int


class EffectModel(Model):
    """A model of actions' effects under terms. A subclass says how those are learned.

    A subclass sees only still states. In a moving one, it is given the objects that an action may
    change and the term vector, and `movers` adds the other objects to its outcomes.
    """

    def __init__(self, domain: Domain) -> None:
        self.domain = domain
        self.terms = Terms(domain, movers=True)
        self.movers = Movers(domain, self.terms.paths)
        self.payoffs = Payoffs(domain.player, self.terms)
        self._last_reduced: tuple[State | None, int, State] = None, 0, State(())

    def learn(self, transition: Transition) -> bool:
        self.movers.learn(transition)
        if self.domain.subject(transition.state, transition.action) is None:
            return False
        if self.domain.look_ahead:
            self.payoffs.learn(transition)
        changed = self._learn_effects(transition)
        self._last_reduced = None, 0, State(())
        return changed

    def predict(self, state: State, action: int) -> Outcomes | None:
        self.domain.check(action)
        if not self.terms.can_judge(action):
            return None
        return self._ask(self._predict_still, state, action)

    def guess(self, state: State, action: int) -> Outcomes | None:
        self.domain.check(action)
        return self._ask(self._guess_still, state, action)

    def end_episode(self) -> None:
        """Finish any pending fit, so that the model equals the one that `restore` would rebuild."""
        raise NotImplementedError

    def believe(self, state: State, after: Transition | None) -> State:
        if after is None:
            # If a time limit cut the last action short, `learn` never saw that episode end.
            self.end_episode()
        return self.movers.believe(state, after)

    def trace(self, state: State, action: int) -> Path:
        return self.terms.paths.get(action) or ()

    def guidance(self) -> Guidance:
        return Guidance(
            pace=self.terms.paths.pace,
            stochastic=self.is_stochastic,
            payoff=self.payoffs.estimator,
        )

    @property
    def is_stochastic(self) -> bool:
        """Whether it learns probabilities."""
        raise NotImplementedError

    def pred(self, state: State, action: int) -> int:
        """The term vector of a state that is given to the subclass."""
        if isinstance(state.belief, _TermVector):
            return state.belief.bits
        return self.terms.pred(state, action)

    def _learn_effects(self, transition: Transition) -> bool:
        """Learn from a transition whose subject is in sight. True if a prediction may change."""
        raise NotImplementedError

    def _predict_still(self, state: State, action: int) -> Outcomes | None:
        raise NotImplementedError

    def _guess_still(self, state: State, action: int) -> Outcomes | None:
        raise NotImplementedError

    def _ask(
        self, ask: Callable[[State, int], Outcomes | None], state: State, action: int
    ) -> Outcomes | None:
        if not isinstance(state.belief, Drifts):
            return ask(state, action)
        outcomes = ask(self._reduced(state, action), action)
        return outcomes and self.movers.advance(state, action, outcomes)

    def _reduced(self, state: State, action: int) -> State:
        """A search asks for a guess just after "unknown", so the last answer is kept."""
        last_state, last_action, reduced = self._last_reduced
        if last_state is not state or last_action != action:
            vector = _TermVector(self.terms.pred(state, action))
            reduced = State(self.movers.acted_on(state), vector)
            self._last_reduced = state, action, reduced
        return reduced

    def _shared_json(self) -> dict[str, Any]:
        """The fields of `SavedEffectModel`."""
        payoffs = self.payoffs.counts if self.domain.look_ahead else None
        paths = self.terms.paths.to_json()
        return {"paths": paths, "movers": self.movers.to_json(), "payoffs": payoffs}

    def _restore_shared(self, saved: SavedEffectModel) -> None:
        self.terms.paths.restore(saved.paths)
        self.movers.restore(saved.movers)
        self.payoffs.counts = saved.payoffs or PayoffCounts()

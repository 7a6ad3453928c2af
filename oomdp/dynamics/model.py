"""The `dynamics` model."""

from typing import Any

import msgspec

from oomdp.core.domain import Domain
from oomdp.core.guidance import Guidance
from oomdp.core.model import Model
from oomdp.core.state import State
from oomdp.core.transition import Outcomes, Transition
from oomdp.dynamics.belief import Scene, first_scene, next_scene
from oomdp.dynamics.evidence import Evidence
from oomdp.dynamics.forecast import Forecast
from oomdp.dynamics.learner import Learner
from oomdp.dynamics.rulebook import FORMAT, Rulebook
from oomdp.dynamics.tables import Tables

# Ticks between fits: a tenth of those played so far, within these bounds.
_REFIT_TICKS = 25, 400


class _Saved(msgspec.Struct):
    rulebook: Rulebook
    evidence: Evidence
    fitted: int


class Dynamics(Model):
    """A player who is steered among things that move, and whose contacts have effects.

    It predicts by its `rulebook` and by nothing else. Assigning one replaces what it has learned.
    """

    open_classes = True

    def __init__(self, domain: Domain) -> None:
        self.domain, self.rulebook = domain, Rulebook(format=FORMAT)
        self._evidence, self._fitted = Evidence(), 0
        self._tables: Tables | None = None
        self._learner: Learner | None = None
        self._followed: tuple[Transition, list[Scene]] | None = None

    @property
    def tables(self) -> Tables:
        tables = self._tables
        if tables is None or tables.book is not self.rulebook or tables.domain is not self.domain:
            tables = self._tables = Tables(self.rulebook, self.domain)
        return tables

    def learn(self, transition: Transition) -> bool:
        evidence, scenes = self._evidence, self._follow(transition)
        learner = self._learner = self._learner or Learner(evidence, scenes[0])
        evidence.lengths[transition.action] = len(transition.ticks)
        for before, now, tick in zip(scenes, scenes[1:], transition.ticks):
            learner.learn(self.tables, before, now, tick, transition.ended and now is scenes[-1])
        if over := transition.ended or transition.truncated:
            learner.end()
            self._learner = None
        least, most = _REFIT_TICKS
        due = evidence.ticks - self._fitted >= min(max(evidence.ticks // 10, least), most)
        if over or due or any(tick.died for tick in transition.ticks):
            self.rulebook, self._fitted = evidence.fit(self.domain), evidence.ticks
        return True

    def predict(self, state: State, action: int) -> Outcomes | None:
        return None

    def believe(self, state: State, after: Transition | None) -> State:
        if after is None:
            self._learner = self._followed = None
        scene = self._follow(after)[-1] if after else first_scene(self.tables, state)
        return State(state.objects, scene)

    def forecast(self, state: State) -> Forecast:
        return Forecast(self.tables, state.belief)

    def guidance(self) -> Guidance:
        return Guidance(simulated=self)

    def rules(self) -> list[str]:
        return []

    def to_json(self) -> dict[str, Any]:
        saved = _Saved(self.rulebook, self._evidence, self._fitted)
        return dict(msgspec.json.decode(msgspec.json.encode(saved)))

    def restore(self, saved: dict[str, Any]) -> None:
        found = msgspec.convert(saved, _Saved, str_keys=True)
        self.rulebook, self._evidence, self._fitted = msgspec.structs.astuple(found)

    def _follow(self, transition: Transition) -> list[Scene]:
        """The scene that a transition starts from, and then that of each of its ticks."""
        if self._followed and self._followed[0] is transition:
            return self._followed[1]
        scenes = [transition.state.belief]
        for tick in transition.ticks:
            scenes.append(next_scene(self.tables, scenes[-1], transition.action, tick))
        self._followed = transition, scenes
        return scenes

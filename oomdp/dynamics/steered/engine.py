"""The steered engine: its filter, learner, fit and simulator, joined behind `Engine`."""

from collections.abc import Sequence
from typing import cast

from oomdp.config import Config
from oomdp.core.domain import Domain
from oomdp.core.state import State
from oomdp.core.transition import Tick, Transition
from oomdp.dynamics.engine import CommonEvidence
from oomdp.dynamics.incidents import Incident
from oomdp.dynamics.rulebook import FORMAT, Rulebook
from oomdp.dynamics.scene import Scene
from oomdp.dynamics.steered.evidence import SteeredEvidence
from oomdp.dynamics.steered.filter import SteeredScene, first_steered_scene, next_steered_scene
from oomdp.dynamics.steered.forecast import Forecast
from oomdp.dynamics.steered.learner import SteeredLearner
from oomdp.dynamics.steered.rollout import SteeredRollout
from oomdp.dynamics.steered.tables import Tables


class SteeredEngine:
    """An `Engine` for a player whom the joystick pushes about.

    `learner` follows the present stretch of play, if there is one.
    """

    def __init__(
        self, domain: Domain, config: Config, common: CommonEvidence, evidence: SteeredEvidence
    ) -> None:
        self.domain, self.evidence = domain, evidence
        self.rulebook = Rulebook(format=FORMAT)
        self.learner: SteeredLearner | None = None
        self.incidents: list[Incident] = []
        self._config, self._common = config, common
        self._tables: Tables | None = None
        self._forecast: Forecast | None = None

    @property
    def tables(self) -> Tables:
        """The rulebook as arrays."""
        cached = self._tables
        if cached is None or cached.book is not self.rulebook or cached.domain is not self.domain:
            cached = self._tables = Tables(self.rulebook, self.domain)
        return cached

    def forecast(self, scene: Scene) -> Forecast:
        """What will follow `scene`, whatever the player does."""
        cached = self._forecast
        if cached is None or cached.scene is not scene or cached.tables is not self.tables:
            cached = self._forecast = Forecast(self.tables, cast(SteeredScene, scene))
        return cached

    def first_scene(self, state: State) -> SteeredScene:
        return first_steered_scene(self.tables, state)

    def next_scene(self, before: Scene, action: int, tick: Tick, first: bool) -> SteeredScene:
        return next_steered_scene(self.tables, cast(SteeredScene, before), action, tick)

    def observe(self, scenes: Sequence[Scene], transition: Transition, is_start: bool) -> None:
        own = cast(Sequence[SteeredScene], scenes)
        if is_start or self.learner is None:
            max_delay = self._config.steered.max_delay
            self.learner = SteeredLearner(
                self.evidence, self._common, own[0], max_delay, self.incidents
            )
        self.evidence.lengths[transition.action] = len(transition.ticks)
        for before, now, tick in zip(own, own[1:], transition.ticks):
            self.learner.observe(
                self.tables, before, now, tick, transition.ended and now is own[-1]
            )

    def interrupt(self) -> None:
        if self.learner:
            self.learner.events.finish()
            self.learner = None

    def fit(self) -> None:
        self.rulebook = self.evidence.fit(self.domain, self._common, self._config)

    def revise(self) -> None:
        """Nothing here is so urgent."""

    def simulator(self, scene: Scene) -> SteeredRollout:
        return SteeredRollout.start(self.forecast(scene))

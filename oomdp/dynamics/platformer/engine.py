"""The platformer engine: its filter, learner, fit and simulator, joined behind `Engine`."""

from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from oomdp.config import Config
from oomdp.core.domain import Domain
from oomdp.core.state import State
from oomdp.core.transition import Tick, Transition
from oomdp.dynamics.engine import CommonEvidence
from oomdp.dynamics.incidents import Incident
from oomdp.dynamics.motion_learner import MotionLearner
from oomdp.dynamics.platformer.evidence import PlatformerEvidence
from oomdp.dynamics.platformer.filter.belief import PlatformerBelief
from oomdp.dynamics.platformer.filter.update import first_belief, next_belief
from oomdp.dynamics.platformer.forecast import RoomForecast, forecast_room
from oomdp.dynamics.platformer.learner import PlatformerLearner
from oomdp.dynamics.platformer.rollout import PlatformerRollout
from oomdp.dynamics.platformer.simulator.laws import Laws
from oomdp.dynamics.rulebook import FORMAT, Rulebook
from oomdp.dynamics.scene import Scene, TrackChanges, first_scene, next_scene, see

# Some objects move only every second or third tick, and still count as moving in between.
_REST_TICKS = 2


@dataclass(frozen=True, eq=False, kw_only=True)
class PlatformerScene(Scene):
    """A `Scene`, with what the platformer's filter believes of the player and the room."""

    belief: PlatformerBelief


def belief_in(scene: Scene) -> PlatformerBelief | None:
    """The platformer's belief in a scene. There is none in one that the steered engine made."""
    return scene.belief if isinstance(scene, PlatformerScene) else None


class PlatformerEngine:
    """An `Engine` for a player who walks, jumps, falls and climbs.

    `motions` may be handed over by the steered engine, in the middle of a stretch of play.
    """

    def __init__(
        self,
        domain: Domain,
        config: Config,
        common: CommonEvidence,
        evidence: PlatformerEvidence,
        motions: MotionLearner | None = None,
    ) -> None:
        self.domain, self.evidence = domain, evidence
        self._config, self._common, self._motions = config, common, motions
        self.incidents: list[Incident] = []
        self._book = Rulebook(format=FORMAT)
        self._learner: PlatformerLearner | None = None
        self._laws: Laws | None = None
        self._forecast: RoomForecast | None = None
        self._needs_refit = False

    @property
    def rulebook(self) -> Rulebook:
        """The last fit's laws and rules, with the map as it is now."""
        if self._book.map is None or self._book.map is self.evidence.room_map:
            return self._book
        return replace(self._book, map=self.evidence.room_map)

    @rulebook.setter
    def rulebook(self, book: Rulebook) -> None:
        self._book, self._laws = book, None
        if book.map:
            self.evidence.room_map = book.map

    @property
    def laws(self) -> Laws:
        """The rulebook as arrays."""
        if self._laws is None or self._laws.domain is not self.domain:
            self._laws = Laws(self._book, self.domain, self._config.platformer)
        return self._laws

    def forecast(self, belief: PlatformerBelief) -> RoomForecast:
        """What the room's objects will do, whatever the player does."""
        cached = self._forecast
        if cached is None or cached.belief is not belief or cached.laws is not self.laws:
            cached = self._forecast = forecast_room(self.laws, belief)
        return cached

    def first_scene(self, state: State) -> PlatformerScene:
        scene = first_scene(self.domain, state)
        belief = first_belief(self.laws, self.rulebook.map, scene, state)
        return PlatformerScene(**vars(scene), belief=belief)

    def next_scene(self, before: Scene, action: int, tick: Tick, first: bool) -> PlatformerScene:
        scene = next_scene(before, see(self.domain, before, tick, before.middle), action, tick)
        room_map = self.evidence.room_map if self._book.map else None
        if earlier := belief_in(before):
            belief = next_belief(self.laws, room_map, earlier, scene, tick, first)
        else:
            belief = first_belief(self.laws, room_map, scene, tick.state)
        return PlatformerScene(**vars(scene), belief=belief)

    def observe(self, scenes: Sequence[Scene], transition: Transition, is_start: bool) -> None:
        laws = self.laws
        if is_start:
            self.interrupt()
        motions = self._motions = self._motions or MotionLearner(self._common.motions, scenes[0])
        learner = self._learner = self._learner or PlatformerLearner(
            self.evidence, laws, self.incidents
        )
        for before, now, tick in zip(scenes, scenes[1:], transition.ticks):
            self._common.ticks += 1
            motions.add_steps(self.domain, TrackChanges(before, now, _REST_TICKS))
            motions.score_forecasts(self.domain, now, laws.motions)
            earlier, later = belief_in(before), belief_in(now)
            if earlier and later:
                first, last = before is scenes[0], now is scenes[-1]
                if last and transition.ended and tick.reward <= 0:
                    # Some games end without counting the last life. One that is won pays for it.
                    tick = tick._replace(died=True)
                self._needs_refit |= learner.learn(
                    laws, earlier, later, tick, first=first, last=last
                )

    def interrupt(self) -> None:
        self._motions = self._learner = None

    def fit(self) -> None:
        self._refit(self._common.fit(self._config), in_haste=False)

    def revise(self) -> None:
        """A death or a surprise is fitted at once, so that the next plan does not repeat it."""
        if self._needs_refit:
            self._refit(self._book, in_haste=True)

    def simulator(self, scene: Scene) -> PlatformerRollout | None:
        belief = belief_in(scene)
        return PlatformerRollout.start(self.forecast(belief)) if belief else None

    def _refit(self, book: Rulebook, in_haste: bool) -> None:
        self.rulebook = self.evidence.fit(self.domain, book, in_haste)
        self._needs_refit = False

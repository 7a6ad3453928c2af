"""The `dynamics` model, which chooses an engine and delegates to it."""

from collections.abc import Sequence
from typing import Any, cast

import msgspec
import numpy as np

from oomdp.config import Config
from oomdp.core.domain import Domain
from oomdp.core.errors import InputError
from oomdp.core.guidance import Guidance
from oomdp.core.model import Model
from oomdp.core.paths import Path
from oomdp.core.state import State
from oomdp.core.transition import Outcomes, Transition
from oomdp.dynamics.engine import CommonEvidence, Engine, Simulator
from oomdp.dynamics.incidents import Incident
from oomdp.dynamics.platformer.engine import PlatformerEngine, belief_in
from oomdp.dynamics.platformer.evidence import PlatformerEvidence
from oomdp.dynamics.platformer.filter.belief import PlatformerBelief
from oomdp.dynamics.platformer.lacks import lack_in
from oomdp.dynamics.platformer.rooms import RoomMap
from oomdp.dynamics.rulebook import Rulebook
from oomdp.dynamics.scene import Scene
from oomdp.dynamics.steered.engine import SteeredEngine
from oomdp.dynamics.steered.evidence import SteeredEvidence
from oomdp.dynamics.steered.filter import SteeredScene
from oomdp.dynamics.steered.forecast import Forecast
from oomdp.dynamics.validation import validated
from oomdp.dynamics.wording import describe

MODEL_FORMAT = 3
# The time between fits is this share of all the ticks so far, and at least so many.
_REFIT_SHARE = 10
_LEAST_REFIT_TICKS = 25


class _Saved(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    """A stored model. It has the evidence of one of the engines."""

    format: int
    rulebook: Rulebook
    common: CommonEvidence
    steered: SteeredEvidence | None = None
    platformer: dict[str, Any] | None = None


class Dynamics(Model):
    """A model of a player among objects that move, and whose contacts have effects.

    It starts with the steered `engine`. In a game with rooms, it changes to the platformer once the
    player has been seen to jump. It predicts by its `rulebook`, and by nothing else.
    """

    open_classes = True

    def __init__(self, domain: Domain, config: Config | None = None) -> None:
        self.config = config or Config()
        self.common = CommonEvidence()
        self.engine: Engine = SteeredEngine(domain, self.config, self.common, SteeredEvidence())
        self._last_followed: tuple[Transition, list[Scene]] | None = None
        self._last_observed_tick = 0

    @property
    def domain(self) -> Domain:
        return self.engine.domain

    @domain.setter
    def domain(self, domain: Domain) -> None:
        self.engine.domain = domain

    @property
    def rulebook(self) -> Rulebook:
        """All that it predicts by. One that is assigned holds until the next fit."""
        return self.engine.rulebook

    @rulebook.setter
    def rulebook(self, book: Rulebook) -> None:
        if book.gravity and not self.is_platformer:
            self.engine = PlatformerEngine(
                self.domain, self.config, self.common, PlatformerEvidence()
            )
        elif self.is_platformer and not book.gravity:
            self.engine = SteeredEngine(self.domain, self.config, self.common, SteeredEvidence())
        self.engine.rulebook = book

    @property
    def is_platformer(self) -> bool:
        return isinstance(self.engine, PlatformerEngine)

    @property
    def lack(self) -> str | None:
        """What the platformer has failed to find and cannot plan without, if anything."""
        if not isinstance(self.engine, PlatformerEngine):
            return None
        return lack_in(self.rulebook, self.engine.evidence.facts, self.domain)

    @property
    def incidents(self) -> list[Incident]:
        """What the engine has reported since the last transition began. Evaluation has none."""
        return self.engine.incidents

    def learn(self, transition: Transition) -> bool:
        self.observe(transition)
        self.fit_if_due(transition)
        return True

    def observe(self, transition: Transition) -> None:
        """Add a transition to the evidence, and leave the rulebook as it is."""
        scenes = self.follow(transition)
        if self.config.model.time_rewards:
            explain = self.common.time_rewards.observe
            ticks = tuple(tick._replace(reward=explain(tick.reward)) for tick in transition.ticks)
            transition = transition._replace(ticks=ticks)
        self.engine.observe(scenes, transition, is_start=scenes[0].tick != self._last_observed_tick)
        self._last_observed_tick = scenes[-1].tick
        if transition.ended or transition.truncated:
            self.engine.interrupt()

    def fit_if_due(self, last: Transition) -> None:
        """Fit, if enough ticks are new, or the `last` transition ended a life or an episode."""
        ticks, new_ticks = self.common.ticks, self.common.ticks - self.common.fitted
        interval = min(
            max(ticks // _REFIT_SHARE, _LEAST_REFIT_TICKS), self.config.model.refit_ticks
        )
        is_break = last.ended or last.truncated or any(tick.died for tick in last.ticks)
        if self._change_engine() or new_ticks >= interval or (new_ticks and is_break):
            self.fit()
        else:
            self.engine.revise()

    def fit(self) -> None:
        """Replace the rulebook by the one that all the evidence gives."""
        self.engine.fit()
        self.common.fitted = self.common.ticks

    def believe(self, state: State, after: Transition | None) -> State:
        scene = self.follow(after)[-1] if after else self.engine.first_scene(state)
        return State(state.objects, scene)

    def scene(self, state: State) -> Scene:
        """The belief in `state`, or else the one that an episode would start from there."""
        return state.belief if isinstance(state.belief, Scene) else self.engine.first_scene(state)

    def platformer_belief(self, state: State) -> PlatformerBelief | None:
        """The platformer's part of `scene`: the player's mode and room. None if it is steered."""
        return belief_in(self.scene(state))

    def follow(self, transition: Transition) -> Sequence[Scene]:
        """The scene that a transition starts from, and then that after each of its ticks.

        The answer for the last transition is kept, so that a fit in between does not change it.
        """
        last, last_scenes = self._last_followed or (None, [])
        if last is transition:
            return last_scenes
        self.engine.incidents.clear()
        # A caller who keeps no beliefs still hands over an episode's transitions in order.
        follows_on = last is not None and last.next_state is transition.state
        scenes = [last_scenes[-1] if follows_on else self.scene(transition.state)]
        for i, tick in enumerate(transition.ticks):
            scenes.append(self.engine.next_scene(scenes[-1], transition.action, tick, first=i == 0))
        self._last_followed = transition, scenes
        return scenes

    def steered_scene(self, state: State) -> SteeredScene:
        """`scene`, for a planner that needs the steered engine."""
        self._steered_engine()
        return cast(SteeredScene, self.scene(state))

    def forecast(self, state: State) -> Forecast:
        """The steered engine's forecast from `state`."""
        return self._steered_engine().forecast(self.scene(state))

    def predict(self, state: State, action: int) -> Outcomes | None:
        """A reward or a death is given at its cause, though the game may show it some ticks later.

        Unknown are an untried action or contact, and any place of an unexplained death.
        """
        after = self._after(state, action)
        return self._outcomes(after) if after and after.known else None

    def guess(self, state: State, action: int) -> Outcomes | None:
        after = self._after(state, action)
        return self._outcomes(after) if after else None

    def trace(self, state: State, action: int) -> Path:
        self.domain.check(action)
        start = self._simulator(state)
        return start.path(action) if start else ()

    def guidance(self) -> Guidance:
        return Guidance(simulated=self)

    def rules(self) -> list[str]:
        lines = describe(self.rulebook, self.domain.player)
        if self.common.ticks and not lines:
            return [f"{self.domain.player}: too little has been seen to fit a law"]
        return lines

    def to_json(self) -> dict[str, Any]:
        saved = _Saved(MODEL_FORMAT, self.rulebook, self.common)
        if isinstance(self.engine, SteeredEngine):
            saved.steered = self.engine.evidence
        elif isinstance(self.engine, PlatformerEngine):
            saved.platformer = self.engine.evidence.to_json()
        found: dict[str, Any] = as_json(saved)
        if saved.rulebook.map:  # Its sets would come in the order of their hashes.
            found["rulebook"]["map"] = as_json(saved.rulebook.map, order="deterministic")
        return found

    def restore(self, saved: dict[str, Any]) -> None:
        """What an earlier release saved must first go through `oomdp.migrations`."""
        if saved.get("format") != MODEL_FORMAT:
            found_format = f"{saved.get('format')!r:.20}"
            raise ValueError(f"its format is {found_format}, and this version reads {MODEL_FORMAT}")
        found, domain = msgspec.convert(saved, _Saved, str_keys=True), self.domain
        self.common = found.common
        if found.platformer is None:
            evidence = found.steered or SteeredEvidence()
            self.engine = SteeredEngine(domain, self.config, self.common, evidence)
        else:
            self.engine = PlatformerEngine(domain, self.config, self.common, PlatformerEvidence())
            self.engine.evidence.restore(found.platformer, domain)
        self.rulebook = validated(found.rulebook, domain)

    def _change_engine(self) -> bool:
        """Change to the platformer if it is time to, and say whether it was."""
        steered = self.engine
        # A draft has no rooms. From one, the platformer is slow to learn and gains little.
        allowed = self.domain.rooms and self.config.platformer.enabled
        if not (
            allowed and isinstance(steered, SteeredEngine) and steered.evidence.jumps.are_jumps()
        ):
            return False
        evidence = PlatformerEvidence()
        evidence.room_map = RoomMap(level=steered.evidence.jumps.level)
        motions = steered.learner.motions if steered.learner else None
        self.engine = PlatformerEngine(self.domain, self.config, self.common, evidence, motions)
        return True

    def _steered_engine(self) -> SteeredEngine:
        if not isinstance(self.engine, SteeredEngine):
            raise InputError("this game's player is under gravity; use the platformer's planner")
        return self.engine

    def _simulator(self, state: State) -> Simulator | None:
        if isinstance(state.belief, Scene) or not isinstance(state.belief, Simulator):
            return self.engine.simulator(self.scene(state))
        return state.belief

    def _after(self, state: State, action: int) -> Simulator | None:
        self.domain.check(action)
        start = self._simulator(state)
        return start.step(action) if start else None

    def _outcomes(self, after: Simulator) -> Outcomes:
        """The simulator's outcomes, with what the game pays or charges for their ticks."""
        outcomes, law = after.outcomes(), self.rulebook.each_tick
        if law is None:
            return outcomes
        return tuple(o._replace(reward=o.reward + law.reward * o.duration) for o in outcomes)


def dynamics_of(model: Model) -> Dynamics:
    """The `Dynamics` that `model` is, or wraps. Raises InputError if there is none."""
    simulated = model.guidance().simulated
    if not isinstance(simulated, Dynamics):
        raise InputError("this planner needs a model that forecasts, such as dynamics")
    return simulated


def as_json(value: object, **options: Any) -> Any:
    """`value` in JSON's types. `options` are for msgspec's encoder."""
    return msgspec.json.decode(msgspec.json.encode(value, enc_hook=np.generic.item, **options))

"""The `dynamics` model."""

from collections.abc import Iterable, Sequence
from math import prod
from typing import Any

import msgspec
import numpy as np

from oomdp.config import Config
from oomdp.core.domain import Domain
from oomdp.core.guidance import Guidance
from oomdp.core.jit import Array
from oomdp.core.model import Model
from oomdp.core.paths import Path
from oomdp.core.state import State
from oomdp.core.transition import Outcome, Outcomes, Transition
from oomdp.dynamics.belief import Scene, first_scene, next_scene
from oomdp.dynamics.describe import describe
from oomdp.dynamics.events import Sighting
from oomdp.dynamics.evidence import Evidence
from oomdp.dynamics.forecast import TICKS, Forecast
from oomdp.dynamics.learner import Learner
from oomdp.dynamics.platformer.evidence import PlatformerEvidence
from oomdp.dynamics.platformer.forecast import RoomForecast, forecast_room
from oomdp.dynamics.platformer.learner import PlatformerLearner
from oomdp.dynamics.platformer.rollout import PlatformerRollout
from oomdp.dynamics.platformer.rooms import RoomMap
from oomdp.dynamics.platformer.simulator.laws import Laws
from oomdp.dynamics.platformer.tries import new_try_counts
from oomdp.dynamics.prediction import Course
from oomdp.dynamics.rulebook import FORMAT, Rulebook
from oomdp.dynamics.simulator import AT, cell
from oomdp.dynamics.tables import Tables
from oomdp.dynamics.validation import validated
from oomdp.migrations.one_screen import Released
from oomdp.migrations.rooms import ReleasedRooms, Sizes
from oomdp.values.learner import Values
from oomdp.values.policy import Policy

# Ticks between fits: a tenth of those played so far, within these bounds.
_REFIT_TICKS = 25, 400
_MODEL_FORMAT = 2


class _Saved(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    rulebook: Rulebook
    evidence: Evidence
    fitted: int
    format: int
    knowledge: dict[str, Any] | None = None
    values: Values | None = None


class Dynamics(Model):
    """A player who is steered among things that move, and whose contacts have effects.

    It predicts by its `rulebook` and by nothing else. Assigning one replaces what it has learned.
    """

    open_classes = True

    def __init__(self, domain: Domain, config: Config | None = None) -> None:
        self.config = config or Config()
        self.domain, self._book = domain, Rulebook(format=FORMAT)
        self._evidence, self._fitted = Evidence(), 0
        self._values: Values | None = Values()
        self._policy: tuple[object, Policy] | None = None
        self._in_turns = False
        self._tables: Tables | None = None
        self._laws: Laws | None = None
        self._forecast: Forecast | None = None
        self._outlook: RoomForecast | None = None
        self._learner: Learner | None = None
        self._knowledge: PlatformerEvidence | None = None
        self._modes: PlatformerLearner | None = None
        self._followed: tuple[Transition, list[Scene]] | None = None

    @property
    def rulebook(self) -> Rulebook:
        """The laws and rules, with the current map."""
        book = self._book
        if book.map and self._knowledge and book.map is not self._knowledge.room_map:
            return msgspec.structs.replace(book, map=self._knowledge.room_map)
        return book

    @rulebook.setter
    def rulebook(self, book: Rulebook) -> None:
        self._book, self._laws = book, None
        if book.map and self._knowledge:
            self._knowledge.room_map = book.map

    @property
    def tables(self) -> Tables:
        tables = self._tables
        if tables is None or tables.book is not self._book or tables.domain is not self.domain:
            tables = self._tables = Tables(self._book, self.domain)
        return tables

    @property
    def sightings(self) -> list[Sighting]:
        return self._learner.events.sightings if self._learner else []

    def learn(self, transition: Transition) -> bool:
        evidence, scenes = self._evidence, self._scenes(transition)
        values = self._values if self._in_turns else None
        over = transition.ended or transition.truncated
        died = any(tick.died for tick in transition.ticks)
        # Laws fitted to the advantages' blunders make the search timid, and cost time.
        need_refit = not (values and values.turns.greedy) and self._observe(transition, scenes)
        if values:
            values.learn(self.domain, scenes[0], transition)
        if self._learner and (over or (values and values.turns.greedy)):
            self._learner.end()
            self._learner = None
        least, most = _REFIT_TICKS
        fresh = evidence.ticks - self._fitted
        due = fresh >= min(max(evidence.ticks // 10, least), most) or (fresh and (over or died))
        # From a draft, which has no rooms, gravity is slow and gains little; see docs/models.md.
        if self._knowledge is None and self.domain.rooms and evidence.rises.are_jumps():
            self._knowledge, self._values, due = PlatformerEvidence(), None, True
            self._knowledge.room_map = RoomMap(level=evidence.rises.level)
        if due:
            self.rulebook = evidence.fit(self.domain, bool(self._knowledge))
            self._fitted = evidence.ticks
        self._fit_rest(bool(due), over, need_refit)
        self._modes = None if over else self._modes
        return True

    def fit(self) -> None:
        """Replace the rulebook by the one that all the evidence gives."""
        self.rulebook = self._evidence.fit(self.domain, bool(self._knowledge))
        self._fit_rest(True, True)

    def _fit_rest(self, due: bool, over: bool, need_refit: bool = False) -> None:
        if self._values and (due or over):
            advantages = self._values.advantages() if self._values.turns.won else ()
            self.rulebook = msgspec.structs.replace(self.rulebook, advantages=advantages)
        if self._knowledge and (due or need_refit):
            self.rulebook = self._knowledge.fit(self.domain, self.rulebook)

    def _observe(self, transition: Transition, scenes: list[Scene]) -> bool:
        """Add a transition's ticks to the evidence. True if the platformer needs a refit."""
        need_refit = False
        learner = self._learner = self._learner or Learner(self._evidence, scenes[0])
        self._evidence.lengths[transition.action] = len(transition.ticks)
        for before, now, tick in zip(scenes, scenes[1:], transition.ticks):
            last = now is scenes[-1]
            tick = tick._replace(reward=self._evidence.clock.observe(tick.reward))
            learner.learn(self.tables, before, now, tick, transition.ended and last)
            if self._knowledge and (laws := self.laws):
                self._modes = self._modes or PlatformerLearner(self._knowledge, laws)
                if before.stance and now.stance:
                    need_refit |= self._modes.learn(
                        laws, before.stance, now.stance, tick, first=before is scenes[0], last=last
                    )
        return need_refit

    def policy(self, training: bool) -> Policy | None:
        values, last = self._values if training else None, self._policy
        self._in_turns |= training
        if training and not (values and values.turns.greedy):
            return None
        source = values.parts if values else self.rulebook.advantages
        if last is None or last[0] is not source or last[1].domain is not self.domain:
            advantages = values.advantages() if values else self.rulebook.advantages
            trained = values.fitted if values else None
            last = self._policy = source, Policy(advantages, self.domain, trained)
        return last[1] if values or source else None

    @property
    def laws(self) -> Laws | None:
        if self._book.gravity and (self._laws is None or self._laws.domain is not self.domain):
            self._laws = Laws(self._book, self.domain, self.config.platformer)
        return self._laws

    @property
    def tried(self) -> Array:
        return self._knowledge.try_counts if self._knowledge else new_try_counts()

    @property
    def steering_ticks(self) -> int:
        return self._knowledge.steering_ticks if self._knowledge else 0

    def outlook(self, state: State) -> RoomForecast:
        laws, belief, last = self.laws, self.scene(state).stance, self._outlook
        assert laws and belief
        if last is None or last.belief is not belief or last.laws is not laws:
            last = self._outlook = forecast_room(laws, self.tables.motions, belief)
        return last

    def predict(self, state: State, action: int) -> Outcomes | None:
        """A reward or death is given at its cause, though the game may show it some ticks later.

        Unknown are an untried action or contact, and any place of an unexplained death.
        """
        if start := self._passage(state, action):
            end = start.after(action)
            return self._timed(end.outcomes(end.tick - start.tick)) if end and end.known else None
        courses, kills = self.follow(state, action), self.tables.kills
        cells = {(cell(c.body[AT]), cell(c.body[AT + 1])) for c in courses}
        untried = any(firing.rule is None for c in courses[1:] for firing in c.firings)
        if untried or any(kills[:, column, row].any() for column, row in cells):
            return None
        return self._timed(_outcomes(courses[1:]))

    def guess(self, state: State, action: int) -> Outcomes | None:
        if start := self._passage(state, action):
            end = start.after(action)
            return self._timed(end.outcomes(end.tick - start.tick)) if end else None
        return self._timed(_outcomes(self.follow(state, action)[1:]))

    def _timed(self, outcomes: Outcomes | None) -> Outcomes | None:
        """`outcomes`, with what the game pays or charges for their ticks."""
        law = self.rulebook.each_tick
        if outcomes is None or law is None:
            return outcomes
        return tuple(o._replace(reward=o.reward + law.reward * o.duration) for o in outcomes)

    def trace(self, state: State, action: int) -> Path:
        if start := self._passage(state, action):
            return start.path(action)
        places = [course.body[AT : AT + 2] for course in self.follow(state, action)]
        return tuple((round(x - places[0][0]), round(y - places[0][1])) for x, y in places[1:])

    def _passage(self, state: State, action: int) -> PlatformerRollout | None:
        """Where a course from `state` starts, if the player is under gravity."""
        self.domain.check(action)
        if isinstance(state.belief, PlatformerRollout):
            return state.belief
        return (
            PlatformerRollout.start(self.outlook(state))
            if self.laws and self.scene(state).stance
            else None
        )

    def follow(self, state: State, action: int) -> list[Course]:
        """The course before an action and after each of its ticks; empty if it is not known."""
        self.domain.check(action)
        belief = state.belief
        courses = [belief if isinstance(belief, Course) else Course.start(self.forecast(state))]
        ticks = self.rulebook.body.ticks.get(self.domain.actions[action], 0)
        if not (0 < ticks <= TICKS - courses[0].tick and courses[0].forecast.scene.in_sight):
            return []
        for _ in range(ticks):
            courses.append(courses[-1].after(courses[0].forecast.tables.move_of[action]))
        return courses

    def believe(self, state: State, after: Transition | None) -> State:
        if after is None:
            self._learner = self._modes = self._followed = None
            self._in_turns = False
        scene = self._scenes(after)[-1] if after else self._first_scene(state)
        return State(state.objects, scene)

    def forecast(self, state: State) -> Forecast:
        scene, last = self.scene(state), self._forecast
        if last is None or last.scene is not scene or last.tables is not self.tables:
            last = self._forecast = Forecast(self.tables, scene)
        return last

    def guidance(self) -> Guidance:
        return Guidance(simulated=self)

    def rules(self) -> list[str]:
        lines, ticks = describe(self.rulebook, self.domain.player), self._evidence.ticks
        return lines or [f"{self.domain.player}: too little seen to fit a law (n={ticks})"] * bool(
            ticks
        )

    def to_json(self) -> dict[str, Any]:
        saved = _Saved(
            self.rulebook,
            self._evidence,
            self._fitted,
            _MODEL_FORMAT,
            self._knowledge.to_json() if self._knowledge else None,
            self._values,
        )
        found = dict(msgspec.json.decode(msgspec.json.encode(saved, enc_hook=np.generic.item)))
        if world := self.rulebook.map:  # Its sets would come in the order of their hashes.
            found["rulebook"]["map"] = msgspec.json.decode(
                msgspec.json.encode(world, order="deterministic")
            )
        return found

    def restore(
        self, saved: dict[str, Any], played: Iterable[Transition] = (), sizes: Sizes | None = None
    ) -> None:
        """What release 0.1 saved is converted. A model of one screen is filled out from the
        transitions `played`, and one of rooms needs the `sizes` of the classes.
        """
        if ReleasedRooms.saved_as(saved):
            old = msgspec.convert(saved, ReleasedRooms)
            self._knowledge, self._values = old.evidence(self.domain, sizes or {}), None
            book = Rulebook(format=FORMAT, motions=old.laws_of_motion())
            self.rulebook = self._knowledge.fit(self.domain, book)
            return
        if Released.saved_as(saved):
            self._migrate(msgspec.convert(saved, Released, str_keys=True), list(played))
            return
        if "format" not in saved:
            values = saved.get("values") and saved["values"] | {"classes": self.domain.classes}
            saved = saved | {"format": _MODEL_FORMAT, "values": values}
        if saved["format"] != _MODEL_FORMAT:
            raise ValueError(f"its model has format {saved['format']!r}; upgrade oomdp-atari")
        found = msgspec.convert(saved, _Saved, str_keys=True)
        self.rulebook = validated(found.rulebook, self.domain)
        self._evidence, self._fitted = found.evidence, found.fitted
        self._values = None if found.knowledge else found.values or Values()
        if self._values:
            self._values.check(self.domain)
        if found.knowledge:
            self._knowledge = PlatformerEvidence()
            self._knowledge.restore(found.knowledge, self.domain)
            self._knowledge.room_map = self._book.map or RoomMap()

    def _migrate(self, old: Released, played: Sequence[Transition]) -> None:
        domain, state = self.domain, None
        players = (transition.state.first(domain.player) for transition in played)
        size = next(((player.w, player.h) for player in players if player), (0, 0))
        evidence = self._evidence = old.evidence(domain, size)
        self.rulebook, self._fitted = evidence.fit(domain), 0
        for transition in played:
            state = state or self.believe(transition.state, None)
            transition = transition._replace(state=state)
            if transition.whole:
                self.learn(transition)
            over = transition.ended or transition.truncated
            state = None if over else self.believe(transition.next_state, transition)
        old.complete(evidence, domain, size)
        self.rulebook, self._fitted = evidence.fit(domain), evidence.ticks

    def scene(self, state: State) -> Scene:
        return state.belief if isinstance(state.belief, Scene) else self._first_scene(state)

    def _first_scene(self, state: State) -> Scene:
        return first_scene(self.tables, self.laws, self.rulebook.map, state)

    def _scenes(self, transition: Transition) -> list[Scene]:
        """The scene that a transition starts from, and then that of each of its ticks."""
        if self._followed and self._followed[0] is transition:
            return self._followed[1]
        scenes = [self.scene(transition.state)]
        # A caller who keeps no beliefs still hands over an episode's transitions in order.
        if self._learner and self._followed and self._followed[0].next_state is transition.state:
            scenes = self._followed[1][-1:]
        model = self.tables, self.laws, self.rulebook.map
        for i, tick in enumerate(transition.ticks):
            scenes.append(next_scene(*model, scenes[-1], transition.action, tick, not i))
        self._followed = transition, scenes
        return scenes


def _outcomes(courses: list[Course]) -> Outcomes | None:
    """Of one action's ticks: living, with the mean reward, and dying."""
    if not courses:
        return None
    fired = [(f.rule, f.chance) for course in courses for f in course.firings if f.rule]
    reward = sum(chance * (r.reward + getattr(r, "later", 0)) for r, chance in fired)
    alive = prod(1 - chance * rule.kills for rule, chance in fired)
    state = State(tuple(sorted(courses[-1].objects())), courses[-1])
    final = any(course.over for course in courses)
    lives = Outcome(state, reward, False, len(courses), alive, final=final)
    dies = lives._replace(ended=True, died=True, probability=1 - alive)
    return tuple(outcome for outcome in (lives, dies) if outcome.probability > 0)

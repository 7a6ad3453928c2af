"""The `contact` model."""

from typing import Any

from oomdp.contact.belief import ADRIFT, Belief, Forecast, Memory
from oomdp.contact.describe import describe
from oomdp.contact.grip import holder_among
from oomdp.contact.knowledge import MAX_SLIP, Knowledge
from oomdp.contact.learner import Learner
from oomdp.contact.simulator import Prospect, Simulator
from oomdp.contact.touch import Thing, things, touch
from oomdp.core.domain import Domain
from oomdp.core.guidance import Guidance
from oomdp.core.model import Model
from oomdp.core.paths import Path
from oomdp.core.state import Obj, State
from oomdp.core.transition import NOWHERE, Outcomes, Transition, Vector

# What an optimist expects, in ticks, from a kind of thing that has never been touched.
_UNTOUCHED = 50.0
_TRIES = 3
# After this many ticks on a screen, each one adds this much to the cost of a plan that stops short.
_LEISURE, _HURRY = 200, 4.0


class Contact(Model):
    """A whole game, as three things: free paths, each class's motion, and contact rules.

    Its states hold the player alone; the other objects are in the belief's forecast. It looks no
    further than the edge of the screen.
    """

    def __init__(self, domain: Domain) -> None:
        self.domain = domain
        self.knowledge = Knowledge(domain)
        self._learner: Learner | None = None
        self._simulator: Simulator | None = None
        self._revised = False
        self._asked: tuple[State, int, Prospect] | None = None

    def learn(self, transition: Transition) -> bool:
        state, belief = transition.state, transition.state.belief
        if not isinstance(belief, Belief):
            state = self.believe(state, None)
            belief = state.belief
        expected = self.predict(state, transition.action)
        if self._learner is None:
            self._learner = Learner(self.domain, self.knowledge, _first(transition.state))
        holder = belief.holder if isinstance(belief, Belief) else None
        revised = self._learner.learn(transition, holder) or not self._foresaw(expected, transition)
        self._revised |= revised
        if revised or transition.crossed != NOWHERE:
            self._simulator = self._asked = None
        if transition.ended or transition.truncated:
            self._learner = None
        return revised

    def predict(self, state: State, action: int) -> Outcomes | None:
        known, outcomes, _ = self._prospect(state, action)
        return outcomes if known else None

    def guess(self, state: State, action: int) -> Outcomes | None:
        return self._prospect(state, action).outcomes

    def trace(self, state: State, action: int) -> Path:
        return self._prospect(state, action).path

    def believe(self, state: State, after: Transition | None) -> State:
        seen = state.first(self.domain.player)
        player = seen._replace(attrs=()) if seen else None
        if after and isinstance(after.state.belief, Belief):
            memory = after.state.belief.forecast.memory
            self._remember(memory, after, player)
            stale = self._revised or after.crossed != NOWHERE or any(t.died for t in after.ticks)
            forecast = None if stale else after.state.belief.forecast
        else:
            memory, forecast = Memory(self.domain, state), None
            self._learner = self._simulator = self._asked = None
        self._revised = False
        if player is None:
            nobody = Obj(self.domain.player, 0, 0, 0)
            return State((), Belief(Forecast(self.domain, {}, memory, nobody), 0))
        around = things((o for o in state.objects if o is not seen), ())
        holder = (
            ADRIFT if memory.refusals >= _TRIES else holder_among(self.knowledge, around, player)
        )
        if holder is None:
            memory.stand_on(player.y, self.knowledge.home)
        if forecast is None or not forecast.fits(player):
            forecast = Forecast(self.domain, self.knowledge.motions, memory, player)
        now = memory.history.tick * forecast.moves
        # A rider jiggles by a pixel. Taking that for a surprise would void every plan.
        seated = self._simulate().seated(player, forecast, now, holder) if holder else None
        if seated and max(abs(seated.x - player.x), abs(seated.y - player.y)) < MAX_SLIP:
            player = seated
        return State((player,), Belief(forecast, now, holder))

    def guidance(self) -> Guidance:
        return Guidance(pace=self.pace, outlook=self)

    def rules(self) -> list[str]:
        return describe(self.domain, self.knowledge)

    def to_json(self) -> dict[str, Any]:
        return self.knowledge.to_json()

    def restore(self, saved: dict[str, Any]) -> None:
        self.knowledge.restore(saved)

    def pace(self, heading: Vector) -> float:
        return self.knowledge.paths.pace(heading)

    def bearing(self, state: State, preferred: Vector | None) -> Vector | None:
        """The way on: as preferred, or else the way first taken; and back out of a dead end."""
        if not isinstance(state.belief, Belief):
            return preferred
        memory = state.belief.forecast.memory
        if preferred is None:
            return memory.way
        return preferred if memory.dead_end is None else (-preferred[0], -preferred[1])

    def prizes(self, state: State, optimistic: bool) -> dict[Vector, float]:
        """What may be gained on this screen, by the place of the thing that pays."""
        player, belief = state.first(self.domain.player), state.belief
        if player is None or not isinstance(belief, Belief):
            return {}
        level = [t for t in belief.forecast.fixed if -player.h < player.y - t.y < t.h]
        return {t[1:3]: worth for t in level if (worth := self._worth(t, player, optimistic)) > 0}

    def promise(self, state: State, prizes: dict[Vector, float]) -> float:
        """What of `prizes` is still to be had, less the climb back to the best level."""
        player, belief, home = state.first(self.domain.player), state.belief, self._simulate().home
        if player is None or not isinstance(belief, Belief):
            return 0.0
        away = max(abs(player.y - home) - player.h / 2, 0) if home is not None else 0
        return sum(worth for at, worth in prizes.items() if at not in belief.taken) - away

    def impatience(self, state: State) -> float:
        """A plan that ends in the unknown hides the risks beyond it, so it would always win."""
        if not isinstance(state.belief, Belief):
            return 0.0
        return _HURRY * max(state.belief.forecast.memory.waited - _LEISURE, 0)

    def _remember(self, memory: Memory, transition: Transition, player: Obj | None) -> None:
        """Keep what it takes not to go round in circles, even when nothing is being learned."""
        known, outcomes, _ = self._prospect(transition.state, transition.action)
        was = transition.state.objects[:1]
        if was and not known:
            memory.doubts[was[0].x, was[0].y, transition.action] += 1
        if was != (player,):
            memory.refusals = 0
        elif outcomes and not transition.reward:
            memory.refusals += max(outcomes, key=lambda o: o.probability).state.objects != was
        for tick in transition.ticks:
            memory.add(tick)

    def _worth(self, thing: Thing, player: Obj, optimistic: bool) -> float:
        dx, dy = (thing.w - player.w) // 2, player.y - thing.y
        deepest = touch((player.w, player.h), thing, (dx, dx, dy, dy), air=False)
        if deepest is None:
            return 0.0
        verdict = self.knowledge.regions.verdict(deepest)
        untouched = optimistic and not any(verdict)
        return _UNTOUCHED if untouched else self.knowledge.regions.prize(thing.kind, verdict)

    def _simulate(self) -> Simulator:
        if self._simulator is None:
            self._simulator = Simulator(self.knowledge)
        return self._simulator

    def _prospect(self, state: State, action: int) -> Prospect:
        self.domain.check(action)
        # A planner asks for a guess straight after hearing "unknown".
        if self._asked and self._asked[0] is state and self._asked[1] == action:
            return self._asked[2]
        believed = state if isinstance(state.belief, Belief) else self.believe(state, None)
        if not believed.objects or not isinstance(believed.belief, Belief):
            return Prospect(False, None)
        player, belief = believed.objects[0], believed.belief
        prospect = self._simulate().run(player, belief, action)
        if not prospect.known and prospect.outcomes:
            # What several tries have not cleared up, more will not: stop being drawn to it.
            tries = belief.forecast.memory.doubts.get((player.x, player.y, action), 0)
            prospect = prospect._replace(known=True) if tries >= _TRIES else prospect
        self._asked = state, action, prospect
        return prospect

    def _foresaw(self, expected: Outcomes | None, transition: Transition) -> bool:
        if expected is None:
            return False
        outcome = max(expected, key=lambda o: o.probability)
        if outcome.ended or transition.crossed != NOWHERE:
            return outcome.ended and transition.crossed != NOWHERE
        meant, got = outcome.state.objects[0], transition.next_state.first(self.domain.player)
        near = got is not None and max(abs(meant.x - got.x), abs(meant.y - got.y)) < MAX_SLIP
        return near and _sign(round(outcome.reward)) == _sign(transition.reward)


def _sign(number: float) -> int:
    return (number > 0) - (number < 0)


def _first(state: State) -> State:
    """The episode's first state as it was seen, which a belief keeps in its history."""
    if not isinstance(state.belief, Belief):
        return state
    history = state.belief.forecast.memory.history
    return State.of([*state.objects, *(o for looks in history.looks.values() for o in looks[-1])])

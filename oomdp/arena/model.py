"""The `contact` model of a game on one screen."""

from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

from oomdp.arena.chart import Chart
from oomdp.arena.describe import describe
from oomdp.arena.grid import NO_PRIZE, Grid, Survey
from oomdp.arena.ground import Ground, edges_from
from oomdp.arena.knowledge import Knowledge
from oomdp.arena.learner import Learner, tread
from oomdp.arena.scene import Scene
from oomdp.arena.steering import Point
from oomdp.core.domain import Domain
from oomdp.core.guidance import Guidance
from oomdp.core.model import Model
from oomdp.core.paths import Path
from oomdp.core.state import State
from oomdp.core.transition import Outcome, Outcomes, Transition

DEPTH = 4
_REFIT = 250
# When nothing else has moved for this many ticks, the game may be waiting for a button.
_WAITING = 8


class Moment:
    """A scene that was seen. Its chart is drawn when a planner first asks."""

    def __init__(self, knowledge: Knowledge, scene: Scene, survey: Survey, curious: bool) -> None:
        self._knowledge, self.scene, self.survey, self.curious = knowledge, scene, survey, curious

    @cached_property
    def chart(self) -> Chart:
        assert self.scene.player is not None
        grid = Grid(self._knowledge, self.survey, self.scene.player, self.curious)
        return Chart(self._knowledge, self.scene, grid, self.curious)


class Belief(NamedTuple):
    """The player, `tick` ticks after a moment: exactly `at`, having made `step` with `stroke`.

    `place` is on the moment's chart, or None at tick 0. `best` is the best prize on the way.
    """

    moment: Moment
    at: Point
    step: Point
    stroke: int
    tick: int = 0
    place: int | None = None
    best: float = NO_PRIZE


class Arena(Model):
    """A player who is steered in a plane, among objects that fly, bounce and wander.

    Its states hold the player alone. What contacts bring comes later, so it is an outcome's
    `prospect`. It predicts `DEPTH` ticks ahead, and its chart tells a planner of what follows.
    """

    open_classes = True

    def __init__(self, domain: Domain) -> None:
        self.domain = domain
        self.knowledge = Knowledge(domain)
        self._learner: Learner | None = None
        self._followed: tuple[Transition, list[Scene]] | None = None

    def learn(self, transition: Transition) -> bool:
        k, over = self.knowledge, transition.ended or transition.truncated
        learner = self._learner = self._learner or Learner(k)
        k.lengths[transition.action] = len(transition.ticks)
        scenes = self._follow(transition)
        for before, now, tick in zip(scenes, scenes[1:], transition.ticks):
            learner.learn(before, now, tick, over and now is scenes[-1])
        ticks = k.ledger.ticks
        if over or ticks % (_REFIT if ticks > 4 * _REFIT else 10) < len(transition.ticks):
            k.refit()
        self._learner = None if over else learner
        return True

    def predict(self, state: State, action: int) -> Outcomes | None:
        self.domain.check(action)
        return self.guess(state, action) if action in self.knowledge.known else None

    def guess(self, state: State, action: int) -> Outcomes | None:
        self.domain.check(action)
        belief, k = self._belief(state), self.knowledge
        player, calm = belief.moment.scene.player, belief.moment.scene.calm
        if player is None or action not in k.known or (calm > _WAITING and calm % 4 == 0):
            return None
        reward = prospect = 0.0
        for tick in range(k.lengths[action]):
            belief, paid, gain = self._advance(belief, k.stroke(action, tick))
            reward, prospect = reward + paid, prospect + gain
        after = State((player._replace(x=round(belief.at[0]), y=round(belief.at[1])),), belief)
        final = belief.tick >= DEPTH
        return (
            Outcome(
                after, reward, False, k.lengths[action], final=final, prospect=prospect - reward
            ),
        )

    def trace(self, state: State, action: int) -> Path:
        outcomes, (x, y) = self.guess(state, action), self._belief(state).at
        return tuple(
            (o.state.objects[0].x - round(x), o.state.objects[0].y - round(y))
            for o in outcomes or ()
        )

    def believe(self, state: State, after: Transition | None) -> State:
        k, curious = self.knowledge, self._learner is not None
        if after and isinstance(after.state.belief, Belief):
            scenes, survey = self._follow(after), after.state.belief.moment.survey
            if curious and survey.ground is not k.ground:
                survey = Survey(k.ground, k)
            # A frozen agent must still notice a wall, or it would push against it for ever.
            for before, now in () if curious else pairwise(scenes):
                tread(survey.ground, k.steering, before, now)
            moment = Moment(k, scenes[-1], survey, curious)
        else:
            if self._learner:  # The last episode was cut short, and a saved copy would refit.
                k.refit()
            self._learner = self._followed = None
            moment = Moment(k, Scene(self.domain, state), Survey(Ground(k.ground.save()), k), False)
        player, scene = moment.scene.player, moment.scene
        at = (player.x, player.y) if player else (0, 0)
        return State(
            (player,) if player else (), Belief(moment, at, scene.step or (0, 0), scene.stroke)
        )

    def chart(self, state: State) -> Chart | None:
        moment = self._belief(state).moment
        return moment.chart if moment.scene.player else None

    def locate(self, state: State) -> tuple[int, int, float]:
        """A state on its chart: the tick, the place of coming to rest, and the best prize yet."""
        moment, (x, y), step, stroke, tick, place, best = self._belief(state)
        chart = moment.chart
        if place is None or not chart.grid.coarse:
            dx, dy = self.knowledge.steering.coast(stroke, step)
            place = chart.grid.place(x + dx, y + dy)
        return min(tick, chart.ticks), place, best

    def guidance(self) -> Guidance:
        return Guidance(charted=self)

    def rules(self) -> list[str]:
        return describe(self.knowledge, self.domain.classes)

    def to_json(self) -> dict[str, Any]:
        return self.knowledge.to_json()

    def restore(self, saved: dict[str, Any]) -> None:
        self.knowledge = Knowledge(self.domain, saved)

    def _belief(self, state: State) -> Belief:
        belief = (
            state.belief if isinstance(state.belief, Belief) else self.believe(state, None).belief
        )
        assert isinstance(belief, Belief)
        return belief

    def _follow(self, transition: Transition) -> list[Scene]:
        """The scene that a transition starts from, and then that of each of its ticks."""
        if self._followed and self._followed[0] is transition:
            return self._followed[1]
        if isinstance(belief := transition.state.belief, Belief):
            scenes = [belief.moment.scene]
        elif self._followed and self._learner and self._followed[0].next_state is transition.state:
            scenes = self._followed[1][-1:]
        else:
            scenes = [Scene(self.domain, transition.state)]
        for i, tick in enumerate(transition.ticks):
            stroke = self.knowledge.stroke(transition.action, i)
            scenes.append(
                Scene(self.domain, tick.state, scenes[-1], stroke, bool(tick.reward or tick.died))
            )
        self._followed = transition, scenes
        return scenes

    def _advance(self, belief: Belief, stroke: int) -> tuple[Belief, float, float]:
        """One tick on, with the reward that the ground pays, and the worth of all that happens."""
        moment, (x, y), step, before, tick, place, best = belief
        steering, ground, chart = self.knowledge.steering, moment.survey.ground, moment.chart
        grid, way = chart.grid, steering.ways.get(stroke, (0, 0))
        crossings = [c for edge in edges_from(x, y, way) if (c := ground.edges.get(edge))]
        stopped = bool(crossings) and all(c.trust < 0 for c in crossings)
        dx, dy = steering.step(steering.idle if stopped else stroke, before, step)
        (left, right), (top, bottom) = grid.spans
        at = min(max(x + dx, left), right), min(max(y + dy, top), bottom)
        move, tick = grid.numbers.get(stroke, 0), tick + 1
        start = grid.place(x, y) if place is None else place
        place = grid.moves.item(move, start) if grid.coarse else grid.place(*at)
        when = min(tick, chart.ticks)
        best = max(best, max(chart.prizes.item(when, place), grid.prizes.item(move, start)) - tick)
        after = Belief(moment, at, (at[0] - x, at[1] - y), stroke, tick, place, best)
        reward = sum(c.reward / c.tries for c in crossings if c.pays)
        return after, reward, chart.gains.item(when, place) + grid.tolls.item(move, start)

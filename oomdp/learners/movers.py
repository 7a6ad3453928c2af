"""The effects on the objects that move by themselves (Diuk, 4.4.4), for DOORmax and KOOL.

An object's own terms are its class and its recent velocity. Its effect is the step that it makes in
the next tick, whatever the action. All the objects of a class share what is learned.
"""

from collections import Counter
from typing import NamedTuple

from oomdp.core.domain import Domain
from oomdp.core.drift import Drift, Drifts
from oomdp.core.effects import Add
from oomdp.core.paths import FreePaths
from oomdp.core.state import Obj, State
from oomdp.core.transition import NOWHERE, Outcome, Outcomes, Transition, Vector

# An object's velocity is the mean of at most this many steps, to this fraction of a pixel.
_MEAN_TICKS = 12
_FRACTIONS = 4
# After this many ticks of one deflection, the player is taken to be in control and hemmed in.
_LONGEST_DEFLECTION = 32

Steps = tuple[Vector, ...]


class MoverCase(NamedTuple):
    """An object of class `cls` that has been moving at this `velocity`, in pixels a tick."""

    cls: str
    velocity: Drift


SavedMovers = list[tuple[MoverCase, Vector, int]]


class Movers:
    """Learns the next step in each `MoverCase`, and moves objects on by the mean of those steps.

    Only a domain that looks ahead has movers. A class with any of the domain's `attributes` has
    none, since the actions' effects are learned for it.
    """

    def __init__(self, domain: Domain, paths: FreePaths) -> None:
        self._domain, self._paths = domain, paths
        self._acted_on = {domain.player, *(attribute.cls for attribute in domain.attributes)}
        self._counts: dict[MoverCase, Counter[Vector]] = {}
        # Where the last forecast's objects are, by their drifts and the ticks ahead.
        self._forecast_of: tuple[Drift, ...] = ()
        self._forecast: dict[int, list[Obj]] = {}
        # Whether each row is in traffic, for the last drifts.
        self._traffic_of: tuple[Drift, ...] = ()
        self._traffic: dict[int, bool] = {}

    def learn(self, transition: Transition) -> None:
        """Count each moving object's step in the first tick."""
        state, tick = transition.state, transition.ticks[0]
        if not isinstance(state.belief, Drifts) or tick.crossed != NOWHERE:
            return
        later = {(o.cls, o.id): o for o in tick.state.objects}
        for before, steps in zip(state.objects, state.belief.steps):
            if steps and (after := later.get((before.cls, before.id))):
                counts = self._counts.setdefault(_case(before.cls, steps), Counter())
                counts[self._step(before, after)] += 1

    def believe(self, state: State, after: Transition | None) -> State:
        """`state` with its `Drifts`, if anything in it moves."""
        if after is None or not self._domain.look_ahead:
            return state
        known = self._steps_after(after)
        if not known:
            return state
        steps = tuple([known.get((o.cls, o.id), ()) for o in state.objects])
        drifts = tuple([self._drift(o.cls, own) for o, own in zip(state.objects, steps)])
        player = state.first(self._domain.player)
        deflected = self._deflected(after.state, after.action, player, after.reward)
        in_traffic = self._is_in_traffic(state.objects, drifts, player)
        return State(state.objects, Drifts(drifts, deflected, 0, in_traffic, steps))

    def acted_on(self, state: State) -> tuple[Obj, ...]:
        """The objects on which an action may have effects."""
        return tuple([o for o in state.objects if o.cls in self._acted_on])

    def advance(self, state: State, action: int, outcomes: Outcomes) -> Outcomes:
        """Add the other objects of a moving `state` to outcomes that have only those `acted_on`."""
        belief, player = state.belief, self._domain.player
        assert isinstance(belief, Drifts)
        rows = [i for i, o in enumerate(state.objects) if o.cls in self._acted_on]
        advanced: list[Outcome] = []
        for outcome in outcomes:
            objects = self._moved(state, belief, outcome.duration).copy()
            for row, obj in zip(rows, outcome.state.objects):
                objects[row] = obj
            end = outcome.state.first(player)
            later = Drifts(
                belief.per_tick,
                self._deflected(state, action, end, outcome.reward),
                belief.ticks + outcome.duration,
                self._is_in_traffic(state.objects, belief.per_tick, end),
            )
            advanced.append(Outcome(State(tuple(objects), later), *outcome[1:]))
        return tuple(advanced)

    def rules(self) -> list[str]:
        """A line for each case that has lasted long enough to be a steady velocity."""
        lines = []
        for (cls, (vx, vy)), counts in sorted(self._counts.items()):
            total = counts.total()
            if total < _MEAN_TICKS:
                continue
            usual = _usual(counts).most_common()
            effects = " | ".join(f"{n / total:.0%} {_effect(cls, step)}" for step, n in usual)
            lines.append(f"each tick: {cls} moves at ({vx:g}, {vy:g}) -> {effects} (seen {total})")
        return lines

    def to_json(self) -> SavedMovers:
        return [(case, *step) for case, counts in self._counts.items() for step in counts.items()]

    def restore(self, saved: SavedMovers) -> None:
        for case, step, times in saved:
            self._counts.setdefault(case, Counter())[step] = times

    def _steps_after(self, transition: Transition) -> dict[tuple[str, int], Steps]:
        """The latest steps of each object that is moving at the end of a transition."""
        state, known = transition.state, {}
        if isinstance(state.belief, Drifts):
            known = {(o.cls, o.id): steps for o, steps in zip(state.objects, state.belief.steps)}
        for tick in transition.ticks:
            earlier = {(o.cls, o.id): o for o in state.objects} if tick.crossed == NOWHERE else {}
            state, before, known = tick.state, known, {}
            for now in state.objects:
                key = now.cls, now.id
                if now.cls in self._acted_on or key not in earlier:
                    continue
                if steps := _extended(before.get(key, ()), self._step(earlier[key], now)):
                    known[key] = steps
        return known

    def _step(self, before: Obj, after: Obj) -> Vector:
        dx, wrap = after.x - before.x, self._domain.wrap
        if wrap:
            dx = (dx + wrap // 2) % wrap - wrap // 2
        return dx, after.y - before.y

    def _drift(self, cls: str, steps: Steps) -> Drift:
        """The mean of the case's usual steps. In a new case the object keeps its velocity."""
        if not steps:
            return 0.0, 0.0
        case = _case(cls, steps)
        if case not in self._counts:
            return case.velocity
        usual = _usual(self._counts[case])
        dx, dy = (sum(step[axis] * n for step, n in usual.items()) for axis in (0, 1))
        return round(dx / usual.total(), 2), round(dy / usual.total(), 2)

    def _deflected(self, state: State, action: int, end: Obj | None, reward: float) -> int:
        """For how many ticks the player has been deflected, if an action leaves it at `end`.

        In a game of rooms, only traffic or a reward can begin that. Elsewhere in them it is a wall
        or a ladder that changes the path.
        """
        path, start, belief = (
            self._paths.get(action),
            state.first(self._domain.player),
            state.belief,
        )
        if not (path and start and end and isinstance(belief, Drifts)):
            return 0
        may_begin = belief.in_traffic or reward or not self._domain.rooms
        if belief.deflected > _LONGEST_DEFLECTION or not (belief.deflected or may_begin):
            return 0
        dx, dy = path[-1]
        is_off = max(abs(end.x - start.x - dx), abs(end.y - start.y - dy)) > self._domain.reach
        # Standing still shows no control.
        goes_on = belief.deflected and not any(map(any, path))
        return belief.deflected + len(path) if is_off or goes_on else 0

    def _is_in_traffic(
        self, objects: tuple[Obj, ...], drifts: tuple[Drift, ...], player: Obj | None
    ) -> bool:
        """Whether a moving object changes its rows, or keeps to some that are near the player's."""
        if player is None:
            return False
        if drifts is not self._traffic_of:
            self._traffic_of, self._traffic = drifts, {}
        if player.y not in self._traffic:
            margin = self._paths.vertical_reach() + self._domain.reach
            top, bottom = player.y - margin, player.y + player.h + margin
            self._traffic[player.y] = any(
                vy or (vx and top < o.y + o.h and o.y < bottom)
                for o, (vx, vy) in zip(objects, drifts)
            )
        return self._traffic[player.y]

    def _moved(self, state: State, belief: Drifts, duration: int) -> list[Obj]:
        """The state's objects so many ticks later. A search asks for the same ticks many times."""
        if belief.per_tick is not self._forecast_of:
            self._forecast_of, self._forecast = belief.per_tick, {}
        now, then, wrap = belief.ticks, belief.ticks + duration, self._domain.wrap
        if then not in self._forecast:
            moved = self._forecast[then] = []
            for obj, (vx, vy) in zip(state.objects, belief.per_tick):
                # Rounding the whole distance keeps the fractions of a pixel.
                x = obj.x + round(vx * then) - round(vx * now)
                y = obj.y + round(vy * then) - round(vy * now)
                moved.append(obj._replace(x=x % wrap if wrap and vx else x, y=y))
        return self._forecast[then]


def _are_alike(a: Vector, b: Vector) -> bool:
    """A speed that is not a whole number of pixels gives steps that differ by one."""
    return abs(a[0] - b[0]) <= 1 and abs(a[1] - b[1]) <= 1


def _extended(steps: Steps, step: Vector) -> Steps:
    """The latest steps, with one more. A turn starts them afresh, and none is left at rest."""
    if steps and not _are_alike(steps[-1], step):
        steps = ()
    steps = (*steps[1 - _MEAN_TICKS :], step)
    return steps if any(map(any, steps)) else ()


def _case(cls: str, steps: Steps) -> MoverCase:
    vx, vy = (round(sum(axis) / len(steps) * _FRACTIONS) / _FRACTIONS for axis in zip(*steps))
    return MoverCase(cls, (vx, vy))


def _usual(counts: Counter[Vector]) -> Counter[Vector]:
    """The steps that are like the commonest. The others are turns, which cannot be foreseen."""
    commonest = max(counts, key=counts.__getitem__)
    return Counter({step: n for step, n in counts.items() if _are_alike(step, commonest)})


def _effect(cls: str, step: Vector) -> str:
    parts = [Add(pixels).describe(f"{cls}.{axis}") for axis, pixels in zip("xy", step) if pixels]
    return ", ".join(parts) or "it stays"

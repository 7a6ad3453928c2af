"""One course of actions through a forecast, with the rules that it sets off."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from oomdp.core.jit import Array
from oomdp.core.state import Obj
from oomdp.dynamics import simulator as sim
from oomdp.dynamics import tables as t
from oomdp.dynamics import tracks as tr
from oomdp.dynamics.forecast import TICKS, Forecast
from oomdp.dynamics.rulebook import SIDES, Place, Rule
from oomdp.dynamics.terms import GEOMETRIES, geometry, pred

_LIKELY = 0.5


class Firing(NamedTuple):
    """A rule that is set off with this `chance`, by the forecast's object `row` if that is not -1.

    It is None for a contact with a class that is not known yet.
    """

    rule: Rule | Place | None
    chance: float
    tick: int
    row: int = -1


class Course(NamedTuple):
    """The player's `body` at `tick` of a forecast, and the `firings` of that tick.

    He can shoot from the tick `armed`, and `hits` are those still to come of his shots. `gone`
    has the rows of the objects that are used up. `room` is the deadly meter's.
    """

    forecast: Forecast
    body: tuple[float, ...]
    room: float
    armed: int = 0
    hits: tuple[Firing, ...] = ()
    tick: int = 0
    gone: frozenset[int] = frozenset()
    firings: tuple[Firing, ...] = ()

    @staticmethod
    def start(forecast: Forecast) -> "Course":
        course = Course(forecast, tuple(forecast.scene.body.tolist()), forecast.meter.room)
        for shot in forecast.flying:
            course = course._shoot(shot, 0.0, 0.0, 0)
        return course

    @property
    def over(self) -> bool:
        """Whether the forecast can say no more: it has run out, or something has rebounded."""
        rebounds = (f.chance * f.rule.rebounds for f in self.firings if isinstance(f.rule, Rule))
        return self.tick >= TICKS or sum(rebounds) > _LIKELY

    def after(self, move: int) -> "Course":
        """One tick on, by this row of the model's `moves`."""
        forecast, body, tick = self.forecast, np.array(self.body), self.tick + 1
        tables, course = forecast.tables, self
        shot = int(tables.moves[move, t.FIRES + int(body[sim.FACING])])
        room = self.room - forecast.meter.per_tick
        if shot >= 0 and self.armed <= self.tick:
            shows = tick + int(tables.shots[shot, t.DELAY])
            course = self._shoot(tables.shots[shot], body[sim.AT], body[sim.AT + 1], shows)
            room -= forecast.meter.per_shot
        sim.steer(body, tables.moves, move, forecast.walls, forecast.limits)
        firings = [*self._touches(body, tick), *self._crossings(body, tick)]
        firings += [hit for hit in course.hits if hit.tick <= tick]
        firings += [Firing(tables.meter_rule, 1, tick)] * (room <= 0 < self.room)
        firings += [
            Firing(tables.listed[rule], 1, tick, row)
            for row, (rule, when) in enumerate(forecast.fates.tolist())
            if when == tick and row not in self.gone
        ]
        return course._replace(
            body=tuple(body.tolist()),
            room=room,
            hits=tuple(hit for hit in course.hits if hit.tick > tick),
            tick=tick,
            gone=self.gone | {f.row for f in firings if _uses_up(f)},
            firings=tuple(firings),
        )

    def objects(self) -> Iterator[Obj]:
        """The player, his shots that were in flight, and whatever else is left."""
        forecast = self.forecast
        if player := forecast.scene.player:
            x, y = self.body[sim.AT] - player.w / 2, self.body[sim.AT + 1] - player.h / 2
            yield player._replace(x=round(x), y=round(y))
        left = [row for row in range(len(forecast.tracks)) if row not in self.gone]
        shots = forecast.shots
        flown = shots[:, tr.X : tr.Y + 1] + self.tick * shots[:, tr.VX : tr.VY + 1]
        middles = np.vstack([forecast.paths[left, self.tick, :2], flown])
        for track, (x, y) in zip(np.vstack([forecast.tracks[left], shots]).tolist(), middles):
            cls = forecast.tables.domain.classes[int(track[tr.CLS])]
            w, h = track[tr.W], track[tr.H]
            number = int(track[tr.KEY]) % tr.IDS
            yield Obj(cls, number, round(x - w / 2), round(y - h / 2), int(w), int(h))

    def _touches(self, body: Array, tick: int) -> Iterator[Firing]:
        forecast = self.forecast
        half = forecast.scene.box[2] / 2, forecast.scene.box[3] / 2
        for row in sorted(set(range(len(forecast.tracks))) - self.gone):
            near, deep, offset = sim.touch(forecast.paths, row, tick, body, half, 0.0)
            if deep:
                yield from self._contact(t.TOUCH, row, geometry(offset), deep, tick)
            if near > deep:
                yield from self._contact(t.TOUCH, row, 0, near - deep, tick)

    def _crossings(self, body: Array, tick: int) -> Iterator[Firing]:
        """The rules of the player's exits, and of the places that he goes out of."""
        tables = self.forecast.tables
        column, row = sim.cell(self.body[sim.AT]), sim.cell(self.body[sim.AT + 1])
        for side, name in enumerate(SIDES):
            sign, was, now = (-1) ** side, self.body[side // 2], body.item(side // 2)
            for line in range(sim.cell(was), sim.cell(now), sign):
                edge = (side, line, row) if side < 2 else (side, column, line)
                yield from [Firing(tables.places[edge], 1, tick)] if edge in tables.places else []
            rule = tables.exits.get(name)
            if rule and sign * was < sign * (rule.at or 0) <= sign * now:
                yield Firing(rule, 1, tick)

    def _shoot(self, shot: Array, x: float, y: float, shows: int) -> "Course":
        paths = self.forecast.paths
        present = np.array([row not in self.gone for row in range(len(paths))], np.bool_)
        reached, hits, flying = np.zeros((len(paths), 2)), list(self.hits), 1.0
        armed = sim.fly(shot, x, y, shows, paths, present, reached)
        for row in sorted(np.flatnonzero(reached[:, 0]).tolist(), key=lambda row: reached[row, 1]):
            chance, tick = flying * reached.item(row, 0), int(reached[row, 1])
            hits += self._contact(t.HIT, row, GEOMETRIES // 2, chance, tick)
            flying -= chance * self.forecast.effects[t.HIT, row, GEOMETRIES // 2, t.STOPS]
            if flying < _LIKELY:
                return self._replace(armed=tick + 1, hits=tuple(hits))
        return self._replace(armed=armed, hits=tuple(hits))

    def _contact(
        self, trigger: int, row: int, shape: int, chance: float, tick: int
    ) -> Iterator[Firing]:
        """As the simulator's `effects`, but with the rules themselves."""
        tables, track = self.forecast.tables, self.forecast.tracks[row]
        bits, doubt = pred(track, shape), tables.doubts.item(trigger, int(track[tr.CLS]))
        if doubt:
            yield Firing(None, chance, tick, row)
        if (own := sim.rule_for(tables.rules, trigger, track[tr.CLS], bits)) >= 0:
            yield Firing(tables.listed[own], chance, tick, row)
        elif doubt and (pooled := sim.rule_for(tables.rules, trigger, -1.0, bits)) >= 0:
            yield Firing(tables.listed[pooled], chance * doubt**2, tick, row)


def _uses_up(firing: Firing) -> bool:
    rule = firing.rule
    if not isinstance(rule, Rule) or firing.chance < _LIKELY:
        return False
    return bool(rule.reward) or max(rule.vanishes, rule.rebounds) > _LIKELY

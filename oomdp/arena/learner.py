"""Turning each tick of an episode into knowledge."""

from collections import deque
from typing import NamedTuple

import numpy as np

from oomdp.arena.ground import CELL, Edge, Ground, edges_from
from oomdp.arena.knowledge import Knowledge
from oomdp.arena.ledger import WINDOW, Cause, touching
from oomdp.arena.motion import Motion, course, short
from oomdp.arena.rebounds import NONE_YET, Bump, Meeting, Meetings, time_to_meet
from oomdp.arena.scene import Key, Scene
from oomdp.arena.steering import KEPT, Point, Sample, Steering
from oomdp.core.transition import Tick

SIDE_NAMES = ("right", "left", "bottom", "top")
# In ticks: how long a contact may upset the player, how soon it turns an object, how far ahead
# forecasts are checked, and how long a meeting answers for what follows.
_UPSET, _TURN, _AHEAD, _RALLY = 12, 3, 6, 150


class _Watched(NamedTuple):
    """A contact whose result is not in yet."""

    since: int
    key: Key
    other: str
    velocity: Point


class Learner:
    """Follows one episode."""

    def __init__(self, knowledge: Knowledge) -> None:
        self._k, self._now = knowledge, 0
        self._touching: dict[tuple[Key, Key], int] = {}
        self._touched: dict[Key, int] = {}
        self._causes: deque[tuple[str, int]] = deque()
        self._turning: list[_Watched] = []
        self._upset: tuple[int, Bump] | None = None
        self._forecast: Scene | None = None
        self._meeting: tuple[int, str, Meeting] | None = None
        self._owed: tuple[Tick, list[Edge]] | None = None

    def learn(self, before: Scene, now: Scene, tick: Tick, last: bool) -> None:
        self._now += 1
        self._k.ledger.ticks += 1
        self._contacts(before, now)
        self._motions(before, now)
        self._meetings(before, now, tick, last)
        edges = self._steering(before, now)
        # A game may pay just before the contact shows, so each effect waits a tick for its cause.
        if self._owed:
            self._explain(*self._owed)
        self._owed = (tick, edges) if tick.reward or tick.died else None
        if last and self._owed:
            self._now += 1
            self._explain(*self._owed)

    def _happen(self, name: str) -> None:
        self._k.ledger.causes.setdefault(name, Cause()).happen()
        self._causes.append((name, self._now))
        while self._causes[0][1] < self._now - WINDOW:
            self._causes.popleft()

    def _explain(self, tick: Tick, edges: list[Edge]) -> None:
        recent = [(name, self._now - t) for name, t in self._causes if self._now - t <= WINDOW]
        recent = list(dict.fromkeys(recent))
        reward = (
            tick.reward if tick.reward and not self._k.ledger.explain(tick.reward, recent) else 0
        )
        died = tick.died and not self._k.ledger.explain(0, recent)
        for edge in edges if reward or died else ():
            self._k.ground.credit(edge, reward, died)

    def _contacts(self, before: Scene, now: Scene) -> None:
        k, found = self._k, before.contacts(now.step or (0, 0))
        player = before.player[:2] if before.player else None
        for a, b in sorted(found - self._touching.keys()):
            self._happen(
                touching(a[0], b[0])
                if a == player or b not in before.trails
                else touching(*sorted((a[0], b[0])))
            )
            for one, other in ((a, b), (b, a)):
                if one in before.trails:
                    self._turning.append(
                        _Watched(self._now, one, other[0], before.trails[one].velocity)
                    )
            if a == player and b in before.trails and not self._upset:
                bump = k.bumps.setdefault(a[0], {}).setdefault(b[0], Bump())
                bump.count += 1
                self._upset = self._now, bump
        # Boxes that part for a moment, as sprites change pose or flicker, are still one contact.
        self._touching = {pair: t for pair, t in self._touching.items() if self._now - t < _AHEAD}
        self._touching |= dict.fromkeys(found, self._now)
        self._touched = {key: t for key, t in self._touched.items() if self._now - t <= _TURN}
        self._touched |= {key: self._now for pair in found for key in pair}
        while self._turning and self._now - self._turning[0].since >= _TURN:
            _, key, cls, old = self._turning.pop(0)
            if trail := now.trails.get(key):
                bump = k.bumps.setdefault(key[0], {}).setdefault(cls, Bump())
                x, y = (n + (a * b < -1) for n, a, b in zip(bump.turned, old, trail.velocity))
                bump.count, bump.turned = bump.count + 1, (x, y)

    def _motions(self, before: Scene, now: Scene) -> None:
        k, wrap = self._k, self._k.domain.wrap
        for key, trail in now.trails.items():
            if key[0] not in k.motions:
                k.motions[key[0]] = Motion()
            k.motions[key[0]].watch(trail, key not in self._touched)
        for key, trail in before.trails.items():
            if key not in now.others and key[0] in k.motions:
                side = k.motions[key[0]].exit(trail)
                if side is not None and not (wrap and side < 2):
                    self._happen(f"leaves({key[0]}, {SIDE_NAMES[side]})")
        if self._now % _AHEAD:
            return
        for key, old in self._forecast.trails.items() if self._forecast else ():
            if key in now.trails and len(old.steps) > 1:
                at, times = now.trails[key].obj, np.array([float(_AHEAD)])
                x, y = course(old.obj[2:4], old.velocity, k.walls(key[0]), times, wrap)[:, 0]
                error = abs(short(round(x) - at.x, wrap)) + abs(y - at.y)
                k.motions[key[0]].check(float(error) / _AHEAD, sum(map(abs, old.velocity)))
        self._forecast = now

    def _meetings(self, before: Scene, now: Scene, tick: Tick, last: bool) -> None:
        k, player = self._k, before.player
        for (cls, _), trail in before.trails.items():
            axis = k.bump(cls, k.domain.player).axis
            if axis is None or player is None or now.step is None:
                continue
            wait = time_to_meet(trail, player, axis)
            fresh = not self._meeting or self._now - self._meeting[0] > _TURN
            if wait is not None and wait <= 1.1 and fresh:
                o, across = trail.obj, 1 - axis
                path = course(o[2:4], trail.velocity, k.walls(cls), np.array([wait]), k.domain.wrap)
                place = player[2:4][across] + player[4:6][across] / 2 + wait * now.step[across]
                offset = float(path[across, 0]) + o[4:6][across] / 2 - place
                self._close()
                self._meeting = self._now, cls, Meeting(round(offset, 1), round(place, 1))
        if self._meeting:
            since, cls, meeting = self._meeting
            worth = meeting.worth + k.ledger.worth(tick.reward, tick.died)
            self._meeting = since, cls, meeting._replace(worth=round(worth, 1))
            if tick.died or tick.reward < 0 or self._now - since > _RALLY or (last and worth):
                self._close()

    def _close(self) -> None:
        if self._meeting:
            _, cls, meeting = self._meeting
            self._k.meetings[cls] = Meetings([*self._k.meetings.get(cls, NONE_YET).seen, meeting])
        self._meeting = None

    def _steering(self, before: Scene, now: Scene) -> list[Edge]:
        """Returns the edges along which the player was pushed."""
        k, steering, start = self._k, self._k.steering, before.player
        if self._upset and self._now - self._upset[0] > _UPSET:
            self._upset = None
        if start is None:
            return []
        way, step = steering.ways.get(now.stroke, (0, 0)), now.step
        if self._upset and step and steering.top and not now.calm:
            meant = steering.step(now.stroke, before.stroke, before.step or (0, 0))
            error = (abs(meant[0] - step[0]) + abs(meant[1] - step[1])) / steering.top
            self._upset[1].lost += error if error > 0.6 else 0
        if not (self._upset and self._upset[1].setback):
            tread(k.ground, steering, before, now)
            if step and before.step and self._is_telling(before, now, any(way)):
                samples = k.samples.setdefault(now.stroke, [])
                samples[:] = [*samples[-KEPT:], Sample(before.stroke, *before.step, *step)]
        return edges_from(start.x, start.y, way)

    def _is_telling(self, before: Scene, now: Scene, pushed: bool) -> bool:
        """A tick against a wall, at the end of the range or in a pause would spoil the fit."""
        if now.stroke not in self._k.known:
            return not now.calm or any(now.step or ()) or now.calm > WINDOW * 2
        axes, ground = self._k.steering.axes, self._k.ground
        ends = (p and ground.at_limit(p.x, p.y, axes) for p in (before.player, now.player))
        return any(now.step or ()) * (not any(ends)) > 0 or not (pushed or any(ends) or now.calm)


def tread(ground: Ground, steering: Steering, before: Scene, now: Scene) -> None:
    """Mark the ways that the player has just taken, and those that stopped him."""
    start, step = before.player, now.step
    if start is None or now.player is None or step is None:
        return
    if any(step) or ground.bounds is None:
        ground.reach(start.x, start.y)
        ground.reach(now.player.x, now.player.y)
    meant = steering.step(now.stroke, before.stroke, before.step or (0, 0))
    way = steering.ways.get(now.stroke, (0, 0))
    for axis, unit in enumerate(((1, 0), (0, 1))):
        sign = (step[axis] > 0) - (step[axis] < 0)
        if abs(step[axis]) > min(1, steering.top / 2):
            if start[2:4][axis] // CELL != now.player[2:4][axis] // CELL:
                ground.push(edges_from(start.x, start.y, (unit[0] * sign, unit[1] * sign))[0], True)
        elif way[axis] * meant[axis] > 0.9 and way[axis] != sign and not 0 < now.calm < WINDOW * 2:
            pushed = unit[0] * way[axis], unit[1] * way[axis]
            ground.push(edges_from(start.x, start.y, pushed)[0], False)

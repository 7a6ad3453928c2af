"""Facts from the model of a game with rooms that release 0.1 saved.

Its places are those of top left corners, and its kinds are written as "door (open)".
"""

from collections.abc import Iterator, Mapping
from itertools import groupby, pairwise
from typing import Any, NamedTuple

import msgspec

from oomdp.core.domain import Domain
from oomdp.core.transition import Vector
from oomdp.dynamics.platformer import world as wd
from oomdp.dynamics.platformer.cycles import form_of
from oomdp.dynamics.platformer.depths import MIDDLE, cell_along
from oomdp.dynamics.platformer.facts import (
    AIRBORNE,
    UNDERFOOT,
    Attempt,
    Fact,
    Footing,
    FreeMove,
    Measure,
    Seat,
    Steps,
    Touch,
    Watch,
    way_of,
)
from oomdp.dynamics.platformer.knowledge import Knowledge
from oomdp.dynamics.platformer.moments import culprit
from oomdp.dynamics.rulebook import Box, Motion

Sizes = Mapping[str, Vector]
"""By class."""
_Counted = Iterator[tuple[Fact, int]]
_Object = tuple[str, int, int, int, int, int, tuple[tuple[str, Any], ...]]
_EFFECTS = {"dies": "kills", "falls": "drops"}
# A level was saved with no count. The action of a slip is this if a move ran on into the next.
_LEVEL_SAMPLES, _OVERRUN, _CATCH_TOUCHES = 100, -1, 4


class _Touch(NamedTuple):
    kind: str
    air: bool
    left: int
    right: int
    top: int
    bottom: int

    def converted(self) -> Touch:
        """The depth on an object's far side was cut off at its middle."""
        across, down = (
            a if a < b else 2 * MIDDLE - b if b < a else MIDDLE for a, b in (self[2:4], self[4:])
        )
        return Touch(*_kind(self.kind), AIRBORNE * self.air, (), across, down)


class _Attempt(NamedTuple):
    """`at` and a climb's path are from the object, but a rider lets go `at` the object's place."""

    kind: str
    holding: bool
    action: int
    at: Vector
    result: tuple[str, Steps]


class _Motion(msgspec.Struct):
    """A `cycle` is its period, its frames and its tolerance."""

    velocities: list[tuple[float, float]]
    chase: float
    cycle: tuple[float, list[list[_Object]], float] | None


class _Paths(msgspec.Struct):
    """A vote is an action, its path and the places where it was seen."""

    votes: list[tuple[int, Steps, list[Vector]]]
    farthest: list[tuple[Vector, int]]
    exits: list[Vector]


class ReleasedRooms(msgspec.Struct):
    """Each list has pairs of a fact and its count. A stand is a touch of a pit, the kind of what
    was in it, his offset from that, and whether he fell.
    """

    paths: _Paths
    motions: dict[str, _Motion]
    levels: list[tuple[int, float]]
    harmless: list[tuple[_Touch, int]]
    events: list[tuple[tuple[list[_Touch], str, float, int], int]]
    stands: list[tuple[tuple[_Touch, str, int, bool], int]]
    attempts: list[tuple[_Attempt, int]]
    slips: list[tuple[tuple[int, str, int], int]]

    @staticmethod
    def saved_as(saved: dict[str, Any]) -> bool:
        return "harmless" in saved

    def knowledge(self, domain: Domain, sizes: Sizes) -> Knowledge:
        """What needs a size that is not given is left out."""
        found = Knowledge()
        found.looks.append("")
        facts = [*self._moves(), *self._cycles(), *((t.converted(), n) for t, n in self.harmless)]
        if domain.player in sizes:
            size = sizes[domain.player]
            facts += [*self._ground(size), *self._stands(size), *self._holds(domain, sizes)]
            found.map.level = self._home() + size[1] if self.levels else None
        for fact, times in facts:
            found.add(fact, domain, times)
        for fact, times in self._effects(found):
            found.add(fact, domain, times)
        return found

    def laws_of_motion(self) -> tuple[Motion, ...]:
        return tuple(
            Motion(cls=cls, pursues=("x",), speed=m.chase)
            if m.chase
            else Motion(cls=cls, launch=m.velocities[0])
            for cls, m in sorted(self.motions.items())
            if m.chase or m.velocities
        )

    def _home(self) -> int:
        return max(self.levels, key=lambda level: level[1])[0]

    def _usual(self) -> dict[int, tuple[Steps, int]]:
        votes = sorted(self.paths.votes, key=lambda vote: len(vote[2]))
        return {action: (path, len(places)) for action, path, places in votes}

    def _moves(self) -> _Counted:
        usual = self._usual()
        for action, (path, times) in usual.items():
            flies = any(dy for _, dy in path)
            walk = ((path[-1][0], 0), *[(0, 0)] * (len(path) - 1))
            yield FreeMove(action, _steps(path) if flies else walk, len(path) * flies, False), times
            # In a game with rooms, an action ran on while he fell.
            yield from ((Measure("ticks", action, len(path) + n), 1) for n in (0, 1))
        for (action, holder, dx), times in self.slips:
            path = usual[action][0] if action in usual else ((0, 0),)
            case = 3 if action == _OVERRUN else 5 if any(dy for _, dy in path) else 4
            if not holder and abs(dx) <= 2 and (action == _OVERRUN or path[-1][0]):
                yield Measure("slip", case, -dx if path[-1][0] < 0 else dx), times

    def _cycles(self) -> _Counted:
        for cls, motion in self.motions.items():
            if motion.cycle:
                period, frames, tolerance = motion.cycle
                runs = groupby(tuple(map(_box, frame)) for frame in frames)
                looks = tuple((len(list(run)), look) for look, run in runs)
                yield Watch(cls, 0, period, tolerance / 2, looks), 1

    def _ground(self, size: Vector) -> _Counted:
        for y, _ in self.levels:
            yield Footing(0, y + size[1], None, None, True), _LEVEL_SAMPLES
        for (dx, _), along in self.paths.farthest:
            yield from [(Measure("reach", int(dx < 0), dx * along + size[0] / 2), 1)] * bool(dx)
        for dx, dy in self.paths.exits:
            yield Measure("exit", 0, 2 * bool(dy) + (dx + dy < 0)), 1

    def _effects(self, found: Knowledge) -> _Counted:
        pits = {_kind(stand[0].kind)[0] for stand, _ in self.stands}
        pits |= {c for c, m in self.motions.items() if m.cycle and not all(m.cycle[1])}
        for (old, name, reward, drop), times in self.events:
            touches, effect = [touch.converted() for touch in old], _EFFECTS.get(name, name)
            sunk = [touch for touch in touches if touch.cls in pits and not touch.posture]
            if effect == "kills" and sunk:
                touches, effect = sunk, "sinks"
            if effect == "carries":  # The later touches are those of the ride.
                touches = touches[:_CATCH_TOUCHES]
            if blamed := culprit(found.facts, touches, effect, excuse=False):
                yield blamed._replace(reward=reward), times
            yield from [(Measure("drop", 0, drop), times)] * bool(drop)

    def _stands(self, size: Vector) -> _Counted:
        boxes = {
            (o[0], form_of(o[6])): o[2:6]
            for motion in self.motions.values()
            for frame in (motion.cycle[1] if motion.cycle else ())
            for o in frame
        }
        for (pit, name, dx, fell), times in self.stands:
            if (kind := _kind(name)) in boxes and pit.converted().across == MIDDLE:
                _, y, w, h = boxes[kind]
                across = cell_along(dx + size[0], w - dx, size[0] + w)
                effect = "" if fell else "supports"
                yield Touch(*kind, UNDERFOOT, (), across, MIDDLE, effect), times
                yield Seat(*kind, UNDERFOOT, 0, self._home() + size[1] - y - h / 2), times

    def _holds(self, domain: Domain, sizes: Sizes) -> _Counted:
        w, h = sizes[domain.player]
        for (name, holding, action, (x, y), (result, path)), times in self.attempts:
            cls, form = _kind(name)
            if cls not in sizes or not path:
                continue
            dx, dy = (w - sizes[cls][0]) / 2, h - sizes[cls][1] / 2
            mode, kind, steps = wd.CLIMBING if holding else wd.SUPPORTED, "flies", _steps(path)
            place = round(x + dx), round(y + dy)
            if result == "rides":
                yield Seat(cls, form, AIRBORNE, path[0][0] + dx, path[0][1] + dy), times
                continue
            if result == "climbs":
                rest = [(0, 0)] * (len(path) - 1)
                kind, steps = result, ((round(path[-1][0] + dx), path[-1][1] - y), *rest)
            elif self.motions.get(cls) and self.motions[cls].cycle:
                mode, place = wd.CARRIED, (round(x + sizes[cls][0] / 2), 0)
                steps = tuple(step for step in steps if any(step))
            elif not (steps := self._leap(name, y, way_of(domain.pressed(action)))):
                continue
            yield Attempt(mode, cls, None, action, *place, kind, steps), times

    def _leap(self, name: str, y: int, way: int) -> Steps:
        """A step off what he climbs was taken to begin a jump from the level above."""
        feet = [a.at[1] for a, _ in self.attempts if a.kind == name and a.result[0] == "climbs"]
        paths = (path for path, _ in self._usual().values() if any(dy for _, dy in path))
        jump = next((_steps(path) for path in paths if path[-1][0] * way > 0), None)
        levels = [level for level, _ in self.levels]
        if not (feet and jump and levels):
            return ()
        rise = max(feet) - (max(levels) - min(levels)) - y
        return (jump[0][0], jump[0][1] + rise), *jump[1:]


def _kind(name: str) -> tuple[str, str]:
    cls, _, form = name.partition(" (")
    return cls, form.removesuffix(")")


def _box(o: _Object) -> Box:
    return form_of(o[6]), *o[2:6]


def _steps(path: Steps) -> Steps:
    return tuple((b[0] - a[0], b[1] - a[1]) for a, b in pairwise([(0, 0), *path]))

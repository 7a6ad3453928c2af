"""Converting the model of a game with rooms, as release 0.1 saved it, to the platformer's facts.

That release gave the places of top left corners, wrote a kind of object as "door (open)", and had
no terrain, so that all its facts are of layout 0.
"""

from collections.abc import Iterator, Mapping
from itertools import groupby, pairwise
from typing import Any, NamedTuple

import msgspec

from oomdp.core.domain import Domain
from oomdp.core.jit import X, Y
from oomdp.core.transition import Vector
from oomdp.dynamics.model import Dynamics
from oomdp.dynamics.platformer.credit.causes import likeliest_cause
from oomdp.dynamics.platformer.cycles import form_of
from oomdp.dynamics.platformer.depths import AIRBORNE, MIDDLE, UNDERFOOT, cell_along
from oomdp.dynamics.platformer.directions import side_of, stick_x
from oomdp.dynamics.platformer.engine import PlatformerEngine
from oomdp.dynamics.platformer.evidence import PlatformerEvidence
from oomdp.dynamics.platformer.facts import (
    SURVIVED,
    FactCounts,
    Footing,
    FreeMove,
    Measure,
    PlaceAttempt,
    PlatformerFact,
    Seat,
    Steps,
    Touch,
    Watch,
)
from oomdp.dynamics.platformer.rooms import RoomMap
from oomdp.dynamics.platformer.simulator.body import (
    CARRIED,
    CLIMBING,
    JUMP_IN_MOTION,
    MAX_SLIP_PIXELS,
    STEP_IN_MOTION,
    STOPPING,
    SUPPORTED,
)
from oomdp.dynamics.rulebook import FORMAT, Motion, Rulebook
from oomdp.dynamics.rulebook.platformer import Box

Sizes = Mapping[str, Vector]
"""The width and height of each class."""
_CountedFacts = Iterator[tuple[PlatformerFact, int]]
_RENAMED_EFFECTS = {"dies": "kills", "falls": "drops"}
_LEVEL_SAMPLES = 100  # A level was saved with no count, and was well known.
_OVERRUN = -1  # This was the action of a slip in which a move ran on into the next.
_CATCH_TOUCHES = 4  # A carrier's touches after this many are those of the ride, not of the catch.


class _Object(NamedTuple):
    cls: str
    id: int
    x: int
    y: int
    width: int
    height: int
    attributes: tuple[tuple[str, Any], ...]

    def box(self) -> Box:
        return form_of(self.attributes), self.x, self.y, self.width, self.height


class _Touch(NamedTuple):
    """A touch, with its depth past each edge."""

    kind: str
    airborne: bool
    left: int
    right: int
    top: int
    bottom: int

    def converted(self) -> Touch:
        across, down = _cell(self.left, self.right), _cell(self.top, self.bottom)
        return Touch(*_kind(self.kind), AIRBORNE if self.airborne else "", (), across, down)


class _Event(NamedTuple):
    """An `effect`, the `touches` that came with it, and the height of any `drop`."""

    touches: list[_Touch]
    effect: str
    reward: float
    drop: int


class _Stand(NamedTuple):
    """The player touched a `pit` at `dx` from an object of some `kind` in it, and `fell` or not."""

    pit: _Touch
    kind: str
    dx: int
    fell: bool


class _Attempt(NamedTuple):
    """An action by an object. `at` and a climb's path are from that, unless the player rides it."""

    kind: str
    holding: bool
    action: int
    at: Vector
    result: tuple[str, Steps]


class _Cycle(NamedTuple):
    period: float
    frames: list[list[_Object]]
    tolerance: float


class _Motion(msgspec.Struct):
    """How a class moved. `chase` is the speed at which it followed the player."""

    velocities: list[tuple[float, float]]
    chase: float
    cycle: _Cycle | None


class _Vote(NamedTuple):
    """An `action` took this `path` from each of these `places`."""

    action: int
    path: Steps
    places: list[Vector]


class _Paths(msgspec.Struct):
    """`farthest` has how far the player got in each direction, and `exits` the ways it left."""

    votes: list[_Vote]
    farthest: list[tuple[Vector, int]]
    exits: list[Vector]


class _SavedRooms(msgspec.Struct):
    """The saved model. Each list has pairs of a sample and its count, or of a level and its weight.

    A slip is an action, the kind of object that was held, and how far off the move ended.
    """

    paths: _Paths
    motions: dict[str, _Motion]
    levels: list[tuple[int, float]]
    harmless: list[tuple[_Touch, int]]
    events: list[tuple[_Event, int]]
    stands: list[tuple[_Stand, int]]
    attempts: list[tuple[_Attempt, int]]
    slips: list[tuple[tuple[int, str, int], int]]

    def evidence(self, domain: Domain, sizes: Sizes) -> PlatformerEvidence:
        """Convert the samples. Any that needs a size that is not given is left out."""
        evidence = PlatformerEvidence()
        evidence.layout_signatures.append("")
        facts = [*self._moves(), *self._slips(), *self._cycles()]
        facts += [(touch.converted(), times) for touch, times in self.harmless]
        if size := sizes.get(domain.player):
            facts += [*self._ground(size), *self._supports(size), *self._holds(domain, sizes)]
            evidence.room_map = RoomMap(level=self._home_level() + size[Y] if self.levels else None)
        for fact, times in facts:
            evidence.add(fact, domain, times)
        for fact, times in self._effects(evidence.facts):  # Each is credited given those before.
            evidence.add(fact, domain, times)
        return evidence

    def laws_of_motion(self) -> tuple[Motion, ...]:
        """Convert the classes that pursued the player or went straight."""
        return tuple(
            Motion(cls=cls, pursues=("x",), speed=motion.chase)
            if motion.chase
            else Motion(cls=cls, launch=motion.velocities[0])
            for cls, motion in sorted(self.motions.items())
            if motion.chase or motion.velocities
        )

    def _home_level(self) -> int:
        level, _ = max(self.levels, key=lambda weighted: weighted[1])
        return level

    def _usual_moves(self) -> dict[int, _Vote]:
        return {vote.action: vote for vote in sorted(self.paths.votes, key=lambda v: len(v.places))}

    def _cycles_by_class(self) -> dict[str, _Cycle]:
        return {cls: motion.cycle for cls, motion in self.motions.items() if motion.cycle}

    def _moves(self) -> _CountedFacts:
        for action, path, places in self._usual_moves().values():
            if _flies(path):
                yield FreeMove(action, _steps(path), len(path), False), len(places)
            else:
                steps = (path[-1][X], 0), *[(0, 0)] * (len(path) - 1)
                yield FreeMove(action, steps, 0, False), len(places)
            # Two lengths say that an action ran on while the player fell, as it did in such games.
            yield Measure("ticks", action, len(path)), 1
            yield Measure("ticks", action, len(path) + 1), 1

    def _slips(self) -> _CountedFacts:
        usual = self._usual_moves()
        for (action, held, dx), times in self.slips:
            if held or abs(dx) > MAX_SLIP_PIXELS:
                continue
            if action == _OVERRUN:
                yield Measure("slip", STOPPING, dx), times
            elif action in usual and (net_dx := usual[action].path[-1][X]):
                case = JUMP_IN_MOTION if _flies(usual[action].path) else STEP_IN_MOTION
                yield Measure("slip", case, dx if net_dx > 0 else -dx), times

    def _cycles(self) -> _CountedFacts:
        for cls, (period, frames, tolerance) in self._cycles_by_class().items():
            snapshots = (tuple(obj.box() for obj in frame) for frame in frames)
            runs = tuple((len(list(run)), snapshot) for snapshot, run in groupby(snapshots))
            yield Watch(cls, 0, period, tolerance / 2, runs), 1

    def _ground(self, player_size: Vector) -> _CountedFacts:
        width, height = player_size
        for y, _ in self.levels:
            yield Footing(0, y + height, None, None, True), _LEVEL_SAMPLES
        for (dx, _), distance in self.paths.farthest:
            if dx:
                yield Measure("reach", side_of((dx, 0)), dx * distance + width / 2), 1
        for direction in self.paths.exits:
            yield Measure("exit", 0, side_of(direction)), 1

    def _effects(self, facts: FactCounts) -> _CountedFacts:
        """A death on foot in what has been stood in, or what comes and goes, was by sinking."""
        pits = {stand.pit.converted().cls for stand, _ in self.stands}
        pits |= {cls for cls, cycle in self._cycles_by_class().items() if not all(cycle.frames)}
        for event, times in self.events:
            touches = [touch.converted() for touch in event.touches]
            effect = _RENAMED_EFFECTS.get(event.effect, event.effect)
            in_pits = [touch for touch in touches if touch.cls in pits and not touch.posture]
            if effect == "kills" and in_pits:
                touches, effect = in_pits, "sinks"
            elif effect == "carries":
                touches = touches[:_CATCH_TOUCHES]
            if cause := likeliest_cause(facts, touches, effect, skip_bystanders=False):
                yield cause._replace(reward=event.reward), times
            if event.drop:
                yield Measure("drop", SURVIVED, event.drop), times

    def _supports(self, player_size: Vector) -> _CountedFacts:
        width, height = player_size
        objects = {
            (obj.cls, form_of(obj.attributes)): obj
            for cycle in self._cycles_by_class().values()
            for frame in cycle.frames
            for obj in frame
        }
        for stand, times in self.stands:
            kind = _kind(stand.kind)
            if (obj := objects.get(kind)) and stand.pit.converted().across == MIDDLE:
                across = cell_along(stand.dx + width, obj.width - stand.dx, width + obj.width)
                effect = "" if stand.fell else "supports"
                seat_y = self._home_level() + height - obj.y - obj.height / 2
                yield Touch(*kind, UNDERFOOT, (), across, MIDDLE, effect), times
                yield Seat(*kind, UNDERFOOT, 0, seat_y), times

    def _holds(self, domain: Domain, sizes: Sizes) -> _CountedFacts:
        for attempt, times in self.attempts:
            (cls, _), (_, path) = _kind(attempt.kind), attempt.result
            if cls in sizes and path and (fact := self._hold(attempt, domain, sizes)):
                yield fact, times

    def _hold(self, attempt: _Attempt, domain: Domain, sizes: Sizes) -> Seat | PlaceAttempt | None:
        """Convert a ride, a climb, or a letting go."""
        (cls, form), (x, y), (outcome, path) = _kind(attempt.kind), attempt.at, attempt.result
        (player_width, player_height), (width, height) = sizes[domain.player], sizes[cls]
        # These turn an offset between corners into that of the feet from the object's middle.
        dx, dy = (player_width - width) / 2, player_height - height / 2
        mode, place = CLIMBING if attempt.holding else SUPPORTED, (round(x + dx), round(y + dy))
        if outcome == "rides":
            return Seat(cls, form, AIRBORNE, path[0][X] + dx, path[0][Y] + dy)
        if outcome == "climbs":
            steps = (round(path[-1][X] + dx), path[-1][Y] - y), *[(0, 0)] * (len(path) - 1)
            return PlaceAttempt(mode, cls, None, attempt.action, *place, "climbs", steps)
        if cls in self._cycles_by_class():
            flight, column = tuple(filter(any, _steps(path))), round(x + width / 2)
            return PlaceAttempt(CARRIED, cls, None, attempt.action, column, 0, "flies", flight)
        leap = self._leap(attempt.kind, y, stick_x(domain.pressed(attempt.action)))
        return (
            PlaceAttempt(mode, cls, None, attempt.action, *place, "flies", leap) if leap else None
        )

    def _leap(self, kind: str, y: int, direction: int) -> Steps:
        """Return a step off a ladder, which was taken to begin a jump from the level above."""
        climbs = [a.at[Y] for a, _ in self.attempts if a.kind == kind and a.result[0] == "climbs"]
        jumps = (vote.path for vote in self._usual_moves().values() if _flies(vote.path))
        jump = next((_steps(path) for path in jumps if path[-1][X] * direction > 0), None)
        levels = [level for level, _ in self.levels]
        if not (climbs and jump and levels):
            return ()
        rise = max(climbs) - (max(levels) - min(levels)) - y
        return (jump[0][X], jump[0][Y] + rise), *jump[1:]


def from_rooms(saved: dict[str, Any], domain: Domain, sizes: Sizes) -> dict[str, Any]:
    """Return today's saved model, with its laws and rules fitted to the old one's samples."""
    old, model = msgspec.convert(saved, _SavedRooms), Dynamics(domain)
    evidence = old.evidence(domain, sizes)
    model.engine = PlatformerEngine(domain, model.config, model.common, evidence)
    model.rulebook = evidence.fit(domain, Rulebook(format=FORMAT, motions=old.laws_of_motion()))
    return model.to_json()


def _cell(past_first: int, past_last: int) -> int:
    """Return a touch's cell along one axis. The depth on the far side was cut off at the middle."""
    if past_first == past_last:
        return MIDDLE
    return past_first if past_first < past_last else 2 * MIDDLE - past_last


def _kind(name: str) -> tuple[str, str]:
    cls, _, form = name.partition(" (")
    return cls, form.removesuffix(")")


def _flies(path: Steps) -> bool:
    return any(dy for _, dy in path)


def _steps(path: Steps) -> Steps:
    return tuple((x - x0, y - y0) for (x0, y0), (x, y) in pairwise([(0, 0), *path]))

"""What to make for on a screen: the objects that pay or are new, and the best exits."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from itertools import compress
from typing import NamedTuple

import numpy as np

from oomdp.core.jit import Array
from oomdp.core.transition import Vector
from oomdp.dynamics.belief import Scene
from oomdp.dynamics.platformer import depths as d
from oomdp.dynamics.platformer import world as wd
from oomdp.dynamics.platformer.laws import Kind
from oomdp.dynamics.platformer.outlook import Outlook
from oomdp.dynamics.platformer.rooms import Map, Port
from oomdp.dynamics.rulebook import SIDES
from oomdp_agents.platformer import survey
from oomdp_agents.platformer.routes import Journey, Routes
from oomdp_agents.platformer.search import root_of

_RETRY_TICKS = 100
# A goal is left for a while after so many searches or touches in vain.
_MISSES, _MISSES_OF_AN_EXIT, _VAIN_TOUCHES = 4, 24, 4
_OTHER_EXIT_TICKS = 950.0
# After so many visits, each one more to a room counts as so long a wait.
_FRESH_VISITS, _STALE_TICKS = 2, 50


@dataclass(frozen=True)
class Costs:
    """In ticks: a `life`, a `point` lost, an action in `doubt`, and the worth of an `exit`, a
    `prize` and a first try, with `daring` added while he tries all in a room. After `leisure`
    ticks with no gain, each adds `hurry` to the worths.
    """

    life: float = 5000.0
    point: float = 15.0
    doubt: float = 2.0
    exit: float = 1000.0
    prize: float = 1300.0
    curiosity: float = 3.0
    daring: float = 500.0
    hope: float = 0.2
    leisure: int = 200
    hurry: float = 4.0


class Exit(NamedTuple):
    """A side's number and a level, which is -1 for any."""

    side: int
    level: int


class Thing(NamedTuple):
    """One that moves has no `box`."""

    kind: Kind
    box: tuple[float, ...] | None


Goal = Exit | Thing


class Aims(NamedTuple):
    """The first four fields of a search's `Task`, and the `names` of its goals."""

    prizes: Array
    news: Array
    exits: Array
    goals: Array
    names: list[Goal]


class Goals:
    """One episode's. `vain` counts the touches of each kind since the last reward.

    While he is `trying_all`, he makes for no exit but for the actions that he has not tried.
    """

    def __init__(self, heading: Vector | None, costs: Costs) -> None:
        side = 2 * bool(heading[1]) + (sum(heading) < 0) if heading else None
        self._routes, self._costs, self._progressed = Routes(side), costs, 0
        self.vain: Counter[Kind] = Counter()
        self._misses: Counter[Goal] = Counter()
        self._unreached: dict[Goal, int] = {}
        self._checked: dict[Goal, int] = {}
        self._visits: Counter[object] = Counter()
        self._stale, self._returns, self._entered = False, 0, 0
        self._exhausted: set[object] = set()
        self.trying_all = self._dead_end = False
        self._exits_key: object = None
        self._exits: list[tuple[Exit, float]] = []

    def enter(self, scene: Scene) -> None:
        """He has come to a screen."""
        room, self._dead_end = _visit(scene)[0], False
        self._visits[room] += 1
        self._routes.move_on()
        self._stale = self._visits[room] > _FRESH_VISITS and bool(room)
        self._progressed = self._progressed if self._stale else scene.tick
        recent = self._stale and scene.dry >= scene.tick - self._entered
        self._returns, self._entered = (self._returns + 1) * recent, scene.tick
        for record in (self.vain, self._unreached, self._misses, self._checked):
            record.clear()

    def waited(self, scene: Scene) -> int:
        """Ticks since the last reward, death or new room, with more for each stale room since."""
        returns = self._returns * (scene.dry >= scene.tick - self._entered)
        return min(scene.dry, scene.tick - self._progressed) + _STALE_TICKS * returns

    def hurry(self, scene: Scene) -> float:
        """What waiting has added to the worth of every goal."""
        c = self._costs
        return min(c.hurry * max(self.waited(scene) - c.leisure, 0), c.life / 2)

    def searched(self, scene: Scene, goal: Goal, missed: bool) -> None:
        self._misses[goal] = (self._misses[goal] + 1) * missed
        if self._misses[goal] >= (_MISSES_OF_AN_EXIT if isinstance(goal, Exit) else _MISSES):
            self.give_up(scene, goal)

    def exhaust(self, scene: Scene) -> None:
        """A search has found nothing more to try in this room."""
        self._exhausted.add(_visit(scene))

    def give_up(self, scene: Scene, goal: Goal, firmly: bool = False) -> None:
        """Leave a goal for a while. An exit is left out of this episode's routes."""
        assert scene.stance
        self._unreached[goal], self._misses[goal] = scene.tick + _RETRY_TICKS, 0
        here = scene.stance.whereabouts
        if isinstance(goal, Exit) and here.room:
            port = goal.side, max(goal.level, 0)
            self._routes.shut[(here.room, here.port), port, scene.stance.carried] = firmly

    def aims(self, outlook: Outlook, optimistic: bool, watching: bool) -> Aims:
        """There are none while he is `watching` something move, nor any that is out of reach."""
        w, scene, c = outlook.world, outlook.scene, self._costs
        hurry, boxes = self.hurry(scene), boxes_of(w)
        barred = {goal for goal, until in self._unreached.items() if until > scene.tick}
        cells = w.cells[w.kinds, : d.STANDING_ON].max(axis=(1, 2, 3))
        prizes, news = np.zeros((2, len(w.kinds)))
        things = [
            Thing(kind, None if w.moving[i] else tuple(boxes[i].tolist()))
            for i, kind in enumerate(outlook.kinds)
        ]
        for i, thing in enumerate([] if watching else things):
            vain = self.vain[thing.kind] >= _VAIN_TOUCHES
            if not (vain or thing in barred) and w.present[i].max() == wd.SURE:
                prizes[i] = (c.prize + hurry) * (cells[i, d.PAYS] > 0)
                news[i] = (c.prize + hurry) * (optimistic and cells[i, d.NEW] > 0)
        doors = np.array([cls in outlook.laws.barriers for cls, _ in outlook.kinds], np.bool_)
        staying = watching or bool(prizes[~doors].any())
        ways = [] if staying else self._best_exits(outlook, barred, optimistic)
        # In a dead end, or going round in circles, he stays until he has tried all that he can.
        stuck = self._dead_end or (self._stale and self.waited(scene) > c.leisure)
        self.trying_all = bool(optimistic and stuck and _visit(scene) not in self._exhausted)
        staying, ways = staying or self.trying_all, [] if self.trying_all else ways
        # What pays as it lets him through uses up its key, so he opens only what is on his way.
        prizes[doors] *= not staying and all(less for _, less in ways)
        aimed = np.flatnonzero(worths := np.maximum(prizes, news)).tolist()
        goals, exits = [(*boxes[i], worths[i]) for i in aimed], []
        names: list[Goal] = [things[i] for i in aimed]
        for way, less in (pair for pair in ways if pair[0] not in barred):
            exits.append((*way, c.exit + hurry - less))
            goals.append((*_box_of(w, way), exits[-1][2]))
            names.append(way)
        tables = np.array(exits, float).reshape(-1, 3), np.array(goals, float).reshape(-1, 5)
        fresh = any(self._checked.get(goal, 0) <= scene.tick for goal in names)
        if fresh and (found := _reachable(outlook, tables[1][:, :4])) is not None:
            self._checked |= dict.fromkeys(names, scene.tick + _RETRY_TICKS)
            for goal in (goal for goal, reached in zip(names, found) if not reached):
                self.give_up(scene, goal, firmly=True)
            if not found.all():
                return self.aims(outlook, optimistic, watching)
        return Aims(prizes, news, *tables, names)

    def _best_exits(
        self, outlook: Outlook, barred: set[Goal], optimistic: bool
    ) -> list[tuple[Exit, float]]:
        """Each with how much less than an exit's worth it has: 0, unless there is no route."""
        laws, scene = outlook.laws, outlook.scene
        stance, world = scene.stance, laws.book.map or Map()
        assert stance
        sides = {SIDES.index(side) ^ n for side in laws.gravity.exits for n in (0, 1)}
        key = scene.entered, stance.carried, len(sides), barred
        if key == self._exits_key:
            return self._exits
        ports = [(side, y) for side in sorted(sides) for y in (laws.levels if side < 2 else [0])]
        here = stance.whereabouts
        boxes = np.array([_box_of(outlook.world, _exit(port)) for port in ports]).reshape(-1, 4)
        if optimistic and here.trail and (reached := _reachable(outlook, boxes)) is not None:
            structure = world.structure(here.trail[-1][1]), stance.carried
            within = set(compress(ports, reached))
            self._routes.reach.setdefault(structure, {})[here.port] = within
            self._dead_end = within == {here.port}
        worth = partial(laws.worth, stance.carried)
        found = self._routes.exits(
            Journey(world, here, ports, stance.carried, worth, optimistic, scene.tick),
            [port for port in ports if _exit(port) not in barred],
        )
        best = [(_exit(port), 0.0) for port in found]
        self._exits = best or [(Exit(side, -1), _OTHER_EXIT_TICKS) for side in sides]
        self._exits_key = key
        return self._exits


def _visit(scene: Scene) -> tuple[object, frozenset[str]]:
    """His room, or else the way that he came to it; and what he carries."""
    assert scene.stance
    here = scene.stance.whereabouts
    return here.room or here.trail[-2:], scene.stance.carried


def _reachable(outlook: Outlook, boxes: Array) -> Array | None:
    """Whether he could get to each box if nothing were in the way; None if he cannot tell."""
    w, laws, stance = outlook.world, outlook.laws, outlook.scene.stance
    assert stance
    standing = w.cells[w.kinds, d.STANDING_ON, d.MIDDLE, d.MIDDLE]
    ferried = (w.moving & (standing[:, d.KNOWN] * standing[:, d.HOLDS] > 0)).any()
    if ferried or stance.body[wd.MODE] != wd.SUPPORTED:
        return None
    boxes, root = np.ascontiguousarray(boxes, float), root_of(outlook.body)
    return survey.reachable(survey.calm(w), boxes, laws.dull, laws.idle, root)


def _box_of(w: wd.World, exit: Exit) -> list[float]:
    side, level = exit
    box = [-1e3, 1e3, *((level, level) if level >= 0 else (-1e3, 1e3))]
    box[side // 2 * 2 : side // 2 * 2 + 2] = [w.limits[side]] * 2
    return box


def boxes_of(w: wd.World) -> Array:
    """For each object, the left, right, top and bottom of where his feet may ever touch it."""
    shown, feet = w.present.astype(bool)[..., None], np.array([0, w.height / 2])
    reach = w.paths[..., 2:4] + (w.width / 2, w.height / 2)
    low = np.where(shown, w.paths[..., :2] - reach, 1e3).min(axis=1) + feet
    high = np.where(shown, w.paths[..., :2] + reach, -1e3).max(axis=1) + feet
    return np.column_stack([low[:, 0], high[:, 0], low[:, 1], high[:, 1]])


def _exit(port: Port) -> Exit:
    return Exit(port[0], port[1] if port[0] < 2 else -1)

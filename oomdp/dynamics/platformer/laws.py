"""A rulebook's laws under gravity as arrays, and the worlds that they make of objects."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from oomdp.core.domain import Domain
from oomdp.core.jit import Array
from oomdp.core.state import Terrain
from oomdp.dynamics.platformer import depths as d
from oomdp.dynamics.platformer import world as wd
from oomdp.dynamics.platformer.cycles import Frames, frames_of
from oomdp.dynamics.platformer.facts import way_of
from oomdp.dynamics.platformer.floors import floor_grid, look_of, nearest_layout
from oomdp.dynamics.rulebook import CELLS, MAX_STEPS, MODES, SIDES, Cycle, Primitive, Rulebook

Kind = tuple[str, str]
"""A class and a form."""
_KINDS = "walks", "flies", "climbs", "brings"
_NO_SLIPS = ((0, 0, 1, 0, 0),) * wd.SLIP_CASES
# A floor that he is seen to stand on, and that no law knows, is taken to reach this far.
_SEEN_FLOOR_PIXELS = 8
# Floors that are nearer than this are on one level.
_LEVEL_PIXELS = 8


class Laws:
    """`idle` is the action that presses least. On a floor, a `dull` one does what a simpler does.

    `cycles` are by layout, with their frames. `levels` are the rows of the main floors.
    A touch of a `deadly` class can kill, and `barriers` stop him for want of an item.
    """

    def __init__(self, book: Rulebook, domain: Domain) -> None:
        assert book.gravity
        self.book, self.domain, self.gravity = book, domain, book.gravity
        self.class_ids = {cls: i for i, cls in enumerate(domain.classes)}
        ticks = [book.body.ticks.get(name, 1) for name in domain.actions]
        self.idle = min(range(len(ticks)), key=lambda a: (len(domain.pressed(a)), ticks[a]))
        self.actions = np.array([self._action_row(a, n) for a, n in enumerate(ticks)], float)
        self.cycles: dict[int, dict[str, tuple[Cycle, Frames]]] = {}
        for cycle in book.cycles:
            self.cycles.setdefault(cycle.layout, {})[cycle.cls] = cycle, frames_of(cycle)
        self.deadly = frozenset(rule.of for rule in book.rules if rule.kills and not rule.drops)
        self.barriers = frozenset(
            rule.of
            for rule in book.rules
            if rule.blocks and any(term.startswith(f"not {d.CARRYING}") for term in rule.when)
        )
        self.levels = [book.map.level] if book.map and book.map.level else []
        for floor in sorted((f for f in book.floors if f.holds), key=lambda f: -f.count):
            if all(abs(floor.y - y) > _LEVEL_PIXELS for y in self.levels):
                self.levels.append(floor.y)
        usual = {p.action: p for p in book.primitives if p.where is None}
        special = {
            p.action
            for p in book.primitives
            if (p.where and p.mode == "supported" and p.steps) or p.reward
        }
        pressing = any("pressing" in term for rule in book.rules for term in rule.when)
        moves = [
            (
                usual[n].steps if n in usual else n,
                n in special and n,
                pressing and self.actions[a, wd.POSTURE],
            )
            for a, n in enumerate(domain.actions)
        ]
        firsts = [
            min(
                (b for b, other in enumerate(moves) if other == move),
                key=lambda b: len(domain.pressed(b)),
            )
            for move in moves
        ]
        self.dull = np.array(firsts) != np.arange(len(moves))
        self._looks = [np.frombuffer(each.look.encode(), np.uint8) for each in book.layouts]
        self._kinds: dict[tuple[Kind, frozenset[str]], int] = {}
        self._cells = np.zeros((0, len(d.POSTURES), d.SIZE, d.SIZE, d.COLUMNS), np.float32)
        self._layouts: dict[int, tuple[Array, ...]] = {}
        self._worths: dict[tuple[Kind, frozenset[str]], tuple[float, bool]] = {}
        self._mapped: tuple[Any, ...] = ()
        g, limits = self.gravity, book.body.range or (999, -999, 999, -999)
        self._rest = (
            *(
                self.actions,
                np.array((*g.slips, *_NO_SLIPS)[: wd.SLIP_CASES], float),
                np.array(limits, float),
            ),
            np.array([side in g.exits or SIDES[n ^ 1] in g.exits for n, side in enumerate(SIDES)]),
        )
        numbers = g.falls, g.safe, max(g.deadly or 2 * wd.BOTTOMLESS, g.safe + 1), g.lag
        self._numbers = (*map(float, numbers), g.runs_on)

    def steady(self, layout: int) -> tuple[str, ...]:
        return self.book.layouts[layout].steady if 0 <= layout < len(self.book.layouts) else ()

    def layout_of(self, terrain: Terrain | None) -> tuple[int, int, Array]:
        """Its number or -1, the cells in which it differs from that, and its floors."""
        if not self._mapped or self._mapped[0] is not terrain:
            layout, apart = nearest_layout(look_of(terrain), self._looks)
            self._mapped = terrain, layout, apart, floor_grid(terrain, self.book.floors, layout)
        return self._mapped[1:]

    def world(
        self,
        kinds: Sequence[Kind],
        courses: tuple[Array, Array, Array],
        terrain: Terrain | None,
        carried: frozenset[str],
        size: tuple[int, int],
    ) -> wd.World:
        """`courses` are the objects' paths, presence and whether they move."""
        layout, _, floors = self.layout_of(terrain)
        if layout not in self._layouts:
            self._layouts[layout] = self._of_layout(layout)
        rows = np.array([self._kind(kind, carried) for kind in kinds], np.int64)
        classes = np.array([self.class_ids[cls] for cls, _ in kinds], np.int64)
        paths, present, moving = courses
        objects = paths, present, rows, classes, moving, np.zeros(len(rows)), self._cells
        numbers = float(size[0]), float(size[1]), *self._numbers, terrain is not None
        return wd.World._make(
            (*objects, floors, *self._layouts[layout], *self._rest, *numbers, -1, 0.0)
        )

    def worth(self, carried: frozenset[str], kind: Kind) -> tuple[float, bool]:
        """What a touch pays, and whether he has yet to touch it squarely."""
        if (kind, carried) not in self._worths:
            row = self._kind(kind, carried)
            most = self._cells[row, : d.STANDING_ON].max(axis=(0, 1, 2))
            self._worths[kind, carried] = float(most[d.PAYS]), bool(most[d.NEW])
        return self._worths[kind, carried]

    def _kind(self, kind: Kind, carried: frozenset[str]) -> int:
        if (kind, carried) not in self._kinds:
            rules = tuple(r for r in self.book.rules if r.of == kind[0] and r.on == "touch")
            tested = tuple(entry for entry in self.book.tested if entry.of == kind[0])
            row = self._kinds[kind, carried] = len(self._kinds)
            if row == len(self._cells):
                self._cells = np.resize(self._cells, (2 * row + 8, *self._cells.shape[1:]))
            self._cells[row] = d.cells(rules, tested, kind[1], carried)
        return self._kinds[kind, carried]

    def _action_row(self, action: int, ticks: int) -> tuple[float, ...]:
        pressed = self.domain.pressed(action)
        posture = d.FIRING if "fire" in pressed else d.DUCKING if "down" in pressed else d.ON_FOOT
        steers = self.gravity.steers * way_of(pressed)
        down = ("down" in pressed) - ("up" in pressed)
        return ticks, posture, steers, abs(down) * (1 + (len(pressed) == 1)), down

    def _of_layout(self, layout: int) -> tuple[Array, ...]:
        """A world's `drifts`, `walls`, `laws`, `steps` and `starts`."""
        book, names = self.book, self.domain.actions
        drifts = [
            (f.y, *(f.span or (0, 320)), f.drift) for f in book.floors if f.layout in (None, layout)
        ]
        walls = np.zeros((2, CELLS, CELLS), np.bool_)
        for side, column, row in book.layouts[layout].walls if layout >= 0 else ():
            walls[side, min(column, CELLS - 1), min(row, CELLS - 1)] = True
        own = [p for p in book.primitives if p.layout in (None, layout)]
        keys = np.array([3 * names.index(p.action) + MODES.index(p.mode) for p in own], np.int64)
        rows = [
            _row(own[i], self.class_ids.get(own[i].of or "", -1))
            for i in keys.argsort(kind="stable")
        ]
        return (
            np.array([row for row in drifts if row[3]], float).reshape(-1, 4),
            walls,
            np.array([law for law, _ in rows], float).reshape(-1, wd.WHERE + 4),
            np.array([steps for _, steps in rows], float).reshape(-1, MAX_STEPS, 2),
            np.searchsorted(np.sort(keys), np.arange(3 * len(names) + 1)),
        )


def standing_at(world: wd.World, body: Array) -> wd.World:
    """`world`, with a floor under a supported player if it knows of nothing that holds him."""
    x, y = round(body[wd.X]), round(body[wd.Y])
    if (
        body[wd.MODE] != wd.SUPPORTED
        or not 0 <= y < len(world.floors)
        or wd.is_held(world, 0, body[wd.X], body[wd.Y])
    ):
        return world
    floors = world.floors.copy()
    floors[y, max(x - _SEEN_FLOOR_PIXELS, 0) : x + _SEEN_FLOOR_PIXELS] = wd.GUESSED_FLOOR
    return world._replace(floors=floors)


def carried_over(body: Array, old: wd.World, new: wd.World) -> Array:
    """`body` for a `new` world, whose laws may be in other rows. He goes on by the likest."""
    if (law := int(body[wd.LAW])) < 0 or old.laws is new.laws:
        return body
    body, alike = body.copy(), np.flatnonzero(new.laws[:, wd.KIND] == old.laws[law, wd.KIND])
    if len(alike):
        body[wd.LAW] = alike[np.abs(new.steps[alike] - old.steps[law]).sum(axis=(1, 2)).argmin()]
    else:
        body[wd.LAW], body[wd.MODE] = -1, wd.HELPLESS
    return body


@lru_cache(1 << 14)
def _row(p: Primitive, of: int) -> tuple[Array, Array]:
    steps = np.zeros((MAX_STEPS, 2))
    steps[: len(p.steps)] = np.reshape(p.steps, (-1, 2))
    lands = min(p.lands or len(p.steps), len(p.steps))
    to = wd.NO_PLACE if p.to is None else p.to
    law = (
        of,
        _KINDS.index(p.kind),
        len(p.steps),
        lands,
        steps[:lands, 1].sum(),
        to,
        p.kills,
        p.reward,
    )
    return np.array([*law, p.where is None, not steps.any(), *(p.where or (0, 0, 0, 0))]), steps

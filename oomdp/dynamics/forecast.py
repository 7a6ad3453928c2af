"""What the laws and rules say of the ticks that follow a scene, whatever the player does."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from oomdp.core.jit import Array
from oomdp.dynamics import simulator as sim
from oomdp.dynamics import tracks as tr
from oomdp.dynamics.belief import Scene
from oomdp.dynamics.routes import on_a_way, routes
from oomdp.dynamics.rulebook import SIDES
from oomdp.dynamics.tables import Tables

TICKS = 44
# How far past the end of his known range the player is taken to get, until that proves firm.
_BEYOND_PIXELS = 32
_MISSEEN_PIXELS = 2


class Danger(NamedTuple):
    """The meter that can kill: how far it has to go, and how far a tick and a shot take it.

    `refills` is the number of a side, or -1.
    """

    room: float = 1.0
    per_tick: float = 0.0
    per_shot: float = 0.0
    kills: float = 0.0
    refills: int = -1


class Forecast:
    """`tracks` are the scene's objects but for the player's own `shots` and sparks.

    `paths`, `effects` and `fates` are the simulator's, with a row for each.
    """

    def __init__(self, tables: Tables, scene: Scene) -> None:
        self.tables, self.scene = tables, scene
        origins = scene.tracks[:, tr.ORIGIN]
        self.tracks = scene.tracks[(origins != tr.SHOT) & (origins != tr.ON_PLAYER)]
        self.shots = scene.tracks[origins == tr.SHOT]

    def class_of(self, row: int) -> str:
        return self.tables.domain.classes[int(self.tracks[row, tr.CLS])]

    @cached_property
    def body(self) -> Array:
        """The scene's, less a small error of sight on an axis along which no action moves him."""
        body, known = self.scene.body.copy(), self.tables.book.body.range
        if known is None:
            return body
        for axis in np.flatnonzero(self.tables.speed == 0).tolist():
            usual = min(max(body[axis], known[2 * axis + 1]), known[2 * axis])
            body[axis] = usual if abs(usual - body[axis]) <= _MISSEEN_PIXELS else body[axis]
        return body

    @cached_property
    def flying(self) -> Array:
        """The shot in flight, if any, as rows of the model's `shots`."""
        shots = self.shots[:1, [tr.X, tr.Y, tr.VX, tr.VY, tr.W, tr.H]]
        return np.ascontiguousarray(np.column_stack([shots, np.zeros(len(shots))]))

    @cached_property
    def paths(self) -> Array:
        tables = self.tables
        paths = sim.forecast(self.tracks, tables.motions, self.scene.box, tables.domain.wrap, TICKS)
        for row, (each, _) in self.routes.items():
            paths[row] = each[0]
        return paths

    @cached_property
    def routes(self) -> dict[int, tuple[Array, Array]]:
        """By row, for what is going along the ways: its paths, and their chances at each tick."""
        tracks, walls = self.tracks, self.tables.walls_in(self.scene.terrain)
        paces = self.tables.paces[tracks[:, tr.CLS].astype(int)]
        going = paces.any(axis=1) & tracks[:, tr.VX : tr.VY + 1].any(axis=1)
        return {
            row: routes(tracks[row], paces[row], walls, TICKS)
            for row in np.flatnonzero(going).tolist()
            if on_a_way(walls, tracks[row, tr.X], tracks[row, tr.Y])
        }

    def branches(self, rows: Array) -> tuple[Array, Array, Array]:
        """Each path that an object in `rows` may take: its row, itself, and its chances."""
        others = [(row, *self.routes[row]) for row in rows.tolist() if row in self.routes]
        chances = np.ones((len(rows), TICKS + 1))
        if not others:
            return rows, self.paths[rows], chances
        single = rows[[row not in self.routes for row in rows.tolist()]]
        return (
            np.concatenate([*(np.full(len(paths), row) for row, paths, _ in others), single]),
            np.concatenate([*(paths for _, paths, _ in others), self.paths[single]]),
            np.concatenate([*(each for *_, each in others), chances[: len(single)]]),
        )

    @cached_property
    def effects(self) -> Array:
        return sim.effects(self.tracks, self.tables.rules, self.tables.doubts)

    @cached_property
    def fates(self) -> Array:
        return sim.fates(self.tracks, self.paths, self.tables.rules)

    @cached_property
    def walls(self) -> Array:
        """The learned walls, and the edges that have stopped the player lately."""
        walls = self.tables.walls_in(self.scene.terrain)
        walls = walls.copy() if self.scene.refusals else walls
        for edge, _ in self.scene.refusals:
            walls[edge] = True
        return walls

    @cached_property
    def limits(self) -> Array:
        """By side, how far the player's middle can go."""
        body, (x, y) = self.tables.book.body, self.scene.body[:2].tolist()
        limits = []
        for number, (side, known) in enumerate(zip(SIDES, body.range or (x, x, y, y))):
            sign, here = (-1) ** number, (x, y)[number // 2]
            beyond = _BEYOND_PIXELS * (side not in body.firm and self.tables.speed[number // 2] > 0)
            limits.append(sign * (max(sign * known, sign * here) + beyond))
        return np.array(limits, float)

    @cached_property
    def meter(self) -> Danger:
        rule, meters = self.tables.meter_rule, self.scene.meters
        law = next((m for m in self.tables.book.meters if rule and m.meter == rule.of), None)
        if rule is None or law is None or rule.of not in meters:
            return Danger()
        sign = 1.0 if rule.on == "rises" else -1.0
        room = sign * ((rule.at or 0) - meters[rule.of])
        refills = SIDES.index(law.refills) if law.refills else -1
        return Danger(room, sign * law.per_tick, sign * law.per_shot, float(rule.kills), refills)

"""What the laws and rules say of the ticks that follow a scene, whatever the player does."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from oomdp.config.beam import MAX_HORIZON_TICKS
from oomdp.core.jit import Array, Record, X, Y
from oomdp.dynamics.paths import forecast_paths
from oomdp.dynamics.screen import SIDES, axis_of, side_towards, sign_of
from oomdp.dynamics.steered import tables as table_types
from oomdp.dynamics.steered.effects import contact_effects, departures
from oomdp.dynamics.steered.filter import SteeredScene
from oomdp.dynamics.steered.maze_routes import in_corridor, maze_routes
from oomdp.dynamics.steered.simulator import PLAYER, Objects, SteeredWorld
from oomdp.dynamics.steered.tables import Tables
from oomdp.dynamics.tracks import ON_PLAYER, SHOT, select

TICKS = MAX_HORIZON_TICKS
# How far past the end of its known range the player is taken to get, until that end proves firm.
_BEYOND_PIXELS = 32
# The largest error of perception in the player's position.
_MISSEEN_PIXELS = 2
_NO_SHOTS = np.zeros(0, table_types.SHOT)


class DeadlyMeter(NamedTuple):
    """The meter that can cost a life. Its units are pixels of the bar.

    Attributes:
        room: How far it has still to go.
        per_tick: How much of that a tick uses, and `per_shot` a shot.
        kills: The chance of death when there is no room left.
        refill_side: The side of the player's range on which it refills, or -1.
    """

    room: float = 1.0
    per_tick: float = 0.0
    per_shot: float = 0.0
    kills: float = 0.0
    refill_side: int = -1


class Forecast:
    """The next `TICKS` ticks of a scene. Each part is computed when it is first asked for.

    `tracks` are the scene's, without the player's own `shots` and sparks. An object's *row* is its
    index in them.
    """

    def __init__(self, tables: Tables, scene: SteeredScene) -> None:
        self.tables, self.scene = tables, scene
        origins = scene.tracks["origin"]
        is_shot = origins == SHOT
        self.tracks = scene.tracks.compress(~is_shot & (origins != ON_PLAYER))
        self.shots = select(scene.tracks, is_shot)

    def class_of(self, row: int) -> str:
        return self.tables.domain.classes[int(self.tracks[row]["cls"])]

    def player(self) -> Record:
        """A new `PLAYER` to start a simulation from."""
        player = np.zeros(1, PLAYER)[0]
        player["body"], player["meter_room"] = self.scene.body, self.meter.room
        known = self.tables.book.body.range
        for axis in (X, Y):
            # Along an axis that no action moves the player on, a small change was misperceived.
            if known and not self.tables.speed[axis]:
                seen = self.scene.middle[axis]
                usual = min(max(seen, known[side_towards(axis, -1)]), known[side_towards(axis, 1)])
                if abs(usual - seen) <= _MISSEEN_PIXELS:
                    player["body"]["middle"][axis] = usual
        return player

    def world(self, objects: Objects, walls: Array, step_error: float) -> SteeredWorld:
        """What the simulator runs in, with these of the objects."""
        tables, (width, height) = self.tables, self.scene.box.size
        return SteeredWorld(
            moves=tables.moves,
            shots=tables.shots,
            walls=walls,
            limits=self.limits,
            exit_lines=tables.exit_lines,
            objects=objects,
            relations=tables.relation_ranges,
            half_size=(width / 2, height / 2),
            meter_per_tick=self.meter.per_tick,
            meter_per_shot=self.meter.per_shot,
            step_error=step_error,
        )

    @cached_property
    def flying(self) -> Array:
        """The shot in flight, if there is one, as a `SHOT` whose offset is from (0, 0)."""
        if not self.shots:
            return _NO_SHOTS
        shot = self.shots[0]
        return np.array([(shot.middle, shot.velocity, shot.size, 0)], table_types.SHOT)

    @cached_property
    def paths(self) -> Array:
        """(row, tick) of `PATH`: the likeliest path of each object."""
        player, wrap = self.scene.box.middle, self.tables.domain.wrap
        paths = forecast_paths(self.tracks, self.tables.motions, player, wrap, TICKS)
        for row, (routes, _) in self.routes.items():
            paths[row] = routes[0]
        return paths

    @cached_property
    def routes(self) -> dict[int, tuple[Array, Array]]:
        """By row, the `maze_routes` of each object that is going along a corridor."""
        if not any(any(motion.pace) for motion in self.tables.book.motions):
            return {}
        tracks, walls = self.tracks, self.tables.walls_in(self.scene.terrain)
        paces = self.tables.motions["pace"][tracks["cls"]]
        going = paces.any(axis=1) & tracks["velocity"].any(axis=1)
        return {
            row: maze_routes(tracks[row], paces[row], walls, TICKS)
            for row in np.flatnonzero(going).tolist()
            if in_corridor(walls, *tracks[row]["middle"].tolist())
        }

    def branches(self, rows: Array) -> tuple[Array, Array, Array]:
        """Every path that the objects in `rows` may take: its row, itself, and its chances."""
        branching = [row for row in rows.tolist() if row in self.routes]
        if not branching:
            return rows, self.paths.take(rows, axis=0), np.ones((len(rows), TICKS + 1))
        single = rows[[row not in self.routes for row in rows.tolist()]]
        paths, chances = zip(*(self.routes[row] for row in branching))
        return (
            np.concatenate([np.repeat(branching, [len(each) for each in paths]), single]),
            np.concatenate([*paths, self.paths.take(single, axis=0)]),
            np.concatenate([*chances, np.ones((len(single), TICKS + 1))]),
        )

    @cached_property
    def effects(self) -> Array:
        """(TOUCH or HIT, row, geometry) of `EFFECTS`."""
        tables, cases = self.tables, 1 << len(self.tables.relations)
        return contact_effects(
            self.tracks, tables.conditions, tables.effects, tables.novelty, cases
        )

    @cached_property
    def departures(self) -> Array:
        """A `DEPARTURE` for each row."""
        return departures(self.tracks, self.paths, self.tables.conditions)

    @cached_property
    def walls(self) -> Array:
        """The learned walls, and the edges that have stopped the player lately."""
        walls = self.tables.walls_in(self.scene.terrain)
        if self.scene.recent_collisions:
            walls = walls.copy()
            for edge, _ in self.scene.recent_collisions:
                walls[edge] = True
        return walls

    @cached_property
    def limits(self) -> Array:
        """By side, how far the player's middle can go."""
        body, limits = self.tables.book.body, []
        for side, name in enumerate(SIDES):
            axis, sign = axis_of(side), sign_of(side)
            here = self.scene.middle[axis]
            furthest = max(sign * (body.range[side] if body.range else here), sign * here)
            if name not in body.firm and self.tables.speed[axis] > 0:
                furthest += _BEYOND_PIXELS
            limits.append(sign * furthest)
        return np.array(limits, float)

    @cached_property
    def meter(self) -> DeadlyMeter:
        rule, levels = self.tables.meter_rule, self.scene.meters
        law = next((law for law in self.tables.book.meters if rule and law.meter == rule.of), None)
        if rule is None or law is None or rule.of not in levels:
            return DeadlyMeter()
        sign = 1.0 if rule.on == "rises" else -1.0
        return DeadlyMeter(
            room=sign * ((rule.at or 0) - levels[rule.of]),
            per_tick=sign * law.per_tick,
            per_shot=sign * law.per_shot,
            kills=float(rule.kills),
            refill_side=SIDES.index(law.refills) if law.refills else -1,
        )

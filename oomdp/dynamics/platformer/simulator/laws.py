"""A rulebook's laws under gravity, converted to the arrays that the simulator reads."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from oomdp.config.platformer import PlatformerConfig
from oomdp.core.domain import Domain
from oomdp.core.jit import Array, Record, Y
from oomdp.core.relations import MEASURES, BoxRelation
from oomdp.core.state import Terrain
from oomdp.dynamics.paths import motion_table
from oomdp.dynamics.platformer.depths import (
    CARRYING,
    DUCKING,
    FIRING,
    ON_FOOT,
    PRESSING,
    is_relation,
)
from oomdp.dynamics.platformer.directions import ALL_SIDES, HORIZONTAL_SIDES, stick_x, stick_y
from oomdp.dynamics.platformer.lacks import has_basics
from oomdp.dynamics.platformer.simulator.body import (
    NONE,
    SLIP_CASES,
    SUPPORTED,
    UNCONTROLLED,
    position,
)
from oomdp.dynamics.platformer.simulator.contact_table import (
    TABLE_SHAPE,
    TOUCH_EFFECTS,
    ContactTable,
    contact_table,
    over_cases,
)
from oomdp.dynamics.platformer.simulator.geometry import has_footing
from oomdp.dynamics.platformer.simulator.world import (
    ACTION,
    CONVEYOR,
    GUESSED_FLOOR,
    INDEX_RANGE,
    OFF_SCREEN,
    PRIMITIVE,
    PRIMITIVE_KINDS,
    PhysicsWorld,
)
from oomdp.dynamics.platformer.terrain import (
    UNKNOWN_LAYOUT,
    floor_grid,
    nearest_layout,
    signature_letters,
)
from oomdp.dynamics.platformer.tracked import has_exact_law
from oomdp.dynamics.relations import holding_in, named_in, range_table
from oomdp.dynamics.rulebook import Cycle, Gravity, Primitive, Rule, Rulebook, Tested, Trail
from oomdp.dynamics.rulebook.platformer import MODES
from oomdp.dynamics.screen import CELL_PIXELS, CELLS, SIDES, opposite

ObjectKind = tuple[str, str]
"""A class and a form, such as ("crocodile", "open"). Each kind has its own rules."""

NO_SLIPS = 0, 0, 1, 0, 0
NO_LIMITS = OFF_SCREEN, -OFF_SCREEN, OFF_SCREEN, -OFF_SCREEN
_SEEN_FLOOR_PIXELS = 8  # A floor that holds the player, and has no law, is taken to reach this far.
_LEVEL_PIXELS = 8  # Floors that are no further apart than this are one level.


class ObjectPaths(NamedTuple):
    """The objects of a world: their `kinds`, and the fields of `PhysicsWorld` with these names."""

    kinds: list[ObjectKind]
    paths: Array
    presence: Array
    moving: Array
    path_errors: Array


class LayoutMatch(NamedTuple):
    """The `layout` nearest to some terrain, the cells in which they differ, and its `floors`."""

    layout: int
    differing_cells: float
    floors: Array


class _LayoutLaws(NamedTuple):
    """The fields of `PhysicsWorld` that depend only on the layout."""

    conveyors: Array
    walls: Array
    primitives: Array
    primitive_ranges: Array


class Laws:
    """One rulebook, prepared for the simulator. Nothing in it changes but its caches.

    Attributes:
        book: The rulebook, without the mechanisms that are switched off. It has no map, since
            that changes more often than the laws do.
        actions: An `ACTION` for each of the domain's.
        motions: A `MOTION` for each of its classes.
        idle_action: The action that presses least.
        redundant_actions: Whether each action does on a floor just what a simpler one does.
        has_basics: Whether some floor is known, and what every action does on one.
        levels: The heights of the main floors, with that on which play begins first.
        exit_sides: The sides by which the player can leave the screen.
        deadly_classes: The classes whose touch can kill.
        relations: By class, those that its rules name, for the classes that have any.
        door_classes: The classes that block the player for want of an item.
    """

    def __init__(self, book: Rulebook, domain: Domain, config: PlatformerConfig) -> None:
        assert book.gravity
        self.book = replace(book, map=None, cycles=book.cycles if config.cycles else ())
        self.domain, self.config, self.gravity = domain, config, book.gravity
        self.class_ids = {cls: index for index, cls in enumerate(domain.classes)}
        self.actions = _action_table(book, book.gravity, domain)
        self.motions = motion_table(book.motions, domain.classes)
        ticks = self.actions["ticks"].tolist()
        self.idle_action = min(range(len(ticks)), key=lambda a: (len(domain.pressed(a)), ticks[a]))
        self.redundant_actions = _redundant_actions(book, domain, self.actions)
        self.has_basics = has_basics(book, domain)
        self.levels = _levels(book)
        left_by = {SIDES.index(side) for side in book.gravity.exits}
        self.exit_sides = [side for side in ALL_SIDES if left_by & {side, opposite(side)}]
        self.deadly_classes = frozenset(r.of for r in book.rules if r.kills and not r.drops)
        self.door_classes = frozenset(
            rule.of
            for rule in book.rules
            if rule.blocks and any(term.startswith(f"not {CARRYING}") for term in rule.when)
        )
        self.relations = _named_relations(book, domain)
        self._relation_ranges = _relation_ranges(self.relations, domain)
        slips = book.gravity.slips if config.slips else ()
        self._slips = np.array([*slips, *[NO_SLIPS] * SLIP_CASES][:SLIP_CASES], float)
        self._limits = np.array(book.body.range or NO_LIMITS, float)
        self._exits = np.array([side in self.exit_sides for side in ALL_SIDES])
        self._signatures = [signature_letters(layout.look) for layout in book.layouts]
        # The rest are caches.
        self._last_match: tuple[Terrain | None, LayoutMatch] | None = None
        self._layout_laws: dict[int, _LayoutLaws] = {}
        self._contact_tables: dict[tuple[ObjectKind, frozenset[str]], ContactTable] = {}
        self._table_indices: dict[tuple[ObjectKind, frozenset[str]], int] = {}
        self._table_count = 0
        self._stacked_tables = np.zeros((0, *TABLE_SHAPE), TOUCH_EFFECTS)

    def cycles(self, layout: int) -> dict[str, Cycle]:
        """Return the cycle of each class that has one in a layout."""
        return {cycle.cls: cycle for cycle in self.book.cycles if cycle.layout == layout}

    def aperiodic_classes(self, layout: int) -> tuple[str, ...]:
        """Return the classes that have been watched in a layout, and have shown no cycle."""
        return self.book.layouts[layout].steady if 0 <= layout < len(self.book.layouts) else ()

    def wandering_classes(self, layout: int) -> list[str]:
        """Return the classes that move in a layout with no cycle, and may have trails there."""
        if not self.config.trails:
            return []
        aperiodic = self.aperiodic_classes(layout)
        inexact = (law.cls for law in self.book.motions if not has_exact_law(law))
        return [cls for cls in inexact if cls in aperiodic]

    def trails(self, layout: int) -> dict[str, Trail]:
        """Return the trail of each class that is forecast by one in a layout."""
        trails = self.book.trails if self.config.trails else ()
        return {trail.cls: trail for trail in trails if trail.layout == layout}

    def match_layout(self, terrain: Terrain | None) -> LayoutMatch:
        """Find the known layout that is most like some terrain."""
        if self._last_match is None or self._last_match[0] is not terrain:
            layout, differing_cells = nearest_layout(terrain, self._signatures)
            floors = floor_grid(terrain, self.book.floors, layout)
            self._last_match = terrain, LayoutMatch(layout, differing_cells, floors)
        return self._last_match[1]

    def contact_table(self, kind: ObjectKind, carried: frozenset[str]) -> ContactTable:
        """Return the effects of touching a kind of object, for a player with these items."""
        if (kind, carried) not in self._contact_tables:
            self._contact_tables[kind, carried] = over_cases(self._case_tables(kind, carried))
        return self._contact_tables[kind, carried]

    def world(
        self,
        objects: ObjectPaths,
        terrain: Terrain | None,
        carried: frozenset[str],
        player_size: tuple[float, float],
    ) -> PhysicsWorld:
        """Join the laws to some objects and terrain. The world has no pursuer."""
        match, gravity = self.match_layout(terrain), self.gravity
        if match.layout not in self._layout_laws:
            self._layout_laws[match.layout] = self._convert_layout(match.layout)
        local = self._layout_laws[match.layout]
        table_of = np.array([self._table_index(kind, carried) for kind in objects.kinds], np.int64)
        width, height = player_size
        return PhysicsWorld(
            paths=objects.paths,
            presence=objects.presence,
            classes=np.array([self.class_ids[cls] for cls, _ in objects.kinds], np.int64),
            moving=objects.moving,
            path_errors=objects.path_errors,
            table_of=table_of,
            relations=self._relation_ranges,
            tables=self._stacked_tables,
            floors=match.floors,
            conveyors=local.conveyors,
            walls=local.walls,
            primitives=local.primitives,
            primitive_ranges=local.primitive_ranges,
            actions=self.actions,
            slips=self._slips,
            limits=self._limits,
            exits=self._exits,
            player_width=float(width),
            player_height=float(height),
            fall_speed=float(gravity.falls),
            safe_drop=float(gravity.safe),
            deadly_drop=float(max(gravity.deadly or 2 * OFF_SCREEN, gravity.safe + 1)),
            lag=float(gravity.lag),
            actions_run_on=gravity.runs_on,
            has_terrain=terrain is not None,
            pursuer=NONE,
            pursuer_speed=0.0,
        )

    def _case_tables(self, kind: ObjectKind, carried: frozenset[str]) -> list[ContactTable]:
        """Return a table for each case of the relations that a kind's rules name."""
        cls, form = kind
        rules = tuple(rule for rule in self.book.rules if rule.of == cls and rule.on == "touch")
        tested = tuple(entry for entry in self.book.tested if entry.of == cls)
        relations = self.relations.get(cls, ())
        cases = (holding_in(case, relations) for case in range(1 << len(relations)))
        return [contact_table(rules, tested, form, carried, holding) for holding in cases]

    def _table_index(self, kind: ObjectKind, carried: frozenset[str]) -> int:
        """Return where a kind's tables begin in the stack that all these laws' worlds share."""
        if (kind, carried) not in self._table_indices:
            tables = self._case_tables(kind, carried)
            first = self._table_indices[kind, carried] = self._table_count
            self._table_count += len(tables)
            if self._table_count > len(self._stacked_tables):
                grown = np.zeros((2 * self._table_count + 6, *TABLE_SHAPE), TOUCH_EFFECTS)
                grown[:first] = self._stacked_tables[:first]
                self._stacked_tables = grown
            for index, table in enumerate(tables, first):
                self._stacked_tables[index] = table.cells
        return self._table_indices[kind, carried]

    def _convert_layout(self, layout: int) -> _LayoutLaws:
        book = self.book
        conveyors = [
            (floor.y, *(floor.span or (0, CELLS * CELL_PIXELS)), floor.drift)
            for floor in book.floors
            if floor.drift and floor.layout in (None, layout)
        ]
        walls = np.zeros((len(HORIZONTAL_SIDES), CELLS, CELLS), np.bool_)
        if layout != UNKNOWN_LAYOUT:
            for side, column, row in book.layouts[layout].walls:
                walls[side, min(column, CELLS - 1), min(row, CELLS - 1)] = True
        primitives = [each for each in book.primitives if each.layout in (None, layout)]
        return _LayoutLaws(np.array(conveyors, CONVEYOR), walls, *self._index(primitives))

    def _index(self, primitives: Sequence[Primitive]) -> tuple[Array, Array]:
        """Return primitives as records in the order of action and mode, and the range of each."""
        actions = self.domain.actions
        groups: dict[tuple[str, str], list[bytes]] = {
            (action, mode): [] for action in actions for mode in MODES
        }
        for primitive in primitives:
            anchor = self.class_ids.get(primitive.of or "", NONE)
            groups[primitive.action, primitive.mode].append(_packed(primitive, anchor))
        sizes = np.reshape([len(group) for group in groups.values()], (len(actions), len(MODES)))
        ranges = np.zeros(sizes.shape, INDEX_RANGE)
        ranges["stop"] = sizes.cumsum().reshape(sizes.shape)
        ranges["start"] = ranges["stop"] - sizes
        packed = bytearray().join(record for group in groups.values() for record in group)
        return np.frombuffer(packed, PRIMITIVE), ranges


def with_floor_under(world: PhysicsWorld, body: Record) -> PhysicsWorld:
    """Return `world`, with a guessed floor under a standing player whom nothing known holds up."""
    x, y = position(body)
    column, row = round(x), round(y)
    on_screen = 0 <= row < len(world.floors)
    if body["mode"] != SUPPORTED or not on_screen or has_footing(world, 0, x, y):
        return world
    floors = world.floors.copy()
    floors[row, max(column - _SEEN_FLOOR_PIXELS, 0) : column + _SEEN_FLOOR_PIXELS] = GUESSED_FLOOR
    return world._replace(floors=floors)


def transfer_body(body: Record, old: PhysicsWorld, new: PhysicsWorld) -> Record:
    """Return `body` for a world with other primitives. It goes on by the most similar one."""
    if old.primitives is new.primitives or body["primitive"] == NONE:
        return body
    body, current = body.copy(), old.primitives[body["primitive"]]
    alike = np.flatnonzero(new.primitives["kind"] == current["kind"])
    if len(alike):
        differences = np.abs(new.primitives["steps"][alike] - current["steps"]).sum(axis=(1, 2))
        body["primitive"] = alike[differences.argmin()]
    else:
        body["primitive"], body["mode"] = NONE, UNCONTROLLED
    return body


def _named_relations(book: Rulebook, domain: Domain) -> dict[str, tuple[BoxRelation, ...]]:
    entries: list[Rule | Tested] = [*book.rules, *book.tested]
    naming = [entry for entry in entries if any(map(is_relation, entry.when))]
    classes = {entry.of for entry in naming}
    return {cls: named_in((e for e in naming if e.of == cls), domain) for cls in classes}


def _relation_ranges(relations: dict[str, tuple[BoxRelation, ...]], domain: Domain) -> Array:
    most = max(map(len, relations.values()), default=0)
    ranges = np.full((len(domain.classes), most, len(MEASURES), 2), np.nan)
    for index, cls in enumerate(domain.classes):
        if cls in relations:
            ranges[index, : len(relations[cls])] = range_table(relations[cls])
    return ranges


def _action_table(book: Rulebook, gravity: Gravity, domain: Domain) -> Array:
    buttons = [domain.pressed(action) for action in range(len(domain.actions))]
    actions = np.zeros(len(buttons), ACTION)
    actions["ticks"] = [book.body.ticks.get(name, 1) for name in domain.actions]
    actions["posture"] = [_posture(pressed) for pressed in buttons]
    actions["air_steering"] = [gravity.steers * stick_x(pressed) for pressed in buttons]
    actions["stick_y"] = [stick_y(pressed) for pressed in buttons]
    actions["only_vertical"] = [pressed in ({"up"}, {"down"}) for pressed in buttons]
    return actions


def _posture(pressed: frozenset[str]) -> int:
    if "fire" in pressed:
        return FIRING
    return DUCKING if "down" in pressed else ON_FOOT


def _redundant_actions(book: Rulebook, domain: Domain, actions: Array) -> Array:
    """Of the actions that do the same on a floor, mark all but the one that presses least."""
    default_steps = {p.action: p.steps for p in book.primitives if p.where is None}
    special = {
        p.action
        for p in book.primitives
        if (p.where and p.mode == "supported" and p.steps) or p.reward
    }
    postures_matter = any(PRESSING in term for rule in book.rules for term in rule.when)
    alike: dict[object, list[int]] = {}
    for action, (name, posture) in enumerate(zip(domain.actions, actions["posture"].tolist())):
        if name in default_steps and name not in special:
            behaviour = default_steps[name], posture if postures_matter else ON_FOOT
            alike.setdefault(behaviour, []).append(action)
    redundant = np.zeros(len(actions), np.bool_)
    for group in alike.values():
        group.remove(min(group, key=lambda action: len(domain.pressed(action))))
        redundant[group] = True
    return redundant


def _levels(book: Rulebook) -> list[int]:
    levels = [book.map.level] if book.map and book.map.level else []
    for floor in sorted(book.floors, key=lambda floor: -floor.count):
        if floor.holds and all(abs(floor.y - level) > _LEVEL_PIXELS for level in levels):
            levels.append(floor.y)
    return levels


@lru_cache(1 << 14)
def _packed(primitive: Primitive, anchor: int) -> bytes:
    """Return the bytes of a `PRIMITIVE`. A refit changes few, and bytes are quick to join."""
    record, length = np.zeros(1, PRIMITIVE)[0], len(primitive.steps)
    flight_ticks = min(primitive.lands or length, length)
    record["kind"] = PRIMITIVE_KINDS.index(primitive.kind)
    record["anchor"] = anchor
    record["everywhere"] = primitive.where is None
    if primitive.where:
        record["left"], record["right"], record["top"], record["bottom"] = primitive.where
    if primitive.to is not None:
        record["snaps"], record["snap_x"] = True, primitive.to
    record["steps"][:length] = np.reshape(primitive.steps, (-1, 2))
    record["stays_put"] = not record["steps"].any()
    record["length"] = length
    record["flight_ticks"] = flight_ticks
    record["net_drop"] = record["steps"][:flight_ticks, Y].sum()
    record["kills"], record["reward"] = primitive.kills, primitive.reward
    return bytes(record.tobytes())

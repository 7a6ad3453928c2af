"""A steered rulebook as arrays, for compiled code."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from oomdp.core.domain import Domain
from oomdp.core.jit import PAIR, Array, X, Y, record_type
from oomdp.core.relations import BoxRelation
from oomdp.core.state import Terrain
from oomdp.dynamics.paths import motion_table
from oomdp.dynamics.relations import named_in, range_table
from oomdp.dynamics.rulebook import Rule, Rulebook
from oomdp.dynamics.rulebook.common import CONTACTS, KNOWN_AFTER_CONTACTS, UNTRIED
from oomdp.dynamics.rulebook.steered import FACINGS
from oomdp.dynamics.scene import class_indices
from oomdp.dynamics.screen import (
    AXES,
    CELL_PIXELS,
    CELLS,
    SIDES,
    Point,
    axis_of,
    opposite,
    sign_of,
)
from oomdp.dynamics.steered.kinematics import directions
from oomdp.dynamics.steered.solids import terrain_walls
from oomdp.dynamics.steered.terms import condition_of

MOVE = record_type(push=PAIR, keep=PAIR, lag=PAIR, glide=PAIR, shot=(np.int64, 2))
"""A `MoveLaw` as an element of an array."""
SHOT = record_type(offset=PAIR, velocity=PAIR, size=PAIR, delay=np.int64)
"""The numbers of a rulebook's `Shot`."""
_EFFECT_NAMES = "kills", "reward", "vanishes", "stops", "rebounds", "stuns", "later"
EFFECTS = record_type(**dict.fromkeys(_EFFECT_NAMES, float))
"""The effects of a rulebook's `Rule`."""
CONDITION = record_type(
    trigger=np.int64, cls=np.int64, bits=np.int64, mask=np.int64, side=np.int64, at=float
)
"""When a `Rule` applies. `bits` and `mask` are its `Condition`."""

TOUCH, HIT, LEAVES = range(3)
_TRIGGERS = "touch", "shot", "leaves"
# In a condition, the class that stands for all the untried ones.
ANY_UNTRIED = -1


class MoveLaw(NamedTuple):
    """What one action does in a tick: its `Move` along each axis, and more.

    `glide` is the step that it leaves a gliding player going on with. `shot` has the index of the
    shot that it fires when facing left and when facing right, or -1.
    """

    push: Point = 0.0, 0.0
    keep: Point = 0.0, 0.0
    lag: Point = 0.0, 0.0
    glide: Point = 0.0, 0.0
    shot: tuple[int, int] = -1, -1

    @property
    def drive(self) -> Point:
        """All that one tick's press adds, now and a tick later."""
        return self.push[X] + self.lag[X], self.push[Y] + self.lag[Y]


class Tables:
    """One rulebook's arrays. A *move* is a group of actions that do the same.

    Attributes:
        move_laws: By move, with the one that does least first. `moves` has the same as `MOVE`s.
        move_of: By action, its move. `actions` has each move's actions.
        speed: The player's greatest along each axis, in pixels a tick.
        listed: The rules of contacts and exits. `conditions` and `effects` have a row for each.
        relations: Those that the rules name. `relation_ranges` is their `range_table`.
        novelty: (TOUCH or HIT, class): 1 for a contact never tried, falling to 0 once it is known.
        rebounding: The classes that turn back from the player.
        exits: By side, the rule for the player's leaving that way, and `exit_lines` its `at`.
        meter_rule: The rule of the meter that has killed most often, if any has.
        knows_a_reward: Whether any contact, exit or place gains or loses points.

    These are (side, column, row), for the ways out of each cell:
        walls: Whether it is shut.
        ways: Whether the player has gone through it.
        untried: In a maze, whether it is out of a known cell, and is only taken to be shut.
        place_rewards: Its mean reward, and `place_kills` its chance of death.
    """

    def __init__(self, book: Rulebook, domain: Domain) -> None:
        self.book, self.domain = book, domain
        self.class_ids = class_indices(domain.classes)
        self.motions = motion_table(book.motions, domain.classes)
        self.shots = np.array([(s.offset, s.velocity, s.size, s.delay) for s in book.shots], SHOT)
        self.meter_rule = _deadliest_meter_rule(book.rules)
        self._set_moves()
        self._set_rules()
        self._set_walls()
        self._set_places()
        self.knows_a_reward = self.effects["reward"].any() or self.place_rewards.any()
        self._walls_in_terrain: tuple[Terrain | None, Array] = None, self.walls

    def law_of(self, action: int) -> MoveLaw:
        return self.move_laws[self.move_of[action]]

    def walls_in(self, terrain: Terrain | None) -> Array:
        """`walls`, with those that the solid colours of `terrain` make."""
        if terrain is None or not self.book.solids:
            return self.walls
        if terrain is not self._walls_in_terrain[0]:
            self._walls_in_terrain = terrain, self.walls | terrain_walls(terrain, self.book.solids)
        return self._walls_in_terrain[1]

    def _set_moves(self) -> None:
        # What a diagonal does to a four-way player cannot be foreseen, so it is never preferred.
        unused = [self.book.body.four_way and len(ways) == 2 for ways in directions(self.domain)]
        laws = [
            MoveLaw() if is_unused else _move_law(self.book, action)
            for action, is_unused in zip(self.domain.actions, unused)
        ]
        self.move_laws = sorted(set(laws), key=lambda m: (max(m.shot), sum(map(abs, m.push)), m))
        self.moves = np.array(self.move_laws, MOVE)
        self.move_of = [self.move_laws.index(law) for law in laws]
        self.actions = []
        for move_law in self.move_laws:
            alike = [action for action, law in enumerate(laws) if law == move_law]
            self.actions.append([action for action in alike if not unused[action]] or alike)
        keep = np.clip(self.moves["keep"], -0.5, 0.5)
        top_speeds = (self.moves["push"] + self.moves["lag"]) / (1 - keep)
        self.speed: list[float] = np.abs(top_speeds).max(axis=0).tolist()

    def _set_rules(self) -> None:
        book, ids = self.book, {**self.class_ids, UNTRIED: ANY_UNTRIED}
        self.listed = [r for r in book.rules if r.on in _TRIGGERS and r.of in ids and not r.depth]
        self.relations = named_in(self.listed, self.domain)
        self.relation_ranges = range_table(self.relations)
        conditions = [_condition(rule, ids[rule.of], self.relations) for rule in self.listed]
        self.conditions = np.array(conditions, CONDITION)
        effects = [tuple(getattr(rule, name) for name in _EFFECT_NAMES) for rule in self.listed]
        self.effects = np.array(effects, EFFECTS)
        tried = [[book.tried.get(on, {}).get(c, 0) for c in self.domain.classes] for on in CONTACTS]
        # A touch may do something else with each relation and without it, so it takes more tries.
        kinds = np.array([[1 + 2 * len(self.domain.relations)], [1]])
        self.novelty = 1 - np.minimum(np.array(tried) / (KNOWN_AFTER_CONTACTS * kinds), 1)
        # A shot that the player carries turns with it, which a few contacts may take for a rebound.
        fired = {shot.cls: shot.count for shot in book.shots}
        rebounds = (r for r in self.listed if r.rebounds and 2 * r.count >= fired.get(r.of, 0))
        self.rebounding = {ids[rule.of] for rule in rebounds} - {ANY_UNTRIED}
        own = [rule for rule in self.listed if rule.of == self.domain.player]
        self.exits = [next((rule for rule in own if rule.side == side), None) for side in SIDES]
        self.exit_lines = np.array([(rule and rule.at) or 0 for rule in self.exits], float)

    def _set_walls(self) -> None:
        self.walls, self.ways = _edges(self.book.walls), _edges(self.book.ways)
        self.untried = np.zeros_like(self.walls)
        if self.book.body.maze:
            ways_back = [
                np.roll(self.ways[opposite(side)], -sign_of(side), axis_of(side))
                for side in range(len(SIDES))
            ]
            opened = self.ways | (np.stack(ways_back) & ~self.walls)
            self.untried = ~opened & ~self.walls & opened.any(axis=0)
            self.walls = ~opened

    def _set_places(self) -> None:
        self.places = {
            (SIDES.index(place.side), place.x // CELL_PIXELS, place.y // CELL_PIXELS): place
            for place in self.book.places
        }
        self.place_rewards, self.place_kills = np.zeros((2, len(SIDES), CELLS, CELLS))
        for edge, place in self.places.items():
            self.place_rewards[edge], self.place_kills[edge] = place.reward, place.kills


def _move_law(book: Rulebook, action: str) -> MoveLaw:
    push, keep, lag, glide = ([0.0, 0.0] for _ in range(4))
    for move in book.moves:
        if action in move.actions:
            axis = AXES.index(move.axis)
            push[axis], keep[axis], lag[axis] = move.push, move.keep, move.lag
            if book.body.glides:
                glide[axis] = (move.push + move.lag) / (1 - min(move.keep, 0.5))
    fires = [-1, -1]
    for index, shot in enumerate(book.shots):
        for facing, name in enumerate(FACINGS):
            if action in shot.actions and shot.facing in (None, name):
                fires[facing] = index
    return MoveLaw._make(tuple(field) for field in (push, keep, lag, glide, fires))


def _condition(rule: Rule, cls: int, relations: Sequence[BoxRelation]) -> tuple[float, ...]:
    side = SIDES.index(rule.side) if rule.side else 0
    return _TRIGGERS.index(rule.on), cls, *condition_of(rule.when, relations), side, rule.at or 0


def _deadliest_meter_rule(rules: Sequence[Rule]) -> Rule | None:
    firsts: dict[tuple[object, ...], Rule] = {}
    for rule in rules:
        if rule.on in ("rises", "falls"):
            firsts.setdefault((rule.on, rule.of, rule.at), rule)
    deadly = (rule for rule in firsts.values() if rule.kills)
    return max(deadly, key=lambda rule: rule.kills * rule.count, default=None)


def _edges(rows: Sequence[str]) -> Array:
    """(side, column, row), from a rulebook's `walls` or `ways`."""
    digits = np.zeros((CELLS, CELLS), np.uint8)
    for y, row in enumerate(rows):
        digits[: len(row), y] = [int(digit.replace(".", "0"), 16) for digit in row]
    return np.stack([digits >> side & 1 for side in range(len(SIDES))]).astype(np.bool_)

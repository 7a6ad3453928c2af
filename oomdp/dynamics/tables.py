"""A rulebook as arrays, for the compiled simulator."""

from collections.abc import Sequence

import numpy as np

from oomdp.core.domain import Domain
from oomdp.core.jit import Array
from oomdp.core.state import Terrain
from oomdp.dynamics.body import directions
from oomdp.dynamics.rulebook import (
    AXES,
    CELL_PIXELS,
    CELLS,
    CONTACTS,
    KNOWN_AFTER_CONTACTS,
    SIDES,
    UNTRIED,
    Motion,
    Rule,
    Rulebook,
)
from oomdp.dynamics.solids import terrain_walls
from oomdp.dynamics.terms import condition_of

# Columns of `moves`. Each of the first four is for x, and the next for y.
# GLIDE is the step that the move leaves him going on with.
PUSH, KEEP, LAG, GLIDE, FIRES = 0, 2, 4, 6, 8
# Columns of `motions`. BOUNCE has one for each side, and the others one for each axis.
RETAIN, PURSUE, LAUNCH, SPREAD, BOUNCE = 0, 2, 4, 6, 8
# Columns of `shots`.
OFFSET, VELOCITY, SIZE, DELAY = 0, 2, 4, 6
# Effects. DOUBT is 1 for a class never tried, and 0 for one that is known.
KILLS, REWARD, VANISHES, STOPS, REBOUNDS, STUNS, LATER, DOUBT = range(8)
EFFECTS = 8
# Columns of `rules`, after the effects.
TRIGGER, CLASS, BITS, MASK, SIDE, AT = range(EFFECTS, EFFECTS + 6)
TOUCH, HIT, LEAVES = range(3)
_TRIGGERS = "touch", "shot", "leaves"
NO_BOUNCE = 1e6


class Tables:
    """`moves` has a row for each set of `actions` that do the same, and `move_of` an action's row.

    Its FIRES columns have the row of `shots` that it sends when facing left and right, or -1.
    `idle` is the move that does least. `speed` is the player's greatest on each axis.
    `walls`, `ways`, `pays` and `kills` are (side, column, row), as are the `untried` ways out of
    a maze's known cells. `borders` has, by side, the place that the player leaves by passing, and
    the reward and chance of death that follow.
    """

    def __init__(self, book: Rulebook, domain: Domain) -> None:
        self.book, self.domain = book, domain
        self.class_ids = {cls: i for i, cls in enumerate(domain.classes)}
        rows = [_move_row(book, action) for action in domain.actions]
        aslant = [book.body.four_way and len(ways) == 2 for ways in directions(domain)]
        rows = [_move_row(book, "") if odd else row for row, odd in zip(rows, aslant)]
        distinct = sorted(
            set(rows), key=lambda row: (max(row[FIRES:]), sum(map(abs, row[:2])), row)
        )
        self.moves = np.array(distinct)
        self.move_of = [distinct.index(row) for row in rows]
        self.actions = [[a for a, row in enumerate(rows) if row == move] for move in distinct]
        self.actions = [[a for a in each if not aslant[a]] or each for each in self.actions]
        self.idle = 0
        keep = np.clip(self.moves[:, KEEP : KEEP + 2], -0.5, 0.5)
        drive = self.moves[:, PUSH : PUSH + 2] + self.moves[:, LAG : LAG + 2]
        self.speed: Array = np.abs(drive / (1 - keep)).max(axis=0)
        self.shots = _array([(*s.offset, *s.velocity, *s.size, s.delay) for s in book.shots], 7)
        motions = {motion.cls: motion for motion in book.motions}
        self.motions = np.array([_motion_row(motions.get(cls, _UNSEEN)) for cls in domain.classes])
        self.paces = np.array([motions.get(cls, _UNSEEN).pace for cls in domain.classes], float)
        ids = {**self.class_ids, UNTRIED: -1}
        self.listed = [r for r in book.rules if r.on in _TRIGGERS and r.of in ids and not r.depth]
        self.rules = _array([_rule_row(rule, ids[rule.of]) for rule in self.listed], AT + 1)
        tried = [[book.tried.get(on, {}).get(c, 0) for c in domain.classes] for on in CONTACTS]
        self.doubts = 1 - np.minimum(np.array(tried) / KNOWN_AFTER_CONTACTS, 1)
        self.walls, self.ways = _cells(book.walls), _cells(book.ways)
        self.untried = np.zeros_like(self.walls)
        if book.body.maze:
            back = [
                np.roll(self.ways[side ^ 1], (-1) ** (side + 1), side // 2) for side in range(4)
            ]
            opened = self.ways | (np.stack(back) & ~self.walls)
            self.untried = ~opened & ~self.walls & opened.any(axis=0)
            self.walls = ~opened
        self.pays, self.kills = np.zeros((2, len(SIDES), CELLS, CELLS))
        self.places = {
            (SIDES.index(p.side), p.x // CELL_PIXELS, p.y // CELL_PIXELS): p for p in book.places
        }
        for edge, place in self.places.items():
            self.pays[edge], self.kills[edge] = place.reward, place.kills
        # A shot that he carries turns when he does, which a few contacts may take for a rebound.
        sent = {shot.cls: shot.count for shot in book.shots}
        rebounds = (r for r in self.listed if r.rebounds and 2 * r.count >= sent.get(r.of, 0))
        self.rebounding = {ids[r.of] for r in rebounds} - {-1}
        self.borders = np.zeros((len(SIDES), 3))
        self.exits = {r.side: r for r in self.listed[::-1] if r.side and r.of == domain.player}
        for side, rule in self.exits.items():
            self.borders[SIDES.index(side)] = rule.at or 0, rule.reward, rule.kills
        levels: dict[tuple[object, ...], Rule] = {}
        for rule in (rule for rule in book.rules if rule.on in ("rises", "falls")):
            levels.setdefault((rule.on, rule.of, rule.at), rule)
        deadly = (rule for rule in levels.values() if rule.kills)
        self.meter_rule = max(deadly, key=lambda rule: rule.kills * rule.count, default=None)
        self._mapped: tuple[Terrain | None, Array] = None, self.walls

    def walls_in(self, terrain: Terrain | None) -> Array:
        """`walls`, and those that the solid colours of `terrain` make."""
        if terrain is None or not self.book.solids:
            return self.walls
        if terrain is not self._mapped[0]:
            self._mapped = terrain, self.walls | terrain_walls(terrain, self.book.solids)
        return self._mapped[1]


def _array(rows: Sequence[Sequence[float]], width: int) -> Array:
    return np.array(rows, float).reshape(-1, width)


def _move_row(book: Rulebook, action: str) -> tuple[float, ...]:
    row = [0.0] * FIRES + [-1.0, -1.0]
    for move in (move for move in book.moves if action in move.actions):
        axis = AXES.index(move.axis)
        row[PUSH + axis], row[KEEP + axis], row[LAG + axis] = move.push, move.keep, move.lag
        row[GLIDE + axis] = book.body.glides * (move.push + move.lag) / (1 - min(move.keep, 0.5))
    for number, shot in enumerate(book.shots):
        for i, facing in enumerate(("left", "right")):
            if action in shot.actions and shot.facing in (None, facing):
                row[FIRES + i] = number
    return tuple(row)


def _motion_row(motion: Motion) -> list[float]:
    pursuit = [motion.speed * (axis in motion.pursues) for axis in AXES]
    walls = [motion.bounces.get(side, NO_BOUNCE * (-1) ** i) for i, side in enumerate(SIDES)]
    return [*motion.keep, *pursuit, *motion.launch, *motion.spread, *walls]


def _rule_row(r: Rule, cls: int) -> list[float]:
    effects = r.kills, r.reward, r.vanishes, r.stops, r.rebounds, r.stuns, r.later, 0
    side = SIDES.index(r.side) if r.side else 0
    return [*effects, _TRIGGERS.index(r.on), cls, *condition_of(r.when), side, r.at or 0]


def _cells(rows: Sequence[str]) -> Array:
    digits = np.zeros((CELLS, CELLS), np.uint8)
    for y, row in enumerate(rows):
        digits[: len(row), y] = [int(digit.replace(".", "0"), 16) for digit in row]
    return np.stack([digits >> side & 1 for side in range(len(SIDES))]).astype(np.bool_)


_UNSEEN = Motion(cls=UNTRIED, spread=(1, 1))

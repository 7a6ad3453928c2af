"""The search's objective: the value of what the simulator reports, compiled.

The search's caution is here, in `utilities.py`, and in the margins that `problem.py` sets.
"""

from typing import NamedTuple

import numpy as np

from oomdp.core.jit import Array, Record, X, Y, inlined, no_refcounts, record_type
from oomdp.dynamics.screen import BOTTOM, LEFT, RIGHT, SIDES, TOP, Point, cell
from oomdp.dynamics.steered import simulator
from oomdp.dynamics.steered.simulator import (
    MAX_SET_ROWS,
    PLAYER,
    Buffers,
    SteeredWorld,
    TickReport,
)
from oomdp.dynamics.steered.terms import GRAZE, geometry
from oomdp_agents.beam.utilities import SURVIVABLE, Utilities

NODE = record_type(
    player=PLAYER,
    value=float,
    survival=float,
    score=float,
    counted=np.int64,
    was_paid=np.bool_,
    parent=np.int64,
    move=np.int64,
)
"""The end of a plan.

`value` is its expected discounted return so far, and `survival` its chance of no death by a
contact or a meter. Deadly places and exits only lower `value`. `score`
adds an estimate of what lies beyond, and ranks it. `counted` is the set of objects whose contact
it has had the value of, and `was_paid` says the same of a place. It is `move` after `parent`.
"""
MAX_OBJECTS = MAX_SET_ROWS

# A place of at least this value pays a plan once, and is the prize that the value field promised.
_PRIZE_PLACE = 0.5
# The cost of each pixel moved. It grows with the tick, so that the player is in place early.
_EFFORT = 1e-5
# Where the value field is under this, nothing draws the player, and two small costs break ties:
_AIMLESS = 0.02
# one for each pixel from the middle of its range,
_OFF_MIDDLE = 4e-4
# and one for each pixel of spread, so that of two plans to a place the earlier is kept.
_UNSETTLED = 1e-2
# The usual error of a contact's offset.
_AIM_ERROR = 0.08
# The share of a gain that is lost by meeting it at the player's very end, or by a pixel of spread.
_CARELESS_SHARE = 0.03
# A gain is counted, once, from this chance of an overlap.
_WORTH_A_TRY = 0.2
# Any other contact that the player survives is counted, once, from this chance.
_LIKELY = 0.6
# The time that a stun wastes is valued at no less than this.
_LEAST_STUN_VALUE = 0.1


class Objective(NamedTuple):
    """All that a plan's value depends on. The unit is the game's smallest usual reward.

    Attributes:
        edge_values: (side, column, row): the value of leaving a cell by a side.
        exit_values: By side, the value of passing the world's exit line.
        field: (column, row): the value of ending a plan there.
        meter_kills: The chance of death when the deadly meter has run out.
        discounts: By tick.
    """

    utilities: Utilities
    edge_values: Array
    exit_values: Array
    field: Array
    meter_kills: float
    life_cost: float
    discounts: Array


class ShotValue(NamedTuple):
    """A shot's discounted `value`, when the player can fire again, and the objects then counted."""

    value: float
    armed_tick: int
    counted: int


@no_refcounts
def shot_value(
    world: SteeredWorld,
    objective: Objective,
    shot: Record,
    origin: Point,
    start: int,
    counted: int,
    hits: Array,
) -> ShotValue:
    """Of a shot that is fired from `origin`, and shows at the tick `start`."""
    count, armed_tick = simulator.fly(world.objects, shot, origin, start, counted, hits)
    value = 0.0
    for i in range(count):
        row, chance = hits[i].row, hits[i].chance
        value += chance * objective.utilities.hit[row] * objective.discounts[hits[i].tick]
        if chance > _LIKELY and objective.utilities.hit[row] > 0:
            counted |= 1 << row
    return ShotValue(value, armed_tick, counted)


@no_refcounts
def extend(
    world: SteeredWorld, objective: Objective, node: Record, start: int, ticks: int, out: Buffers
) -> None:
    """Advance `node` by holding its move for so many ticks from `start`, and score it."""
    for tick in range(start + 1, start + ticks + 1):
        report = simulator.step(world, node.player, node.move, tick, node.counted, out)
        reward = _movement_value(objective, node, tick, report, out.edges)
        # A meter that has run out may take a few ticks to kill.
        risk = objective.meter_kills / 4 if node.player.meter_room <= 0 else 0.0
        for i in range(report.contacts):
            found = out.contacts[i]
            on_path = world.objects.chances[found.row, tick]
            risk += (1 - risk) * _harm(objective.utilities.kills, found) * on_path
            reward -= _stun_cost(objective, node, found)
            reward += _take_contact(objective.utilities, node, found, on_path)
        node.value += (
            node.survival * objective.discounts[tick] * (reward - risk * objective.life_cost)
        )
        node.survival *= 1 - risk
    node.score = _score(world, objective, node, start + ticks)


@inlined
def _movement_value(
    objective: Objective, node: Record, tick: int, report: TickReport, edges: Array
) -> float:
    """The value of one tick's step, and of the edges and exits that it passed."""
    step = node.player.body.step
    value = -_EFFORT * (abs(step[X]) + abs(step[Y])) * (1 + tick / 4)
    of_edges = 0.0
    for i in range(report.edges):
        of_edges += objective.edge_values[edges[i].side, edges[i].column, edges[i].row]
    if of_edges < _PRIZE_PLACE:
        value += of_edges
    elif not node.was_paid:
        value += of_edges
        node.was_paid = True
    for side in range(len(SIDES)):
        if report.exits >> side & 1:
            value += objective.exit_values[side]
    return float(value)


@inlined
def _harm(table: Array, found: Record) -> float:
    """The expected harm of a contact. A graze is nearly an overlap, so is never quite safe."""
    of_overlap = table[found.row, found.first + geometry(found.offset)]
    of_graze = max(table[found.row, found.first + GRAZE], of_overlap / 3)
    return float(found.overlap * of_overlap + (found.touch - found.overlap) * of_graze)


@inlined
def _stun_cost(objective: Objective, node: Record, found: Record) -> float:
    """What is lost by getting to whatever lies ahead that much later."""
    ahead = max(_field_value(objective, node), _LEAST_STUN_VALUE)
    return float(_harm(objective.utilities.stuns, found) * (1 - objective.discounts[1]) * ahead)


@inlined
def _take_contact(utilities: Utilities, node: Record, found: Record, on_path: float) -> float:
    """The value of a contact, leaving harm aside. If it is likely, the node counts its object."""
    row, offset, overlap, first = found.row, found.offset, found.overlap, found.first
    values, own = utilities.touch, first + geometry(offset)
    before, past = first + geometry(offset - _AIM_ERROR), first + geometry(offset + _AIM_ERROR)
    aimed = (values[row, before] + values[row, past]) / 2
    of_graze = min(values[row, first + GRAZE], values[row, own])
    value = overlap * aimed + (found.touch - overlap) * of_graze / 2
    value *= on_path
    if (
        overlap > (_WORTH_A_TRY if value > 0 else _LIKELY)
        and utilities.kills[row, own] < SURVIVABLE
    ):
        node.counted |= 1 << row
    if value < 0:
        return float(value)
    if overlap <= _WORTH_A_TRY:
        return 0.0
    forfeit = _CARELESS_SHARE * abs(offset) + _CARELESS_SHARE * node.player.spread
    return float(value - value * forfeit)


@inlined
def _field_value(objective: Objective, node: Record) -> float:
    middle = node.player.body.middle
    return float(objective.field[cell(middle[X]), cell(middle[Y])])


@inlined
def _score(world: SteeredWorld, objective: Objective, node: Record, tick: int) -> float:
    beyond = 0.0 if node.was_paid else _field_value(objective, node)
    score = node.value + node.survival * objective.discounts[tick] * beyond
    if beyond < _AIMLESS:
        middle, limits = node.player.body.middle, world.limits
        off_middle = abs(2 * middle[X] - limits[RIGHT] - limits[LEFT])
        off_middle += abs(2 * middle[Y] - limits[BOTTOM] - limits[TOP])
        score -= _OFF_MIDDLE * off_middle + _UNSETTLED * node.player.spread
    return float(score)

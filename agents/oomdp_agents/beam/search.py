"""A beam search over the simulator that keeps the best plan to each part of the screen."""

import numpy as np

from oomdp.core.jit import (
    Array,
    Record,
    X,
    Y,
    compiled,
    copy_record,
    inlined,
    no_refcounts,
    record_type,
)
from oomdp.dynamics.screen import GRID_PIXELS
from oomdp.dynamics.steered import simulator
from oomdp.dynamics.steered.simulator import Buffers, SteeredWorld
from oomdp_agents.beam.objective import NODE, Objective, extend, shot_value

ANY_MOVE = -1
# A shot that is worth less than this is not tried.
_LEAST_SHOT_VALUE = 0.03
# Plans that end in one square of this side are the same. Coarser squares grow by this factor,
_FINE_PIXELS = 2.0
_COARSER = 1.6
# until their best plans fill no more than this share of the beam.
_COARSE_SHARE = 0.7
# Squares are hashed into a table of this size, with so many rows to a column.
_HASH_SLOTS = 1 << 14
_HASH_ROWS = 89

_FLIGHT = record_type(value=float, armed_tick=np.int64, counted=np.int64, is_known=np.bool_)
"""A `ShotValue` that is kept, because all the moves that fire one shot from a node share it."""


@compiled
def beam_search(
    world: SteeredWorld,
    objective: Objective,
    player: Record,
    flying: Array,
    holds: Array,
    width: int,
    first_move: int,
) -> tuple[Array, float, float]:
    """The best plan's move at each depth, its score, and its chance of survival.

    A move at each depth is held for the ticks in `holds`. `flying` has the shot in flight, if there
    is one. The plan starts with `first_move`, unless that is `ANY_MOVE`.
    """
    out = simulator.new_buffers(len(world.objects.paths))
    beams, children = (
        np.zeros((len(holds) + 1, width), NODE),
        np.empty(width * len(world.moves), NODE),
    )
    flights, chosen = np.empty(len(world.shots), _FLIGHT), np.empty(len(children), np.bool_)
    marks, mark = np.zeros(_HASH_SLOTS, np.int64), 0
    root = beams[0, 0]
    copy_record(root.player, player)
    root.survival = 1
    for shot in flying:
        flight = shot_value(world, objective, shot, (0.0, 0.0), 0, 0, out.hits)
        root.player.armed_tick, root.counted = flight.armed_tick, flight.counted
    count, tick = 1, 0
    for depth, hold in enumerate(holds):
        only, made = first_move if depth == 0 else ANY_MOVE, 0
        for parent in range(count):
            node, free = beams[depth, parent], children[made:]
            added = _expand(world, objective, node, only, tick, hold, flights, free, out)
            for i in range(added):
                free[i].parent = parent
            made += added
        tick += hold
        best_first = np.argsort(-children["score"][:made], kind="mergesort")
        mark = _choose_diverse(children, best_first, tick, width, marks, mark, chosen)
        count = 0
        for i in best_first:
            if chosen[i] and count < width:
                copy_record(beams[depth + 1, count], children[i])
                count += 1
    plan, index = np.empty(len(holds), np.int64), 0
    for depth in range(len(holds), 0, -1):
        plan[depth - 1], index = beams[depth, index].move, beams[depth, index].parent
    return plan, beams[-1, 0].score, beams[-1, 0].survival


@inlined
def _expand(
    world: SteeredWorld,
    objective: Objective,
    node: Record,
    only: int,
    tick: int,
    hold: int,
    flights: Array,
    children: Array,
    out: Buffers,
) -> int:
    """Write a child of `node` for each move that is worth trying, and return their number."""
    player, made = node.player, 0
    for flight in flights:
        flight.is_known = False
    for move in range(len(world.moves)):
        if only != ANY_MOVE and move != only:
            continue
        shot, gain = simulator.shot_of(world, player, move), 0.0
        fires = shot >= 0 and player.armed_tick <= tick
        if fires:
            _find_flight(world, objective, node, shot, tick, flights[shot], out.hits)
            gain = flights[shot].value
        # The first move is always tried, so that every node has a child.
        is_needed = move == 0 or move == only
        if shot >= 0 and gain < _LEAST_SHOT_VALUE * objective.discounts[tick] and not is_needed:
            continue
        child = children[made]
        copy_record(child, node)
        child.move = move
        if fires:
            child.value += node.survival * gain
            child.counted = flights[shot].counted
            simulator.spend_shot(world, child.player, flights[shot].armed_tick)
        extend(world, objective, child, tick, hold, out)
        made += 1
    return made


@inlined
def _find_flight(
    world: SteeredWorld,
    objective: Objective,
    node: Record,
    shot: int,
    tick: int,
    flight: Record,
    hits: Array,
) -> None:
    """Fill in `flight` for a shot that is fired from `node`, unless it is known already."""
    if not flight.is_known:
        law, middle = world.shots[shot], node.player.body.middle
        origin, start = (middle[X], middle[Y]), tick + 1 + law.delay
        found = shot_value(world, objective, law, origin, start, node.counted, hits)
        flight.value, flight.armed_tick, flight.counted = found
        flight.is_known = True


@no_refcounts
def _choose_diverse(
    nodes: Array, best_first: Array, tick: int, width: int, marks: Array, mark: int, chosen: Array
) -> int:
    """Set `chosen` for the best node in each of some coarse squares, and then in fine ones.

    A square has been taken in a pass if its entry in `marks` is that pass's number. The passes are
    numbered on from `mark`, and the last number is returned.
    """
    size, most = _FINE_PIXELS, float(width)
    while True:
        mark, count = mark + 1, 0
        for i in best_first:
            chosen[i] = _takes_square(nodes[i], size, tick, marks, mark)
            count += chosen[i]
        if count <= most or size > GRID_PIXELS:
            break
        size, most = size * _COARSER, _COARSE_SHARE * width
    mark += 1
    for i in best_first:
        is_first = _takes_square(nodes[i], _FINE_PIXELS, tick, marks, mark)
        if is_first and count < width and not chosen[i]:
            chosen[i] = True
            count += 1
    return mark


@inlined
def _takes_square(node: Record, size: float, tick: int, marks: Array, mark: int) -> bool:
    """Mark the node's square, and say whether it was free. Armed nodes have their own."""
    # Where the player is about to be tells nodes with different speeds apart.
    body = node.player.body
    x = int((body.middle[X] + body.step[X] / 4 + body.owed[X]) / size)
    y = int((body.middle[Y] + body.step[Y] / 4 + body.owed[Y]) / size)
    slot = (2 * (x * _HASH_ROWS + y) + int(node.player.armed_tick > tick)) & (len(marks) - 1)
    was_free = marks[slot] != mark
    marks[slot] = mark
    return bool(was_free)

"""A beam search over the simulator that keeps the best plan to each part of the screen."""

from typing import NamedTuple

import numpy as np

from oomdp.core.jit import Array, compiled, uncounted
from oomdp.dynamics import tables as t
from oomdp.dynamics.rulebook import CELL_PIXELS, CELLS
from oomdp.dynamics.simulator import (
    AT,
    BODY,
    FACING,
    OWED,
    STEP,
    cell,
    fly,
    hop_touch,
    steer,
    touch,
)
from oomdp.dynamics.terms import GEOMETRIES, geometry
from oomdp_agents.beam.wants import Stakes

# A node is a body, and then: the plan's worth, the chance of being alive, the tick from which he
# can shoot, the meter's room, how far off his place may be, a number that gives its parent
# and last move, and its rank.
VALUE, ALIVE, ARMED, ROOM, DOUBT, LINK, SCORE = range(BODY, BODY + 7)
NODE = BODY + 7
# A plan has a bit for each object that it has used up, and one more for a place that has paid.
MAX_OBJECTS = _PAID = 62
# A place that pays this much pays a plan once, and is the prize that its field has promised.
_LARGE_TOLL = 0.5
# Of worth, for each pixel moved; later moves cost more, so that he is in place early.
_EFFORT = 1e-5
_PULL = 4e-4  # for each pixel from the middle of his range
_UNREST = 1e-2  # for each pixel of doubt, so that of two plans to a place the earlier is kept
_LEAST_BOUNTY = 0.03
_AIM = 0.08  # the usual error of an offset
# Each new look corrects this much less than all of the doubt about his place.
_DOUBT_DECAY = 0.7
# Shares of a gain that are forfeited by meeting it at his very end, and for each pixel of doubt.
_OFF_CENTRE, _HASTE = 0.03, 0.03


class Problem(NamedTuple):
    """The model's arrays and the stakes, for the objects that matter.

    `chances` has, by tick, those of each object's being on its path.
    `touched` lists those that the player's touch does anything to. `size` is half his own.
    """

    moves: Array
    shots: Array
    walls: Array
    limits: Array
    paths: Array
    chances: Array
    touched: Array
    stakes: Stakes
    tolls: Array
    borders: Array
    field: Array
    meter: tuple[float, float, float, float]
    size: tuple[float, float]
    error: float
    life: float
    discounts: Array


@compiled
def search(
    p: Problem, root: Array, flying: Array, holds: Array, width: int, only: int
) -> tuple[Array, Array]:
    """The best plan's moves, and its last node. Each move is held for its ticks in `holds`.

    `flying` is the shot in flight, if any, as rows of `shots`. The first move is `only`, unless
    that is -1.
    """
    links = np.zeros((len(holds), width), np.int64)
    most = width * len(p.moves)
    beam, gone = np.zeros((width, NODE)), np.zeros(width, np.int64)
    nodes, masks = np.zeros((most, NODE)), np.zeros(most, np.int64)
    hits, open_ = np.zeros((len(p.paths), 2)), np.zeros(len(p.paths), np.bool_)
    flights, taken = np.zeros((len(p.shots), 2)), np.zeros(len(p.shots), np.int64)
    stamps, chosen = np.zeros(1 << 14, np.int64), np.zeros(most, np.bool_)
    beam[0], count, tick, stamp = root, 1, 0, 0
    for shot in flying:
        _, beam[0, ARMED], gone[0] = _shoot(p, shot, 0.0, 0.0, 0, gone[0], open_, hits)
    for level, hold in enumerate(holds):
        made = 0
        for parent in range(count):
            node, flown = beam[parent], 0
            for move in range(len(p.moves)):
                shot_row = int(p.moves[move, t.FIRES + int(node[FACING])])
                if tick == 0 and only >= 0 and move != only:
                    continue
                gain, armed, mask = 0.0, node[ARMED], gone[parent]
                if shot_row >= 0 and node[ARMED] <= tick:
                    if not flown >> shot_row & 1:
                        start = tick + 1 + int(p.shots[shot_row, t.DELAY])
                        flights[shot_row, 0], flights[shot_row, 1], taken[shot_row] = _shoot(
                            p, p.shots[shot_row], node[AT], node[AT + 1], start, mask, open_, hits
                        )
                        flown |= 1 << shot_row
                    gain, armed, mask = flights[shot_row, 0], flights[shot_row, 1], taken[shot_row]
                forced = tick == 0 and only >= 0
                if (
                    shot_row >= 0
                    and gain < _LEAST_BOUNTY * p.discounts[tick]
                    and move
                    and not forced
                ):
                    continue
                child = nodes[made]
                for column in range(NODE):
                    child[column] = node[column]
                child[VALUE] += node[ALIVE] * gain
                child[ROOM] -= p.meter[2] * (armed != node[ARMED])
                child[ARMED], child[LINK] = armed, parent * len(p.moves) + move
                masks[made] = _hold(p, child, mask, move, tick, hold)
                made += 1
        tick += hold
        order = np.argsort(-nodes[:made, SCORE], kind="mergesort")
        stamp = _select(nodes, order, tick, width, stamps, stamp, chosen)
        count = 0
        for i in order:
            if chosen[i] and count < width:
                beam[count], gone[count] = nodes[i], masks[i]
                links[level, count] = nodes[i, LINK]
                count += 1
    plan, slot = np.zeros(len(holds), np.int64), 0
    for level in range(len(holds) - 1, -1, -1):
        slot, plan[level] = divmod(links[level, slot], len(p.moves))
    return plan, beam[0]


@uncounted
def _shoot(
    p: Problem, shot: Array, x: float, y: float, start: int, gone: int, open_: Array, hits: Array
) -> tuple[float, float, int]:
    """A shot's worth, the tick at which it is likely to be spent, and the objects then gone."""
    for i in range(len(open_)):
        open_[i] = (p.stakes.bounty[i] != 0 or p.stakes.stops[i] != 0) and not gone >> i & 1
    end, gain, flying = float(fly(shot, x, y, start, p.paths, open_, hits)), 0.0, 1.0
    while flying > 0.1:
        first = -1
        for i in range(len(hits)):
            if hits[i, 0] > 0 and (first < 0 or hits[i, 1] < hits[first, 1]):
                first = i
        if first < 0:
            break
        chance, tick = flying * hits[first, 0], hits[first, 1]
        gain += chance * p.stakes.bounty[first] * p.discounts[int(tick)]
        if chance > 0.6 and p.stakes.bounty[first] > 0:
            gone |= 1 << first
        flying -= chance * max(p.stakes.stops[first], 0.8 * (p.stakes.bounty[first] > 0))
        end, hits[first, 0] = min(end, tick + 1) if flying < 0.5 else end, 0
    return gain, end, gone


@uncounted
def _hold(p: Problem, node: Array, gone: int, move: int, start: int, ticks: int) -> int:
    """Advance a node, and add up what befalls it. Returns the objects gone or used by then."""
    for tick in range(start + 1, start + ticks + 1):
        column, row = cell(node[AT]), cell(node[AT + 1])
        steer(node, p.moves, move, p.walls, p.limits)
        x, y, dx, dy = node[AT], node[AT + 1], node[STEP], node[STEP + 1]
        node[DOUBT] = _DOUBT_DECAY * node[DOUBT] + p.error * (abs(dx) + abs(dy))
        gain, risk = -_EFFORT * (abs(dx) + abs(dy)) * (1 + tick / 4), 0.0
        toll = 0.0
        for line in range(column, cell(x), -1 if dx < 0 else 1):
            toll += p.tolls[int(dx < 0), line, row]
        for line in range(row, cell(y), -1 if dy < 0 else 1):
            toll += p.tolls[2 + int(dy < 0), column, line]
        if toll < _LARGE_TOLL or not gone >> _PAID & 1:
            gain, gone = gain + toll, gone | int(toll >= _LARGE_TOLL) << _PAID
        node[ROOM] = min(node[ROOM] - p.meter[1], max(node[ROOM], 64.0))
        if node[ROOM] <= 0:
            risk = p.meter[3] / 4
        for side in range(4):
            past = (node[AT + side // 2] - p.borders[side, 0]) * (1 - 2 * (side % 2))
            if 0 <= past < node[STEP + side // 2] * (1 - 2 * (side % 2)):
                gain += p.borders[side, 1]
        for i in p.touched:
            if gone >> i & 1 or not p.chances[i, tick]:
                continue
            near, deep, offset = touch(p.paths, i, tick, node, p.size, node[DOUBT])
            if p.stakes.kills[i, GEOMETRIES // 2] > 0.5:
                hop_near, hop_deep = hop_touch(p.paths, i, tick, node, p.size, node[DOUBT])
                near, deep = max(near, hop_near), max(deep, hop_deep)
            if near == 0:
                continue
            shape = geometry(offset)
            # A graze is a pixel from an overlap, so it is never taken to be quite safe.
            kills = deep * p.stakes.kills[i, shape] + (near - deep) * max(
                p.stakes.kills[i, 0], p.stakes.kills[i, shape] / 3
            )
            risk += (1 - risk) * kills * p.chances[i, tick]
            stuns = deep * p.stakes.stuns[i, shape] + (near - deep) * max(
                p.stakes.stuns[i, 0], p.stakes.stuns[i, shape] / 3
            )
            gain -= stuns * (1 - p.discounts[1]) * max(p.field[cell(x), cell(y)], 0.1)
            before, after = geometry(offset - _AIM), geometry(offset + _AIM)
            aimed = (p.stakes.gains[i, before] + p.stakes.gains[i, after]) / 2
            worth = (
                deep * aimed
                + (near - deep) * min(p.stakes.gains[i, 0], p.stakes.gains[i, shape]) / 2
            )
            worth *= p.chances[i, tick]
            if worth < 0 or deep > 0.2:
                gain += worth - max(worth, 0) * (_OFF_CENTRE * abs(offset) + _HASTE * node[DOUBT])
            if deep > (0.2 if worth > 0 else 0.6) and p.stakes.kills[i, shape] < 0.3:
                gone |= 1 << i
        node[VALUE] += node[ALIVE] * p.discounts[tick] * (gain - risk * p.life)
        node[ALIVE] *= 1 - risk
    aside = abs(2 * node[AT] - p.limits[0] - p.limits[1]) + abs(
        2 * node[AT + 1] - p.limits[2] - p.limits[3]
    )
    beyond = p.field[cell(node[AT]), cell(node[AT + 1])] * (1 - (gone >> _PAID & 1))
    node[SCORE] = (
        node[VALUE]
        + node[ALIVE] * p.discounts[start + ticks] * beyond
        - (_PULL * aside + _UNREST * node[DOUBT]) * (beyond < 0.02)
    )
    return gone


@uncounted
def _select(
    nodes: Array, order: Array, tick: int, width: int, stamps: Array, stamp: int, chosen: Array
) -> int:
    """Mark the best node in each of some coarse squares, and then the best in fine ones."""
    size = 2.0
    while True:
        stamp, count = stamp + 1, 0
        for i in order:
            chosen[i] = _is_first(nodes[i], size, tick, stamps, stamp)
            count += chosen[i]
        if count <= (width if size == 2 else 0.7 * width) or size > CELLS * CELL_PIXELS:
            break
        size *= 1.6
    stamp += 1
    for i in order:
        if _is_first(nodes[i], 2.0, tick, stamps, stamp) and count < width and not chosen[i]:
            chosen[i], count = True, count + 1
    return stamp


@uncounted
def _is_first(node: Array, size: float, tick: int, stamps: Array, stamp: int) -> bool:
    # Where he is about to be tells nodes with different speeds apart.
    x = int((node[AT] + node[STEP] / 4 + node[OWED]) / size)
    y = int((node[AT + 1] + node[STEP + 1] / 4 + node[OWED + 1]) / size)
    key = (2 * (x * 89 + y) + (node[ARMED] > tick)) & (len(stamps) - 1)
    first, stamps[key] = stamps[key] != stamp, stamp
    return bool(first)

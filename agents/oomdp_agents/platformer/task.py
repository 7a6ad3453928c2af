"""The data of a search: what it is asked to do, and the nodes that it makes."""

from typing import NamedTuple

import numpy as np

from oomdp.core.jit import Array, Record, inlined, record_type
from oomdp.dynamics.platformer.simulator.body import BODY, NONE, clear_effects

ANY_LEVEL = -1
LEVEL_TOLERANCE = 3  # An exit is on a level if the player leaves within this many pixels of it.
NO_TRY = 0  # This stands in for the slot of an untried action, where there is none.
TRY_ANYWHERE = -1  # This is the slot of an action that is untried on any floor.

_EDGES = dict.fromkeys(("left", "right", "top", "bottom"), np.float64)
GOAL = record_type(**_EDGES, value=np.float64)
"""A box of places for the player's feet, and the `value` of what can be gained there."""
EXIT_GOAL = record_type(side=np.int64, level=np.int64, value=np.float64)
"""The `value` of leaving by a `side`, on a `level` or on `ANY_LEVEL`."""
REGION = record_type(**_EDGES, unsafe=np.bool_)
"""A box of places in which time matters. If it is `unsafe`, a plan must not end standing there."""
PENALTY = record_type(x=np.float64, y=np.float64, action=np.int64, cost=np.float64)
"""The extra `cost` of taking an `action` at a place."""

NODE = record_type(
    body=BODY,
    tick=np.int64,
    cost=np.float64,
    danger=np.float64,
    heuristic=np.float64,
    parent=np.int64,
    action=np.int64,
    value=np.float64,
    goal_tick=np.int64,
    try_slot=np.int64,
)
"""The end of a plan. A whole plan is an array of nodes, of which the first is where it starts.

Attributes:
    body: The player, with the risks, losses and gains of the last action.
    tick: How far into the forecast it is.
    cost: The cost of the plan so far, which is A*'s g.
    danger: The part of the cost that is not time: risks, lost points and penalties.
    heuristic: An estimate of the cost to come less the value to be gained, which is A*'s h.
    parent, action: The index of the node before, and the action that led from it.
    value: The value of the goal that the plan has reached, or 0.
    goal_tick: The tick at which it did so, or 0. A plan goes on until the player is safe.
    try_slot: The slot of the untried action that was its goal, or `NO_TRY`.
"""


class SearchTask(NamedTuple):
    """All that one search needs besides the world. Costs and values are in ticks.

    Attributes:
        prize_values: The value of being paid by each of the world's objects.
        discovery_values: The value of a first square touch of each.
        exits: An `EXIT_GOAL` for each way out that has a value.
        goals: A `GOAL` for each of all those, for the heuristic.
        place_point_value: The value of each point that an action brings at a place.
        novelty_bonus: The value of an action that is untried at its place. It is 0 in evaluation.
        only_promising: Whether that value is only for the tries that may find where a ladder leads.
        try_counts: How often each action has been tried in each area, by its slot.
        sought_counts: How many plans have had each slot as their goal.
        layout: The layout that those slots are in.
        rungs: By row and column of pixels, whether the terrain looks like a rung of a ladder.
        time_dependent_regions: Where the same place at two ticks is two states, as `REGION`s.
        penalties: The `PENALTY` of each choice that has been made too often.
        actions: The actions in the order in which they are tried. The first is the idle one.
        redundant_actions: Whether each action does on a floor just what a simpler one does.
        speed_x, speed_y: The player's best speeds, in pixels a tick, for the heuristic.
        heuristic_weight: The factor on the heuristic's estimate of time.
        life_cost, point_cost: The cost of a death, and of one point lost.
        danger_share: The share of a plan's danger that counts against its time, in choosing among
            plans. The choice between a goal and a refuge counts the whole danger.
        guess_cost: The cost of an action whose outcome rests on a guess.
        optimistic: Whether a guessed chance p of death counts as `guess_weight` * p * p, not as p.
        guess_weight: That weight.
        settled: Whether the phases of the cycles are known, so that a long plan can be trusted.
    """

    prize_values: Array
    discovery_values: Array
    exits: Array
    goals: Array
    place_point_value: float
    novelty_bonus: float
    only_promising: bool
    try_counts: Array
    sought_counts: Array
    layout: int
    rungs: Array
    time_dependent_regions: Array
    penalties: Array
    actions: Array
    redundant_actions: Array
    speed_x: float
    speed_y: float
    heuristic_weight: float
    life_cost: float
    point_cost: float
    danger_share: float
    guess_cost: float
    optimistic: bool
    guess_weight: float
    settled: bool


def root_node(body: Record) -> Record:
    """Return the node that a search from this body starts at."""
    root = np.zeros(1, NODE)[0]
    root["body"] = body
    clear_effects(root["body"])
    return root


def net_value(plan: Array) -> float:
    """Return a plan's value less its cost."""
    return float(plan[-1]["value"] - plan[-1]["cost"])


@inlined
def state_slot(keys: Array, body: Record, tick: int, reached_goal: bool, insert: bool) -> int:
    """Return a state's index in a hash table of `keys`, with linear probing.

    A state is the player's pixel, mode, move under way and direction of travel, with a tick and a
    flag. If it is not in the table and is not to be inserted, the index is that of an empty slot.
    """
    phase = 0 if body.primitive == NONE else body.phase
    key = (round(body.x) * 331 + round(body.y)) * 7 + body.mode
    key = (key * 1021 + body.primitive) * 67 + phase
    key = (key * 3 + int(np.sign(body.last_dx))) * 257 + tick
    key = (key * 2 + int(reached_goal)) * 2 + 1  # It is odd, since 0 marks an empty slot.
    slot = (key * 0x9E3779B97F4A7C1 >> 24) % len(keys)
    while keys[slot] and keys[slot] != key:
        slot = (slot + 1) % len(keys)
    if insert:
        keys[slot] = key
    return int(slot)

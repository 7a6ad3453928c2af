"""Weighted A* over the places and times that the player can reach.

It minimises a plan's cost less its value. Near things that move, a state is a place and a tick;
elsewhere it is only a place, which keeps the search small. The search is anytime: it goes on after
its first plan, for as long as a better one may exist and its budget lasts.
"""

from heapq import heappop, heappush
from typing import NamedTuple

import numpy as np

from oomdp.core.jit import Array, Record, compiled, copy_record, inlined
from oomdp.dynamics.platformer.simulator.body import NONE, in_control
from oomdp.dynamics.platformer.simulator.geometry import last_tick
from oomdp.dynamics.platformer.simulator.world import PhysicsWorld
from oomdp_agents.platformer.costs import (
    SURVIVAL_TICKS,
    TIMELESS,
    UNSAFE,
    advance,
    heuristic,
    is_useful,
    region_at,
)
from oomdp_agents.platformer.task import NODE, SearchTask, state_slot

REFUGE_TICKS = 2 * SURVIVAL_TICKS  # Where time matters, a plan with no goal must last this long.
_NODES_PER_EXPANSION = 6  # There is room for this many nodes for each one of the budget.
_SPARE_NODES = 64  # There is room for this many more, so that even a tiny budget can be used.
_COST_TOLERANCE = 1e-3  # Costs nearer than this are equal, since the table has single precision.
_REVISIT_COST = 0.02  # Each earlier visit to a place delays a node, so that new places come first.
_SMALL_DANGER = 10.0  # Danger up to this always counts in full in the order of the search.
# A danger that cannot be avoided must not first send the search everywhere else. So only a share of
# any more counts in that order.
_UNGUIDED_DANGER_SHARE = 0.03
_GUIDED_DANGER_SHARE = 0.01
_MORE_EXPANSIONS = 1_000  # After a clearly better plan, the search goes on for this many.
_DANGER_PER_EXTENSION = 50  # It goes on for that many again, for each so much danger in the plan.
_REFUGE_TICKS_PER_COST = 100  # Being this much nearer to a goal is worth 1 of danger to a refuge.


class DistanceTable(NamedTuple):
    """A heuristic by state: the `cost_to_go` less the value, at each `state_slot` of the `keys`."""

    keys: Array
    cost_to_go: Array


NO_DISTANCES = DistanceTable(np.zeros(0, np.int64), np.zeros(0))


class _Best(NamedTuple):
    """The best `node` so far of some sort, or `NONE`, and its `score`. Lower is better."""

    node: int
    score: float


class _Visited(NamedTuple):
    """The closed list: by each state's slot in `keys`, its `least_cost` and number of `visits`."""

    keys: Array
    least_cost: Array
    visits: Array


@compiled
def search(
    world: PhysicsWorld,
    task: SearchTask,
    distances: DistanceTable,
    root: Record,
    budget: int,
    max_danger: float,
) -> tuple[Array, bool]:
    """Return the best plan, and whether it reaches a goal.

    If no goal is worth its danger, the plan goes to a refuge: a safe place, near a goal, in which
    to pass the time. `budget` is the most nodes to expand. `distances` replace the straight-line
    heuristic, unless they are `NO_DISTANCES`. No plan has more danger than `max_danger`.
    """
    nodes = np.empty(budget * _NODES_PER_EXPANSION + _SPARE_NODES, NODE)
    visited = _new_closed_list(3 * len(nodes))
    copy_record(nodes[0], root)
    nodes[0].heuristic = _estimate(task, distances, root.body)
    frontier = [(nodes[0].heuristic, 0)]
    count, expanded = 1, 0
    goal, refuge = _Best(NONE, np.inf), _Best(NONE, np.inf)
    while frontier and expanded < budget and count + len(task.actions) < len(nodes):
        priority, index = heappop(frontier)
        node = nodes[index]
        if _is_search_over(task, priority, goal, refuge):
            break
        if _is_dominated(world, task, visited, node, goal, refuge):
            continue
        expanded += 1
        score = _refuge_score(task, node, root)
        if index and score < refuge.score:
            refuge = _Best(index, score)
        for action in task.actions:
            if not is_offered(world, task, node.body, action):
                continue
            child = nodes[count]
            copy_record(child, node)
            child.parent = index
            ends = advance(world, task, child, action)
            if child.danger > max_danger:
                continue
            if not ends:
                visits = _visit(world, task, visited, child)
                if visits:
                    heappush(frontier, (_prioritise(task, distances, child, visits), count))
                    count += 1
            elif child.cost - child.value < goal.score:
                budget = _revised_budget(budget, expanded, len(nodes), child, goal)
                goal = _Best(count, child.cost - child.value)
                count += 1
    end, reaches_goal = _choose_end(task, nodes[:count], goal, refuge)
    return _plan_to(nodes, end), reaches_goal


@compiled
def replay(world: PhysicsWorld, task: SearchTask, root: Record, actions: Array) -> Array:
    """Return the plan that takes these actions from `root`, up to where it may first end."""
    plan = np.empty(len(actions) + 1, NODE)
    copy_record(plan[0], root)
    for index, action in enumerate(actions):
        copy_record(plan[index + 1], plan[index])
        if advance(world, task, plan[index + 1], action):
            return plan[: index + 2]
    return plan


@inlined
def is_offered(world: PhysicsWorld, task: SearchTask, body: Record, action: int) -> bool:
    """Say whether an action is the idle one, or is useful here."""
    exploring = task.novelty_bonus > 0
    idle = action == task.actions[0]
    return bool(idle or is_useful(world, task.redundant_actions, body, action, exploring))


@compiled
def _new_closed_list(size: int) -> _Visited:
    least_cost = np.full(size, np.inf, np.float32)
    return _Visited(np.zeros(size, np.int64), least_cost, np.zeros(size, np.int16))


@inlined
def _estimate(task: SearchTask, distances: DistanceTable, body: Record) -> float:
    """Return the heuristic of a body that has yet to reach a goal."""
    if len(distances.keys):
        return float(distances.cost_to_go[state_slot(distances.keys, body, 0, False, False)])
    return heuristic(task, body)


@inlined
def _timed_slot(world: PhysicsWorld, task: SearchTask, visited: _Visited, node: Record) -> int:
    """Return the slot of a node's state, of which the tick is a part only where time matters."""
    tick = 0 if region_at(task, node.body) == TIMELESS else min(node.tick, last_tick(world))
    return state_slot(visited.keys, node.body, tick, node.goal_tick > 0, True)


@inlined
def _is_search_over(task: SearchTask, priority: float, goal: _Best, refuge: _Best) -> bool:
    """Say whether there is a plan or a refuge, and nothing on the frontier can do better."""
    to_beat = goal.score
    if not task.novelty_bonus:  # With nothing to try, a refuge need not be sought far away.
        to_beat = min(to_beat, refuge.score + 3 * SURVIVAL_TICKS)
    return priority - task.novelty_bonus >= to_beat and (goal.score < 0 or refuge.node != NONE)


@inlined
def _is_dominated(
    world: PhysicsWorld,
    task: SearchTask,
    visited: _Visited,
    node: Record,
    goal: _Best,
    refuge: _Best,
) -> bool:
    """Say whether a node's state has been reached more cheaply, or it cannot beat the best plan."""
    if node.cost > visited.least_cost[_timed_slot(world, task, visited, node)] + _COST_TOLERANCE:
        return True
    return bool(
        refuge.node != NONE and node.cost - task.novelty_bonus + node.heuristic >= goal.score
    )


@inlined
def _refuge_score(task: SearchTask, node: Record, root: Record) -> float:
    """Return a node's danger, less a little for nearing a goal; or infinity if it is no refuge."""
    region = region_at(task, node.body)
    lasts = region == TIMELESS or node.tick >= REFUGE_TICKS
    if node.goal_tick or region == UNSAFE or not (lasts and in_control(node.body)):
        return np.inf
    further = heuristic(task, node.body) - heuristic(task, root.body)
    return float(node.danger + further / _REFUGE_TICKS_PER_COST)


@inlined
def _revised_budget(budget: int, expanded: int, capacity: int, end: Record, goal: _Best) -> int:
    """After a clearly better plan, allow some more expansions, and the more the riskier it is."""
    if end.cost - end.value >= min(goal.score, 0) - _SMALL_DANGER:
        return budget
    more = _MORE_EXPANSIONS + int(_MORE_EXPANSIONS * end.danger / _DANGER_PER_EXTENSION)
    return min(capacity // _NODES_PER_EXPANSION, expanded + more)


@inlined
def _visit(world: PhysicsWorld, task: SearchTask, visited: _Visited, node: Record) -> int:
    """Record a node if it is the cheapest way yet to its state, and else return 0.

    Return how often its place has now been visited, at any tick.
    """
    slot = _timed_slot(world, task, visited, node)
    if not node.cost < visited.least_cost[slot] - _COST_TOLERANCE:
        return 0
    visited.least_cost[slot] = node.cost
    place = state_slot(visited.keys, node.body, 0, node.goal_tick > 0, True)
    visited.visits[place] += 1
    return int(visited.visits[place])


@inlined
def _prioritise(task: SearchTask, distances: DistanceTable, node: Record, visits: int) -> float:
    """Set a new node's heuristic, which is still its parent's, and return its priority."""
    estimate = -node.value if node.goal_tick else _estimate(task, distances, node.body)
    if estimate < np.inf:
        node.heuristic = estimate
    else:  # It is off the table of distances, as on something that moves.
        node.heuristic += SURVIVAL_TICKS
    share = _GUIDED_DANGER_SHARE if len(distances.keys) else _UNGUIDED_DANGER_SHARE
    deferred = max(task.danger_share - share, 0) * max(node.danger - _SMALL_DANGER, 0)
    return float(node.cost - deferred + node.heuristic + _REVISIT_COST * visits)


@inlined
def _choose_end(task: SearchTask, nodes: Array, goal: _Best, refuge: _Best) -> tuple[int, bool]:
    """Return the node to plan for, and whether it is a goal that is worth its danger."""
    if goal.node != NONE:
        end = nodes[goal.node]
        beats_refuge = goal.score + (1 - task.danger_share) * end.danger < refuge.score
        worthwhile = end.value > 0 and (beats_refuge or end.danger <= refuge.score + 1)
        if worthwhile or beats_refuge or refuge.node == NONE:
            return goal.node, worthwhile
    if refuge.node != NONE:
        return refuge.node, False
    # Nothing is safe for long, so take the least danger for each tick.
    best = _Best(0, np.inf)
    for index in range(1, len(nodes)):
        rate = nodes[index].danger / nodes[index].tick
        if rate < best.score:
            best = _Best(index, rate)
    return best.node, False


@compiled
def _plan_to(nodes: Array, end: int) -> Array:
    indices = [end]
    while indices[-1]:
        indices.append(nodes[indices[-1]].parent)
    plan = np.empty(len(indices), NODE)
    for step in range(len(plan)):
        copy_record(plan[step], nodes[indices.pop()])
    return plan

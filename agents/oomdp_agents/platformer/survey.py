"""A relaxed problem: where the player could get to, and how soon, if nothing moved or killed."""

import numpy as np

from oomdp.core.jit import Array, Record, compiled, copy_record, inlined
from oomdp.dynamics.platformer.directions import HORIZONTAL_SIDES
from oomdp.dynamics.platformer.forecast import RoomForecast
from oomdp.dynamics.platformer.simulator.body import (
    BODY,
    FALLING,
    FLYING,
    SUPPORTED,
    UNCONTROLLED,
    clear_effects,
)
from oomdp.dynamics.platformer.simulator.step import run_action
from oomdp.dynamics.platformer.simulator.world import PhysicsWorld
from oomdp_agents.platformer.costs import advance, is_useful
from oomdp_agents.platformer.search import DistanceTable, is_offered
from oomdp_agents.platformer.task import LEVEL_TOLERANCE, NODE, SearchTask, state_slot

_SLOTS = 1 << 17  # This is the size of the hash table of states.
_MAX_STATES = _SLOTS // 4
_DEADLY_RISK = 0.9  # A move that is more likely than this to kill is no way to anywhere.
_EXTRA_TIME_WEIGHT = 1.5  # Time counts this much more, so that a search tries few ways to wait.


def reachable_goals(forecast: RoomForecast, goals: Array) -> list[bool] | None:
    """Say whether each `GOAL` can be reached in the relaxed room, or None if that is unclear.

    It is unclear off the floor, and where something that moves may ferry the player.
    """
    laws, tables = forecast.laws, forecast.contact_tables()
    ferry = any(moving and table.supports for moving, table in zip(forecast.world.moving, tables))
    if ferry or forecast.belief.body["mode"] != SUPPORTED:
        return None
    world = _relaxed_world(forecast)
    reached = _flood(world, goals, laws.redundant_actions, laws.idle_action, forecast.body)
    return list(reached.tolist())


def true_distances(forecast: RoomForecast, task: SearchTask, root: Record) -> DistanceTable | None:
    """Return the cost to go in the relaxed room, or None if no goal can be reached."""
    table = _cost_to_go(_relaxed_world(forecast), task, root["body"])
    slot = state_slot(table.keys, root["body"], 0, bool(root["goal_tick"]), False)
    return table if table.cost_to_go[slot] < np.inf else None


def _relaxed_world(forecast: RoomForecast) -> PhysicsWorld:
    world = forecast.world
    deadly = np.array([bool(each.kills or each.sinks) for each in forecast.contact_tables()], bool)
    presence = world.presence.copy()
    presence[deadly | world.moving] = 0
    return world._replace(presence=presence)


@compiled
def _flood(world: PhysicsWorld, goals: Array, redundant: Array, idle: int, start: Record) -> Array:
    """Search depth first until every goal is reached. If there are too many states, all may be."""
    reached = np.zeros(len(goals), np.bool_)
    keys, seen = np.zeros(_SLOTS, np.int64), np.zeros(_SLOTS, np.bool_)
    stack, parent = np.empty(_SLOTS, BODY), np.empty(1, BODY)
    copy_record(stack[0], start)
    size, expansions_left = 1, _SLOTS // len(redundant) - 2
    while size and not reached.all():
        if not expansions_left:
            return np.ones(len(goals), np.bool_)
        expansions_left -= 1
        size -= 1
        copy_record(parent[0], stack[size])
        for action in range(len(redundant)):
            if action != idle and not is_useful(world, redundant, parent[0], action, False):
                continue
            body = stack[size]
            copy_record(body, parent[0])
            clear_effects(body)
            run_action(world, body, action, 0)
            if body.known_risk > _DEADLY_RISK or body.mode == UNCONTROLLED:
                continue
            slot = state_slot(keys, body, 0, False, True)
            if body.exited:
                _mark_goals(world, goals, body, reached)
            elif not seen[slot]:
                _mark_goals(world, goals, body, reached)
                seen[slot] = True
                size += 1
    return reached


@inlined
def _mark_goals(world: PhysicsWorld, goals: Array, body: Record, reached: Array) -> None:
    """Mark the goals that a body is at. A box with no width or no height is an exit."""
    in_passing = body.mode == FALLING or (body.exited and body.mode == FLYING)
    level = body.takeoff_y if in_passing else body.y
    for index in range(len(goals)):
        goal = goals[index]
        if goal.left != goal.right and goal.top != goal.bottom:
            reach = world.player_width / 2
            beside = goal.left - reach <= body.x <= goal.right + reach
            reached[index] |= beside and goal.top <= level <= goal.bottom + world.player_height / 2
        elif body.exited and body.exit_side in HORIZONTAL_SIDES:
            on_level = goal.top - LEVEL_TOLERANCE <= level <= goal.bottom + LEVEL_TOLERANCE
            reached[index] |= on_level and goal.left == world.limits[body.exit_side]
        elif body.exited:
            reached[index] |= goal.top == world.limits[body.exit_side]


@compiled
def _cost_to_go(world: PhysicsWorld, task: SearchTask, start: Record) -> DistanceTable:
    """Build the graph of states breadth first, and then find each one's cheapest way to a goal."""
    keys, seen = np.zeros(_SLOTS, np.int64), np.zeros(_SLOTS, np.bool_)
    cost_to_go = np.full(_SLOTS, np.inf)
    queue, scratch = np.empty(_MAX_STATES + 1, BODY), np.empty(1, NODE)
    copy_record(queue[0], start)
    edges = [(0, 0, np.inf)]  # This harmless edge tells numba the type of the list.
    done, size = 0, 1
    while done < size:
        body = queue[done]
        done += 1
        source = state_slot(keys, body, 0, False, True)
        for action in task.actions:
            if size > _MAX_STATES or not is_offered(world, task, body, action):
                continue
            node = scratch[0]
            _restart(node, body)
            ends = advance(world, task, node, action)
            if node.value:
                cost_to_go[source] = min(cost_to_go[source], node.cost - node.value)
            elif not ends and node.body.known_risk <= _DEADLY_RISK:
                target = state_slot(keys, node.body, 0, False, True)
                edges.append((source, target, node.cost + _EXTRA_TIME_WEIGHT * node.tick))
                if not seen[target]:
                    seen[target] = True
                    copy_record(queue[size], node.body)
                    size += 1
    _relax_edges(edges, cost_to_go, size)
    return DistanceTable(keys, cost_to_go)


@inlined
def _restart(node: Record, body: Record) -> None:
    """Make a node the root of a search from a body."""
    copy_record(node.body, body)
    clear_effects(node.body)
    node.tick = node.goal_tick = 0
    node.cost = node.danger = node.value = 0.0


@compiled
def _relax_edges(edges: list[tuple[int, int, float]], cost_to_go: Array, states: int) -> None:
    """Run Bellman-Ford. Only a cycle that pays would need more rounds than there are states."""
    for _ in range(states):
        changed = False
        for source, target, cost in edges[::-1]:
            if cost_to_go[target] + cost < cost_to_go[source]:
                cost_to_go[source] = cost_to_go[target] + cost
                changed = True
        if not changed:
            return

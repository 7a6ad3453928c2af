"""Where the player could get to, and how soon, in a world where time does not matter."""

import numpy as np

from oomdp.core.jit import Array, compiled
from oomdp.dynamics.platformer import depths as d
from oomdp.dynamics.platformer import physics
from oomdp.dynamics.platformer import world as wd
from oomdp.dynamics.platformer.world import BODY, MODE, X, Y
from oomdp_agents.platformer.search import (
    COST,
    NODE,
    TICK,
    WORTH,
    Guide,
    Task,
    advance,
    is_offered,
    slot_of,
)

_SLOTS, _DEADLY = 1 << 17, 0.9
# A tick still to go counts for this much more, so that a search tries few ways of passing time.
_GREED = 1.5


def calm(w: wd.World) -> wd.World:
    """Without what moves or kills."""
    deadly = w.cells[w.kinds, : d.STANDING_ON][..., [d.KILLS, d.SINKS]].any(axis=(1, 2, 3, 4))
    return w._replace(present=w.present * ~(deadly | w.moving)[:, None])


@compiled
def reachable(w: wd.World, goals: Array, dull: Array, idle: int, root: Array) -> Array:
    """Whether each box could be reached if nothing moved, and only falls were dangerous."""
    found, seen = np.zeros(len(goals), np.bool_), np.zeros(_SLOTS, np.bool_)
    keys, todo, allowed = (
        np.zeros(_SLOTS, np.int64),
        [root[:BODY].copy()],
        _SLOTS // len(dull) - 1,
    )
    while todo and not found.all():
        allowed -= 1
        if not allowed:
            return np.ones(len(found), np.bool_)
        node = todo.pop()
        for action in range(len(dull)):
            if not is_offered(w, dull, node, action, action == idle, False):
                continue
            b = np.zeros(NODE)
            b[: wd.RISK] = node[: wd.RISK]
            physics.act(w, b, action, 0)
            if (
                b[wd.RISK] > _DEADLY
                or b[MODE] == wd.HELPLESS
                or (seen[slot_of(keys, b, 0)] and not b[wd.EXIT])
            ):
                continue
            level = (
                b[wd.FROM]
                if b[MODE] == wd.FALLING or (b[wd.EXIT] and b[MODE] == wd.FLYING)
                else b[Y]
            )
            for g, (left, right, top, bottom) in enumerate(goals):
                across = left - w.width / 2 <= b[X] <= right + w.width / 2
                if left == right or top == bottom:  # An exit must be taken.
                    side = int(b[wd.EXIT]) - 1
                    across = side >= 0 and goals[g, side // 2 * 2] == w.limits[side]
                    found[g] |= across and (side > 1 or top - 3 <= level <= bottom + 3)
                else:
                    found[g] |= across and top <= level <= bottom + w.height / 2
            if not b[wd.EXIT]:
                seen[slot_of(keys, b, 0)] = True
                todo.append(b)
    return found


@compiled
def guide(w: wd.World, task: Task, root: Array) -> Guide:
    """For each state, the least cost of the way to a goal, less its worth."""
    keys, left, seen = (
        np.zeros(_SLOTS, np.int64),
        np.full(_SLOTS, np.inf),
        np.zeros(_SLOTS, np.bool_),
    )
    todo, edges = [root[:BODY].copy()], [(0, 0, np.inf)]
    done = 0
    while done < len(todo):
        node, done = todo[done], done + 1
        at = slot_of(keys, np.append(node, np.zeros(NODE - BODY)), 0)
        for k, action in enumerate(task.actions):
            offered = is_offered(w, task.dull, node, action, not k, task.curiosity > 0)
            if not offered or len(todo) > _SLOTS // 4:
                continue
            b = np.zeros(NODE)
            b[: wd.RISK] = node[: wd.RISK]
            ends = advance(w, task, b, action)
            if b[WORTH]:
                left[at] = min(left[at], b[COST] - b[WORTH])
            elif not ends and b[wd.RISK] <= _DEADLY:
                to = slot_of(keys, b, 0)
                edges.append((at, to, b[COST] + _GREED * b[TICK]))
                if not seen[to]:
                    seen[to] = True
                    todo.append(b[:BODY].copy())
    for _ in range(len(todo)):  # Bellman-Ford. Only a cycle that pays would need more rounds.
        changed = False
        for at, to, cost in edges[::-1]:
            if left[to] + cost < left[at]:
                left[at], changed = left[to] + cost, True
        if not changed:
            break
    return Guide(keys, left)

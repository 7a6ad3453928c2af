"""A* over the places and times that a player under gravity can reach. Costs are in ticks."""

from heapq import heappop, heappush
from typing import NamedTuple

import numpy as np

from oomdp.core.jit import Array, compiled, inlined, uncounted
from oomdp.dynamics.platformer import physics
from oomdp.dynamics.platformer import world as wd
from oomdp.dynamics.platformer.knowledge import slot
from oomdp.dynamics.platformer.primitives import STALLED_TRIES
from oomdp.dynamics.platformer.world import BODY, LAW, MODE, X, Y

# A node is a body, and then: its tick, its cost, the part of that which is danger, its parent and
# last action, and, once it has gained what it was after, the worth of that and the tick. If
# that was a first try, TRY is its slot.
TICK, COST, DANGER, PARENT, ACTION, WORTH, DONE, TRY = range(BODY, BODY + 8)
NODE = BODY + 8
# He must live for this long after a gain. While a phase is not known, a plan ends after the second.
_AFTER_TICKS, _UNSETTLED_TICKS, _MOST_PLANS = 8, 12, 12
_SMALL_DANGER_TICKS, _MORE_NODES = 10.0, 1_000
# The share of a danger that counts in the order of the search: without a guide, and with one.
_AT_ONCE = 0.03, 0.01
_TIE, _REVISIT, _EFFORT, _HASTE = 1.01, 0.02, 2e-3, 1e-3


class Task(NamedTuple):
    """What one search is after.

    By object: the `prizes` for its paying and the `news` for a first square touch. `exits` has rows
    of a side, a level and a worth; a level of -1 is any other. `goals` has a box of places and a
    worth for each of all those. In `haunts`, which are boxes too, time matters; their fifth column
    says that it is not safe to stay. `bans` has rows of a place, an action and a cost.

    An action that has not been `tried` in its area is worth `curiosity`, unless plans have often
    `sought` that in vain. A guessed danger counts
    for its square times `hope`, unless that is 0.
    """

    prizes: Array
    news: Array
    exits: Array
    goals: Array
    haunts: Array
    bans: Array
    tried: Array
    sought: Array
    actions: Array
    dull: Array
    layout: int
    pace: tuple[float, float]
    life: float
    point: float
    doubt: float
    place_prize: float
    curiosity: float
    hope: float
    settled: bool


class Guide(NamedTuple):
    """What is `left` to pay from each state that has one of the `keys`. It may have none."""

    keys: Array
    left: Array


NO_GUIDE = Guide(np.zeros(0, np.int64), np.zeros(0))


def root_of(body: Array) -> Array:
    """The node that a search starts from."""
    root = np.zeros(NODE)
    root[: wd.RISK] = body[: wd.RISK]
    return root


@inlined
def estimate(task: Task, b: Array) -> float:
    """The least that the way to a goal can cost, less its worth; 0 with none."""
    least = 0.0
    for g in range(len(task.goals)):
        across = max(task.goals[g, 0] - b[X], b[X] - task.goals[g, 1], 0.0) / task.pace[0]
        down = max(task.goals[g, 2] - b[Y], b[Y] - task.goals[g, 3], 0.0) / task.pace[1]
        least = min(least, _TIE * max(across, down) - task.goals[g, 4])
    return least


@inlined
def _most_worth(task: Task) -> float:
    most = 0.0
    for g in range(len(task.goals)):
        most = max(most, task.goals[g, 4])
    return most


@uncounted
def advance(w: wd.World, task: Task, node: Array, action: int) -> bool:
    """Take an action from a node. True if a plan may end there."""
    t, busy = int(node[TICK]), not wd.in_control(node)
    novel = _novelty(w, task, node, action, t) if task.curiosity and not (busy or node[DONE]) else 0
    cost = 0.0
    for k in range(len(task.bans)):
        same = task.bans[k, 2] == action and abs(task.bans[k, 0] - node[X]) < 1
        cost += task.bans[k, 3] * (same and abs(task.bans[k, 1] - node[Y]) <= 1)
    x = node[X]
    paid, met = int(node[wd.PAID]), int(node[wd.MET])
    node[wd.RISK] = node[wd.GUESS] = node[wd.LOSS] = node[wd.GAIN] = node[wd.DOUBT] = 0
    ticks, guess = physics.act(w, node, action, t), node[wd.GUESS]
    guess = guess**2 * task.hope if task.hope else guess
    cost += task.life * (node[wd.RISK] + guess) + task.point * node[wd.LOSS]
    cost += task.doubt * min(node[wd.DOUBT], 1)
    cost += _EFFORT * (action != task.actions[0])
    node[DANGER] += cost
    if not task.settled:  # The way may turn out to be open, so he gets to it first and then waits.
        cost += _HASTE * ticks * max(estimate(task, node) + _most_worth(task), 0)
    node[COST] += cost + ticks * (not node[DONE])
    node[TICK], node[ACTION] = t + ticks, action
    worth = task.place_prize * (node[wd.GAIN] > 0 and int(node[wd.PAID]) == paid)
    for i in range(len(task.prizes) if node[wd.PAID] != paid or node[wd.MET] != met else 0):
        worth = max(worth, task.prizes[i] * (int(node[wd.PAID]) >> i & 1))
        worth = max(worth, task.news[i] * (int(node[wd.MET]) >> i & 1))
    if node[wd.EXIT]:
        worth = _exit_worth(task, node)
        if node[MODE] == wd.FLYING:  # What lies beyond the edge is better met on foot.
            node[COST] += 1 + 2 * (w.laws[int(node[LAW]), wd.LANDS] - node[wd.PHASE])
    elif task.curiosity and node[wd.BEYOND] and node[X] != x and not novel:
        novel = slot(wd.SUPPORTED, -1, task.layout, len(task.actions), node[X], node[Y])
        novel *= task.sought[novel] < _MOST_PLANS
    if novel and not (worth or node[wd.EXIT]):
        worth, node[TRY] = task.curiosity - estimate(task, node) + ticks, novel
    if (worth or node[wd.EXIT]) and not node[DONE]:
        node[WORTH], node[DONE] = worth, node[TICK]
    if node[wd.EXIT] and not worth:  # It is not the way that he means to go.
        node[COST] += task.life / 5
    if node[wd.EXIT] or node[MODE] == wd.HELPLESS:
        node[COST] += task.life / 5 * (not node[DONE])
        return True
    haunt = _haunt(task, node)
    far_enough = not task.settled and node[TICK] >= _UNSETTLED_TICKS and haunt == 1
    if far_enough and not node[DONE] and wd.in_control(node) and not node[wd.LAST]:
        node[WORTH], node[DONE] = -estimate(task, node), node[TICK]
        return True
    waited = node[TICK] - node[DONE] >= _AFTER_TICKS or not haunt
    return bool(node[DONE] and waited and haunt < 2 and wd.in_control(node))


@uncounted
def _novelty(w: wd.World, task: Task, b: Array, action: int, t: int) -> int:
    """The slot of an action that is worth a try here; -1 if it is anywhere, and 0 if it is not.

    On a floor, only up and down are worth a try everywhere: they may take hold of something.
    """
    mode, vertical = int(b[MODE]), w.actions[action, wd.VERTICAL]
    if mode == wd.SUPPORTED:
        first = w.starts[3 * action]
        if first == w.starts[3 * action + 1] or not w.laws[first, wd.EVERYWHERE]:
            return -1
    if (mode == wd.SUPPORTED and vertical != 2) or (mode != wd.SUPPORTED and vertical == 1):
        return 0
    of, x, y = wd.place(w, b, min(t, w.paths.shape[1] - 1))
    at = slot(mode, of, task.layout, action, float(round(x)), float(round(y)))
    enough = STALLED_TRIES if mode == wd.CLIMBING and vertical else 1
    return at * int(task.tried[at] < enough and task.sought[at] < _MOST_PLANS)


@inlined
def _exit_worth(task: Task, b: Array) -> float:
    level, worth = b[wd.FROM] if b[MODE] >= wd.FLYING else b[Y], 0.0
    for k in range(len(task.exits)):
        fits = task.exits[k, 1] < 0 or abs(task.exits[k, 1] - level) <= 3
        if task.exits[k, 0] == b[wd.EXIT] - 1 and fits:
            worth = task.exits[k, 2]
    return worth


@inlined
def _haunt(task: Task, b: Array) -> int:
    """0 where time does not matter, 1 where it does, and 2 where it is not safe to stay."""
    found = 0
    for k in range(len(task.haunts)):
        box = task.haunts[k]
        if box[0] <= b[X] <= box[1] and box[2] <= b[Y] <= box[3]:
            found = max(found, 1 + int(box[4] and b[MODE] == wd.SUPPORTED))
    return found


@inlined
def slot_of(keys: Array, b: Array, tick: int, adding: bool = True) -> int:
    """The state's place in a hash table that holds its `keys`."""
    key = (round(b[X]) * 331 + round(b[Y])) * 7 + int(b[MODE])
    key = (key * 1021 + int(b[LAW])) * 67 + int(b[wd.PHASE]) * (b[LAW] >= 0)
    key = (key * 3 + int(np.sign(b[wd.LAST]))) * 257 + tick
    key = (key * 2 + (b[DONE] > 0)) * 2 + 1
    at = (key * 0x9E3779B97F4A7C1 >> 24) % len(keys)
    while keys[at] and keys[at] != key:
        at = (at + 1) % len(keys)
    if adding:
        keys[at] = key
    return int(at)


@compiled
def search(
    w: wd.World, task: Task, guide: Guide, root: Array, budget: int, bearable: float
) -> tuple[Array, bool]:
    """The nodes of the best plan, and whether it gains anything.

    If no gain is worth its danger, the plan gets near one safely and passes the time. Plans
    with more danger than is `bearable` are left out.
    """
    nodes, last = np.empty((budget * 6 + 64, NODE)), w.paths.shape[1] - 1
    keys = np.zeros(3 * len(nodes), np.int64)
    cheapest, visits = np.full(len(keys), np.inf, np.float32), np.zeros(len(keys), np.int16)
    nodes[0], count, expanded = root, 1, 0
    lefts = np.full(len(nodes), estimate(task, root))
    if len(guide.keys):
        lefts[0] = guide.left[slot_of(guide.keys, root, 0, False)]
    frontier = [(lefts[0], 0)]
    best, least, safest, least_danger = -1, np.inf, -1, np.inf
    while frontier and expanded < budget and count + len(task.actions) < len(nodes):
        bound, n = heappop(frontier)
        idling = np.inf if task.curiosity else least_danger + 3 * _AFTER_TICKS
        if bound - task.curiosity >= min(least, idling) and (least < 0 or safest >= 0):
            break
        node, haunt = nodes[n], _haunt(task, nodes[n])
        if (
            node[COST]
            > cheapest[slot_of(keys, node, min(int(node[TICK]), last) * (haunt > 0))] + 1e-3
        ):
            continue
        if safest >= 0 and node[COST] - task.curiosity + lefts[n] >= least:
            continue
        expanded += 1
        free = wd.in_control(node)
        if (
            n
            and free
            and haunt < 2
            and not node[DONE]
            and (node[TICK] >= 2 * _AFTER_TICKS or not haunt)
        ):
            danger = node[DANGER] + (estimate(task, node) - estimate(task, root)) / 100
            if danger < least_danger:
                safest, least_danger = n, danger
        for k, action in enumerate(task.actions):
            if not is_offered(w, task.dull, node, action, not k, task.curiosity > 0):
                continue
            child = nodes[count]
            for column in range(NODE):
                child[column] = node[column]
            ends, child[PARENT] = advance(w, task, child, action), n
            if child[DANGER] > bearable:
                continue
            if ends:
                if child[COST] - child[WORTH] < least:
                    if child[COST] - child[WORTH] < min(least, 0) - _SMALL_DANGER_TICKS:
                        budget = min(
                            len(nodes) // 6,
                            expanded + _MORE_NODES + int(_MORE_NODES * child[DANGER] / 50),
                        )
                    best, least = count, child[COST] - child[WORTH]
                    count += 1
                continue
            key = slot_of(keys, child, min(int(child[TICK]), last) * (_haunt(task, child) > 0))
            if child[COST] < cheapest[key] - 1e-3:
                cheapest[key], place = child[COST], slot_of(keys, child, 0)
                visits[place] += 1
                left = -child[WORTH] if child[DONE] else estimate(task, child)
                if len(guide.keys) and not child[DONE]:
                    left = guide.left[slot_of(guide.keys, child, 0, False)]
                    left = left if left < np.inf else lefts[n] + _AFTER_TICKS
                lefts[count] = left
                # A danger that cannot be avoided must not first send the search everywhere else.
                later = (1 - _AT_ONCE[min(len(guide.keys), 1)]) * max(
                    child[DANGER] - _SMALL_DANGER_TICKS, 0
                )
                heappush(frontier, (child[COST] - later + left + _REVISIT * visits[place], count))
                count += 1
    gains = (
        best >= 0
        and nodes[best, WORTH] > 0
        and (least < least_danger or nodes[best, DANGER] <= least_danger + 1)
    )
    end = best if gains or safest < 0 or least < least_danger else safest
    if end < 0:  # Nothing is safe for long, so take what is for longest.
        scores = nodes[1:count, DANGER] / nodes[1:count, TICK]
        end = 1 + int(np.argmin(scores)) if count > 1 else 0
    order = [end]
    while order[-1]:
        order.append(int(nodes[order[-1], PARENT]))
    return nodes[np.array(order[::-1])], gains


@compiled
def replay(w: wd.World, task: Task, root: Array, actions: Array) -> Array:
    """The nodes of a plan that is given, as far as it can be followed."""
    nodes = np.empty((len(actions) + 1, NODE))
    nodes[0] = root
    for i, action in enumerate(actions):
        nodes[i + 1] = nodes[i]
        if advance(w, task, nodes[i + 1], action):
            return nodes[: i + 2]
    return nodes


@inlined
def is_offered(w: wd.World, dull: Array, b: Array, action: int, idle: bool, trying: bool) -> bool:
    """Whether an action is the `idle` one, or can do anything here that that does not."""
    if wd.in_control(b):
        return bool(idle or trying or b[MODE] != wd.SUPPORTED or not dull[action])
    plain = w.actions[action, wd.POSTURE] == 0 and not w.actions[action, wd.VERTICAL]
    return bool(idle or (b[MODE] == wd.FLYING and w.actions[action, wd.STEERS] != 0 and plain))

"""The graph that is searched: a node's actions, their costs, the goal test and the heuristic."""

from oomdp.core.jit import Array, Record, inlined, no_refcounts
from oomdp.dynamics.platformer.depths import ON_FOOT
from oomdp.dynamics.platformer.simulator.body import (
    ATTACHED_MODES,
    CLIMBING,
    FLYING,
    NONE,
    SUPPORTED,
    UNCONTROLLED,
    clear_stakes,
    in_control,
)
from oomdp.dynamics.platformer.simulator.geometry import anchored_place, last_tick
from oomdp.dynamics.platformer.simulator.step import run_action
from oomdp.dynamics.platformer.simulator.world import PhysicsWorld
from oomdp.dynamics.platformer.tries import ENOUGH_TRIES, rung_slot, try_slot
from oomdp_agents.platformer.task import (
    ANY_LEVEL,
    LEVEL_TOLERANCE,
    NO_TRY,
    TRY_ANYWHERE,
    SearchTask,
)

# What sort of place the player is in.
TIMELESS = 0  # Nothing that changes is near, so waiting there changes nothing.
TIME_DEPENDENT = 1
UNSAFE = 2  # It may give way or become deadly.

SURVIVAL_TICKS = 8  # Near things that move, a plan must live this long after its goal.
_UNSETTLED_PLAN_TICKS = 12  # While a phase is unknown, a plan may end after this long.
_MAX_PLANS_PER_TRY = 12  # A try that this many plans have sought in vain is given up.
_EFFORT_COST = 2e-3  # Of two plans that are otherwise equal, that which presses less wins.
_DELAY_COST = 1e-3  # This is for each tick, and each tick still to go, while a phase is unknown.
_DEAD_ENDS_PER_LIFE = 5  # A wrong exit, or a loss of control, costs 1 / this of a life.


@inlined
def heuristic(task: SearchTask, body: Record) -> float:
    """Return the least, over the goals, of the straight-line time less the value; at most 0."""
    least = 0.0
    for index in range(len(task.goals)):
        goal = task.goals[index]
        across = max(goal.left - body.x, body.x - goal.right, 0.0) / task.speed_x
        down = max(goal.top - body.y, body.y - goal.bottom, 0.0) / task.speed_y
        least = min(least, task.heuristic_weight * max(across, down) - goal.value)
    return least


@inlined
def region_at(task: SearchTask, body: Record) -> int:
    """Return `TIMELESS`, `TIME_DEPENDENT` or `UNSAFE`."""
    found = TIMELESS
    for index in range(len(task.time_dependent_regions)):
        region = task.time_dependent_regions[index]
        if region.left <= body.x <= region.right and region.top <= body.y <= region.bottom:
            if region.unsafe and body.mode == SUPPORTED:
                return UNSAFE
            found = TIME_DEPENDENT
    return found


@inlined
def is_useful(
    world: PhysicsWorld, redundant: Array, body: Record, action: int, exploring: bool
) -> bool:
    """Say whether an action can do anything here that the idle one, or a simpler one, cannot."""
    buttons = world.actions[action]
    if in_control(body) and body.mode == CLIMBING:
        return bool(buttons.only_vertical or not buttons.stick_y)
    if in_control(body):
        return bool(exploring or body.mode != SUPPORTED or not redundant[action])
    only_sideways = buttons.posture == ON_FOOT and not buttons.stick_y
    return bool(body.mode == FLYING and buttons.air_steering != 0 and only_sideways)


@no_refcounts
def advance(world: PhysicsWorld, task: SearchTask, node: Record, action: int) -> bool:
    """Move a node on by an action, with its cost and any goal. Say whether a plan may end here."""
    body, slot = node.body, NO_TRY
    if task.novelty_bonus and in_control(body) and not node.goal_tick:
        slot, is_promising = _untried_slot(world, task, body, action, node.tick)
        if task.only_promising and not is_promising:
            slot = NO_TRY
    start_x, collected, discovered = body.x, body.collected, body.discovered
    penalty = _penalty(task, body, action)
    along_ladder = body.mode == CLIMBING and world.actions[action].stick_y != 0
    clear_stakes(body)
    ticks = run_action(world, body, action, node.tick)
    if along_ladder and world.has_terrain and not body.guessed:  # Its law is known here.
        slot = NO_TRY
    _add_costs(task, node, action, ticks, penalty)
    if body.exited:
        _leave_screen(world, task, node)
        return True
    value = _reward_value(task, body, collected, discovered)
    if task.novelty_bonus and slot == NO_TRY and body.out_of_range and body.x != start_x:
        slot = _frontier_slot(task, body)
    if slot != NO_TRY and not value:
        # A try is taken to cost no time, and to leave the other goals as near as they are.
        value = task.novelty_bonus - heuristic(task, body) + ticks
        node.try_slot = slot
    if value:
        _reach_goal(node, value)
    return _may_end(task, node)


@inlined
def _penalty(task: SearchTask, body: Record, action: int) -> float:
    cost = 0.0
    for index in range(len(task.penalties)):
        penalty = task.penalties[index]
        here = abs(penalty.x - body.x) < 1 and abs(penalty.y - body.y) <= 1
        if here and penalty.action == action:
            cost += penalty.cost
    return cost


@inlined
def _add_costs(task: SearchTask, node: Record, action: int, ticks: int, penalty: float) -> None:
    """Charge a node for the action that it has just taken. Time is free once a goal is reached."""
    body = node.body
    guess = body.guessed_risk**2 * task.guess_weight if task.optimistic else body.guessed_risk
    cost = penalty + (task.life_cost * (body.known_risk + guess) + task.point_cost * body.loss)
    if body.guessed:
        cost += task.guess_cost
    if action != task.actions[0]:
        cost += _EFFORT_COST
    node.danger += cost
    cost *= task.danger_share
    if not task.settled:  # The way may turn out to be open, so it is better to wait close to it.
        cost += _DELAY_COST * ticks * max(heuristic(task, body) + _greatest_value(task), 0)
    node.cost += cost if node.goal_tick else cost + ticks
    node.tick += ticks
    node.action = action


@inlined
def _greatest_value(task: SearchTask) -> float:
    greatest = 0.0
    for index in range(len(task.goals)):
        greatest = max(greatest, task.goals[index].value)
    return greatest


@inlined
def _reach_goal(node: Record, value: float) -> None:
    """Note a goal, unless the plan has had one. A plan is for just one."""
    if not node.goal_tick:
        node.value = value
        node.goal_tick = node.tick


@inlined
def _reward_value(task: SearchTask, body: Record, collected: int, discovered: int) -> float:
    """Return the value of what the last action gained. The bits are the body's before it."""
    value: float = task.place_point_value * body.place_gain
    if body.collected != collected or body.discovered != discovered:
        for obj in range(len(task.prize_values)):
            if body.collected >> obj & 1:
                value = max(value, task.prize_values[obj])
            if body.discovered >> obj & 1:
                value = max(value, task.discovery_values[obj])
    return value


@inlined
def _leave_screen(world: PhysicsWorld, task: SearchTask, node: Record) -> None:
    """End a plan at an exit, which is a dead end unless it is one of the goals."""
    body, value = node.body, 0.0
    level = body.y if body.mode in ATTACHED_MODES else body.takeoff_y
    for index in range(len(task.exits)):
        exit = task.exits[index]
        on_level = exit.level == ANY_LEVEL or abs(exit.level - level) <= LEVEL_TOLERANCE
        if exit.side == body.exit_side and on_level:
            value = exit.value
    if body.mode == FLYING:  # What lies beyond the edge is better met on foot.
        node.cost += 1 + 2 * (world.primitives[body.primitive].flight_ticks - body.phase)
    if not value:
        node.cost += task.life_cost / _DEAD_ENDS_PER_LIFE
    _reach_goal(node, value)


@inlined
def _may_end(task: SearchTask, node: Record) -> bool:
    """Say whether a plan may end here: safely after its goal, or where no more can be foreseen."""
    body = node.body
    if body.mode == UNCONTROLLED:
        if not node.goal_tick:
            node.cost += task.life_cost / _DEAD_ENDS_PER_LIFE
        return True
    if not in_control(body):
        return False
    region = region_at(task, body)
    if node.goal_tick:
        survived = node.tick - node.goal_tick >= SURVIVAL_TICKS
        return bool(region == TIMELESS or (region == TIME_DEPENDENT and survived))
    far_enough = not task.settled and node.tick >= _UNSETTLED_PLAN_TICKS
    if far_enough and region == TIME_DEPENDENT and not body.last_dx:
        _reach_goal(node, -heuristic(task, body))  # The player waits here to see the phase.
        return True
    return False


@no_refcounts
def _untried_slot(
    world: PhysicsWorld, task: SearchTask, body: Record, action: int, tick: int
) -> tuple[int, bool]:
    """Return the slot of an action that is worth a try here, `TRY_ANYWHERE`, or `NO_TRY`.

    On a floor, only up and down are worth a try at every place, as they may take hold of something.
    Also say whether the try is promising. Where there is terrain, those are the ones along rungs.
    """
    buttons, x, y = world.actions[action], float(round(body.x)), float(round(body.y))
    if body.mode == SUPPORTED:
        known = world.primitive_ranges[action, SUPPORTED]
        if known.start == known.stop or not world.primitives[known.start].everywhere:
            return TRY_ANYWHERE, True
        if not buttons.only_vertical:
            return NO_TRY, False
        if _faces_rungs(world, task, body, buttons.stick_y):
            return _if_wanted(task, rung_slot(task.layout, action, x, y), 1), True
    elif buttons.stick_y and not buttons.only_vertical:
        return NO_TRY, False
    anchor, x, y = anchored_place(world, body, min(tick, last_tick(world)))
    slot = try_slot(body.mode, anchor, task.layout, action, float(round(x)), float(round(y)))
    along_ladder = body.mode == CLIMBING and buttons.stick_y != 0
    is_promising = along_ladder and not _has_gone_other_way(world, task, action, x, y)
    is_promising |= not world.has_terrain
    return _if_wanted(task, slot, ENOUGH_TRIES if along_ladder else 1), is_promising


@inlined
def _has_gone_other_way(
    world: PhysicsWorld, task: SearchTask, action: int, x: float, y: float
) -> bool:
    """Say whether the player has climbed here in the opposite direction to an action's."""
    for other in range(len(world.actions)):
        opposed = world.actions[other].stick_y == -world.actions[action].stick_y
        if opposed and task.try_counts[try_slot(CLIMBING, NONE, task.layout, other, x, y)]:
            return True
    return False


@inlined
def _if_wanted(task: SearchTask, slot: int, enough: int) -> int:
    """Return a slot, or `NO_TRY` if it has had `enough` tries or has often been sought in vain."""
    wanted = task.try_counts[slot] < enough and task.sought_counts[slot] < _MAX_PLANS_PER_TRY
    return slot if wanted else NO_TRY


@inlined
def _faces_rungs(world: PhysicsWorld, task: SearchTask, body: Record, stick_y: int) -> bool:
    """Say whether there are several rungs within the player's height above its feet, or below."""
    height, width = task.rungs.shape
    column, count, reach = round(body.x), 0, round(world.player_height)
    for distance in range(reach // 3, reach):  # The floor itself may be a lattice.
        row = round(body.y) + stick_y * distance
        if 0 <= row < height and 0 <= column < width and task.rungs[row, column]:
            count += 1
    return count > 1


@inlined
def _frontier_slot(task: SearchTask, body: Record) -> int:
    """Return a slot for going beyond the known range, as if that were one more action."""
    slot = try_slot(SUPPORTED, NONE, task.layout, len(task.actions), body.x, body.y)
    return slot if task.sought_counts[slot] < _MAX_PLANS_PER_TRY else NO_TRY

"""Why the search prefers one action: the best plan that starts with each, and the rules on it."""

from collections.abc import Iterator
from itertools import groupby
from math import ceil
from random import Random

import numpy as np

from oomdp.config import Config
from oomdp.core.jit import Record
from oomdp.core.transition import Vector
from oomdp.dynamics.platformer.depths import (
    CARRYING,
    IN_AIR,
    MIDDLE,
    ON_FOOT,
    POSTURES,
    STANDING_ON,
    condition_holds,
    region,
)
from oomdp.dynamics.platformer.forecast import RoomForecast
from oomdp.dynamics.platformer.simulator.body import FALLING, SUPPORTED, UNCONTROLLED, position
from oomdp.dynamics.platformer.simulator.geometry import (
    last_tick,
    touch_cells,
    touch_table,
    underfoot_cell,
)
from oomdp.dynamics.platformer.simulator.step import run_action, run_tick
from oomdp.dynamics.platformer.simulator.world import TickStart
from oomdp.dynamics.relations import holding_in
from oomdp.dynamics.rulebook import Rule
from oomdp.dynamics.wording import sentence
from oomdp_agents.options import HELD_TICKS, Option, Reason
from oomdp_agents.platformer.costs import advance
from oomdp_agents.platformer.planner import SpaceTimeAStar
from oomdp_agents.platformer.task import NODE, net_value, root_node
from oomdp_agents.platformer.view import PlatformerView


def options(view: PlatformerView, heading: Vector | None, config: Config) -> list[Option]:
    """Return an option for each action in evaluation, best first. A value of 1 is a prize now."""
    forecast, names, found = view.forecast(), view.laws.domain.actions, []
    for action, name in enumerate(names):
        planner, first = SpaceTimeAStar(heading, config), root_node(forecast.body)
        task = planner.pose_problem(view, forecast, exploring=False, rng=Random(0)).task
        if advance(forecast.world, task, first, action):
            plan = np.array([first], NODE)
        else:
            plan, _ = planner.solve(forecast, task, first)
        actions, bodies = plan["action"].tolist(), plan["body"]
        runs = [(names[each], len(list(run))) for each, run in groupby(actions)]
        survival = float(np.prod((1 - bodies["known_risk"]) * (1 - bodies["guessed_risk"])))
        held = [action] * ceil(HELD_TICKS / view.laws.actions["ticks"][action])
        value = net_value(plan) / config.astar.prize_value
        reasons = _reasons(forecast, actions), _reasons(forecast, held)
        found.append(Option([name], value, survival, runs, *reasons))
    return sorted(found, key=lambda option: -option.value)


def _reasons(forecast: RoomForecast, actions: list[int]) -> list[Reason]:
    """Return each rule that some actions meet, at the first tick at which it holds."""
    world, body, tick = forecast.world, root_node(forecast.body)["body"], 0
    reasons: dict[str, Reason] = {}
    for action in actions:
        for index in range(run_action(world, body.copy(), action, tick)):
            before, was = body.copy(), min(tick, last_tick(world) - 1)
            run_tick(world, body, action, index == 0, tick)
            tick += 1
            for rule in _rules_met(forecast, before, body, was):
                words = sentence(rule, forecast.laws.domain.player)
                reasons.setdefault(words, Reason(tick, 1.0, words))
        if body["exited"] or body["mode"] == UNCONTROLLED or body["known_risk"] > 0.5:
            break
    return list(reasons.values())


def _rules_met(forecast: RoomForecast, before: Record, after: Record, was: int) -> Iterator[Rule]:
    """Yield the first rule that holds for each touch, in the tick from `was` between two bodies."""
    world, now, (x, y) = forecast.world, was + 1, position(after)
    about_to_fall = after["mode"] == FALLING and y == after["takeoff_y"]
    standing = after["mode"] == SUPPORTED or about_to_fall
    x0, y0 = position(after if standing and before["mode"] != SUPPORTED else before)
    for obj in np.flatnonzero(world.presence[: forecast.real_objects, now]).tolist():
        touches = {ON_FOOT if standing else IN_AIR: touch_cells(world, obj, was, now, x0, y0, x, y)}
        if standing:
            touches[STANDING_ON] = underfoot_cell(world, obj, now, x, y), MIDDLE
        table = touch_table(world, obj, TickStart(*position(before), was, now), x, y)
        for posture, cells in touches.items():
            if rule := _first_rule(forecast, obj, posture, cells, table - world.table_of[obj]):
                yield rule


def _first_rule(
    forecast: RoomForecast, obj: int, posture: int, cells: tuple[int, int], case: int
) -> Rule | None:
    true_terms = [*POSTURES[posture], *(CARRYING + item for item in forecast.belief.carried)]
    cls, _ = forecast.kinds[obj]
    true_terms += holding_in(case, forecast.laws.relations.get(cls, ()))
    for rule in forecast.laws.book.rules:
        if rule.depth and (rule.of, rule.form) == forecast.kinds[obj]:
            spans = zip(cells, region(rule.depth))
            deep_enough = all(span.start <= cell < span.stop for cell, span in spans)
            if deep_enough and condition_holds(rule.when, true_terms):
                return rule
    return None

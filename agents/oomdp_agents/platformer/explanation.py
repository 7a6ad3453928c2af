"""Why the search across a screen prefers one action: each one's best plan, and the rules on it."""

from collections.abc import Iterator
from itertools import groupby
from random import Random

import numpy as np

from oomdp import State
from oomdp.core.guidance import Simulated
from oomdp.core.jit import Array
from oomdp.core.transition import Vector
from oomdp.dynamics.describe import sentence
from oomdp.dynamics.platformer import depths as d
from oomdp.dynamics.platformer import physics
from oomdp.dynamics.platformer import world as wd
from oomdp.dynamics.platformer.outlook import TICKS, Outlook
from oomdp.dynamics.rulebook import Rule
from oomdp_agents.beam.explanation import HELD_TICKS, Option, Reason
from oomdp_agents.platformer import search as s
from oomdp_agents.platformer.planner import Crossing, value_of


def options(simulated: Simulated, state: State, heading: Vector | None) -> list[Option]:
    """For a frozen agent, best first. A worth of 1 is that of a prize now."""
    outlook, names, found = simulated.outlook(state), simulated.domain.actions, []
    for action, name in enumerate(names):
        planner, first = Crossing(heading), s.root_of(outlook.body)
        task, _ = planner.task(simulated, outlook, False, Random(0))
        ends = s.advance(outlook.world, task, first, action)
        nodes = first[None] if ends else planner.search(outlook, task, first)[0]
        actions = nodes[:, s.ACTION].astype(int).tolist()
        plan = [(names[a], len(list(run))) for a, run in groupby(actions)]
        survival = float(np.prod((1 - nodes[:, wd.RISK]) * (1 - nodes[:, wd.GUESS])))
        held = [action] * -(-HELD_TICKS // int(outlook.world.actions[action, wd.TICKS]))
        reasons = _reasons(outlook, actions), _reasons(outlook, held)
        worth = value_of(nodes) / planner.costs.prize
        found.append(Option([name], worth, survival, plan, *reasons))
    return sorted(found, key=lambda option: -option.worth)


def _reasons(outlook: Outlook, actions: list[int]) -> list[Reason]:
    """Each rule once, at the first tick at which it holds."""
    w, body, tick = outlook.world, s.root_of(outlook.body), 0
    first: dict[str, Reason] = {}
    for action in actions:
        for n in range(physics.act(w, body.copy(), action, tick)):
            was, before = min(tick, TICKS - 1), body.copy()
            physics.step(w, body, action, n == 0, tick)
            tick += 1
            for rule in _rules(outlook, before, body, was):
                words = sentence(rule, outlook.laws.domain.player)
                first.setdefault(words, Reason(tick, 1.0, words))
        if body[wd.EXIT] or body[wd.MODE] == wd.HELPLESS or body[wd.RISK] > 0.5:
            break
    return list(first.values())


def _rules(outlook: Outlook, before: Array, body: Array, was: int) -> Iterator[Rule]:
    """For each object that he touches in one tick, its first rule that holds."""
    w, stance, (x, y) = outlook.world, outlook.scene.stance, body[:2].tolist()
    assert stance
    standing = body[wd.MODE] == wd.SUPPORTED or (body[wd.MODE] == wd.FALLING and y == body[wd.FROM])
    x0, y0 = (body if standing and before[wd.MODE] != wd.SUPPORTED else before)[:2].tolist()
    carried = [d.CARRYING + item for item in stance.carried]
    for i, kind in enumerate(outlook.kinds):
        touch = wd.cell_of(w, i, was, was + 1, x0, y0, x, y)
        cases = [(d.ON_FOOT if standing else d.IN_AIR, touch)]
        cases += [(d.STANDING_ON, (wd.under(w, i, was + 1, x, y), d.MIDDLE))] * int(standing)
        for posture, cell in cases if w.present[i, was + 1] else ():
            for rule in (r for r in outlook.laws.book.rules if (r.of, r.form) == kind and r.depth):
                spans = zip(cell, d.region(rule.depth or (0, 0, 0, 0)))
                deep = all(span.start <= at < span.stop for at, span in spans)
                if deep and d.holds(rule.when, [*d.POSTURES[posture], *carried]):
                    yield rule
                    break

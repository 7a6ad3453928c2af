"""Why the search prefers one action: each first move's best plan, and the rules along it."""

from itertools import groupby
from typing import NamedTuple

from oomdp.dynamics.describe import sentence
from oomdp.dynamics.forecast import Forecast
from oomdp.dynamics.prediction import Course, Firing
from oomdp.dynamics.rulebook import Place
from oomdp_agents.beam.planner import DEADLY_PLACE, RecedingHorizon

_LEAST_CHANCE, HELD_TICKS = 0.05, 16


class Reason(NamedTuple):
    """A `rule` in words, and the chance that it is set off `tick` ticks from now."""

    tick: int
    chance: float
    rule: str


class Option(NamedTuple):
    """`actions` do the same. `plan` is the best that starts so, as actions with their ticks.

    `reasons` are the rules along that plan, and `held` those that holding the action would meet.
    """

    actions: list[str]
    worth: float
    survival: float
    plan: list[tuple[str, int]]
    reasons: list[Reason]
    held: list[Reason]


def options(planner: RecedingHorizon, forecast: Forecast) -> list[Option]:
    """For a frozen agent, best first."""
    names = [[forecast.tables.domain.actions[a] for a in each] for each in forecast.tables.actions]
    found = []
    for move, actions in enumerate(names):
        moves, worth, survival = planner.search(forecast, False, move)
        plan = [(names[m][0], len(list(run))) for m, run in groupby(moves)]
        reasons = _reasons(forecast, moves), _reasons(forecast, [move] * HELD_TICKS)
        found.append(Option(actions, worth, survival, plan, *reasons))
    return sorted(found, key=lambda option: -option.worth)


def _reasons(forecast: Forecast, moves: list[int]) -> list[Reason]:
    """Each rule once for each object, at its likeliest tick."""
    course, likeliest = Course.start(forecast), dict[tuple[str, int], Reason]()
    passed = [Firing(forecast.tables.meter_rule, 1, 1)] * (forecast.meter.room <= 0)
    for move in moves:
        course = course.after(move)
        for firing in filter(_counts, [*passed, *course.firings]):
            reason = Reason(course.tick, round(firing.chance, 2), _words(forecast, firing))
            key = reason.rule, firing.row
            likeliest[key] = max(likeliest.get(key, reason), reason, key=lambda r: r.chance)
    return sorted(likeliest.values())


def _counts(firing: Firing) -> bool:
    """Whether the search heeds it."""
    rule = firing.rule
    ignored = isinstance(rule, Place) and not rule.reward and rule.kills <= DEADLY_PLACE
    return firing.chance >= _LEAST_CHANCE and not ignored


def _words(forecast: Forecast, firing: Firing) -> str:
    if firing.rule is None:
        return f"a contact with {forecast.class_of(firing.row)}: not known yet"
    return sentence(firing.rule, forecast.tables.domain.player)

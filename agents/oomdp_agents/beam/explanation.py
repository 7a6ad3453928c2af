"""Why the beam search prefers one action: each first move's best plan, and the rules along it."""

from itertools import groupby

from oomdp.dynamics.rulebook import Place
from oomdp.dynamics.steered.forecast import Forecast
from oomdp.dynamics.steered.rollout import Firing, SteeredRollout
from oomdp.dynamics.wording import sentence
from oomdp_agents.beam.planner import BeamSearch
from oomdp_agents.beam.problem import DEADLY_PLACE
from oomdp_agents.options import HELD_TICKS, Option, Reason

_LEAST_CHANCE = 0.05


def options(planner: BeamSearch, forecast: Forecast) -> list[Option]:
    """Every first move in evaluation, best first."""
    names = [[forecast.tables.domain.actions[a] for a in own] for own in forecast.tables.actions]
    found = []
    for first_move, actions in enumerate(names):
        moves, value, survival = planner.search(forecast, False, first_move)
        plan = [(names[move][0], len(list(run))) for move, run in groupby(moves)]
        reasons, held = _reasons(forecast, moves), _reasons(forecast, [first_move] * HELD_TICKS)
        found.append(Option(actions, value, survival, plan, reasons, held))
    return sorted(found, key=lambda option: -option.value)


def _reasons(forecast: Forecast, moves: list[int]) -> list[Reason]:
    """Each rule once for each object, at its likeliest tick."""
    rollout = SteeredRollout.start(forecast)
    for move in moves:
        rollout = rollout.after_tick(move)
    firings = list(rollout.firings)
    if forecast.meter.room <= 0:
        firings.append(Firing(forecast.tables.meter_rule, 1, 1))
    likeliest: dict[tuple[str, int], Reason] = {}
    for firing in filter(_is_heeded, firings):
        reason = Reason(firing.tick, round(firing.chance, 2), _words(forecast, firing))
        key = reason.rule, firing.row
        if key not in likeliest or reason.chance > likeliest[key].chance:
            likeliest[key] = reason
    return sorted(likeliest.values())


def _is_heeded(firing: Firing) -> bool:
    rule = firing.rule
    is_ignored = isinstance(rule, Place) and not rule.reward and rule.kills <= DEADLY_PLACE
    return firing.chance >= _LEAST_CHANCE and not is_ignored


def _words(forecast: Forecast, firing: Firing) -> str:
    if firing.rule is None:
        return f"a contact with {forecast.class_of(firing.row)}: not known yet"
    return sentence(firing.rule, forecast.tables.domain.player)

"""Matching rules with the objects of a scene, compiled."""

import numpy as np

from oomdp.core.jit import Array, Record, compiled, copy_record, no_refcounts, record_type
from oomdp.dynamics.screen import axis_of, sign_of
from oomdp.dynamics.steered.tables import ANY_UNTRIED, EFFECTS, HIT, LEAVES, TOUCH
from oomdp.dynamics.steered.terms import GEOMETRIES, pred

DEPARTURE = record_type(rule=np.int64, tick=np.int64)
"""The index of the rule that an object will set off by leaving, or -1, and the tick of that."""


@no_refcounts
def first_match(conditions: Array, trigger: int, cls: int, bits: int) -> int:
    """The index of the first of `conditions` that holds for a contact with these terms, or -1."""
    for index in range(len(conditions)):
        condition = conditions[index]
        is_own = condition.trigger == trigger and condition.cls == cls
        if is_own and not (bits ^ condition.bits) & condition.mask:
            return index
    return -1


@no_refcounts
def applying_rule(
    conditions: Array, novelty: Array, trigger: int, track: Record, geometry: int
) -> tuple[int, float]:
    """The index of the rule for a contact, or -1, and the share of its effects that is expected.

    A class that has no rule of its own, and is not known yet, gets some of the pooled rule's.
    """
    bits = pred(track, geometry)
    own = first_match(conditions, trigger, track.cls, bits)
    if own >= 0 or not novelty[trigger, track.cls]:
        return own, 1.0
    return first_match(conditions, trigger, ANY_UNTRIED, bits), novelty[trigger, track.cls] ** 2


@compiled
def contact_effects(
    tracks: Array, conditions: Array, effects: Array, novelty: Array, cases: int
) -> Array:
    """(TOUCH or HIT, track, geometry) of `EFFECTS`: what each contact would bring about."""
    found = np.zeros((2, len(tracks), cases * GEOMETRIES), EFFECTS)
    for trigger in (TOUCH, HIT):
        for row in range(len(tracks)):
            for geometry in range(cases * GEOMETRIES):
                rule, share = applying_rule(conditions, novelty, trigger, tracks[row], geometry)
                if rule >= 0:
                    copy_record(found[trigger, row, geometry], effects[rule])
                    _scale(found[trigger, row, geometry], share)
    return found


@no_refcounts
def _scale(effects: Record, share: float) -> None:
    effects.kills *= share
    effects.reward *= share
    effects.vanishes *= share
    effects.stops *= share
    effects.rebounds *= share
    effects.stuns *= share
    effects.later *= share


@compiled
def departures(tracks: Array, paths: Array, conditions: Array) -> Array:
    """A `DEPARTURE` for each track: by the first rule whose line its path crosses."""
    found = np.empty(len(tracks), DEPARTURE)
    for row in range(len(tracks)):
        found[row].rule = found[row].tick = -1
        for index in range(len(conditions)):
            condition = conditions[index]
            if condition.trigger == LEAVES and condition.cls == tracks[row].cls:
                tick = _crossing_tick(paths[row], condition.side, condition.at)
                if tick >= 0:
                    found[row].rule, found[row].tick = index, tick
                    break
    return found


@no_refcounts
def _crossing_tick(path: Array, side: int, line: float) -> int:
    axis, sign = axis_of(side), sign_of(side)
    for tick in range(1, len(path)):
        if sign * path[tick - 1].middle[axis] <= sign * line < sign * path[tick].middle[axis]:
            return tick
    return -1

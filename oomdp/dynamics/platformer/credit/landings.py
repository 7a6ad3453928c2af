"""Credit for how a flight or a fall has ended: on a floor, or in a catch."""

from statistics import median

from oomdp.core.jit import Y
from oomdp.dynamics.platformer.credit.buffer import EvidenceBuffer
from oomdp.dynamics.platformer.credit.causes import likeliest_cause
from oomdp.dynamics.platformer.credit.records import TickRecord
from oomdp.dynamics.platformer.credit.supports import credit_sinking, find_sinking
from oomdp.dynamics.platformer.facts import SURVIVED, Measure
from oomdp.dynamics.platformer.simulator.body import (
    ATTACHED_MODES,
    CARRIED,
    FALLING,
    FLYING,
    NONE,
    UNCONTROLLED,
    is_caught,
    position,
)


def credit_landing(buffer: EvidenceBuffer, trial: list[TickRecord]) -> bool:
    """Learn from a trial that has come down alive. Return whether the laws need a refit."""
    end, need_refit = trial[-1], False
    takeoff = [record for record in trial if record.start_mode in ATTACHED_MODES][-1]
    drop = round(end.after.body["y"] - takeoff.before.body["y"])
    buffer.add(Measure("drop", SURVIVED, max(drop, 0)), end)
    if sinking := find_sinking(trial):
        reward = sum(record.reward for record in trial)
        need_refit = credit_sinking(buffer, sinking, "drops", reward, end).need_refit
    falling = (record for record in trial if record.end_mode in (FALLING, UNCONTROLLED))
    speeds = [record.step[Y] for record in falling if record.step[Y] > 0]
    # The descent of an untried action may be part of its jump, and no free fall.
    if len(speeds) > 2 and (sinking or trial[0].predicted_mode != UNCONTROLLED):
        buffer.add(Measure("falls", 0, float(median(speeds))), end)
    count_missed_catches(buffer, trial)
    return need_refit


def count_missed_catches(buffer: EvidenceBuffer, records: list[TickRecord]) -> bool:
    """Count each catch predicted in these ticks as a negative example. Say if there was any."""
    missed = [each for each in records if is_caught(each.before.body, each.after.predicted)]
    for record in missed:
        for touched in record.touched(position(record.after.body), standing=False):
            buffer.add(touched.touch, None)
    return bool(missed)


def credit_catch(buffer: EvidenceBuffer, trial: list[TickRecord]) -> None:
    """Credit the object that holds the player at the end of a flight.

    A ride can look like the jump for a while, so the credit goes to the likeliest of all the
    touches of its class, and those that were counted as harmless are retracted.
    """
    end = trial[-1]
    if end.after.body["holder"] == NONE:
        return
    cls = buffer.laws.domain.classes[end.after.body["holder"]]
    touches = [
        touched.touch
        for record, place in _places_in_flight(trial)
        for touched in record.touched(place, standing=False)
        if touched.touch.cls == cls
    ]
    buffer.retract(trial, cls)
    effect = "carries" if end.end_mode == CARRIED else "catches"
    if cause := likeliest_cause(buffer.evidence.facts, touches, effect, skip_bystanders=False):
        buffer.add(cause, end)


def _places_in_flight(trial: list[TickRecord]) -> list[tuple[TickRecord, tuple[float, float]]]:
    """Return where the player was in each tick: by the flight's law, and else as it was seen."""
    flight = [record for record in trial if FLYING in (record.start_mode, record.predicted_mode)]
    catches = [index for index, each in enumerate(flight) if each.predicted_mode in ATTACHED_MODES]
    if catches:
        places = [(record, _uncaught_place(record)) for record in flight[: catches[0] + 1]]
    else:
        places = [(record, position(record.after.predicted)) for record in flight]
    others = [record for record in trial if record not in flight and any(record.step)]
    return places + [(record, position(record.after.body)) for record in others]


def _uncaught_place(record: TickRecord) -> tuple[float, float]:
    """Return where the player would have flown to in a tick, had nothing caught it."""
    (x, y), predicted = position(record.before.body), record.after.predicted
    return x + float(predicted["intended_dx"]), y + float(predicted["intended_dy"])

"""Credit for a death, which a game may show long after its cause.

The cause lies in a window: from the last tick in which the player responded to the stick, to the
first in which something was wrong. The explanations are tried in this order: a flight that no law
foresaw, a floor that gave way, a long drop, a catch that failed, and a touch. If none will do, the
death is credited to the last choice and its place.
"""

from itertools import pairwise
from typing import NamedTuple

from oomdp.core.jit import Y
from oomdp.dynamics.platformer.credit.buffer import EvidenceBuffer
from oomdp.dynamics.platformer.credit.causes import likeliest_cause
from oomdp.dynamics.platformer.credit.landings import count_missed_catches
from oomdp.dynamics.platformer.credit.records import LEVEL_PIXELS, TickRecord, TouchedObject
from oomdp.dynamics.platformer.credit.supports import (
    SINKING_TICKS,
    count_failed_supports,
    credit_sinking,
    find_sinking,
)
from oomdp.dynamics.platformer.credit.trials import action_ticks, attempt_of, count_flight, path_of
from oomdp.dynamics.platformer.depths import IN_AIR, MIDDLE
from oomdp.dynamics.platformer.facts import Measure, Steps
from oomdp.dynamics.platformer.filter.belief import TICK_END
from oomdp.dynamics.platformer.filter.update import LONGEST_STEP_PIXELS
from oomdp.dynamics.platformer.simulator.body import (
    CARRIED,
    CLIMBING,
    FALLING,
    FLYING,
    GUESSED_FLIGHT,
    SUPPORTED,
    UNCONTROLLED,
    position,
)
from oomdp.dynamics.platformer.simulator.geometry import floor_at
from oomdp.dynamics.platformer.simulator.step import run_tick
from oomdp.dynamics.platformer.simulator.world import NEAR_PIXELS, OFF_SCREEN
from oomdp.dynamics.platformer.terrain import UNKNOWN_LAYOUT

_TAKEOFF_TICKS = 4  # A flight shows within this long of the choice that began it.
_STRAIGHT_FALL_TICKS = 3  # A climber who goes straight on for this long has not jumped off.


class _Death(NamedTuple):
    """The ticks of a death.

    Attributes:
        window: Those in which its cause lies.
        aftermath: Those from the start of the window until the death showed.
        trial: The trial that was under way at the end of the window, if any.
    """

    window: list[TickRecord]
    aftermath: list[TickRecord]
    trial: list[TickRecord] | None


def learn_death(buffer: EvidenceBuffer) -> None:
    """Retract what was learned since the cause of the death that has just shown, and credit it."""
    death = _locate_death(list(buffer.records))
    if buffer.laws.config.retraction:
        buffer.retract(death.aftermath)
    last_alive = death.window[0]
    if last_alive.after.control_unconfirmed or last_alive.layout == UNKNOWN_LAYOUT:
        return
    if (
        death.trial
        and not _was_struck_climbing(buffer, death)
        and _learn_flight(buffer, death.trial)
    ):
        _count_end_of_ladder(buffer, last_alive.trial, death.trial)
        return
    explained = _credit_cause(buffer, death)
    if death.trial:  # A death with a cause of its own counts as a plain try of the place.
        buffer.add(attempt_of(buffer, death.trial, "falls" if explained else "dies"), None)


def learn_new_level(buffer: EvidenceBuffer) -> None:
    """The game has paid and moved the player. Credit that to the last choice that it answered."""
    aftermath = since_last_response(list(buffer.records))
    if buffer.laws.config.retraction:
        buffer.retract(aftermath[1:])
    if trial := aftermath[0].trial:
        reward = sum(record.reward for record in aftermath)
        buffer.add(attempt_of(buffer, trial, "pays")._replace(reward=reward), None)


def since_last_response(records: list[TickRecord]) -> list[TickRecord]:
    """Return the ticks from the last in which the player responded to the stick."""
    responses = [index for index, record in enumerate(records) if record.after.responded]
    return records[max(responses, default=0) :]


def _locate_death(records: list[TickRecord]) -> _Death:
    aftermath = [*since_last_response(records[:-1]), records[-1]]
    wrong = (index for index, record in enumerate(aftermath) if index and _is_amiss(record))
    window = aftermath[: next(wrong, len(aftermath)) + 1]
    return _Death(window, aftermath, window[-1].trial)


def _is_amiss(record: TickRecord) -> bool:
    after = record.after
    return after.surprised or after.slipped or not after.feet or record.end_mode == UNCONTROLLED


def _suspects(record: TickRecord) -> list[TouchedObject]:
    """Return what the player touched in a tick, other than what it can take hold of."""
    if record.predicted_mode == UNCONTROLLED:
        return []
    world = record.after.world
    body = record.after.predicted if any(record.step) else record.before.body
    return [
        each
        for each in record.touched(position(body), standing=body["mode"] == SUPPORTED)
        if not world.tables[world.table_of[each.obj], IN_AIR, MIDDLE, MIDDLE]["holds"]
    ]


def _was_struck_climbing(buffer: EvidenceBuffer, death: _Death) -> bool:
    """Say whether a monster hit a climber, who then leaves its course too, but not by a flight."""
    if not death.trial or death.trial[0].start_mode != CLIMBING:
        return False
    touches = [
        each.touch
        for record in death.window
        for each in _suspects(record)
        if record.after.world.moving[each.obj]
    ]
    return likeliest_cause(buffer.evidence.facts, touches, "kills") is not None


def _credit_cause(buffer: EvidenceBuffer, death: _Death) -> bool:
    """Credit a death to sinking, a drop, a failed catch or a touch. Say whether one would do."""
    sinking = find_sinking(death.aftermath[: len(death.window) - 1 + SINKING_TICKS])
    if sinking and credit_sinking(buffer, sinking, "sinks", 0, None).explained:
        return True
    if _credit_fall(buffer, death.window, sank=sinking is not None):
        return True
    if count_missed_catches(buffer, death.trial or death.window):
        return True
    suspects = [each for record in death.window for each in _suspects(record)]
    if buffer.assign_credit("kills", suspects, None):
        return True
    # A touch that has often been harmless may still be at the edge of what kills.
    deadly = [each for each in suspects if each.touch.cls in buffer.laws.deadly_classes]
    if buffer.assign_credit("kills", deadly, None, skip_bystanders=False):
        return True
    if sinking and (last_seen := death.aftermath[-1].before.feet):
        buffer.add_fatal_drop(last_seen[Y] - float(sinking.before.body["y"]), sinking)
    return False


def _credit_fall(buffer: EvidenceBuffer, window: list[TickRecord], sank: bool) -> bool:
    """Credit a death to a predicted fall, if that was longer than any that has been survived."""
    record = next((record for record in window if record.predicted_mode == FALLING), None)
    if record is None:
        return False
    if not sank:  # A flight has ended on nothing, so whatever was underfoot has failed to hold.
        feet = position(record.after.predicted)
        count_failed_supports(buffer, record, record.touched(feet, standing=True), feet, None)
    body = record.after.predicted.copy()
    while body["mode"] == FALLING:
        run_tick(record.after.world, body, buffer.laws.idle_action, False, TICK_END)
    drop = OFF_SCREEN if body["mode"] == UNCONTROLLED else round(body["y"] - body["takeoff_y"])
    if drop <= buffer.laws.gravity.safe + NEAR_PIXELS:
        return False
    buffer.add_fatal_drop(drop, record)
    return True


def _learn_flight(buffer: EvidenceBuffer, trial: list[TickRecord]) -> bool:
    """Learn the first part of a fatal flight that no law foresaw. Return whether this was one."""
    visible = next((index for index, each in enumerate(trial) if _is_out_of_play(each)), len(trial))
    if not (trial[0].before.feet and visible and _is_unforeseen_flight(trial[:visible])):
        return False
    action_ended = not trial[min(visible, len(trial) - 1)].in_chosen_action
    trial = trial[:visible]
    whole_path, ticks = path_of(trial), action_ticks(trial)
    path = _until_first_floor(trial[0], whole_path)
    count_flight(buffer, trial[: len(path)], path, ticks, fatal=True)
    if action_ended:
        buffer.add(Measure("ticks", trial[0].action, ticks), None)
    landing = trial[len(path) - 1]
    if landing.after.feet and not landing.touched(landing.after.feet, standing=True):
        buffer.add_fatal_drop(whole_path[-1][Y], trial[0])
    return True


def _is_out_of_play(record: TickRecord) -> bool:
    """Say whether the player has vanished, or has been put somewhere else by the game."""
    return not record.after.feet or max(map(abs, record.step)) > LONGEST_STEP_PIXELS


def _is_unforeseen_flight(trial: list[TickRecord]) -> bool:
    start, heights = trial[0], [dy for _, dy in path_of(trial[:_TAKEOFF_TICKS])]
    flight_predicted = start.predicted_mode == FLYING
    if flight_predicted and start.after.predicted["slip_case"] != GUESSED_FLIGHT:
        return False
    if start.start_mode == SUPPORTED:
        return min(heights) <= -LEVEL_PIXELS
    if start.start_mode == CLIMBING and start.pressed <= {"up"}:
        return False  # Nothing was pressed that lets go, so the player was knocked off.
    climbed_on = start.start_mode != CARRIED and start.after.responded
    return flight_predicted or (max(map(abs, heights)) >= LEVEL_PIXELS and not climbed_on)


def _until_first_floor(start: TickRecord, path: Steps) -> Steps:
    """Cut a flight's path where it first comes down to a floor, or to the height that it left."""
    assert start.before.feet
    (x, y), from_floor = start.before.feet, start.start_mode == SUPPORTED
    for index, ((_, earlier_dy), (dx, dy)) in enumerate(pairwise([(0, 0), *path])):
        for row in range(earlier_dy + 1, dy + 1):
            if floor_at(start.after.world, x + dx, y + row) or (from_floor and row == 0):
                return *path[:index], (dx, row)
    return path


def _count_end_of_ladder(
    buffer: EvidenceBuffer, climb: list[TickRecord] | None, fall: list[TickRecord]
) -> None:
    """If a climber fell straight down, credit the death to the climb off the ladder's end."""
    straight = not any(dx for dx, _ in path_of(fall[:_STRAIGHT_FALL_TICKS]))
    if climb and climb is not fall and fall[0].start_mode == CLIMBING and straight:
        buffer.add(attempt_of(buffer, climb, "dies"), None)

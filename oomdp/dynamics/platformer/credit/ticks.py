"""What one tick shows, if the player seems to have lived through it."""

from oomdp.core.jit import X, Y
from oomdp.dynamics.platformer.credit.buffer import EvidenceBuffer
from oomdp.dynamics.platformer.credit.landings import count_missed_catches
from oomdp.dynamics.platformer.credit.records import TickRecord, TouchedObject
from oomdp.dynamics.platformer.credit.supports import count_footing, credit_support
from oomdp.dynamics.platformer.credit.trials import attempt_of
from oomdp.dynamics.platformer.depths import AIRBORNE
from oomdp.dynamics.platformer.directions import ALL_SIDES, HORIZONTAL_SIDES, stick_x
from oomdp.dynamics.platformer.facts import Measure, Push, Seat
from oomdp.dynamics.platformer.filter.belief import TICK_END
from oomdp.dynamics.platformer.fitting.contacts import count_negative_examples
from oomdp.dynamics.platformer.simulator.body import (
    CARRIED,
    CLIMBING,
    FALLING,
    FLYING,
    HANGING_MODES,
    NONE,
    SUPPORTED,
    UNCONTROLLED,
    position,
)
from oomdp.dynamics.platformer.simulator.geometry import floor_at, nearest_object
from oomdp.dynamics.platformer.simulator.world import OFF_SCREEN
from oomdp.dynamics.screen import BOTTOM, LEFT, RIGHT, cell

_NOTABLE_RISK = 0.1  # To live through more risk than this is news for the rules.
_APPROACH_OFFSETS = -2, 2, -4, 4  # A prize may have moved so far in the tick in which it vanished.
_SAME_ROPE_PIXELS = 8  # A climber who is further from an object is not on that one.


def learn_tick(buffer: EvidenceBuffer, record: TickRecord) -> bool:
    """Count the facts of the buffer's latest tick. Return whether the laws need a refit."""
    after, mode = record.after, record.end_mode
    need_refit = _was_informative(record)
    if record.reward > 0:
        _credit_gain(buffer, record)
    if after.surprised:
        need_refit |= _learn_from_surprise(buffer, record)
    if after.feet is None or mode == UNCONTROLLED:
        return need_refit
    touched = record.touched(position(after.body), standing=mode == SUPPORTED)
    uneventful = not record.reward and not after.surprised
    if record.reward < 0:
        _credit_loss(buffer, record, touched)
    elif uneventful:
        _count_harmless(buffer, record, touched)
        _count_seat(buffer, record)
    if mode == SUPPORTED:
        need_refit |= credit_support(buffer, record, touched)
    elif mode == FALLING:
        return _count_edge(buffer, record) or need_refit
    elif mode == FLYING:
        _count_steering(buffer, record)
    need_refit |= _count_reach(buffer, record)
    if uneventful and record.before.feet and mode in (SUPPORTED, FLYING):
        need_refit |= _count_push(buffer, record)
    return need_refit


def _was_informative(record: TickRecord) -> bool:
    """Say whether a tick has tested a guess, or has gone otherwise than the laws said."""
    predicted = record.after.predicted
    tested = predicted["guessed"] or predicted["discovered"]
    wrong_gain = (record.reward > 0) != (predicted["gain"] > 0)
    wrong_loss = record.reward < 0 and not predicted["loss"]
    escaped = predicted["known_risk"] > _NOTABLE_RISK
    return bool(tested or record.after.surprised or wrong_gain or wrong_loss or escaped)


def _learn_from_surprise(buffer: EvidenceBuffer, record: TickRecord) -> bool:
    """Doubt a floor that has been flown through, or a catch that has not held."""
    feet, (x, y) = record.after.feet, position(record.after.predicted)
    if record.start_mode == FLYING and record.predicted_mode == SUPPORTED and feet:
        just_past = abs(feet[Y] - y) < 2 * record.step[Y]
        if just_past and not record.touched((x, y), standing=True):
            return count_footing(buffer, record, x, y, held=False, owner=None)
    if record.start_mode == CLIMBING and (previous := buffer.previous):
        let_go = "down" in record.pressed or ("fire" in record.pressed and record.step[Y] < 0)
        if not let_go and count_missed_catches(buffer, [previous]):
            buffer.retract([previous])
    return False


def _credit_gain(buffer: EvidenceBuffer, record: TickRecord) -> None:
    """Credit a reward to a touch, or else to the last choice and its place."""
    if record.start_mode != UNCONTROLLED:
        candidates = _possible_prizes(record)
        if buffer.assign_credit("pays", candidates, record, record.reward):
            return
    if record.trial and not any(earlier.reward > 0 for earlier in record.trial[:-1]):
        buffer.add(attempt_of(buffer, record.trial, "pays")._replace(reward=record.reward), None)


def _possible_prizes(record: TickRecord) -> list[TouchedObject]:
    """Return what may have paid. It is gone by now, so the objects are those of the tick before."""
    standing, (x, y) = record.end_mode == SUPPORTED, position(record.after.body)
    took_off = record.start_mode == SUPPORTED and not standing
    start = position(record.before.body)
    if took_off and (touched := record.touched(start, standing=True, earlier_objects=True)):
        return touched
    if record.after.feet is None:
        return []
    if touched := record.touched((x, y), standing, earlier_objects=True):
        return touched
    beside = [(x + offset, y) for offset in _APPROACH_OFFSETS]
    below = [(x, y + offset) for offset in _APPROACH_OFFSETS if offset > 0 and not standing]
    for place in beside + below:  # Some games pay for a jump over something.
        near = record.touched(place, standing, earlier_objects=True, only_at_end=True)
        if moving := [each for each in near if record.before.world.moving[each.obj]]:
            return moving
    return []


def _credit_loss(buffer: EvidenceBuffer, record: TickRecord, touched: list[TouchedObject]) -> None:
    """Credit a negative reward to a touch. That of a fall is credited when the fall has ended."""
    after = record.after
    assert after.feet
    if record.end_mode == FALLING or after.feet[Y] > after.body["y"]:
        return
    if record.predicted_mode == FLYING:
        # A blow can keep a jump from happening, and then the jump is what plans must avoid.
        touched = record.touched(position(after.predicted), standing=False)
    buffer.assign_credit("costs", touched, record, record.reward)


def _count_harmless(
    buffer: EvidenceBuffer, record: TickRecord, touched: list[TouchedObject]
) -> None:
    """Count each touch as a negative example, unless something else may have spared the player."""
    after = record.after
    assert after.feet
    sizes_underfoot = [record.half_width(each) for each in touched if each.footing]
    for each in touched:
        if each.footing and record.half_width(each) > min(sizes_underfoot):
            continue  # The player may be standing on something smaller within it.
        if each.footing and after.feet[Y] > after.body["y"]:
            continue  # The player may be sinking.
        holds_player = after.world.classes[each.obj] == after.body["holder"]
        if not holds_player and each.touch.kind in record.before.kinds:
            buffer.add(each.touch, record)


def _count_seat(buffer: EvidenceBuffer, record: TickRecord) -> None:
    """Count where a hanging player is from what holds it. A climber's height does not matter."""
    after, mode = record.after, record.end_mode
    if mode not in HANGING_MODES or after.body["holder"] == NONE or after.feet is None:
        return
    x, y = position(after.body)
    holder = nearest_object(after.world, after.body["holder"], TICK_END, x, y)
    if holder == NONE:
        return
    holder_x, holder_y = after.world.paths["middle"][holder, TICK_END].tolist()
    if mode == CARRIED or abs(x - holder_x) < _SAME_ROPE_PIXELS:
        dx, dy = after.feet[X] - holder_x, after.feet[Y] - holder_y if mode == CARRIED else 0.0
        buffer.add(Seat(*after.kinds[holder], AIRBORNE, dx, dy), record)


def _count_edge(buffer: EvidenceBuffer, record: TickRecord) -> bool:
    """Confirm that there is no floor where the player has walked off one."""
    after, floor_y = record.after, float(record.before.body["y"])
    assert after.feet
    x, _ = position(after.body)
    dropped = record.start_mode == SUPPORTED and after.feet[Y] > floor_y
    if not dropped or floor_at(after.world, x, floor_y):
        return False
    return count_footing(buffer, record, x, floor_y, held=False, owner=record)


def _count_steering(buffer: EvidenceBuffer, record: TickRecord) -> None:
    """Count how far the stick has moved a player who was already in flight."""
    after, direction = record.after, stick_x(record.pressed)
    if direction and after.feet and record.start_mode == FLYING and not record.in_chosen_action:
        beyond_law = (after.feet[X] - after.predicted["x"]) * direction
        buffer.add(Measure("steers", 0, round(beyond_law + buffer.laws.gravity.steers)), record)


def _count_reach(buffer: EvidenceBuffer, record: TickRecord) -> bool:
    """Count a place beyond the player's known range. Return whether this is one."""
    after, extended = record.after, False
    assert after.feet
    for side in ALL_SIDES if record.end_mode == CLIMBING else HORIZONTAL_SIDES:
        place, limit = after.feet[X if side in HORIZONTAL_SIDES else Y], after.world.limits[side]
        beyond = place > limit if side in (RIGHT, BOTTOM) else place < limit
        if beyond or abs(limit) == OFF_SCREEN:
            buffer.add(Measure("reach", side, place), record)
            extended = True
    return extended


def _count_push(buffer: EvidenceBuffer, record: TickRecord) -> bool:
    """Count the cells that the player has passed, and credit whatever has stopped it.

    Return whether the laws need a refit.
    """
    after, need_refit = record.after, False
    x0, dx, row = float(record.before.body["x"]), record.step[X], cell(after.body["y"] - 1)
    if _was_stopped(record):
        intended_dx = float(after.predicted["intended_dx"])
        obstacles = _obstacles_ahead(buffer, record, intended_dx)
        # With no terrain, all screens are one layout, and a wall on one says nothing of the next.
        if not buffer.assign_credit("blocks", obstacles, record) and after.world.has_terrain:
            side = LEFT if intended_dx < 0 else RIGHT
            buffer.add(Push(record.layout, side, cell(x0), row, passed=False), record)
        need_refit = after.slipped or bool(after.predicted["out_of_range"])
    side, direction = (LEFT, -1) if dx < 0 else (RIGHT, 1)
    for column in range(cell(x0), cell(x0 + dx), direction):
        buffer.add(Push(record.layout, side, column, row, passed=True), record)
    return need_refit


def _was_stopped(record: TickRecord) -> bool:
    """Say whether the player made no headway, and nothing but an obstacle accounts for that."""
    intended_dx, dx = record.after.predicted["intended_dx"], record.step[X]
    if abs(intended_dx) < 1 or dx * intended_dx > 0:
        return False
    if record.start_mode == record.end_mode == FLYING:
        rebounding = dx and any(earlier.after.slipped for earlier in (record.trial or ())[:-1])
        return not rebounding
    if record.start_mode == record.end_mode == SUPPORTED:
        # It takes a tick to turn round, and a first step may not outdo a conveyor.
        momentum = record.before.body["last_dx"] * intended_dx
        return bool(momentum >= (1 if record.drift_at(record.before.body) else 0))
    return False


def _obstacles_ahead(
    buffer: EvidenceBuffer, record: TickRecord, intended_dx: float
) -> list[TouchedObject]:
    """Return what the step would have run into, as far as the first touch never yet passed."""
    world, standing, facts = record.after.world, record.end_mode == SUPPORTED, buffer.evidence.facts
    x0, y = float(record.before.body["x"]), float(record.after.body["y"])
    direction, obstacles = 1 if intended_dx > 0 else -1, []
    for pixels in range(1, round(abs(intended_dx)) + 1):
        obstacles = [
            each
            for each in record.touched((x0 + pixels * direction, y), standing)
            if not each.footing or record.half_height(each) > world.player_height / 2
            if (world.paths["middle"][each.obj, TICK_END, X] - x0) * direction > 0
        ]
        touches = (each.touch for each in obstacles)
        if not all(
            count_negative_examples(touch, "blocks", facts.like(touch)) for touch in touches
        ):
            break
    return obstacles

"""What a trial shows of its action.

A trial is all the ticks from one choice that the player was free to make until the next: a step, a
rung of a ladder, or a whole jump.
"""

from itertools import pairwise
from typing import NamedTuple

from oomdp.core.jit import X, Y
from oomdp.dynamics.platformer.credit.buffer import EvidenceBuffer
from oomdp.dynamics.platformer.credit.landings import credit_catch, credit_landing
from oomdp.dynamics.platformer.credit.records import LEVEL_PIXELS, TickRecord
from oomdp.dynamics.platformer.directions import stick_y
from oomdp.dynamics.platformer.facts import FreeMove, Measure, PlaceAttempt, Steps
from oomdp.dynamics.platformer.filter.belief import TICK_END
from oomdp.dynamics.platformer.simulator.body import (
    AT_REST,
    CARRIED,
    CLIMBING,
    FLYING,
    LETTING_GO,
    MAX_SLIP_PIXELS,
    NONE,
    SUPPORTED,
    position,
    slip_case_of,
    slip_direction_of,
)
from oomdp.dynamics.platformer.simulator.geometry import anchored_place
from oomdp.dynamics.rulebook.platformer import MAX_STEPS

_LONGEST_CLIMB_PIXELS = 12  # Leaving a ladder by more than this a tick is a fall, and no climb.
_LAG_STEPS = 4  # The lag is measured to 1 / this of a tick, which is about a frame.


class _Shape(NamedTuple):
    """What a trial looked like.

    Attributes:
        path: Where the player was at each tick, from its start.
        level: Whether the player kept to one height.
        rose: Whether the player went clearly above that.
        vertical: Whether up or down was pressed, and the player did not leap aside.
        held_on: Whether the player was on the same ladder or carrier at the end as at the start.
        climbed: Whether the player went one way up or down a ladder: onto, along or off it.
    """

    path: Steps
    level: bool
    rose: bool
    vertical: bool
    held_on: bool
    climbed: bool


def learn_trial(buffer: EvidenceBuffer, trial: list[TickRecord]) -> bool:
    """Learn what a choice has led to. Return whether the laws need a refit."""
    start, end = trial[0], trial[-1]
    if not (start.before.feet and end.after.feet):
        return False
    buffer.add(Measure("ticks", start.action, action_ticks(trial)), None)
    need_refit = buffer.laws.domain.actions[start.action] not in buffer.laws.book.body.ticks
    shape = _shape_of(trial)
    if shape.held_on or (shape.climbed and not (shape.level and start.start_mode == SUPPORTED)):
        _count_climb(buffer, trial, shape)
    elif _is_ambiguous(trial, shape):
        pass
    elif shape.level and start.start_mode == SUPPORTED:
        _count_walk(buffer, trial, shape.path)
    else:
        need_refit |= _learn_time_in_air(buffer, trial, shape)
    return need_refit


def path_of(trial: list[TickRecord]) -> Steps:
    """Return where the feet were at each tick, from their start. While unseen they stay put."""
    x0, y0 = trial[0].before.feet or (0, 0)
    if trial[0].start_mode == SUPPORTED:  # A pose may have lifted the feet off the floor.
        y0 = float(trial[0].before.body["y"])
    path, place = [], (0, 0)
    for record in trial:
        if feet := record.after.feet:
            place = round(feet[X] - x0), round(feet[Y] - y0)
        path.append(place)
    return tuple(path)


def action_ticks(trial: list[TickRecord]) -> int:
    """Return the length of the action that began a trial."""
    return sum(record.in_chosen_action for record in trial)


def attempt_of(
    buffer: EvidenceBuffer, trial: list[TickRecord], outcome: str, steps: Steps = ()
) -> PlaceAttempt:
    """Return the fact that a trial's action, at the place where it began, had this outcome."""
    start = trial[0]
    anchor, x, y = anchored_place(start.before.world, start.before.body, TICK_END)
    cls = None if anchor == NONE else buffer.laws.domain.classes[anchor]
    layout = start.layout if anchor == NONE else None
    return PlaceAttempt(
        start.start_mode, cls, layout, start.action, round(x), round(y), outcome, steps
    )


def _shape_of(trial: list[TickRecord]) -> _Shape:
    start, path = trial[0], path_of(trial)
    first_mode, last_mode, heights = start.start_mode, trial[-1].end_mode, [dy for _, dy in path]
    (first_dx, _), (net_dx, net_dy) = path[0], path[-1]
    pressed_vertical = not start.pressed.isdisjoint(("up", "down"))
    vertical = pressed_vertical and abs(first_dx) <= start.after.world.player_width
    one_way = all((b - a) * net_dy >= -abs(net_dy) for a, b in pairwise([0, *heights]))
    if last_mode == CLIMBING:
        on_ladder = first_mode in (SUPPORTED, CLIMBING)
    else:
        slow = abs(net_dy) <= _LONGEST_CLIMB_PIXELS * action_ticks(trial)
        on_ladder = first_mode == CLIMBING and slow
    kept_to_ladder = first_mode == last_mode == CLIMBING and abs(net_dx) <= 1
    return _Shape(
        path=path,
        level=max(map(abs, heights)) < LEVEL_PIXELS,
        rose=min(heights) <= -LEVEL_PIXELS,
        vertical=vertical,
        held_on=kept_to_ladder or first_mode == last_mode == CARRIED,
        climbed=vertical and one_way and on_ladder,
    )


def _is_ambiguous(trial: list[TickRecord], shape: _Shape) -> bool:
    """Say whether a trial that is no climb could teach something false of its action."""
    if any(record.reward < 0 for record in trial) and (shape.level or shape.rose):
        return True  # A blow may have changed the move.
    if not shape.level:
        return False
    if shape.vertical and stick_y(trial[0].pressed) * sum(each.step[Y] for each in trial) > 0:
        return True  # The player may be on a ladder that goes on through this floor.
    # A player who seemed to hang, and has ended on a floor at that height, was on it all along.
    return trial[0].start_mode != SUPPORTED and trial[-1].end_mode == SUPPORTED


def _least_ticks(buffer: EvidenceBuffer, action: int, ticks: int) -> int:
    """Return the length of an action that took so many ticks, had nothing prolonged it."""
    return min(ticks, buffer.laws.book.body.ticks.get(buffer.laws.domain.actions[action], ticks))


def _count_climb(buffer: EvidenceBuffer, trial: list[TickRecord], shape: _Shape) -> None:
    start, end, (dx, dy) = trial[0], trial[-1], shape.path[-1]
    attempt = attempt_of(buffer, trial, "climbs")
    anchor, x, y = anchored_place(end.after.world, end.after.body, TICK_END)
    if start.start_mode == SUPPORTED and anchor != NONE:
        # The climb is learned relative to what was taken hold of. The floor only counts a try.
        buffer.add(attempt._replace(outcome="falls"), end)
        cls = buffer.laws.domain.classes[anchor]
        attempt = attempt._replace(anchor=cls, layout=None, x=round(x - dx), y=round(y - dy))
    if len(trial) == 1 and shape.climbed and shape.held_on:
        dy = _climb_without_lag(buffer, start)
    padding = [(0, 0)] * (_least_ticks(buffer, start.action, action_ticks(trial)) - 1)
    buffer.add(attempt._replace(steps=((attempt.x + dx, dy), *padding)), end)


def _climb_without_lag(buffer: EvidenceBuffer, record: TickRecord) -> int:
    """Return a climber's step, had the action before it had no share in it."""
    lag, dy, previous = buffer.laws.gravity.lag, record.step[Y], buffer.previous
    if record.repeated or not dy or lag == 1 or previous is None:
        return round(dy)
    return round((dy - lag * previous.step[Y]) / (1 - lag))


def _count_walk(buffer: EvidenceBuffer, trial: list[TickRecord], path: Steps) -> None:
    start, end = trial[0], trial[-1]
    buffer.add(attempt_of(buffer, trial, "walks"), end)
    dx = path[-1][X] - sum(record.drift_at(record.before.body) for record in trial)
    steps = (round(dx), 0), *[(0, 0)] * (action_ticks(trial) - 1)
    buffer.add(FreeMove(start.action, steps, flight_ticks=0, doubtful=not start.repeated), end)
    # At a change of speed, the step shows how much of it is still the last one's.
    old_dx, new_dx = start.before.body["last_dx"], start.after.predicted["last_dx"]
    changed = len(trial) == 1 and start.predicted_mode == SUPPORTED and abs(old_dx - new_dx) > 1
    blocked = new_dx and not dx
    if changed and not blocked:
        lag = round(_LAG_STEPS * (dx - new_dx) / (old_dx - new_dx)) / _LAG_STEPS
        buffer.add(Measure("lag", 0, lag), end)
    _count_slip(buffer, trial)


def _learn_time_in_air(buffer: EvidenceBuffer, trial: list[TickRecord], shape: _Shape) -> bool:
    """Learn from a flight or a fall, and from its end. Return whether the laws need a refit."""
    if shape.rose or trial[0].start_mode != SUPPORTED:
        count_flight(buffer, trial, shape.path, action_ticks(trial))
        _count_slip(buffer, trial)
    else:
        buffer.add(attempt_of(buffer, trial, "falls"), trial[-1])
    if shape.level:
        return False
    if trial[-1].end_mode == SUPPORTED:
        return credit_landing(buffer, trial)
    credit_catch(buffer, trial)
    return False


def count_flight(
    buffer: EvidenceBuffer, trial: list[TickRecord], path: Steps, ticks: int, *, fatal: bool = False
) -> None:
    """Count the `path` of a flight whose action took so many `ticks`. A `fatal` one is in doubt."""
    start, end = trial[0], trial[-1]
    owner = None if fatal else end
    aloft = [index for index, (_, y) in enumerate(path) if abs(y - path[-1][Y]) > 1]
    flight_ticks = min(max(aloft, default=-1) + 2, len(path), MAX_STEPS)
    lag_dx = round(buffer.laws.gravity.lag * start.before.body["last_dx"])
    steps = tuple((x - x0, y - y0) for (x0, y0), (x, y) in pairwise([(lag_dx, 0), *path]))
    if start.start_mode != SUPPORTED:  # Letting go is learned for each place.
        buffer.add(attempt_of(buffer, trial, "flies", steps[:flight_ticks]), owner)
        return
    buffer.add(attempt_of(buffer, trial, "flies"), owner)
    steered = any(each.pressed & {"left", "right"} and not each.in_chosen_action for each in trial)
    if steered or not (fatal or end.end_mode == SUPPORTED):
        return
    on_ground = [
        (dx, 0) for dx, _ in steps[flight_ticks : _least_ticks(buffer, start.action, ticks)]
    ]
    steps = (*steps[:flight_ticks], *on_ground)[:MAX_STEPS]
    drifted = bool(start.drift_at(start.before.body) or start.drift_at(end.after.body))
    buffer.add(FreeMove(start.action, steps, flight_ticks, doubtful=fatal or drifted), owner)


def _count_slip(buffer: EvidenceBuffer, trial: list[TickRecord]) -> None:
    """Count how far off its law a move has ended, if nothing else can account for that."""
    start, beliefs = trial[0], [record.after for record in trial]
    last_dx, dx = start.before.body["last_dx"], start.after.predicted["intended_dx"]
    case = LETTING_GO
    if start.start_mode == SUPPORTED:
        case = slip_case_of(SUPPORTED, start.predicted_mode == FLYING, last_dx, dx)
        if case == AT_REST or any(map(_was_blocked, trial)):
            return
    if any(b.surprised or b.predicted["out_of_range"] or b.predicted["guessed"] for b in beliefs):
        return
    error = round(sum(b.feet[X] - b.predicted["x"] for b in beliefs if b.feet))
    if abs(error) <= MAX_SLIP_PIXELS:
        buffer.add(Measure("slip", case, error * slip_direction_of(last_dx, dx)), trial[-1])


def _was_blocked(record: TickRecord) -> bool:
    after = record.after
    return after.slipped and bool(record.touched(position(after.predicted), standing=True))

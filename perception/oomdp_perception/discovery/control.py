"""Which object responds to the joystick, and what each direction does to it.

Each family's motion and pose are regressed on the buttons, and evidence is a t-statistic. The ticks
of one hold of the joystick are not independent, so each hold is one sample.
"""

from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oomdp_perception.discovery.families import LONG_TICKS, Family
from oomdp_perception.discovery.film import Film
from oomdp_perception.discovery.tracklets import offset
from oomdp_perception.shapes import Outline
from oomdp_perception.tracking.responses import SURE

STICK = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}
# In standard errors: what counts as a response.
SIGNIFICANT = 3.5
_MIN_SAMPLES = 15
# A player has fewer look-alikes than this on the screen, on average.
_MAX_COPIES = 6
# If the stick stirs this many families, in no direction of their own, it is the view that it moves.
_VIEW_FAMILIES = 3
# The ticks by which a response may come late, as a hop or a heavy ship's does.
_LAGS = 0, 2, 5
# A hop begins after this long at rest, and is over after this long.
_REST_TICKS, _HOP_TICKS = 2, 8
# A change of pose counts for less than a move, since there are more of them to try.
_POSE_HANDICAP, _POSE_WEIGHT = 1.0, 0.5
# In ranking families, a sprite gains nothing by having more pixels than this.
_FULL_SIZE_PIXELS = 40
# Scenery goes against the view's shift in over this share of the ticks in which it moves.
_WITH_VIEW_SHARE = 0.7
# These keep a regression finite where a button is never pressed, or a response never varies.
_RIDGE, _MIN_VARIANCE = 1e-3, 0.01

Floats = NDArray[np.float64]
# The columns of a table of responses, each summed over a family's objects.
_COLUMNS = _COUNT, _DX, _DY, _CHANGED_POSE, _HEIGHT, _WIDTH, _LEAN = range(7)
_MOVE = slice(_DX, _DY + 1)
_SHAPE = slice(_HEIGHT, _LEAN + 1)


class Control(NamedTuple):
    """The hypothesis that the joystick controls the family `player`."""

    player: Family
    evidence: float  # in standard errors
    directions: dict[str, tuple[int, int]]  # where each direction of the stick was seen to send it
    speed: tuple[float, float] = (0, 0)  # in pixels a tick, along x and y


class _Holds(NamedTuple):
    """The stretches of a film in which the joystick does not change."""

    of_tick: NDArray[np.int64]  # (ticks,): the number of each tick's hold
    buttons: Floats  # (holds, 6): a 1 for the intercept, then each of `STICK`, then fire


def find_controls(
    film: Film, families: Sequence[Family], shifts: NDArray[np.int64]
) -> list[Control]:
    """Up to three families that respond to the stick, the likeliest player first.

    `shifts` is (ticks, 2): the pixels by which the view moved in each tick.
    """
    holds, found = _find_holds(film), []
    for family in families:
        counts = np.array(family.counts(film.ticks))
        copies = counts[counts > 0].mean()
        # Playfield changes its shape as it scrolls, and the stick drives the scrolling. Several
        # pieces of it at once are scenery, even where no scrolling has been found.
        if copies > _MAX_COPIES or (family.blocky and (shifts.any() or copies > 2)):
            continue
        # Two poses that alternate, as a tank's treads do, only show that the view is moving.
        if not family.moves and len(family.outlines) <= 2:
            continue
        control = _best_control(family, holds, shifts)
        if control.evidence > SIGNIFICANT:
            presence = (counts > 0).mean() / max(copies, 1)
            found.append((_player_score(control, presence), control))
    controls = [control for _, control in sorted(found, key=lambda pair: -pair[0])]
    stirred = [each for each in controls if not (each.directions or _stays(each.player))]
    if len(stirred) >= _VIEW_FAMILIES:
        controls = [each for each in controls if each not in stirred]
    return [control._replace(speed=_speed(control.player)) for control in controls[:3]]


def against_stick(film: Film, moves: NDArray[np.int64]) -> float:
    """In standard errors, how surely (ticks, 2) moves go against the stick, as scenery's do."""
    holds = _find_holds(film)
    sums = _sum_by_hold(np.column_stack([np.ones(len(moves)), np.sign(moves)]), holds, lag=0)
    up, down, left, right, _ = _t_values(holds.buttons, _means(sums))
    (across, _), (_, upright) = left - right, up - down
    return float(max(across, upright) / 2**0.5)


def moves_with_view(film: Film, family: Family, shifts: NDArray[np.int64]) -> bool:
    """Whether the family moves only as the picture does, or plainly against the stick."""
    if not family.moves:
        return False
    moves = np.zeros_like(shifts)
    for tracklet in family.travellers:
        for tick, dx, dy in tracklet.steps:
            moves[tick] += dx, dy
    moving = moves.any(axis=1)
    with_picture = (moves * shifts).sum(axis=1) < 0
    if with_picture.sum() > _WITH_VIEW_SHARE * moving.sum():
        return True
    return against_stick(film, moves) > SURE


def _stays(family: Family) -> bool:
    """Whether its objects stay in sight for very long, as a player does while all passes by."""
    least_ticks = 2 * LONG_TICKS if family.moves else LONG_TICKS
    return family.ticks >= least_ticks * len(family.tracklets)


def _find_holds(film: Film) -> _Holds:
    of_tick = np.cumsum([0, *(a != b for a, b in pairwise(film.buttons))])
    names = (*STICK, "fire")
    buttons = [[1, *(name in held for name in names)] for held, _ in groupby(film.buttons)]
    return _Holds(of_tick, np.array(buttons, float))


def _best_control(family: Family, holds: _Holds, shifts: NDArray[np.int64]) -> Control:
    """The strongest way in which it responds: at once, after a lag, by hops or by turns."""
    responses = _responses(family, shifts)
    controls = [_fit(family, holds.buttons, _sum_by_hold(responses, holds, lag)) for lag in _LAGS]
    ticks, hops = _hops(family)
    controls.append(_fit(family, holds.buttons[holds.of_tick[ticks]], hops))
    controls.append(Control(family, _hop_evidence(holds, ticks, hops), {}))
    controls.append(Control(family, _turn_evidence(family, holds), {}))
    return max(controls, key=lambda control: control.evidence)


def _player_score(control: Control, presence: float) -> float:
    """How likely the family is to be the player, and not just something else that responds.

    `presence` is the share of ticks in which it is in sight, over its usual number of objects.
    """
    family = control.player
    # The stick may drive the view, and so the poses of all that passes by.
    weight = 1 if control.directions or not family.moves else _POSE_WEIGHT
    # Whatever chases the player follows the stick too, but in fewer of its directions.
    weight *= 1 + len(control.directions) / len(STICK)
    # A player is mostly in sight and alone, and is larger than what it holds or fires.
    size = min(family.main.pixels, _FULL_SIZE_PIXELS)
    return float(weight * control.evidence * presence**0.5 * size**0.25)


def _responses(family: Family, shifts: NDArray[np.int64]) -> Floats:
    """A table of responses with a row for each tick. A move counts by its sign alone."""
    ticks = len(shifts)
    table = np.zeros((ticks, len(_COLUMNS)))
    # A pose holds until the next change, so it is added as a difference and then summed up.
    differences = np.zeros((ticks + 1, len(_COLUMNS)))
    pose_rows: dict[Outline, Floats] = {}
    for tracklet in family.travellers if family.moves else family.tracklets:
        for tick, placed, duration in tracklet.spans():
            outline = placed.sprite.outline
            if outline not in pose_rows:
                pose_rows[outline] = _pose_row(outline)
            differences[tick] += pose_rows[outline]
            differences[tick + duration] -= pose_rows[outline]
        for (tick, dx, dy), ((_, a), (_, b)) in zip(tracklet.steps, pairwise(tracklet.changes)):
            table[tick, _DX] += dx
            table[tick, _DY] += dy
            if a.sprite.outline != b.sprite.outline:
                table[tick, _CHANGED_POSE] += 1
    table += differences.cumsum(axis=0)[:-1]
    # What stays put on a screen that scrolls is moving in the world.
    table[:, _MOVE] = np.sign(table[:, _MOVE] + table[:, [_COUNT]] * shifts)
    return table


def _pose_row(outline: Outline) -> Floats:
    """What one object in this pose adds to a row of responses."""
    _, columns = np.nonzero(outline.mask())
    lean = columns.mean() - (outline.w - 1) / 2
    row = np.zeros(len(_COLUMNS))
    row[_COUNT] = 1
    row[_SHAPE] = outline.h, outline.w, 4 * lean
    return row


def _hops(family: Family) -> tuple[list[int], Floats]:
    """The tick at which each move from rest began, and a table of responses with a row for each.

    A player that hops reads the stick only at rest.
    """
    ticks, moves = [], []
    for tracklet in family.tracklets:
        for (rested_since, start), (tick, _) in pairwise(tracklet.changes):
            if tick - rested_since >= _REST_TICKS:
                ticks.append(tick)
                moves.append(offset(start, tracklet.at(tick + _HOP_TICKS - 1)))
    table = np.zeros((len(ticks), len(_COLUMNS)))
    table[:, _COUNT] = 1
    # A move of under three pixels may be only a change of pose.
    table[:, _MOVE] = np.sign(np.fix(np.array(moves).reshape(-1, 2) / 3))
    return ticks, table


def _hop_evidence(holds: _Holds, ticks: list[int], hops: Floats) -> float:
    """In standard errors, whether hops begin as the stick changes, and follow it, even aslant.

    It rests on few hops, and so never counts as `SURE`.
    """
    if len(ticks) < _MIN_SAMPLES:
        return 0.0
    stick_changed = np.diff(holds.of_tick, prepend=0)
    chance = stick_changed.mean()
    standard_error = (chance * (1 - chance) / len(ticks)) ** 0.5
    promptness = (stick_changed[ticks].mean() - chance) / standard_error
    up, down, left, right, _ = _t_values(holds.buttons[holds.of_tick[ticks]], hops[:, _MOVE])
    steering = np.linalg.norm([down - up, right - left]) / 2**0.5
    return float(min((promptness + steering - _POSE_HANDICAP) / 2**0.5, SURE - 1))


def _turn_evidence(family: Family, holds: _Holds) -> float:
    """In standard errors, whether the stick decides which way one pose turns into another.

    A ship that turns on the spot does so. It says nothing of where the object goes, and so never
    counts as `SURE`.
    """
    _, up, down, left, right, _ = holds.buttons[holds.of_tick].T
    sticks = np.column_stack([right - left, down - up])
    turns: dict[tuple[Outline, Outline], list[Floats]] = {}
    for tracklet in family.tracklets:
        for (_, before), (tick, after) in pairwise(tracklet.changes):
            old, new = before.sprite.outline, after.sprite.outline
            if old != new:
                stick = sticks[tick] if old < new else -sticks[tick]
                turns.setdefault((min(old, new), max(old, new)), []).append(stick)
    chi_square, degrees = 0.0, 0
    for pushes in map(np.array, turns.values()):
        for axis in pushes.T:
            if (pressed := np.count_nonzero(axis)) > 1:
                chi_square += axis.sum() ** 2 / pressed
                degrees += 1
    excess = chi_square - degrees - SIGNIFICANT * (2 * degrees) ** 0.5
    return float(min(max(excess, 0) ** 0.5, SURE - 1))


def _sum_by_hold(table: Floats, holds: _Holds, lag: int) -> Floats:
    """Sum the rows of ticks, each into the hold that was in force `lag` ticks before it."""
    causes, count = holds.of_tick[: len(holds.of_tick) - lag], len(holds.buttons)
    return np.stack([np.bincount(causes, column[lag:], count) for column in table.T], axis=1)


def _means(sums: Floats) -> Floats:
    """Every column after `_COUNT`, divided by it. The first two are then dx and dy."""
    return sums[:, _COUNT + 1 :] / sums[:, [_COUNT]]


def _t_values(x: Floats, y: Floats) -> Floats:
    """Regress `y` on `x`, and give each coefficient but the intercept over its standard error."""
    inverse = np.linalg.inv(x.T @ x + _RIDGE * np.eye(x.shape[1]))
    weights = inverse @ x.T @ y
    variances = (y - x @ weights).var(axis=0) + _MIN_VARIANCE
    errors = np.sqrt(np.outer(inverse.diagonal(), variances))
    return np.asarray(weights / errors)[1:]


def _fit(family: Family, buttons: Floats, sums: Floats) -> Control:
    """Test whether a table of responses depends on the `buttons` of its rows."""
    in_sight = sums[:, _COUNT] > 0.5
    if in_sight.sum() < _MIN_SAMPLES:
        return Control(family, 0, {})
    t_values = _t_values(buttons[in_sight], _means(sums[in_sight]))
    of_moves, of_poses = np.hsplit(t_values, [2])
    by_direction = dict(zip(STICK, of_moves))
    directions: dict[str, tuple[int, int]] = {}
    evidence = 0.0
    for one, opposite in (("up", "down"), ("left", "right")):
        contrast = (by_direction[opposite] - by_direction[one]) / 2**0.5
        axis = int(np.abs(contrast).argmax())
        sign = 1 if contrast[axis] > 0 else -1
        dx, dy = (sign, 0) if axis == 0 else (0, sign)
        # What goes against the stick is scenery that scrolls.
        if abs(contrast[axis]) > SIGNIFICANT and (dx, dy) != STICK[one]:
            directions |= {one: (-dx, -dy), opposite: (dx, dy)}
            evidence = float(np.hypot(evidence, contrast[axis]))
    pose_evidence = float(np.abs(of_poses).max()) - _POSE_HANDICAP
    if pose_evidence > SIGNIFICANT:
        evidence = max(float(np.hypot(evidence, _POSE_WEIGHT * pose_evidence)), SIGNIFICANT + 0.1)
    return Control(family, evidence, directions)


def _speed(family: Family) -> tuple[float, float]:
    """The median length in pixels of its moves along x, and of those along y."""
    steps = [step for tracklet in family.travellers for step in tracklet.steps]
    across = [abs(step.dx) for step in steps if step.dx]
    down = [abs(step.dy) for step in steps if step.dy]
    return float(np.median(across or [0])), float(np.median(down or [0]))

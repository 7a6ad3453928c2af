"""Learning what each action does to the player, on each axis, by robust linear regression.

step = push[action] + keep[action] * last step + lag[last action]
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from oomdp.core.domain import Domain
from oomdp.core.jit import Array, X, Y
from oomdp.dynamics.rulebook import Move
from oomdp.dynamics.screen import AXES

KNOWN_AFTER_TICKS = 8
_KEPT_SAMPLES = 160
FREE_ON_BOTH_AXES = 1 << X | 1 << Y
# A push that is under this share of the greatest, or under so many pixels, is noise.
_NOISE_SHARE = 0.12
_LEAST_PUSH_PIXELS = 0.35
# So is one that has moved the player in less than this share of its ticks.
_LEAST_MOVING_SHARE = 0.2
# Two pushes are the same within this share of the greatest of all, and this share of their own.
_SAME_SHARE = 0.22
_SAME_OWN_SHARE = 0.35
# Inertia is believed if it makes the mean error of a step this much smaller.
_INERTIA_PIXELS = 0.05
# A smaller `keep` or `lag` than these is rounded to 0.
_LEAST_KEEP = 0.08
_LEAST_LAG_PIXELS = 0.2
# An outlier's error is over this, plus three times the median error.
_OUTLIER_PIXELS = 1.5
# The ridge penalties of push, keep and lag. The last two stay 0 unless the data insist.
_RIDGES = 1e-2, 10.0, 4.0
# The player glides if it keeps this share of its speed when it is let go.
_GLIDING_SHARE = 0.7


class StepSample(NamedTuple):
    """One tick of an action: the action and step before it, and its own step, in pixels.

    `free` has a bit for each axis on which no known wall or limit was in the way.
    """

    last_action: int
    last_dx: float
    last_dy: float
    dx: float
    dy: float
    free: int = FREE_ON_BOTH_AXES


Samples = Mapping[int, Sequence[StepSample]]
"""By action."""


class _Ticks(NamedTuple):
    """Samples as columns. `last_step` and `step` are (sample, axis)."""

    action: Array
    last_action: Array
    last_step: Array
    step: Array
    free: Array

    def where(self, chosen: Array) -> "_Ticks":
        return _Ticks(*(column[chosen] for column in self))


class _Coefficients(NamedTuple):
    """The law's numbers for each group of actions. Group 0 has no push and no lag."""

    push: Array
    keep: Array
    lag: Array


def keep_sample(samples: list[StepSample], action: int, sample: StepSample) -> None:
    """Add to an action's `samples`, and drop an old one if there are too many.

    A held action cannot tell push from inertia, so such ticks never crowd the others out.
    """
    samples.append(sample)
    if len(samples) > _KEPT_SAMPLES:
        held = [i for i, each in enumerate(samples) if each.last_action == action]
        del samples[held[0] if 3 * len(held) > len(samples) else 0]


def directions(domain: Domain) -> list[frozenset[str]]:
    """By action: the ways in which it pushes the joystick."""
    return [domain.pressed(action) - {"fire"} for action in range(len(domain.actions))]


def is_four_way(samples: Samples, domain: Domain) -> bool:
    """Whether diagonal presses move the player along either axis, but seldom along both at once."""
    ways = directions(domain)
    steps = [(s.dx, s.dy) for action, own in samples.items() if len(ways[action]) == 2 for s in own]
    along_x, along_y = (np.abs(np.reshape(steps, (-1, 2))) >= 1).T
    fewer = min(along_x.sum(), along_y.sum())
    return bool(fewer >= 2 * KNOWN_AFTER_TICKS and (along_x & along_y).sum() < fewer / 2)


def fit_moves(
    samples: Samples, domain: Domain, four_way: bool = False, inertia: bool = True
) -> tuple[list[Move], float]:
    """A law for each group of actions that are alike on an axis, and a step's relative error."""
    ticks = _columns(samples)
    pressed_axes = np.array([_axis_of(ways) for ways in directions(domain)])
    if four_way:  # Where a push did not turn the player, there was a wall.
        pressed = pressed_axes[ticks.action]
        ticks = ticks.where((pressed < 0) | (ticks.step[np.arange(len(pressed)), pressed] != 0))
    free_ticks = [ticks.where(ticks.free >> axis & 1 == 1) for axis in (X, Y)]
    groups = [_group_actions(free_ticks[axis], axis, domain) for axis in (X, Y)]
    if four_way:  # Along the other axis, the player only goes on as before.
        groups = [np.where(pressed_axes == axis, groups[axis], 0) for axis in (X, Y)]
    names = {action: domain.actions[action] for action in sorted(samples)}
    moves, total_error, total_distance = [], 0.0, 1.0
    for axis in (X, Y):
        if groups[axis].any():
            found, error, distance = _fit_axis(free_ticks[axis], axis, groups, names, inertia)
            moves += found
            total_error += error
            total_distance += distance
    return moves, round(total_error / total_distance, 2)


def glides(samples: Samples, moves: Sequence[Move], names: Sequence[str]) -> bool:
    """Whether the player keeps its speed through a second tick with no push."""
    pushing = {names.index(action) for move in strong_moves(moves) for action in move.actions}
    coasting = [
        sample
        for action, own in samples.items()
        for sample in own
        if action not in pushing and sample.last_action not in pushing
        if sample.free == FREE_ON_BOTH_AXES and abs(sample.last_dx) + abs(sample.last_dy) >= 1
    ]
    if len(coasting) < 2 * KNOWN_AFTER_TICKS:
        return False
    # A slow walk goes by steps of uneven length, so they are compared in sum.
    ticks = _columns({0: coasting})
    kept = (np.sign(ticks.last_step) * ticks.step).sum()
    return bool(kept > _GLIDING_SHARE * np.abs(ticks.last_step).sum())


def strong_moves(moves: Sequence[Move]) -> list[Move]:
    """The moves that are real if the player glides. A weak push is then only its usual course."""
    drives = [(move, abs(move.push + move.lag)) for move in moves if move.push]
    tops = {axis: max([0, *(d for move, d in drives if move.axis == axis)]) for axis in AXES}
    return [move for move, drive in drives if 2 * drive > tops[move.axis]]


def _columns(samples: Samples) -> _Ticks:
    rows = [(action, *sample) for action in sorted(samples) for sample in samples[action]]
    table = np.array(rows, float).reshape(-1, 1 + len(StepSample._fields))
    action, last_action, last_dx, last_dy, dx, dy, free = table.T
    last_step, step = np.column_stack([last_dx, last_dy]), np.column_stack([dx, dy])
    return _Ticks(action.astype(int), last_action.astype(int), last_step, step, free.astype(int))


def _axis_of(ways: frozenset[str]) -> int:
    """The axis of one direction of the joystick; -1 for none, or for a diagonal."""
    if len(ways) != 1:
        return -1
    return Y if ways <= {"up", "down"} else X


def _fit_axis(
    ticks: _Ticks, axis: int, push_groups: list[Array], names: Mapping[int, str], inertia: bool
) -> tuple[list[Move], float, float]:
    """The moves along one axis, with the sums of their errors and of the steps, in pixels."""
    own, other = push_groups[axis], push_groups[1 - axis]
    # The actions that push only across this axis are a group too: they may end motion along it.
    is_across, across_group = (own == 0) & (other > 0), own.max() + 1
    groups = np.where(is_across, across_group, own)
    ticks = ticks.where(~is_across[ticks.action] | (ticks.step[:, 1 - axis] != 0))
    group, last_group = groups[ticks.action], own[ticks.last_action]
    last, step, count = ticks.last_step[:, axis], ticks.step[:, axis], groups.max() + 1
    # A tick in which a push did nothing was against a wall that is not known yet.
    inliers = usable = (group == 0) | (group == across_group) | (step != 0)
    for _ in range(3):
        law = _solve(group[inliers], last_group[inliers], last[inliers], step[inliers], count)
        errors = np.abs(law.push[group] + law.keep[group] * last + law.lag[last_group] - step)
        inliers = usable & (errors <= _OUTLIER_PIXELS + 3 * np.median(errors[usable]))
    # The last step and the last action can stand for each other and cancel out, so try without.
    nothing = np.zeros(inliers.sum(), int)
    plain = _solve(group[inliers], nothing, nothing, step[inliers], count)
    plain_error = np.abs(plain.push[group] - step)[inliers].sum()
    if not inertia or plain_error <= (errors[inliers] + _INERTIA_PIXELS).sum():
        law = plain
    moves = []
    for number, (push, keep, lag) in enumerate(np.transpose(law).round(2).tolist()):
        move = Move(
            axis=AXES[axis],
            actions=tuple(name for action, name in names.items() if groups[action] == number),
            push=0 if number == across_group else push,
            keep=min(max(keep, -1), 1) if abs(keep) >= _LEAST_KEEP else 0,
            lag=lag if abs(lag) >= _LEAST_LAG_PIXELS else 0,
            count=int((inliers & (group == number)).sum()),
        )
        if move.push or move.keep:
            moves.append(move)
    return moves, float(errors[inliers].sum()), float(np.abs(step[inliers]).sum())


def _group_actions(ticks: _Ticks, axis: int, domain: Domain) -> Array:
    """By action: a number that is shared by those that push alike along `axis`, or 0 for none."""
    count, step = len(domain.actions), ticks.step[:, axis]
    if not step.any():
        return np.zeros(count, int)
    drives = _drives(ticks, axis, count)
    pushing = np.abs(drives) > max(_NOISE_SHARE * np.abs(drives).max(), _LEAST_PUSH_PIXELS)
    moved_that_way = np.bincount(ticks.action, step * drives[ticks.action] > 0, count)
    pushing &= moved_that_way > _LEAST_MOVING_SHARE * np.bincount(ticks.action, minlength=count)
    # Walls hide pushes, so their sizes are measured again, from the ticks with a step.
    drives = _drives(ticks.where(~pushing[ticks.action] | (step != 0)), axis, count)
    top = np.abs(drives).max()
    pushing &= np.abs(drives) > _NOISE_SHARE * top
    pushing &= _pushes_as_a_button_does(np.where(pushing, drives, 0), domain)
    groups, members = np.zeros(count, int), list[float]()
    for action in np.argsort(drives, kind="stable"):
        if not pushing[action]:
            continue
        drive, mean = drives[action], sum(members) / max(len(members), 1)
        tolerance = min(_SAME_SHARE * top, _SAME_OWN_SHARE * max(abs(mean), abs(drive)))
        if not members or drive * mean < 0 or drive - mean > tolerance:
            members, number = [], groups.max() + 1
        members.append(drive)
        groups[action] = number
    return groups


def _drives(ticks: _Ticks, axis: int, count: int) -> Array:
    """By action: its push plus its lag, with each action as a group of its own."""
    last, step = ticks.last_step[:, axis], ticks.step[:, axis]
    law = _solve(ticks.action + 1, ticks.last_action + 1, last, step, count + 1, one_keep=True)
    return np.asarray((law.push + law.lag)[1:])


def _pushes_as_a_button_does(drives: Array, domain: Domain) -> Array:
    """By action: whether it pushes the way that one of its buttons does alone, or may.

    Any other push is only the course that the player happened to be on.
    """
    buttons = [domain.pressed(action) for action in range(len(drives))]
    alone: dict[str, float] = {}
    for held, drive in zip(buttons, drives):
        if len(held) == 1:
            alone.setdefault(min(held), drive)
    return np.array(
        [
            len(held) < 2 or any(alone.get(button, drive) * drive > 0 for button in held)
            for held, drive in zip(buttons, drives)
        ]
    )


def _solve(
    group: Array, last_group: Array, last: Array, step: Array, count: int, one_keep: bool = False
) -> _Coefficients:
    """Ridge regression of `step` for `count` groups. With `one_keep`, they share group 0's keep.

    Each sample has three nonzero regressors, so the normal equations are summed directly.
    """
    keep_group = np.zeros_like(group) if one_keep else group
    indices = np.stack([group, count + keep_group, 2 * count + last_group])
    regressors = np.stack([group > 0, last, last_group > 0]).astype(float)
    size = 3 * count
    pairs = (indices[:, None] * size + indices).ravel()
    products = (regressors[:, None] * regressors).ravel()
    moments = np.bincount(pairs, products, size * size).reshape(size, size)
    targets = np.bincount(indices.ravel(), (regressors * step).ravel(), size)
    ridge = np.diag(np.repeat(_RIDGES, count))
    return _Coefficients(*np.linalg.solve(moments + ridge, targets).reshape(3, count))

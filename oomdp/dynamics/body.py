"""Learning what each action does to the player, on each axis and with inertia."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from oomdp.core.domain import Domain
from oomdp.core.jit import Array
from oomdp.dynamics.rulebook import AXES, Move

KNOWN_AFTER_TICKS, _KEPT_SAMPLES = 8, 160
# As shares of the greatest push: less than the first is no push, and within the second is the same.
_NOISE_SHARE, _SAME_SHARE = 0.12, 0.22
# However small beside that, two pushes differ if they do by this share of the greater.
_SAME_OWN_SHARE = 0.35
_LEAST_PUSH_PIXELS, _LEAST_MOVING_SHARE = 0.35, 0.2
# Inertia is believed if it makes the mean error of a step so much smaller.
_INERTIA_PIXELS = 0.05
_GLIDING_SHARE, _ASLANT_SHARE = 0.7, 0.5


class Sample(NamedTuple):
    """One tick: the action and the step before it, then its own step.

    Bit n of `free` says that no known wall or limit was in the way on axis n.
    """

    before: int
    px: float
    py: float
    dx: float
    dy: float
    free: int = 3


def keep_sample(samples: list[Sample], action: int, sample: Sample) -> None:
    """A held action cannot tell push from inertia, so such ticks never crowd the others out."""
    samples.append(sample)
    if len(samples) > _KEPT_SAMPLES:
        held = [i for i, s in enumerate(samples) if s.before == action]
        del samples[held[0] if 3 * len(held) > len(samples) else 0]


def directions(domain: Domain) -> list[frozenset[str]]:
    """By action: the ways in which it presses the stick."""
    return [domain.pressed(action) - {"fire"} for action in range(len(domain.actions))]


def is_four_way(samples: Mapping[int, Sequence[Sample]], domain: Domain) -> bool:
    """Whether he moves along both axes, but seldom along both at once, even if pushed aslant."""
    aslant = (each for action, each in samples.items() if len(directions(domain)[action]) == 2)
    steps = np.array([(s.dx, s.dy) for each in aslant for s in each]).reshape(-1, 2)
    across, down = (np.abs(steps) >= 1).T
    least = min(across.sum(), down.sum())
    return bool(least >= 2 * KNOWN_AFTER_TICKS and (across & down).sum() < _ASLANT_SHARE * least)


def fit_moves(
    samples: Mapping[int, Sequence[Sample]], domain: Domain, four_way: bool = False
) -> tuple[list[Move], float]:
    """A law for each set of actions that are alike on an axis, and a step's relative error."""
    names = domain.actions
    rows = np.array([(a, *s) for a in sorted(samples) for s in samples[a]], float).reshape(-1, 7)
    moves, missed, moved = [], 0.0, 1.0
    axes = np.array([_axis_of(ways) for ways in directions(domain)])
    if four_way:  # Where a push did not turn him, there was a wall.
        pushed = axes[rows[:, 0].astype(int)]
        rows = rows[(pushed < 0) | (rows[np.arange(len(rows)), 4 + pushed] != 0)]
    by_axis = [rows[rows[:, 6].astype(int) >> axis & 1 == 1] for axis in (0, 1)]
    pushes = [_groups(data, axis, domain) for axis, data in enumerate(by_axis)]
    if four_way:  # Along the other axis he only goes on as he was.
        pushes = [groups * (axes == axis) for axis, groups in enumerate(pushes)]
    for axis, (name, data) in enumerate(zip(AXES, by_axis)):
        if not pushes[axis].any():
            continue
        # A push across this axis is a group too, as it may end the motion along it.
        across = (pushes[axis] == 0) & (pushes[1 - axis] > 0)
        groups, turn = (
            np.where(across, pushes[axis].max() + 1, pushes[axis]),
            pushes[axis].max() + 1,
        )
        data = data[~across[data[:, 0].astype(int)] | (data[:, 5 - axis] != 0)]
        actions, befores = data[:, :2].astype(int).T
        last, steps = data[:, 2 + axis], data[:, 4 + axis]
        now, before = groups[actions], pushes[axis][befores]
        # A tick in which a push did nothing was against a wall that is not known yet.
        kept = free = (now == 0) | (now == turn) | (steps != 0)
        for _ in range(3):
            law = _solve(now[kept], before[kept], last[kept], steps[kept], groups.max() + 1)
            errors = np.abs(law[0, now] + law[1, now] * last + law[2, before] - steps)
            kept = free & (errors <= 1.5 + 3 * np.median(errors[free]))
        # A last step and a last action can stand for each other, and cancel out.
        plain = _solve(now[kept], 0 * before[kept], 0 * last[kept], steps[kept], groups.max() + 1)
        if np.abs(plain[0, now] - steps)[kept].sum() <= (errors[kept] + _INERTIA_PIXELS).sum():
            law = plain
        missed, moved = missed + errors[kept].sum(), moved + np.abs(steps[kept]).sum()
        for group, (push, keep, lag) in enumerate(law.T.round(2).tolist()):
            members = tuple(n for a, n in enumerate(names) if groups[a] == group and a in samples)
            keep = min(max(keep, -1), 1) if abs(keep) >= 0.08 else 0
            push, lag = push if group != turn else 0, lag if abs(lag) >= 0.2 else 0
            if push or keep:
                count = int((kept & (now == group)).sum())
                moves.append(
                    Move(axis=name, actions=members, push=push, keep=keep, lag=lag, count=count)
                )
    return moves, round(float(missed / moved), 2)


def glides(
    samples: Mapping[int, Sequence[Sample]], moves: Sequence[Move], names: Sequence[str]
) -> bool:
    """Whether he keeps his speed through a second tick with no push."""
    pushing = {names.index(action) for move in turns(moves) for action in move.actions}
    idle = (s for action, each in samples.items() if action not in pushing for s in each)
    steps = [
        (s.px, s.py, s.dx, s.dy)
        for s in idle
        if s.free == 3 and s.before not in pushing and abs(s.px) + abs(s.py) >= 1
    ]
    # A slow walk goes by steps of uneven length, so they are compared in sum.
    last, now = np.hsplit(np.array(steps).reshape(-1, 4), 2)
    kept = (np.sign(last) * now).sum() > _GLIDING_SHARE * np.abs(last).sum()
    return len(steps) >= 2 * KNOWN_AFTER_TICKS and bool(kept)


def turns(moves: Sequence[Move]) -> list[Move]:
    """The laws that are left if he glides: a weak push is then only his usual course."""
    drives = [(move, abs(move.push + move.lag)) for move in moves if move.push]
    tops = {axis: max([0, *(d for move, d in drives if move.axis == axis)]) for axis in AXES}
    return [move for move, drive in drives if 2 * drive > tops[move.axis]]


def _axis_of(ways: frozenset[str]) -> int:
    """The axis of one direction of the stick; -1 for none, or a diagonal."""
    return int(ways <= {"up", "down"}) if len(ways) == 1 else -1


def _groups(data: Array, axis: int, domain: Domain) -> Array:
    """A number for each action, shared by those that push alike. It is 0 for no push."""
    actions, befores = data[:, :2].astype(int).T
    last, steps, count = data[:, 2 + axis], data[:, 4 + axis], len(domain.actions)
    if not steps.any():
        return np.zeros(count, int)
    every = np.arange(1, count + 1)
    push, _, lag = _solve(every[actions], every[befores], last, steps, count + 1, shared=True)[
        :, 1:
    ]
    # Walls hide pushes, so their sizes are taken again from the ticks in which he moved.
    pushing = np.abs(push + lag) > max(_NOISE_SHARE * np.abs(push + lag).max(), _LEAST_PUSH_PIXELS)
    along = np.bincount(actions, steps * (push + lag)[actions] > 0, count)
    pushing &= along > _LEAST_MOVING_SHARE * np.bincount(actions, minlength=count)
    kept = ~pushing[actions] | (steps != 0)
    some = every[actions[kept]], every[befores[kept]], last[kept], steps[kept]
    push, _, lag = _solve(*some, count + 1, shared=True)[:, 1:]
    drive, top = push + lag, np.abs(push + lag).max()
    pushing &= np.abs(drive) > _NOISE_SHARE * top
    pushing &= _as_its_parts(drive * pushing, domain)
    groups, members = np.zeros(count, int), list[float]()
    for action in (a for a in np.argsort(drive, kind="stable") if pushing[a]):
        mean = sum(members) / max(len(members), 1)
        tolerance = min(_SAME_SHARE * top, _SAME_OWN_SHARE * max(abs(mean), abs(drive[action])))
        if not members or drive[action] * mean < 0 or drive[action] - mean > tolerance:
            members, number = [], groups.max() + 1
        members.append(drive[action])
        groups[action] = number
    return groups


def _as_its_parts(drives: Array, domain: Domain) -> Array:
    """By action: whether it pushes as one of its buttons does alone, if each has been tried so.

    Any other push is the course that he happened to be on.
    """
    buttons = [domain.pressed(action) for action in range(len(drives))]
    alone = {held: drive for held, drive in zip(buttons[::-1], drives[::-1]) if len(held) == 1}
    return np.array(
        [
            len(held) < 2 or any(alone.get(frozenset([b]), drive) * drive > 0 for b in held)
            for held, drive in zip(buttons, drives)
        ]
    )


def _solve(
    now: Array, before: Array, last: Array, steps: Array, count: int, shared: bool = False
) -> Array:
    """(3, count): push, keep and lag by group. Group 0 has no push or lag.

    Keep and lag are 0 unless the data insist. If `shared`, all have one keep.
    """
    columns = np.stack([now, count + now * (not shared), 2 * count + before])
    values = np.stack([now > 0, last, before > 0]).astype(float)
    size = 3 * count
    pairs = (columns[:, None] * size + columns).ravel()
    moments = np.bincount(pairs, (values[:, None] * values).ravel(), size * size).reshape(
        size, size
    )
    targets = np.bincount(columns.ravel(), (values * steps).ravel(), size)
    ridge = np.diag(np.repeat([1e-2, 10.0, 4.0], count))
    return np.asarray(np.linalg.solve(moments + ridge, targets)).reshape(3, count)

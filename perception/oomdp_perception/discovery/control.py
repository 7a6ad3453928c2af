"""Which object answers the joystick, and what each direction does to it."""

from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oomdp_perception.discovery.families import Family
from oomdp_perception.discovery.film import Film
from oomdp_perception.discovery.trails import offset

STICK = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}
# In standard errors: what counts as an answer, and as beyond doubt.
ANSWERS, SURE = 3.5, 6.0
_LEAST_HOLDS = 15
# A player has fewer look-alikes than this on the screen, on average.
_MOST_COPIES = 6
# Ticks by which an answer may come late, as a hop or a heavy ship's does.
_LAGS = 0, 2, 5
_REST_TICKS, _HOP_TICKS = 2, 8
# Standard errors by which a change of pose counts less than a move, since there are more to try.
_POSE_HANDICAP, _POSE_WEIGHT = 1.0, 0.5
Floats = NDArray[np.float64]


class Control(NamedTuple):
    """`ways` has where each direction of the stick was seen to send the player.

    `evidence` is in standard errors, and `speed` in pixels a tick along x and y.
    """

    player: Family
    evidence: float
    ways: dict[str, tuple[int, int]]
    speed: tuple[float, float] = (0, 0)


def find_controls(
    film: Film, families: Sequence[Family], shifts: NDArray[np.int64]
) -> list[Control]:
    """The families that answer the stick, the likeliest player first.

    `shifts` is (ticks, 2): how far the view moved in each tick.
    """
    holds, pressed = _holds(film)
    ranked = []
    for family in families:
        counts = np.array(family.counts(film.ticks))
        copies = counts[counts > 0].mean()
        # Playfield changes its shape as it scrolls, and the stick drives the scrolling.
        if copies > _MOST_COPIES or (family.blocky and shifts.any()):
            continue
        answers = _answers(family, film.ticks, shifts)
        tries = [_control(family, pressed, _by_hold(answers, holds, lag)) for lag in _LAGS]
        ticks, hops = _hops(family)
        tries.append(_control(family, pressed[holds[ticks]], hops))
        tries.append(Control(family, _hop_evidence(holds, pressed, ticks, hops), {}))
        control = max(tries, key=lambda control: control.evidence)
        if control.evidence > ANSWERS:
            # A player is mostly in sight and alone; what he holds or fires is smaller than he is.
            presence = (counts > 0).mean() / max(copies, 1)
            bulk = min(family.main.pixels, 40)
            # The stick may drive the view, and so the poses of all that passes by.
            weight = 1 if control.ways or not family.moves else _POSE_WEIGHT
            # What chases him goes by the stick too, but in fewer of its directions.
            weight *= 1 + len(control.ways) / len(STICK)
            ranked.append((weight * control.evidence * presence**0.5 * bulk**0.25, control))
    return [_with_speed(control) for _, control in sorted(ranked, key=lambda pair: -pair[0])[:3]]


def against_stick(film: Film, moves: NDArray[np.int64]) -> float:
    """In standard errors, how surely (ticks, 2) moves go against the stick, as scenery's do."""
    holds, pressed = _holds(film)
    sums = _by_hold(np.column_stack([np.ones(len(moves)), np.sign(moves)]), holds, 0)
    up, down, left, right, _ = _t_values(pressed, sums[:, 1:] / sums[:, :1])
    return float(max((left - right)[0], (up - down)[1]) / 2**0.5)


def moves_with_view(film: Film, family: Family, shifts: NDArray[np.int64]) -> bool:
    """Whether it moves only as the picture does, or plainly against the stick."""
    moves = np.zeros_like(shifts)
    for tick, dx, dy in (step for trail in family.travellers for step in trail.steps):
        moves[tick] += dx, dy
    moving = moves.any(axis=1)
    along = (moves * shifts).sum(axis=1) < 0
    return family.moves and (along.sum() > 0.7 * moving.sum() or against_stick(film, moves) > SURE)


def _holds(film: Film) -> tuple[NDArray[np.int64], Floats]:
    """Each tick's hold, and for each hold a 1 and then whether each button is down."""
    holds = np.cumsum([0, *(a != b for a, b in pairwise(film.buttons))])
    buttons = (*STICK, "fire")
    pressed = [[1, *(name in held for name in buttons)] for held, _ in groupby(film.buttons)]
    return holds, np.array(pressed, float)


def _answers(family: Family, ticks: int, shifts: NDArray[np.int64]) -> Floats:
    """(ticks, 7), summed over the family: how many there are, then the signs of dx and dy, whether
    it changed pose, its height, its width, and the side that it leans to.
    """
    sums, levels = np.zeros((ticks, 7)), np.zeros((ticks + 1, 7))
    poses = {}
    for trail in family.travellers if family.moves else family.trails:
        for (tick, _), (seen, duration) in zip(trail.changes, trail.spans()):
            outline = seen.sprite.outline
            if outline not in poses:
                lean = np.nonzero(outline.mask())[1].mean() - (outline.w - 1) / 2
                poses[outline] = np.array([1, 0, 0, 0, outline.h, outline.w, 4 * lean])
            levels[tick] += poses[outline]
            levels[tick + duration] -= poses[outline]
        for (tick, dx, dy), ((_, a), (_, b)) in zip(trail.steps, pairwise(trail.changes)):
            sums[tick, 1:4] += dx, dy, a.sprite.outline != b.sprite.outline
    sums += levels.cumsum(axis=0)[:-1]
    # What stays put on a screen that scrolls is moving in the world.
    sums[:, 1:3] = np.sign(sums[:, 1:3] + sums[:, :1] * shifts)
    return sums


def _hops(family: Family) -> tuple[list[int], Floats]:
    """The tick at which each move from rest began, and where it led, laid out as `_answers` are.

    A player who hops reads the stick only at rest.
    """
    ticks, answers = [], []
    for trail in family.trails:
        for (rested, start), (tick, _) in pairwise(trail.changes):
            if tick - rested >= _REST_TICKS:
                end = trail.at(tick + _HOP_TICKS - 1)
                ticks.append(tick)
                answers.append([1, *np.sign(np.fix(np.array(offset(start, end)) / 3)), 0, 0, 0, 0])
    return ticks, np.array(answers).reshape(-1, 7)


def _hop_evidence(
    holds: NDArray[np.int64], pressed: Floats, ticks: list[int], hops: Floats
) -> float:
    """In standard errors, whether hops begin as the stick changes, and go by it, even aslant.

    It rests on few hops, and so never counts as sure.
    """
    if len(ticks) < _LEAST_HOLDS:
        return 0.0
    changes = np.diff(holds, prepend=0)
    chance = changes.mean()
    prompt = (changes[ticks].mean() - chance) / (chance * (1 - chance) / len(ticks)) ** 0.5
    up, down, left, right, _ = _t_values(pressed[holds[ticks]], hops[:, 1:3])
    ways = np.linalg.norm([down - up, right - left]) / 2**0.5
    return float(min((prompt + ways - _POSE_HANDICAP) / 2**0.5, SURE - 1))


def _by_hold(answers: Floats, holds: NDArray[np.int64], lag: int) -> Floats:
    """The ticks of one hold are not independent, so each hold is one observation."""
    causes = holds[: len(holds) - lag]
    return np.stack([np.bincount(causes, a[lag:], holds[-1] + 1) for a in answers.T], axis=1)


def _t_values(x: Floats, y: Floats) -> Floats:
    """(buttons, answers): each coefficient of a least-squares fit over its standard error."""
    inverse = np.linalg.inv(x.T @ x + 1e-3 * np.eye(x.shape[1]))
    weights = inverse @ x.T @ y
    errors = np.sqrt(np.outer(inverse.diagonal(), (y - x @ weights).var(axis=0) + 0.01))
    return np.asarray(weights / errors)[1:]


def _control(family: Family, pressed: Floats, sums: Floats) -> Control:
    seen = sums[:, 0] > 0.5
    if seen.sum() < _LEAST_HOLDS:
        return Control(family, 0, {})
    values = _t_values(pressed[seen], sums[seen, 1:] / sums[seen, :1])
    t = dict(zip(STICK, values))
    ways: dict[str, tuple[int, int]] = {}
    evidence = 0.0
    for one, other in (("up", "down"), ("left", "right")):
        contrast = (t[other] - t[one])[:2] / 2**0.5
        axis = int(np.abs(contrast).argmax())
        sign = 1 if contrast[axis] > 0 else -1
        way = (0, sign) if axis else (sign, 0)
        # What goes against the stick is scenery that scrolls.
        if abs(contrast[axis]) > ANSWERS and way != STICK[one]:
            ways |= {one: (-way[0], -way[1]), other: way}
            evidence = float(np.hypot(evidence, contrast[axis]))
    posing = float(np.abs(values[:, 2:]).max()) - _POSE_HANDICAP
    if posing > ANSWERS:
        evidence = max(float(np.hypot(evidence, _POSE_WEIGHT * posing)), ANSWERS + 0.1)
    return Control(family, evidence, ways)


def _with_speed(control: Control) -> Control:
    steps = np.abs(
        [step[1:] for trail in control.player.travellers for step in trail.steps] or [(0, 0)]
    )
    dx, dy = (float(np.median(axis[axis > 0])) if axis.any() else 0.0 for axis in steps.T)
    return control._replace(speed=(dx, dy))

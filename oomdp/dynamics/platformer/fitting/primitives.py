"""Motion primitives from counted moves: each action's default, and those of single places."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate, permutations
from typing import Any

import numpy as np
from msgspec.structs import replace

from oomdp.core.jit import Array, X, Y
from oomdp.dynamics.platformer.facts import FreeMove, PlaceAttempt, Steps
from oomdp.dynamics.platformer.simulator.body import CARRIED, SUPPORTED
from oomdp.dynamics.platformer.simulator.world import NEAR_PIXELS
from oomdp.dynamics.platformer.tries import ENOUGH_TRIES
from oomdp.dynamics.rulebook import Primitive
from oomdp.dynamics.rulebook.platformer import MODES

_LEAST_WALKS = 2  # A walk is known after this many samples.
_LEAST_FLIGHTS = 3  # An action that mostly seems to walk is a jump if it has flown this often.
_LEAST_FLYING_SHARE = 0.05  # Its flights must also be this share of its walks.
_FULL_LENGTH_SHARE = 0.1  # A jump's full length is that which this share of its flights reach.
_MAX_CANDIDATES = 12  # Only this many of the commonest moves are compared.
_WHOLE_PIXEL_ERROR = 0.2  # A speed this near to a whole number of pixels is taken to be that.
_RARE_SHARE = 0.1  # On a carrier, an outcome this much rarer than the other is disbelieved.
_LEAST_CLIMB_PIXELS = 0.5  # A slower climb is a change of pose.
_JOIN_GAP_PIXELS = 12  # Places with like outcomes are one primitive across gaps this wide.


def fit_default_primitive(name: str, direction: int, moves: Counter[FreeMove]) -> Primitive | None:
    """Fit what an action does on a floor, or return None if there are too few samples.

    It pushes the stick in this `direction`: 1 for right, -1 for left, or 0. Whatever is in the way
    can only shorten a move, so the longer ones are believed.
    """
    flights = Counter({move: times for move, times in moves.items() if move.flight_ticks})
    walks = moves - flights
    enough_flights = min(max(_LEAST_FLIGHTS, _LEAST_FLYING_SHARE * walks.total()), walks.total())
    if flights and flights.total() >= enough_flights:
        return _fit_jump(name, direction, flights)
    return _fit_walk(name, direction, walks) if walks.total() >= _LEAST_WALKS else None


def _lengths(moves: Iterable[FreeMove], direction: int) -> dict[FreeMove, int]:
    return {move: direction * sum(dx for dx, _ in move.steps) for move in moves}


def _candidates(
    moves: Counter[FreeMove], lengths: dict[FreeMove, int], least: int
) -> list[FreeMove]:
    """Return the commonest moves of at least some length, without the doubtful ones if possible."""
    long = [move for move, _ in moves.most_common() if lengths[move] >= least]
    return ([move for move in long if not move.doubtful] or long)[:_MAX_CANDIDATES]


def _fit_jump(name: str, direction: int, flights: Counter[FreeMove]) -> Primitive:
    """The few longest flights may be errors of perception, or have been carried part of the way."""
    lengths, total = _lengths(flights, direction), flights.total()
    longest_first = sorted(flights, key=lengths.__getitem__, reverse=True)
    reached = accumulate(flights[move] for move in longest_first)
    enough = max(min(2, total), _FULL_LENGTH_SHARE * total)
    full = next(lengths[move] for move, times in zip(longest_first, reached) if times >= enough)
    candidates = _candidates(flights, lengths, full - NEAR_PIXELS)
    typical = candidates[_medoid([(move.steps, flights[move]) for move in candidates])]
    steps = tuple((dx if direction else 0, dy) for dx, dy in typical.steps)
    return Primitive(
        action=name, kind="flies", steps=steps, lands=typical.flight_ticks, count=total
    )


def _fit_walk(name: str, direction: int, walks: Counter[FreeMove]) -> Primitive:
    """The speed is the mean of the walks within a pixel a tick of the commonest that has moved."""
    lengths = _lengths(walks, direction)
    candidates = _candidates(walks, lengths, min(1, max(lengths.values())))
    ticks = len(candidates[0].steps)
    usual = [move for move in candidates if abs(lengths[move] - lengths[candidates[0]]) <= ticks]
    distance = sum(lengths[move] * walks[move] for move in usual)
    speed = distance / sum(walks[move] for move in usual) / ticks
    speed = round(speed) if abs(speed - round(speed)) < _WHOLE_PIXEL_ERROR else round(speed, 2)
    steps = ((direction * speed, 0),) * ticks if speed else ()
    return Primitive(action=name, kind="walks", steps=steps, count=walks.total())


def fit_place_primitives(
    name: str, attempts: Counter[PlaceAttempt], usually_flies: bool, vertical: bool
) -> list[Primitive]:
    """Fit what one action does at particular places, in one mode and from one anchor or layout.

    `vertical` says that it presses up or down.
    """
    disbelieved = _rare_outcomes(attempts)
    by_place: dict[tuple[int, int], Counter[PlaceAttempt]] = {}
    for attempt, times in attempts.items():
        if attempt.outcome not in disbelieved:
            by_place.setdefault((attempt.x, attempt.y), Counter())[attempt] = times
    primitives: list[Primitive] = []
    for _, here in sorted(by_place.items()):
        for primitive in _fit_place(name, here, usually_flies, vertical):
            _join_or_append(primitives, primitive)
    return primitives


def without_false_climbs(primitives: list[Primitive]) -> list[Primitive]:
    """Drop those of climbing on what the player has never gone up or down, and only seemed to."""
    climbed = {
        (each.of, each.layout)
        for each in primitives
        if each.mode == "climbing" and each.kind == "climbs" and each.steps
    }
    return [
        each for each in primitives if each.mode != "climbing" or (each.of, each.layout) in climbed
    ]


def _count_outcomes(attempts: Counter[PlaceAttempt]) -> Counter[str]:
    outcomes = Counter[str]()
    for attempt, times in attempts.items():
        outcomes[attempt.outcome] += times
    return outcomes


def _rare_outcomes(attempts: Counter[PlaceAttempt]) -> set[str]:
    """An action lets go of a carrier or it does not. A rare other outcome is owed to the catch."""
    if not attempts or next(iter(attempts)).mode != CARRIED:
        return set()
    outcomes, pairs = _count_outcomes(attempts), permutations(("flies", "climbs"))
    return {rare for rare, usual in pairs if outcomes[rare] < _RARE_SHARE * outcomes[usual]}


def _fit_place(
    name: str, attempts: Counter[PlaceAttempt], usually_flies: bool, vertical: bool
) -> list[Primitive]:
    """Fit one place: any reward or death that the action brings there, and its commonest move."""
    place, moves = next(iter(attempts)), _count_outcomes(attempts)
    deaths, gains, others = (moves.pop(outcome, 0) for outcome in ("dies", "pays", "falls"))
    failed_jumps = usually_flies and moves["walks"]
    if place.mode == SUPPORTED and not (deaths or gains or moves["climbs"] or failed_jumps):
        return []
    tries = max(moves.total() + others + deaths, gains)
    shared: dict[str, Any] = {
        "mode": MODES[place.mode],
        "action": name,
        "of": place.anchor,
        "layout": place.layout,
        "where": (place.x, place.x, place.y, place.y),
        "count": tries,
    }
    primitives = []
    if deaths > 1 or 2 * gains > tries:
        reward = sum(attempt.reward * times for attempt, times in attempts.items()) / tries
        kills = round(deaths / (tries + 1), 2) if deaths > 1 else 0.0
        primitives.append(Primitive(kind="brings", kills=kills, reward=round(reward), **shared))
    commonest = max(sorted(moves), key=moves.__getitem__, default=None)
    samples = [(each.steps, times) for each, times in attempts.items() if each.outcome == commonest]
    if commonest == "climbs":
        if climb := _fit_climb(samples, place.mode, vertical):
            primitives.append(Primitive(kind="climbs", **climb, **shared))
    elif commonest == "flies" and place.mode != SUPPORTED:
        steps, _ = samples[_medoid(samples)]
        primitives.append(Primitive(kind="flies", steps=steps, lands=len(steps), **shared))
    elif commonest == "walks" and usually_flies and moves["walks"] > 1:
        primitives.append(Primitive(kind="walks", **shared))
    return primitives


def _fit_climb(
    samples: list[tuple[Steps, int]], mode: int, vertical: bool
) -> dict[str, Any] | None:
    """Return a climb's `steps` and `to`, or None if it may yet turn out to move."""
    commonest, _ = max(samples, key=lambda sample: sample[1])
    column = commonest[0][X] if mode == SUPPORTED else None
    ticks, tries = min(len(steps) for steps, _ in samples), sum(times for _, times in samples)
    speed = sum(steps[0][Y] * times for steps, times in samples) / tries / ticks
    if mode != CARRIED and abs(speed) > (_LEAST_CLIMB_PIXELS if vertical else 1):
        dy = round(speed * ticks) / ticks if ticks > 1 else round(speed, 1)
        return {"steps": ((0, dy),) * ticks, "to": column}
    if mode == CARRIED or not vertical or tries >= ENOUGH_TRIES:
        return {"steps": (), "to": column}
    return None


def _join_or_append(primitives: list[Primitive], new: Primitive) -> None:
    """Join a primitive to the latest of its sort, which is a move or else an outcome, if it can."""
    for index in reversed(range(len(primitives))):
        last = primitives[index]
        if (last.kind == "brings") == (new.kind == "brings"):
            if _are_neighbours(last, new) and _do_alike(last, new):
                primitives[index] = _joined(last, new)
                return
            break
    primitives.append(new)


def _are_neighbours(first: Primitive, second: Primitive) -> bool:
    """Say whether their places lie along one row, or off the floor along one column."""
    assert first.where and second.where
    left, right, top, bottom = first.where
    other_left, other_right, other_top, other_bottom = second.where
    across = max(other_left - right, left - other_right)
    down = max(other_top - bottom, top - other_bottom)
    if first.mode == "supported" and down > 0:
        return False
    widest = _JOIN_GAP_PIXELS if first.steps else 3 * _JOIN_GAP_PIXELS
    return min(across, down) <= 1 and max(across, down) <= widest


def _do_alike(first: Primitive, second: Primitive) -> bool:
    """Say whether they have the same effects, and paths that are about a pixel apart at most."""
    if any(
        getattr(first, key) != getattr(second, key) for key in ("kind", "to", "kills", "reward")
    ):
        return False
    path, other = _path(first.steps), _path(second.steps)
    if path.any() != other.any():
        return False
    ticks = min(len(path), len(other))
    gap = np.abs(path[:ticks] - other[:ticks]).max(initial=0)
    if first.kind == "flies":  # The longer may have flown on, since it was let go higher up.
        gap = max(gap, abs(path[-1, X] - other[-1, X])) / 2
    elif first.kind == "climbs":
        gap /= 2 * max(ticks, 1)
    return bool(gap <= NEAR_PIXELS / 2)


def _joined(first: Primitive, second: Primitive) -> Primitive:
    """Return the longer or commoner of two primitives, for the places of both."""
    assert first.where and second.where
    lefts, rights, tops, bottoms = zip(first.where, second.where)
    kept = max(first, second, key=lambda primitive: (primitive.lands, primitive.count))
    count = first.count + second.count
    if first.kind == "climbs" and len(first.steps) == 1:
        dy = (first.steps[0][Y] * first.count + second.steps[0][Y] * second.count) / count
        kept = replace(kept, steps=((0, round(dy, 1)),) * len(kept.steps))
    return replace(kept, where=(min(lefts), max(rights), min(tops), max(bottoms)), count=count)


def _medoid(samples: list[tuple[Steps, int]]) -> int:
    """Return the index of the steps whose path is nearest to all the rest, weighted by counts."""
    longest = max(len(steps) for steps, _ in samples)
    padded = [[*steps, *[(0, 0)] * (longest - len(steps))] for steps, _ in samples]
    paths = np.cumsum(padded, axis=1)
    gaps = np.minimum(np.abs(paths[:, None] - paths[None]).max(axis=(2, 3)), 2 * NEAR_PIXELS)
    return int((gaps @ [times for _, times in samples]).argmin())


def _path(steps: Sequence[tuple[float, float]]) -> Array:
    return np.array(steps, float).reshape(-1, 2).cumsum(axis=0)

"""Motion primitives from counted moves: each action's usual one, and those of single places."""

from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, permutations
from typing import Any

import numpy as np
from msgspec.structs import replace

from oomdp.dynamics.platformer.facts import Attempt, FreeMove, Steps
from oomdp.dynamics.platformer.world import CARRIED, NEAR_PIXELS, SUPPORTED
from oomdp.dynamics.rulebook import MODES, Primitive

_LEAST_WALKS, _LEAST_FLIGHTS, _FLYING_SHARE, _WHOLE_PIXELS = 2, 3, 0.05, 0.2
_LONGEST_SHARE, _MOST_MOVES, _LEAST_CLIMB_PIXELS, _RARE_SHARE = 0.1, 12, 0.5, 0.1
# A slow climb moves in few of its ticks, so it takes this many tries to find that one goes nowhere.
STALLED_TRIES = 6
# Places with like outcomes are one primitive across gaps of this many pixels.
_GAP_PIXELS = 12


def fit_free(name: str, way: int, counts: Counter[FreeMove]) -> Primitive | None:
    """What an action does on a floor. It pushes the stick this `way`: 1 right, -1 left, or 0.

    Whatever is in his way only shortens a move, so the longer ones count.
    """
    flights = Counter({move: n for move, n in counts.items() if move.lands})
    walks = counts - flights
    often = flights.total() >= max(_LEAST_FLIGHTS, _FLYING_SHARE * walks.total())
    flies = bool(flights) and (often or flights.total() >= walks.total())
    if not flies and walks.total() < _LEAST_WALKS:
        return None
    moves = flights if flies else walks
    lengths = {move: way * sum(dx for dx, _ in move.steps) for move in moves}
    least = min(1, max(lengths.values()))
    if flies:  # The few longest may be mistakes of sight, or have been carried part of the way.
        ranked = sorted(moves, key=lengths.__getitem__, reverse=True)
        enough = max(min(2, moves.total()), _LONGEST_SHARE * moves.total())
        totals = accumulate(moves[move] for move in ranked)
        least = next(lengths[m] for m, n in zip(ranked, totals) if n >= enough) - NEAR_PIXELS
    long = [move for move, _ in moves.most_common() if lengths[move] >= least]
    long = [move for move in long if not move.doubtful][:_MOST_MOVES] or long[:_MOST_MOVES]
    if flies:
        move = _medoid([(move.steps, moves[move], move) for move in long])
        steps = tuple((dx * abs(way), dy) for dx, dy in move.steps)
        return Primitive(
            action=name, kind="flies", steps=steps, lands=move.lands, count=moves.total()
        )
    ticks = len(long[0].steps)
    usual = [move for move in long if abs(lengths[move] - lengths[long[0]]) <= ticks]
    dx = sum(lengths[m] * moves[m] for m in usual) / sum(moves[m] for m in usual) / ticks
    dx = way * (round(dx) if abs(dx - round(dx)) < _WHOLE_PIXELS else round(dx, 2))
    return Primitive(
        action=name, kind="walks", steps=((dx, 0),) * ticks * bool(dx), count=moves.total()
    )


def fit_places(name: str, counts: Counter[Attempt], flies: bool, vertical: bool) -> list[Primitive]:
    """The primitives of one action, mode and frame of reference. It may usually fly."""
    places: dict[tuple[int, int], Counter[Attempt]] = {}
    kinds = Counter[str]()
    for attempt, n in counts.items():
        kinds[attempt.kind] += n * (attempt.mode == CARRIED)
    # An action lets go of a carrier or it does not. The rare other outcome is owed to the catch.
    rare = {a for a, b in permutations(("flies", "climbs")) if kinds[a] < _RARE_SHARE * kinds[b]}
    for attempt, n in counts.items():
        if attempt.kind not in rare:
            places.setdefault((attempt.x, attempt.y), Counter())[attempt] = n
    found: list[Primitive] = []
    for _, attempts in sorted(places.items()):
        for new in _at_place(name, attempts, flies, vertical):
            last = next(
                (p for p in reversed(found) if (p.kind == "brings") == (new.kind == "brings")), None
            )
            if last and (joined := _joined(last, new)):
                found[found.index(last)] = joined
            else:
                found.append(new)
    return found


def of_real_climbs(places: list[Primitive]) -> list[Primitive]:
    """Without those of climbing on what he has never gone up or down. There he only seemed to."""
    climbing = [p for p in places if p.mode == "climbing"]
    real = {(p.of, p.layout) for p in climbing if p.kind == "climbs" and p.steps}
    return [p for p in places if p.mode != "climbing" or (p.of, p.layout) in real]


def _at_place(
    name: str, attempts: Counter[Attempt], flies: bool, vertical: bool
) -> Iterator[Primitive]:
    mode, of, layout, _, x, y, *_ = next(iter(attempts))
    kinds = Counter[str]()
    for attempt, n in attempts.items():
        kinds[attempt.kind] += n
    deaths, gains = kinds.pop("dies", 0), kinds.pop("pays", 0)
    ended = kinds.pop("falls", 0)
    if mode == SUPPORTED and not (deaths or gains or kinds["climbs"] or (flies and kinds["walks"])):
        return
    tries = max(kinds.total() + ended + deaths, gains)
    here: dict[str, Any] = {"mode": MODES[mode], "action": name, "of": of, "layout": layout}
    here |= {"where": (x, x, y, y), "count": tries}
    if deaths > 1 or 2 * gains > tries:
        reward = sum(attempt.reward * n for attempt, n in attempts.items()) / tries
        kills = round(deaths / (tries + 1), 2) * (deaths > 1)
        yield Primitive(kind="brings", kills=kills, reward=round(reward), **here)
    kind = max(sorted(kinds), key=kinds.__getitem__, default=None)
    moves = [(a.steps, n, a) for a, n in attempts.items() if a.kind == kind]
    if kind == "climbs":
        # The first of such an attempt's steps has the column that he got to, and all its rows.
        to, ticks = max(moves, key=lambda move: move[1])[0][0][0], min(len(m[0]) for m in moves)
        dy = sum(steps[0][1] * n for steps, n, _ in moves) / kinds[kind] / ticks * (mode != CARRIED)
        dy *= abs(dy) > (_LEAST_CLIMB_PIXELS if vertical else 1)
        if dy or not vertical or kinds[kind] >= STALLED_TRIES or mode == CARRIED:
            steps = (
                ((0, round(dy * ticks) / ticks if ticks > 1 else round(dy, 1)),) * ticks * bool(dy)
            )
            yield Primitive(
                kind="climbs", steps=steps, to=to if mode == SUPPORTED else None, **here
            )
    elif kind == "flies" and mode != SUPPORTED:
        flight = _medoid(moves).steps
        yield Primitive(kind="flies", steps=flight, lands=len(flight), **here)
    elif kind == "walks" and flies and kinds[kind] > 1:
        yield Primitive(kind="walks", **here)


def _joined(a: Primitive, b: Primitive) -> Primitive | None:
    """One for both, if they are neighbours along a row or a column, and do alike."""
    assert a.where and b.where
    across, down = (max(b.where[i] - a.where[i + 1], a.where[i] - b.where[i + 1]) for i in (0, 2))
    beside = min(across, down) <= 1 and max(across, down) <= _GAP_PIXELS * (1 + 2 * (not a.steps))
    beside &= a.mode != "supported" or down <= 0
    paths = [np.array(_path(p.steps)).reshape(-1, 2) for p in (a, b)]
    common = min(map(len, paths))
    apart = np.abs(paths[0][:common] - paths[1][:common]).max(initial=0)
    if a.kind == b.kind == "flies":  # The longer may have flown on, as he let go higher up.
        apart = max(apart / 2, abs(paths[0][-1, 0] - paths[1][-1, 0]) / 2)
    elif a.kind == "climbs":
        apart /= 2 * max(common, 1)
    still = [not path.any() for path in paths]
    alike = (a.kind, a.to, a.kills, a.reward, still[0]) == (
        b.kind,
        b.to,
        b.kills,
        b.reward,
        still[1],
    )
    if not (beside and alike and apart <= NEAR_PIXELS / 2):
        return None
    left, right, top, bottom = ((min, max)[i % 2](a.where[i], b.where[i]) for i in range(4))
    kept = max(a, b, key=lambda p: (p.lands, p.count))
    if a.kind == "climbs" and len(a.steps) == 1:
        dy = (a.steps[0][1] * a.count + b.steps[0][1] * b.count) / (a.count + b.count)
        kept = replace(kept, steps=((0, round(dy, 1)),) * len(kept.steps))
    return replace(kept, where=(left, right, top, bottom), count=a.count + b.count)


def _medoid(moves: list[tuple[Steps, int, Any]]) -> Any:
    """Of steps with their counts and owners, the owner of those nearest to all the rest."""
    longest = max(len(steps) for steps, _, _ in moves)
    paths = np.array([_path((*s, *[(0, 0)] * (longest - len(s)))) for s, _, _ in moves])
    apart = np.minimum(np.abs(paths[:, None] - paths[None]).max(axis=(2, 3)), 2 * NEAR_PIXELS)
    return moves[int((apart @ [n for _, n, _ in moves]).argmin())][2]


def _path(steps: tuple[tuple[float, float], ...]) -> list[tuple[float, float]]:
    return list(accumulate(steps, lambda a, b: (a[0] + b[0], a[1] + b[1])))

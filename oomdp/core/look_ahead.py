"""The relations between an action's free path and an object, which may be moving too."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import repeat

from oomdp.core.drift import Drift, drifts_of
from oomdp.core.paths import Path
from oomdp.core.state import Obj, State

LOOK_AHEAD = ("lands_on", "stands_on", "bumps", "passes")
OF_MOVERS = ("hits", "meets", "nears")
"""The relations that hold only with an object that moves."""


Nearby = list[tuple[Obj, Drift]]


def within_reach(path: Path, player: Obj, state: State, reach: int, wrap: int) -> Nearby:
    """The objects that may come within `reach` of the player on a path, with their drifts.

    No other can be in any of these relations, and a search spends most of its time asking.
    """
    left, right, top, bottom = _extent(path)
    left, right = player.x + left - reach, player.x + player.w + right + reach
    top, bottom = player.y + top - reach, player.y + player.h + bottom + reach
    nearby = []
    for other, drift in zip(state.objects, drifts_of(state) or repeat((0.0, 0.0))):
        _, _, x, y, w, h, _ = other
        vx, vy = drift
        if other is player or not (vy or (top < y + h and y < bottom)):
            continue
        travel = abs(vx) * len(path) + 1
        if wrap and (vx or vy):
            x += wrap * round((player.x - x) / wrap)
        if left - travel < x + w and x < right + travel:
            nearby.append((other, drift))
    return nearby


@lru_cache(256)
def _extent(path: Path) -> tuple[int, int, int, int]:
    """The least and greatest x, and then y, of a path and its start."""
    xs, ys = zip((0, 0), *path)
    return min(xs), max(xs), min(ys), max(ys)


def relations_ahead(path: Path, player: Obj, other: Obj) -> Iterator[str]:
    """Those of `LOOK_AHEAD` that hold between the player's `path` and a still object."""
    dx, dy = path[-1]
    dx_before_last_tick = path[-2][0] if len(path) > 1 else 0
    to_centre = player.w / 2

    def shares_rows(shift: int) -> bool:
        return player.y + shift < other.y + other.h and other.y < player.y + shift + player.h

    def sweeps(start: int, end: int, inset: float) -> bool:
        """Whether the player, narrowed by `inset` on each side, meets `other` between shifts."""
        left = player.x + min(start, end) + inset
        right = player.x + player.w + max(start, end) - inset
        return left < other.x + other.w and other.x < right

    if shares_rows(0):
        if sweeps(0, 0, to_centre):
            yield "stands_on"
        if sweeps(0, dx, to_centre):
            yield "passes"
    if shares_rows(dy):
        if sweeps(dx_before_last_tick, dx, to_centre):
            yield "lands_on"
        if sweeps(dx, dx, 0):
            yield "bumps"


def relations_to_mover(
    path: Path, player: Obj, other: Obj, drift: Drift, reach: int, wrap: int
) -> Iterator[str]:
    """The relations that hold with an object that drifts, judged by the path relative to it.

    It `nears` the object if their boxes are within `reach` after any tick, `meets` it if they
    overlap, and `hits` it if they overlap by more than `reach` both ways. `wrap` is the x at which
    objects start again from 0, or 0.
    """
    if wrap:  # The object may be nearer by the other way round.
        other = other._replace(x=other.x + wrap * round((player.x - other.x) / wrap))
    vx, vy = drift
    relative = tuple([(x - round(vx * t), y - round(vy * t)) for t, (x, y) in enumerate(path, 1)])
    left, right = other.x - player.x - player.w, other.x + other.w - player.x
    top, bottom = other.y - player.y - player.h, other.y + other.h - player.y
    gap = min([max(left - x, x - right, top - y, y - bottom) for x, y in relative])
    if gap < reach:
        yield "nears"
    if gap < 0:
        yield "meets"
    if gap < -reach:
        yield "hits"
    yield from relations_ahead(relative, player, other)

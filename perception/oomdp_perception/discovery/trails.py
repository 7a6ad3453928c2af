"""Sprites linked from tick to tick."""

from bisect import bisect
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise
from typing import NamedTuple

from oomdp_perception.sprites.segments import Sprite

# Between ticks, in pixels along x and y together.
_FASTEST_PIXELS = 24
_JOURNEY_PIXELS = 8
_UNSEEN_TICKS = 3
_MAX_CHANGES_A_TICK = 60


class Sighting(NamedTuple):
    """A sprite at a place. A `blocky` one is made of whole playfield cells."""

    sprite: Sprite
    x: int
    y: int
    blocky: bool = False

    @property
    def box(self) -> tuple[int, int, int, int]:
        return self.x, self.y, self.sprite.outline.w, self.sprite.outline.h


@dataclass(eq=False)
class Trail:
    """One thing: the tick and sighting of each change in it. It had gone by tick `end`."""

    changes: list[tuple[int, Sighting]]
    end: int = 0

    @property
    def start(self) -> int:
        return self.changes[0][0]

    def at(self, tick: int) -> Sighting:
        """The latest sighting by `tick`."""
        return self.changes[bisect(self.changes, tick, key=lambda change: change[0]) - 1][1]

    def spans(self) -> Iterator[tuple[Sighting, int]]:
        """Each sighting, with the number of ticks that it lasted."""
        ends = [*(tick for tick, _ in self.changes[1:]), self.end]
        return ((seen, end - tick) for (tick, seen), end in zip(self.changes, ends))

    @cached_property
    def steps(self) -> list[tuple[int, int, int]]:
        """The tick, dx and dy of each change."""
        return [(tick, *step(a, b)) for (_, a), (tick, b) in pairwise(self.changes)]

    @cached_property
    def travels(self) -> bool:
        """Whether it goes somewhere, mostly onwards. A digit that changes does not."""
        moves = [(dx, dy) for _, dx, dy in self.steps if dx or dy]
        if len(moves) < 3:
            return False
        onward = sum(p[0] * q[0] + p[1] * q[1] > 0 for p, q in pairwise(moves))
        x = y = 0
        places = [(x := x + dx, y := y + dy) for dx, dy in [(0, 0), *moves]]
        far = any(max(axis) - min(axis) >= _JOURNEY_PIXELS for axis in zip(*places))
        return far and onward > 0.4 * len(moves)


def step(a: Sighting, b: Sighting) -> tuple[int, int]:
    """How far both edges of a box have moved, on each axis: a change of pose moves only one."""
    was, now = a.sprite.outline, b.sprite.outline
    dx, dy = b.x - a.x, b.y - a.y
    return _common(dx, dx + now.w - was.w), _common(dy, dy + now.h - was.h)


def link(ticks: Sequence[Iterable[Sighting]], starts: Iterable[int]) -> list[Trail]:
    """Trails through the sightings of each tick. None goes on past the start of an episode."""
    related, cuts = cache(_may_be_one), set(starts)
    trails: list[Trail] = []
    alive: dict[Sighting, Trail] = {}
    for tick, sightings in enumerate(ticks):
        now = dict.fromkeys(sightings)
        alive = {
            s: t for s, t in alive.items() if t.end + _UNSEEN_TICKS >= tick and tick not in cuts
        }
        new, gone = [s for s in now if s not in alive], [s for s in alive if s not in now]
        pairs = [
            (distance + 4 * (tick - alive[a].end), i, j)
            for i, a in enumerate(gone if len(new) <= _MAX_CHANGES_A_TICK else ())
            for j, b in enumerate(new)
            if abs(a.x - b.x) <= _FASTEST_PIXELS >= abs(a.y - b.y)
            and (distance := sum(map(abs, offset(a, b)))) <= _FASTEST_PIXELS
            and related(a.sprite, b.sprite)
            # Playfield does not move and change its shape at once: that is a dot and a pill.
            and not (a.blocky and b.blocky and a.box[2:] != b.box[2:] and not is_near(a, b, 0))
        ]
        for _, i, j in sorted(pairs):
            if gone[i] in alive and new[j] not in alive:
                alive[new[j]] = alive.pop(gone[i])
                alive[new[j]].changes.append((tick, new[j]))
        for sighting in new:
            if sighting not in alive:
                trails.append(alive.setdefault(sighting, Trail([(tick, sighting)])))
        for sighting in now:
            alive[sighting].end = tick + 1
    return trails


def is_near(a: Sighting, b: Sighting, reach: int) -> bool:
    """Whether their boxes are less than `reach` pixels apart."""
    p, q = a.sprite.outline, b.sprite.outline
    return -p.w - reach < a.x - b.x < q.w + reach and -p.h - reach < a.y - b.y < q.h + reach


def _may_be_one(a: Sprite, b: Sprite) -> bool:
    if a.outline == b.outline and a.outline.telling:
        return True
    shared = sum(min(n, b.colours.get(colour, 0)) for colour, n in a.colours.items())
    return (
        2 * shared >= min(a.outline.pixels, b.outline.pixels)
        and a.outline.likeness(b.outline) > 0.2
    )


def offset(a: Sighting, b: Sighting) -> tuple[float, float]:
    """From the middle of one box to that of the other."""
    p, q = a.sprite.outline, b.sprite.outline
    return b.x - a.x + (q.w - p.w) / 2, b.y - a.y + (q.h - p.h) / 2


def _common(p: int, q: int) -> int:
    return 0 if p * q <= 0 else p if abs(p) < abs(q) else q

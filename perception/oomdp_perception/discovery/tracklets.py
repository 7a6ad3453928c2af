"""Linking sprites from tick to tick into tracklets: short tracks of objects with no class yet."""

from bisect import bisect
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

from oomdp_perception.detection import Box, Detection
from oomdp_perception.discovery.film import TICK
from oomdp_perception.shapes import PART_LIKENESS
from oomdp_perception.sprites.segments import SpriteImage
from oomdp_perception.tracking.track import Track
from oomdp_perception.tracking.tracks import ClassTracks

# An object has travelled if it has covered this much along one axis.
_JOURNEY_PIXELS = 8
# At least this share of a traveller's moves go on in the direction of the one before.
_ONWARD_SHARE = 0.4
_MAX_UNSEEN_TICKS = 3


class PlacedSprite(NamedTuple):
    """A sprite with its top left corner at `x`, `y`. A `blocky` one is whole playfield cells."""

    sprite: SpriteImage
    x: int
    y: int
    blocky: bool = False

    @property
    def w(self) -> int:
        return self.sprite.outline.w

    @property
    def h(self) -> int:
        return self.sprite.outline.h

    @property
    def box(self) -> Box:
        return self.x, self.y, self.w, self.h

    @property
    def place(self) -> tuple[int, int]:
        return self.x, self.y

    @property
    def middle(self) -> tuple[int, int]:
        return self.x + self.w // 2, self.y + self.h // 2


class TrackletStep(NamedTuple):
    """A change in a tracklet at `tick`, and the pixels that the object moved by in it."""

    tick: int
    dx: int
    dy: int


@dataclass(eq=False)
class Tracklet:
    """One object: the tick and the sprite of each change in it. It had gone by tick `end`.

    `link` builds it. Read `steps` and `travels` only after that, since they are cached.
    """

    changes: list[tuple[int, PlacedSprite]]
    end: int = 0

    @property
    def start(self) -> int:
        tick, _ = self.changes[0]
        return tick

    @property
    def duration(self) -> int:
        """In ticks."""
        return self.end - self.start

    @property
    def first(self) -> PlacedSprite:
        _, placed = self.changes[0]
        return placed

    @property
    def last(self) -> PlacedSprite:
        _, placed = self.changes[-1]
        return placed

    def at(self, tick: int) -> PlacedSprite:
        """The object as it was last seen by `tick`."""
        _, placed = self.changes[bisect(self.changes, tick, key=lambda change: change[0]) - 1]
        return placed

    def spans(self) -> Iterator[tuple[int, PlacedSprite, int]]:
        """Each change's tick and sprite, and the number of ticks until the next."""
        ends = [*(tick for tick, _ in self.changes[1:]), self.end]
        return ((tick, placed, end - tick) for (tick, placed), end in zip(self.changes, ends))

    @cached_property
    def steps(self) -> list[TrackletStep]:
        """One for each change after the first."""
        return [
            TrackletStep(tick, *_movement(a, b)) for (_, a), (tick, b) in pairwise(self.changes)
        ]

    @cached_property
    def travels(self) -> bool:
        """Whether it goes somewhere, mostly onwards. A digit that changes does not."""
        moves = [(dx, dy) for _, dx, dy in self.steps if dx or dy]
        if len(moves) < 3:
            return False
        onward = sum(ax * bx + ay * by > 0 for (ax, ay), (bx, by) in pairwise(moves))
        paths = [list(accumulate(axis, initial=0)) for axis in zip(*moves)]
        goes_far = any(max(path) - min(path) >= _JOURNEY_PIXELS for path in paths)
        return goes_far and onward > _ONWARD_SHARE * len(moves)


def link(ticks: Sequence[Iterable[PlacedSprite]], starts: Iterable[int]) -> list[Tracklet]:
    """The tracklets through each tick's sprites. All end at each of the episodes' `starts`."""
    ends = [*sorted({start for start in starts if 0 < start < len(ticks)}), len(ticks)]
    return [each for first, end in pairwise([0, *ends]) for each in _link(ticks[first:end], first)]


def _link(ticks: Sequence[Iterable[PlacedSprite]], first_tick: int) -> Iterable[Tracklet]:
    """The tracklets of one episode. The env's tracker follows its sprites as if of one class."""
    sprites: dict[Detection, PlacedSprite] = {}
    numbers: dict[SpriteImage, int] = {}
    look_alike = cache(_may_be_one)

    @cache
    def detection_of(placed: PlacedSprite) -> Detection:
        attrs = (("sprite", numbers.setdefault(placed.sprite, len(numbers))),)
        detection = Detection("", *placed.box, attrs, placed.middle, placed.box)
        sprites[detection] = placed
        return detection

    def may_be_one(before: Detection, after: Detection) -> bool:
        a, b = sprites[before], sprites[after]
        return look_alike(a.sprite, b.sprite) and not _is_playfield_and_another(a, b)

    tracks = ClassTracks(_MAX_UNSEEN_TICKS * TICK, wrap=0, may_be_shots=True, may_be_one=may_be_one)
    tracklets: dict[Track, Tracklet] = {}
    for tick, present in enumerate(ticks, first_tick):
        tracks.update([*map(detection_of, present)], (tick + 1) * TICK)
        for track in tracks.updated:
            placed = sprites[track.detection]
            if track not in tracklets:
                tracklets[track] = Tracklet([(tick, placed)])
            elif placed != tracklets[track].last:
                tracklets[track].changes.append((tick, placed))
    asleep = set(tracks.asleep.values())
    for track, tracklet in tracklets.items():
        tracklet.end = first_tick + len(ticks) if track in asleep else track.last_seen // TICK
    return tracklets.values()


def is_near(a: PlacedSprite, b: PlacedSprite, reach: int) -> bool:
    """Whether their boxes are less than `reach` pixels apart."""
    one, other = a.sprite.outline, b.sprite.outline
    return (
        -one.w - reach < a.x - b.x < other.w + reach
        and -one.h - reach < a.y - b.y < other.h + reach
    )


def offset(a: PlacedSprite, b: PlacedSprite) -> tuple[float, float]:
    """The pixels in x and y from the middle of one box to that of the other."""
    one, other = a.sprite.outline, b.sprite.outline
    return b.x - a.x + (other.w - one.w) / 2, b.y - a.y + (other.h - one.h) / 2


def _is_playfield_and_another(a: PlacedSprite, b: PlacedSprite) -> bool:
    """Playfield does not move and change its shape at once: such a pair is a dot and a shot."""
    return (a.blocky or b.blocky) and (a.w, a.h) != (b.w, b.h) and not is_near(a, b, 0)


def _may_be_one(a: SpriteImage, b: SpriteImage) -> bool:
    """Whether two sprites are alike enough, in outline or in colours, to be one object."""
    if a.outline == b.outline and a.outline.is_distinctive:
        return True
    shared = sum(min(n, b.colours.get(colour, 0)) for colour, n in a.colours.items())
    return (
        2 * shared >= min(a.outline.pixels, b.outline.pixels)
        and a.outline.likeness(b.outline) > PART_LIKENESS
    )


def _movement(a: PlacedSprite, b: PlacedSprite) -> tuple[int, int]:
    """How far both edges of a box have moved, in x and y. A change of pose moves only one edge."""
    was, now = a.sprite.outline, b.sprite.outline
    dx, dy = b.x - a.x, b.y - a.y
    return _common_part(dx, dx + now.w - was.w), _common_part(dy, dy + now.h - was.h)


def _common_part(one: int, other: int) -> int:
    """The shorter of two moves in the same direction, or 0 if their directions differ."""
    if one * other <= 0:
        return 0
    return one if abs(one) < abs(other) else other

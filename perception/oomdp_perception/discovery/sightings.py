"""The sprites of each tick of a film, with those that flickered out of its last frame."""

from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from oomdp_perception.appearance import ClassSpec, Pair, Screen
from oomdp_perception.detection import top_speed
from oomdp_perception.discovery.film import TICK, Film, last_frame
from oomdp_perception.discovery.tracklets import PlacedSprite
from oomdp_perception.revision.growth import KEEP_AFTER_OBSERVATIONS, with_piece
from oomdp_perception.shapes import Outline
from oomdp_perception.sprites.recognition import Recogniser
from oomdp_perception.sprites.runs import CELL_PIXELS, NO_GROUP
from oomdp_perception.sprites.segments import Pixels, Segmenter, SpriteImage, colour_name
from oomdp_perception.sprites.templates import Piece

# A colour is still if its runs that moved are under this share of all, and under this many a frame.
_MOVED_SHARE, _MOVED_RUNS_A_FRAME = 0.1, 1.0
# A colour that is joined to a moving one in this share of its runs is part of that sprite.
_ATTACHED_SHARE = 0.9
# These two bound the time that a busy game takes.
_MAX_FLICKERING_SPRITES = 80
_MAX_ROUGH_CLASSES = 600


class Sightings(NamedTuple):
    """The sprites of each tick.

    `ages` counts, for each sprite, how many frames before a tick's last it was drawn.
    """

    ticks: list[list[PlacedSprite]]
    ages: dict[SpriteImage, Counter[int]]


def still_colours(film: Film, screen: Screen) -> tuple[str, ...]:
    """The colours whose small patches are playfield, or lie where they lay a while ago.

    A run counts as moved only if both its ends have, since a sprite may hide one.
    Digits may share a sprite's colour and outweigh it, so the moved runs must be few as well as a
    small share.
    """
    segmenter, total, moved = Segmenter(screen), Counter[int](), Counter[int]()
    groups: list[Counter[int]] = []  # the rows of runs that each group has in each colour
    earlier_ends: set[tuple[int, int, int]] = set()
    for pixels in film.samples:
        runs = segmenter.segment(pixels).runs
        by_group: dict[int, Counter[int]] = defaultdict(Counter)
        ends: set[tuple[int, int, int]] = set()
        for top, bottom, left, right, colour, group in runs[runs["group"] != NO_GROUP].tolist():
            by_group[group][colour] += bottom - top
            total[colour] += bottom - top
            off_grid = left % CELL_PIXELS and right % CELL_PIXELS
            for y in range(top, bottom):
                both_ends = (y, left, colour), (y, right, colour)
                ends.update(both_ends)
                if off_grid and earlier_ends.isdisjoint(both_ends):
                    moved[colour] += 1
        groups += by_group.values()
        earlier_ends = ends
    most = _MOVED_RUNS_A_FRAME * len(film.samples)
    still = {colour for colour, n in total.items() if moved[colour] < min(_MOVED_SHARE * n, most)}
    attached = Counter[int]()
    for colours in groups:
        if not still.issuperset(colours):
            attached.update(colours)
    free = {colour for colour in still if attached[colour] < _ATTACHED_SHARE * total[colour]}
    return tuple(sorted(set(map(colour_name, free))))


def find_sightings(film: Film, screen: Screen) -> Sightings:
    """Every group of pixels in every tick. Equal groups share one `SpriteImage`."""
    reader = _FrameReader(screen)
    counts_by_age = [Counter[PlacedSprite]() for _ in range(TICK)]
    ticks = []
    for tick in range(film.ticks):
        found: dict[PlacedSprite, None] = {}
        for age, counts in enumerate(counts_by_age):
            frame = reader.read(film.pixels(last_frame(tick) - age))
            fresh = [placed for placed in frame if placed not in found]
            if age and fresh:
                moved = [placed for placed in found if placed not in frame]
                fresh = _out_of_reach(fresh, moved[:_MAX_FLICKERING_SPRITES], age)
            counts.update(fresh)
            found |= dict.fromkeys(fresh)
        ticks.append(list(found))
    ages: dict[SpriteImage, Counter[int]] = {}
    for age, counts in enumerate(counts_by_age):
        for placed, n in counts.items():
            ages.setdefault(placed.sprite, Counter())[age] += n
    return Sightings(ticks, ages)


def separate_overlaps(sightings: Sightings, field: Pair, moving: set[SpriteImage]) -> Sightings:
    """The sightings in the `field`, with each group cut up if it is of sprites also seen alone.

    Playfield is left whole unless it is among the `moving` sprites.
    """
    first, last = field
    ticks = [
        [placed for placed in tick if first <= placed.y + placed.sprite.outline.h // 2 <= last]
        for tick in sightings.ticks
    ]
    counts = Counter(s.sprite for tick in ticks for s in tick if not s.blocky or s.sprite in moving)
    parts = _parts_of_overlaps(counts, sightings)
    ages = {sprite: Counter(counter) for sprite, counter in sightings.ages.items()}
    for sprite, its_parts in parts.items():
        for part in its_parts:
            ages.setdefault(part.sprite, Counter()).update(sightings.ages[sprite])
    return Sightings([_cut_up(tick, parts) for tick in ticks], ages)


class _FrameReader:
    """Cuts frames into placed sprites. What it has seen before is given as the same object."""

    def __init__(self, screen: Screen) -> None:
        self._segmenter = Segmenter(screen)
        self._sprites: dict[int, SpriteImage] = {}
        self._placed: dict[int, PlacedSprite] = {}

    def read(self, pixels: Pixels) -> dict[PlacedSprite, None]:
        """The frame's sprites, as an ordered set."""
        segments, known = self._segmenter.segment(pixels), self._placed
        frame: dict[PlacedSprite, None] = {}
        for number, place_key in enumerate(segments.keys):
            if (placed := known.get(place_key)) is None:
                key, x, y, _, _, blocky = segments.group(number)
                if key not in self._sprites:
                    self._sprites[key] = segments.sprite(number)
                placed = known[place_key] = PlacedSprite(self._sprites[key], x, y, bool(blocky))
            frame[placed] = None
        return frame


def _parts_of_overlaps(
    counts: Counter[SpriteImage], sightings: Sightings
) -> dict[SpriteImage, list[PlacedSprite]]:
    """The parts of each counted sprite that is several objects, placed relative to its corner."""
    seen_alone = {sprite.outline for sprite in counts}
    recogniser = _rough_classes(counts, seen_alone)
    # A part that equals a known sprite must be that very object, since sprites compare by identity.
    known = {(sprite.outline, sprite.pixels.tobytes()): sprite for sprite in sightings.ages}
    parts: dict[SpriteImage, list[PlacedSprite]] = {}
    for sprite in counts:
        if len(pieces := _pieces(recogniser, sprite, seen_alone)) == 1:
            continue
        for piece in pieces:
            key = piece.sprite.outline, piece.sprite.pixels.tobytes()
            part = PlacedSprite(known.setdefault(key, piece.sprite), piece.x, piece.y)
            parts.setdefault(sprite, []).append(part)
    return parts


def _cut_up(
    tick: list[PlacedSprite], parts: dict[SpriteImage, list[PlacedSprite]]
) -> list[PlacedSprite]:
    """The tick's sprites that are one object, followed by the parts of the others."""
    whole, cut = [], []
    for placed in tick:
        if placed.sprite not in parts:
            whole.append(placed)
            continue
        for part in parts[placed.sprite]:
            cut.append(PlacedSprite(part.sprite, placed.x + part.x, placed.y + part.y))
    return whole + cut


def _pieces(recogniser: Recogniser, sprite: SpriteImage, seen_alone: set[Outline]) -> list[Piece]:
    """The sprite's pieces, unless none is ever seen alone, as with a car and its black wheels."""
    pieces = recogniser.parse(sprite)
    if len(pieces) > 1 and seen_alone.isdisjoint(piece.sprite.outline for piece in pieces):
        return [Piece(0, 0, sprite)]
    return pieces


def _rough_classes(counts: Counter[SpriteImage], seen_alone: set[Outline]) -> Recogniser:
    """A recogniser of classes that are grown as in training, from the commonest sprites down."""
    specs: dict[str, ClassSpec] = {}
    recogniser = Recogniser.of(specs, by_shape=True)
    for sprite, count in counts.most_common(_MAX_ROUGH_CLASSES):
        if count < KEEP_AFTER_OBSERVATIONS // 2:
            break
        for piece in _pieces(recogniser, sprite, seen_alone):
            # Objects of one shape must be told apart by colour here, to be cut from one another.
            if piece.cls and recogniser.templates[piece.cls].share(piece.sprite) < 0.5:
                piece = piece._replace(cls=None)
            before, specs = specs, with_piece(specs, piece, _MAX_ROUGH_CLASSES)
            if specs != before:
                recogniser = Recogniser.of(specs, by_shape=True)
    return recogniser


def _out_of_reach(
    older: list[PlacedSprite], newer: list[PlacedSprite], frames: int
) -> list[PlacedSprite]:
    """Those of `older` that could not have become any of `newer` in so many frames."""
    if not newer:
        return older
    reach = np.array([frames * top_speed(placed.w, placed.h) for placed in older])
    old, new = np.array([p.box for p in older])[:, None], np.array([p.box for p in newer])
    offsets = new[:, :2] - old[..., :2]
    gaps = np.maximum(offsets - old[..., 2:], -offsets - new[:, 2:]).max(axis=2)
    reached = set()
    for i, j in np.argwhere(gaps < reach[:, None]).tolist():
        if not older[i].sprite.colours.keys().isdisjoint(newer[j].sprite.colours):
            reached.add(i)
    return [placed for i, placed in enumerate(older) if i not in reached]

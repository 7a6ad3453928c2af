"""The sprites of each tick of a film, with those that flickered out of its last frame."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from oomdp_perception.appearance import Look, Pair, Screen
from oomdp_perception.detection import top_speed
from oomdp_perception.discovery.film import TICK, Film
from oomdp_perception.discovery.trails import Sighting, is_near
from oomdp_perception.shapes import Outline
from oomdp_perception.sprites.compiled import CELL_PIXELS, GROUP
from oomdp_perception.sprites.growth import KEEP_AFTER_LOOKS, with_piece
from oomdp_perception.sprites.recognition import Kind, Piece, Recogniser
from oomdp_perception.sprites.segments import Segmenter, Sprite, name

_MOVED_SHARE, _MOVED_RUNS_A_FRAME = 0.1, 1.0
_ATTACHED_SHARE = 0.9
_MAX_FLICKERING = 80
_MAX_CATALOGUED = 600


class Sightings(NamedTuple):
    """`ages` counts, for each sprite, how many frames before a tick's last it was drawn."""

    ticks: list[list[Sighting]]
    ages: dict[Sprite, Counter[int]]


def still_colours(film: Film, screen: Screen) -> tuple[str, ...]:
    """The colours whose small patches are playfield, or lie where they lay a while ago.

    A run counts as moved only if both its ends have, since a sprite may hide one. Digits may share
    a sprite's colour and outweigh it, so the moved runs must be few as well as a small share.
    A colour that is nearly always joined to one that moves is part of that sprite.
    """
    segmenter, total, moved = Segmenter(screen), Counter[int](), Counter[int]()
    before: set[tuple[int, int, int]] = set()
    groups: list[Counter[int]] = []
    for pixels in film.samples:
        runs = segmenter.segment(pixels).runs
        bands = runs[runs[:, GROUP] >= 0].tolist()
        now, by_group = [], dict[int, Counter[int]]()
        for top, left, right, colour, group, bottom in bands:
            now += [(y, left, right, colour) for y in range(top, bottom)]
            by_group.setdefault(group, Counter())[colour] += bottom - top
        groups += by_group.values()
        for y, left, right, colour in now:
            total[colour] += 1
            moved[colour] += all(
                x % CELL_PIXELS and (y, x, colour) not in before for x in (left, right)
            )
        before = {(y, x, colour) for y, left, right, colour in now for x in (left, right)}
    most = _MOVED_RUNS_A_FRAME * len(film.samples)
    still = {c for c, n in total.items() if moved[c] < min(_MOVED_SHARE * n, most)}
    attached = Counter[int]()
    for colours in groups:
        attached.update({} if still.issuperset(colours) else colours)
    return tuple(sorted({name(c) for c in still if attached[c] < _ATTACHED_SHARE * total[c]}))


def sight(film: Film, screen: Screen) -> Sightings:
    """Every group of every tick. Equal groups share one `Sprite`."""
    segmenter, sprites = Segmenter(screen), dict[int, Sprite]()
    known: dict[tuple[int, int, int], Sighting] = {}
    counts: list[Counter[Sighting]] = [Counter() for _ in range(TICK)]
    ticks = []
    for tick in range(film.ticks):
        found: dict[Sighting, None] = {}
        for age in range(TICK):
            segments = segmenter.segment(film.pixels(TICK * (tick + 1) - 1 - age))
            frame: dict[Sighting, None] = {}
            for number, (key, x, y, _, _, blocky) in enumerate(segments.groups):
                if (seen := known.get((key, x, y))) is None:
                    if key not in sprites:
                        sprites[key] = segments.sprite(number)
                    seen = known[key, x, y] = Sighting(sprites[key], x, y, bool(blocky))
                frame[seen] = None
            fresh = [s for s in frame if s not in found]
            if age and fresh:
                moved = [s for s in found if s not in frame][:_MAX_FLICKERING]
                fresh = [s for s in fresh if not any(_is_same(s, m, age) for m in moved)]
            counts[age].update(fresh)
            found |= dict.fromkeys(fresh)
        ticks.append(list(found))
    ages: dict[Sprite, Counter[int]] = {}
    for age, counter in enumerate(counts):
        for seen, n in counter.items():
            ages.setdefault(seen.sprite, Counter())[age] += n
    return Sightings(ticks, ages)


def separate(sightings: Sightings, field: Pair, moving: set[Sprite]) -> Sightings:
    """The sightings in the `field`, with groups cut up where they are of sprites seen alone.

    Playfield is left as it is unless it is `moving`.
    """
    ticks = [
        [s for s in tick if field[0] <= s.y + s.sprite.outline.h // 2 <= field[1]]
        for tick in sightings.ticks
    ]
    counts = Counter(s.sprite for tick in ticks for s in tick if not s.blocky or s.sprite in moving)
    alone = {sprite.outline for sprite in counts}
    recogniser = _catalogue(counts, alone)
    shared = {(s.outline, s.pixels.tobytes()): s for s in sightings.ages}
    ages = {sprite: Counter(counter) for sprite, counter in sightings.ages.items()}
    parts: dict[Sprite, list[tuple[Sprite, int, int]]] = {}
    for sprite in counts:
        pieces = _pieces(recogniser, sprite, alone) if len(sprite.colours) > 1 else []
        for x, y, part, *_ in pieces if len(pieces) > 1 else ():
            part = shared.setdefault((part.outline, part.pixels.tobytes()), part)
            parts.setdefault(sprite, []).append((part, x, y))
            ages.setdefault(part, Counter()).update(sightings.ages[sprite])
    for tick in ticks:
        if cut := [s for s in tick if s.sprite in parts]:
            tick[:] = [s for s in tick if s.sprite not in parts]
            tick += [Sighting(p, s.x + x, s.y + y) for s in cut for p, x, y in parts[s.sprite]]
    return Sightings(ticks, ages)


def _pieces(recogniser: Recogniser, sprite: Sprite, alone: set[Outline]) -> list[Piece]:
    """Cars that share their black wheels are whole things: a true part is also seen `alone`."""
    pieces = recogniser.parse(sprite, False, False)
    if len(pieces) > 1 and alone.isdisjoint(piece.sprite.outline for piece in pieces):
        return [Piece(0, 0, sprite)]
    return pieces


def _catalogue(counts: Counter[Sprite], alone: set[Outline]) -> Recogniser:
    """Rough classes, made as in training, from the commonest sprites down."""
    looks: dict[str, Look] = {}
    recogniser = Recogniser(looks)
    common: Sequence[tuple[Sprite, int]] = counts.most_common(_MAX_CATALOGUED)
    for sprite, _ in (pair for pair in common if pair[1] >= KEEP_AFTER_LOOKS // 2):
        for piece in _pieces(recogniser, sprite, alone):
            # Things of one shape must be told apart by colour here, to be cut from one another.
            if piece.cls and recogniser.kinds[piece.cls].share(piece.sprite) < 0.5:
                piece = piece._replace(cls=None)
            looks = with_piece(looks, piece, _MAX_CATALOGUED)
            cls = piece.cls or next(reversed(looks))
            recogniser.kinds[cls] = Kind.of(cls, looks[cls])
    return recogniser


def _is_same(a: Sighting, b: Sighting, frames: int) -> bool:
    shared = not a.sprite.colours.keys().isdisjoint(b.sprite.colours)
    return shared and is_near(a, b, frames * top_speed(*a.sprite.outline[:2]))

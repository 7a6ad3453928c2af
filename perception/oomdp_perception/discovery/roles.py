"""What each family is, and its description in the detector's vocabulary."""

from collections import Counter
from collections.abc import Mapping

from oomdp_perception.appearance import Look, Pair
from oomdp_perception.discovery.families import Family
from oomdp_perception.discovery.film import TICK, Film
from oomdp_perception.discovery.trails import Sighting, is_near
from oomdp_perception.shapes import Outline
from oomdp_perception.sprites.growth import KEEP_AFTER_LOOKS, MAX_POSES
from oomdp_perception.sprites.recognition import is_ladder
from oomdp_perception.sprites.segments import Sprite, name

MOVER, STILL, SCENERY = "mover", "still", "scenery"
# Terrain that needs naming as scenery only if it could be mistaken for a class.
PLAYFIELD = "playfield"
# More than this many things going in one tick is a change of scene.
_AT_ONCE = 4
_PRIZE_PIXELS, _PRIZE_AREA_PIXELS, _MARK_ROWS = 16, 32, 4
_PART_SHARE = 0.85
# So many copies, of which none ever goes, are a pattern.
_PATTERN_COPIES, _SCROLLING_COPIES = 10, 3
_LASTING_TICKS = 8
_FLICKER_SHARE, _FLICKER_TICKS = 0.15, 100
_UNHIDDEN_SHARE = 0.1
_POSE_SHARE = 0.002


def role(
    film: Film, family: Family, player: Family, ends: Counter[int], with_view: bool
) -> str | None:
    """None for what is left to the terrain unnamed, or was seen too little to describe.

    `ends` counts the trails that end at each tick. A family that moves `with_view` stands still in
    a world that scrolls.
    """
    if family.ticks < KEEP_AFTER_LOOKS:
        return None
    if family.blocky and all(_is_blanking(seen) for _, seen in family.sightings()[::8]):
        return None
    if family.blocky and family.moves and (with_view or family.main.w > _PRIZE_PIXELS):
        return None
    if family.moves and _is_frieze(film, family, player):
        return SCENERY
    if with_view:
        ground = family.main.w > _PRIZE_PIXELS and all(len(s.colours) == 1 for s in family.sprites)
        return SCENERY if ground or family.ticks > _SCROLLING_COPIES * film.ticks else MOVER
    if family.moves:
        return MOVER
    if family.blocky and not is_ladder(family.main):
        if family.main.pixels <= _PRIZE_AREA_PIXELS and _is_taken(film, family, ends):
            return STILL
        return PLAYFIELD if 2 * family.ticks > film.ticks else None
    if not family.lasts and not family.main.telling:
        return None
    many = family.ticks > _PATTERN_COPIES * film.ticks
    return SCENERY if many and not _is_taken(film, family, ends) else STILL


def is_part(family: Family, whole: Family) -> bool:
    """Whether it is nearly always joined to one of a larger family, and so is no object itself."""
    if whole.main.pixels <= family.main.pixels or 2 * whole.ticks < family.ticks:
        return False
    sightings = family.sightings()
    sample, apart = sightings[:: len(sightings) // 24 + 1], 0
    for tick, seen in sample:
        apart += not any(is_near(seen, other, 1) for other in whole.at(tick))
        if apart > (1 - _PART_SHARE) * len(sample):
            return False
    return bool(sample)


def _is_blanking(seen: Sighting) -> bool:
    """The console blacks out the first 8 pixels of a row in which it moves its sprites."""
    return seen.x == 0 and seen.box[2] <= 8 and list(map(name, seen.sprite.colours)) == ["#000000"]


def _is_frieze(film: Film, family: Family, player: Family) -> bool:
    """Whether it is mostly repeated right across the screen, as mere marks or out of the way."""
    rows = {y for _, s in player.sightings() for y in (s.y, s.y + s.sprite.outline.h)}
    ticks, across = range(0, film.ticks, film.ticks // 20), 0
    for tick in ticks:
        by_row: dict[int, list[int]] = {}
        for seen in family.at(tick):
            if family.main.h <= _MARK_ROWS or not min(rows) - seen.box[3] < seen.y < max(rows):
                by_row.setdefault(seen.y, []).append(seen.x)
        across += any(
            len(xs) > 3 and max(xs) - min(xs) > 0.55 * film.width for xs in by_row.values()
        )
    return 2 * across > len(ticks)


def _is_taken(film: Film, family: Family, ends: Counter[int]) -> bool:
    """Whether things of it go singly, in several places. Terrain is only hidden for a while."""
    returns: dict[Pair, list[int]] = {}
    for trail in family.trails:
        returns.setdefault(trail.changes[0][1][1:3], []).append(trail.start)
    taken = set()
    for trail in family.trails:
        place, lasted = trail.changes[0][1][1:3], trail.end - trail.start >= _LASTING_TICKS
        back = any(0 <= start - trail.end < 8 * _LASTING_TICKS for start in returns[place])
        if lasted and not back and trail.end < film.ticks and ends[trail.end] <= _AT_ONCE:
            taken.add(place)
    blinks = len(family.trails) > film.ticks / 20 and len(returns) <= _PATTERN_COPIES
    return (len(taken) >= 2 and 10 * len(taken) >= len(returns)) or blinks


def describe(
    family: Family, role: str, ages: Mapping[Sprite, Counter[int]], *, player: bool
) -> Look:
    least = max(_POSE_SHARE * family.ticks, 3)
    poses = [outline for outline, n in family.outlines.most_common(MAX_POSES) if n >= least]
    if role != MOVER and not player:
        # The rare outlines of what stands still are those of something passing over it.
        poses = [
            outline
            for outline in poses
            if 20 * family.outlines[outline] >= family.outlines[family.main]
        ]
    if role == SCENERY and not family.moves and not player:
        # Something that rests against it makes a larger outline, however often.
        poses = [outline for outline in poses if outline.pixels <= family.main.pixels]
    main = _unhidden(family, poses) if player else family.main
    poses = sorted(poses, key=lambda outline: outline != main) or [main]
    colours = Counter[int]()
    for sprite, ticks in family.sprites.items():
        if sprite.outline in poses:
            colours.update({colour: n * ticks for colour, n in sprite.colours.items()})
    drawn = sum((ages[sprite] for sprite in family.sprites), Counter[int]())
    late = [age for age in range(1, TICK) if drawn[age] > _FLICKER_SHARE * drawn.total()]
    # What is gone within a tick or two is often missing from a tick's last frame anyway.
    late = late if family.lasts and family.ticks > _FLICKER_TICKS else []
    steady = (
        sum(n for o, n in family.outlines.items() if o.likeness(family.main) > 0.5)
        > 0.8 * family.ticks
    )
    return Look(
        colours=tuple(
            name(c) for c, n in colours.most_common() if n > _POSE_SHARE * colours.total()
        ),
        shapes=tuple(outline.text() for outline in poses),
        body=main[:2] if player or (steady and role == MOVER) else None,
        flicker=1 + max(late, default=0),
        linger=TICK * (2 if late else 1) if role == MOVER else _longest_blink(family),
        still=role == STILL and not player,
        scenery=role == SCENERY and not player,
    )


def _unhidden(family: Family, poses: list[Outline]) -> Outline:
    """The usual pose, or a common one of which that is only the top, as it is in water."""
    main = family.main
    whole = [
        outline
        for outline in poses
        if outline.w == main.w
        and outline.bits & main.bits == main.bits
        and outline.pixels - main.pixels >= (outline.h - main.h) * main.w / 2 >= main.w
        and family.outlines[outline] >= _UNHIDDEN_SHARE * family.outlines[main]
    ]
    return max(whole, key=lambda outline: outline.h, default=main)


def _longest_blink(family: Family) -> int:
    """Frames for which a still thing is usually out of sight, if it blinks; else 0."""
    last: dict[Pair, int] = {}
    gaps = []
    for trail in family.trails:
        if (place := trail.changes[0][1][1:3]) in last:
            gaps.append(trail.start - last[place])
        last[place] = trail.end
    short = sorted(gap for gap in gaps if 0 < gap <= _LASTING_TICKS)
    return TICK * short[len(short) // 2] if len(short) > 10 * len(last) else 0

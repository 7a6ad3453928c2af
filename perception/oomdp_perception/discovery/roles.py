"""What each family is: a moving object, a still one, scenery, or nothing worth a class."""

from collections import Counter
from enum import StrEnum

import numpy as np

from oomdp_perception.appearance import Pair
from oomdp_perception.discovery.families import LASTING_TICKS, LONG_TICKS, Family
from oomdp_perception.discovery.film import Film, last_frame
from oomdp_perception.discovery.tracklets import PlacedSprite, is_near
from oomdp_perception.revision.growth import KEEP_AFTER_OBSERVATIONS
from oomdp_perception.sprites.recognition import is_ladder
from oomdp_perception.sprites.segments import colour_name

# If more tracklets than this end in one tick, the scene has changed.
_MAX_ENDING_AT_ONCE = 4
# Playfield that is wider than this, or has more pixels, is no prize to collect.
_PRIZE_WIDTH_PIXELS, _PRIZE_AREA_PIXELS = 16, 32
# A sprite no taller than this may be a mere mark, such as a road's.
_MARK_ROWS = 4
# A part of another sprite touches it in this share of its sightings.
_PART_SHARE = 0.85
# A still family is a pattern if it has more copies than this on average; fewer, if it scrolls.
_PATTERN_COPIES, _SCROLLING_COPIES = 10, 3
# A row of decoration spans over this share of the screen's width.
_DECORATION_WIDTH_SHARE = 0.55
# The console blacks out this much of a row in which it moves its sprites.
_BLANKING_PIXELS = 8
# The sizes of the samples that are checked.
_PART_SAMPLES, _DECORATION_SAMPLES = 24, 20


class Role(StrEnum):
    """What a family is. A drafted class is named after its role, as in `mover1`."""

    MOVER = "mover"
    STILL = "still"
    SCENERY = "scenery"  # It is recognised, and then left to the terrain.
    PLAYFIELD = "playfield"  # It is terrain, and needs a class only if it could pass for another.


def role_of(
    film: Film, family: Family, player: Family | None, endings: Counter[int], with_view: bool
) -> Role | None:
    """The family's role; None if it is left to the terrain unnamed, or was seen too little.

    `endings` counts the tracklets that end at each tick.
    A family that moves `with_view` stands still in a world that scrolls.
    """
    if family.ticks < KEEP_AFTER_OBSERVATIONS:
        return None
    if all(_is_blanking(placed) for _, placed in family.sightings()[::8]):
        return None if family.blocky else Role.SCENERY
    if not family.blocky and _is_cut_from_terrain(film, family):
        return None
    if family.moves:
        return _role_of_moving(film, family, player, with_view)
    return _role_of_still(film, family, endings)


def is_part(family: Family, whole: Family) -> bool:
    """Whether it is nearly always joined to one of a larger family, and so is no object itself."""
    if whole.main.pixels <= family.main.pixels or 2 * whole.ticks < family.ticks:
        return False
    sightings = family.sightings()
    sample = sightings[:: len(sightings) // _PART_SAMPLES + 1]
    apart = 0
    for tick, placed in sample:
        if not any(is_near(placed, other, 1) for other in whole.at(tick)):
            apart += 1
            if apart > (1 - _PART_SHARE) * len(sample):
                return False
    return bool(sample)


def _role_of_moving(
    film: Film, family: Family, player: Family | None, with_view: bool
) -> Role | None:
    wide = family.main.w > _PRIZE_WIDTH_PIXELS
    if family.blocky and (with_view or wide):
        return None
    if _is_decoration(film, family, player):
        return Role.SCENERY
    if with_view:
        is_ground = wide and all(len(sprite.colours) == 1 for sprite in family.sprites)
        if is_ground or family.ticks > _SCROLLING_COPIES * film.ticks:
            return Role.SCENERY
    return Role.MOVER


def _role_of_still(film: Film, family: Family, endings: Counter[int]) -> Role | None:
    if family.blocky and not is_ladder(family.main):
        if family.main.pixels <= _PRIZE_AREA_PIXELS and _is_collected(film, family, endings):
            return Role.STILL
        return Role.PLAYFIELD if 2 * family.ticks > film.ticks else None
    if not family.lasts and not family.main.is_distinctive:
        return None
    if family.ticks > _PATTERN_COPIES * film.ticks and not _is_collected(film, family, endings):
        return Role.SCENERY
    return Role.STILL


def _is_cut_from_terrain(film: Film, family: Family) -> bool:
    """Whether it comes and goes, though its pixels were mostly there before it came.

    A sprite that passes in front of terrain cuts such shapes out of it.
    """
    if family.ticks > LONG_TICKS * len(family.tracklets):
        return False
    sample = family.tracklets[:: len(family.tracklets) // _PART_SAMPLES + 1]
    there_before = 0
    for tracklet in sample:
        sprite, x, y, _ = placed = tracklet.first
        earlier = film.pixels(last_frame(max(tracklet.start - LASTING_TICKS, 0)))
        patch, drawn = earlier[y : y + placed.h, x : x + placed.w], sprite.pixels != 0
        is_same_scene = np.mean(earlier == film.pixels(last_frame(tracklet.start))) > _PART_SHARE
        if tracklet.start and is_same_scene and (patch == sprite.pixels)[drawn].all():
            there_before += 1
    return 2 * there_before > len(sample)


def _is_blanking(placed: PlacedSprite) -> bool:
    """Whether it is the black strip at the left of a row in which the console moves its sprites."""
    is_black = list(map(colour_name, placed.sprite.colours)) == ["#000000"]
    return is_black and placed.x == 0 and placed.w <= _BLANKING_PIXELS


def _is_decoration(film: Film, family: Family, player: Family | None) -> bool:
    """Whether it is mostly repeated across the screen, as mere marks or out of the player's way."""
    rows = {0, film.height}
    if player:
        rows = {y for _, placed in player.sightings() for y in (placed.y, placed.y + placed.h)}
    top, bottom = min(rows), max(rows)
    ticks = range(0, film.ticks, film.ticks // _DECORATION_SAMPLES)
    span = _DECORATION_WIDTH_SHARE * film.width
    repeated = 0
    for tick in ticks:
        xs_by_row: dict[int, list[int]] = {}
        for placed in family.at(tick):
            if family.main.h <= _MARK_ROWS or not top - placed.h < placed.y < bottom:
                xs_by_row.setdefault(placed.y, []).append(placed.x)
        if any(len(xs) > 3 and max(xs) - min(xs) > span for xs in xs_by_row.values()):
            repeated += 1
    return 2 * repeated > len(ticks)


def _is_collected(film: Film, family: Family, endings: Counter[int]) -> bool:
    """Whether its objects vanish singly in several places, or blink. Terrain only gets hidden."""
    starts_at: dict[Pair, list[int]] = {}
    for tracklet in family.tracklets:
        starts_at.setdefault(tracklet.first.place, []).append(tracklet.start)
    emptied = set()
    for tracklet in family.tracklets:
        place, end = tracklet.first.place, tracklet.end
        returns = any(0 <= start - end < LONG_TICKS for start in starts_at[place])
        vanishes_singly = end < film.ticks and endings[end] <= _MAX_ENDING_AT_ONCE
        if tracklet.duration >= LASTING_TICKS and vanishes_singly and not returns:
            emptied.add(place)
    blinks = len(family.tracklets) > film.ticks / 20 and len(starts_at) <= _PATTERN_COPIES
    return blinks or (len(emptied) >= 2 and 10 * len(emptied) >= len(starts_at))

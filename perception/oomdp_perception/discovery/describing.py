"""Writing a family as a class of a profile, in the detector's vocabulary."""

from collections import Counter
from collections.abc import Mapping

from oomdp_perception.appearance import ClassSpec, Pair
from oomdp_perception.discovery.families import CHANCE_ONE_IN, LASTING_TICKS, Family
from oomdp_perception.discovery.film import TICK
from oomdp_perception.discovery.roles import Role
from oomdp_perception.revision.growth import MAX_POSES
from oomdp_perception.shapes import Outline
from oomdp_perception.sprites.segments import SpriteImage, colour_name

# A pose or a colour is kept if it has this share of the family's.
_KEPT_SHARE = 0.002
# A class flickers if it has this many ticks, and this share of them show it only in an early frame.
_FLICKER_TICKS, _FLICKER_SHARE = 100, 0.15
# The player's whole pose is seen for at least this share of the time that its top alone is.
_UNHIDDEN_SHARE = 0.1
# A class has a fixed body if it is near its usual size for this share of the time.
_STEADY_SHARE = 0.8
# A still class blinks if each place has more short gaps than this, on average.
_BLINKS_A_PLACE = 10


def describe(
    family: Family, role: Role, ages: Mapping[SpriteImage, Counter[int]], *, is_player: bool
) -> ClassSpec:
    """The class that finds this family. `ages` is `Sightings.ages`, and a player is a mover."""
    poses = _poses(family, role)
    usual = _unhidden_pose(family, poses) if is_player else family.main
    poses = sorted(poses, key=lambda outline: outline != usual) or [usual]
    flicker = 1 if role == Role.SCENERY else _flicker(family, ages)
    if role == Role.MOVER:
        body = usual.extent if is_player or _has_steady_size(family) else None
        linger = 2 * TICK if flicker > 1 else TICK
    else:
        body, linger = None, _blink_frames(family)
    return ClassSpec(
        colours=_colours(family, poses),
        shapes=tuple(outline.text() for outline in poses),
        body=body,
        flicker=flicker,
        linger=linger,
        still=role == Role.STILL,
        scenery=role == Role.SCENERY,
    )


def _poses(family: Family, role: Role) -> list[Outline]:
    """The outlines that are really the family's own, the commonest first."""
    min_ticks = max(_KEPT_SHARE * family.ticks, 3)
    ticks = family.outlines
    poses = [outline for outline, n in ticks.most_common(MAX_POSES) if n >= min_ticks]
    if role != Role.MOVER:
        # The rare outlines of what stands still are those of something passing over it.
        poses = [pose for pose in poses if CHANCE_ONE_IN * ticks[pose] >= ticks[family.main]]
    if role == Role.SCENERY and not family.moves:
        # Something that rests against it makes a larger outline, however often.
        poses = [pose for pose in poses if pose.pixels <= family.main.pixels]
    return poses


def _unhidden_pose(family: Family, poses: list[Outline]) -> Outline:
    """The usual pose, or a common one of which that is only the top, as it is in water."""
    top = family.main
    whole = [
        pose
        for pose in poses
        if pose.has_top(top)
        # It has two rows more or over, and they are over half full.
        and pose.pixels - top.pixels > (pose.h - top.h) * top.w / 2 >= top.w
        and family.outlines[pose] >= _UNHIDDEN_SHARE * family.outlines[top]
    ]
    return max(whole, key=lambda pose: pose.h, default=top)


def _colours(family: Family, poses: list[Outline]) -> tuple[str, ...]:
    """The colours in which these poses were drawn, the commonest first."""
    pixels = Counter[int]()
    for sprite, ticks in family.sprites.items():
        if sprite.outline in poses:
            pixels.update({colour: n * ticks for colour, n in sprite.colours.items()})
    least = _KEPT_SHARE * pixels.total()
    return tuple(colour_name(colour) for colour, n in pixels.most_common() if n > least)


def _flicker(family: Family, ages: Mapping[SpriteImage, Counter[int]]) -> int:
    """The number of consecutive frames in which the family is drawn at least once."""
    # What is gone within a tick or two is often missing from a tick's last frame anyway.
    if not family.lasts or family.ticks <= _FLICKER_TICKS:
        return 1
    drawn = sum((ages[sprite] for sprite in family.sprites), Counter[int]())
    least = _FLICKER_SHARE * drawn.total()
    if all(drawn[age] <= least for age in range(1, TICK)):
        return 1
    # Of several that take turns, the earlier ones are often lost behind the later.
    return 1 + max(age for age in range(1, TICK) if age * drawn[age] > least)


def _has_steady_size(family: Family) -> bool:
    alike = sum(n for outline, n in family.outlines.items() if outline.likeness(family.main) > 0.5)
    return alike > _STEADY_SHARE * family.ticks


def _blink_frames(family: Family) -> int:
    """The frames for which a still object is usually out of sight, if it blinks; else 0."""
    last_end_at: dict[Pair, int] = {}
    gaps = []
    for tracklet in family.tracklets:
        place = tracklet.first.place
        if place in last_end_at:
            gaps.append(tracklet.start - last_end_at[place])
        last_end_at[place] = tracklet.end
    short = sorted(gap for gap in gaps if 0 < gap <= LASTING_TICKS)
    if len(short) <= _BLINKS_A_PLACE * len(last_end_at):
        return 0
    return TICK * short[len(short) // 2]

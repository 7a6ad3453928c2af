"""Which class a sprite is of, by its outline and its colours."""

from collections import Counter
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from oomdp_perception.appearance import ClassSpec
from oomdp_perception.shapes import Outline, Size, parse_outline, size_likeness
from oomdp_perception.sprites.segments import SpriteImage, colour_code

# The share of a sprite's pixels that must be in a class's colours: for it to be wholly of the
# class, and for it to be of the class with a fringe of something else stuck to it.
_WHOLE_SHARE, FRINGED_SHARE = 0.95, 0.6
# The likeness of size at which a new outline passes for a known one: alone, and cut from others.
_ALIKE, _ALIKE_IN_GROUP = 0.3, 0.6
# A part that is cut from a group needs this many pixels to count as an object.
_MIN_PART_PIXELS = 12
# Two overlapping objects of a class have at least this many times the pixels of one.
_OVERLAP_FACTOR = 1.3


class Template(NamedTuple):
    """What a class looks like, ready for comparing. `sizes` are those of `poses`."""

    cls: str
    colours: frozenset[int]
    poses: tuple[Outline, ...]
    still: bool
    scenery: bool
    sizes: tuple[Size, ...]

    @staticmethod
    def of(cls: str, spec: ClassSpec) -> "Template":
        poses = tuple(map(parse_outline, spec.shapes))
        colours = frozenset(map(colour_code, spec.colours))
        sizes = tuple(pose.size for pose in poses)
        return Template(cls, colours, poses, spec.still or spec.scenery, spec.scenery, sizes)

    def share(self, sprite: SpriteImage) -> float:
        """The share of the sprite's pixels that are in this class's colours."""
        own = sum([n for colour, n in sprite.colours.items() if colour in self.colours])
        return own / sprite.outline.pixels


class Piece(NamedTuple):
    """A sprite, or a part of one at `x`, `y` from its corner, with its class if it has one.

    `pose` is the number of the class's nearest shape, and `exact` says that it is that very shape.
    """

    x: int
    y: int
    sprite: SpriteImage
    cls: str | None = None
    pose: int = 0
    exact: bool = False


_Shares = list[tuple[float, Template]]
"""Classes that a sprite may be of, each after the share of the sprite that is in its colours."""


class Recogniser:
    """Knows the classes that have `shapes`. Of two that fit equally, the earlier wins."""

    def __init__(self, specs: Mapping[str, ClassSpec]) -> None:
        self.templates = {cls: Template.of(cls, spec) for cls, spec in specs.items() if spec.shapes}

    def parse(
        self,
        sprite: SpriteImage,
        blocky: bool = False,
        clipped: bool = False,
        barred: Collection[str] = (),
    ) -> list[Piece]:
        """The objects that make up `sprite`, of any class that is not `barred`.

        A `blocky` sprite may be terrain, so it must match more closely.
        A `clipped` one is cut by an edge of the screen, so it may be narrower than any pose.
        """
        templates = [template for cls, template in self.templates.items() if cls not in barred]
        return _parse(sprite, templates, blocky, clipped)


def is_ladder(outline: Outline) -> bool:
    """Whether some playfield has the rungs of a ladder or a gate, and so is no plain wall."""
    return outline.h > 2 * outline.w and outline.rungs >= 4


def _parse(
    sprite: SpriteImage, templates: list[Template], blocky: bool = False, clipped: bool = False
) -> list[Piece]:
    """Try each way of explaining the sprite, from the surest down."""
    same_outline = [template for template in templates if sprite.outline in template.poses]
    if same_outline:
        best = max(same_outline, key=lambda template: _colour_fit(sprite, template))
        if best.share(sprite) >= FRINGED_SHARE or _is_recoloured(sprite, best, templates):
            return [_exact_piece(sprite, best)]

    shares = _plausible_classes(sprite, templates, blocky)
    new_pose = _nearest_pose(sprite, shares, _WHOLE_SHARE, clipped)
    if pieces := _overlapping_objects(sprite, shares, templates, may_mix=new_pose is None):
        return pieces
    if new_pose:
        return [new_pose]

    partly = [(share, template) for share, template in shares if share < _WHOLE_SHARE]
    if fringed := _nearest_pose(sprite, partly, FRINGED_SHARE, clipped):
        return [fringed]
    # It may be a plain shape in a new colour. Playfield cells do not move, and sprites mostly do.
    for template in same_outline:
        if template.still == blocky:
            return [_exact_piece(sprite, template)]
    return [Piece(0, 0, sprite)]


def _exact_piece(sprite: SpriteImage, template: Template) -> Piece:
    return Piece(0, 0, sprite, template.cls, template.poses.index(sprite.outline), exact=True)


def _colour_fit(sprite: SpriteImage, template: Template) -> tuple[float, int]:
    """A sort key. In a tie, new colours are likeliest on the class that has had the most."""
    share = template.share(sprite)
    return share, len(template.colours) if 0 < share < 1 else 0


def _is_recoloured(sprite: SpriteImage, template: Template, templates: list[Template]) -> bool:
    """Whether the outline alone settles the sprite's class.

    It does not if the sprite is in the colours of another class that mirrors this one.
    """
    rivals = [other for other in templates if other.share(sprite) >= _WHOLE_SHARE]
    if any(template.poses[0].mirrored() in rival.poses for rival in rivals):
        return False
    return sprite.outline.is_distinctive


def _plausible_classes(sprite: SpriteImage, templates: list[Template], blocky: bool) -> _Shares:
    """The classes that the sprite, or a part of it, may be of by its colours."""
    unique = _unique_colours(tuple([template.colours for template in templates]))
    may_be_terrain = blocky and not is_ladder(sprite.outline)
    shares = []
    for template in templates:
        if template.colours.isdisjoint(sprite.colours):
            continue
        share = template.share(sprite)
        if share < 1 and _lacks_unique_colours(sprite, template, unique):
            continue
        if may_be_terrain and (template.still or not _has_like_size(sprite.outline, template)):
            continue
        shares.append((share, template))
    return shares


def _lacks_unique_colours(sprite: SpriteImage, template: Template, unique: frozenset[int]) -> bool:
    """Whether it has only those of the class's colours that others share, such as black wheels."""
    own = template.colours & unique
    return bool(own) and own.isdisjoint(sprite.colours)


@lru_cache(256)
def _unique_colours(palettes: tuple[frozenset[int], ...]) -> frozenset[int]:
    """The colours that only one of the palettes has."""
    counts = Counter(colour for palette in palettes for colour in palette)
    return frozenset(colour for colour, count in counts.items() if count == 1)


def _nearest_pose(
    sprite: SpriteImage, shares: _Shares, min_share: float, clipped: bool
) -> Piece | None:
    """The sprite as a new pose of the class that fits it best, if any is near enough in size."""
    outline, size = sprite.outline, sprite.outline.size
    best_fit, best = 0.0, None
    for share, template in shares:
        if share < min_share:
            continue
        for number, pose in enumerate(template.poses):
            likeness = size_likeness(size, template.sizes[number])
            if likeness >= _ALIKE or (clipped and outline.w < pose.w and outline.h <= pose.h):
                fit = share * (likeness + outline.overlap(pose))
                if template.scenery:
                    fit /= 2  # To lose an object is worse than to report some scenery.
                if fit > best_fit:
                    best_fit, best = fit, Piece(0, 0, sprite, template.cls, number)
    return best


def _overlapping_objects(
    sprite: SpriteImage, shares: _Shares, templates: list[Template], may_mix: bool
) -> list[Piece]:
    """The objects into which its colours cut the sprite, of several classes if `may_mix`."""
    if len(sprite.colours) == 1:
        return []
    for _, template in sorted(shares, key=lambda pair: -pair[0]):
        if template.colours.issuperset(sprite.colours):
            if pieces := _split_by_colour(sprite, template):
                return pieces
        elif may_mix and (pieces := _cut_out(sprite, template, templates)):
            return pieces
    return []


def _has_like_size(outline: Outline, template: Template) -> bool:
    size = outline.size
    return any(size_likeness(size, other) >= _ALIKE_IN_GROUP for other in template.sizes)


def _is_whole(outline: Outline, template: Template) -> bool:
    """Whether a part of a group is enough like the class to be one of it."""
    return outline.pixels >= _MIN_PART_PIXELS and _has_like_size(outline, template)


def _split_by_colour(sprite: SpriteImage, template: Template) -> list[Piece]:
    """Two objects of one class that overlap, each in a colour of its own; or else nothing."""
    too_small = sprite.outline.pixels < _OVERLAP_FACTOR * template.poses[0].pixels
    if len(sprite.colours) != 2 or too_small:
        return []
    pieces = []
    for colour in sprite.colours:
        for x, y, part in sprite.pieces(sprite.pixels == colour):
            if _is_whole(part.outline, template):
                pieces += [piece._replace(x=x, y=y) for piece in _parse(part, [template])]
    return pieces if len(pieces) == 2 else []


def _cut_out(sprite: SpriteImage, template: Template, templates: list[Template]) -> list[Piece]:
    """The pieces of `sprite`, if its pixels in this class's colours make objects of the class."""
    own = np.isin(
        sprite.pixels, [colour for colour in sprite.colours if colour in template.colours]
    )
    rest, pieces = sprite.pixels != 0, []
    for x, y, part in sprite.pieces(own):
        outline = part.outline
        if _is_whole(outline, template):
            pieces += [piece._replace(x=x, y=y) for piece in _parse(part, [template])]
            rest[y : y + outline.h, x : x + outline.w] &= part.pixels == 0
    if not pieces:
        return []
    others = [other for other in templates if other is not template]
    for x, y, part in sprite.pieces(rest):
        pieces += [piece._replace(x=x + piece.x, y=y + piece.y) for piece in _parse(part, others)]
    return [] if _is_one_new_sprite(sprite, template, pieces) else pieces


def _is_one_new_sprite(sprite: SpriteImage, template: Template, pieces: list[Piece]) -> bool:
    """Whether it is something new that only shares a colour with the class.

    Two objects that overlap take more room than one, or else are known by their pieces.
    """
    outline, usual = sprite.outline, template.poses[0]
    fits_in_one = outline.w <= usual.w and outline.h <= usual.h
    unknown = sum(piece.sprite.outline.pixels for piece in pieces if piece.cls is None)
    return fits_in_one and unknown >= _MIN_PART_PIXELS and not any(p.exact for p in pieces)

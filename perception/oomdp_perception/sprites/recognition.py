"""Which class a sprite is of, by its outline and its colours."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import chain

from oomdp_perception.appearance import ClassSpec
from oomdp_perception.shapes import Outline
from oomdp_perception.sprites.matching import (
    NO_POSE,
    lift,
    locate,
    nearest_pose,
    only_in,
    resembles,
)
from oomdp_perception.sprites.segments import Pixels, SpriteImage, separate_parts
from oomdp_perception.sprites.templates import Piece, Template, template_of

# The share of a sprite's pixels that must be in a class's colours: for it to be wholly of the
# class, and for it to be of the class with a fringe of something else stuck to it.
_WHOLE_SHARE, FRINGED_SHARE = 0.95, 0.6
# A part that is cut from a group needs this many pixels to count as an object.
_MIN_PART_PIXELS = 12
# Two overlapping objects of a class have at least this many times the pixels of one.
_OVERLAP_FACTOR = 1.3

_ByOutline = dict[Outline, list[Template]]
_Shares = list[tuple[float, Template]]
"""Classes that a sprite may be of, each after the share of the sprite that is in its colours."""


class Recogniser:
    """Knows some classes that have `shapes`. Of two that fit equally, the earlier wins.

    `by_shape` is the key of a profile's screen.
    """

    def __init__(
        self, templates: Iterable[Template], by_shape: bool, by_outline: _ByOutline
    ) -> None:
        self.templates = {template.cls: template for template in templates}
        self._by_shape, self._by_outline = by_shape, by_outline
        self._subsets: dict[tuple[tuple[str, ...], bool], Recogniser] = {}

    @staticmethod
    def of(specs: Mapping[str, ClassSpec], by_shape: bool) -> "Recogniser":
        templates = [template_of(cls, spec) for cls, spec in specs.items() if spec.shapes]
        by_outline: _ByOutline = {}
        for template in templates:
            for pose in template.poses:
                by_outline.setdefault(pose, []).append(template)
        return Recogniser(templates, by_shape, by_outline)

    def without(self, *classes: str) -> "Recogniser":
        return self._subset(classes, keep=False) if classes else self

    def only(self, *classes: str) -> "Recogniser":
        return self._subset(classes, keep=True)

    def with_outline(self, outline: Outline) -> list[Template]:
        """The classes that have this very outline among their poses."""
        return [each for each in self._by_outline.get(outline, ()) if each.cls in self.templates]

    def parse(
        self, sprite: SpriteImage, blocky: bool = False, clipped: bool = False
    ) -> list[Piece]:
        """The objects that make up `sprite`. Each way of explaining it is tried, the surest first.

        A `blocky` sprite may be terrain, so it must match more closely.
        A `clipped` one is cut by an edge of the screen, so it may be narrower than any pose.
        """
        if exact := self._known_pose(sprite):
            return [exact]
        shares = self._plausible_classes(sprite, blocky)
        alike = self._resembled(sprite, shares, clipped) if self._by_shape else shares
        new_pose = _nearest_pose(sprite, alike, _WHOLE_SHARE, clipped)
        may_be_several = self._by_shape and not blocky and not self._takes_room_of_one(new_pose)
        if may_be_several and (pieces := self._touching_poses(sprite, shares)):
            return pieces
        if pieces := self._overlapping_objects(sprite, shares, may_mix=new_pose is None):
            return pieces
        if new_pose:
            return [new_pose]

        partly = [(share, template) for share, template in alike if share < _WHOLE_SHARE]
        if fringed := _nearest_pose(sprite, partly, FRINGED_SHARE, clipped):
            return [fringed]
        # It may be a plain shape in a new colour. Playfield does not move, and sprites mostly do.
        for template in self.with_outline(sprite.outline):
            if template.still == blocky:
                return [_exact_piece(sprite, template)]
        return [Piece(0, 0, sprite)]

    @cached_property
    def _unique_colours(self) -> set[int]:
        """The colours that only one class has."""
        counts = Counter(chain.from_iterable(each.colours for each in self.templates.values()))
        return {colour for colour, count in counts.items() if count == 1}

    def _subset(self, classes: tuple[str, ...], keep: bool) -> "Recogniser":
        if (classes, keep) not in self._subsets:
            kept = (t for cls, t in self.templates.items() if (cls in classes) == keep)
            self._subsets[classes, keep] = Recogniser(kept, self._by_shape, self._by_outline)
        return self._subsets[classes, keep]

    def _known_pose(self, sprite: SpriteImage) -> Piece | None:
        """The sprite as a pose that a class has, in that class's colours or unmistakably."""
        if same_outline := self.with_outline(sprite.outline):
            best = max(same_outline, key=lambda template: _colour_fit(sprite, template))
            if best.share(sprite) >= FRINGED_SHARE or self._is_recoloured(sprite, best):
                return _exact_piece(sprite, best)
        return None

    def _is_recoloured(self, sprite: SpriteImage, template: Template) -> bool:
        """Whether the outline alone settles the sprite's class.

        It does not if the sprite is in the colours of another class that mirrors this one.
        """
        mirrors = self.with_outline(template.mirrored)
        if any(rival.share(sprite) >= _WHOLE_SHARE for rival in mirrors):
            return False
        return sprite.outline.is_distinctive

    def _plausible_classes(self, sprite: SpriteImage, blocky: bool) -> _Shares:
        """The classes that the sprite, or a part of it, may be of by its colours."""
        may_be_terrain = blocky and not is_ladder(sprite.outline)
        shares = []
        for template in self.templates.values():
            if template.colours.isdisjoint(sprite.colours):
                continue
            share = template.share(sprite)
            if share < 1 and self._lacks_unique_colours(sprite, template):
                continue
            if may_be_terrain and (template.still or not template.has_like_size(sprite.outline)):
                continue
            shares.append((share, template))
        return shares

    def _lacks_unique_colours(self, sprite: SpriteImage, template: Template) -> bool:
        """Whether it has only those of the class's colours that others share, such as black."""
        own = template.colours & self._unique_colours
        return bool(own) and own.isdisjoint(sprite.colours)

    def _resembled(self, sprite: SpriteImage, shares: _Shares, clipped: bool) -> _Shares:
        """Those of the classes whose new pose the sprite could be, by its shape.

        A scrap of scenery may have any shape. What stands still has no new poses, so only the
        tracker can tell such a thing, damaged or partly hidden, from another that moves.
        """
        resembled = []
        for share, template in shares:
            if share < FRINGED_SHARE:
                continue
            is_scrap = template.scenery or (clipped and not template.still)
            if is_scrap or resembles(sprite.rows, sprite.outline.w, template.table):
                resembled.append((share, template))
        if any(each.still and not each.scenery for _, each in resembled):
            return [(share, each) for share, each in resembled if not each.still]
        return resembled

    def _takes_room_of_one(self, new_pose: Piece | None) -> bool:
        """Whether a new pose is no larger than its class's usual one, as two objects would be."""
        if new_pose is None or new_pose.cls is None:
            return False
        outline, usual = new_pose.sprite.outline, self.templates[new_pose.cls].poses[0]
        return outline.w <= usual.w + 1 and outline.h <= usual.h + 1

    def _touching_poses(self, sprite: SpriteImage, shares: _Shares) -> list[Piece]:
        """The known poses that are drawn within the sprite, and what is left; or else nothing."""
        templates = [each for share, each in shares if each.may_be_within(sprite, share)]
        if not templates:
            return []
        rest, pieces = sprite.pixels.copy(), []
        while piece := _lift_best_pose(rest, sprite, templates):
            pieces.append(piece)
        if not pieces:
            return []
        colours = {colour for piece in pieces for colour in piece.sprite.colours}
        others = self.without(*sorted({piece.cls for piece in pieces if piece.cls}))
        left_over = []
        for x, y, part in separate_parts(rest):
            if known := self._known_pose(part):
                left_over.append(known.moved(x, y))
            elif not colours.issuperset(part.colours):
                left_over += [piece.moved(x, y) for piece in others.parse(part)]
            elif len(pieces) == 1:
                return []  # It is likelier to be a new pose, such as one with an arm out.
        return pieces + left_over if len(pieces) + len(left_over) > 1 else []

    def _overlapping_objects(
        self, sprite: SpriteImage, shares: _Shares, may_mix: bool
    ) -> list[Piece]:
        """The objects into which its colours cut the sprite, of several classes if `may_mix`."""
        if len(sprite.colours) == 1:
            return []
        for share, template in sorted(shares, key=lambda pair: -pair[0]):
            if round(share * sprite.area) < _MIN_PART_PIXELS:
                break
            if template.colours.issuperset(sprite.colours):
                if pieces := self._split_by_colour(sprite, template):
                    return pieces
            elif may_mix and (pieces := self._cut_out(sprite, template)):
                return pieces
        return []

    def _split_by_colour(self, sprite: SpriteImage, template: Template) -> list[Piece]:
        """Two objects of one class that overlap, each in a colour of its own; or else nothing."""
        too_small = sprite.area < _OVERLAP_FACTOR * template.poses[0].pixels
        if len(sprite.colours) != 2 or too_small:
            return []
        pieces = []
        for colour in sprite.colours:
            for x, y, part in separate_parts(sprite.pixels * (sprite.pixels == colour)):
                if _is_whole(part, template):
                    pieces += self._as_one_of(template, part, x, y)
        return pieces if len(pieces) == 2 else []

    def _cut_out(self, sprite: SpriteImage, template: Template) -> list[Piece]:
        """The pieces of `sprite`, if its pixels in this class's colours make objects of it."""
        rest, pieces = sprite.pixels.copy(), []
        for x, y, part in separate_parts(only_in(sprite.pixels, template.codes)):
            if _is_whole(part, template):
                pieces += self._as_one_of(template, part, x, y)
                rest[y : y + part.outline.h, x : x + part.outline.w] *= part.pixels == 0
        if not pieces:
            return []
        for x, y, part in separate_parts(rest):
            pieces += [piece.moved(x, y) for piece in self.without(template.cls).parse(part)]
        return [] if _is_one_new_sprite(sprite, template, pieces) else pieces

    def _as_one_of(self, template: Template, part: SpriteImage, x: int, y: int) -> list[Piece]:
        return [piece._replace(x=x, y=y) for piece in self.only(template.cls).parse(part)]


def is_ladder(outline: Outline) -> bool:
    """Whether some playfield has the rungs of a ladder or a gate, and so is no plain wall."""
    return outline.h > 2 * outline.w and outline.rungs >= 4


def _exact_piece(sprite: SpriteImage, template: Template) -> Piece:
    return Piece(0, 0, sprite, template.cls, template.poses.index(sprite.outline), exact=True)


def _colour_fit(sprite: SpriteImage, template: Template) -> tuple[float, int]:
    """A sort key. In a tie, new colours are likeliest on the class that has had the most."""
    share = template.share(sprite)
    return share, len(template.colours) if 0 < share < 1 else 0


def _nearest_pose(
    sprite: SpriteImage, shares: _Shares, min_share: float, clipped: bool
) -> Piece | None:
    """The sprite as a new pose of the class that fits it best, if any is near enough in size."""
    best_fit, best = 0.0, None
    for share, template in shares:
        if share < min_share:
            continue
        fit, number = nearest_pose(sprite.rows, sprite.outline.w, template.table, clipped)
        fit *= share
        if template.scenery:
            fit /= 2  # To lose an object is worse than to report some scenery.
        if fit > best_fit:
            best_fit, best = fit, Piece(0, 0, sprite, template.cls, number)
    return best


def _lift_best_pose(rest: Pixels, whole: SpriteImage, templates: list[Template]) -> Piece | None:
    """Erase from `rest` the pose that explains most of it. Any pixel of `whole` may hide a part.

    The classes that have no pose there are removed from `templates`, to spare another search.
    """
    best_score, best = 0, None
    for template in templates.copy():
        score, number, x, y = locate(rest, template.codes, whole.rows, template.table, 0.0)
        if number == NO_POSE:
            templates.remove(template)
        elif score > best_score:
            best_score, best = score, (template, number, x, y)
    if best is None:
        return None
    template, number, x, y = best
    lifted = lift(rest, template.codes, template.table, number, x, y)
    return Piece(x, y, SpriteImage(lifted), template.cls, number, exact=True)


def _is_whole(part: SpriteImage, template: Template) -> bool:
    """Whether a part of a group is enough like the class to be one of it."""
    return part.area >= _MIN_PART_PIXELS and template.has_like_size(part.outline)


def _is_one_new_sprite(sprite: SpriteImage, template: Template, pieces: list[Piece]) -> bool:
    """Whether it is something new that only shares a colour with the class.

    Two objects that overlap take more room than one, or else are known by their pieces.
    """
    outline, usual = sprite.outline, template.poses[0]
    fits_in_one = outline.w <= usual.w and outline.h <= usual.h
    unknown = sum(piece.sprite.area for piece in pieces if piece.cls is None)
    return fits_in_one and unknown >= _MIN_PART_PIXELS and not any(p.exact for p in pieces)

"""Which class a sprite is of, by its outline and its colours."""

from collections import Counter
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from oomdp_perception.appearance import Look
from oomdp_perception.shapes import Outline, Size, parse_outline, size_likeness
from oomdp_perception.sprites.segments import Sprite, code

# Shares of a sprite's pixels that must be in a class's colours: to be whole, and with a fringe.
_WHOLE_SHARE, MOST_SHARE = 0.95, 0.6
# The likeness of size at which a new outline passes for a known one: alone, and cut from others.
_ALIKE, _ALIKE_IN_GROUP = 0.3, 0.6
_CLAIM_PIXELS = 12


class Kind(NamedTuple):
    """What a class looks like, ready for comparing."""

    cls: str
    colours: frozenset[int]
    poses: tuple[Outline, ...]
    still: bool
    scenery: bool
    sizes: tuple[Size, ...]

    @staticmethod
    def of(cls: str, look: Look) -> "Kind":
        poses = tuple(map(parse_outline, look.shapes))
        colours, sizes = frozenset(map(code, look.colours)), tuple(pose.size for pose in poses)
        return Kind(cls, colours, poses, look.still or look.scenery, look.scenery, sizes)

    def share(self, sprite: Sprite) -> float:
        """The share of the sprite's pixels that are in this class's colours."""
        own = sum([n for colour, n in sprite.colours.items() if colour in self.colours])
        return own / sprite.outline.pixels


class Piece(NamedTuple):
    """A sprite, or a part of one at `x`, `y` from its corner, with its class if it has one.

    `pose` is the number of the class's nearest shape, and `exact` says that it is that very shape.
    """

    x: int
    y: int
    sprite: Sprite
    cls: str | None = None
    pose: int = 0
    exact: bool = False


class Recogniser:
    """Knows the classes that have `shapes`. Of two that fit equally, the earlier wins."""

    def __init__(self, looks: Mapping[str, Look]) -> None:
        self.kinds = {cls: Kind.of(cls, look) for cls, look in looks.items() if look.shapes}

    def parse(
        self, sprite: Sprite, blocky: bool, clipped: bool, barred: Collection[str] = ()
    ) -> list[Piece]:
        """The objects that make up `sprite`, of any class that is not `barred`.

        A `blocky` sprite may be terrain, so less passes for it. A `clipped` one is at an edge of
        the screen, so more does.
        """
        kinds = [kind for cls, kind in self.kinds.items() if cls not in barred]
        return _parse(sprite, kinds, blocky, clipped)


def _parse(sprite: Sprite, kinds: list[Kind], blocky: bool, clipped: bool) -> list[Piece]:
    outline = sprite.outline
    same = [kind for kind in kinds if outline in kind.poses]
    exact = max(same, key=lambda kind: _claim(sprite, kind), default=None)
    if exact and (exact.share(sprite) >= MOST_SHARE or _is_recoloured(sprite, exact, kinds)):
        return [Piece(0, 0, sprite, exact.cls, exact.poses.index(outline), True)]
    shares = [(k.share(sprite), k) for k in kinds if not k.colours.isdisjoint(sprite.colours)]
    sole = _sole_colours(tuple([kind.colours for kind in kinds]))
    shares = [(share, k) for share, k in shares if share == 1 or not _is_another(sprite, k, sole)]
    if blocky and not is_ladder(outline):
        shares = [(share, k) for share, k in shares if not k.still and _is_like(outline, k)]
    whole = _nearest(sprite, shares, _WHOLE_SHARE, clipped)
    for _, kind in sorted(shares, key=lambda pair: -pair[0]) if len(sprite.colours) > 1 else ():
        if kind.colours.issuperset(sprite.colours):
            if pieces := _split_by_colour(sprite, kind):
                return pieces
        elif not whole and (pieces := _cut_out(sprite, kind, kinds)):
            return pieces
    if whole:
        return [whole]
    partly = [(share, kind) for share, kind in shares if share < _WHOLE_SHARE]
    if piece := _nearest(sprite, partly, MOST_SHARE, clipped):
        return [piece]
    # A plain shape in a new colour: playfield cells do not move, and sprites mostly do.
    for kind in same:
        if kind.still == blocky:
            return [Piece(0, 0, sprite, kind.cls, kind.poses.index(outline), True)]
    return [Piece(0, 0, sprite)]


def _claim(sprite: Sprite, kind: Kind) -> tuple[float, int]:
    """A new coat of paint is likeliest that of the class that has had the most colours."""
    share = kind.share(sprite)
    return share, len(kind.colours) if 0 < share < 1 else 0


def _is_recoloured(sprite: Sprite, kind: Kind, kinds: list[Kind]) -> bool:
    """Whether its outline settles its class: not so in the colours of the class's mirror image."""
    rivals = [other for other in kinds if other.share(sprite) >= _WHOLE_SHARE]
    twins = rivals and any(kind.poses[0].mirrored() in other.poses for other in rivals)
    return sprite.outline.telling and not twins


def _is_another(sprite: Sprite, kind: Kind, sole: frozenset[int]) -> bool:
    """Whether its colours of the class are only those that others share, such as black wheels."""
    own = kind.colours & sole
    return bool(own) and own.isdisjoint(sprite.colours)


@lru_cache(256)
def _sole_colours(palettes: tuple[frozenset[int], ...]) -> frozenset[int]:
    """Those that only one of the palettes has."""
    counts = Counter(colour for palette in palettes for colour in palette)
    return frozenset(colour for colour, count in counts.items() if count == 1)


def _nearest(
    sprite: Sprite, shares: list[tuple[float, Kind]], least_share: float, clipped: bool
) -> Piece | None:
    outline, best, found = sprite.outline, 0.0, None
    size = outline.size
    for share, kind in (pair for pair in shares if pair[0] >= least_share):
        for number, pose in enumerate(kind.poses):
            likeness = size_likeness(size, kind.sizes[number])
            if likeness >= _ALIKE or (clipped and outline.w < pose.w and outline.h <= pose.h):
                fit = share * (likeness + outline.overlap(pose)) / (1 + kind.scenery)
                if fit > best:
                    best, found = fit, Piece(0, 0, sprite, kind.cls, number)
    return found


def is_ladder(outline: Outline) -> bool:
    """Whether some playfield has the rungs of a ladder or a gate, and so is no plain wall."""
    return outline.h > 2 * outline.w and outline.rungs >= 4


def _is_like(outline: Outline, kind: Kind) -> bool:
    size = outline.size
    return any(size_likeness(size, other) >= _ALIKE_IN_GROUP for other in kind.sizes)


def _is_whole(outline: Outline, kind: Kind) -> bool:
    """Whether a part of a group is enough like the class to be one of it."""
    return outline.pixels >= _CLAIM_PIXELS and _is_like(outline, kind)


def _split_by_colour(sprite: Sprite, kind: Kind) -> list[Piece]:
    """Two of a class that overlap, each in a colour of its own and together too large for one."""
    if len(sprite.colours) != 2 or sprite.outline.pixels < 1.3 * kind.poses[0].pixels:
        return []
    parts = [part for colour in sprite.colours for part in sprite.pieces(sprite.pixels == colour)]
    parts = [(x, y, part) for x, y, part in parts if _is_whole(part.outline, kind)]
    pieces = [
        p._replace(x=x, y=y) for x, y, part in parts for p in _parse(part, [kind], False, False)
    ]
    return pieces if len(pieces) == 2 else []


def _cut_out(sprite: Sprite, kind: Kind, kinds: list[Kind]) -> list[Piece]:
    """The pieces of `sprite`, if its pixels in this class's colours make objects of the class."""
    rest, found = sprite.pixels != 0, []
    own = np.isin(sprite.pixels, [colour for colour in sprite.colours if colour in kind.colours])
    for x, y, part in sprite.pieces(own):
        outline = part.outline
        if _is_whole(outline, kind):
            found += [p._replace(x=x, y=y) for p in _parse(part, [kind], False, False)]
            rest[y : y + outline.h, x : x + outline.w] &= part.pixels == 0
    others = [other for other in kinds if other is not kind]
    for x, y, part in sprite.pieces(rest) if found else ():
        found += [p._replace(x=x + p.x, y=y + p.y) for p in _parse(part, others, False, False)]
    return [] if _is_one_sprite(sprite, kind, found) else found


def _is_one_sprite(sprite: Sprite, kind: Kind, pieces: list[Piece]) -> bool:
    """Whether it is something new that only shares a colour with the class.

    Two things that overlap take more room than one, or else are known by their pieces.
    """
    w, h, _ = sprite.outline
    unknown = sum(p.sprite.outline.pixels for p in pieces if p.cls is None)
    fits = w <= kind.poses[0].w and h <= kind.poses[0].h
    return fits and unknown >= _CLAIM_PIXELS and not any(p.exact for p in pieces)

"""A sprite class in the form in which it is compared, and the pieces that are found to be of it."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from oomdp.core.jit import Array
from oomdp_perception.appearance import ClassSpec
from oomdp_perception.shapes import SAME_LIKENESS, Outline, parse_outline, size_likeness
from oomdp_perception.sprites.matching import pose_table
from oomdp_perception.sprites.segments import SpriteImage, colour_code


class Template:
    """What a class looks like. `codes` and `table` are its colours and poses for compiled code."""

    def __init__(self, cls: str, spec: ClassSpec) -> None:
        self.cls, self.scenery = cls, spec.scenery
        self.still = spec.still or spec.scenery
        self.codes: Array = np.array([*map(colour_code, spec.colours)], np.uint32)
        self.colours: frozenset[int] = frozenset(self.codes.tolist())
        self.poses = tuple(map(parse_outline, spec.shapes))
        self.table = pose_table(self.poses)
        self.mirrored = self.poses[0].mirrored()
        self._sizes = {pose.size for pose in self.poses}
        findable = self.table[self.table["whole"] & self.table["distinctive"]]
        self._whole_sizes = set(findable[["w", "h", "pixels"]].tolist())

    def share(self, sprite: SpriteImage) -> float:
        """The share of the sprite's pixels that are in this class's colours."""
        own = 0
        for colour, pixels in sprite.colours.items():
            if colour in self.colours:
                own += pixels
        return own / sprite.area

    def may_be_within(self, sprite: SpriteImage, share: float) -> bool:
        """Whether a whole pose could be part of a sprite with this `share` in its colours."""
        w, h, _ = sprite.outline
        # Half of the pose may be hidden, and something else must be there too.
        most = min(2 * share * sprite.area, sprite.area - 1)
        return any(a <= w and b <= h and pixels <= most for a, b, pixels in self._whole_sizes)

    def has_like_size(self, outline: Outline) -> bool:
        size = outline.size
        return any(size_likeness(size, other) >= SAME_LIKENESS for other in self._sizes)


template_of = lru_cache(1 << 10)(Template)
"""Growth changes one class at a time, so the templates of the rest are kept."""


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

    def moved(self, dx: int, dy: int) -> "Piece":
        return Piece(self.x + dx, self.y + dy, self.sprite, self.cls, self.pose, self.exact)
